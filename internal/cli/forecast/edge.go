package forecast

import (
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

// EdgeUse is a deployed EdgeFunction as another stack reads it. The function's stack writes the version's ARN to a plain parameter.
type EdgeUse struct {
	// Link names that parameter.
	model.Link
	Reader graph.Resource
	// Parameter has no Node if the stack doesn't write it any more. Token is the native version that the
	// reader was deployed with, whose logical id is its RefreshToken, and has no Node if that has gone.
	Parameter, Token graph.Resource
}

// EdgeReaders returns those of a stack, which may be nil.
func EdgeReaders(s *model.Stack) []graph.Resource {
	return slices.DeleteFunc(graph.AllIn(s), func(r graph.Resource) bool { return r.Type() != catalogue.EdgeReaderType })
}

// EdgeUses has an entry for each deployed reader, and each stack of the app that may have its function.
func (f *Forecast) EdgeUses() (uses []EdgeUse) {
	for _, s := range f.Stacks {
		for _, reader := range EdgeReaders(s.Previous) {
			uses = append(uses, f.edgeUsesBy(reader)...)
		}
	}
	return uses
}

func (f *Forecast) edgeUsesBy(reader graph.Resource) (uses []EdgeUse) {
	inputs := reader.Inputs()
	name := inputs.Get("ParameterName")
	link := model.Link{Kind: model.Parameter, Name: name.Str(), Region: inputs.Get("Region").Str(), Account: reader.In.Stack.Ref.Account}
	for _, s := range f.Stacks {
		if s.Previous == nil || !link.Meets(model.Link{Region: s.Ref.Region, Account: s.Ref.Account}) {
			continue
		}
		use := EdgeUse{Link: link, Reader: reader, Token: graph.Resource{In: s.Previous.Root(), LogicalID: inputs.Get("RefreshToken").Str()}}
		for _, r := range graph.AllIn(s.Previous) {
			if r.Type() == "AWS::SSM::Parameter" && name.Equal(r.Inputs().Get("Name")) {
				use.Parameter = r
			}
		}
		if use.Parameter.Node() != nil || use.Token.Node() != nil {
			uses = append(uses, use)
		}
	}
	return uses
}

// EdgeFunction is a function that a deployed distribution runs, and that therefore has replicas.
type EdgeFunction struct {
	// Function is the zero value if its stack wasn't read.
	Function, Distribution graph.Resource
	// Source names the parameter or the export through which the version comes, if it comes from another stack.
	Source string
	// LetsGo means that the distribution's stack stops reading that.
	LetsGo bool
}

// EdgeFunctions finds those of the app's deployed distributions.
func (f *Forecast) EdgeFunctions() (all []EdgeFunction) {
	for _, s := range f.Stacks {
		for _, r := range graph.AllIn(s.Previous) {
			if r.Type() != "AWS::CloudFront::Distribution" {
				continue
			}
			r.Inputs().Walk(func(n *template.Node) {
				if version := n.Get("LambdaFunctionARN"); version != nil {
					all = append(all, f.edgeFunctionsOf(r, graph.Named(r.In, version))...)
				}
			})
		}
	}
	return all
}

func (f *Forecast) edgeFunctionsOf(distribution graph.Resource, version graph.Inputs) (all []EdgeFunction) {
	add := func(function graph.Resource, source string, letsGo bool) {
		all = append(all, EdgeFunction{function, distribution, source, letsGo})
	}
	for _, l := range version.Imports {
		var function graph.Resource
		for _, d := range f.Comparison.Before.At(l) {
			function = functionBehind(d.Template, d.Value)
		}
		add(function, l.String(), !distribution.In.Stack.Next.Imports(l))
	}
	for _, r := range version.Resources {
		if r.Type() == catalogue.EdgeReaderType {
			add(f.functionReadBy(r), r.Inputs().Get("ParameterName").Str(), r.Next().Node() == nil)
		} else if function := functionBehind(r.In, template.Ref(r.LogicalID)); function.In != nil {
			add(function, "", false)
		}
	}
	return all
}

func (f *Forecast) functionReadBy(reader graph.Resource) graph.Resource {
	for _, use := range f.edgeUsesBy(reader) {
		if use.Parameter.Node() != nil {
			return functionBehind(use.Parameter.In, use.Parameter.Inputs().Get("Value"))
		}
	}
	return graph.Resource{}
}

// functionBehind returns the function that a value names, itself or through a version.
func functionBehind(t *model.Template, value *template.Node) graph.Resource {
	for _, r := range graph.Named(t, value).Resources {
		for _, candidate := range append(graph.Named(r.In, r.Inputs().GetFold("FunctionName")).Resources, r) {
			if candidate.Type() == "AWS::Lambda::Function" {
				return candidate
			}
		}
	}
	return graph.Resource{}
}
