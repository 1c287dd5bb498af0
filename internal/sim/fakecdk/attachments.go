package fakecdk

import (
	"fmt"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// attachTo adds the attachments of a resource, under logical ids that begin with its own.
func (s *synthesis) attachTo(p place, id, resourceType string) {
	ref, arn := call("Ref", id), attribute(id, "Arn")
	switch resourceType {
	case "AWS::IAM::Role":
		s.add(p, id+"DefaultPolicy", "AWS::IAM::Policy").Set("PolicyDocument", allow(text("logs:PutLogEvents"), "Resource", text("*"))).
			Set("PolicyName", text(id+"DefaultPolicy")).Set("Roles", template.NewList(ref))
	case "AWS::SQS::Queue":
		s.add(p, id+"Policy", "AWS::SQS::QueuePolicy").Set("PolicyDocument", allow(text("sqs:SendMessage"), "Resource", arn)).Set("Queues", template.NewList(ref))
	case "AWS::SNS::Topic":
		s.add(p, id+"Policy", "AWS::SNS::TopicPolicy").Set("PolicyDocument", allow(text("sns:Publish"), "Resource", ref.Clone())).Set("Topics", template.NewList(ref))
	case "AWS::S3::Bucket":
		tag := template.NewMap().Set("Key", text("aws-cdk:auto-delete-objects")).Set("Value", text("true"))
		s.add(p, id, resourceType).Set("Tags", template.NewList(tag))
		s.add(p, id+"Policy", "AWS::S3::BucketPolicy").Set("Bucket", ref).Set("PolicyDocument", allow(text("s3:DeleteObject*"), "Resource", arn))
		s.custom(p, id+"AutoDeleteObjects", "Custom::S3AutoDeleteObjects").Set("BucketName", ref.Clone())
		emptier := s.at(p).Get("Resources", id+"AutoDeleteObjects")
		dependOn(emptier.Set("UpdateReplacePolicy", text("Delete")).Set("DeletionPolicy", text("Delete")), id+"Policy")
	case "AWS::EC2::RouteTable":
		s.add(p, id+"DefaultRoute", "AWS::EC2::Route").Set("RouteTableId", ref).Set("DestinationCidrBlock", text("0.0.0.0/0")).Set("GatewayId", text("igw-0a1b2c3d"))
	case "AWS::EC2::Subnet":
		table := s.add(p, id+"RouteTable", "AWS::EC2::RouteTable")
		if network := s.at(p).Get("Resources", id, "Properties", "VpcId"); network != nil {
			table.Set("VpcId", network.Clone())
		}
		s.attachTo(p, id+"RouteTable", "AWS::EC2::RouteTable")
		s.add(p, id+"RouteTableAssociation", "AWS::EC2::SubnetRouteTableAssociation").Set("RouteTableId", call("Ref", id+"RouteTable")).Set("SubnetId", ref)
	default:
		s.refusal = fmt.Errorf("%s is a %s, to which nothing can be attached", id, resourceType)
	}
}
