package schema

import (
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// IsList reports whether a value in a template is certainly a list.
func IsList(root, value *template.Node) bool {
	switch function, argument, _ := value.Intrinsic(); function {
	case "Fn::Split", "Fn::GetAZs", "Fn::Cidr":
		return true
	case "Ref":
		return argument.Str() == "AWS::NotificationARNs" || strings.Contains(root.Get("Parameters", argument.Str(), "Type").Str(), "List")
	}
	if ref, ok := value.Attribute(); ok {
		return slices.Contains(types()[root.Get("Resources", ref.Name, "Type").Str()].ListAttributes, ref.Attribute)
	}
	return value.Is(template.List)
}
