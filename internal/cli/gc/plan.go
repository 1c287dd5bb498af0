package gc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
)

const stackType = "AWS::CloudFormation::Stack"

// Plan is what goes, what stays and why.
type Plan struct {
	// Regions and Options are what it was made for.
	Regions []string
	Options Options

	Cleanups []Cleanup
	// Resources has each before those that it needs.
	Resources  []Resource
	Stragglers []Straggler
	// Unread says what couldn't be read, and so may hide more to collect.
	Unread []error
}

// Resource is a retained resource with its fate.
type Resource struct {
	kept.Retained
	// Stack is the top-level stack that retained it.
	Stack stacks.Ref
	Fate  Fate
	// Why explains any fate but Delete and Deleted.
	Why string
	// Command, if there is one, deletes a resource that is left to be deleted ByHand.
	Command []string
}

// Fate is what becomes of a retained resource. The values are part of the JSON output.
type Fate string

// The fates that a plan gives.
const (
	Delete Fate = "delete"
	// InUse means that a stack names it, or that this can't be ruled out.
	InUse Fate = "in use"
	// HoldsData means that it is unused, but wasn't named for deletion.
	HoldsData Fate = "holds data"
	// Needed means that it is attached to a resource that stays, or that such a one needs it.
	Needed Fate = "needed"
	// ByHand means that it is unused, but out of Cloud Control's reach.
	ByHand Fate = "by hand"
)

// The fates that a Delete may turn into, besides those.
const (
	Deleted Fate = "deleted"
	// NotYet means that a later run will find it gone, or can delete it.
	NotYet Fate = "not yet"
	Denied Fate = "denied"
	Failed Fate = "failed"
)

// stays reports whether a resource of that fate holds back others. One that is left
// to be deleted by hand doesn't, since nothing would ever tell that it has gone.
func (f Fate) stays() bool { return f != Delete && f != Deleted && f != ByHand }

// Decide makes the plan. It fails only on a name in the options that may mean several resources.
func Decide(findings Findings, options Options) (Plan, error) {
	plan := Plan{Regions: findings.Regions, Options: options, Stragglers: findings.Stragglers, Unread: findings.Unread}
	for _, r := range findings.Parameters {
		if cleanup, needed := cleanupOf(r, options.Orphans); needed {
			plan.Cleanups = append(plan.Cleanups, cleanup)
		}
	}
	for _, found := range findings.Retained {
		if !goesWithItsOwner(found) {
			plan.Resources = append(plan.Resources, fateOf(found, options))
		}
	}
	plan.Resources = inDeletionOrder(plan.Resources)
	holdBack(plan.Resources)
	return plan, checkNames(plan.Resources, options.DeleteData)
}

// goesWithItsOwner is true of such things as a queue's policy, which have no life and no address of their own.
func goesWithItsOwner(found Found) bool { return found.AttachedTo != "" && found.Identifier == "" }

func fateOf(found Found, options Options) Resource {
	r := Resource{Retained: found.Retained, Stack: found.Stack, Fate: Delete}
	switch {
	case found.InUse != "":
		r.Fate, r.Why = InUse, found.InUse
	case schema.HoldsData(r.Type) && !slices.ContainsFunc(options.DeleteData, r.isNamed):
		r.Fate, r.Why = HoldsData, "no stack uses it, but it holds data"
	case r.Type == stackType:
		r.leaveToHand("gc never deletes a stack")
	case r.Identifier == "":
		r.leaveToHand("Cloud Control can't delete it")
	}
	return r
}

func (r *Resource) leaveToHand(why string) {
	r.Fate, r.Why = ByHand, "no stack uses it, but "+why
	r.Command = schema.DeleteCommand(r.Type, string(r.PhysicalID), r.Stack.Region)
}

// isCalled reports whether another entry of the same record means this one by an id.
// An attachment may have the id of its owner, as a bucket's policy does, and is then not meant.
func (r Resource) isCalled(id kept.ID, by Resource) bool {
	return r.Stack == by.Stack && r.PhysicalID == id && r.AttachedTo != id && !r.is(by)
}

func (r Resource) is(other Resource) bool {
	return r.Stack == other.Stack && r.Type == other.Type && r.PhysicalID == other.PhysicalID
}

func (r Resource) isAttachedTo(owner Resource) bool { return owner.isCalled(r.AttachedTo, r) }

// goesBefore reports whether the other can be deleted only after this one.
func (r Resource) goesBefore(other Resource) bool {
	if other.isAttachedTo(r) {
		return false
	}
	return r.isAttachedTo(other) || slices.ContainsFunc(r.Needs, func(id kept.ID) bool { return other.isCalled(id, r) })
}

// inDeletionOrder otherwise keeps the order of the records. In a cycle, which only a damaged record has, any order serves.
func inDeletionOrder(all []Resource) (ordered []Resource) {
	visited := make([]bool, len(all))
	var add func(i int)
	add = func(i int) {
		if visited[i] {
			return
		}
		visited[i] = true
		for j := range all {
			if all[j].goesBefore(all[i]) {
				add(j)
			}
		}
		ordered = append(ordered, all[i])
	}
	for i := range all {
		add(i)
	}
	return ordered
}

// holdBack keeps everything that a resource which stays needs to go on working.
func holdBack(all []Resource) {
	staying := slices.DeleteFunc(slices.Clone(all), func(r Resource) bool { return !r.Fate.stays() })
	for next := 0; next < len(staying); next++ {
		holder := staying[next]
		for i := range all {
			r := &all[i]
			switch {
			case r.Fate != Delete && r.Fate != ByHand:
				continue
			case r.isAttachedTo(holder):
				r.Why = fmt.Sprintf("it is attached to %s, which stays", holder.PhysicalID)
			case holder.goesBefore(*r):
				r.Why = fmt.Sprintf("%s stays, and needs it", holder.PhysicalID)
			default:
				continue
			}
			r.Fate, r.Command = Needed, nil
			staying = append(staying, *r)
		}
	}
}

// fullName tells a resource from its namesakes.
func (r Resource) fullName() string {
	return r.Stack.Region + "/" + r.Type + "/" + string(r.PhysicalID)
}

func (r Resource) isNamed(name string) bool {
	return name == string(r.PhysicalID) || name == r.fullName()
}

// checkNames keeps consent to delete one resource's data from passing for its namesake's.
func checkNames(all []Resource, names []string) error {
	for _, name := range names {
		var meant []string
		for _, r := range all {
			if r.isNamed(name) && schema.HoldsData(r.Type) && !slices.Contains(meant, r.fullName()) {
				meant = append(meant, r.fullName())
			}
		}
		if len(meant) > 1 {
			return fmt.Errorf("--delete-data %s may mean %s; pass one of those in its place", name, strings.Join(meant, " or "))
		}
	}
	return nil
}

// Count returns how many of the resources have a fate.
func (p Plan) Count(fate Fate) (count int) {
	for _, r := range p.Resources {
		if r.Fate == fate {
			count++
		}
	}
	return count
}
