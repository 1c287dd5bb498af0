package stackdriver

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

// Location is where a resource is declared.
type Location struct{ Stack, LogicalID string }

// Refactor moves resources between stacks, or to other logical ids, and changes nothing else.
type Refactor struct {
	// Templates has the new text of each stack that changes, by its name.
	Templates map[string][]byte
	// Moves maps each new location to the old one.
	Moves map[Location]Location
	// CreateStacks lets it make the stacks that don't exist.
	CreateStacks bool
}

// CheckRefactor says why CloudFormation would refuse a refactor.
func (e Environment) CheckRefactor(in Refactor) error {
	e.driver.starting.Lock()
	defer e.driver.starting.Unlock()
	_, err := e.planRefactor(in)
	return err
}

// Refactor carries out a refactor at once, or none of it.
func (e Environment) Refactor(in Refactor) error {
	e.driver.starting.Lock()
	defer e.driver.starting.Unlock()
	planned, err := e.planRefactor(in)
	if err != nil {
		return err
	}
	for name, next := range planned {
		s, verb := e.find(name), "UPDATE"
		if s == nil {
			s, verb = e.newStack(name, nil), "CREATE"
		}
		next.planned = nil
		s.setStatus(verb + "_IN_PROGRESS")
		s.makeCurrent(next)
		s.finish(verb + "_COMPLETE")
	}
	e.moveInventory(in.Moves)
	return nil
}

func (e Environment) moveInventory(moves map[Location]Location) {
	d := e.driver
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, r := range d.inventory {
		for to, from := range moves {
			if r.State == Live && r.at(r.Stack) == e.at(from.Stack) && r.LogicalID == from.LogicalID {
				r.Stack, r.LogicalID, r.root = to.Stack, to.LogicalID, d.stacks[e.at(to.Stack)].root.id
				break
			}
		}
	}
}

// planRefactor returns the revision that each stack would have.
func (e Environment) planRefactor(in Refactor) (map[string]*revision, error) {
	planned, stacks, unplaced := map[string]*revision{}, map[string]*stack{}, map[Location]*resource{}
	for name, text := range in.Templates {
		s := e.find(name)
		switch {
		case s == nil && !in.CreateStacks:
			return nil, fmt.Errorf("Stack [%s] does not exist, and EnableStackCreation is not set", name)
		case s == nil:
			s = &stack{Environment: e, name: name, current: &revision{}}
		case !s.hasStatus(atRest...):
			return nil, s.refusal("refactored")
		}
		next, err := e.driver.parseRevision(Deployment{
			Name: name, Account: e.cloud.AccountID(), Region: e.region, Template: text,
			Parameters: s.current.parameters, Tags: s.current.tags, RoleARN: s.current.role,
		})
		if err != nil {
			return nil, err
		}
		next.planned, next.known = planned, s.readsOf(s.current)
		planned[name], stacks[name] = next, s
		for logicalID, r := range s.current.resources {
			unplaced[Location{name, logicalID}] = r
		}
	}
	for name, next := range planned {
		if err := stacks[name].placeResources(next, in.Moves, unplaced); err != nil {
			return nil, err
		}
	}
	for from := range unplaced {
		return nil, notPermitted("Remove", from)
	}
	return planned, e.settleRefactor(planned, stacks)
}

func notPermitted(action string, at Location) error {
	return fmt.Errorf("Found an action type that is not permitted during refactor operations: %s (%s of stack %s)", action, at.LogicalID, at.Stack)
}

// placeResources takes from unplaced the deployed resource behind each that next declares.
func (s *stack) placeResources(next *revision, moves map[Location]Location, unplaced map[Location]*resource) error {
	for logicalID, definition := range next.root.Get("Resources").All() {
		if present, _ := s.scope(next).Condition(definition.Get("Condition")); !present {
			continue
		}
		to := Location{s.name, logicalID}
		from := cmp.Or(moves[to], to)
		old := unplaced[from]
		switch {
		case old == nil || old.typeName != definition.Get("Type").Str():
			return notPermitted("Add", to)
		case from != to && (old.isCustom() || old.child != nil):
			return fmt.Errorf("Stack Refactor does not support %s", old.typeName)
		}
		delete(unplaced, from)
		next.resources[logicalID] = new(*old)
		next.resources[logicalID].logicalID = logicalID
	}
	return nil
}

// settleRefactor evaluates the planned revisions, and refuses them if any value would change.
func (e Environment) settleRefactor(planned map[string]*revision, stacks map[string]*stack) (err error) {
	// An output may import from another planned stack, so each round settles at least one more.
	for range len(planned) {
		err = nil
		for name, next := range planned {
			var failure error
			next.outputs, next.exports, failure = stacks[name].evaluateOutputs(next)
			err = cmp.Or(err, failure)
		}
	}
	if err != nil {
		return err
	}
	for name, next := range planned {
		for logicalID, moved := range next.resources {
			r, err := stacks[name].declare(next, logicalID)
			if err != nil {
				return err
			}
			if !r.declared.Equal(moved.declared) {
				return notPermitted("Modify", Location{name, logicalID})
			}
			moved.metadata, moved.deletionPolicy, moved.replacePolicy = r.metadata, r.deletionPolicy, r.replacePolicy
		}
	}
	return e.checkImportsSurvive(planned)
}

// checkImportsSurvive refuses to drop or change an export that a stack outside the refactor imports.
func (e Environment) checkImportsSurvive(planned map[string]*revision) error {
	live := e.cloud.LiveStacks(e.region)
	before, after := exportValues(live), exportValues((&revision{planned: planned}).asPlanned(live))
	for _, s := range live {
		for _, name := range s.Imports {
			if planned[s.Name] == nil && after[name] != before[name] {
				return fmt.Errorf("export %s cannot be deleted or updated as it is in use by %s", name, s.Name)
			}
		}
	}
	return nil
}

func exportValues(stacks []awssim.Stack) map[string]string {
	values := map[string]string{}
	for _, s := range stacks {
		for name, key := range s.Exports {
			values[name] = s.Outputs[key]
		}
	}
	return values
}

// asPlanned returns an environment's stacks with the outputs that a refactor would give them.
func (r *revision) asPlanned(live []awssim.Stack) []awssim.Stack {
	if r.planned == nil {
		return live
	}
	stacks := slices.DeleteFunc(slices.Clone(live), func(s awssim.Stack) bool { return r.planned[s.Name] != nil })
	for _, name := range slices.Sorted(maps.Keys(r.planned)) {
		stacks = append(stacks, awssim.Stack{Name: name, Outputs: r.planned[name].outputs, Exports: r.planned[name].exports})
	}
	return stacks
}
