package stackdriver_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

const abroad = "222222222222"

func publishing(outputs string) string {
	return "\n  Handle: {Type: AWS::CloudFormation::WaitConditionHandle}\nOutputs: {" + outputs + "}"
}

// reading is a consumer whose text changes with its release.
func reading(output string, release int) string {
	return fmt.Sprintf("\n  User: {Type: AWS::SNS::Topic, Properties: {SignatureVersion: %d, DisplayName: {Fn::GetStackOutput: {StackName: producer, OutputName: %s}}}}", release, output)
}

func valueRead(b *Bed) string {
	for _, r := range b.Driver.Inventory() {
		if r.LogicalID == "User" && r.State == stackdriver.Live {
			return r.Properties.Get("DisplayName").Str()
		}
	}
	return ""
}

func TestWhenAnOutputIsReadAgain(t *testing.T) {
	for onlyNew, afterAnotherChange := range map[bool]string{false: "2", true: "1"} {
		Run(t, awssim.Options{}, func(b *Bed) {
			b.Driver.OnlyNewOutputsAreRead = onlyNew
			deploy(b, "producer", publishing("A: {Value: 1}"))
			deploy(b, "consumer", reading("A", 1))
			deploy(b, "producer", publishing("A: {Value: 2}, B: {Value: 3}"))
			deploy(b, "consumer", reading("A", 1)+"\nMetadata: {Alone: is no update}")
			expectEqual(b, valueRead(b), "1")
			deploy(b, "consumer", reading("A", 2))
			expectEqual(b, valueRead(b), afterAnotherChange)
			deploy(b, "consumer", reading("B", 2))
			expectEqual(b, valueRead(b), "3")
		})
	}
}

func TestWhetherARollbackReadsAnOutputAgain(t *testing.T) {
	for name, c := range map[string]struct {
		readsAgain    bool
		outputs, want string
	}{
		"changed, not read": {false, "A: {Value: 2}, ", "UPDATE_ROLLBACK_COMPLETE 1"},
		"changed and read":  {true, "A: {Value: 2}, ", "UPDATE_ROLLBACK_COMPLETE 2"},
		"gone, not read":    {false, "", "UPDATE_ROLLBACK_COMPLETE 1"},
		"gone and read":     {true, "", "UPDATE_ROLLBACK_FAILED 3"},
	} {
		Run(t, awssim.Options{}, func(b *Bed) {
			b.Driver.RollbackReadsOutputs = c.readsAgain
			deploy(b, "producer", publishing("A: {Value: 1}"))
			deploy(b, "consumer", reading("A", 1))
			deploy(b, "producer", publishing(c.outputs+"B: {Value: 3}"))
			if unreadable := b.Driver.Unreadable(); (len(unreadable) == 1) != (c.outputs == "") {
				t.Errorf("%s: these are unreadable: %v", name, unreadable)
			}
			status := try(b, "consumer", reading("B", 1)+"\n  Failure: {Type: Test::Failure, DependsOn: User}").Status
			if got := status + " " + valueRead(b); got != c.want {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		})
	}
}

func TestAnotherAccountReadsThroughARoleThatTrustsItAndMayDescribe(t *testing.T) {
	const (
		executionRole = "arn:aws:iam::" + abroad + ":role/exec"
		producer      = `
  Queue: {Type: AWS::SQS::Queue}
  Role:
    Type: AWS::IAM::Role
    Properties:
      RoleName: reader
      AssumeRolePolicyDocument: {Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {AWS: "` + executionRole + `"}}]}
  Policy:
    Type: AWS::IAM::Policy
    Properties:
      Roles: [!Ref Role]
      PolicyDocument: {Statement: [{Effect: Allow, Action: "cloudformation:DescribeStacks", Resource: "arn:aws:cloudformation:us-east-1:*:stack/producer/*"}]}
Outputs: {A: {Value: !GetAtt Queue.Arn}}`
	)
	through := "A, Region: us-east-1, RoleArn: " + JSON(awssim.ARN("iam", "", "role/reader"))
	for name, c := range map[string]struct{ old, new, argument, want string }{
		"granted":         {"", "", through, ""},
		"no RoleArn":      {"", "", "A, Region: us-east-1", "nothing found for output A of stack producer"},
		"no such role":    {"RoleName: reader", "RoleName: other", through, "does not exist"},
		"not trusted":     {"role/exec", "role/other", through, "does not trust"},
		"no policy":       {"Roles: [!Ref Role]", "Roles: []", through, "not authorized to perform: cloudformation:DescribeStacks"},
		"another's stack": {"stack/producer", "stack/other", through, "not authorized to perform: cloudformation:DescribeStacks"},
	} {
		Run(t, awssim.Options{}, func(b *Bed) {
			queue := deploy(b, "producer", strings.Replace(producer, c.old, c.new, 1)).Outputs["A"]
			consumer := stackdriver.Deployment{Name: "consumer", Account: abroad, Region: West, RoleARN: executionRole, Template: []byte("Resources:" + reading(c.argument, 1))}
			outcome, err := b.Driver.Deploy(context.Background(), consumer)
			if got := outcome.Failures(); err != nil || (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
				t.Fatalf("%s: got %q (%v), want %q", name, got, err, c.want)
			}
			if c.want == "" {
				expectEqual(b, valueRead(b), queue)
				b.ExpectText(outcome.StackID, ":us-west-2:"+abroad+":")
				b.ExpectText(fmt.Sprint(b.Stack("producer", East).TryDelete().Dangling), "User of stack consumer (us-west-2) names https://sqs.us-east-1.")
			}
		})
	}
}

func TestWhereAnOutputMayBeRead(t *testing.T) {
	const read = "{Fn::GetStackOutput: {StackName: producer, OutputName: A}}"
	inProperty := func(value string) string {
		return "Resources: {R: {Type: AWS::SNS::Topic, Properties: {DisplayName: " + value + "}}}"
	}
	// The two answers are those of AWS's reference, and of OutputsReadAnywhere.
	for text, want := range map[string]string{
		inProperty("!Join ['', [" + read + "]]"):                   "true true",
		inProperty("!Sub ['${A}', {A: " + read + "}]"):             "false true",
		inProperty("{Fn::Base64: " + read + "}"):                   "false true",
		"Outputs: {A: {Value: " + read + "}}":                      "false true",
		inProperty("{Fn::ImportValue: " + read + "}"):              "false false",
		"Conditions: {C: !Equals [a, " + read + "]}":               "false false",
		inProperty("{Fn::GetStackOutput: {StackName: no-output}}"): "false false",
	} {
		Run(t, awssim.Options{}, func(b *Bed) {
			accepted := func(anywhere bool) bool {
				b.Driver.OutputsReadAnywhere = anywhere
				_, err := b.Driver.Prepare(stackdriver.Deployment{Name: "app", Region: East, Template: []byte(text)})
				return err == nil
			}
			if got := fmt.Sprint(accepted(false), accepted(true)); got != want {
				t.Errorf("%s is accepted: %s, want %s", text, got, want)
			}
		})
	}
}

// The queue is deleted behind its stack's back, since CloudFormation guards an export and the writer a parameter.
func TestEveryKindOfReferenceCanDangle(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		queue := deploy(b, "producer", `
  Queue: {Type: AWS::SQS::Queue}
  Parameter: {Type: AWS::SSM::Parameter, Properties: {Name: /queue, Value: !GetAtt Queue.Arn}}
Outputs: {A: {Value: !GetAtt Queue.Arn, Export: {Name: queue}}}`).PhysicalIDs["Queue"]
		deploy(b, "consumer", `
  ByExport: {Type: AWS::SNS::Topic, Properties: {DisplayName: !ImportValue queue}}
  ByParameter: {Type: AWS::SNS::Topic, Properties: {DisplayName: "{{resolve:ssm:/queue}}"}}`+reading("A", 1))
		expectEqual(b, fmt.Sprint(b.Driver.Dangling(), b.Driver.In("", East).DeleteByHand("AWS::SQS::Queue", queue)), "[] <nil>")
		b.ExpectText(fmt.Sprint(b.Driver.Dangling()), "ByExport of stack consumer", "ByParameter of stack consumer", "User of stack consumer", "Outputs.A of stack producer")
	})
}
