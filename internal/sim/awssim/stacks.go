package awssim

import (
	"slices"
	"strconv"
	"time"
)

const stackType = "AWS::CloudFormation::Stack"

// Stack is what CloudFormation reports about a stack.
type Stack struct {
	ID, Name, Region string
	// ParentID, RootID and LogicalID, its id in the parent, are set on nested stacks.
	ParentID, RootID, LogicalID string
	Status                      string
	// Alias, if set, works wherever the name does.
	Alias string
	// Processed, if set, is the template after its transforms.
	Processed, Template string
	Parameters          map[string]string
	// Resolved has the values that SSM-typed parameters stand for.
	Resolved map[string]string
	// Resources is by logical id.
	Resources       map[string]StackResource
	DisableRollback bool
	// Express means that it was last deployed in express mode.
	Express, TerminationProtection bool
	Tags                           map[string]string
	Outputs                        map[string]string
	// Exports maps export names to output keys; Imports lists the export names it reads.
	Exports map[string]string
	Imports []string

	created, updated time.Time
	events           []stackEvent
	// previous is the stack just before it entered its status.
	previous *Stack
}

// StackResource is one of a stack's resources, with the status that it last entered.
type StackResource struct {
	PhysicalID string `xml:"PhysicalResourceId"`
	LogicalID  string `xml:"LogicalResourceId"`
	Type       string `xml:"ResourceType"`
	Status     string `xml:"ResourceStatus"`
	Reason     string `xml:"ResourceStatusReason,omitempty"`
	// Properties is JSON, and only in events.
	Properties string `xml:"ResourceProperties,omitempty"`
	// Updated is when it entered its status, and Metadata is JSON. Neither is in events.
	Updated  time.Time `xml:"-"`
	Metadata string    `xml:"-"`
}

type stackEvent struct {
	StackResource
	ID             string `xml:"EventId"`
	StackID        string `xml:"StackId"`
	StackName      string
	DetailedStatus string `xml:",omitempty"`
	Timestamp      time.Time
}

// NewStack registers a stack, in CREATE_IN_PROGRESS, and returns its id.
func (c *Cloud) NewStack(region, name string) string {
	id := c.NewStackInReview(region, name)
	c.SetStatus(id, "CREATE_IN_PROGRESS")
	return id
}

// NewStackInReview registers a stack as a change set does, and returns its id.
func (c *Cloud) NewStackInReview(region, name string) string {
	defer c.lock()()
	id := c.ARN("cloudformation", region, "stack/"+name+"/"+c.newID())
	s := &Stack{ID: id, Name: name, Region: region, Status: "REVIEW_IN_PROGRESS", created: time.Now()}
	s.previous = new(*s)
	c.stacks = append(c.stacks, s)
	return id
}

// AddExportingStack adds a finished stack that has nothing but exports, given as name and value.
func (c *Cloud) AddExportingStack(region, name string, values map[string]string) {
	id := c.NewStack(region, name)
	c.EditStack(id, func(s *Stack) {
		s.Template, s.Outputs, s.Exports = `{"Resources":{}}`, values, map[string]string{}
		for export := range values {
			s.Exports[export] = export
		}
	})
	c.SetStatus(id, "CREATE_COMPLETE")
}

// EditStack lets edit read or change a stack of any account, except for its status.
func (c *Cloud) EditStack(id string, edit func(*Stack)) {
	defer c.lock()()
	stacks := c.account(AccountOf(id)).stacks
	edit(stacks[slices.IndexFunc(stacks, func(s *Stack) bool { return s.ID == id })])
}

// SetStatus moves a stack to a status.
func (c *Cloud) SetStatus(id, status string) {
	c.EditStack(id, func(s *Stack) {
		previous := *s
		previous.previous = nil
		s.previous = &previous
		if status == "UPDATE_IN_PROGRESS" || status == "IMPORT_IN_PROGRESS" || status == "UPDATE_ROLLBACK_IN_PROGRESS" && c.options.RollbackMovesUpdateTime {
			s.updated = time.Now()
		}
		s.Status = status
		s.logStatus("")
	})
}

// LogReview logs the first event of a stack that a change set has made, unless it has one.
func (c *Cloud) LogReview(id string) {
	c.EditStack(id, func(s *Stack) {
		if len(s.events) == 0 {
			s.logStatus("")
		}
	})
}

// CompleteConfiguration logs the second event that an operation in progress can have.
func (c *Cloud) CompleteConfiguration(id string) {
	c.EditStack(id, func(s *Stack) { s.logStatus("CONFIGURATION_COMPLETE") })
}

func (s *Stack) logStatus(detail string) {
	s.log(StackResource{PhysicalID: s.ID, LogicalID: s.Name, Type: stackType, Status: s.Status}, detail)
}

func (s *Stack) log(resource StackResource, detail string) {
	s.events = append(s.events, stackEvent{resource, s.ID + "/" + strconv.Itoa(len(s.events)), s.ID, s.Name, detail, time.Now().UTC()})
}

// Report logs the event of a resource that has entered a status.
func (c *Cloud) Report(stackID string, resource StackResource) {
	if c.options.BareEvents {
		resource.Properties = ""
	}
	c.EditStack(stackID, func(s *Stack) { s.log(resource, "") })
}

// SetMacro makes a function the macro of that name. An empty ARN removes the macro.
func (c *Cloud) SetMacro(region, name, functionARN string) {
	defer c.lock()()
	c.macros[place{region, name}] = functionARN
}

// Macro returns the ARN of a macro's function, or "".
func (c *Cloud) Macro(region, name string) string {
	defer c.lock()()
	return c.macros[place{region, name}]
}

// FindStack finds a stack by its id, or a live one by its name or alias.
func (c *Cloud) FindStack(region, nameOrID string) (Stack, bool) {
	defer c.lock()()
	if s := c.findStack(region, nameOrID); s != nil {
		return *s, true
	}
	return Stack{}, false
}

// LiveStacks returns the stacks of a region that haven't been deleted.
func (c *Cloud) LiveStacks(region string) []Stack {
	defer c.lock()()
	return c.liveStacks(region)
}

func (c *Cloud) liveStacks(region string) []Stack {
	var live []Stack
	for _, s := range c.stacks {
		if s.Region == region && s.Status != "DELETE_COMPLETE" {
			live = append(live, *s)
		}
	}
	return live
}

// findStack finds a deleted stack only by its id.
func (c *Cloud) findStack(region, nameOrID string) *Stack {
	for _, s := range c.stacks {
		named := s.Name == nameOrID || s.Alias != "" && s.Alias == nameOrID
		if s.Region == region && (s.ID == nameOrID || named && s.Status != "DELETE_COMPLETE") {
			return s
		}
	}
	return nil
}
