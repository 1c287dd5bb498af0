package model

import (
	"errors"
	"path"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// Template is one template in use: a stack's own, or a nested stack's.
type Template struct {
	File *assembly.Template
	// Root is the template after SAM's transform and our macro.
	Root  *template.Node
	Stack *Stack
	// Path is the logical ids that lead to it, such as /Child/Grandchild, and "" for the stack's own.
	Path   string
	Parent *Template
	Nested map[string]*Template
	// Values has the parameters that are known. Given is what a parent passes.
	Values map[string]string
	Given  *template.Node
	// Assumed has those of the Values that are only a guess.
	Assumed map[string]bool
	// Sources has, for each SSM-typed parameter, the name in Parameter Store if that is known.
	Sources map[string]string

	// Deployed is the stack that runs the template, and Outputs its values, if it was read from AWS.
	Deployed stacks.Ref
	Outputs  map[string]string
	// Submitted is the text that was deployed, if File has what macros made of it.
	Submitted *template.Node

	// Resources leaves out those whose condition is false.
	Resources map[string]*template.Node
	Writers   map[string]*Writer
	Readers   []*Reader
	// Uses has those of its stack's Uses that this template imports.
	Uses []Link

	used     map[Link]bool
	outputs  map[string]*template.Node
	byOutput map[string][]*Declaration
}

var errUnknown = errors.New("not known before the deploy")

func isSynthesized(file string) bool { return strings.HasSuffix(file, ".template.json") }

// Declares reports whether the template has a parameter of that name.
func (t *Template) Declares(parameter string) bool { return t.Root.Get("Parameters", parameter) != nil }

// Secret reports whether a parameter is NoEcho.
func (t *Template) Secret(parameter string) bool {
	return strings.EqualFold(t.Root.Get("Parameters", parameter, "NoEcho").Str(), "true")
}

// FromSSM reports whether a parameter's value is looked up in Parameter Store at each deploy.
func (t *Template) FromSSM(parameter string) bool {
	return strings.HasPrefix(t.Root.Get("Parameters", parameter, "Type").Str(), "AWS::SSM::Parameter::Value")
}

// Condition returns the name of the condition under which the parent nests the template, or nil.
func (t *Template) Condition() *template.Node {
	if t.Parent == nil {
		return nil
	}
	return t.Parent.Resources[path.Base(t.Path)].Get("Condition")
}

// TypeOf returns a resource's type, or "" if there is no such resource.
func (t *Template) TypeOf(logicalID string) string { return t.Resources[logicalID].Get("Type").Str() }

// LocalFiles returns the paths whose content is uploaded when the template is packaged, other than those of nested templates.
func (t *Template) LocalFiles() (paths []string) {
	for logicalID, resource := range t.presentResources() {
		for _, local := range schema.LocalPaths(t.TypeOf(logicalID), resource.Get("Properties")) {
			paths = append(paths, local.Value.Text)
		}
	}
	return paths
}

// NamesLocalFiles reports whether the template has to be packaged before CloudFormation takes it.
func (t *Template) NamesLocalFiles() bool {
	for _, resource := range t.Resources {
		if url := assembly.NestedURL(resource); url.Is(template.String) && !strings.Contains(url.Text, "://") {
			return true
		}
	}
	return len(t.LocalFiles()) > 0
}

// Defaults returns the parameters whose value the template itself gives.
func Defaults(t *assembly.Template) map[string]string {
	values := map[string]string{}
	for name, declared := range t.Root.Get("Parameters").All() {
		if value := declared.Get("Default"); value != nil {
			values[name] = strings.Join(value.Strings(), ",")
		}
	}
	return values
}

// passedTo returns the parameters that are known of a nested stack.
func (t *Template) passedTo(child *assembly.Template, given *template.Node) map[string]string {
	values := Defaults(child)
	for name, expression := range given.All() {
		delete(values, name)
		if value, known := t.Text(expression); known {
			values[name] = value
		}
	}
	return values
}

func (t *Template) lookup(ref template.Reference) (*template.Node, error) {
	value, known := t.Values[ref.Name]
	switch {
	case ref.Name == "AWS::Region":
		value, known = t.Stack.Ref.Region, t.Stack.Ref.Region != ""
	case ref.Name == "AWS::AccountId":
		value, known = t.Stack.Home.AccountID, t.Stack.Home.AccountID != ""
	case ref.Name == "AWS::Partition":
		value, known = t.Stack.Home.Partition, t.Stack.Home.Partition != ""
	case ref.Name == "AWS::StackName":
		value, known = t.Stack.Ref.Name, t.Parent == nil
	case known && strings.Contains(t.Root.Get("Parameters", ref.Name, "Type").Str(), "List"):
		return template.Split(value, ","), nil
	}
	if !known {
		return nil, errUnknown
	}
	return template.NewString(value), nil
}

// Known evaluates only what doesn't depend on the deploy.
func (t *Template) Known() template.Scope {
	return template.Scope{Template: t.Root, Lookup: t.lookup, External: func(string, *template.Node) (*template.Node, error) {
		return nil, errUnknown
	}}
}

// Text returns an expression's value, if that is text and known before the deploy.
func (t *Template) Text(n *template.Node) (text string, known bool) {
	value, err := t.Known().Eval(n)
	if err != nil || !value.IsScalar() || strings.Contains(value.Text, template.DynamicReference) {
		return "", false
	}
	return value.Text, true
}
