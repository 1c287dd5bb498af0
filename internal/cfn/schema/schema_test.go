package schema_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
)

func TestOf(t *testing.T) {
	table, _ := schema.Of("AWS::DynamoDB::Table")
	zone, _ := schema.Of("AWS::Route53::HostedZone")
	function, _ := schema.Of("AWS::Lambda::Function")
	for want, list := range map[string][]string{
		"TableName": table.Replacing, "KeySchema": table.SometimesReplacing, "NameServers": zone.ListAttributes, "FunctionName": function.Replacing,
	} {
		if !slices.Contains(list, want) {
			t.Errorf("%s is missing from %q", want, list)
		}
	}
	for _, name := range []string{"Custom::Mine", "AWS::CloudFormation::CustomResource", ""} {
		if _, described := schema.Of(name); described {
			t.Errorf("%q is described, though only its handler knows what replaces it", name)
		}
	}
}

func TestNamesAndIdentifiers(t *testing.T) {
	type facts struct {
		Name, NameScope, PrimaryIdentifier, PhysicalID string
		CloudControl, DeleteThenCreate                 bool
	}
	for name, want := range map[string]facts{
		"AWS::S3::Bucket":                      {Name: "BucketName", PrimaryIdentifier: "BucketName", CloudControl: true},
		"AWS::SNS::Topic":                      {Name: "TopicName", PrimaryIdentifier: "TopicArn", CloudControl: true},
		"AWS::Lambda::Alias":                   {Name: "FunctionName Name", PrimaryIdentifier: "AliasArn", CloudControl: true},
		"AWS::Lambda::LayerVersion":            {PrimaryIdentifier: "LayerVersionArn", CloudControl: true},
		"AWS::Lambda::Permission":              {PrimaryIdentifier: "FunctionName Id", PhysicalID: "Id", CloudControl: true},
		"AWS::Events::Rule":                    {Name: "Name", NameScope: "EventBusName", PrimaryIdentifier: "Arn", PhysicalID: "EventBusName Name", CloudControl: true},
		"AWS::EC2::VPCGatewayAttachment":       {PrimaryIdentifier: "AttachmentType VpcId", PhysicalID: "AttachmentType", CloudControl: true, DeleteThenCreate: true},
		"AWS::CertificateManager::Certificate": {PrimaryIdentifier: "CertificateArn", CloudControl: true},
		"AWS::ServiceDiscovery::Service":       {},
		"AWS::SQS::QueuePolicy":                {},
	} {
		row, _ := schema.Of(name)
		words := func(list []string) string { return strings.Join(list, " ") }
		got := facts{words(row.Name), words(row.NameScope), words(row.PrimaryIdentifier), words(row.PhysicalID), row.CloudControl, row.DeleteThenCreate}
		if got != want {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got, want)
		}
	}
}

func TestHoldsData(t *testing.T) {
	for want, names := range map[bool]string{
		true: `AWS::DynamoDB::Table AWS::SQS::Queue AWS::Kinesis::Stream AWS::Logs::LogGroup AWS::Route53::HostedZone AWS::Organizations::Account
			AWS::Lightsail::Bucket AWS::Lightsail::Disk AWS::HealthLake::FHIRDatastore AWS::CloudTrail::EventDataStore AWS::ECR::Repository
			AWS::Serverless::SimpleTable AWS::CloudFormation::Stack AWS::Serverless::Application`,
		false: `AWS::SNS::Topic AWS::Lambda::LayerVersion AWS::CertificateManager::Certificate AWS::S3::BucketPolicy AWS::Serverless::Function Custom::Table`,
	} {
		for name := range strings.FieldsSeq(names) {
			if schema.HoldsData(name) != want {
				t.Errorf("HoldsData(%s) isn't %t", name, want)
			}
		}
	}
}

func TestIdentifier(t *testing.T) {
	const stack = "arn:aws-cn:cloudformation:cn-north-1:123456789012:stack/api/1"
	properties := map[string]string{"RestApiId": "a1b2", "FunctionName": "worker"}
	for _, c := range []struct{ resourceType, physicalID, want string }{
		{"AWS::S3::Bucket", "logs", "logs"},
		{"AWS::ApiGateway::Stage", "prod", "a1b2|prod"},
		{"AWS::ApiGateway::Deployment", "d9", "d9|a1b2"},
		{"AWS::Lambda::Permission", "api-Invoke-X1", "worker|api-Invoke-X1"},
		{"AWS::EC2::Route", "rtb-1|0.0.0.0/0", "rtb-1|0.0.0.0/0"},
		{"AWS::Cognito::UserPoolClient", "client", ""},
		{"AWS::AppSync::GraphQLApi", "arn:aws:appsync:us-east-1:123456789012:apis/graph1", "graph1"},
		{"AWS::Events::Rule", "nightly", "arn:aws-cn:events:cn-north-1:123456789012:rule/nightly"},
		{"AWS::Events::Rule", "orders|nightly", "arn:aws-cn:events:cn-north-1:123456789012:rule/orders/nightly"},
		{"AWS::Batch::JobDefinition", "arn:aws:batch:us-east-1:123456789012:job-definition/report:3", ""},
		{"AWS::SQS::QueuePolicy", "api-Policy-X1", ""},
		{"Custom::Thing", "thing", ""},
	} {
		if got := schema.Identifier(c.resourceType, c.physicalID, stack, func(name string) string { return properties[name] }); got != c.want {
			t.Errorf("%s %s has the identifier %q, want %q", c.resourceType, c.physicalID, got, c.want)
		}
	}
}

func TestDeleteCommand(t *testing.T) {
	for _, c := range []struct{ resourceType, physicalID, want string }{
		{"AWS::ServiceDiscovery::Service", "srv-1", "aws servicediscovery delete-service --id srv-1 --region eu-west-2"},
		{"AWS::AppSync::ApiKey", "arn:aws:appsync:eu-west-2:123456789012:apis/graph1/apikey/da2-k", "aws appsync delete-api-key --api-id graph1 --id da2-k --region eu-west-2"},
		{"AWS::AppSync::ApiKey", "da2-k", ""},
		{"Custom::Thing", "thing", ""},
	} {
		if got := strings.Join(schema.DeleteCommand(c.resourceType, c.physicalID, "eu-west-2"), " "); got != c.want {
			t.Errorf("%s %s is deleted by %q, want %q", c.resourceType, c.physicalID, got, c.want)
		}
	}
}
