package keep

import (
	"context"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/sam"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// retainedToRecord returns all that a stack has left behind for our sake, or may leave behind in this deploy.
func retainedToRecord(ctx context.Context, s *situation, plan *Plan, stack *model.Stack) (entries []kept.Retained, err error) {
	for _, entry := range s.recorded[stack.Source] {
		if !entry.isLive || isOnItsWayOut(s, stack, entry.Retained) {
			entries = append(entries, entry.Retained)
		}
	}
	for _, r := range plan.Retained {
		if r.Stack == stack.Source {
			entries = append(entries, r.Retained)
		}
	}
	if stack.Previous == nil || !s.deploys(stack) {
		return entries, nil
	}
	// CloudFormation passes over what it fails to delete in a clean-up, so that is recorded too.
	var doomed []kept.Retained
	for _, r := range undeletable(s, plan, stack, len(entries) > 0) {
		entry, err := s.account.Describe(ctx, r)
		if err != nil {
			return nil, cannotTell(err)
		}
		if mayHaveReplicas(r) && plan.hasRestored(r) {
			entries = append(entries, entry)
		} else {
			doomed = append(doomed, entry)
		}
	}
	// The list grows while it is walked.
	for i := 0; i < len(entries); i++ {
		for _, entry := range doomed {
			if slices.Contains(entries[i].Needs, entry.PhysicalID) && !slices.ContainsFunc(entries, entry.Is) {
				entries = append(entries, entry)
			}
		}
	}
	return entries, nil
}

// isOnItsWayOut reports whether a recorded resource that is still in its stack is going to leave it.
// One that has a marker was retained in case it was replaced, and it wasn't.
func isOnItsWayOut(s *situation, stack *model.Stack, entry kept.Retained) bool {
	r := graph.Resource{In: stack.Previous.At(entry.Path), LogicalID: entry.LogicalID}
	return r.In.Resources[kept.Marker(r.LogicalID)] == nil && !s.isInApp(stack.Source, entry.Path, entry.LogicalID)
}

// undeletable lists the resources whose deletion may fail: versions that were put back
// and may have replicas, and, if anything is retained, all that this deploy deletes.
func undeletable(s *situation, plan *Plan, stack *model.Stack, retainsAny bool) (found []graph.Resource) {
	for _, t := range stack.Previous.Templates {
		for _, r := range graph.All(t) {
			isEdgeVersion := mayHaveReplicas(r) && plan.hasRestored(r) && !compare.Retains(r.Node().Get("DeletionPolicy"))
			// Without Cloud Control, nothing could tell later that it was deleted after all.
			described, _ := schema.Of(r.Type())
			if isEdgeVersion || retainsAny && described.CloudControl && !sam.IsHashed(r.Node()) && s.now.Comparison.Outcome(r).Deleted() != compare.Same {
				found = append(found, r)
			}
		}
	}
	return found
}

// mayHaveReplicas is true for a version in the one region from which Lambda@Edge takes its functions.
func mayHaveReplicas(r graph.Resource) bool {
	return r.Type() == nativeVersionType && r.In.Stack.Ref.Region == "us-east-1"
}
