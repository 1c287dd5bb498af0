package keep

import (
	"cmp"
	"context"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/versions"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// keepEdgeFunctions keeps the versions that deployed distributions run, and their functions.
func keepEdgeFunctions(ctx context.Context, s *situation, plan *Plan) ([]Edit, error) {
	r := &restorer{s: s, plan: plan}
	for _, use := range s.now.EdgeUses() {
		if !s.deploys(use.Token.In.Stack) {
			continue
		}
		// The parameter brings its version's function back with it. That is enough for our versions, which last as long.
		for _, needed := range append(nativeVersionsIn(use), use.Parameter) {
			if needed.Node() != nil && needed.Next().Node() == nil {
				r.kept = holdEdgeParameter(plan, use)
				r.restoreResource(needed)
			}
		}
		retaining, err := retainEdgeFunction(ctx, s, plan, use)
		if err != nil {
			return nil, err
		}
		r.edits = append(r.edits, retaining...)
	}
	return r.edits, r.err
}

// latestVersionIn returns the version that the parameter has now.
func latestVersionIn(use forecast.EdgeUse) graph.Resource {
	return graph.Resource{In: use.Parameter.In, LogicalID: use.Parameter.Inputs().Get("Value", "Ref").Str()}
}

// nativeVersionsIn returns those that the reader may have read.
func nativeVersionsIn(use forecast.EdgeUse) []graph.Resource {
	switch {
	case use.Token.Type() != versions.NativeType:
		return nil
	case latestVersionIn(use) == use.Token:
		return []graph.Resource{use.Token}
	}
	// The reader is behind. If it was rolled back, it read the parameter again, and has a later version than its token says.
	return slices.DeleteFunc(graph.All(use.Token.In), func(r graph.Resource) bool {
		return r.Type() != versions.NativeType || !r.Inputs().Get("FunctionName").Equal(use.Token.Inputs().Get("FunctionName"))
	})
}

func holdEdgeParameter(plan *Plan, use forecast.EdgeUse) *Kept {
	k := plan.hold(&forecast.Export{Link: use.Link, Producer: use.Token.In.Stack.Next}, []forecast.Holder{forecast.HolderOf(use.Reader.In.Stack)})
	k.State = PutBack
	return k
}

// retainEdgeFunction is for a function that is replaced under its id, which would delete all of its versions.
func retainEdgeFunction(ctx context.Context, s *situation, plan *Plan, use forecast.EdgeUse) ([]Edit, error) {
	function := functionOf(latestVersionIn(use))
	if function.Node() == nil || s.now.Comparison.Outcome(function).Replaced == compare.Same {
		return nil, nil
	}
	k := holdEdgeParameter(plan, use)
	k.EdgeFunction = function.LogicalID
	_, edits, err := retain(ctx, s, plan, k, function)
	for _, version := range nativeVersionsIn(use) {
		staying, stayErr := stayWithFunction(ctx, s, plan, version)
		edits, err = append(edits, staying...), cmp.Or(err, stayErr)
	}
	return edits, err
}
