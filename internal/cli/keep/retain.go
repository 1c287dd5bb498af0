package keep

import (
	"context"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/versions"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/sam"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// retainReplaced keeps CloudFormation from deleting what a pinned value depends on when it replaces that.
func retainReplaced(ctx context.Context, s *situation, plan *Plan) (edits []Edit, err error) {
	for _, k := range plan.Kept {
		// The list grows, since what is retained goes on needing what it names today.
		for i := 0; i < len(k.pinnedResources()); i++ {
			pinned := k.Pin.Resources[i]
			r, found := s.inStack(k.Producer, pinned)
			if !found || pinned.Standing != Live {
				continue
			}
			// What is removed is put back first.
			outcome := s.now.Comparison.Outcome(r)
			if outcome.Replaced == compare.Same {
				continue
			}
			k.Pin.add(r.In, r.Inputs())
			keep := retainPinned
			if sam.IsHashed(r.Node()) {
				keep = keepHashed
			}
			more, err := keep(ctx, s, plan, k, pinned, outcome)
			if err != nil {
				return nil, err
			}
			edits = append(edits, more...)
		}
		if k.Pin != nil {
			k.Pin.Resources = slices.DeleteFunc(k.Pin.Resources, func(r *Pinned) bool { return r.LogicalID == "" })
		}
	}
	return edits, nil
}

func retainPinned(ctx context.Context, s *situation, plan *Plan, k *Kept, pinned *Pinned, outcome compare.Outcome) ([]Edit, error) {
	id, edits, err := retain(ctx, s, plan, k, outcome.Resource)
	pinned.PhysicalID, pinned.Standing, pinned.Replaced = id, Leaving, outcome.Replaced
	if err != nil || outcome.Type() != versions.NativeType {
		return edits, err
	}
	staying, err := stayWithFunction(ctx, s, plan, outcome.Resource)
	return append(edits, staying...), err
}

// retain has a deployed resource outlast its replacement, and records it. What the app retains itself is the app's to delete.
func retain(ctx context.Context, s *situation, plan *Plan, k *Kept, r graph.Resource) (physicalID string, edits []Edit, err error) {
	entry, err := s.account.Describe(ctx, r)
	if err != nil {
		return "", nil, cannotTell(err)
	}
	if compare.Retains(r.Next().Node().Get("UpdateReplacePolicy")) {
		return string(entry.PhysicalID), nil, nil
	}
	declared := nextFile(r.In.Stack.Next, r.In.Path).Root.Get("Resources", r.LogicalID)
	if declared == nil || entry.PhysicalID == "" {
		return "", nil, cannotKeep(k, r.LogicalID+" would be replaced, and can't be retained")
	}
	plan.retain(r.In.Stack.Next, entry)
	// A rollback retains the new copy too. The marker is there before that copy is, and tells the next synthesis whose Retain it was.
	marker := graph.Resource{In: r.In, LogicalID: kept.Marker(r.LogicalID)}
	needs := append(slices.Clone(declared.Get("DependsOn").List()), template.NewString(marker.LogicalID))
	return string(entry.PhysicalID), []Edit{
		setIn(r, template.NewString("Retain"), "UpdateReplacePolicy"),
		setIn(r, template.NewList(needs...), "DependsOn"),
		setIn(marker, template.NewMap().Set("Type", template.NewString(kept.MarkerType))),
	}, nil
}

// dropOurRetain takes out of a copy of a deployed resource what retain added for the deploy before.
func dropOurRetain(logicalID string, declared *template.Node) {
	needs := declared.Get("DependsOn")
	if i := slices.Index(needs.Strings(), kept.Marker(logicalID)); i >= 0 && needs.Is(template.List) {
		declared.Delete("UpdateReplacePolicy")
		if needs.Items = slices.Delete(needs.Items, i, i+1); len(needs.Items) == 0 {
			declared.Delete("DependsOn")
		}
	}
}

// stayWithFunction spells out the function's present name in a version that was put back. If the version followed
// a function that is replaced, it would publish the same code as the app's version, and Lambda refuses the second.
func stayWithFunction(ctx context.Context, s *situation, plan *Plan, version graph.Resource) ([]Edit, error) {
	function := functionOf(version)
	if !plan.hasRestored(version) || function.Node() == nil {
		return nil, nil
	}
	name, err := s.physicalID(ctx, function)
	return []Edit{setIn(version, template.NewString(name), "Properties", "FunctionName")}, err
}

func functionOf(version graph.Resource) graph.Resource {
	return graph.Resource{In: version.In, LogicalID: version.Node().Get("Properties", "FunctionName", "Ref").Str()}
}
