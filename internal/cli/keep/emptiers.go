package keep

import (
	"context"
	"maps"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// detachEmptiers takes out each emptier that an earlier deploy left on an old resource. Moving it to
// the new one would empty the old. It is retained, so it goes without a word, and the next deploy creates it anew.
func detachEmptiers(ctx context.Context, s *situation, _ *Plan) (edits []Edit, err error) {
	for _, stack := range s.deployedAndDeploying() {
		for _, t := range stack.Previous.Templates {
			byID := s.attachmentsIn(t).ByPhysicalID
			for _, physicalID := range slices.Sorted(maps.Keys(byID)) {
				for _, a := range byID[physicalID] {
					moves, err := isEmptierThatMoves(ctx, s, a, physicalID)
					if err != nil {
						return nil, err
					}
					if moves {
						edits = append(edits, remove(a.Next())...)
					}
				}
			}
		}
	}
	return edits, nil
}

func isEmptierThatMoves(ctx context.Context, s *situation, a graph.Attachment, physicalID string) (bool, error) {
	refs := a.Next().Node().Get("Properties", a.Property).References()
	if a.Style != schema.Emptier || !compare.Retains(a.Node().Get("DeletionPolicy")) || len(refs) != 1 {
		return false, nil
	}
	current, err := s.physicalID(ctx, graph.Resource{In: a.In, LogicalID: refs[0].Name})
	return current != physicalID, err
}

// remove takes a resource out of a next template, and out of the others' DependsOn.
func remove(r graph.Resource) []Edit {
	edits := []Edit{setIn(r, nil)}
	for _, other := range graph.All(r.In) {
		needs := other.Node().Get("DependsOn").List()
		if rest := slices.DeleteFunc(slices.Clone(needs), func(n *template.Node) bool { return n.Text == r.LogicalID }); len(rest) < len(needs) {
			edits = append(edits, setIn(other, template.NewList(rest...), "DependsOn"))
		}
	}
	return edits
}

// shieldNewEmptiers retains, for one deploy, an emptier that is created for a resource which
// exists already, as after detachEmptiers. A rollback would delete the emptier, and so empty that resource.
func shieldNewEmptiers(_ context.Context, s *situation, _ *Plan) (edits []Edit, err error) {
	for _, stack := range s.deployedAndDeploying() {
		for _, t := range stack.Templates {
			byID := graph.AttachmentsIn(t).ByLogicalID
			for _, logicalID := range slices.Sorted(maps.Keys(byID)) {
				exists := graph.Resource{In: t, LogicalID: logicalID}.Previous().Node() != nil
				for _, a := range byID[logicalID] {
					if a.Style == schema.Emptier && exists && a.Previous().Node() == nil {
						edits = append(edits, setIn(a.Resource, template.NewString("Retain"), "DeletionPolicy"))
					}
				}
			}
		}
	}
	return edits, nil
}
