package deployapi_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// wiretap keeps the body of the last reply. Go's SDK can't tell a missing member from an empty one, but the SAM CLI's can.
type wiretap struct {
	cloud http.RoundTripper
	body  []byte
}

func (w *wiretap) Do(req *http.Request) (*http.Response, error) {
	resp, err := w.cloud.RoundTrip(req)
	if err == nil {
		w.body, err = io.ReadAll(resp.Body)
		resp.Body = io.NopCloser(bytes.NewReader(w.body))
	}
	return resp, err
}

func (c client) describedOnTheWire() string {
	tap := &wiretap{cloud: c.Cloud}
	_, err := c.DescribeStacks(c.ctx, &cloudformation.DescribeStacksInput{StackName: app}, func(o *cloudformation.Options) { o.HTTPClient = tap })
	c.check(err)
	return string(tap.body)
}

func TestWhatTheSAMCLIReadsOfAStack(t *testing.T) {
	run(t, func(c client) {
		set, err := c.CreateChangeSet(c.ctx, &cloudformation.CreateChangeSetInput{
			StackName: app, ChangeSetName: new("first"), ChangeSetType: "CREATE", TemplateBody: new("Resources: {Q: {Type: AWS::SQS::Queue}}"),
			Tags: []types.Tag{{Key: new("ManagedStackSource"), Value: new("AwsSamCli")}},
		})
		c.check(err)
		c.ExpectText(c.describedOnTheWire(), "<Tags></Tags>", "<EnableTerminationProtection>false<")
		// "sam deploy" follows the events that come after the newest.
		logged, err := c.DescribeStackEvents(c.ctx, &cloudformation.DescribeStackEventsInput{StackName: app})
		if err != nil || len(logged.StackEvents) != 1 || logged.StackEvents[0].ResourceStatus != "REVIEW_IN_PROGRESS" || logged.StackEvents[0].Timestamp == nil {
			t.Fatalf("the stack in review has the events %+v (%v)", logged, err)
		}

		_, err = c.ExecuteChangeSet(c.ctx, &cloudformation.ExecuteChangeSetInput{ChangeSetName: set.Id})
		c.ends("CREATE_COMPLETE", err)
		_, err = c.UpdateTerminationProtection(c.ctx, &cloudformation.UpdateTerminationProtectionInput{StackName: app, EnableTerminationProtection: new(true)})
		c.check(err)
		c.ExpectText(c.describedOnTheWire(), "<Tags><member><Key>ManagedStackSource</Key><Value>AwsSamCli</Value></member></Tags>", "<EnableTerminationProtection>true<")
		c.ExpectText(fmt.Sprint(c.delete()), "TerminationProtection is enabled")
	})
}

const samProducer = `Transform: AWS::Serverless-2016-10-31
Resources:
  Common: {Type: AWS::Serverless::LayerVersion, Properties: {ContentUri: "s3://code/one"}}
  Fn: {Type: AWS::Serverless::Function, Properties: {FunctionName: fn, InlineCode: a, AutoPublishAlias: live}}
  Newest: {Type: AWS::Lambda::Alias, Properties: {FunctionName: !Ref Fn, Name: newest, FunctionVersion: $LATEST}}
Outputs:
  Layer: {Value: !Ref Common, Export: {Name: layer}}
  Version: {Value: !GetAtt Fn.Version.Version}
`

func TestASAMStackHasBothStagesAndItsAliases(t *testing.T) {
	run(t, func(c client) {
		c.deploy(samProducer, nil)
		c.ExpectText(c.describedOnTheWire(), "<OutputKey>Version</OutputKey><OutputValue>1<", ":layer:Common:1<")
		for stage, want := range map[types.TemplateStage]string{"Original": samProducer, "Processed": `"Type":"AWS::Lambda::LayerVersion"`, "": `"Type":"AWS::Lambda::LayerVersion"`} {
			stored, err := c.GetTemplate(c.ctx, &cloudformation.GetTemplateInput{StackName: app, TemplateStage: stage})
			c.check(err)
			c.ExpectText(*stored.TemplateBody, want)
		}
		for name, want := range map[string]string{"live": "1", "newest": "$LATEST"} {
			alias, err := lambda.NewFromConfig(c.Config(East)).GetAlias(c.ctx, &lambda.GetAliasInput{FunctionName: new("fn"), Name: &name})
			if c.check(err); *alias.FunctionVersion != want {
				t.Errorf("%s is on %s, want %s", name, *alias.FunctionVersion, want)
			}
		}
	})
}

func TestAnImportedSAMLayerCannotChange(t *testing.T) {
	for _, use := range []string{"Layers: [!ImportValue layer]", "Events: {E: {Type: SQS, Properties: {Queue: !ImportValue layer}}}", "Policies: [!ImportValue layer]"} {
		run(t, func(c client) {
			c.deploy(samProducer, nil)
			c.ExpectSuccess(c.Stack("consumer", East).TryTemplate([]byte(
				"Transform: AWS::Serverless-2016-10-31\nResources: {Fn: {Type: AWS::Serverless::Function, Properties: {InlineCode: a, " + use + "}}}")))
			c.ExpectRollback(c.Stack(*app, East).TryTemplate([]byte(strings.Replace(samProducer, "code/one", "code/two", 1))), "export layer", "in use by consumer")
		})
	}
}

func TestAStandInsAttributeHasItsShapeOrIsBlamed(t *testing.T) {
	hostOf := func(attribute string) []byte {
		return []byte("Resources: {Url: {Type: AWS::Lambda::Url}}\nOutputs: {Host: {Value: !Select [2, !Split [/, !GetAtt Url." + attribute + "]]}}")
	}
	run(t, func(c client) {
		c.ExpectText(c.ExpectSuccess(c.Stack(*app, East).TryTemplate(hostOf("FunctionUrl"))).Outputs["Host"], ".lambda-url.us-east-1.on.aws")
		c.ExpectRollback(c.Stack(*app, East).TryTemplate(hostOf("Other")), "The sandbox is the likely cause", "Url.Other as ")
	})
}
