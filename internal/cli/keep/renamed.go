package keep

import (
	"context"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// retainRenamedData finds the data that is put back only until its consumers have moved to a resource with another
// logical id. That is a replacement like any other, so the old one is retained if the user lets it through.
func retainRenamedData(ctx context.Context, s *situation, plan *Plan) (edits []Edit, err error) {
	for _, producer := range s.deployedAndDeploying() {
		data := restoredData(plan, producer)
		if len(data) == 0 {
			continue
		}
		successors := successorsOf(s, plan, producer)
		for _, old := range data {
			i := slices.IndexFunc(successors, func(r graph.Resource) bool { return r.Type() == old.Type() })
			if i < 0 {
				continue
			}
			if !slices.ContainsFunc(plan.Renamed, func(r Renamed) bool { return r.Old == old }) {
				plan.Renamed = append(plan.Renamed, Renamed{old, successors[i]})
			}
			if !s.allows(producer.Source, old.LogicalID) || compare.Retains(old.Node().Get("DeletionPolicy")) {
				continue
			}
			entry, err := s.account.Describe(ctx, old)
			if err != nil {
				return nil, cannotTell(err)
			}
			plan.retain(producer, entry)
			edits = append(edits, setIn(old, template.NewString("Retain"), "DeletionPolicy"), setIn(old, template.NewString("true"), "Metadata", retainedByUs))
			for _, a := range s.attachmentsIn(old.In).ByLogicalID[old.LogicalID] {
				if a.Style == schema.Emptier {
					edits = append(edits, setIn(a.Resource, template.NewString("Retain"), "DeletionPolicy"))
				}
			}
		}
	}
	return edits, nil
}

// retainedByUs is the key, in a resource's Metadata, that tells our DeletionPolicy from one of the app's.
const retainedByUs = "cfnh:retained"

func isRetainedByUs(r graph.Resource) bool { return r.Node().Get("Metadata", retainedByUs) != nil }

// restoredData lists the resources with data that are put back in a stack, less those that an earlier deploy has retained.
func restoredData(plan *Plan, producer *model.Stack) (data []graph.Resource) {
	for _, k := range plan.Kept {
		for _, restored := range k.Restored {
			for _, r := range append(restored.Contents(), restored) {
				if k.Producer == producer.Source && r.In.Nested[r.LogicalID] == nil && r.HoldsData() && !isRetainedByUs(r) {
					data = append(data, r)
				}
			}
		}
	}
	return data
}

// successorsOf returns what the holders of a stack's exports are about to depend on, and don't yet.
func successorsOf(s *situation, plan *Plan, producer *model.Stack) (successors []graph.Resource) {
	asked := map[*assembly.Stack]bool{}
	for _, k := range plan.Kept {
		if k.Producer != producer.Source {
			continue
		}
		// Holders outside the app will follow the second name.
		if k.State == Moved && !k.Pin.Earlier {
			offered := behind(s.now.Comparison.After, k.current())
			successors = append(successors, slices.DeleteFunc(offered, func(r graph.Resource) bool { return r.Previous().Node() != nil })...)
		}
		for _, holder := range k.Holders {
			if holder.Next == nil || asked[holder.Next.Source] {
				continue
			}
			asked[holder.Next.Source] = true
			consumer, known := s.stacks[holder.Next.Source], map[graph.Place]bool{}
			if consumer.Previous != nil {
				for _, r := range behind(s.now.Comparison.Before, consumer.Previous.Uses...) {
					known[r.Place()] = true
				}
			}
			wanted := behind(s.now.Comparison.After, consumer.Uses...)
			successors = append(successors, slices.DeleteFunc(wanted, func(r graph.Resource) bool { return known[r.Place()] })...)
		}
	}
	return slices.DeleteFunc(successors, func(r graph.Resource) bool { return !s.isInApp(r.In.Stack.Source, r.In.Path, r.LogicalID) })
}

// behind returns all that some exports depend on, with the rest of any new nested stack that is among it.
func behind(declarations model.Index[*model.Declaration], links ...model.Link) (all []graph.Resource) {
	whole := map[*model.Template]bool{}
	for _, l := range links {
		for _, d := range declarations.At(l) {
			for _, r := range graph.Behind(d.Template, d.Value).Resources {
				all = append(all, r)
				if r.In.Parent != nil && r.In.Stack.Source != nil && r.Previous().In == nil && !whole[r.In] {
					whole[r.In] = true
					all = append(all, graph.Nesting(r.In).Contents()...)
				}
			}
		}
	}
	return all
}
