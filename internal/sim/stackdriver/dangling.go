package stackdriver

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

// DanglingReference is a live resource, or an output, that names something which has been deleted.
type DanglingReference struct {
	// LogicalID is "Outputs.<key>" for an output.
	Account, Region, Stack, LogicalID string
	// Names is the physical id of what is gone.
	Names string
}

func (r DanglingReference) String() string {
	return fmt.Sprintf("%s of stack %s (%s) names %s, which has been deleted", r.LogicalID, r.Stack, r.Region, r.Names)
}

// Dangling returns the live resources and outputs, in all stacks of all accounts, whose values name a deleted
// stand-in or a Lambda version that is gone. It passes over stacks that are deleting all their resources.
func (d *Driver) Dangling() []DanglingReference {
	all, emptying := d.inventoryWithEmptyingStacks()
	deleted, existing, regions := deletedStandIns(all), map[regional]bool{}, map[regional]bool{}
	for _, r := range all {
		regions[r.at("")] = true
		if r.State != Deleted {
			existing[r.at(r.name)] = true
		}
	}

	found := map[DanglingReference]bool{}
	search := func(stack regional, logicalID, text string) {
		if emptying[stack] {
			return
		}
		for _, name := range d.missingVersions(text) {
			found[DanglingReference{stack.account, stack.region, stack.name, logicalID, name}] = true
		}
		for _, gone := range deleted {
			// If the stack's own region has something of the same name, only an ARN or a URL can mean the deleted one.
			namesake := regional{stack.account, stack.region, gone.name}
			if gone.namedBy(text, namesake != gone.at(gone.name) && existing[namesake]) {
				found[DanglingReference{stack.account, stack.region, stack.name, logicalID, gone.PhysicalID}] = true
			}
		}
	}
	for _, r := range all {
		if r.State == Live {
			r.Properties.Walk(func(n *template.Node) { search(r.at(r.Stack), r.LogicalID, n.Text) })
		}
	}
	for at := range regions {
		for _, s := range d.Cloud.Account(at.account).LiveStacks(at.region) {
			for key, value := range s.Outputs {
				search(regional{at.account, at.region, s.Name}, "Outputs."+key, value)
			}
		}
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b DanglingReference) int { return cmp.Compare(a.String(), b.String()) })
}

// inventoryWithEmptyingStacks reads both under one lock. A stack that finished deleting
// between two reads would seem to be at rest with half of its resources.
func (d *Driver) inventoryWithEmptyingStacks() (all []Resource, emptying map[regional]bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	emptying = map[regional]bool{}
	for name, s := range d.stacks {
		emptying[name] = s.isEmptying()
	}
	return d.copyInventory(), emptying
}

// deletedStandIns leaves out those whose ARN has been given to another since.
func deletedStandIns(all []Resource) (deleted []Resource) {
	inUse := map[string]bool{}
	for _, r := range all {
		inUse[r.ARN] = inUse[r.ARN] || r.State != Deleted
	}
	for _, r := range all {
		if r.standIn && !inUse[r.ARN] {
			deleted = append(deleted, r)
		}
	}
	return deleted
}

// namedBy reports whether a value names the resource. A name that the template chose may be an everyday word.
func (r *Resource) namedBy(text string, hasNamesake bool) bool {
	if !strings.Contains(text, r.name) {
		return false
	}
	if r.ARN != "" && containsWhole(text, r.ARN) || r.PhysicalID != r.name && containsWhole(text, r.PhysicalID) {
		return true
	}
	if r.customName {
		return !hasNamesake && (text == r.name || strings.HasPrefix(text, r.name+"."))
	}
	return containsWhole(text, r.name)
}

var continuesName = regexp.MustCompile(`^[\w-]`)

// containsWhole doesn't find version 1 in the ARN of version 12.
func containsWhole(text, name string) bool {
	for {
		_, rest, found := strings.Cut(text, name)
		if !found || !continuesName.MatchString(rest) {
			return found
		}
		text = rest
	}
}

var versionARN = regexp.MustCompile(`arn:aws:lambda:([\w-]+):\d+:function:([\w-]+):(\d+)\b`)

// missingVersions finds versions that were deleted behind the stacks' backs, as pruning does.
func (d *Driver) missingVersions(text string) (arns []string) {
	if !strings.Contains(text, ":function:") {
		return nil
	}
	for _, match := range versionARN.FindAllStringSubmatch(text, -1) {
		number, _ := strconv.Atoi(match[3])
		cloud := d.Cloud.Account(awssim.AccountOf(match[0]))
		if cloud.Function(match[1], match[2]) != nil && !slices.Contains(cloud.VersionNumbers(match[1], match[2]), number) {
			arns = append(arns, match[0])
		}
	}
	return arns
}
