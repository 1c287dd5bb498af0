package schema

import (
	"path"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
)

// Attachment describes a type that nothing depends on, though the resource that it names is of little use without it.
// The properties are from AWS's resource schemas, and from the source of CDK's providers.
type Attachment struct {
	// Through are the properties that name the resource.
	Through []string
	Style   AttachmentStyle
}

// AttachmentStyle is what an attachment does when its resource is replaced.
type AttachmentStyle int

const (
	// Single serves one resource. It is replaced along with it, or else moves to the new one.
	Single AttachmentStyle = iota
	// Listing serves a list of resources, and leaves at once those that the list loses.
	Listing
	// ResourcePolicy is a Listing whose statements also have to name each resource.
	ResourcePolicy
	// Emptier deletes what the old resource holds.
	Emptier
)

var attachments = map[string]Attachment{
	"AWS::EC2::NetworkAclEntry":             {[]string{"NetworkAclId"}, Single},
	"AWS::EC2::Route":                       {[]string{"RouteTableId"}, Single},
	"AWS::EC2::SecurityGroupEgress":         {[]string{"GroupId"}, Single},
	"AWS::EC2::SecurityGroupIngress":        {[]string{"GroupId"}, Single},
	"AWS::EC2::SubnetNetworkAclAssociation": {[]string{"SubnetId"}, Single},
	"AWS::EC2::SubnetRouteTableAssociation": {[]string{"SubnetId"}, Single},
	"AWS::EC2::VPCEndpoint":                 {[]string{"VpcId"}, Single},
	"AWS::EC2::VPCGatewayAttachment":        {[]string{"VpcId"}, Single},
	"AWS::ElasticLoadBalancingV2::Listener": {[]string{"LoadBalancerArn"}, Single},
	"AWS::IAM::ManagedPolicy":               {[]string{"Roles", "Users", "Groups"}, Listing},
	"AWS::IAM::Policy":                      {[]string{"Roles", "Users", "Groups"}, Listing},
	"AWS::IAM::RolePolicy":                  {[]string{"RoleName"}, Single},
	"AWS::Kinesis::ResourcePolicy":          {[]string{"ResourceArn"}, Single},
	"AWS::Lambda::EventSourceMapping":       {[]string{"EventSourceArn"}, Single},
	"AWS::Lambda::LayerVersionPermission":   {[]string{"LayerVersionArn"}, Single},
	"AWS::Lambda::Permission":               {[]string{"FunctionName"}, Single},
	"AWS::S3::BucketPolicy":                 {[]string{"Bucket"}, Single},
	"AWS::SecretsManager::ResourcePolicy":   {[]string{"SecretId"}, Single},
	"AWS::SNS::Subscription":                {[]string{"TopicArn"}, Single},
	"AWS::SNS::TopicInlinePolicy":           {[]string{"TopicArn"}, Single},
	"AWS::SNS::TopicPolicy":                 {[]string{"Topics"}, ResourcePolicy},
	"AWS::SQS::QueueInlinePolicy":           {[]string{"Queue"}, Single},
	"AWS::SQS::QueuePolicy":                 {[]string{"Queues"}, ResourcePolicy},
	"Custom::ECRAutoDeleteImages":           {[]string{"RepositoryName"}, Emptier},
	"Custom::S3AutoDeleteObjects":           {[]string{"BucketName"}, Emptier},
}

// AttachmentOf describes a type, if it is an attachment.
func AttachmentOf(resourceType string) (Attachment, bool) {
	a, found := attachments[resourceType]
	return a, found
}

// ARN works out the ARN of a resource that has attachments, from its physical id and the ARN of its stack.
// It returns "" for a type whose ARN has more in it.
func ARN(resourceType, physicalID string, stack arn.ARN) string {
	in := func(service, resource string) string {
		stack.Service, stack.Resource = service, resource
		return stack.String()
	}
	switch {
	case strings.HasPrefix(physicalID, "arn:"):
		return physicalID
	case resourceType == "AWS::S3::Bucket":
		stack.Region, stack.AccountID = "", ""
		return in("s3", physicalID)
	case resourceType == "AWS::SQS::Queue":
		return in("sqs", path.Base(physicalID))
	case resourceType == "AWS::Lambda::Function":
		return in("lambda", "function:"+physicalID)
	case resourceType == "AWS::Kinesis::Stream":
		return in("kinesis", "stream/"+physicalID)
	default:
		return ""
	}
}
