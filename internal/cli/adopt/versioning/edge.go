package versioning

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/versions"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

// refreshEdgeReaders makes the distributions behind CDK's EdgeFunction follow our versions.
// That construct passes a version's ARN through a parameter, which another stack reads
// only when its RefreshToken changes. CDK's token changes with the function's text alone,
// so the distribution would stay on the native version after moving over.
func refreshEdgeReaders(a *assembly.Assembly, root *template.Node, converted []versions.Version, nonce string) {
	for _, resource := range root.Get("Resources").All() {
		if resource.Get("Type").Str() != "AWS::SSM::Parameter" {
			continue
		}
		parameter := resource.Get("Properties")
		i := slices.IndexFunc(converted, func(v versions.Version) bool { return parameter.Get("Value", "Ref").Str() == v.LogicalID })
		if i < 0 {
			continue
		}
		for _, token := range refreshTokensOf(a, parameter.Get("Name")) {
			// What follows the colon is from an earlier run.
			cdkToken, _, _ := strings.Cut(token.Text, ":")
			token.Text = cdkToken + ":" + refreshToken(root, converted[i].Function, nonce)
		}
	}
}

// refreshTokensOf returns the RefreshToken of each of CDK's readers of a parameter.
func refreshTokensOf(a *assembly.Assembly, parameterName *template.Node) []*template.Node {
	var tokens []*template.Node
	for _, s := range a.Stacks {
		for _, reader := range resourcesOfType(s, catalogue.EdgeReaderType) {
			token := reader.Get("Properties", "RefreshToken")
			if token.Is(template.String) && reader.Get("Properties", "ParameterName").Equal(parameterName) {
				tokens = append(tokens, token)
			}
		}
	}
	return tokens
}

// refreshToken is a digest of the function and all that it is made from. Another
// stack can't repeat this one's parameters or imports, so with those it is the nonce.
func refreshToken(root *template.Node, function, nonce string) string {
	digest := sha256.New()
	for _, logicalID := range graph.Prerequisites(root.Get("Resources").All(), function) {
		properties := root.Get("Resources", logicalID, "Properties")
		inputs := versions.InputsOf(root, properties)
		fromOutside := slices.ContainsFunc(inputs.Visible, func(input *template.Node) bool { return !readsResource(root, input) })
		if fromOutside || len(inputs.Hidden) > 0 {
			return nonce
		}
		digest.Write(properties.JSON())
	}
	return fmt.Sprintf("%x", digest.Sum(nil)[:16])
}

// readsResource reports whether an expression is a Ref or GetAtt of one of the template's resources.
func readsResource(root, expression *template.Node) bool {
	name := expression.Get("Ref").Str()
	if ref, isAttribute := expression.Attribute(); isAttribute {
		name = ref.Name
	}
	return root.Get("Resources", name) != nil
}
