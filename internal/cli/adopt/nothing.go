package adopt

import (
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

// WhyNoProviders explains an assembly that has none of CDK's cross-region providers.
func WhyNoProviders(a *assembly.Assembly) string {
	switch {
	case contains(a, func(n *template.Node) bool {
		return n.Get("Type").Str() == catalogue.ExportWriterType || n.Get("Type").Str() == catalogue.ExportReaderType
	}):
		return "Its writers and readers get their ServiceToken from elsewhere."
	case Calls(a, "Fn::GetStackOutput"):
		return "Its references are weak, which need none."
	case Calls(a, "Fn::ImportValue"):
		return "Its references are native exports, within one region, which need none; --keep-used covers those too."
	default:
		return "No stack refers to another yet."
	}
}

// Calls reports whether any template of the assembly calls an intrinsic function.
func Calls(a *assembly.Assembly, function string) bool {
	return contains(a, func(n *template.Node) bool {
		called, _, _ := n.Intrinsic()
		return called == function
	})
}

func contains(a *assembly.Assembly, matches func(*template.Node) bool) bool {
	return slices.ContainsFunc(a.Stacks, func(s *assembly.Stack) bool {
		return slices.ContainsFunc(s.Templates(), func(t assembly.Placed) bool { return t.Root.Contains(matches) })
	})
}
