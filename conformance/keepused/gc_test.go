//go:build conformance

package keepused_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/conformance/internal/iamjudge"
	"github.com/cfnhandlers/cfnhandlers/conformance/internal/sandbox"
	"github.com/cfnhandlers/cfnhandlers/conformance/internal/tools"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
)

const bothRegions = east + "," + west

func TestThreeReplacementsThenGC(t *testing.T) {
	p := start(t, options{Domain: "v0.example.com", WebACL: "v0", Layer: "v0.zip"})
	expectRetained := func(want int) {
		t.Helper()
		for _, prefix := range []string{"Cert", "Acl", "Layer"} {
			p.expectCount(stackdriver.Retained, prefix, want)
		}
		if dangling := p.Driver.Dangling(); len(dangling) > 0 {
			t.Fatal(dangling[0])
		}
	}
	p.deploy()
	for _, revision := range []string{"v1", "v2", "v3"} {
		p.app.Domain, p.app.WebACL, p.app.Layer = revision+".example.com", revision, revision+".zip"
		p.deploy()
	}
	p.Cfnh("gc", "--regions", bothRegions).Expect(0, "pass --yes to delete 6 resources")
	expectRetained(3)
	p.Cfnh("gc", "--regions", bothRegions, "--yes").Expect(0, "Deleted 6 resources, and left 3.")
	expectRetained(1)

	p.deploy()
	p.Cfnh("gc", "--regions", bothRegions, "--yes").Expect(0, "Deleted 3 resources.")
	expectRetained(0)
	p.Cfnh("refs", "--regions", bothRegions, "--mermaid").Expect(0, `"near (us-east-1)"`, `"far (us-west-2)"`, "native exports")

	p.deploy()
	p.expectSettled()
	if producer, _ := p.Cloud.FindStack(east, "producer"); strings.Contains(producer.Template, kept.Key) {
		t.Errorf("the record hasn't dropped what is gone:\n%s", producer.Template)
	}
}

// documentedRole lets the test's own credentials do only what some of the files in docs/policies allow.
type documentedRole struct {
	t  *testing.T
	mu sync.Mutex
	// used has every action that the files name.
	used map[string]bool
}

func actAs(t *testing.T, s *sandbox.Sandbox, judge *iamjudge.Judge, files ...string) *documentedRole {
	role, policies := &documentedRole{t: t, used: map[string]bool{}}, template.NewList()
	for _, file := range files {
		text, err := os.ReadFile(tools.Path(t, "docs/policies/"+file))
		if err != nil {
			t.Fatal(err)
		}
		document, err := template.ParseJSON(text)
		if err != nil {
			t.Fatal(err)
		}
		policies.Items = append(policies.Items, template.NewMap().Set("PolicyName", template.NewString(file)).Set("PolicyDocument", document))
		for _, statement := range document.Get("Statement").List() {
			for _, action := range statement.Get("Action").Strings() {
				role.used[action] = false
			}
		}
	}
	s.Cloud.Inject(func(call awssim.Call) awssim.Fault {
		role.mu.Lock()
		defer role.mu.Unlock()
		for _, need := range call.Needs {
			if call.Role != "" {
				break // a lookup role has its own policy
			}
			if !judge.Allows(policies, need.Action, need.Resource) {
				t.Errorf("%q don't allow %s on %s", files, need.Action, need.Resource)
			}
			role.used[need.Action] = true
		}
		return awssim.NoFault
	})
	return role
}

func (r *documentedRole) expectAllUsed() {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	for action, used := range r.used {
		if !used {
			r.t.Errorf("%s is documented, and wasn't needed", action)
		}
	}
}

func TestThePoliciesOfRefsAndGCAllowTheirCallsAndNoMore(t *testing.T) {
	t.Parallel()
	s, judge := sandbox.Start(t, awssim.Options{}), iamjudge.Start(t)
	seedEverythingThatIsListedOrCollected(t, s)

	role := actAs(t, s, judge, "refs.json")
	s.Cfnh("refs", "--all-regions").Expect(0, "[behind]", "producer/Topic", "shared")
	role.expectAllUsed()

	role = actAs(t, s, judge, "refs.json", "gc.json")
	s.Cfnh("gc", "--all-regions", "--yes").Expect(0, "Tidied 2 exports. Deleted 1 resource.")
	s.Cfnh("refs", "--all-regions").Expect(0)
	role.expectAllUsed()
}

func seedEverythingThatIsListedOrCollected(t *testing.T, s *sandbox.Sandbox) {
	deploy := func(name, text string) {
		t.Helper()
		outcome, err := s.Driver.Deploy(t.Context(), stackdriver.Deployment{Name: name, Region: east, Template: []byte(text)})
		if err != nil || outcome.Failures() != "" {
			t.Fatalf("deploying %s: %v %s", name, err, outcome.Failures())
		}
	}
	reader := func(names ...string) string {
		return `Resources: {Reader: {Type: Custom::CrossRegionExportReader, Properties: {ServiceToken: !ImportValue cfnhandlers-ExportReader,
  ReaderProps: {region: us-east-1, attributes: {` + strings.Join(names, ", ") + `}}}}}`
	}
	const producer = `
Resources:
  Topic: {Type: AWS::SNS::Topic, UpdateReplacePolicy: Retain, Properties: {TopicName: %[1]s}}
  Writer:
    Type: Custom::CrossRegionExportWriter
    Properties:
      ServiceToken: !ImportValue cfnhandlers-ExportWriter
      WriterProps: {onInUse: Warn, exports: {/cdk/exports/changed: %[1]s, %[2]s}}
  %[3]s: {Type: AWS::CloudFormation::WaitConditionHandle}
Outputs: {Topic: {Value: !Ref Topic, Export: {Name: shared}}}
`
	s.Provide(east)
	s.Cloud.SetParameter(awssim.Parameter{Region: east, Name: "/aws/service/global-infrastructure/regions/" + east, Values: []string{east}})
	deploy("producer", fmt.Sprintf(producer, "old", "/cdk/exports/dropped: v", kept.Marker("Topic")))
	deploy("holder", reader("A: /cdk/exports/changed"))
	deploy("gone", reader("A: /cdk/exports/changed", "B: /cdk/exports/dropped"))
	record, _, err := kept.Record{
		Retained: []kept.Retained{{LogicalID: "Topic", Type: "AWS::SNS::Topic", PhysicalID: "arn:aws:sns:us-east-1:123456789012:old"}},
		Readers: []kept.Reader{{
			Stack: "abroad", Region: west, Account: "222222222222", Outputs: []string{"Topic"},
			LookupRole: "arn:aws:iam::222222222222:role/cdk-hnb659fds-lookup-role-222222222222-us-west-2",
		}},
	}.Encode()
	if err != nil {
		t.Fatal(err)
	}
	deploy("producer", fmt.Sprintf(producer+"Metadata: {%[4]q: %[5]s}", "new", "", kept.Marker("Topic"), kept.Key, record.JSON()))
	deploy("weak", `Resources: {Use: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: {Fn::GetStackOutput: {StackName: producer, OutputName: Topic}}}}}`)
	s.Cloud.SetObject("templates/child.yaml", []byte("Resources: {Topic: {Type: AWS::SNS::Topic}}"))
	deploy("parent", "Resources: {Child: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: https://s3.amazonaws.com/templates/child.yaml}}}")
	if _, err := s.Driver.Delete(t.Context(), east, "gone", "Reader"); err != nil {
		t.Fatal(err)
	}
}
