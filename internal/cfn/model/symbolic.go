package model

import (
	"fmt"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// Symbolic is a value with a placeholder for each thing that isn't known before the deploy.
type Symbolic struct {
	Value *template.Node
	// References and Imports are those things, in order and with repeats.
	References []template.Reference
	Imports    []Link
}

// Symbolic evaluates a node as far as it can. An import has the same placeholder however
// it is spelt, and one that is a key of standIns takes the placeholder of that key's value.
func (t *Template) Symbolic(n *template.Node, standIns map[Link]Link) (s Symbolic, err error) {
	if err := t.checkChoices(n); err != nil {
		return s, err
	}
	imported := func(l Link) (*template.Node, error) {
		s.Imports = append(s.Imports, l)
		if other, replaced := standIns[l]; replaced {
			l = other
		}
		return template.NewString(fmt.Sprintf("${import %s %s}", l.Kind, l)), nil
	}
	s.Value, err = template.Scope{
		Template: t.Root,
		Lookup: func(ref template.Reference) (*template.Node, error) {
			if value, err := t.lookup(ref); err == nil {
				return value, nil
			}
			if l, imports := t.ImportAt(ref); imports {
				return imported(l)
			}
			s.References = append(s.References, ref)
			return template.NewString("${" + ref.Name + "." + ref.Attribute + "}"), nil
		},
		External: func(function string, argument *template.Node) (*template.Node, error) {
			l, _ := t.ImportOf(template.NewMap().Set(function, argument))
			return imported(l)
		},
	}.Eval(n)
	return s, err
}

// checkChoices fails if a condition or a mapping would have to take a placeholder for a value.
func (t *Template) checkChoices(n *template.Node) (err error) {
	n.Walk(func(node *template.Node) {
		function, argument, _ := node.Intrinsic()
		switch {
		case err != nil:
		case function == "Fn::If" && len(argument.List()) > 0:
			_, err = t.Known().Condition(argument.List()[0])
		case function == "Fn::FindInMap":
			_, err = t.Known().Eval(node)
		}
	})
	return err
}

// ImportAt returns what a reference reads, if it is to an attribute of a reader.
func (t *Template) ImportAt(ref template.Reference) (l Link, imports bool) {
	if r := t.Reader(ref.Name); r != nil {
		l, imports = r.Attributes[ref.Attribute]
	}
	return l, imports
}
