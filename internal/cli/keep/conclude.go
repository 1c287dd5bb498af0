package keep

import (
	"fmt"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/readers"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
)

// conclude adds to the plan what follows from its decisions.
func conclude(s *situation, plan *Plan) {
	plan.Doubts = s.doubts
	// What stays for one export may have another stay, further up a chain.
	for grew := true; grew; {
		grew = false
		for _, k := range plan.Kept {
			before := len(k.Staying)
			k.Staying = staying(s, plan, k)
			grew = grew || len(k.Staying) > before
		}
	}
	for _, export := range s.now.Exports {
		if export.Computed && export.IsAtRisk() {
			plan.Unkept = append(plan.Unkept, export)
		}
		if err := export.Claims.Unsearched; err != nil && export.IsAtRisk() {
			plan.Doubts = appendNew(plan.Doubts, fmt.Sprintf("Some stacks, which may use the exports that %s changes, couldn't be looked at: %v", export.Producer.Source.Path, err))
		}
	}
	for _, stack := range s.deployedAndDeploying() {
		if len(s.recorded[stack.Source]) == 0 {
			continue
		}
		// A nested stack that is put back whole still has the policy that served the old resource too.
		speltOut := graph.SpeltOutIn(stack)
		for _, entry := range s.recorded[stack.Source] {
			if !entry.isLive && !isPinnedTo(plan, entry.Retained) && !speltOut.Names(string(entry.PhysicalID)) {
				plan.Unused = append(plan.Unused, Retention{stack.Source, stack.Ref.Region, entry.Retained})
			}
		}
	}
	plan.ValueBytes = measureValues(s.now)
}

func isPinnedTo(plan *Plan, entry kept.Retained) bool {
	return slices.ContainsFunc(plan.Kept, func(k *Kept) bool {
		return slices.ContainsFunc(k.pinnedResources(), func(r *Pinned) bool { return r.Is(entry) })
	})
}

func staying(s *situation, plan *Plan, k *Kept) (labels []string) {
	for _, holder := range k.Holders {
		if holder.Next == nil || !s.deploys(holder.Next) || s.stacks[holder.Next.Source].Imports(k.Link) {
			labels = append(labels, holder.Label)
		}
	}
	for _, other := range plan.Kept {
		if other.Pin != nil && slices.ContainsFunc(other.Pin.Imports, k.Is) && (!onlyRetains(s, k) || len(other.Staying) > 0) {
			labels = appendNew(labels, s.stacks[other.Producer].String())
		}
	}
	return labels
}

// onlyRetains reports whether an export is pinned to nothing that the app has removed, and needs no attachment.
// Ending such a pin deletes nothing, so it can end along with the pins that were made from it.
func onlyRetains(s *situation, k *Kept) bool {
	return k.Pin != nil && !slices.ContainsFunc(k.Pin.Resources, func(r *Pinned) bool {
		return r.Standing != Left && !s.isInApp(k.Producer, r.Path, r.LogicalID) || isServedByID(s, s.stacks[k.Producer].At(r.Path), r)
	})
}

// ValueBytes is the room that a cross-region value takes in a reader's answer.
type ValueBytes struct {
	Producer *assembly.Stack
	Export   exports.Key
	Bytes    int
}

// measureValues counts each name of an export as its longest, since a value moves between the first name and the second ones.
func measureValues(f *forecast.Forecast) (measured []ValueBytes) {
	first := func(export *forecast.Export) model.Link { return named(export.Link, model.FirstName(export.Name)) }
	longest := map[model.Link]int{}
	for _, export := range f.Exports {
		if export.Stored != nil && export.ValueKnown {
			longest[first(export)] = max(longest[first(export)], readers.TextBytes(export.Value))
		}
	}
	for _, export := range f.Exports {
		if bytes, known := longest[first(export)]; known {
			measured = append(measured, ValueBytes{export.Producer.Source, exports.Key{Region: export.Region, Name: export.Name}, bytes})
		}
	}
	return measured
}
