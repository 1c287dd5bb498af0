// Package stackdriver plays CloudFormation against the simulator. It sends a
// template's custom resources what CloudFormation would: in parallel where the
// template allows, with rollbacks, clean-up Deletes, nested stacks and requests
// cancelled in flight.
//
// Other resources are stand-ins, with made-up ids and attributes. They are
// replaced as their schemas say, and follow DeletionPolicy and UpdateReplacePolicy.
// Functions, versions, aliases, macros, clusters and named SSM parameters also
// appear in the simulator. Test::Failure fails to create or update after
// AfterSeconds. A custom resource whose function has no code is a stand-in too.
package stackdriver

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

// Driver deploys stacks. Different stacks may be deployed at once.
type Driver struct {
	Cloud *awssim.Cloud
	// Code, if set, returns what a template's function runs, or nil.
	Code func(logicalID string, properties *template.Node) awssim.Runner
	// Fetch, if set, returns the template at a URL. Otherwise it is read from the simulator's S3.
	Fetch func(url string) ([]byte, error)
	// Transforms, by name, take the place of a macro or of the driver's own imitation of AWS's transforms.
	Transforms map[string]func(*template.Node) (*template.Node, error)
	// StandIn, if set, is given each request to a custom resource whose function
	// isn't run. It may answer with a physical id and attributes.
	StandIn func(Request) Answer
	// OnEvent, if set, is called for each event, one at a time.
	OnEvent func(Event)
	// Pause passes before each operation, as it would for a change set.
	Pause time.Duration
	// RollbackPause passes between the start of an update's rollback and its first request.
	RollbackPause time.Duration
	// ConfigurationTime, if set, is how far into a create or update the stack logs a second
	// …_IN_PROGRESS event, with CONFIGURATION_COMPLETE. A shorter operation logs none.
	ConfigurationTime time.Duration
	// RollbackOff chooses between the answers that AWS doesn't document.
	RollbackOff RollbackOff
	// RollbackInResourceStatus logs a resource's undoing in its stack's rollback as UPDATE_ROLLBACK_…,
	// which the API allows, and not as UPDATE_…. The undoing with rollback off is always logged that way.
	RollbackInResourceStatus bool
	// OldReplacePolicy makes a replaced resource follow the UpdateReplacePolicy
	// that it was deployed with, not that of the template which replaces it.
	OldReplacePolicy bool
	// UnknownTokensAreStandIns makes a custom resource a stand-in if its function has never existed
	// here. A user's template may name a provider that lives in their real account.
	UnknownTokensAreStandIns bool

	// starting lets one operation at a time check a stack's status and claim it.
	starting  sync.Mutex
	mu        sync.Mutex
	stacks    map[regional]*stack
	inventory []*Resource
}

// regional is a name within a region.
type regional struct{ region, name string }

// Deployment is a request to create or update a stack.
type Deployment struct {
	Name, Region string
	Template     []byte
	Parameters   map[string]string
	// DisableRollback leaves a failure in CREATE_FAILED or UPDATE_FAILED, to be deployed again from there.
	DisableRollback bool
}

// Event is a line of the console's Events tab.
type Event struct {
	Time                            time.Time
	Region, Stack                   string
	LogicalID, Type, Status, Reason string
}

// Outcome is how an operation ended.
type Outcome struct {
	StackID, Status string
	Events          []Event
	Outputs         map[string]string
	// PhysicalIDs is by logical id.
	PhysicalIDs map[string]string
	// Dangling is [Driver.Dangling] as the operation left it, for all stacks.
	Dangling []DanglingReference
}

// Failures joins the reasons of all failed events.
func (o Outcome) Failures() string {
	var reasons []string
	for _, e := range o.Events {
		if strings.HasSuffix(e.Status, "_FAILED") && e.Reason != "" {
			reasons = append(reasons, e.LogicalID+": "+e.Reason)
		}
	}
	return strings.Join(reasons, "\n")
}

func (d *Driver) find(region, name string) *stack {
	d.mu.Lock()
	defer d.mu.Unlock()
	if s := d.stacks[regional{region, name}]; s != nil && s.status != "DELETE_COMPLETE" {
		return s
	}
	return nil
}

func (d *Driver) newStack(region, name string, parent *stack) *stack {
	s := &stack{driver: d, id: d.Cloud.NewStackInReview(region, name), name: name, region: region, status: inReview, current: &revision{}}
	s.root = s
	if parent != nil {
		s.root = parent.root
		d.Cloud.EditStack(s.id, func(record *awssim.Stack) { record.ParentID, record.RootID = parent.id, s.root.id })
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stacks == nil {
		d.stacks = map[regional]*stack{}
	}
	d.stacks[regional{region, name}] = s
	return s
}

func (s *stack) emit(logicalID, resourceType, status, reason string) {
	event := Event{Time: time.Now(), Region: s.region, Stack: s.name, LogicalID: logicalID, Type: resourceType, Status: status, Reason: reason}
	s.driver.mu.Lock()
	defer s.driver.mu.Unlock()
	s.root.events = append(s.root.events, event)
	if s.driver.OnEvent != nil {
		s.driver.OnEvent(event)
	}
}

func (s *stack) outcome() Outcome {
	o := Outcome{
		StackID: s.id, Status: s.status, Events: slices.Clone(s.events), Outputs: s.current.outputs,
		PhysicalIDs: map[string]string{}, Dangling: s.driver.Dangling(),
	}
	for logicalID, r := range s.current.resources {
		o.PhysicalIDs[logicalID] = r.id
	}
	s.events = nil
	return o
}
