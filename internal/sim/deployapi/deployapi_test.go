package deployapi_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/deployapi"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// client is the real SDK, working on the stack "app".
type client struct {
	*cloudformation.Client
	*Bed
	api *deployapi.API
	ctx context.Context
}

var app = new("app")

func run(t *testing.T, story func(client)) {
	t.Helper()
	Run(t, awssim.Options{NoQuotas: true}, func(b *Bed) {
		c := client{cloudformation.NewFromConfig(b.Config(East)), b, deployapi.New(context.Background(), b.Driver), context.Background()}
		story(c)
		c.api.Wait()
	})
}

func (c client) check(err error) {
	c.T.Helper()
	if err != nil {
		c.T.Fatalf("%v", err)
	}
}

// ends expects that a call succeeded, and that the stack then comes to rest in a status.
func (c client) ends(status string, err error) {
	c.T.Helper()
	c.api.Wait()
	stack, found := c.FindStack(East, *app)
	if !found {
		stack.Status = "DELETE_COMPLETE"
	}
	if err != nil || stack.Status != status {
		c.T.Fatalf("the stack is in %s (%v), want %s", stack.Status, err, status)
	}
}

func (c client) create(resources Resources, rollbackOff bool) error {
	_, err := c.CreateStack(c.ctx, &cloudformation.CreateStackInput{StackName: app, TemplateBody: new(string(resources.Template())), DisableRollback: &rollbackOff})
	return err
}

func (c client) update(resources Resources, rollbackOff bool) error {
	_, err := c.UpdateStack(c.ctx, &cloudformation.UpdateStackInput{StackName: app, TemplateBody: new(string(resources.Template())), DisableRollback: &rollbackOff})
	return err
}

func (c client) delete(retain ...string) error {
	_, err := c.DeleteStack(c.ctx, &cloudformation.DeleteStackInput{StackName: app, RetainResources: retain})
	return err
}

func (c client) expectValue(want string) {
	c.T.Helper()
	if got, _ := c.Resolve(East, "/cdk/exports/a"); got != want {
		c.T.Errorf("the export is %q, want %q", got, want)
	}
}

// deploy makes the calls of "aws cloudformation deploy", and returns the change set.
func (c client) deploy(template string, overrides map[string]string) *cloudformation.DescribeChangeSetOutput {
	c.T.Helper()
	stack := &cloudformation.DescribeStacksInput{StackName: app}
	in := &cloudformation.CreateChangeSetInput{StackName: app, ChangeSetName: new("deploy-" + c.NewID()), ChangeSetType: "CREATE", TemplateBody: &template}
	if _, err := c.DescribeStacks(c.ctx, stack); err == nil {
		in.ChangeSetType = "UPDATE"
		summary, err := c.GetTemplateSummary(c.ctx, &cloudformation.GetTemplateSummaryInput{StackName: app})
		c.check(err)
		for _, declared := range summary.Parameters {
			if _, overridden := overrides[*declared.ParameterKey]; !overridden {
				in.Parameters = append(in.Parameters, types.Parameter{ParameterKey: declared.ParameterKey, UsePreviousValue: new(true)})
			}
		}
	}
	for key, value := range overrides {
		in.Parameters = append(in.Parameters, types.Parameter{ParameterKey: &key, ParameterValue: &value})
	}
	created, err := c.CreateChangeSet(c.ctx, in)
	c.check(err)
	set, err := c.DescribeChangeSet(c.ctx, &cloudformation.DescribeChangeSetInput{StackName: app, ChangeSetName: created.Id})
	c.check(err)
	if set.Status != "CREATE_COMPLETE" {
		return set
	}
	_, err = c.ExecuteChangeSet(c.ctx, &cloudformation.ExecuteChangeSetInput{StackName: app, ChangeSetName: created.Id})
	c.check(err)
	if in.ChangeSetType == "CREATE" {
		c.check(cloudformation.NewStackCreateCompleteWaiter(c.Client).Wait(c.ctx, stack, time.Hour))
	} else {
		c.check(cloudformation.NewStackUpdateCompleteWaiter(c.Client).Wait(c.ctx, stack, time.Hour))
	}
	return set
}

func TestTheSDKDeploysAPlainTemplateThroughChangeSets(t *testing.T) {
	const template = `
Parameters:
  Secret: {Type: String, NoEcho: true}
  Fifo: {Type: String, Default: "false"}
Resources:
  Queue: {Type: AWS::SQS::Queue, Properties: {FifoQueue: !Ref Fifo}}
  Exports:
    Type: Custom::CrossRegionExportWriter
    Properties:
      ServiceToken: !ImportValue cfnhandlers-ExportWriter
      WriterProps: {exports: {/cdk/exports/a: !Sub "${Secret} ${Fifo}"}}
`
	run(t, func(c client) {
		expectChanges := func(set *cloudformation.DescribeChangeSetOutput, want string) {
			t.Helper()
			var got []string
			for _, change := range set.Changes {
				r := change.ResourceChange
				got = append(got, strings.TrimSpace(fmt.Sprint(r.Action, " ", *r.LogicalResourceId, " ", r.Replacement)))
			}
			if strings.Join(got, ", ") != want {
				t.Errorf("the changes are %q, want %q", got, want)
			}
		}
		expectChanges(c.deploy(template, map[string]string{"Secret": "kept"}), "Add Exports, Add Queue")
		c.expectValue("kept false")
		expectChanges(c.deploy(template, map[string]string{"Fifo": "true"}), "Modify Exports False, Modify Queue True")
		c.expectValue("kept true")
		c.ExpectText(aws.ToString(c.deploy(template, nil).StatusReason), "didn't contain changes")
		c.ends("DELETE_COMPLETE", c.delete())
		c.expectValue("")
	})
}

func exporting(value string) Resources {
	return Resources{"Exports": Custom(ExportWriter, `"WriterProps":{"exports":{"/cdk/exports/a":"`+value+`"}}`)}
}

func TestRollbackOnOffAndCancelled(t *testing.T) {
	run(t, func(c client) {
		c.ends("CREATE_FAILED", c.create(exporting("1").ThenFail(), true))
		c.ends("UPDATE_COMPLETE", c.update(exporting("1"), true))

		c.ends("UPDATE_ROLLBACK_COMPLETE", c.update(exporting("2").ThenFail(), false))
		c.expectValue("1")

		c.ends("UPDATE_FAILED", c.update(exporting("3").ThenFail(), true))
		c.expectValue("3")
		_, err := c.RollbackStack(c.ctx, &cloudformation.RollbackStackInput{StackName: app})
		c.ends("UPDATE_ROLLBACK_COMPLETE", err)
		c.expectValue("1")

		began := time.Now()
		if err = c.update(exporting("4").FailAt(3000), false); err == nil {
			_, err = c.CancelUpdateStack(c.ctx, &cloudformation.CancelUpdateStackInput{StackName: app})
		}
		c.ends("UPDATE_ROLLBACK_COMPLETE", err)
		if waited := time.Since(began); waited > 1000*time.Second {
			t.Errorf("the cancelled update went on for %s of virtual time", waited)
		}
	})
}

func TestAFailedRollbackIsContinuedAndAFailedDeleteRetains(t *testing.T) {
	run(t, func(c client) {
		c.ends("CREATE_COMPLETE", c.create(exporting("1"), false))
		c.DeleteFunction(East, string(ExportWriter))
		c.ends("UPDATE_ROLLBACK_FAILED", c.update(exporting("2"), false))

		resume := &cloudformation.ContinueUpdateRollbackInput{StackName: app}
		_, err := c.ContinueUpdateRollback(c.ctx, resume)
		c.ends("UPDATE_ROLLBACK_FAILED", err)
		resume.ResourcesToSkip = []string{"Exports"}
		_, err = c.ContinueUpdateRollback(c.ctx, resume)
		c.ends("UPDATE_ROLLBACK_COMPLETE", err)

		c.ExpectText(fmt.Sprint(c.delete("Exports")), "only when the stack is in DELETE_FAILED")
		c.ends("DELETE_FAILED", c.delete())
		c.ends("DELETE_COMPLETE", c.delete("Exports"))
		c.expectValue("1")
	})
}

func TestWhatCloudFormationRefusesLeavesNoStack(t *testing.T) {
	const queue = "Resources: {Q: {Type: AWS::SQS::Queue}}\n"
	run(t, func(c client) {
		for want, in := range map[string]cloudformation.CreateStackInput{
			"Template format error":        {TemplateBody: new("Resources: [")},
			"At least one Resources":       {TemplateBody: new("Resources: [a]")},
			"upload the template to S3":    {TemplateBody: new(queue + strings.Repeat("#", 51200))},
			"Either Template URL":          {},
			"must match":                   {TemplateBody: new(queue), StackName: new("no_underscores")},
			"parameter P must have":        {TemplateBody: new(queue + "Parameters: {P: {Type: String}}")},
			"[Typo] do not exist":          {TemplateBody: new(queue), Parameters: []types.Parameter{{ParameterKey: new("Typo")}}},
			"no transform named":           {TemplateBody: new(queue + "Transform: Missing")},
			"[cfnhandlers] already exists": {TemplateBody: new(queue), StackName: new("cfnhandlers")},
		} {
			if in.StackName == nil {
				in.StackName = app
			}
			_, err := c.CreateStack(c.ctx, &in)
			c.ExpectText(fmt.Sprint(err), want)
		}
		if stacks := c.LiveStacks(East); len(stacks) != 1 {
			t.Errorf("the region has %d stacks, want only the provider's", len(stacks))
		}
		c.ExpectText(fmt.Sprint(c.update(exporting("1"), false)), "does not exist")
		c.ends("CREATE_COMPLETE", c.create(exporting("1"), false))
		c.ExpectText(fmt.Sprint(c.update(exporting("1"), false)), "No updates are to be performed")
	})
}
