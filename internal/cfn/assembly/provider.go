package assembly

import "github.com/cfnhandlers/cfnhandlers/internal/cfn/template"

// ProviderOf returns the logical id whose ARN is a custom resource's
// ServiceToken, or "" if the token comes from outside the template.
func ProviderOf(properties *template.Node) string { return ARNOf(properties.Get("ServiceToken")) }

// ARNOf returns X for the node GetAtt X.Arn, and "" for any other.
func ARNOf(n *template.Node) string {
	if read, _ := n.Attribute(); read.Attribute == "Arn" {
		return read.Name
	}
	return ""
}
