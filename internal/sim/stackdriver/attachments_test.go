package stackdriver_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// eventsOf returns each event's logical id, status and physical id as the SDK gets them, oldest first.
func eventsOf(b *Bed, stack string) (events []string) {
	b.T.Helper()
	out, err := cloudformation.NewFromConfig(b.Config(East)).DescribeStackEvents(context.Background(), &cloudformation.DescribeStackEventsInput{StackName: &stack})
	if err != nil {
		b.T.Fatalf("%v", err)
	}
	for _, e := range slices.Backward(out.StackEvents) {
		events = append(events, fmt.Sprint(*e.LogicalResourceId, " ", e.ResourceStatus, " ", aws.ToString(e.PhysicalResourceId)))
	}
	return events
}

func TestARetainedResourceLosesWhatIsAttachedToIt(t *testing.T) {
	const bucket = `
  R: {Type: AWS::S3::Bucket, UpdateReplacePolicy: Retain, Properties: {BucketName: NAME, Tags: [{Key: "aws-cdk:auto-delete-objects", Value: "true"}]}}
  F: {Type: AWS::Lambda::Function}
  A: {Type: Custom::S3AutoDeleteObjects, Properties: {ServiceToken: !GetAtt F.Arn, BucketName: !Ref R}`
	attached := func(target, nameKey, attachment, properties string) string {
		return fmt.Sprintf("\n  R: {Type: %s, UpdateReplacePolicy: Retain, Properties: {%s: NAME}}\n  A: {Type: %s, Properties: {%s}", target, nameKey, attachment, properties)
	}
	for name, c := range map[string]struct {
		// The last resource is the attachment, and lacks its closing brace.
		resources     string
		emptyInUpdate bool
		// retained is the problem that is left if the attachment is retained too.
		want, retained string
	}{
		"role":          {attached("AWS::IAM::Role", "RoleName", "AWS::IAM::Policy", "PolicyName: p, Roles: [!Ref R]"), false, "has lost its AWS::IAM::Policy", "has lost"},
		"queue":         {attached("AWS::SQS::Queue", "QueueName", "AWS::SQS::QueuePolicy", "Queues: [!Ref R]"), false, "has lost its AWS::SQS::QueuePolicy", "has lost"},
		"topic":         {attached("AWS::SNS::Topic", "TopicName", "AWS::SNS::TopicPolicy", "Topics: [!Ref R]"), false, "has lost its AWS::SNS::TopicPolicy", "has lost"},
		"bucket policy": {attached("AWS::S3::Bucket", "BucketName", "AWS::S3::BucketPolicy", "Bucket: !Ref R"), false, "has lost its AWS::S3::BucketPolicy", ""},
		"route":         {attached("AWS::EC2::RouteTable", "VpcId", "AWS::EC2::Route", "RouteTableId: !Ref R, DestinationCidrBlock: 0.0.0.0/0"), false, "has lost its AWS::EC2::Route 0.0.0.0/0", ""},
		"association":   {attached("AWS::EC2::Subnet", "VpcId", "AWS::EC2::SubnetRouteTableAssociation", "SubnetId: !Ref R"), false, "has lost its AWS::EC2::SubnetRouteTableAssociation", "has lost"},
		"objects":       {bucket, false, "has been emptied", ""},
		"objects, 2.94": {bucket, true, "has been emptied", "has been emptied"},
	} {
		for policy, want := range map[string]string{"Delete": c.want, "Retain": c.retained} {
			Run(t, awssim.Options{}, func(b *Bed) {
				b.Driver.EmptyInUpdate = c.emptyInUpdate
				named := func(name string) string {
					return strings.ReplaceAll(c.resources, "NAME", name) + ", UpdateReplacePolicy: " + policy + "}"
				}
				old := deploy(b, "producer", named("old")).PhysicalIDs["R"]
				before := deploy(b, "consumer", "\n  User: {Type: AWS::SNS::Topic, Properties: {DisplayName: "+JSON(old)+"}}").Broken
				after := deploy(b, "producer", named("new")).Broken
				if got := fmt.Sprint(after); len(before) > 0 || (want == "") != (after == nil) || !strings.Contains(got, want) {
					t.Errorf("%s with %s: %v are broken before and %s after, want %q", name, policy, before, got, want)
				}
			})
		}
	}
}

func TestATypeThatDeletesFirstIsNotRetained(t *testing.T) {
	association := func(table string) string {
		return "\n  R: {Type: AWS::EC2::SubnetRouteTableAssociation, UpdateReplacePolicy: Retain, Properties: {SubnetId: subnet, RouteTableId: " + table + "}}"
	}
	Run(t, awssim.Options{}, func(b *Bed) {
		old := deploy(b, "app", association("one")).PhysicalIDs["R"]
		b.ExpectRollback(try(b, "app", association("two")+"\n  Failure: {Type: Test::Failure, DependsOn: R}"))
		expectEqual(b, states(b, "R"), "deleted live")

		replacement := deploy(b, "app", association("two")).PhysicalIDs["R"]
		b.ExpectText(strings.Join(eventsOf(b, "app"), "\n"), "R DELETE_COMPLETE "+old+"\nR UPDATE_COMPLETE "+replacement)
		expectEqual(b, leftBehind(b), "")
	})
}

func TestNamesCollide(t *testing.T) {
	const function = "\n  F: {Type: AWS::Lambda::Function}"
	for name, c := range map[string]struct {
		first, second string
		elsewhere     stackdriver.Deployment
		want          string
	}{
		"a queue":                   {first: "AWS::SQS::Queue, Properties: {QueueName: a}", want: "a already exists"},
		"a queue of another region": {first: "AWS::SQS::Queue, Properties: {QueueName: a}", elsewhere: stackdriver.Deployment{Region: West}},
		"a role of another region":  {first: "AWS::IAM::Role, Properties: {RoleName: a}", elsewhere: stackdriver.Deployment{Region: West}, want: "a already exists"},
		"a role of another account": {first: "AWS::IAM::Role, Properties: {RoleName: a}", elsewhere: stackdriver.Deployment{Region: East, Account: abroad}},
		"a bucket, anywhere":        {first: "AWS::S3::Bucket, Properties: {BucketName: a}", elsewhere: stackdriver.Deployment{Region: West, Account: abroad}, want: "a already exists"},
		"an alias":                  {first: "AWS::Lambda::Alias, Properties: {FunctionName: !Ref F, Name: live, FunctionVersion: $LATEST}", want: "Alias already exists"},
		"a subnet's block":          {first: "AWS::EC2::Subnet, Properties: {VpcId: v, CidrBlock: 10.0.0.0/24}", want: "already exists"},
		"a route":                   {first: "AWS::EC2::Route, Properties: {RouteTableId: t, DestinationCidrBlock: 0.0.0.0/0}", want: "already exists"},
		"a rule of another bus":     {first: "AWS::Events::Rule, Properties: {Name: a}", second: "AWS::Events::Rule, Properties: {Name: a, EventBusName: b}"},
		"generated names":           {first: "AWS::SQS::Queue"},
	} {
		Run(t, awssim.Options{}, func(b *Bed) {
			deploy(b, "app", function+"\n  Old: {Type: "+c.first+"}")
			next := c.elsewhere
			next.Name, next.Region = "app", cmp.Or(next.Region, East)
			next.Template = []byte("Resources:" + function + "\n  New: {Type: " + cmp.Or(c.second, c.first) + "}")
			outcome, err := b.Driver.Deploy(context.Background(), next)
			if got := outcome.Failures(); err != nil || (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
				t.Errorf("%s: got %q (%v), want %q", name, got, err, c.want)
			}
		})
	}
}

func TestTheLimitsOfATemplate(t *testing.T) {
	many := func(count int, value string) string {
		var entries []string
		for i := range count {
			entries = append(entries, fmt.Sprintf(`"N%d":%s`, i, value))
		}
		return "{" + strings.Join(entries, ",") + "}"
	}
	const handle = `{"Type":"AWS::CloudFormation::WaitConditionHandle"}`
	for want, text := range map[string]func(excess int) string{
		"Number of resources, 501": func(excess int) string { return `{"Resources":` + many(500+excess, handle) + "}" },
		"Outputs count 201":        func(excess int) string { return `{"Outputs":` + many(200+excess, `{"Value":"a"}`) + "}" },
		"may not exceed 1000000":   func(excess int) string { return "{" + strings.Repeat(" ", 1_000_000+excess-len("{}")) + "}" },
	} {
		Run(t, awssim.Options{}, func(b *Bed) {
			_, err := b.Driver.Prepare(stackdriver.Deployment{Name: "app", Region: East, Template: []byte(text(0))})
			expectEqual(b, fmt.Sprint(err), "<nil>")
			_, err = b.Driver.Prepare(stackdriver.Deployment{Name: "app", Region: East, Template: []byte(text(1))})
			b.ExpectText(fmt.Sprint(err), want)
		})
	}
}
