package model

import (
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// Native is an output's Export and Fn::ImportValue.
var Native = &Kind{Name: "export", Enforced: true, Regional: true, Evidence: ImportList, Syntax: native{}}

type native struct{ inOutput }

func (native) read(t *Template) {
	for key, declared := range t.presentOutputs() {
		name := declared.Get("Export", "Name")
		if name == nil {
			continue
		}
		t.exportOutput(t.link(Native, name, t.Stack.Ref.Region), key, declared).NameExpression = name
		if _, sure := t.present(declared); !sure {
			t.noteUndecided(declared, "the condition of the export "+key+" can't be decided")
		}
	}
}

func (native) importOf(t *Template, n *template.Node) (Link, bool) {
	if function, name, _ := n.Intrinsic(); function == "Fn::ImportValue" {
		return t.link(Native, name, t.Stack.Ref.Region), true
	}
	return Link{}, false
}

func (native) SecondName(name string, number int) string { return secondName(name, nameMark, number) }

func (native) PutBack(old *Declaration, next *Template, value *template.Node) []template.Change {
	// The app may still have the output, unexported or under another name.
	isTaken := func(key string) bool {
		output := next.File.Root.Get("Outputs", key)
		return output != nil && (output.Get("Export") != nil || !output.Get("Value").Equal(value))
	}
	key := old.OutputKey
	for next != nil && isTaken(key) {
		key += "Kept"
	}
	name := template.Change{Path: []string{"Outputs", key, "Export", "Name"}, Value: template.NewString(old.Name)}
	return append(outputAgain(old, key, value), name)
}

func (native) Repoint(t *Template, from, to Link) []template.Change {
	return t.replaceImports(from, func(*template.Node) *template.Node {
		return template.NewMap().Set("Fn::ImportValue", template.NewString(to.Name))
	})
}
