package stackdriver

import (
	"fmt"
	"slices"
)

// dependent is a type whose property names a resource that EC2 then refuses to delete.
type dependent struct{ typeName, property string }

var dependents = map[string][]dependent{
	"AWS::EC2::VPC": {
		{"AWS::EC2::Subnet", "VpcId"}, {"AWS::EC2::RouteTable", "VpcId"}, {"AWS::EC2::SecurityGroup", "VpcId"},
		{"AWS::EC2::NetworkAcl", "VpcId"}, {gatewayAttachmentType, "VpcId"},
	},
	"AWS::EC2::Subnet":          {{"AWS::EC2::NatGateway", "SubnetId"}},
	"AWS::EC2::RouteTable":      {{"AWS::EC2::SubnetRouteTableAssociation", "RouteTableId"}},
	"AWS::EC2::InternetGateway": {{gatewayAttachmentType, "InternetGatewayId"}},
}

func (e Environment) checkNoDependents(r *resource) error {
	e.driver.mu.Lock()
	defer e.driver.mu.Unlock()
	for _, d := range dependents[r.typeName] {
		if slices.ContainsFunc(e.driver.inventory, func(other *Resource) bool {
			return other.Type == d.typeName && other.State != Deleted && other.at(other.Properties.Get(d.property).Str()) == e.at(r.id)
		}) {
			return fmt.Errorf("The %s '%s' has dependencies and cannot be deleted.", r.kind(), r.id)
		}
	}
	return nil
}
