package versioning

import (
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/versions"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/adopt/provider"
)

const (
	// mostPolicyBytes is IAM's limit on all inline policies of a role together.
	mostPolicyBytes = 10240
	// longestARN allows for a function name of 64 characters in the longest partition and region.
	longestARN = 128
	// longestPolicyName is IAM's limit. A logical id can be twice as long.
	longestPolicyName = 128
)

// stackStatements are what the publisher needs whichever functions it serves.
func stackStatements(root *template.Node, converted []versions.Version) []*template.Node {
	// A nested stack's phase is read from its root, whose id the template doesn't have.
	stacks := template.Sub("arn:${AWS::Partition}:cloudformation:${AWS::Region}:${AWS::AccountId}:stack/*")
	statements := []*template.Node{
		allow([]string{"cloudformation:DescribeStacks", "cloudformation:DescribeStackEvents"}, stacks),
		// The template says whether a new version is retained, which matters once pruning is asked for.
		allow([]string{"cloudformation:GetTemplate"}, template.Sub("${AWS::StackId}")),
	}
	if slices.ContainsFunc(converted, func(v versions.Version) bool { return prunes(root, v) }) {
		statements = append(statements, allow([]string{"lambda:ListEventSourceMappings"}, template.NewString("*")))
	}
	return statements
}

// functionStatements allow nothing to be deleted unless pruning was asked for.
func functionStatements(root *template.Node, converted ...versions.Version) []*template.Node {
	if len(converted) == 0 {
		return nil
	}
	var functions, keptVersions, prunedVersions []*template.Node
	for _, v := range converted {
		functions = append(functions, template.GetAtt(v.Function, "Arn"))
		// Only versions have a qualifier. On the bare ARN, DeleteFunction would delete the function.
		qualified := template.Sub("${" + v.Function + ".Arn}:*")
		if prunes(root, v) {
			prunedVersions = append(prunedVersions, qualified)
		} else {
			keptVersions = append(keptVersions, qualified)
		}
	}

	actions := []string{"lambda:GetFunction", "lambda:ListVersionsByFunction", "lambda:PublishVersion"}
	if len(prunedVersions) > 0 {
		actions = append(actions, "lambda:ListAliases", "lambda:ListProvisionedConcurrencyConfigs")
	}
	statements := []*template.Node{allow(actions, functions...)}
	if len(keptVersions) > 0 {
		statements = append(statements, allow([]string{"lambda:GetFunction"}, keptVersions...))
	}
	if len(prunedVersions) > 0 {
		statements = append(statements, allow([]string{"lambda:GetFunction", "lambda:GetPolicy", "lambda:DeleteFunction"}, prunedVersions...))
	}
	return append(statements, keyStatements(root, converted)...)
}

func prunes(root *template.Node, v versions.Version) bool {
	return root.Get("Resources", v.LogicalID, "Properties", "KeepVersions") != nil
}

// keyStatements are needed because Lambda describes what a customer key encrypts only to a caller who may decrypt it.
func keyStatements(root *template.Node, converted []versions.Version) []*template.Node {
	var statements []*template.Node
	for _, v := range converted {
		function := root.Get("Resources", v.Function, "Properties")
		for _, key := range []*template.Node{function.Get("KmsKeyArn"), function.Get("Code", "SourceKMSKeyArn")} {
			statement := allowDecrypt(key)
			if !statement.Equal(noValue()) && !slices.ContainsFunc(statements, statement.Equal) {
				statements = append(statements, statement)
			}
		}
	}
	return statements
}

// allowDecrypt follows a key's conditions, since a statement without a resource is refused.
func allowDecrypt(key *template.Node) *template.Node {
	if branches := key.Get("Fn::If").List(); len(branches) == 3 {
		return template.Call("Fn::If", branches[0].Clone(), allowDecrypt(branches[1]), allowDecrypt(branches[2]))
	}
	isEmpty := !key.Is(template.Map) && key.Str() == ""
	if isEmpty || key.Equal(noValue()) {
		return noValue()
	}
	return allow([]string{"kms:Decrypt"}, key.Clone())
}

func allow(actions []string, resources ...*template.Node) *template.Node {
	return provider.Allow(actions, template.NewList(resources...))
}

// deployedSize is the most that the policy documents below n can take once their ARNs are filled in.
func deployedSize(n *template.Node) int {
	size := 0
	n.Walk(func(policy *template.Node) {
		document := policy.Get("PolicyDocument")
		if document == nil {
			return
		}
		size += len(document.JSON())
		document.Walk(func(statement *template.Node) {
			for _, resource := range statement.Get("Resource").List() {
				size += longestARN - len(resource.JSON())
			}
		})
	})
	return size
}

func noValue() *template.Node { return template.Ref("AWS::NoValue") }
