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
		"AWS::CertificateManager::Certificate": {},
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
