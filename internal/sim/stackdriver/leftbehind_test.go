package stackdriver_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// deploy expects a template, which is given without its first line "Resources:", to succeed.
func deploy(b *Bed, name, resources string) stackdriver.Outcome {
	b.T.Helper()
	return b.ExpectSuccess(try(b, name, resources))
}

func try(b *Bed, name, resources string) stackdriver.Outcome {
	b.T.Helper()
	return b.Stack(name, East).TryTemplate([]byte("Resources:" + resources))
}

func expectEqual(b *Bed, got, want string) {
	b.T.Helper()
	if got != want {
		b.T.Errorf(" got %q\nwant %q", got, want)
	}
}

// leftBehind lists what exists in no stack: by its logical id, or else by its physical id.
func leftBehind(b *Bed) string {
	var all []string
	for _, r := range b.Driver.Existing("") {
		switch r.State {
		case stackdriver.Retained:
			all = append(all, r.LogicalID)
		case stackdriver.Loose:
			all = append(all, r.PhysicalID)
		}
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

// control is the real SDK's client of Cloud Control.
type control struct {
	*Bed
	client *cloudcontrol.Client
}

func newControl(b *Bed) control {
	b.Driver.ServeCloudControl()
	return control{b, cloudcontrol.NewFromConfig(b.Config(East))}
}

// get returns the resource's properties, or the error.
func (c control) get(typeName, identifier string) string {
	out, err := c.client.GetResource(context.Background(), &cloudcontrol.GetResourceInput{TypeName: &typeName, Identifier: &identifier})
	if err != nil {
		return err.Error()
	}
	return *out.ResourceDescription.Properties
}

// delete returns how the request ended, or the error.
func (c control) delete(typeName, identifier string) string {
	ctx := context.Background()
	begun, err := c.client.DeleteResource(ctx, &cloudcontrol.DeleteResourceInput{TypeName: &typeName, Identifier: &identifier})
	if err != nil {
		return err.Error()
	}
	event := begun.ProgressEvent
	expectEqual(c.Bed, string(event.OperationStatus), "IN_PROGRESS")
	for event.OperationStatus == "IN_PROGRESS" {
		time.Sleep(time.Second)
		polled, err := c.client.GetResourceRequestStatus(ctx, &cloudcontrol.GetResourceRequestStatusInput{RequestToken: event.RequestToken})
		if err != nil {
			return err.Error()
		}
		event = polled.ProgressEvent
	}
	return strings.TrimSpace(fmt.Sprint(event.OperationStatus, " ", event.ErrorCode, " ", aws.ToString(event.StatusMessage)))
}

func TestCloudControlGoesByThePrimaryIdentifier(t *testing.T) {
	Run(t, awssim.Options{DeletionTime: time.Minute}, func(b *Bed) {
		c := newControl(b)
		ids := deploy(b, "app", `
  Queue: {Type: AWS::SQS::Queue, DeletionPolicy: Retain, Properties: {DelaySeconds: 7}}
  Policy: {Type: AWS::SQS::QueuePolicy, DeletionPolicy: Retain, Properties: {Queues: [!Ref Queue]}}
  Rule: {Type: AWS::Events::Rule, DeletionPolicy: Retain, Properties: {Name: nightly}}
  Stage: {Type: AWS::ApiGateway::Stage, DeletionPolicy: Retain, Properties: {RestApiId: api, StageName: prod}}
  Acl: {Type: AWS::WAFv2::WebACL, DeletionPolicy: Retain, Properties: {Name: acl, Scope: CLOUDFRONT}}
  Handle: {Type: AWS::CloudFormation::WaitConditionHandle, DeletionPolicy: Retain}`).PhysicalIDs
		b.Stack("app", East).Delete()
		b.SetParameter(awssim.Parameter{Region: East, Name: "/loose", Values: []string{"1"}})
		expectEqual(b, leftBehind(b), "/loose Acl Handle Policy Queue Rule Stage")

		b.ExpectText(c.get("AWS::SQS::Queue", ids["Queue"]), `"DelaySeconds":"7"`, `"QueueUrl":"https://sqs.`)
		began := time.Now()
		b.Later(time.Second, func() { b.ExpectText(c.delete("AWS::SQS::Queue", ids["Queue"]), "ConcurrentOperationException") })
		expectEqual(b, c.delete("AWS::SQS::Queue", ids["Queue"]), "SUCCESS")
		if took := time.Since(began); took < time.Minute {
			t.Errorf("the deletion took %s of virtual time", took)
		}
		b.ExpectText(c.get("AWS::SQS::Queue", ids["Queue"]), "ResourceNotFoundException")
		b.ExpectText(c.delete("AWS::SQS::Queue", ids["Queue"]), "FAILED NotFound")

		b.ExpectText(c.delete("AWS::Events::Rule", ids["Rule"]), "FAILED NotFound")
		expectEqual(b, c.delete("AWS::Events::Rule", awssim.ARN("events", East, "rule/nightly")), "SUCCESS")
		b.ExpectText(c.delete("AWS::ApiGateway::Stage", ids["Stage"]), "FAILED NotFound")
		expectEqual(b, c.delete("AWS::ApiGateway::Stage", "api|prod"), "SUCCESS")
		b.ExpectText(ids["Acl"], "acl|app-Acl-", "|CLOUDFRONT")
		expectEqual(b, c.delete("AWS::WAFv2::WebACL", ids["Acl"]), "SUCCESS")
		expectEqual(b, c.delete("AWS::SSM::Parameter", "/loose"), "SUCCESS")

		const handle = "AWS::CloudFormation::WaitConditionHandle"
		b.ExpectText(c.delete(handle, ids["Handle"]), "UnsupportedActionException")
		b.ExpectText(c.get("AWS::No::Such", "a"), "TypeNotFoundException")
		expectEqual(b, leftBehind(b), "Handle")
		b.ExpectText(fmt.Sprint(b.Driver.In("", West).DeleteByHand(handle, ids["Handle"])), "us-west-2 has no")
		expectEqual(b, fmt.Sprint(b.Driver.In("", East).DeleteByHand(handle, ids["Handle"])), "<nil>")
		expectEqual(b, leftBehind(b), "")
	})
}

func TestCloudControlSurvivesALostReplyAndDeletesWhatIsInUse(t *testing.T) {
	Run(t, awssim.Options{DeletionTime: time.Minute}, func(b *Bed) {
		c := newControl(b)
		topic := deploy(b, "app", "\n  Topic: {Type: AWS::SNS::Topic}\n  User: {Type: AWS::SQS::Queue, Properties: {Tags: [!Ref Topic]}}").PhysicalIDs["Topic"]
		b.Inject(func(awssim.Call) awssim.Fault { b.Inject(nil); return awssim.LoseReply })
		expectEqual(b, c.delete("AWS::SNS::Topic", topic), "SUCCESS")
		b.ExpectText(fmt.Sprint(b.Driver.Dangling()), "User of stack app (us-east-1) names "+topic)

		b.Inject(func(awssim.Call) awssim.Fault { return awssim.Deny })
		b.ExpectText(c.delete("AWS::SNS::Topic", topic), "AccessDeniedException", "cloudformation:DeleteResource")
	})
}

func TestANetworkGoesOnlyAfterWhatIsInIt(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		c := newControl(b)
		ids := deploy(b, "app", `
  Vpc: {Type: AWS::EC2::VPC}
  Subnet: {Type: AWS::EC2::Subnet, DeletionPolicy: Retain, Properties: {VpcId: !Ref Vpc}}`).PhysicalIDs
		b.ExpectText(b.Stack("app", East).TryDelete().Failures(), "Vpc: The VPC", "has dependencies")
		b.ExpectText(c.delete("AWS::EC2::VPC", ids["Vpc"]), "FAILED InvalidRequest", "has dependencies")
		expectEqual(b, c.delete("AWS::EC2::Subnet", ids["Subnet"]), "SUCCESS")
		b.Stack("app", East).Delete()
	})
}

func TestAnEdgeVersionStaysWhileItHasReplicas(t *testing.T) {
	release := func(code string) string {
		return fmt.Sprintf(`
  Function: {Type: AWS::Lambda::Function, Properties: {FunctionName: edge, Code: {ZipFile: %[1]s}}}
  Version%[1]s: {Type: AWS::Lambda::Version, Properties: {FunctionName: !Ref Function}}
  Cdn: {Type: AWS::CloudFront::Distribution, Properties: {DistributionConfig: {LambdaFunctionARN: !Ref Version%[1]s}}}`, code)
	}
	Run(t, awssim.Options{}, func(b *Bed) {
		c := newControl(b)
		b.Driver.ReplicaTime = time.Hour
		first := deploy(b, "app", release("A")).PhysicalIDs["VersionA"]
		second := try(b, "app", release("B"))
		b.ExpectText(second.Status+" "+second.Failures(), "UPDATE_COMPLETE VersionA: Lambda was unable to delete "+first)
		b.ExpectText(c.delete("AWS::Lambda::Version", first), "FAILED", "because it is a replicated function")

		time.Sleep(time.Hour)
		expectEqual(b, leftBehind(b), "VersionA")
		expectEqual(b, c.delete("AWS::Lambda::Version", first), "SUCCESS")
		expectEqual(b, fmt.Sprint(b.VersionNumbers(East, "edge")), "[2]")

		expectEqual(b, b.Stack("app", East).TryDelete().Status, "DELETE_FAILED")
		time.Sleep(time.Hour)
		b.Stack("app", East).Delete()
		expectEqual(b, leftBehind(b), "")
	})
}

func TestRetainKeepsTheNewCopyOfARollback(t *testing.T) {
	queue := func(name string) string {
		return "\n  Queue: {Type: AWS::SQS::Queue, UpdateReplacePolicy: Retain, Properties: {QueueName: " + name + "}}"
	}
	Run(t, awssim.Options{}, func(b *Bed) {
		deploy(b, "app", queue("old"))
		b.ExpectRollback(try(b, "app", queue("new")+"\n  Failure: {Type: Test::Failure, DependsOn: Queue}"))
		expectEqual(b, leftBehind(b), "Queue")
		b.ExpectText(strings.Join(eventsOf(b, "app"), "\n"), "Queue DELETE_SKIPPED https://sqs.us-east-1.amazonaws.com/123456789012/new")
		b.ExpectRollback(try(b, "app", queue("new")), "new already exists")
	})
}
