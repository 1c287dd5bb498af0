//go:build conformance

package providerstack_test

import (
	"fmt"
	"os"
	"regexp"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/conformance/internal/iamjudge"
	"github.com/cfnhandlers/cfnhandlers/conformance/internal/tools"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/adopt"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/adopt/versioning"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/bundle"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// adoptedPolicies adopts a copy of a synthesized app, with pruning, and returns
// the unevaluated Policies of each provider's role by its handler.
func adoptedPolicies(t *testing.T, app string) map[string]*template.Node {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(tools.Path(t, app))); err != nil {
		t.Fatal(err)
	}
	loaded, err := assembly.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	resources := map[string]*template.Node{}
	for _, s := range loaded.Stacks {
		s.Template.Root.Delete("Outputs") // a version that is an output is never pruned
		resources[s.Path] = s.Template.Root.Get("Resources")
	}
	plan, err := adopt.Prepare(loaded, adopt.Options{
		Passes: []adopt.Pass{versioning.Options{KeepVersions: 2}.Convert},
		Zip: func(handler string) (bundle.Bundle, error) {
			return bundle.Bundle{Data: []byte(handler), Architecture: "arm64"}, nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	policies := map[string]*template.Node{}
	for _, function := range plan.Functions {
		role := assembly.ARNOf(resources[function.Stack].Get(function.LogicalID, "Properties", "Role"))
		policies[function.Handler] = resources[function.Stack].Get(role, "Properties", "Policies")
	}
	return policies
}

var functionARN = regexp.MustCompile(`^arn:aws:lambda:[^:]+:\d+:function:[^:]+`)

// policiesFor evaluates a role's policies in a stack whose versioned function is the one that the need names.
func policiesFor(t *testing.T, policies *template.Node, need testbed.Need) *template.Node {
	t.Helper()
	function := functionARN.FindString(need.Resource)
	if function == "" {
		function = awssim.ARN("lambda", farRegion, "function:app")
	}
	values := map[string]string{"AWS::Partition": "aws", "AWS::Region": providerRegion(need), "AWS::AccountId": awssim.Account}
	if need.Handler == catalogue.VersionPublisher {
		// The only template that it reads is that of the stack that sent the request.
		values["AWS::StackId"] = need.Resource
	}
	evaluated, err := template.Scope{Lookup: func(ref template.Reference) (*template.Node, error) {
		if value, ok := values[ref.Name]; ok {
			return template.NewString(value), nil
		}
		if ref.Attribute == "Arn" {
			return template.NewString(function), nil
		}
		return nil, fmt.Errorf("the tests can't resolve %v", ref)
	}}.Eval(policies)
	if err != nil {
		t.Fatal(err)
	}
	return evaluated
}

func judgeAdoptedRoles(t *testing.T, needs map[testbed.Need]bool) {
	judge := iamjudge.Start(t)
	for handler, app := range map[string]string{
		catalogue.ExportWriter:     "testdata/cdk/exports-two",
		catalogue.ExportReader:     "testdata/cdk/exports-two",
		catalogue.VersionPublisher: "testdata/cdk/version-base",
	} {
		policies, judged := adoptedPolicies(t, app)[handler], 0
		for need := range needs {
			// A role can't name the function that depends on it, so adopted handlers do without hand-overs.
			if need.Handler != handler || need.Action == "lambda:InvokeFunction" {
				continue
			}
			judged++
			if !judge.Allows(policiesFor(t, policies, need), need.Action, need.Resource) {
				t.Errorf("the adopted %s needs %s on %s, which its role doesn't allow", handler, need.Action, need.Resource)
			}
		}
		if judged == 0 {
			t.Errorf("the tests report no call of %s", handler)
		}
	}
}

func TestTheExportRolesThatAdoptWritesReachOnlyCDKsExports(t *testing.T) {
	judge, policies := iamjudge.Start(t), adoptedPolicies(t, "testdata/cdk/exports-two")
	for _, verdict := range []struct {
		handler, action, parameter string
		want                       bool
	}{
		{catalogue.ExportWriter, "ssm:PutParameter", "/cdk/exports/another-consumer/a", true},
		{catalogue.ExportWriter, "ssm:PutParameter", "/app/a", false},
		{catalogue.ExportWriter, "ssm:GetParameters", "/cdk-bootstrap/hnb659fds/version", false},
		{catalogue.ExportReader, "ssm:DeleteParameters", "/cdk/exports/consumer/a", true},
		{catalogue.ExportReader, "ssm:DeleteParameters", "/cdk/exports/consumer-2/a", false},
		{catalogue.ExportReader, "ssm:PutParameter", "/cdk/exports/consumer/a", false},
	} {
		need := testbed.Need{Handler: verdict.handler, Action: verdict.action, Resource: awssim.ARN("ssm", testbed.West, "parameter"+verdict.parameter)}
		if got := judge.Allows(policiesFor(t, policies[need.Handler], need), need.Action, need.Resource); got != verdict.want {
			t.Errorf("the adopted %s, %s on %s: allowed is %t", need.Handler, need.Action, verdict.parameter, got)
		}
	}
}
