package stackdriver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// attachmentType describes a resource that is really a setting of another, its target.
type attachmentType struct {
	// target is the property that names one or more targets.
	target string
	// key are properties that tell two on one target apart. With none, a target has room for one.
	key []string
	// exclusive refuses a second one in the same place. Otherwise the second overwrites the first.
	exclusive bool
	// leadsTo are properties that name what the attachment needs in order to work.
	leadsTo []string
}

const policyType = "AWS::IAM::Policy"

var attachmentTypes = map[string]attachmentType{
	policyType:              {target: "Roles", key: []string{"PolicyName"}},
	"AWS::SQS::QueuePolicy": {target: "Queues"},
	"AWS::SNS::TopicPolicy": {target: "Topics"},
	"AWS::S3::BucketPolicy": {target: "Bucket", exclusive: true},
	routeType: {
		target: "RouteTableId", key: []string{"DestinationCidrBlock", "DestinationIpv6CidrBlock", "DestinationPrefixListId"},
		exclusive: true, leadsTo: []string{"GatewayId", "NatGatewayId", "TransitGatewayId"},
	},
	"AWS::EC2::SubnetRouteTableAssociation": {target: "SubnetId", exclusive: true, leadsTo: []string{"RouteTableId"}},
	"AWS::EC2::SubnetNetworkAclAssociation": {target: "SubnetId", leadsTo: []string{"NetworkAclId"}},
	gatewayAttachmentType:                   {target: "VpcId", leadsTo: []string{"InternetGatewayId"}},
}

// attachmentSlot is a place on a target, which is given by its physical id.
type attachmentSlot struct {
	target        regional
	typeName, key string
}

// attachment is what fills a slot.
type attachment struct {
	// root is the id of the root stack that put it there.
	root       string
	properties *template.Node
}

func (slot attachmentSlot) isOn(r *Resource) bool { return slot.target == r.at(r.PhysicalID) }

// kind is what a slot gives its target. A role's policy does its work under any name.
func (slot attachmentSlot) kind() string {
	if slot.typeName == policyType {
		return slot.typeName
	}
	return strings.TrimSpace(slot.typeName + " " + slot.key)
}

func (e Environment) slotsOf(r *resource) (slots []attachmentSlot) {
	if r == nil {
		return nil
	}
	description, attaches := attachmentTypes[r.typeName]
	if !attaches {
		return nil
	}
	for _, target := range r.properties.Get(description.target).Strings() {
		slots = append(slots, attachmentSlot{e.at(target), r.typeName, r.attachmentKey()})
	}
	return slots
}

// attachmentKey tells an attachment from others of its type on the same target.
func (r *resource) attachmentKey() (key string) {
	for _, property := range attachmentTypes[r.typeName].key {
		key = cmp.Or(key, r.properties.Get(property).Str())
	}
	return key
}

// attach puts r on its targets. If it was old before, it leaves those targets at once.
func (s *stack) attach(r, old *resource) error {
	slots, before, d := s.slotsOf(r), s.slotsOf(old), s.driver
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, slot := range slots {
		if d.isFilled(slot) && attachmentTypes[r.typeName].exclusive && !slices.Contains(before, slot) {
			return fmt.Errorf("the %s already exists on %s", slot.kind(), slot.target.name)
		}
	}
	for _, slot := range before {
		delete(d.attached, slot)
	}
	for _, slot := range slots {
		if d.attached == nil {
			d.attached, d.hadAttached = map[attachmentSlot]attachment{}, map[attachmentSlot]bool{}
		}
		d.attached[slot] = attachment{s.root.id, r.properties}
	}
	return nil
}

// detach clears the slots of a resource that is deleted, whoever filled them last, and those that are on it.
func (e Environment) detach(r *resource) {
	d, own := e.driver, e.slotsOf(r)
	d.mu.Lock()
	defer d.mu.Unlock()
	for slot := range d.attached {
		if slices.Contains(own, slot) || slot.target == e.at(r.id) {
			delete(d.attached, slot)
		}
	}
	for slot := range d.hadAttached {
		if slot.target == e.at(r.id) {
			delete(d.hadAttached, slot)
		}
	}
	// An attachment that was left behind is gone with the last of its targets.
	for _, other := range d.inventory {
		if other.State != Retained || other.at("") != e.at("") {
			continue
		}
		slots := e.slotsOf(other.made)
		wasOnIt := slices.ContainsFunc(slots, func(slot attachmentSlot) bool { return slot.target == e.at(r.id) })
		if wasOnIt && !slices.ContainsFunc(slots, d.isFilled) {
			other.State = Deleted
		}
	}
}

// isFilled needs the lock.
func (d *Driver) isFilled(slot attachmentSlot) bool {
	_, filled := d.attached[slot]
	return filled
}

// noteAttachments remembers what a stack has attached, unless its operation was left half done.
func (s *stack) noteAttachments() {
	d := s.driver
	d.mu.Lock()
	defer d.mu.Unlock()
	for slot, held := range d.attached {
		if held.root == s.id && strings.HasSuffix(s.status, "_COMPLETE") {
			d.hadAttached[slot] = true
		}
	}
}

// emptier describes one of CDK's auto-delete resources, which spares a target without its tag.
type emptier struct{ targetType, property, tag string }

var emptiers = map[string]emptier{
	"Custom::S3AutoDeleteObjects": {bucketType, "BucketName", "aws-cdk:auto-delete-objects"},
	"Custom::ECRAutoDeleteImages": {"AWS::ECR::Repository", "RepositoryName", "aws-cdk:auto-delete-images"},
}

// autoDelete plays an emptier's function. A new target gets a new id, so that the clean-up's Delete empties the old one.
func (s *stack) autoDelete(e emptier, req Request) Answer {
	target, old := req.ResourceProperties.Get(e.property).Str(), req.OldResourceProperties.Get(e.property).Str()
	moved := req.RequestType == "Update" && target != old
	switch {
	case req.RequestType == "Delete":
		s.empty(e, target)
	case moved && s.driver.EmptyInUpdate:
		s.empty(e, old)
	case moved:
		return Answer{PhysicalID: target}
	}
	return Answer{}
}

func (s *stack) empty(e emptier, name string) {
	s.driver.mu.Lock()
	defer s.driver.mu.Unlock()
	for _, r := range s.driver.inventory {
		if r.Type == e.targetType && r.at(r.PhysicalID) == s.at(name) {
			r.Emptied = r.Emptied || slices.ContainsFunc(r.Properties.Get("Tags").List(), func(tag *template.Node) bool {
				return tag.Get("Key").Str() == e.tag && tag.Get("Value").Str() == "true"
			})
		}
	}
}
