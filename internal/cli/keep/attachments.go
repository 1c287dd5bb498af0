package keep

import (
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// attachedThrough has the types that nothing depends on, though the resource that
// they name is of no use without them. It gives the property that names it.
var attachedThrough = map[string]string{
	"AWS::IAM::Policy":                    "Roles",
	"AWS::Lambda::LayerVersionPermission": "LayerVersionArn",
	"AWS::Lambda::Permission":             "FunctionName",
	"AWS::S3::BucketPolicy":               "Bucket",
	"AWS::SecretsManager::ResourcePolicy": "SecretId",
	"AWS::SNS::TopicPolicy":               "Topics",
	"AWS::SQS::QueuePolicy":               "Queues",
	// Deleting this one empties its bucket.
	"Custom::S3AutoDeleteObjects": "BucketName",
}

// connectedThrough is the same for what carries a resource's traffic. These are put back with it,
// but never retained: they would keep CloudFormation from deleting the gateways and groups that they name.
var connectedThrough = map[string]string{
	"AWS::EC2::Route":                       "RouteTableId",
	"AWS::EC2::SecurityGroupEgress":         "GroupId",
	"AWS::EC2::SecurityGroupIngress":        "GroupId",
	"AWS::EC2::SubnetNetworkAclAssociation": "SubnetId",
	"AWS::EC2::NetworkAclEntry":             "NetworkAclId",
	"AWS::EC2::SubnetRouteTableAssociation": "SubnetId",
	"AWS::EC2::VPCEndpoint":                 "VpcId",
	"AWS::EC2::VPCGatewayAttachment":        "VpcId",
}

// attachments returns the logical ids of the resources that name one through the property given for their type.
func attachments(t *model.Template, logicalID string, through map[string]string) (found []string) {
	for otherID, other := range t.File.Root.Get("Resources").All() {
		property, attaches := through[other.Get("Type").Str()]
		if attaches && slices.ContainsFunc(other.Get("Properties", property).References(), func(ref template.Reference) bool { return ref.Name == logicalID }) {
			found = append(found, otherID)
		}
	}
	return found
}
