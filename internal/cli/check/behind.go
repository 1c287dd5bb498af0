package check

import (
	"context"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// checkBehind warns of holders that still have an earlier value, and that this deploy doesn't bring up to date.
func (j *judge) checkBehind(e *forecast.Export) {
	for _, h := range e.Holders {
		if !h.Behind {
			continue
		}
		if h.Next != nil && !j.skipped[h.Next] && j.fetchesAgain(h.Next, e.Link) {
			continue
		}
		stack, fix := e.Producer, "Change the Trigger of its reader, and deploy it."
		if h.Next != nil {
			stack = h.Next
		}
		if stack.FromCDK() {
			fix = "Its reader fetches all its imports again when their list changes. So pass that stack one more value from another region, " +
				`if only for an output, and deploy. With "cfnh adopt --keep-used", consumers follow a change by themselves.`
		}
		j.add(stack, report.Finding{
			Code: report.ConsumerBehind, Severity: report.Warning, Title: h.Label + " is behind exports that it holds",
			Effect: "It took an earlier value, which may name a resource that is gone.", Fix: fix,
		}, e.String())
	}
}

// checkBehindOutsiders is checkBehind for what the app imports from stacks outside it.
func (j *judge) checkBehindOutsiders(ctx context.Context) error {
	var imported []*forecast.Export
	for _, s := range j.Stacks {
		for _, l := range s.Uses {
			// Nobody can be behind a parameter that has only ever had one value.
			if found := j.imported[l]; found != nil && found.Version > 1 && len(j.Comparison.Before.At(l)) == 0 {
				imported = append(imported, &forecast.Export{Link: l})
			}
		}
	}
	// The tags of another team's export may be closed to us, and this deploy doesn't touch it.
	if err := j.FindHolders(ctx, imported...); err != nil && !awsclient.Denied(err) {
		return err
	}
	for _, e := range imported {
		e.Holders = slices.DeleteFunc(e.Holders, func(h forecast.Holder) bool { return h.Next == nil })
		j.checkBehind(e)
	}
	return nil
}

// fetchesAgain reports whether deploying a consumer calls each reader of a link, or lets go of it.
// A new value behind a reader's dynamic reference doesn't count: CloudFormation often misses that.
func (j *judge) fetchesAgain(consumer *model.Stack, l model.Link) bool {
	for _, t := range consumer.Templates {
		old := consumer.Previous.At(t.Path)
		for _, r := range t.Readers {
			if old != nil && r.Reads(l) && j.Comparison.Templates(old, t).Updates(r.LogicalID) == compare.Same {
				return false
			}
		}
	}
	return true
}
