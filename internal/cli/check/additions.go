package check

import (
	"fmt"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
)

const freeTheName = "Use other names, or remove the exports there in an earlier deploy."

// checkAddition looks for whoever has a new export's name already.
func (j *judge) checkAddition(e *forecast.Export) {
	owners := j.ownersOf(e)
	for _, owner := range owners {
		j.checkOwner(e, owner)
	}
	if len(owners) > 0 || e.Stored == nil || !e.Stored.Exists {
		return
	}
	// The parameter exists and no other stack owns it. If the writer may take it over, that can change it under its holders.
	if refused := j.checkForeign(e); !refused && e.Change.Difference != compare.Same {
		j.checkHolds(e)
	}
}

// checkForeign reports a parameter that isn't the writer's to write, whoever holds it.
func (j *judge) checkForeign(e *forecast.Export) (refused bool) {
	step := j.plan(e, nil)
	finding := report.Finding{Code: report.NameTaken}
	switch step.Refusal {
	case exports.NoObstacle:
		return false
	case exports.OwnedElsewhere:
		finding.Title = fmt.Sprintf("%s exports names that are %s", e.Producer, step.Who(step.Refusal))
		finding.Fix = freeTheName
	default:
		finding.Title = e.Producer.String() + " exports names of parameters that exist and aren't exports"
		finding.Fix = "Use other names, or delete the parameters."
	}
	// A name that the writer has already is refused only if its value changes.
	j.refuseIfSure(e.Producer, e.Fate != forecast.MaybeChanged, finding, e.String())
	return true
}

// ownersOf returns the other templates' stacks that export the name now, or else one that is about to.
func (j *judge) ownersOf(e *forecast.Export) (owners []forecast.Holder) {
	for _, d := range j.Comparison.Before.At(e.Link) {
		if d.Region == e.Region && d.Template != e.Producer.Previous.At(e.After.Template.Path) {
			owners = append(owners, forecast.HolderOf(d.Stack()))
		}
	}
	if len(owners) > 0 {
		return owners
	}
	for _, d := range j.Comparison.After.At(e.Link) {
		if rival := d.Stack(); d.Region == e.Region && d.Template != e.After.Template && !j.skipped[rival] {
			return []forecast.Holder{{Ref: rival.Ref, Label: rival.String(), Next: rival}}
		}
	}
	for _, ref := range e.Claims.Owners {
		if owner := j.HolderAt(ref, e.Link); owner.Next != e.Producer {
			owners = append(owners, owner)
		}
	}
	return owners
}

func (j *judge) checkOwner(e *forecast.Export, owner forecast.Holder) {
	title := fmt.Sprintf("%s exports names that belong to %s", e.Producer, owner.Label)
	keeps := slices.ContainsFunc(j.Comparison.After.At(e.Link), func(d *model.Declaration) bool { return d.Stack() == owner.Next })
	if owner.Next == nil || keeps {
		j.refuse(e.Producer, report.Finding{Code: report.NameTaken, Title: title, Fix: freeTheName}, e.String())
		return
	}
	if !j.schedule.precedes(owner.Next, e.Producer) {
		finding := report.Finding{
			Code: report.NameTaken, Severity: report.Problem,
			Title: title, Effect: "They are refused until that stack has given them up.",
		}
		if !j.add(e.Producer, finding, e.String()) {
			return
		}
		j.schedule.reordered = true
	}
	j.schedule.release(owner.Next, e.Producer)
}

// checkImports looks at where each new import will come from.
func (j *judge) checkImports(s *model.Stack) {
	for _, l := range s.Uses {
		if s.Previous.Imports(l) {
			continue
		}
		declarations := j.Comparison.After.At(l)
		for _, d := range declarations {
			j.checkWait(s, d)
		}
		dropped := slices.ContainsFunc(j.Comparison.Before.At(l), func(d *model.Declaration) bool {
			return d.Stack().Next != nil && !j.skipped[d.Stack().Next]
		})
		absent := j.imported[l] != nil && !j.imported[l].Exists
		if len(declarations) == 0 && (dropped || absent) {
			j.refuse(s, missingImport(s), l.String())
		}
	}
}

func missingImport(s *model.Stack) report.Finding {
	return report.Finding{
		Code: report.ImportMissing, Title: s.String() + " imports names that no stack would export",
		Fix: "Deploy the stack that exports them first, or remove the imports.",
	}
}

// checkWait makes sure that a consumer waits for a new import's producer, if that has yet to write the value.
func (j *judge) checkWait(consumer *model.Stack, d *model.Declaration) {
	producer := d.Stack()
	fate, getsNewValue := j.schedule.newValues[d]
	if !getsNewValue || producer == consumer || j.skipped[producer] && fate != forecast.Added {
		return
	}
	finding := report.Finding{
		Code: report.ImportOrder, Severity: report.Unsure,
		Title: fmt.Sprintf("%s imports new exports of %s, and nothing makes it wait for them", consumer, producer), Fix: "In CDK, call addDependency().",
	}
	if j.skipped[producer] {
		finding.Severity = report.Problem
		finding.Title = fmt.Sprintf("%s imports new exports of %s, which this deploy leaves out", consumer, producer)
		finding.Fix = fmt.Sprintf("Deploy %s first, and check that deploy too.", producer.Source.Path)
	}
	if !j.schedule.precedes(producer, consumer) {
		if !j.add(consumer, finding, d.String()) {
			return
		}
		j.schedule.reordered = true
	}
	j.schedule.require(producer, consumer)
}
