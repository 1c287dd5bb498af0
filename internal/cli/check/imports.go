package check

import (
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
)

// importsOf pairs each import of a stack with the templates that have it.
func importsOf(s *model.Stack) iter.Seq2[model.Link, *model.Template] {
	return func(yield func(model.Link, *model.Template) bool) {
		for _, t := range s.Templates {
			for _, l := range t.Uses {
				if !yield(l, t) {
					return
				}
			}
		}
	}
}

func importMissing(d *deploy, s *model.Stack) (found []finding) {
	mayBeUnneeded := sync.OnceValue(func() bool { return s.HasOpenConditions() || slices.ContainsFunc(d.Stacks, mayExportAnyName) })
	for l, t := range importsOf(s) {
		if s.Previous.Imports(l) || len(d.Comparison.After.At(l)) > 0 {
			continue
		}
		f := finding{
			in: t, title: s.String() + " imports names that no stack would export",
			fix: "Deploy the stack that exports them first, or remove the imports.", subjects: []string{l.String()},
		}
		dropped := slices.ContainsFunc(d.Comparison.Before.At(l), func(old *model.Declaration) bool {
			return old.Stack().Next != nil && !d.skipped[old.Stack().Next]
		})
		_, listed := d.exporters[s][l.Name]
		switch {
		case dropped, d.parameters[l] != nil && !d.parameters[l].Exists:
			found = append(found, f)
		case d.exporters[s] != nil && !listed && isListedOutside(d, l):
			f.severity = problemIf(!mayBeUnneeded())
			found = append(found, f)
		}
	}
	return found
}

func mayExportAnyName(s *model.Stack) bool {
	return s.MayExportMore || slices.ContainsFunc(s.Exports, func(d *model.Declaration) bool { return d.Computed })
}

// importOrder makes sure that a consumer waits for a new import's producer, if that has yet to write the value.
func importOrder(d *deploy, consumer *model.Stack) (found []finding) {
	for l, t := range importsOf(consumer) {
		if consumer.Previous.Imports(l) {
			continue
		}
		for _, declared := range d.Comparison.After.At(l) {
			producer, fate := declared.Stack(), d.fates[declared]
			wait := edge{first: producer, then: consumer}
			if fate == forecast.Unchanged || producer == consumer || d.skipped[producer] && fate != forecast.Added || d.schedule.meets(wait) {
				continue
			}
			f := finding{
				in: t, severity: report.Unsure, subjects: []string{declared.String()}, avoidedBy: []edge{wait},
				title: fmt.Sprintf("%s imports new exports of %s, and nothing makes it wait for them", consumer, producer), fix: "In CDK, call addDependency().",
			}
			if d.skipped[producer] {
				f.severity = report.Problem
				f.title = fmt.Sprintf("%s imports new exports of %s, which this deploy leaves out", consumer, producer)
				f.fix = fmt.Sprintf("Deploy %s first, and check that deploy too.", producer.Source.Path)
			}
			found = append(found, f)
		}
	}
	return found
}

// nestedOrder does the same within a stack. CloudFormation starts nested stacks side by side, whatever they import.
func nestedOrder(d *deploy, s *model.Stack) (found []finding) {
	for l, t := range importsOf(s) {
		for _, declared := range d.Comparison.After.At(l) {
			consumer, producer, areSiblings := siblings(t, declared.Template)
			if !areSiblings || consumer.WaitsFor(producer) {
				continue
			}
			f := finding{
				in: t, subjects: []string{l.String()},
				title:  fmt.Sprintf("in %s, %s imports from its sibling %s, and doesn't wait for it", s, consumer.LogicalID, producer.LogicalID),
				effect: "Both start at once, so the import would find no export.",
				fix:    fmt.Sprintf(`Give %s "DependsOn: %s", or pass the value as a parameter.`, consumer.LogicalID, producer.LogicalID),
			}
			if d.fates[declared] != forecast.Added {
				f.severity, f.effect = report.Warning, "The exports exist now, but creating or deleting the whole stack can fail."
			}
			found = append(found, f)
		}
	}
	return found
}

// siblings returns the two nested stacks of one parent that contain two templates.
func siblings(a, b *model.Template) (aroundA, aroundB graph.Resource, found bool) {
	for ; a.Parent != nil; a = a.Parent {
		for other := b; other.Parent != nil; other = other.Parent {
			if other.Parent == a.Parent {
				return graph.Nesting(a), graph.Nesting(other), a != other
			}
		}
	}
	return aroundA, aroundB, false
}

// replacingExpression warns where an import is spelt anew in a property that replaces its resource.
func replacingExpression(d *deploy, t *model.Template) []finding {
	if !d.changing[t.Stack] {
		return nil
	}
	var properties []string
	for _, r := range d.RespeltImports(t) {
		properties = append(properties, fmt.Sprintf("%s.%s (%s)", r.LogicalID, r.Property, r.Type()))
	}
	return ifAny(properties, finding{
		in: t, title: fmt.Sprintf("in %s, resources may be replaced because an import is written another way", t.Stack),
		effect: "CloudFormation plans a replacement when such a property's expression changes, even if its value turns out the same.",
		fix:    "Look at the change set, and make sure that those resources can be replaced, before you execute it.",
	})
}
