package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
)

func (j *judge) checkExport(e *forecast.Export) {
	switch {
	case e.Kind == model.Output:
		if e.Fate != forecast.Unchanged && e.Fate != forecast.Added {
			j.checkWeakReference(e)
		}
	case e.Fate == forecast.Unchanged && e.Presence.Difference != compare.Same:
		j.doubtComputedName(e, "may rename")
	case e.Fate == forecast.Unchanged:
		j.checkUnseen(e)
	case e.Computed && e.Before != nil:
		j.doubtComputedName(e, verb(e))
	case e.Computed:
		// A new export whose name isn't known can't be looked up.
	case e.Fate == forecast.Added:
		j.checkAddition(e)
	default:
		j.checkChange(e)
	}
}

// checkChange judges a deployed export that may change or go.
func (j *judge) checkChange(e *forecast.Export) {
	if e.Writer != nil && !e.Writer.Stock {
		if refused := j.checkForeign(e); refused {
			return
		}
	}
	j.checkHolds(e)
}

// doubtComputedName reports a change to an export whose holders can't be looked up.
func (j *judge) doubtComputedName(e *forecast.Export, verb string) {
	j.add(e.Producer, report.Finding{
		Code: report.ComputedName, Severity: report.Unsure,
		Title: fmt.Sprintf("%s %s an export whose name is computed", e.Producer, verb),
		Fix:   "Pass --parameter and --region for what the name depends on, or make sure that no stack imports it.",
	}, e.String())
}

func verb(e *forecast.Export) string {
	switch {
	case e.After == nil && e.Change.Difference == compare.Perhaps:
		return "may remove"
	case e.After == nil:
		return "removes"
	case e.Change.Difference == compare.Perhaps:
		return "may change"
	default:
		return "changes"
	}
}

// blockingHolders returns the stacks that still hold an export when an ordinary deploy reaches its producer.
// For the others, the schedule notes that they go first.
func (j *judge) blockingHolders(e *forecast.Export) (holders []forecast.Holder) {
	for _, h := range e.Holders {
		if isLetGoBy(e, h) && j.schedule.precedes(h.Next, e.Producer) {
			j.schedule.release(h.Next, e.Producer)
		} else {
			holders = append(holders, h)
		}
	}
	return holders
}

// isLetGoBy reports whether deploying the holder ahead of the producer would free the export.
func isLetGoBy(e *forecast.Export, h forecast.Holder) bool {
	return h.Next != e.Producer && h.Drops(e.Link)
}

// checkHolds judges the removal or change of an export by who holds it.
func (j *judge) checkHolds(e *forecast.Export) {
	holders := j.blockingHolders(e)
	if len(holders) == 0 {
		j.checkUnheld(e)
		return
	}
	finding := report.Finding{Code: report.HeldExportChanged}
	if e.After == nil {
		finding.Code = report.HeldExportRemoved
	}
	finding.Severity, finding.Effect = j.consequence(e, holders)
	if !slices.ContainsFunc(holders, func(h forecast.Holder) bool { return !h.Unsure }) {
		finding.Severity = min(finding.Severity, report.Unsure)
	}
	if finding.Severity > report.Warning {
		finding.Fix = j.remedies(e, holders)
	}
	what := "exports held"
	if e.Kind == model.Native {
		what = "native exports imported"
	}
	finding.Title = fmt.Sprintf("%s %s %s by %s", e.Producer, verb(e), what, labels(holders))
	counts := j.add(e.Producer, finding, e.String())
	if counts && finding.Severity > report.Warning {
		j.putHoldersFirst(e, holders, finding.Severity)
	}
}

// putHoldersFirst schedules the holders that let go of an export ahead of its producer. One that keeps it rules out every order.
func (j *judge) putHoldersFirst(e *forecast.Export, holders []forecast.Holder, severity report.Severity) {
	for _, h := range holders {
		switch {
		case isLetGoBy(e, h):
			j.schedule.release(h.Next, e.Producer)
			j.schedule.reordered = true
			if severity == report.Unsure {
				j.schedule.tentative = true
			}
		case !h.Unsure && severity == report.Problem:
			j.report.NoOrder = true
		}
	}
}

func labels(holders []forecast.Holder) string {
	var all []string
	for _, h := range holders {
		all = append(all, h.Label)
	}
	return strings.Join(all, " and ")
}

// checkUnheld knows what CDK's own writer gets wrong even when nobody holds an export.
func (j *judge) checkUnheld(e *forecast.Export) {
	if e.Writer == nil || !e.Writer.Stock {
		return
	}
	switch {
	case e.Before != nil && e.After != nil:
		finding := report.Finding{
			Code: report.StockWriter, Title: fmt.Sprintf("%s %s exports", e.Producer, verb(e)),
			Fix: `Run "cfnh adopt" first, or export the value under a new name.`,
		}
		finding.Severity, finding.Effect = j.consequence(e, nil)
		if j.add(e.Producer, finding, e.String()) && finding.Severity == report.Problem {
			j.report.NoOrder = true
		}
	case e.Claims.StaleCDKHold:
		j.add(e.Producer, report.Finding{
			Code: report.StaleHold, Severity: report.Unsure, Title: e.Producer.String() + " touches exports that have stale holds",
			Effect: "Older releases of CDK's own writer would take them for live, and fail the deploy.", Fix: `Run "cfnh gc" first.`,
		}, e.String())
	}
}

var severityOf = map[compare.Difference]report.Severity{
	compare.Same: report.Warning, compare.Perhaps: report.Unsure, compare.Different: report.Problem,
}

// caveat opens the effect of a change that isn't certain. It is "" for one that is.
func caveat(e *forecast.Export) string {
	switch {
	case e.Change.Difference != compare.Perhaps:
		return ""
	case e.After == nil:
		return "They may be in a part of the template that can't be read. If they aren't: "
	default:
		return "Their value depends on something that this deploy updates. If it changes: "
	}
}

// consequence says what happens to an export that is held.
func (j *judge) consequence(e *forecast.Export, holders []forecast.Holder) (report.Severity, string) {
	refused := severityOf[e.Change.Difference]
	lead := caveat(e)
	switch {
	case e.Writer == nil:
		return refused, lead + "CloudFormation would refuse the update, whichever handlers you use."
	case e.Writer.Stock && e.After == nil:
		return refused, lead + "CDK's own writer would delete them under a live consumer, or in older releases fail the deploy."
	case e.Writer.Stock:
		return refused, lead + "CDK's own writer would leave the old value in place, or in older releases fail the deploy and its rollback."
	}
	var effect string
	switch step := j.plan(e, holders); {
	case step.Refusal != exports.NoObstacle:
		return refused, lead + "The writer would refuse, and the stack would roll back."
	case e.Drifted && !step.Overwrite:
		return report.Warning, "They were changed outside CloudFormation, and the writer wouldn't put them right while they are held."
	case e.After != nil:
		effect = lead + "The writer would write them, and their holders would keep the old value."
	case step.Notice == exports.HeldRemoval:
		effect = "The writer would keep them, marked retired, until their last holder lets go."
	default:
		effect = "The writer wouldn't refuse, since their parameters are gone or no longer its own."
	}
	switch e.Deletion() {
	case compare.Perhaps:
		effect += " The resource that the old value names may be deleted while in use."
	case compare.Different:
		effect += " The resource that the old value names would be deleted while in use."
	}
	return severityOf[e.Deletion()], effect
}
