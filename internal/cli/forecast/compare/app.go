package compare

import (
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// App compares the deployed stacks with their next versions, and follows imports from one stack into another.
type App struct {
	// Before and After are what each side exports.
	Before, After model.Index[*model.Declaration]

	// comparisons is by the newer template.
	comparisons map[*model.Template]*Comparison
	imports     map[[2]model.Link]Result
}

// NewApp returns the comparison of stacks that have been read.
func NewApp(before, after []*model.Stack) *App {
	return &App{
		Before: model.Declarations(before...), After: model.Declarations(after...),
		comparisons: map[*model.Template]*Comparison{}, imports: map[[2]model.Link]Result{},
	}
}

// Templates compares a deployed template with its next version.
func (a *App) Templates(before, after *model.Template) *Comparison {
	if a.comparisons[after] == nil {
		a.comparisons[after] = &Comparison{
			app: a, before: before, after: after,
			known: map[template.Reference]Result{}, updates: map[string]Difference{},
			macros: after.ForeignMacros(), hasLoops: model.HasMacroEntries(after.Root),
		}
	}
	return a.comparisons[after]
}

// Imports compares the value that a consumer took under one name with the value that it will take under another.
func (a *App) Imports(before, after model.Link) Result {
	if before == after && after.Kind.Enforced {
		// An export can't change while it is in use.
		return Result{}
	}
	pair := [2]model.Link{before, after}
	if _, seen := a.imports[pair]; !seen {
		a.imports[pair] = Result{} // ends a circular reference
		a.imports[pair] = a.exported(before, after)
	}
	return a.imports[pair]
}

func (a *App) exported(before, after model.Link) Result {
	old, next := a.Before.At(before), a.After.At(after)
	switch {
	case len(old) == 1 && len(next) == 1 && spellsOut(next[0], old[0]):
		return Result{}
	case len(old) == 1 && len(next) == 1 && next[0].Stack().Previous.At(next[0].Template.Path) == old[0].Template:
		return a.Templates(old[0].Template, next[0].Template).Values(old[0].Value, next[0].Value)
	case before == after:
		return Result{}
	default:
		return Result{Difference: Perhaps}
	}
}

// spellsOut reports whether an export is given, as text, the value that a deployed output has now.
func spellsOut(next, old *model.Declaration) bool {
	present, known := old.Template.Outputs[old.OutputKey]
	return known && next.Value.IsScalar() && old.Stack().ReadsAs(template.NewString(present), next.Value)
}

// pairImports matches the imports that an expression gains with those that it loses, and compares all by value.
func (a *App) pairImports(before, after []model.Link) (standIns map[model.Link]model.Link, result Result) {
	lost := slices.DeleteFunc(slices.Clone(before), func(l model.Link) bool { return slices.Contains(after, l) })
	standIns = map[model.Link]model.Link{}
	for _, l := range after {
		_, paired := standIns[l]
		switch {
		case slices.Contains(before, l):
			result = result.and(a.Imports(l, l))
		case !paired && len(lost) > 0:
			standIns[l] = lost[0]
			result = result.and(a.Imports(standIns[l], l))
			lost = slices.DeleteFunc(lost, func(other model.Link) bool { return other == standIns[l] })
		}
	}
	return standIns, result
}
