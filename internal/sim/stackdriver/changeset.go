package stackdriver

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// ChangeSet is a deployment whose template has been read and transformed.
type ChangeSet struct {
	env      Environment
	name     string
	express  bool
	next     *revision
	toImport map[string]Identifier
}

// Change is what a change set would do to one resource.
type Change struct {
	// Action is Add, Modify, Remove or Import.
	Action, LogicalID, PhysicalID, Type string
	// Properties has each property that would or might change, and whether that replaces the resource.
	Properties map[string]bool
}

// Prepare returns a change set, or says what is wrong with the template or its parameters.
func (d *Driver) Prepare(in Deployment) (*ChangeSet, error) {
	next, err := d.parseRevision(in)
	if err != nil {
		return nil, err
	}
	return &ChangeSet{env: d.In(in.Account, in.Region), name: in.Name, express: in.Express, next: next, toImport: in.Import}, nil
}

// Review compares the change set with its stack, which it registers as REVIEW_IN_PROGRESS
// if it is new. empty means that CloudFormation would find no updates to perform.
func (c *ChangeSet) Review() (changes []Change, empty bool, err error) {
	d := c.env.driver
	d.starting.Lock()
	defer d.starting.Unlock()
	s := c.env.find(c.name)
	if s == nil {
		s = c.env.newStack(c.name, nil)
	}
	if !s.hasStatus(deployable...) {
		return nil, false, s.refusal("updated")
	}
	if c.toImport != nil {
		changes, err = s.planImport(c.next, c.toImport)
		return changes, false, err
	}

	changes = s.listChanges(c.next)
	sameOutputs := c.next.root.Get("Outputs").Equal(s.current.root.Get("Outputs"))
	empty = len(changes) == 0 && sameOutputs && c.next.hasSameInputsAs(s.current) && !s.hasStatus(failedWithRollbackOff...) && !s.hasStatus(inReview)
	return changes, empty, nil
}

// listChanges evaluates the next revision against a preview, which has only the resources whose
// attributes are sure to stay. A property that can't be evaluated there is one that might change.
func (s *stack) listChanges(next *revision) []Change {
	preview := *next
	preview.resources, preview.reads, preview.known, preview.isPreview = map[string]*resource{}, reads{}, s.readsOf(s.current), true
	found := map[string]Change{}
	for logicalID, old := range s.current.resources {
		found[logicalID] = Change{Action: "Remove", LogicalID: logicalID, PhysicalID: old.id, Type: old.typeName}
	}
	var mu sync.Mutex
	_ = walk(preview.needs, func(logicalID string) error {
		r, _ := s.declare(&preview, logicalID)
		if r == nil {
			return nil
		}
		change, changed := s.compare(&preview, r)
		mu.Lock()
		defer mu.Unlock()
		if changed {
			found[logicalID] = change
		} else {
			delete(found, logicalID)
		}
		return nil
	})
	return slices.SortedFunc(maps.Values(found), func(a, b Change) int { return cmp.Compare(a.LogicalID, b.LogicalID) })
}

// compare says what would happen to a resource, and adds it to the preview if its attributes are sure to stay.
func (s *stack) compare(preview *revision, r *resource) (change Change, changed bool) {
	old := s.resource(s.current, r.logicalID)
	if old == nil {
		return Change{Action: "Add", LogicalID: r.logicalID, Type: r.typeName}, true
	}
	change = Change{Action: "Modify", LogicalID: r.logicalID, PhysicalID: old.id, Type: r.typeName, Properties: map[string]bool{}}
	r.properties = r.declared
	definition := preview.root.Get("Resources", r.logicalID)
	replaced := false
	for _, field := range slices.Concat(fieldsOf(definition.Get("Properties")), old.declared.Fields) {
		value, err := s.scope(preview).Eval(definition.Get("Properties", field.Key))
		if err != nil || !value.Equal(old.declared.Get(field.Key)) {
			change.Properties[field.Key] = r.replacedBy(field.Key, value, old.declared.Get(field.Key))
			replaced = replaced || change.Properties[field.Key]
		}
	}
	// Nested stacks and failed resources are always updated, and a custom resource may answer anything.
	unpredictable := old.child != nil || old.failed || r.isCustom() && len(change.Properties) > 0
	if !replaced && !unpredictable {
		s.record(preview, r.logicalID, old)
	}
	deployed := s.current.root.Get("Resources", r.logicalID)
	sameOtherwise := deployed != nil && without(definition, "Properties").Equal(without(deployed, "Properties"))
	return change, unpredictable || len(change.Properties) > 0 || !sameOtherwise
}

func fieldsOf(n *template.Node) []template.Field {
	if n == nil {
		return nil
	}
	return n.Fields
}
