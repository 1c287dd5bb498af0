package forecast

import (
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// EdgeReaderType is the resource with which a distribution's stack reads the version of CDK's EdgeFunction from a plain parameter.
const EdgeReaderType = "Custom::CrossRegionStringParameterReader"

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
		if r.Type() == EdgeReaderType {
			name := r.Inputs().Get("ParameterName")
			add(f.functionInParameter(name), name.Str(), r.Next().Node() == nil)
		} else if function := functionBehind(r.In, template.Ref(r.LogicalID)); function.In != nil {
			add(function, "", false)
		}
	}
	return all
}

func (f *Forecast) functionInParameter(name *template.Node) graph.Resource {
	for _, s := range f.Stacks {
		for _, r := range graph.AllIn(s.Previous) {
			if r.Type() == "AWS::SSM::Parameter" && name.Equal(r.Inputs().Get("Name")) {
				return functionBehind(r.In, r.Inputs().Get("Value"))
			}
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
