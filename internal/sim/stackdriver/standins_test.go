package stackdriver_test

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// states lists what has become of each physical resource of a logical id, in the order of their last changes.
func states(b *Bed, logicalID string) string {
	var all []string
	for _, r := range b.Driver.Inventory() {
		if r.LogicalID == logicalID {
			all = append(all, string(r.State))
		}
	}
	return strings.Join(all, " ")
}

func TestReplacementAndPolicies(t *testing.T) {
	queue := func(fifo bool, more string) string {
		return fmt.Sprintf("R: {Type: AWS::SQS::Queue, Properties: {FifoQueue: %v}, %s}", fifo, more)
	}
	const other, failure = "Other: {Type: AWS::SNS::Topic}", ", F: {Type: Test::Failure, DependsOn: R}"
	for name, c := range map[string]struct{ before, next, want, failure string }{
		"a replacing property":     {queue(false, ""), queue(true, ""), "live deleted", ""},
		"a name that doesn't":      {"R: {Type: AWS::SNS::Topic, Properties: {DisplayName: a}}", "R: {Type: AWS::SNS::Topic, Properties: {DisplayName: b}}", "live", ""},
		"a replacing path":         {"R: {Type: AWS::EKS::Cluster}", "R: {Type: AWS::EKS::Cluster, Properties: {KubernetesNetworkConfig: {IpFamily: ipv6}}}", "live deleted", ""},
		"the new replace policy":   {queue(false, ""), queue(true, "UpdateReplacePolicy: Retain"), "live retained", ""},
		"not the old one":          {queue(false, "UpdateReplacePolicy: Retain"), queue(true, "DeletionPolicy: Retain"), "live deleted", ""},
		"the deletion policy":      {queue(false, "DeletionPolicy: RetainExceptOnCreate"), other, "retained", ""},
		"but not on create":        {other, queue(false, "DeletionPolicy: RetainExceptOnCreate") + failure, "deleted", "as the template asks"},
		"a replacement, undone":    {queue(false, ""), queue(true, "") + failure, "live deleted", "as the template asks"},
		"a name that stays in use": {"R: {Type: AWS::SQS::Queue, Properties: {QueueName: q}}", "R: {Type: AWS::SQS::Queue, Properties: {QueueName: q, FifoQueue: true}}", "live", "custom-named"},
	} {
		Run(t, awssim.Options{}, func(b *Bed) {
			app := b.Stack("app", East)
			b.ExpectSuccess(app.TryTemplate([]byte("Resources: {" + c.before + "}")))
			failures := app.TryTemplate([]byte("Resources: {" + c.next + "}")).Failures()
			if got := states(b, "R"); got != c.want || !strings.Contains(failures, c.failure) || c.failure == "" && failures != "" {
				t.Errorf("%s: R is %q, want %q; failures: %q", name, got, c.want, failures)
			}
		})
	}
}

func TestNativeVersionNeedsAChange(t *testing.T) {
	release := func(code, versionID string) Resources {
		return Resources{
			"Function": Plain("AWS::Lambda::Function", `"FunctionName":"app","Code":{"ZipFile":"`+code+`"}`),
			versionID:  Plain("AWS::Lambda::Version", `"FunctionName":{"Ref":"Function"}`),
			"Alias":    Plain("AWS::Lambda::Alias", `"FunctionName":"app","Name":"live","FunctionVersion":{"Fn::GetAtt":["`+versionID+`","Version"]}`),
		}
	}
	Run(t, awssim.Options{}, func(b *Bed) {
		app := b.Stack("app", East)
		app.Deploy(release("a", "One"))
		app.RollBack(release("a", "Two"), "A version for this Lambda function exists ( 1 )")
		b.ExpectVersions(1)
		b.ExpectText(app.Deploy(release("b", "Two")).PhysicalIDs["Two"], ":function:app:2")
		b.ExpectVersions(2)
	})
}

func TestIntrinsicsParametersAndTransforms(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		b.SetParameter(awssim.Parameter{Region: East, Name: "/p", Values: []string{"old", "x,y"}})
		b.SetObject("snippets/value.yaml", []byte("Value: included"))
		b.Driver.Fetch = nil
		got := b.ExpectSuccess(b.Stack("app", East).TryTemplate([]byte(`
Transform: [AWS::LanguageExtensions, AWS::Serverless-2016-10-31]
Globals: {Function: {MemorySize: 256}}
Parameters:
  Stored: {Type: "AWS::SSM::Parameter::Value<List<String>>", Default: /p}
Conditions:
  East: !Or [!Equals [!Ref AWS::Region, us-east-1], !Equals [a, b]]
  Never: !And [!Condition East, !Not [!Condition East]]
Mappings: {M: {a: {b: c}}}
Resources:
  Api: {Type: AWS::Serverless::Function, Properties: {FunctionName: api, InlineCode: a, AutoPublishAlias: live}}
  Pinned: {Type: AWS::SSM::Parameter, Properties: {Value: "{{resolve:ssm:/p:1}}"}}
  Zone: {Type: AWS::Route53::HostedZone}
Outputs:
  Fn::ForEach::Each: [Item, !Ref Stored, {"Loop${Item}": {Value: !Ref Item}}]
  Base64: {Value: !Base64 hi}
  Cidr: {Value: !Select [1, !Cidr [10.0.0.0/16, 2, 8]]}
  Zone: {Value: !Select [1, !GetAZs ""]}
  Default: {Value: !FindInMap [M, a, none, {DefaultValue: d}]}
  Length: {Value: {Fn::Length: !GetAtt Zone.NameServers}}
  Json: {Value: {Fn::ToJsonString: {k: !Ref AWS::Region}}}
  Pinned: {Value: !GetAtt Pinned.Value}
  Version: {Value: !Ref Api.Version}
  Alias: {Value: !Sub "${Api.Alias}!"}
  Included: {Fn::Transform: {Name: AWS::Include, Parameters: {Location: "s3://snippets/value.yaml"}}}
  Chosen: {Value: !If [East, !Join ["+", !Split [",", "a,b"]], never]}
  Absent: {Condition: Never, Value: never}
`))).Outputs
		want := map[string]string{
			"Loopx": "x", "Loopy": "y", "Base64": "aGk=", "Cidr": "10.0.1.0/24", "Zone": "us-east-1b", "Default": "d", "Length": "2",
			"Json": `{"k":"us-east-1"}`, "Pinned": "old", "Version": awssim.ARN("lambda", East, "function:api:1"),
			"Alias": awssim.ARN("lambda", East, "function:api:live!"), "Included": "included", "Chosen": "a+b",
		}
		if !maps.Equal(got, want) {
			t.Errorf("got %v\nwant %v", got, want)
		}
		if memory := b.Function(East, "api").Config["MemorySize"]; memory != 256 {
			t.Errorf("the function has %v MB, not what Globals says", memory)
		}
	})
}

func TestMacroRunsAndGetTemplateFlattens(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		b.EditFunction(East, "macro", func(f *awssim.Function) {
			f.Run = func(_ context.Context, in awssim.Invocation) error {
				request, err := template.ParseJSON(in.Payload)
				request.Get("fragment").Ensure("Outputs", "Added").Set("Value", request.Get("templateParameterValues", "Word"))
				in.Respond(request.Set("status", template.NewString("success")).JSON())
				return err
			}
		})
		b.Stack("macros", East).Deploy(Resources{"M": Plain("AWS::CloudFormation::Macro", `"Name":"Add","FunctionName":"macro"`)})
		outcome := b.Stack("app", East).TryTemplate([]byte("Transform: Add\nParameters: {Word: {Type: String, Default: café}}"))
		b.ExpectText(outcome.Outputs["Added"], "café")

		client, name := cloudformation.NewFromConfig(b.Config(East)), new("app")
		processed, err := client.GetTemplate(context.Background(), &cloudformation.GetTemplateInput{StackName: name, TemplateStage: "Processed"})
		described, describeErr := client.DescribeStacks(context.Background(), &cloudformation.DescribeStacksInput{StackName: name})
		if err != nil || describeErr != nil {
			t.Fatal(err, describeErr)
		}
		b.ExpectText(*processed.TemplateBody, `"Added":{"Value":"caf?"}`)
		b.ExpectText(*described.Stacks[0].Outputs[0].OutputValue, "caf?")
	})
}

func TestCustomResourceWithoutCodeIsAStandIn(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		app := b.Stack("app", East)
		outcome := app.Deploy(Resources{
			"Function": Plain("AWS::Lambda::Function", ""),
			"Theirs":   Plain("Custom::Theirs", `"ServiceToken":{"Fn::GetAtt":["Function","Arn"]}`),
			"User":     Plain("AWS::SNS::Topic", `"DisplayName":{"Fn::GetAtt":["Theirs","Anything"]}`),
		})
		b.ExpectText(fmt.Sprint(outcome.Events), stackdriver.StandInReason)
		app.Delete()
	})
}

func TestDanglingReferencesAreReported(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		producer := func(fifo bool, policy string) stackdriver.Outcome {
			return b.ExpectSuccess(b.Stack("producer", East).TryTemplate(fmt.Appendf(nil,
				"Resources: {Q: {Type: AWS::SQS::Queue, Properties: {FifoQueue: %v}, UpdateReplacePolicy: %s}}\nOutputs: {Arn: {Value: !GetAtt Q.Arn}}", fifo, policy)))
		}
		// Only a consumer whose own text changes reads the output again.
		consumer := func(release string) Resources {
			const read = `{"Fn::GetStackOutput":{"StackName":"producer","Region":"us-east-1","OutputName":"Arn"}}`
			return Resources{"User": Plain("AWS::SNS::Topic", `"DisplayName":`+read+`,"SignatureVersion":`+JSON(release))}
		}
		expect := func(outcome stackdriver.Outcome, want string) {
			t.Helper()
			if got := fmt.Sprint(outcome.Dangling); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		producer(false, "Delete")
		b.Stack("consumer", West).Deploy(consumer("1"))
		second := producer(true, "Retain")
		expect(second, "[]")
		b.Stack("consumer", West).Deploy(consumer("2"))
		expect(producer(false, "Delete"), "[User of stack consumer (us-west-2) names "+second.PhysicalIDs["Q"]+", which has been deleted]")
		expect(b.Stack("consumer", West).Deploy(consumer("3")), "[]")

		pruned := b.EditFunction(East, "app", func(*awssim.Function) {}) + ":1"
		expect(b.Stack("edge", East).Deploy(Resources{"User": Plain("AWS::SNS::Topic", `"DisplayName":`+JSON(pruned))}),
			"[User of stack edge (us-east-1) names "+pruned+", which has been deleted]")
	})
}

func TestANamesakeInAnotherRegionIsNotDangling(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		named := Resources{"Q": Plain("AWS::SQS::Queue", `"QueueName":"jobs"`)}
		b.Stack("app", East).Deploy(named)
		b.Stack("app", West).Deploy(named)
		b.Stack("user", West).Deploy(Resources{"User": Plain("AWS::SNS::Topic", `"DisplayName":`+JSON(awssim.ARN("sqs", East, "jobs")))})
		if got, want := fmt.Sprint(b.Stack("app", East).TryDelete().Dangling), "[User of stack user (us-west-2) names https://sqs.us-east-1.amazonaws.com/123456789012/jobs, which has been deleted]"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestAStackThatIsHalfDeletedIsNotDangling(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		installPuppet(b)
		app := b.Stack("app", East)
		b.ExpectSuccess(app.TryTemplate(fmt.Appendf(nil, `
Resources:
  Q: {Type: AWS::SQS::Queue}
  Slow: {Type: Custom::Puppet, Properties: {ServiceToken: %q, ID: x, Seconds: 60}}
Outputs: {Arn: {Value: !GetAtt Q.Arn}}`, awssim.ARN("lambda", East, "function:puppet"))))
		time.AfterFunc(30*time.Second, func() {
			if dangling := b.Driver.Dangling(); len(dangling) > 0 || states(b, "Q") != "deleted" {
				t.Errorf("the queue is %s, and these dangle: %v", states(b, "Q"), dangling)
			}
		})
		app.Delete()
	})
}

// Each role names its function, which goes first, so every stack passes through a state that would dangle.
func TestStacksDeletedSideBySideAreNotDangling(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		var stacks sync.WaitGroup
		for i := range 30 {
			name := fmt.Sprint("app", i)
			b.Stack(name, East).Deploy(Resources{
				"Role":     Plain("AWS::IAM::Role", `"Description":`+JSON(awssim.ARN("lambda", East, "function:"+name))),
				"Function": Plain("AWS::Lambda::Function", `"FunctionName":`+JSON(name)).After("Role"),
			})
		}
		for i := range 30 {
			stacks.Go(func() {
				if outcome, err := b.Driver.Delete(context.Background(), East, fmt.Sprint("app", i)); err != nil || len(outcome.Dangling) > 0 {
					t.Errorf("these dangle: %v (%v)", outcome.Dangling, err)
				}
			})
		}
		stacks.Wait()
	})
}
