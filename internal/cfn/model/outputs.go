package model

import (
	"iter"
	"path"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// Output returns the entry of an output, or nil.
func (t *Template) Output(key string) *template.Node { return t.outputs[key] }

// DeclaredBy returns what an output exports.
func (t *Template) DeclaredBy(key string) []*Declaration { return t.byOutput[key] }

// presentOutputs leaves out the outputs whose condition is false, and those that a macro expands.
func (t *Template) presentOutputs() iter.Seq2[string, *template.Node] {
	return func(yield func(string, *template.Node) bool) {
		for key, declared := range t.Root.Get("Outputs").All() {
			if present, _ := t.present(declared); present && !isMacro(key, declared) && !yield(key, declared) {
				return
			}
		}
	}
}

func (t *Template) exportOutput(l Link, key string, declared *template.Node) *Declaration {
	d := &Declaration{Link: l, Template: t, Value: declared.Get("Value"), Site: []string{"Outputs", key, "Value"}, OutputKey: key}
	t.Stack.Exports = append(t.Stack.Exports, d)
	t.byOutput[key] = append(t.byOutput[key], d)
	return d
}

// inOutput is what the kinds share whose value is an output's.
type inOutput struct{}

// Declare copies the whole output, so that each of its names gets a second one.
func (inOutput) Declare(beside *Declaration, number int, value *template.Node) template.Change {
	output := beside.Template.File.Root.Get("Outputs", beside.OutputKey).Clone().Set("Value", value)
	output.Delete("Export")
	for _, twin := range beside.Twins() {
		if twin.NameExpression != nil && !twin.Computed {
			output.Ensure("Export").Set("Name", template.NewString(twin.Second(number).Name))
		}
	}
	return template.Change{Path: []string{"Outputs", secondName(beside.OutputKey, keyMark, number)}, Value: output}
}

// outputAgain gives a deployed output a place under a key, without its export.
func outputAgain(old *Declaration, key string, value *template.Node) []template.Change {
	changes := []template.Change{{Path: []string{"Outputs", key, "Value"}, Value: value}}
	var open *template.Node
	if _, err := old.Template.Known().Condition(old.Condition()); err != nil {
		open = old.Condition()
	}
	// A condition that is known to hold now could turn false, and take the output away.
	return append(changes, template.Change{Path: []string{"Outputs", key, "Condition"}, Value: open})
}

// RepointParent has the parent of a nested stack read the further output with that number, in place of this one.
func (d *Declaration) RepointParent(number int) []template.Change {
	t := d.Template
	if t.Parent == nil || d.OutputKey == "" {
		return nil
	}
	nested := path.Base(t.Path)
	from, to := "Outputs."+d.OutputKey, "Outputs."+secondName(d.OutputKey, keyMark, number)
	inSub := func(attribute string) string { return "${" + nested + "." + attribute + "}" }
	return t.Parent.File.Root.Replacements(func(n *template.Node) *template.Node {
		if read, _ := n.Attribute(); read == (template.Reference{Name: nested, Attribute: from}) {
			return template.GetAtt(nested, to)
		}
		if strings.Contains(n.Text, inSub(from)) {
			return template.NewString(strings.ReplaceAll(n.Text, inSub(from), inSub(to)))
		}
		return nil
	})
}
