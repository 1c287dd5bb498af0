package deployapi_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

const (
	withTopic = "Resources:\n  Topic: {Type: AWS::SNS::Topic}\n"
	withTable = withTopic + "  Table: {Type: AWS::DynamoDB::Table, DeletionPolicy: Retain, Properties: {TableName: orders}}\n"
)

// whereIsTheTable returns the stack, logical id and state of each table.
func (c client) whereIsTheTable() (places string) {
	for _, r := range c.Driver.Inventory() {
		if r.Type == "AWS::DynamoDB::Table" {
			places += fmt.Sprintf("[%s %s %s]", r.Stack, r.LogicalID, r.State)
		}
	}
	return places
}

func TestARefactorMovesAResourceAndChangesNothingElse(t *testing.T) {
	run(t, func(c client) {
		c.deploy(withTable, nil)
		refactor := func(destination string) string {
			created, err := c.CreateStackRefactor(c.ctx, &cloudformation.CreateStackRefactorInput{
				EnableStackCreation: new(true),
				StackDefinitions:    []types.StackDefinition{{StackName: app, TemplateBody: new(withTopic)}, {StackName: new("data"), TemplateBody: &destination}},
				ResourceMappings: []types.ResourceMapping{{
					Source:      &types.ResourceLocation{StackName: app, LogicalResourceId: new("Table")},
					Destination: &types.ResourceLocation{StackName: new("data"), LogicalResourceId: new("Moved")},
				}},
			})
			c.check(err)
			_, refusal := c.ExecuteStackRefactor(c.ctx, &cloudformation.ExecuteStackRefactorInput{StackRefactorId: created.StackRefactorId})
			described, err := c.DescribeStackRefactor(c.ctx, &cloudformation.DescribeStackRefactorInput{StackRefactorId: created.StackRefactorId})
			c.check(err)
			return fmt.Sprint(refusal == nil, " ", described.ExecutionStatus, " ", aws.ToString(described.StatusReason), c.whereIsTheTable())
		}
		const moved = "Resources:\n  Moved: {Type: AWS::DynamoDB::Table, Properties: {TableName: orders}}\n"
		c.ExpectText(refactor(strings.Replace(moved, "orders", "other", 1)), "false UNAVAILABLE", "not permitted during refactor operations: Modify", "[app Table live]")
		c.ExpectText(refactor(moved+"  Extra: {Type: AWS::SQS::Queue}"), "false UNAVAILABLE", "Add (Extra of stack data)")
		c.ExpectText(refactor(moved), "true EXECUTE_COMPLETE [data Moved live]")
		c.ExpectText(aws.ToString(c.deploy(withTopic, nil).StatusReason), "didn't contain changes")
	})
}

func TestAnImportTakesInWhatWasRetained(t *testing.T) {
	run(t, func(c client) {
		importing := func(text, tableName string) error {
			set, err := c.CreateChangeSet(c.ctx, &cloudformation.CreateChangeSetInput{
				StackName: app, ChangeSetName: new("import"), ChangeSetType: "IMPORT", TemplateBody: &text,
				ResourcesToImport: []types.ResourceToImport{{
					LogicalResourceId: new("Table"), ResourceType: new("AWS::DynamoDB::Table"), ResourceIdentifier: map[string]string{"TableName": tableName},
				}},
			})
			if err == nil {
				_, err = c.ExecuteChangeSet(c.ctx, &cloudformation.ExecuteChangeSetInput{ChangeSetName: set.Id})
			}
			return err
		}
		summary, err := c.GetTemplateSummary(c.ctx, &cloudformation.GetTemplateSummaryInput{TemplateBody: new(withTable)})
		c.check(err)
		table := summary.ResourceIdentifierSummaries[1]
		c.ExpectText(fmt.Sprint(*table.ResourceType, table.LogicalResourceIds, table.ResourceIdentifiers), "AWS::DynamoDB::Table[Table] [TableName]")

		c.deploy(withTopic, nil)
		c.ExpectSuccess(c.Stack("first", East).TryTemplate([]byte(withTable)))
		c.ExpectText(fmt.Sprint(importing(withTable, "orders")), "orders already exists in stack first")
		c.Stack("first", East).Delete()
		c.ExpectText(fmt.Sprint(importing(withTable, "other")), "'other' was not found")
		c.ExpectText(fmt.Sprint(importing(strings.Replace(withTable, "DeletionPolicy: Retain, ", "", 1), "orders")), "must have DeletionPolicy")
		c.ExpectText(fmt.Sprint(importing(withTable+"  Extra: {Type: AWS::SQS::Queue}", "orders")), "modified resources [Extra]")

		c.ends("IMPORT_COMPLETE", importing(withTable, "orders"))
		if got := c.whereIsTheTable(); got != "[app Table live]" {
			t.Errorf("the table is %s", got)
		}
		c.ExpectText(aws.ToString(c.deploy(withTable, nil).StatusReason), "didn't contain changes")
	})
}

func TestAStackInExpressModeIsOnlyDeployedAgain(t *testing.T) {
	run(t, func(c client) {
		express := func(resources Resources) error {
			_, err := c.UpdateStack(c.ctx, &cloudformation.UpdateStackInput{
				StackName: app, TemplateBody: new(string(resources.Template())), DeploymentConfig: &types.DeploymentConfig{Mode: "EXPRESS"},
			})
			return err
		}
		c.ends("CREATE_COMPLETE", c.create(exporting("1"), false))
		c.ExpectText(c.describedOnTheWire(), "<DeploymentConfig><Mode>STANDARD</Mode>")
		c.ends("UPDATE_FAILED", express(exporting("2").ThenFail()))
		c.ExpectText(c.describedOnTheWire(), "<DeploymentConfig><Mode>EXPRESS</Mode><DisableRollback>true<")
		_, err := c.RollbackStack(c.ctx, &cloudformation.RollbackStackInput{StackName: app})
		c.ExpectText(fmt.Sprint(err), "EXPRESS mode")
		c.ends("UPDATE_COMPLETE", express(exporting("2")))
	})
}

func TestResourcesArePagedAndTellWhenTheyLastChanged(t *testing.T) {
	topics := func(firstName string) Resources {
		all := Resources{}
		for i := range 120 {
			all[fmt.Sprint("T", i)] = Plain("AWS::SNS::Topic", "")
		}
		all["T0"] = Plain("AWS::SNS::Topic", `"TopicName":`+JSON(firstName))
		return all
	}
	run(t, func(c client) {
		created := time.Now()
		c.ends("CREATE_COMPLETE", c.create(topics("a"), false))
		time.Sleep(time.Hour)
		c.ends("UPDATE_COMPLETE", c.update(topics("b"), false))

		ages := map[time.Duration]int{}
		pages := cloudformation.NewListStackResourcesPaginator(c.Client, &cloudformation.ListStackResourcesInput{StackName: app})
		for _, size := range []int{100, 20} {
			page, err := pages.NextPage(c.ctx)
			if c.check(err); len(page.StackResourceSummaries) != size {
				t.Errorf("a page has %d resources, want %d", len(page.StackResourceSummaries), size)
			}
			for _, r := range page.StackResourceSummaries {
				ages[r.LastUpdatedTimestamp.Sub(created).Round(time.Minute)]++
			}
		}
		described, err := c.DescribeStacks(c.ctx, &cloudformation.DescribeStacksInput{StackName: app})
		c.check(err)
		stack := described.Stacks[0]
		c.ExpectText(fmt.Sprint(ages, " ", stack.LastUpdatedTime.Sub(*stack.CreationTime).Round(time.Minute)), "map[0s:119 1h0m0s:1] 1h0m0s")
	})
}
