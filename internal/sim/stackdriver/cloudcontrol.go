package stackdriver

import (
	"fmt"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

// ServeCloudControl lets clients read and delete what [Driver.Existing] lists. As on
// AWS, nothing keeps them from deleting a resource that a stack still has or names.
func (d *Driver) ServeCloudControl() { d.Cloud.SetController(controller{d}) }

type controller struct{ driver *Driver }

func (controller) CheckType(name string) error {
	switch description, known := schema.Of(name); {
	case !known:
		return awssim.Refusal{Code: "TypeNotFoundException", Message: fmt.Sprintf("The type '%s' cannot be found.", name)}
	case !description.CloudControl:
		return awssim.Refusal{Code: "UnsupportedActionException", Message: fmt.Sprintf("The resource %s is not yet supported via Cloud Control API", name)}
	default:
		return nil
	}
}

func (c controller) Read(key awssim.ResourceKey) (string, bool) {
	e := c.driver.In(key.Account, key.Region)
	found, exists := e.findByIdentifier(key.Type, key.Identifier)
	if !exists {
		return "", false
	}
	r := found.asStandIn()
	properties, values := r.properties.Clone(), strings.Split(key.Identifier, "|")
	for i, part := range r.schema().PrimaryIdentifier {
		if i < len(values) {
			properties.Set(part, template.NewString(values[i]))
		}
	}
	return string(properties.JSON()), true
}

func (c controller) Delete(key awssim.ResourceKey) error {
	e := c.driver.In(key.Account, key.Region)
	found, exists := e.findByIdentifier(key.Type, key.Identifier)
	if !exists {
		return awssim.Refusal{Code: "NotFound", Message: fmt.Sprintf("Resource of type '%s' with identifier '%s' was not found.", key.Type, key.Identifier)}
	}
	return e.deleteOutsideStacks(found)
}

// DeleteByHand deletes a resource as its own service's command would.
func (e Environment) DeleteByHand(typeName, physicalID string) error {
	found, exists := e.findExisting(typeName, func(r Resource) bool { return r.PhysicalID == physicalID })
	if !exists {
		return fmt.Errorf("%s has no %s %s", e.region, typeName, physicalID)
	}
	return e.deleteOutsideStacks(found)
}

func (e Environment) findByIdentifier(typeName, identifier string) (Resource, bool) {
	return e.findExisting(typeName, func(r Resource) bool { return e.primaryIdentifier(r.asStandIn()) == identifier })
}

func (e Environment) findExisting(typeName string, matches func(Resource) bool) (Resource, bool) {
	for _, r := range e.driver.Existing(e.cloud.AccountID()) {
		if r.Type == typeName && (r.Region == e.region || r.asStandIn().isGlobal()) && matches(r) {
			return r, true
		}
	}
	return Resource{}, false
}

// asStandIn also describes what no stack made, as far as deleting it takes.
func (r Resource) asStandIn() *resource {
	if r.made != nil {
		return r.made
	}
	loose := &resource{typeName: r.Type, id: r.PhysicalID, name: r.PhysicalID, properties: template.NewMap()}
	if r.Type == versionType {
		loose.properties.Set("FunctionName", template.NewString(functionName(r.PhysicalID)))
		loose.attributes = map[string]string{"Version": r.PhysicalID[strings.LastIndex(r.PhysicalID, ":")+1:]}
	}
	return loose
}

func (e Environment) deleteOutsideStacks(found Resource) error {
	d := e.driver
	if err := d.In(found.Account, found.Region).removeStandIn(found.asStandIn()); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, r := range d.inventory {
		if r.is(&found) {
			r.State = Deleted
		}
	}
	return nil
}
