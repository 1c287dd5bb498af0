package forecast

import (
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/sam"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// Captured returns the properties of a Lambda function that a version captures.
func Captured(function graph.Resource) *template.Node {
	properties := sam.OfTheFunction(function.Node().Get("Properties"))
	properties.Delete("FunctionName", "Tags", "ReservedConcurrentExecutions", "RecursiveLoop")
	return properties
}

// FunctionChange compares those, given the next version of a function that is deployed.
func (f *Forecast) FunctionChange(function graph.Resource) compare.Result {
	old := function.Previous()
	return f.Comparison.Templates(old.In, function.In).Properties(function.LogicalID, slices.Concat(Captured(old).Keys(), Captured(function).Keys())...)
}
