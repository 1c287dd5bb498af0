package deployapi

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
)

// changeSet is what DescribeChangeSet returns, and what it would execute.
type changeSet struct {
	ID                                 string `xml:"ChangeSetId"`
	Name                               string `xml:"ChangeSetName"`
	StackID                            string `xml:"StackId"`
	StackName, Status, ExecutionStatus string
	StatusReason                       string   `xml:",omitempty"`
	Changes                            []change `xml:"Changes>member"`
	CreationTime                       time.Time
	DeploymentConfig                   awssim.DeploymentConfig

	prepared *stackdriver.ChangeSet
}

type change struct {
	Type        string
	Action      string   `xml:"ResourceChange>Action"`
	LogicalID   string   `xml:"ResourceChange>LogicalResourceId"`
	PhysicalID  string   `xml:"ResourceChange>PhysicalResourceId,omitempty"`
	Resource    string   `xml:"ResourceChange>ResourceType"`
	Replacement string   `xml:"ResourceChange>Replacement,omitempty"`
	Details     []detail `xml:"ResourceChange>Details>member"`
}

type detail struct {
	Attribute          string `xml:"Target>Attribute"`
	Name               string `xml:"Target>Name"`
	RequiresRecreation string `xml:"Target>RequiresRecreation"`
	Evaluation         string
}

func describe(c stackdriver.Change) change {
	out := change{Type: "Resource", Action: c.Action, LogicalID: c.LogicalID, PhysicalID: c.PhysicalID, Resource: c.Type}
	if c.Action == "Modify" {
		out.Replacement = "False"
	}
	for _, name := range slices.Sorted(maps.Keys(c.Properties)) {
		recreation := "Never"
		if c.Properties[name] {
			recreation, out.Replacement = "Always", "True"
		}
		out.Details = append(out.Details, detail{"Properties", name, recreation, "Static"})
	}
	return out
}

func (c *call) createChangeSet(context.Context) (any, error) {
	if _, err := c.findChangeSet(); err == nil {
		return nil, awssim.Refusal{Code: "AlreadyExistsException", Message: fmt.Sprintf("ChangeSet %s already exists", c.Get("ChangeSetName"))}
	}
	prepared, err := c.prepare(c.Get("ChangeSetType") == "CREATE")
	if err != nil {
		return nil, err
	}
	changes, empty, err := prepared.Review()
	if err != nil {
		return nil, err
	}
	cloud, name := c.cloud, c.Get("ChangeSetName")
	stack, _ := cloud.FindStack(c.region, c.name)
	cloud.LogReview(stack.ID)
	set := &changeSet{
		ID: cloud.ARN("cloudformation", c.region, "changeSet/"+name+"/"+cloud.NewID()), Name: name, StackID: stack.ID, StackName: c.name,
		Status: "CREATE_COMPLETE", ExecutionStatus: "AVAILABLE", prepared: prepared,
		CreationTime: time.Now().UTC(), DeploymentConfig: awssim.ConfigOf(c.express(), c.rollbackOff()),
	}
	for _, each := range changes {
		set.Changes = append(set.Changes, describe(each))
	}
	if empty {
		set.Status, set.ExecutionStatus = "FAILED", "UNAVAILABLE"
		set.StatusReason = "The submitted information didn't contain changes. Submit different information to create a change set."
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changeSets = append(c.changeSets, set)
	return struct {
		ID      string `xml:"Id"`
		StackID string `xml:"StackId"`
	}{set.ID, stack.ID}, nil
}

func (c *call) findChangeSet() (*changeSet, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	wanted := c.Get("ChangeSetName")
	for _, set := range c.changeSets {
		if set.ID == wanted || set.Name == wanted && set.StackID == c.stack.ID {
			return set, nil
		}
	}
	return nil, awssim.Refusal{Code: "ChangeSetNotFound", Message: fmt.Sprintf("ChangeSet [%s] does not exist", wanted)}
}

func (c *call) forget(drop func(*changeSet) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changeSets = slices.DeleteFunc(c.changeSets, drop)
}

func (c *call) describeChangeSet(context.Context) (any, error) { return c.findChangeSet() }

func (c *call) executeChangeSet(ctx context.Context) (any, error) {
	set, err := c.findChangeSet()
	if err != nil {
		return nil, err
	}
	if set.ExecutionStatus != "AVAILABLE" {
		return nil, awssim.Refusal{Code: "InvalidChangeSetStatus", Message: fmt.Sprintf("ChangeSet [%s] cannot be executed in its current status of [%s]", set.ID, set.Status)}
	}
	operation, err := set.prepared.Begin(set.DeploymentConfig.DisableRollback || c.rollbackOff())
	if err == nil {
		// The stack's other change sets were made for a state that is now past.
		c.forget(func(other *changeSet) bool { return other.StackID == set.StackID })
	}
	return c.start(ctx, operation, err)
}

func (c *call) deleteChangeSet(context.Context) (any, error) {
	set, _ := c.findChangeSet() // deleting one that is gone succeeds
	c.forget(func(other *changeSet) bool { return other == set })
	return stackReply{}, nil
}
