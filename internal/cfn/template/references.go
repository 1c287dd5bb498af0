package template

import (
	"regexp"
	"slices"
	"strings"
)

// Reference is a Ref (with no Attribute) or a GetAtt.
type Reference struct{ Name, Attribute string }

var subVariable = regexp.MustCompile(`\$\{([^}]*)\}`)

func parseReference(text string) Reference {
	name, attribute, _ := strings.Cut(strings.TrimSpace(text), ".")
	return Reference{name, attribute}
}

// References lists the parameters, pseudo parameters and resources that a node
// reads, through Ref, Fn::GetAtt or Fn::Sub, in order and with repeats.
func (n *Node) References() []Reference {
	var found []Reference
	n.Walk(func(node *Node) {
		name, argument, _ := node.Intrinsic()
		args := argument.List()
		if len(args) == 0 {
			return
		}
		switch name {
		case "Ref", "Fn::GetAtt":
			found = append(found, parseReference(strings.Join(argument.Strings(), ".")))
		case "Fn::Sub":
			for _, match := range subVariable.FindAllStringSubmatch(args[0].Str(), -1) {
				local := slices.ContainsFunc(args[1:], func(variables *Node) bool { return variables.Get(match[1]) != nil })
				if !local && !strings.HasPrefix(match[1], "!") {
					found = append(found, parseReference(match[1]))
				}
			}
		}
	})
	return found
}

// RefersTo reports whether a node reads a parameter or a resource, or an attribute of that.
func (n *Node) RefersTo(name string) bool {
	return slices.ContainsFunc(n.References(), func(ref Reference) bool { return ref.Name == name })
}

// DynamicReference opens a value that CloudFormation looks up during the deploy.
const DynamicReference = "{{resolve:"

// CountDynamicReferences counts as CloudFormation's limit on a template does.
func (n *Node) CountDynamicReferences() (count int) {
	n.Walk(func(node *Node) { count += strings.Count(node.Text, DynamicReference) })
	return count
}
