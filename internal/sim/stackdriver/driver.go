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
	"cmp"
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
	Transforms map[string]Transform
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
	// RollbackReadsOutputs makes a rollback read each Fn::GetStackOutput of the resources that it
	// restores again, and fail if it can't. Otherwise it uses the values that they had.
	RollbackReadsOutputs bool
	// OnlyNewOutputsAreRead makes an update keep the value of each Fn::GetStackOutput that
	// the stack had already. Otherwise any change to the stack reads them all again.
	OnlyNewOutputsAreRead bool
	// OutputsReadAnywhere accepts Fn::GetStackOutput as an output's value, in Fn::Sub's map and in
	// Fn::Base64. AWS's reference forbids those, but CDK writes them and cfn-lint says that they work.
	OutputsReadAnywhere bool
	// ReplicaTime is how long an edge version keeps its replicas once no distribution names it.
	ReplicaTime time.Duration
	// EmptyInUpdate makes CDK's auto-delete resources empty the old bucket or repository
	// during their Update, as in aws-cdk-lib 2.94, and not in the clean-up.
	EmptyInUpdate bool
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
	// attached is what is attached to resources now, and hadAttached what was whenever a stack came to rest.
	attached    map[attachmentSlot]attachment
	hadAttached map[attachmentSlot]bool
	// layerVersions has the last number that each layer has given out.
	layerVersions map[regional]int

	// replicas counts, by a version's ARN, the distributions that hold replicas of it.
	replicating sync.Mutex
	replicas    map[string]int
}

// regional is a name within a region of an account.
type regional struct{ account, region, name string }

// Environment is a region of an account.
type Environment struct {
	driver *Driver
	cloud  *awssim.Cloud
	region string
}

// In returns an environment. The account "" is that of the driver's Cloud.
func (d *Driver) In(account, region string) Environment {
	return Environment{d, d.Cloud.Account(cmp.Or(account, d.Cloud.AccountID())), region}
}

func (e Environment) at(name string) regional { return regional{e.cloud.AccountID(), e.region, name} }

// Deployment is a request to create or update a stack.
type Deployment struct {
	Name, Region string
	// Account defaults to that of the driver's Cloud.
	Account string
	// RoleARN, if set, is the role that CloudFormation works as. A producer's role must trust it.
	RoleARN    string
	Tags       map[string]string
	Template   []byte
	Parameters map[string]string
	// DisableRollback leaves a failure in CREATE_FAILED or UPDATE_FAILED, to be deployed again from there.
	DisableRollback bool
	// Express leaves a stack that can't be rolled back on request. Clients also turn rollback off with it.
	Express bool
	// Import, if set, makes it an import of existing resources, by their logical ids. Nothing else may change.
	Import map[string]Identifier
}

// Event is a line of the console's Events tab.
type Event struct {
	Time                            time.Time
	Account, Region, Stack          string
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
	// Broken is [Driver.Broken], likewise.
	Broken []BrokenReference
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

func (e Environment) find(name string) *stack {
	e.driver.mu.Lock()
	defer e.driver.mu.Unlock()
	if s := e.driver.stacks[e.at(name)]; s != nil && s.status != "DELETE_COMPLETE" {
		return s
	}
	return nil
}

func (e Environment) newStack(name string, parent *stack) *stack {
	d := e.driver
	s := &stack{Environment: e, id: e.cloud.NewStackInReview(e.region, name), name: name, status: inReview, current: &revision{}}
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
	d.stacks[e.at(name)] = s
	return s
}

func (s *stack) emit(logicalID, resourceType, status, reason string) {
	event := Event{Time: time.Now(), Account: s.cloud.AccountID(), Region: s.region, Stack: s.name, LogicalID: logicalID, Type: resourceType, Status: status, Reason: reason}
	s.driver.mu.Lock()
	defer s.driver.mu.Unlock()
	s.root.events = append(s.root.events, event)
	if s.driver.OnEvent != nil {
		s.driver.OnEvent(event)
	}
}

func (s *stack) outcome() Outcome {
	s.noteAttachments()
	o := Outcome{
		StackID: s.id, Status: s.status, Events: slices.Clone(s.events), Outputs: s.current.outputs,
		PhysicalIDs: map[string]string{}, Dangling: s.driver.Dangling(), Broken: s.driver.Broken(),
	}
	for logicalID, r := range s.current.resources {
		o.PhysicalIDs[logicalID] = r.id
	}
	s.events = nil
	return o
}
