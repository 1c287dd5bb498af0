package versions

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// What the native resource and ours have in common. The attribute "" is Ref.
var (
	sharedProperties = []string{"FunctionName", "Description", "CodeSha256"}
	sharedAttributes = []string{"", "Version", "FunctionArn"}
)

// betterPlace says where a native version's other properties can go.
var betterPlace = map[string]string{
	"ProvisionedConcurrencyConfig": "; put it on the alias",
	"RuntimePolicy":                "; set RuntimeManagementConfig on the function",
}

// whyNative returns what stands in the way of a faithful conversion, or "".
func whyNative(root *template.Node, v *Version, options Options) string {
	resources := root.Get("Resources")
	properties, function := resources.Get(v.FormerID, "Properties"), resources.Get(v.Function, "Properties")
	if v.Function == "" {
		return "its function is no " + functionType + " of this template, so no Trigger could follow it"
	}
	if !function.Is(template.Map) || function.Get("Fn::Transform") != nil || awaitsTransform(root) {
		return "a transform has yet to write part of the template, so its function and its users can't all be seen"
	}
	for key := range properties.All() {
		if !slices.Contains(sharedProperties, key) {
			return "Custom::LambdaVersion has no " + key + betterPlace[key]
		}
	}
	if hidden := InputsOf(root, properties, options.HiddenParameters...).Hidden; len(hidden) > 0 {
		return "its own properties hold " + hidden[0] + ", which must not be sent to a custom resource"
	}
	if !FitsDescription(WithMark(function.Get("Description"), DescriptionMark)) {
		return fmt.Sprintf("the Description of %s has no room for %q; shorten it to %d characters", v.Function, DescriptionMark, longestDescription-len(" "+DescriptionMark))
	}
	for _, ref := range root.References() {
		if ref.Name == v.FormerID && !slices.Contains(sharedAttributes, ref.Attribute) {
			return "the template reads an attribute other than Version and FunctionArn"
		}
	}
	for _, id := range siblingsOf(root, v) {
		if intentOf(resources, id, v.Function) == follow && intentOf(resources, v.FormerID, v.Function) == follow {
			return fmt.Sprintf("%s follows %s too, and converted they would be one and the same", id, v.Function)
		}
	}
	for id, resource := range resources.All() {
		kind := resource.Get("Type").Str()
		if resource.Get("Properties", "ServiceToken").RefersTo(v.FormerID) {
			return "it is the ServiceToken of " + id + ", which CloudFormation never lets change"
		}
		if needsDeployment(resources, kind) && resource.RefersTo(v.FormerID) {
			return id + " names it, and its API would go on calling the old version until it is deployed anew; point the API at an alias"
		}
	}
	return ""
}

// awaitsTransform reports whether Fn::ForEach or Fn::Transform has yet to write resources or outputs.
func awaitsTransform(root *template.Node) bool {
	return root.Get("Resources").HasCallForKey() || root.Get("Outputs").HasCallForKey()
}

// needsDeployment reports whether a change to a resource of this type takes effect
// only with a new Deployment resource. CDK and SAM name that one after the native
// version's id, so it would stay as it is while ours moves on.
func needsDeployment(resources *template.Node, kind string) bool {
	if strings.HasPrefix(kind, "AWS::ApiGatewayV2::") {
		// An HTTP API's stage usually deploys by itself.
		return slices.ContainsFunc(resources.Fields, func(f template.Field) bool { return f.Value.Get("Type").Str() == "AWS::ApiGatewayV2::Deployment" })
	}
	return strings.HasPrefix(kind, "AWS::ApiGateway::")
}
