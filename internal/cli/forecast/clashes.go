package forecast

import (
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// Clash is a resource that would be created while a deployed one still has its physical name.
type Clash struct {
	// New has the same place as Old if it is its replacement.
	Old, New graph.Resource
	// Properties make up the name.
	Properties []string
}

// Clashes finds them among the app's stacks. CloudFormation creates first, and deletes only in the clean-up.
func (f *Forecast) Clashes() (clashes []Clash) {
	taken := map[physicalName]graph.Resource{}
	for _, s := range f.Stacks {
		for _, r := range resourcesOf(s.Previous) {
			if name, named := nameOf(r); named {
				taken[name] = r
			}
		}
	}
	for _, s := range f.Stacks {
		for _, r := range resourcesOf(s) {
			name, named := nameOf(r)
			if old, isTaken := taken[name]; named && isTaken && f.clash(old, r) {
				described, _ := schema.Of(r.Type())
				clashes = append(clashes, Clash{Old: old, New: r, Properties: described.Name})
			}
		}
	}
	return clashes
}

func resourcesOf(s *model.Stack) (all []graph.Resource) {
	if s != nil {
		for _, t := range s.Templates {
			all = append(all, graph.All(t)...)
		}
	}
	return all
}

// clash takes two resources whose names read the same.
func (f *Forecast) clash(old, next graph.Resource) bool {
	described, _ := schema.Of(next.Type())
	if old.In.Stack.Next != next.In.Stack {
		// Another stack gives the name up in its own deploy, unless it keeps the resource.
		oldName, _ := nameOf(old)
		keptName, _ := nameOf(old.Next())
		return keptName == oldName
	}
	if old.In.Path == next.In.Path && f.Comparison.Templates(old.In, next.In).Values(nameExpression(old), nameExpression(next)).Difference != compare.Same {
		return false
	}
	// A resource whose condition is open may never exist.
	if _, err := next.In.Known().Condition(next.Node().Get("Condition")); err != nil {
		return false
	}
	return old.Place() != next.Place() || !described.DeleteThenCreate && f.Comparison.Outcome(old).Replaced == compare.Different
}

// physicalName is a name as far as it shows before the deploy.
type physicalName struct {
	resourceType, region, account, text string
	// within is the stack and path of the template, if the name depends on something there.
	within string
}

// nameExpression lists the properties that make up a resource's name. It is nil if CloudFormation makes the name up.
func nameExpression(r graph.Resource) *template.Node {
	described, _ := schema.Of(r.Type())
	parts := template.NewMap()
	for _, property := range slices.Concat(described.Name, described.NameScope) {
		value := r.In.Chosen(r.Node().Get(strings.Split("Properties."+property, ".")...))
		if value != nil {
			parts.Set(property, value)
		} else if slices.Contains(described.Name, property) {
			return nil
		}
	}
	if len(described.Name) == 0 {
		return nil
	}
	return parts
}

func nameOf(r graph.Resource) (name physicalName, named bool) {
	expression := nameExpression(r)
	if expression == nil {
		return name, false
	}
	spelt, err := r.In.Symbolic(expression, nil)
	home := r.In.Stack.Ref
	name = physicalName{resourceType: r.Type(), region: home.Region, account: home.Account, text: model.Flatten(string(spelt.Value.JSON()))}
	if len(spelt.References) > 0 {
		name.within = home.Name + r.In.Path
	}
	return name, err == nil
}

// ChosenName returns the physical name that a template gives a resource, if that is one known text.
func ChosenName(r graph.Resource) (name string, known bool) {
	if parts := nameExpression(r); parts != nil && len(parts.Fields) == 1 {
		return r.In.Text(parts.Fields[0].Value)
	}
	return "", false
}
