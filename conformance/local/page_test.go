//go:build conformance

// These tests follow docs/local.md: the real AWS CLI and CDK CLI deploy to what "make sandbox" serves.
package local_test

import (
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/conformance/internal/sandbox"
	"github.com/cfnhandlers/cfnhandlers/conformance/internal/tools"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

func expectText(t *testing.T, text string, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			t.Fatalf("%q is missing from:\n%s", fragment, text)
		}
	}
}

func TestATemplateDeploysAndAMistakeIsShown(t *testing.T) {
	u := newUser(t)
	u.follow("Deploy a template")
	expectText(t, u.readOperation(), "orders/Exports", "No live resource names a deleted one")
	expectText(t, u.readOperation(), "shop/Imports", "No live resource names a deleted one")
	expectText(t, u.run("aws cloudformation describe-stacks --stack-name shop --region eu-west-1"), "arn:aws:sqs:us-east-1:123456789012:orders-Orders-")

	u.follow("See what a mistake breaks")
	expectText(t, u.readUntil("DANGLING: SendOrders of stack shop (eu-west-1) names https://sqs.us-east-1.amazonaws.com/123456789012/orders-Orders-"), "held by stack shop", "DELETE_FAILED")
}

func TestACallThatIsNotSimulatedIsNamed(t *testing.T) {
	u := newUser(t)
	expectText(t, u.run("! aws ec2 describe-availability-zones"), "the simulator has no ec2 DescribeAvailabilityZones")
	expectText(t, u.readUntil("Not simulated"), "ec2 DescribeAvailabilityZones")
}

func TestTheCDKExampleDeploysChangesAndIsDestroyed(t *testing.T) {
	const (
		profiles = "aws eks list-fargate-profiles --cluster-name prod --query 'length(fargateProfileNames)'"
		exports  = "aws ssm get-parameters-by-path --path /cdk/exports/platform --query 'length(Parameters)'"
	)
	u := newUser(t)
	u.follow("Deploy a CDK app")
	expectText(t, u.run("cd examples/cdk; npx cdk diff"), "Number of stacks with differences: 0")
	expectText(t, u.run("aws lambda list-aliases --function-name app-checkout --region us-west-2"), `"FunctionVersion": "2"`)
	expectText(t, u.run("aws lambda get-function --function-name app-checkout:2 --region us-west-2"), `"CURRENCY": "CHF"`, `"QUEUE_URL": "https://sqs.us-east-1.amazonaws.com/123456789012/platform-Orders`)
	expectText(t, u.run(profiles+"; "+exports), "1\n1\n")

	u.dir += "/examples/cdk"
	u.follow("Clean up")
	expectText(t, u.run(profiles+"; "+exports), "0\n0\n")
}

func TestAnAdoptionIsRehearsed(t *testing.T) {
	u := newUser(t)
	u.dir += "/examples/cdk"
	u.env = append(u.env, "NODE_PATH="+tools.NodeModules(t))
	app := "node " + tools.Path(t, "conformance/adoption/testdata/app.js") + " aws-cdk-lib plain "
	u.run(`npx cdk deploy --all --app "` + app + `2"`)
	expectText(t, u.run("cfnh refs --region us-west-2"), "held", "consumer")

	// The hold is the one that the stand-in for CDK's reader made.
	u.run(`! npx cdk deploy --exclusively producer --app "cfnh adopt -- ` + app + `1"`)
	expectText(t, u.readUntil("UPDATE_ROLLBACK_COMPLETE"), "Stand-in", "held by stack consumer (us-west-2)")

	u.run(`npx cdk deploy --all --app "cfnh adopt --keep-used -- ` + app + `1"`)
	u.run(`npx cdk destroy --all --force --app cdk.out`)
	expectText(t, u.run("aws ssm get-parameters-by-path --path /cdk/exports/consumer --region us-west-2 --query 'length(Parameters)'"), "0\n")
}
