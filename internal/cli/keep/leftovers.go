package keep

import (
	"context"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/versions"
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
	var doomed []kept.Retained
	for _, r := range graph.AllIn(stack.Previous) {
		// What is put back can be replaced meanwhile, and our DeletionPolicy then retains that copy.
		isSure := isRetainedByUs(r) || isEdgeVersion(plan, r)
		if !isSure && (len(entries) == 0 || !isDeleted(s, r)) {
			continue
		}
		entry, err := s.account.Describe(ctx, r)
		switch {
		case err != nil:
			return nil, cannotTell(err)
		case isSure:
			entries = append(entries, entry)
		default:
			doomed = append(doomed, entry)
		}
	}
	// CloudFormation passes over what it fails to delete in a clean-up, as it may while something retained needs that.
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

// isDeleted is false for a type that Cloud Control lacks, since nothing could tell later that it has gone.
func isDeleted(s *situation, r graph.Resource) bool {
	described, _ := schema.Of(r.Type())
	return described.CloudControl && !sam.IsHashed(r.Node()) && s.now.Comparison.Outcome(r).Deleted() != compare.Same
}

// isEdgeVersion is true for a version that is put back in the one region from which
// Lambda@Edge takes its functions. Its replicas may still be there when it is removed.
func isEdgeVersion(plan *Plan, r graph.Resource) bool {
	return r.Type() == versions.NativeType && r.In.Stack.Ref.Region == "us-east-1" && plan.hasRestored(r) && !compare.Retains(r.Node().Get("DeletionPolicy"))
}
