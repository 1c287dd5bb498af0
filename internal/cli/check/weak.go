package check

import (
	"fmt"

	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// weakReference judges a change that nothing refuses, and that its readers don't follow by themselves.
func weakReference(d *deploy, e *forecast.Export) (found []finding) {
	if e.Kind.Enforced || !e.IsAtRisk() {
		return nil
	}
	readers := blockingHolders(d, e)
	title := func(readers ...forecast.Holder) string {
		return fmt.Sprintf("%s %s outputs that are read by %s through weak references", e.Producer, verb(e), labels(readers))
	}
	if deletion := min(e.Deletion(), e.Change.Difference); deletion != compare.Same && len(readers) > 0 {
		return withWayOut(d, e, readers, finding{
			severity: severityOf[deletion], title: title(readers...),
			effect: "Nothing stops the deploy. A reader keeps the old value until it is updated, and returns to it if that rolls back." + deletionNotice[deletion],
		})
	}
	for _, h := range readers {
		f := finding{severity: report.Warning, title: title(h), fix: remedy(d, e, h)}
		updated := h.Next != nil && !d.skipped[h.Next] && d.changing[h.Next] && h.Next.IsUpdated()
		switch {
		case e.After == nil && updated && h.Next.Imports(e.Link):
			f.severity, f.effect = severityOf[e.Change.Difference], "That stack is deployed too, and fails when it can't read them."
		case e.After == nil && updated:
			f.effect = "That stack stops reading them. Should its deploy fail, the rollback may need them."
		case e.After == nil:
			f.effect = "Nothing stops the deploy, but that stack keeps the old value, and its next update fails while it reads them."
		case !updated:
			f.effect = "Nothing stops the deploy, but that stack isn't redeployed, so it keeps the old value."
		case h.Next.Imports(e.Link) && !d.schedule.meets(edge{first: e.Producer, then: h.Next}):
			f.effect = "Nothing makes that stack wait for this one, so it may read the old value again."
		default:
			continue
		}
		found = append(found, aboutExport(e, f)...)
	}
	return found
}

func readersNotSearched(_ *deploy, e *forecast.Export) []finding {
	if e.Claims.Unsearched == nil || !e.IsAtRisk() {
		return nil
	}
	return aboutExport(e, finding{
		title:  fmt.Sprintf("%s %s exports, and not all stacks that may use them could be looked at", e.Producer, verb(e)),
		effect: "No API lists weak readers, or the stacks that keep a value made from an export, so each template of the region has to be read: " + e.Claims.Unsearched.Error(),
		fix:    "Allow cloudformation:DescribeStacks and cloudformation:GetTemplate on all stacks of the region.",
	})
}
