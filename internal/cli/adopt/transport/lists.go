package transport

import (
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/readers"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

// listSeparator is the one that CDK uses for a list in a native export.
const listSeparator = "||"

// JoinLists carries lists through Parameter Store, which holds only text: the
// producer joins each, and the consumer splits it again.
func JoinLists(app *assembly.Assembly) {
	all, joined := exportsOf(app), map[exportID]bool{}
	for _, s := range app.Stacks {
		for _, t := range s.Templates() {
			for _, logicalID := range adoptedResources(t.Template, catalogue.ExportReaderType) {
				reader := t.Root.Get("Resources", logicalID)
				for _, i := range readers.Imports(reader) {
					id := idOf(s, reader.Get("Properties", catalogue.ReaderProps), i.Name)
					use := template.Reference{Name: logicalID, Attribute: i.Key}
					if x := all[id]; x.isList() || x.mayBeList() && usedAsList(t.Template, use) {
						splitUses(t.Template, use)
						joined[id] = true
					}
				}
			}
		}
	}
	for id, x := range all {
		if joined[id] || x.isList() {
			*x.value = *template.Call("Fn::Join", template.NewString(listSeparator), x.value.Clone())
		}
	}
}

func (x declaredExport) isList() bool { return x.value != nil && schema.IsList(x.in.Root, x.value) }

// mayBeList reports whether the value is an attribute of a resource that no schema describes, such as a custom one.
func (x declaredExport) mayBeList() bool {
	ref, ok := x.value.Attribute()
	if !ok {
		return false
	}
	_, described := schema.Of(x.in.Root.Get("Resources", ref.Name, "Type").Str())
	return !described
}

// reads reports whether a node is the Ref or the Fn::GetAtt for a reference.
func reads(n *template.Node, use template.Reference) bool {
	if use.Attribute == "" {
		return len(n.Fields) == 1 && n.Get("Ref").Str() == use.Name
	}
	ref, ok := n.Attribute()
	return ok && ref == use
}

func usedAsList(t *assembly.Template, use template.Reference) bool {
	return t.Root.Contains(func(n *template.Node) bool {
		function, argument, _ := n.Intrinsic()
		args := argument.List()
		return (function == "Fn::Select" || function == "Fn::Join") && len(args) == 2 && reads(args[1], use)
	})
}

// splitUses turns each use of a joined list back into a list. A nested stack's
// parameter is text, so it is passed on as it is, and split in there.
func splitUses(t *assembly.Template, use template.Reference) {
	leave := map[*template.Node]bool{}
	for logicalID, nested := range t.Nested {
		for name, value := range t.Root.Get("Resources", logicalID, "Properties", "Parameters").All() {
			if reads(value, use) {
				leave[value] = true
				splitUses(nested, template.Reference{Name: name})
			}
		}
	}
	t.Root.Walk(func(n *template.Node) {
		if function, argument, _ := n.Intrinsic(); function == "Fn::Split" && len(argument.List()) == 2 {
			leave[argument.List()[1]] = true
		}
		if reads(n, use) && !leave[n] {
			joined := n.Clone()
			*n = *template.Call("Fn::Split", template.NewString(listSeparator), joined)
			leave[joined] = true
		}
	})
}
