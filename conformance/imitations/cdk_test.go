//go:build conformance

package imitations_test

import (
	"encoding/json"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cfnhandlers/cfnhandlers/conformance/internal/tools"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/fakecdk"
)

// synthesized is a stack, less its hashes and what has nothing to do with references.
type synthesized struct {
	Account, Region, ExecutionRole, LookupRole string
	Needs                                      []string
	Resources, Outputs                         map[string]any
}

var hash = regexp.MustCompile(`[0-9A-F]{8}"`)

func load(t *testing.T, dir string) map[string]synthesized {
	t.Helper()
	app, err := assembly.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]synthesized{}
	for _, s := range app.Stacks {
		stack := synthesized{
			Account: s.Account, Region: s.Region,
			ExecutionRole: s.Properties.Get("cloudFormationExecutionRoleArn").Str(), LookupRole: s.Properties.Get("lookupRole", "arn").Str(),
		}
		for _, need := range s.Needs {
			stack.Needs = append(stack.Needs, need.Name)
		}
		root := s.Templates()[0].Root
		root.Get("Resources").Delete("CDKMetadata")
		for _, resource := range root.Get("Resources").All() {
			resource.Ensure("Properties")
		}
		if err := json.Unmarshal(hash.ReplaceAll(root.JSON(), []byte(`"`)), &stack); err != nil {
			t.Fatal(err)
		}
		all[s.Name] = stack
	}
	return all
}

func TestFakeCDKWritesWeakReferencesAsTheLibraryDoes(t *testing.T) {
	type uses = map[string]fakecdk.Value
	user := func(stack string, properties uses) fakecdk.Resource {
		return fakecdk.Resource{Stack: stack, ID: stack, LogicalID: "User", Type: "Test::User", Properties: properties}
	}
	app := fakecdk.App{
		Strength: fakecdk.Weak,
		Stacks: []fakecdk.Stack{
			{Name: "producer", Region: "us-east-1"}, {Name: "near", Region: "us-east-1"}, {Name: "far", Region: "us-west-2"},
			{Name: "abroad", Region: "us-east-1", Account: "222222222222"}, {Name: "overseas", Region: "eu-west-1", Account: "333333333333"},
		},
		Resources: []fakecdk.Resource{
			{Stack: "producer", ID: "Queue", Type: "AWS::SQS::Queue"}, {Stack: "producer", ID: "Zone", Type: "AWS::Route53::HostedZone"},
			user("near", uses{"Queue": fakecdk.Ref("Queue"), "Servers": fakecdk.List("Zone", "NameServers")}),
			user("far", uses{"Queue": fakecdk.ARN("Queue")}), user("abroad", uses{"Queue": fakecdk.ARN("Queue")}), user("overseas", uses{"Queue": fakecdk.Ref("Queue")}),
		},
	}
	imitated, written := t.TempDir(), t.TempDir()
	if err := app.Synth(imitated); err != nil {
		t.Fatal(err)
	}
	library := tools.Node(t, "testdata/weak.js")
	library.Env = append(library.Env, "CDK_OUTDIR="+written, "CDK_VALIDATION=false")
	tools.Output(t, library)
	if diff := cmp.Diff(load(t, written), load(t, imitated)); diff != "" {
		t.Errorf("-aws-cdk-lib +imitation:\n%s", diff)
	}
}
