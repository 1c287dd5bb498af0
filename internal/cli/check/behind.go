package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// consumerBehind warns of holders that still have an earlier value, and that this deploy doesn't bring up to date.
func consumerBehind(d *deploy) (found []finding) {
	for _, e := range slices.Concat(d.Exports, d.outsiders) {
		for _, h := range e.Holders {
			if !h.Behind || h.Next != nil && !d.skipped[h.Next] && fetchesAgain(d, h.Next, e.Link) {
				continue
			}
			s := cmp.Or(h.Next, e.Producer)
			f := finding{
				in: s.Root(), title: h.Label + " is behind exports that it holds", subjects: []string{e.String()},
				effect: "It took an earlier value, which may name a resource that is gone.", fix: "Change the Trigger of its reader, and deploy it.",
			}
			if s.FromCDK() {
				f.fix = "Its reader fetches all its imports again when their list changes. So pass that stack one more value from another region, " +
					`if only for an output, and deploy. With "cfnh adopt --keep-used", consumers follow a change by themselves.`
			}
			found = append(found, f)
		}
	}
	for _, read := range d.outdated {
		found = append(found, finding{
			in: read.about.Root(), title: read.reader + " is behind outputs that it reads",
			subjects: []string{fmt.Sprintf("%s is now %s", read.Link, read.presentValue)},
			effect:   "Their resources are newer than its last update, so it may name one that is gone.",
			fix: "Only a reference that is new to a stack is sure to be read. " +
				"Deploy it once with these values written in place of the references, and then put the references back.",
		})
	}
	return found
}

// fetchesAgain reports whether deploying a consumer calls each reader of a link, or lets go of it.
// A new value behind a reader's dynamic reference doesn't count: CloudFormation often misses that.
func fetchesAgain(d *deploy, consumer *model.Stack, l model.Link) bool {
	for _, t := range consumer.Templates {
		old := consumer.Previous.At(t.Path)
		for _, r := range t.Readers {
			if old != nil && r.Reads(l) && d.Comparison.Templates(old, t).Updates(r.LogicalID) == compare.Same {
				return false
			}
		}
	}
	return true
}
