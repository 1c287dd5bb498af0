package keep

import (
	"cmp"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// leaves reports whether a consumer stops importing a name that is kept, by this app or by a producer outside it.
func leaves(plan *Plan, consumer *model.Stack, l model.Link) bool {
	if consumer.Imports(l) {
		return false
	}
	return plan.kept(l) != nil || l.Name != model.FirstName(l.Name) || slices.ContainsFunc(plan.Moves, func(m Move) bool { return m.From.Is(l) })
}

// newValueBehind returns an import that some deployed values depend on, and that their stack leaves for what may be another value.
func newValueBehind(s *situation, plan *Plan, t *model.Template, values ...*template.Node) (model.Link, bool) {
	for _, l := range graph.Behind(t, values...).Imports {
		if leaves(plan, t.Stack.Next, l) && !keepsValue(s, t.Stack.Next, l) {
			return l, true
		}
	}
	return model.Link{}, false
}

// keepsValue reports whether a consumer only returns from a second name to the first, which has the same value by then.
func keepsValue(s *situation, consumer *model.Stack, left model.Link) bool {
	first := named(left, model.FirstName(left.Name))
	if first == left || !consumer.Imports(first) {
		return false
	}
	// A producer outside the app stays as it is deployed.
	if was, will := cmp.Or(s.outside.At(left)...), cmp.Or(s.outside.At(first)...); was != nil && will != nil {
		return was.Template == will.Template && was.Value.Equal(will.Value)
	}
	return s.now.Comparison.Imports(left, first).Difference == compare.Same
}
