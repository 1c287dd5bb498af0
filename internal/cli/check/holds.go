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

// overwrites reports whether the deploy would change or remove what is there under the name of an enforced export.
func overwrites(d *deploy, e *forecast.Export) bool {
	if !e.Kind.Enforced || e.Computed || e.Fate == forecast.Unchanged || len(foreignParameter(d, e)) > 0 {
		return false
	}
	return e.Before != nil || takesOver(d, e) && e.Change.Difference != compare.Same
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
func blockingHolders(d *deploy, e *forecast.Export) []forecast.Holder {
	return slices.DeleteFunc(slices.Clone(e.Holders), func(h forecast.Holder) bool {
		return isLetGoBy(e, h) && d.schedule.meets(release(h.Next, e.Producer))
	})
}

// isLetGoBy reports whether deploying the holder ahead of the producer would free the export.
func isLetGoBy(e *forecast.Export, h forecast.Holder) bool {
	return h.Next != e.Producer && h.Drops(e.Link)
}

func heldExportRemoved(d *deploy, e *forecast.Export) []finding {
	if e.After != nil {
		return nil
	}
	return heldExport(d, e)
}

func heldExportChanged(d *deploy, e *forecast.Export) []finding {
	if e.After == nil {
		return nil
	}
	return heldExport(d, e)
}

func heldExport(d *deploy, e *forecast.Export) []finding {
	if !overwrites(d, e) {
		return nil
	}
	holders := blockingHolders(d, e)
	if len(holders) == 0 {
		return nil
	}
	what := "exports held"
	if e.Kind.Evidence == model.ImportList {
		what = "native exports imported"
	}
	f := finding{title: fmt.Sprintf("%s %s %s by %s", e.Producer, verb(e), what, labels(holders))}
	f.severity, f.effect = consequence(d, e, holders)
	return withWayOut(d, e, holders, f)
}

// withWayOut adds the fix to a finding about holders, and the order in which those that let go of the export go first.
func withWayOut(d *deploy, e *forecast.Export, holders []forecast.Holder, f finding) []finding {
	if !slices.ContainsFunc(holders, func(h forecast.Holder) bool { return !h.Unsure }) {
		f.severity = min(f.severity, report.Unsure)
	}
	if f.severity > report.Warning {
		f.fix = remedies(d, e, holders)
	}
	for _, h := range holders {
		if isLetGoBy(e, h) {
			f.avoidedBy = append(f.avoidedBy, release(h.Next, e.Producer))
		} else if !h.Unsure && f.severity == report.Problem {
			f.avoidedBy = nil
			break
		}
	}
	return aboutExport(e, f)
}

func labels(holders []forecast.Holder) string {
	var all []string
	for _, h := range holders {
		all = append(all, h.Label)
	}
	return strings.Join(all, " and ")
}

// isFreeForStockWriter reports whether CDK's own writer would touch an export that nobody holds.
func isFreeForStockWriter(d *deploy, e *forecast.Export) bool {
	return e.Writer != nil && e.Writer.Stock && overwrites(d, e) && len(blockingHolders(d, e)) == 0
}

func stockWriter(d *deploy, e *forecast.Export) []finding {
	if e.Before == nil || e.After == nil || !isFreeForStockWriter(d, e) {
		return nil
	}
	f := finding{title: fmt.Sprintf("%s %s exports", e.Producer, verb(e)), fix: `Run "cfnh adopt" first, or export the value under a new name.`}
	f.severity, f.effect = consequence(d, e, nil)
	return aboutExport(e, f)
}

func staleHold(d *deploy, e *forecast.Export) []finding {
	if !e.Claims.StaleCDKHold || e.Before != nil && e.After != nil || !isFreeForStockWriter(d, e) {
		return nil
	}
	return aboutExport(e, finding{
		title:  e.Producer.String() + " touches exports that have stale holds",
		effect: "Older releases of CDK's own writer would take them for live, and fail the deploy.", fix: `Run "cfnh gc" first.`,
	})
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
func consequence(d *deploy, e *forecast.Export, holders []forecast.Holder) (report.Severity, string) {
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
	switch step := writersStep(d, e, holders); {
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
	return severityOf[e.Deletion()], effect + deletionNotice[e.Deletion()]
}

var deletionNotice = map[compare.Difference]string{
	compare.Perhaps:   " The resource that the old value names may be deleted while in use.",
	compare.Different: " The resource that the old value names would be deleted while in use.",
}
