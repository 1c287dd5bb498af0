package versioning

import (
	"fmt"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/versions"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/adopt/provider"
)

// The logical ids of what is added. The function's is part of every version's token, so it can never change.
const (
	providerID   = "CfnhVersionPublisher"
	roleID       = providerID + "Role"
	policySuffix = "Policy"
)

const roleText = `{
  "Type": "AWS::IAM::Role",
  "Properties": {
    "AssumeRolePolicyDocument": {
      "Version": "2012-10-17",
      "Statement": [{"Effect": "Allow", "Principal": {"Service": "lambda.amazonaws.com"}, "Action": "sts:AssumeRole"}]
    },
    "ManagedPolicyArns": [{"Fn::Sub": "arn:${AWS::Partition}:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole"}]
  }
}`

const functionText = `{
  "Type": "AWS::Lambda::Function",
  "Properties": {
    "Description": "Provider of Custom::LambdaVersion",
    "Role": {"Fn::GetAtt": ["` + roleID + `", "Arn"]},
    "MemorySize": 256,
    "Timeout": 900
  }
}`

func mustParse(text string) *template.Node {
	node, err := template.ParseJSON([]byte(text))
	if err != nil {
		panic(err) // the text is a constant
	}
	return node
}

// removeProvider takes out what an earlier run over the same assembly added.
func removeProvider(root *template.Node) {
	resources := root.Get("Resources")
	for _, entry := range slices.Clone(resources.Fields) {
		if !versions.IsConverted(root, entry.Key) || entry.Value.Get("DependsOn") == nil {
			continue
		}
		needs := slices.DeleteFunc(entry.Value.Get("DependsOn").List(), func(need *template.Node) bool { return isOurPolicy(resources.Get(need.Str())) })
		if len(needs) == 0 {
			entry.Value.Delete("DependsOn")
		} else {
			entry.Value.Set("DependsOn", template.NewList(needs...))
		}
	}
	resources.Fields = slices.DeleteFunc(resources.Fields, func(f template.Field) bool {
		return f.Key == providerID || f.Key == roleID || isOurPolicy(f.Value)
	})
}

func isOurPolicy(resource *template.Node) bool {
	return resource.Get("Type").Str() == "AWS::IAM::Policy" && resource.Get("Properties", "Roles").Equal(ourRoleOnly())
}

func ourRoleOnly() *template.Node {
	return template.NewList(template.Ref(roleID))
}

// addProvider adds a function without code, and a role that reaches only the converted versions' functions.
func addProvider(root *template.Node, converted []versions.Version) error {
	resources, role := root.Get("Resources"), mustParse(roleText)
	if boundary := appBoundary(root); boundary != nil {
		role.Get("Properties").Set("PermissionsBoundary", boundary)
	}

	var inRole []versions.Version
	policies := template.NewMap()
	for _, v := range converted {
		version := resources.Get(v.LogicalID)
		// The role can't name a function that may not exist, or that waits for another version and so for the role.
		if version.Get("Condition") == nil && !needsVersion(root, v.Function) {
			inRole = append(inRole, v)
			continue
		}
		policyID := v.LogicalID + policySuffix
		policies.Set(policyID, separatePolicy(root, v))
		version.Append("DependsOn", template.NewString(policyID))
	}
	inline := provider.NamedPolicy(provider.PolicyName, slices.Concat(stackStatements(root, converted), functionStatements(root, inRole...))...)
	if size := deployedSize(inline) + deployedSize(policies); size > mostPolicyBytes {
		return fmt.Errorf("a role for its %d functions could pass IAM's limit of %d characters", len(converted), mostPolicyBytes)
	}
	role.Get("Properties").Set("Policies", template.NewList(inline))

	resources.Set(roleID, role).Set(providerID, mustParse(functionText))
	resources.Fields = append(resources.Fields, policies.Fields...)
	return nil
}

// separatePolicy is a resource that lets the role reach one function, and exists only if its version does.
func separatePolicy(root *template.Node, v versions.Version) *template.Node {
	policy := template.NewMap().Set("Type", template.NewString("AWS::IAM::Policy"))
	if condition := root.Get("Resources", v.LogicalID, "Condition"); condition != nil {
		policy.Set("Condition", condition.Clone())
	}
	// The end of a long id is what makes it unique.
	name := v.Function[max(len(v.Function)-longestPolicyName, 0):]
	return policy.Set("Properties", provider.NamedPolicy(name, functionStatements(root, v)...).Set("Roles", ourRoleOnly()))
}

// appBoundary returns the permissions boundary that the app puts on every role, or nil.
// Where an account demands one, a role without it can't be created.
func appBoundary(root *template.Node) *template.Node {
	var shared *template.Node
	for _, resource := range root.Get("Resources").All() {
		if resource.Get("Type").Str() != "AWS::IAM::Role" {
			continue
		}
		boundary := resource.Get("Properties", "PermissionsBoundary")
		if boundary == nil || (shared != nil && !shared.Equal(boundary)) {
			return nil
		}
		shared = boundary
	}
	// A boundary that the stack itself makes is meant for its own roles.
	if slices.ContainsFunc(shared.References(), func(ref template.Reference) bool { return root.Get("Resources", ref.Name) != nil }) {
		return nil
	}
	return shared.Clone()
}

func needsVersion(root *template.Node, function string) bool {
	return slices.ContainsFunc(graph.Prerequisites(root.Get("Resources").All(), function), func(id string) bool { return versions.IsConverted(root, id) })
}
