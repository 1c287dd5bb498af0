package stackdriver

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// BrokenReference is a live resource that names one of another stack, which exists but no longer works.
type BrokenReference struct {
	Account, Region, Stack, LogicalID string
	// Names is a physical id, and Problem completes "…, which".
	Names, Problem string
}

func (r BrokenReference) String() string {
	return fmt.Sprintf("%s of stack %s (%s) names %s, which %s", r.LogicalID, r.Stack, r.Region, r.Names, r.Problem)
}

// Broken returns the live resources, in all accounts, that name a resource of another stack which
// has been emptied or has lost an attachment: a policy, a route or an association. It can't tell
// a loss from a removal on purpose, and passes over stacks that are deleting all their resources.
func (d *Driver) Broken() (found []BrokenReference) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, target := range d.inventory {
		problem := d.problemOf(target)
		if target.State == Deleted || problem == "" {
			continue
		}
		for _, user := range d.inventory {
			if user.State != Live || user.root == target.root || d.stacks[user.at(user.Stack)].isEmptying() {
				continue
			}
			named := false
			user.Properties.Walk(func(n *template.Node) { named = named || target.namedBy(n.Text, false) })
			if named {
				found = append(found, BrokenReference{user.Account, user.Region, user.Stack, user.LogicalID, target.PhysicalID, problem})
			}
		}
	}
	slices.SortFunc(found, func(a, b BrokenReference) int { return cmp.Compare(a.String(), b.String()) })
	return found
}

// problemOf says why a resource doesn't work, or returns "". The caller holds the lock.
func (d *Driver) problemOf(r *Resource) string {
	switch {
	case r.State == Deleted:
		return "has been deleted"
	case r.Emptied:
		return "has been emptied"
	}
	var problems []string
	has := map[string]bool{}
	for slot, held := range d.attached {
		if !slot.isOn(r) {
			continue
		}
		has[slot.kind()] = true
		for _, property := range attachmentTypes[slot.typeName].leadsTo {
			next := d.lookUp(r.at(held.properties.Get(property).Str()))
			if next == nil || next == r {
				continue
			}
			if problem := d.problemOf(next); problem != "" {
				problems = append(problems, "needs "+next.PhysicalID+", which "+problem)
			}
		}
	}
	for slot := range d.hadAttached {
		if slot.isOn(r) && !has[slot.kind()] {
			problems = append(problems, "has lost its "+slot.kind())
		}
	}
	if problems == nil {
		return ""
	}
	return slices.Min(problems)
}

// lookUp finds a resource by its physical id. The caller holds the lock.
func (d *Driver) lookUp(id regional) *Resource {
	for _, r := range slices.Backward(d.inventory) {
		if r.at(r.PhysicalID) == id {
			return r
		}
	}
	return nil
}

// isEmptying reports whether the stack is deleting all its resources. The caller holds the driver's lock.
func (s *stack) isEmptying() bool {
	return s.status == "DELETE_IN_PROGRESS" || s.status == "ROLLBACK_IN_PROGRESS"
}
