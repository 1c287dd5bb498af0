package keep

import (
	"cmp"
	"context"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/versions"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// edgeUse is a deployed EdgeFunction, as one distribution's stack uses it. The function's stack writes the version's ARN
// to a plain parameter. The reader's RefreshToken is the logical id of the native version that it was deployed with.
type edgeUse struct {
	link     model.Link
	consumer *model.Stack
	// parameter may have no Node, if the stack doesn't write it any more.
	parameter, token graph.Resource
}

// keepEdgeFunctions keeps the versions that deployed distributions run, and their functions.
func keepEdgeFunctions(ctx context.Context, s *situation, plan *Plan) (edits []Edit, err error) {
	for _, use := range edgeUses(s.now) {
		if !s.deploys(use.token.In.Stack) {
			continue
		}
		// The parameter brings its version's function back with it. That is enough for our versions, which last as long.
		for _, needed := range append(use.nativeVersions(), use.parameter) {
			if needed.Node() != nil && needed.Next().Node() == nil {
				r := &restorer{s: s, plan: plan, kept: use.hold(plan)}
				if r.restoreResource(needed); r.err != nil {
					return nil, r.err
				}
				edits = append(edits, r.edits...)
			}
		}
		retaining, err := retainEdgeFunction(ctx, s, plan, use)
		if err != nil {
			return nil, err
		}
		edits = append(edits, retaining...)
	}
	return edits, nil
}

func edgeReaders(s *model.Stack) (properties []*template.Node) {
	for _, t := range s.Templates {
		for _, resource := range t.Root.Get("Resources").All() {
			if resource.Get("Type").Str() == forecast.EdgeReaderType {
				properties = append(properties, resource.Get("Properties"))
			}
		}
	}
	return properties
}

// edgeUses has an entry for each deployed reader, and each stack that may have its function.
func edgeUses(f *forecast.Forecast) (uses []edgeUse) {
	for _, consumer := range deployedStacks(f) {
		for _, reader := range edgeReaders(consumer) {
			link := model.Link{Kind: model.Parameter, Name: reader.Get("ParameterName").Str(), Region: reader.Get("Region").Str(), Account: consumer.Ref.Account}
			for _, producer := range deployedStacks(f) {
				if !link.Meets(model.Link{Region: producer.Ref.Region, Account: producer.Ref.Account}) {
					continue
				}
				use := edgeUse{link: link, consumer: consumer.Next, token: graph.Resource{In: producer.Root(), LogicalID: reader.Get("RefreshToken").Str()}}
				for _, r := range graph.All(producer.Root()) {
					if r.Type() == "AWS::SSM::Parameter" && r.Inputs().Get("Name").Str() == link.Name {
						use.parameter = r
					}
				}
				if use.parameter.Node() != nil || use.token.Node() != nil {
					uses = append(uses, use)
				}
			}
		}
	}
	return uses
}

// latestVersion returns the version that the parameter has now.
func (u edgeUse) latestVersion() graph.Resource {
	return graph.Resource{In: u.token.In, LogicalID: u.parameter.Inputs().Get("Value", "Ref").Str()}
}

// nativeVersions returns those that the reader may have read.
func (u edgeUse) nativeVersions() []graph.Resource {
	switch {
	case u.token.Type() != versions.NativeType:
		return nil
	case u.latestVersion() == u.token:
		return []graph.Resource{u.token}
	}
	// The reader is behind. If it was rolled back, it read the parameter again, and has a later version than its token says.
	return slices.DeleteFunc(graph.All(u.token.In), func(r graph.Resource) bool {
		return r.Type() != versions.NativeType || !r.Inputs().Get("FunctionName").Equal(u.token.Inputs().Get("FunctionName"))
	})
}

func (u edgeUse) hold(plan *Plan) *Kept {
	holder := forecast.Holder{Ref: u.consumer.Ref, Label: u.consumer.String(), Next: u.consumer}
	k := plan.hold(&forecast.Export{Link: u.link, Producer: u.token.In.Stack.Next}, []forecast.Holder{holder})
	k.State = PutBack
	return k
}

// retainEdgeFunction is for a function that is replaced under its id, which would delete all of its versions.
func retainEdgeFunction(ctx context.Context, s *situation, plan *Plan, use edgeUse) ([]Edit, error) {
	function := functionOf(use.latestVersion())
	if function.Node() == nil || s.now.Comparison.Outcome(function).Replaced == compare.Same {
		return nil, nil
	}
	k := use.hold(plan)
	k.EdgeFunction = function.LogicalID
	_, edits, err := retain(ctx, s, plan, k, function)
	for _, version := range use.nativeVersions() {
		staying, stayErr := stayWithFunction(ctx, s, plan, version)
		edits, err = append(edits, staying...), cmp.Or(err, stayErr)
	}
	return edits, err
}
