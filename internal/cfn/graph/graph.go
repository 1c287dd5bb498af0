// Package graph says what a resource, an output or a value depends on, across a stack's nested templates.
package graph

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

// Section is where in a template a part is declared.
type Section string

// The sections, as templates spell them. Imports stands for what is declared in another stack.
const (
	Resources  Section = "Resources"
	Outputs    Section = "Outputs"
	Parameters Section = "Parameters"
	Conditions Section = "Conditions"
	Mappings   Section = "Mappings"
	Imports    Section = "Imports"
)

// Part is something that an expression reads.
type Part struct {
	In      *model.Template
	Section Section
	// Reference has its name there. For an import it is the reader's attribute, or else empty.
	template.Reference
	// Link is set for an import.
	Link model.Link
}

// Reads lists the parts that an expression reads itself, in order and with repeats.
func Reads(t *model.Template, expression *template.Node) (parts []Part) {
	for _, ref := range expression.References() {
		key, isOutput := strings.CutPrefix(ref.Attribute, "Outputs.")
		switch link, isImport := t.ImportAt(ref); {
		case isImport:
			parts = append(parts, Part{t, Imports, ref, link})
		case isOutput && t.Nested[ref.Name] != nil:
			parts = append(parts, Part{In: t.Nested[ref.Name], Section: Outputs, Reference: template.Reference{Name: key}})
		case t.Resources[ref.Name] != nil:
			parts = append(parts, Part{In: t, Section: Resources, Reference: ref})
		case t.Declares(ref.Name):
			parts = append(parts, Part{In: t, Section: Parameters, Reference: ref})
		}
	}
	entry := func(section Section, name *template.Node) {
		parts = append(parts, Part{In: t, Section: section, Reference: template.Reference{Name: name.Str()}})
	}
	expression.Walk(func(n *template.Node) {
		function, argument, _ := n.Intrinsic()
		args := argument.List()
		switch link, isImport := t.ImportOf(n); {
		case isImport:
			parts = append(parts, Part{In: t, Section: Imports, Link: link})
		case function == "Fn::If" && len(args) > 0:
			entry(Conditions, args[0])
		case function == "Fn::FindInMap" && len(args) > 0:
			entry(Mappings, args[0])
		case n.Get("Condition").IsScalar():
			entry(Conditions, n.Get("Condition"))
		}
	})
	return parts
}

// Inputs are what a value comes from, each once.
type Inputs struct {
	Resources []Resource
	// Imports leaves out those whose name is computed.
	Imports []model.Link
}

// Named returns the resources and imports that a value names, through the outputs and parameters of nested stacks.
func Named(t *model.Template, value *template.Node) Inputs {
	return walk(t, value, func(Resource, string) (bool, *template.Node) { return true, nil })
}

// Needed returns what must go on existing for a value to be of use.
func Needed(t *model.Template, value *template.Node) Inputs {
	return walk(t, value, func(r Resource, attribute string) (bool, *template.Node) {
		// Our versions outlive their resource, for as long as their function does.
		if r.Type() == catalogue.LambdaVersionType {
			return false, r.Inputs().GetFold("FunctionName")
		}
		// An attribute may merely repeat a property, as a parameter's Value does. A custom resource may return any.
		if _, described := schema.Of(r.Type()); described {
			return true, r.Inputs().Get(attribute)
		}
		return true, r.Inputs()
	})
}

// Behind returns all that a value depends on, however far away.
func Behind(t *model.Template, values ...*template.Node) Inputs {
	return walk(t, template.NewList(values...), func(r Resource, _ string) (bool, *template.Node) { return true, r.Inputs() })
}

// walk asks step, for each attribute that is read of a resource, whether the resource counts and what to follow from it.
func walk(t *model.Template, value *template.Node, step func(r Resource, attribute string) (counts bool, further *template.Node)) (found Inputs) {
	seen, listed := map[Part]bool{}, map[Resource]bool{}
	var follow func(*model.Template, *template.Node)
	follow = func(t *model.Template, expression *template.Node) {
		for _, part := range Reads(t, expression) {
			if seen[part] {
				continue
			}
			seen[part] = true
			switch r := (Resource{t, part.Name}); {
			case part.Section == Imports && !part.Link.Computed && !slices.Contains(found.Imports, part.Link):
				found.Imports = append(found.Imports, part.Link)
			case part.Section == Outputs:
				follow(part.In, part.In.Output(part.Name).Get("Value"))
			case part.Section == Parameters && t.Parent != nil:
				follow(t.Parent, t.Given.Get(part.Name))
			case part.Section == Resources:
				counts, further := step(r, part.Attribute)
				if counts && !listed[r] {
					listed[r] = true
					found.Resources = append(found.Resources, r)
				}
				follow(t, further)
			}
		}
	}
	follow(t, value)
	return found
}

// Prerequisites returns a resource's logical id, and then those of all that CloudFormation finishes before it starts on that one.
func Prerequisites(all iter.Seq2[string, *template.Node], logicalID string) []string {
	unseen := maps.Collect(all)
	found, resources := []string{logicalID}, []*template.Node{unseen[logicalID]}
	delete(unseen, logicalID)
	// The lists grow while they are walked.
	for i := 0; i < len(resources); i++ {
		needs := resources[i].Get("DependsOn").Strings()
		for _, ref := range resources[i].References() {
			needs = append(needs, ref.Name)
		}
		for _, need := range needs {
			if resource := unseen[need]; resource != nil {
				found, resources = append(found, need), append(resources, resource)
				delete(unseen, need)
			}
		}
	}
	return found
}
