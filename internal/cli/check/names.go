package check

import (
	"fmt"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
)

const freeTheName = "Use other names, or remove the exports there in an earlier deploy."

// nameTaken looks for whoever has an export's name already.
func nameTaken(d *deploy, e *forecast.Export) (found []finding) {
	if !e.Kind.Enforced || e.Computed || e.Fate == forecast.Unchanged {
		return nil
	}
	if e.Fate != forecast.Added {
		return foreignParameter(d, e)
	}
	belongsTo := func(owner forecast.Holder) finding {
		return finding{title: fmt.Sprintf("%s exports names that belong to %s", e.Producer, owner.Label), fix: freeTheName}
	}
	if isDeclaredTwice(d, e) {
		found = aboutExport(e, finding{title: e.Producer.String() + " gives two outputs one export name", fix: "Give each its own."})
	}
	for _, owner := range ownersOf(d, e) {
		f := belongsTo(owner)
		keeps := slices.ContainsFunc(d.Comparison.After.At(e.Link), func(next *model.Declaration) bool { return next.Stack() == owner.Next })
		if owner.Next != nil && !keeps {
			f.effect, f.fix, f.avoidedBy = "They are refused until that stack has given them up.", "", []edge{release(owner.Next, e.Producer)}
		}
		if len(f.avoidedBy) == 0 || !d.schedule.meets(f.avoidedBy[0]) {
			found = append(found, aboutExport(e, f)...)
		}
	}
	if exporter, taken := d.exporters[e.Producer][e.Name]; taken && isListedOutside(d, e.Link) {
		if owner := d.HolderAt(exporter, e.Link); owner.Next != e.Producer {
			f := belongsTo(owner)
			f.severity = problemIf(!e.Producer.HasOpenConditions())
			found = append(found, aboutExport(e, f)...)
		}
	}
	return append(found, foreignParameter(d, e)...)
}

// isDeclaredTwice reports whether another output of the same template is sure to have an export's name.
func isDeclaredTwice(d *deploy, e *forecast.Export) bool {
	isSure := func(declared *model.Declaration) bool {
		_, err := declared.Template.Known().Condition(declared.Condition())
		return err == nil
	}
	return slices.ContainsFunc(d.Comparison.After.At(e.Link), func(other *model.Declaration) bool {
		return other.Template == e.After.Template && other.OutputKey != e.After.OutputKey && isSure(other) && isSure(e.After)
	})
}

// takesOver reports whether a new export's parameter exists, and no other stack owns it.
func takesOver(d *deploy, e *forecast.Export) bool {
	return e.Before == nil && e.Stored != nil && e.Stored.Exists && len(ownersOf(d, e)) == 0
}

// foreignParameter finds a parameter that isn't the writer's to write, whoever holds it.
func foreignParameter(d *deploy, e *forecast.Export) []finding {
	if rewrites := e.Before != nil && e.Writer != nil && !e.Writer.Stock; !rewrites && !takesOver(d, e) {
		return nil
	}
	// A name that the writer has already is refused only if its value changes.
	f := finding{severity: problemIf(e.Fate != forecast.MaybeChanged)}
	switch step := writersStep(d, e, nil); step.Refusal {
	case exports.NoObstacle:
		return nil
	case exports.OwnedElsewhere:
		f.title, f.fix = fmt.Sprintf("%s exports names that are %s", e.Producer, step.Who(step.Refusal)), freeTheName
	default:
		f.title, f.fix = e.Producer.String()+" exports names of parameters that exist and aren't exports", "Use other names, or delete the parameters."
	}
	return aboutExport(e, f)
}

// ownersOf returns the other templates' stacks that export a new name now, or else one that is about to.
func ownersOf(d *deploy, e *forecast.Export) (owners []forecast.Holder) {
	for _, old := range d.Comparison.Before.At(e.Link) {
		if old.Region == e.Region && old.Template != e.Producer.Previous.At(e.After.Template.Path) {
			owners = append(owners, forecast.HolderOf(old.Stack()))
		}
	}
	if len(owners) > 0 {
		return owners
	}
	for _, next := range d.Comparison.After.At(e.Link) {
		if rival := next.Stack(); next.Region == e.Region && next.Template != e.After.Template && !d.skipped[rival] {
			return []forecast.Holder{{Ref: rival.Ref, Label: rival.String(), Next: rival}}
		}
	}
	for _, ref := range e.Claims.Owners {
		if owner := d.HolderAt(ref, e.Link); owner.Next != e.Producer {
			owners = append(owners, owner)
		}
	}
	return owners
}

// isListedOutside reports whether only CloudFormation's list can tell who exports a name.
func isListedOutside(d *deploy, l model.Link) bool {
	return l.Kind.Evidence == model.ImportList && !l.Computed && len(d.Comparison.Before.At(l)) == 0
}

// namesToLookUp returns those that a stack starts to export or import, less those that the app's own templates explain.
func namesToLookUp(d *deploy, s *model.Stack) (names []string) {
	for _, declared := range s.Exports {
		if isListedOutside(d, declared.Link) {
			names = append(names, declared.Name)
		}
	}
	for _, l := range s.Uses {
		if isListedOutside(d, l) && !s.Previous.Imports(l) && len(d.Comparison.After.At(l)) == 0 {
			names = append(names, l.Name)
		}
	}
	return names
}

func exportsNotListed(d *deploy, s *model.Stack) []finding {
	if !d.unlisted[s] {
		return nil
	}
	return ifAny(namesToLookUp(d, s), finding{
		in: s.Root(), title: s.String() + " has new native exports or imports, which weren't looked up",
		effect: "The exports are taken to be free, and the imports to exist.", fix: "Allow cloudformation:ListExports.",
	})
}
