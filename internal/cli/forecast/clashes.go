package forecast

import (
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// Clash is a resource that would be created while another still has its physical name.
type Clash struct {
	// Old is deployed, unless BothNew. New has the same place if it is its replacement.
	Old, New graph.Resource
	// Properties make up the name.
	Properties []string
	BothNew    bool
	// GivenUp means that Old is another stack's, whose own deploy deletes it.
	GivenUp bool
}

// Clashes returns those of [Forecast.SharedNames] that no order of deploys avoids.
func (f *Forecast) Clashes() []Clash {
	return slices.DeleteFunc(f.SharedNames(), func(clash Clash) bool { return clash.GivenUp })
}

// SharedNames finds the clashes among the app's stacks. CloudFormation creates first, and deletes only in the clean-up.
func (f *Forecast) SharedNames() (clashes []Clash) {
	names, taken, claimed := map[graph.Resource]physicalName{}, map[physicalName]graph.Resource{}, map[physicalName]graph.Resource{}
	for _, s := range f.Stacks {
		for _, r := range graph.AllIn(s.Previous) {
			if name, named := nameOf(r); named {
				names[r], taken[name] = name, r
			}
		}
	}
	for _, s := range f.Stacks {
		for _, r := range graph.AllIn(s) {
			name, named := nameOf(r)
			if !named {
				continue
			}
			described, _ := schema.Of(r.Type())
			old, isTaken := taken[name]
			// Namesakes that are both deployed are in different places, whatever the templates show.
			if names[r.Previous()] == name {
				old = r.Previous()
			}
			rival, isClaimed := claimed[name]
			switch {
			case isTaken && f.clash(old, r):
				clashes = append(clashes, Clash{Old: old, New: r, Properties: described.Name, GivenUp: f.givesUp(old, r)})
			case !isTaken && isClaimed:
				clashes = append(clashes, Clash{Old: rival, New: r, Properties: described.Name, BothNew: true})
			}
			claimed[name] = r
		}
	}
	return clashes
}

// clash takes two resources whose names read the same.
func (f *Forecast) clash(old, next graph.Resource) bool {
	if old.In == next.Previous().In && f.Comparison.Templates(old.In, next.In).Values(nameExpression(old), nameExpression(next)).Difference != compare.Same {
		return false
	}
	described, _ := schema.Of(next.Type())
	return old != next.Previous() || !described.DeleteThenCreate && f.Comparison.Outcome(old).Replaced == compare.Different
}

func (f *Forecast) givesUp(old, next graph.Resource) bool {
	oldName, _ := nameOf(old)
	keptName, _ := nameOf(old.Next())
	outcome := f.Comparison.Outcome(old)
	isRetained := outcome.Leaves() && outcome.Deleted() == compare.Same
	return old.In.Stack.Next != next.In.Stack && keptName != oldName && !isRetained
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
	if len(described.Name) == 0 {
		return nil
	}
	parts := template.NewMap()
	for _, property := range slices.Concat(described.Name, described.NameScope) {
		value := r.In.Chosen(r.Node().Get(strings.Split("Properties."+property, ".")...))
		if value != nil {
			parts.Set(property, value)
		} else if slices.Contains(described.Name, property) {
			return nil
		}
	}
	return parts
}

func nameOf(r graph.Resource) (name physicalName, named bool) {
	expression := nameExpression(r)
	if expression == nil || !surelyExists(r) {
		return name, false
	}
	spelt, err := r.In.Symbolic(expression, nil)
	home := r.In.Stack.Ref
	name = physicalName{resourceType: r.Type(), region: home.Region, account: home.Account, text: template.Flatten(string(spelt.Value.JSON()))}
	if len(spelt.References) > 0 {
		name.within = home.Name + r.In.Path
	}
	return name, err == nil
}

// surelyExists is false if a condition of the resource, or of a stack that nests it, is open.
func surelyExists(r graph.Resource) bool {
	_, err := r.In.Known().Condition(r.Node().Get("Condition"))
	return err == nil && (r.In.Parent == nil || surelyExists(graph.Nesting(r.In)))
}

// ChosenName returns the physical name that a template gives a resource, if that is one known text.
func ChosenName(r graph.Resource) (name string, known bool) {
	if parts := nameExpression(r); parts != nil && len(parts.Fields) == 1 {
		return r.In.Text(parts.Fields[0].Value)
	}
	return "", false
}
