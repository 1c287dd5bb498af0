package model

import (
	"slices"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// further is a kind of reference that CloudFormation doesn't have: an output's Offer, and Fn::Take. This file is all that it takes.
var further = &Kind{Name: "offer", Enforced: true, Regional: true, Evidence: ImportList}

type offer struct{ inOutput }

func (offer) read(t *Template) {
	for key, declared := range t.presentOutputs() {
		if declared.Get("Offer") != nil {
			t.exportOutput(t.link(further, template.NewString(key), t.Stack.Ref.Region), key, declared)
		}
	}
}

func (offer) importOf(t *Template, n *template.Node) (Link, bool) {
	if function, name, _ := n.Intrinsic(); function == "Fn::Take" {
		return t.link(further, name, t.Stack.Ref.Region), true
	}
	return Link{}, false
}

func (offer) SecondName(name string, number int) string { return secondName(name, keyMark, number) }

func (offer) PutBack(old *Declaration, _ *Template, value *template.Node) []template.Change {
	return append(outputAgain(old, old.OutputKey, value), template.Change{Path: []string{"Outputs", old.OutputKey, "Offer"}, Value: template.NewString("true")})
}

func (offer) Repoint(t *Template, from, to Link) []template.Change {
	return t.replaceImports(from, func(*template.Node) *template.Node {
		return template.NewMap().Set("Fn::Take", template.NewString(to.Name))
	})
}

// AddFurtherKind lists it until the test ends.
func AddFurtherKind(t *testing.T) {
	listed := Kinds
	further.Syntax = offer{}
	Kinds = append(slices.Clone(listed), further)
	t.Cleanup(func() { Kinds = listed })
}
