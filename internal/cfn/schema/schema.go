// Package schema is what is known about resource types: which changes replace
// a resource, what names and identifies it, and whether it holds data.
package schema

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

// table has a line for each type: its name, the properties that replace it, ?properties that
// sometimes do, []attributes that are lists, key=lists|of|properties, and +flags. It comes from
// the resource schemas that cfn-lint ships, and from CDK's data. To refresh it:
//
//	go test -tags conformance ./conformance/check -run SchemaTable -update
//
//go:embed types.txt
var table string

// Type describes a resource type. Properties are paths, such as Config.Name.
type Type struct {
	Replacing, SometimesReplacing, ListAttributes []string

	// DeleteThenCreate says that a replacement deletes the old resource first, so that it can't be kept.
	DeleteThenCreate bool

	// Name has the properties that make up a physical name. Two resources of one region can't exist side by
	// side if both set all of them, and agree in them and in NameScope, whose properties may be left out.
	Name, NameScope []string

	// CloudControl says whether Cloud Control supports the type. AWS adds types, so its own answer goes first.
	CloudControl bool
	// PrimaryIdentifier has the properties and attributes by which Cloud Control finds a resource.
	PrimaryIdentifier []string
	// PhysicalID has those that the physical id is made of, where it may be something else than that identifier.
	PhysicalID []string

	// stateful says that cfn-lint or CDK lists the type as such.
	stateful bool
}

// MayReplace lists the properties that replace the type, always or sometimes.
func (t Type) MayReplace() []string { return slices.Concat(t.Replacing, t.SometimesReplacing) }

// Of returns a type's description. Custom resources, and types newer than the table, have none.
func Of(name string) (Type, bool) {
	t, ok := types()[name]
	return t, ok
}

var types = sync.OnceValue(func() map[string]Type {
	all := map[string]Type{}
	for line := range strings.Lines(table) {
		words := strings.Fields(line)
		var t Type
		for _, word := range words[1:] {
			t.read(word)
		}
		all[words[0]] = t
	}
	delete(all, "AWS::CloudFormation::CustomResource") // its handler decides
	return all
})

func (t *Type) read(word string) {
	switch key, list, _ := strings.Cut(word, "="); {
	case key == "name":
		t.Name = strings.Split(list, "|")
	case key == "scope":
		t.NameScope = strings.Split(list, "|")
	case key == "id":
		t.CloudControl, t.PrimaryIdentifier = true, strings.Split(list, "|")
	case key == "physical":
		t.PhysicalID = strings.Split(list, "|")
	case word == "+stateful":
		t.stateful = true
	case word == "+deletes-first":
		t.DeleteThenCreate = true
	case strings.HasPrefix(word, "?"):
		t.SometimesReplacing = append(t.SometimesReplacing, word[1:])
	case strings.HasPrefix(word, "[]"):
		t.ListAttributes = append(t.ListAttributes, word[2:])
	default:
		t.Replacing = append(t.Replacing, word)
	}
}
