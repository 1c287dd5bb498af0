package stackdriver

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// State says what has become of a resource.
type State string

// The states.
const (
	Live State = "live"
	// Retained means that it still exists, but in no stack.
	Retained State = "retained"
	Deleted  State = "deleted"
	// Loose means that no stack made it.
	Loose State = "loose"
)

// Resource is something that a stack has created.
type Resource struct {
	Account, Region, Stack, LogicalID, Type, PhysicalID string
	// ARN is that of a stand-in.
	ARN string
	// Properties are as last applied, with every reference resolved. Don't change them.
	Properties *template.Node
	State      State
	// Emptied means that an auto-delete resource has emptied this bucket or repository.
	Emptied bool

	// root is the id of its stack's root stack.
	root string
	// name is in every value that names it.
	name string
	// made is a stand-in as it was last applied.
	made    *resource
	standIn bool
	// customName means that the template chose the physical id, which may then be an everyday word.
	customName bool
}

func (r *Resource) is(other *Resource) bool {
	return r.PhysicalID == other.PhysicalID && r.Account == other.Account && r.Region == other.Region && r.Type == other.Type
}

func (r *Resource) at(name string) regional { return regional{r.Account, r.Region, name} }

// updateInventory records what has become of a resource.
func (s *stack) updateInventory(r *resource, state State) {
	if r.id == "" {
		return
	}
	entry := &Resource{
		Account: s.cloud.AccountID(), root: s.root.id, name: r.id,
		Region: s.region, Stack: s.name, LogicalID: r.logicalID, Type: r.typeName, PhysicalID: r.id, Properties: r.properties, State: state,
		standIn: r.child == nil && (r.standIn || !r.isCustom()), customName: r.customName() != "",
	}
	if entry.standIn {
		entry.ARN = cmp.Or(r.attributes["Arn"], r.id)
		entry.made = new(*r)
	}
	if r.name != "" && strings.Contains(r.id, r.name) {
		entry.name = r.name
	}
	d := s.driver
	d.mu.Lock()
	defer d.mu.Unlock()
	// A name that is used again belongs to its new holder.
	d.inventory = slices.DeleteFunc(d.inventory, func(old *Resource) bool {
		same := old.Stack == entry.Stack && old.LogicalID == entry.LogicalID
		if !old.is(entry) || !same && old.State == Live {
			return false
		}
		entry.Emptied = entry.Emptied || old.Emptied && old.State != Deleted
		return true
	})
	d.inventory = append(d.inventory, entry)
}

// Inventory returns every resource that any stack has created, the one changed last at the end.
func (d *Driver) Inventory() []Resource {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.copyInventory()
}

func (d *Driver) copyInventory() []Resource {
	all := make([]Resource, len(d.inventory))
	for i, r := range d.inventory {
		all[i] = *r
	}
	return all
}

// Existing returns everything that exists in an account, where "" is that of the driver's Cloud. That is
// what stacks hold or have retained, and as Loose each parameter and version that none of them made.
func (d *Driver) Existing(account string) []Resource {
	cloud := d.In(account, "").cloud
	all := slices.DeleteFunc(d.Inventory(), func(r Resource) bool { return r.Account != cloud.AccountID() || !d.exists(r) || r.isOnlyARecord() })
	addLoose := func(region, typeName, id string) {
		if !slices.ContainsFunc(all, func(r Resource) bool { return r.Region == region && r.PhysicalID == id }) {
			all = append(all, Resource{Account: cloud.AccountID(), Region: region, Type: typeName, PhysicalID: id, State: Loose})
		}
	}
	for _, function := range slices.Clone(all) {
		if function.Type == functionType {
			for _, number := range cloud.VersionNumbers(function.Region, function.PhysicalID) {
				addLoose(function.Region, versionType, function.ARN+":"+strconv.Itoa(number))
			}
		}
	}
	for _, p := range cloud.Parameters() {
		addLoose(p.Region, parameterType, p.Name)
	}
	return all
}

// isOnlyARecord reports whether a custom resource has left its stack, and is known to be nothing but what it made.
func (r Resource) isOnlyARecord() bool {
	_, empties := emptiers[r.Type]
	return r.State == Retained && (empties || !r.standIn && r.Type != stackType)
}

// exists also asks the services that can delete a resource behind the driver's back.
func (d *Driver) exists(r Resource) bool {
	if r.State == Deleted {
		return false
	}
	cloud := d.Cloud.Account(r.Account)
	switch r.Type {
	case functionType, versionType, aliasType:
		return cloud.Function(r.Region, functionName(r.PhysicalID)) != nil && d.missingVersions(r.PhysicalID) == nil
	case permissionType:
		// A permission that was left behind goes with its function or version.
		target := r.Properties.Get("FunctionName").Str()
		return r.State == Live || cloud.Function(r.Region, functionName(target)) != nil && d.missingVersions(target) == nil
	case parameterType:
		return !r.customName || cloud.Parameter(r.Region, r.PhysicalID) != nil
	default:
		return true
	}
}
