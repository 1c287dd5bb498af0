package deployapi

import (
	"context"
	"fmt"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
)

// refactorStatus is what DescribeStackRefactor returns.
type refactorStatus struct {
	ID                                  string `xml:"StackRefactorId"`
	Status, ExecutionStatus             string
	StatusReason, ExecutionStatusReason string `xml:",omitempty"`
}

type refactor struct {
	refactorStatus
	env  stackdriver.Environment
	plan stackdriver.Refactor
}

// nameOf takes a stack's name or id.
func (c *call) nameOf(stack string) string {
	if found, exists := c.cloud.FindStack(c.region, stack); exists {
		return found.Name
	}
	return stack
}

func (c *call) createRefactor(context.Context) (any, error) {
	plan := stackdriver.Refactor{
		Templates: map[string][]byte{}, Moves: map[stackdriver.Location]stackdriver.Location{}, CreateStacks: c.Get("EnableStackCreation") == "true",
	}
	for field := range c.members("StackDefinitions", "StackName") {
		text := []byte(field("TemplateBody"))
		if address := field("TemplateURL"); address != "" {
			var err error
			if text, err = c.driver.Template(address); err != nil {
				return nil, err
			}
		}
		plan.Templates[c.nameOf(field("StackName"))] = text
	}
	for field := range c.members("ResourceMappings", "Source.StackName") {
		location := func(end string) stackdriver.Location {
			return stackdriver.Location{Stack: c.nameOf(field(end + ".StackName")), LogicalID: field(end + ".LogicalResourceId")}
		}
		plan.Moves[location("Destination")] = location("Source")
	}

	status := refactorStatus{ID: c.cloud.NewID(), Status: "CREATE_COMPLETE", ExecutionStatus: "AVAILABLE"}
	if err := c.env.CheckRefactor(plan); err != nil {
		status.Status, status.ExecutionStatus, status.StatusReason = "CREATE_FAILED", "UNAVAILABLE", err.Error()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.refactors[status.ID] = &refactor{status, c.env, plan}
	return struct {
		ID string `xml:"StackRefactorId"`
	}{status.ID}, nil
}

// findRefactor needs the lock.
func (c *call) findRefactor() (*refactor, error) {
	id := c.Get("StackRefactorId")
	if r := c.refactors[id]; r != nil && r.env == c.env {
		return r, nil
	}
	return nil, awssim.Refusal{Code: "StackRefactorNotFoundException", Message: fmt.Sprintf("Stack refactor [%s] does not exist", id)}
}

func (c *call) describeRefactor(context.Context) (any, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r, err := c.findRefactor()
	if err != nil {
		return nil, err
	}
	return r.refactorStatus, nil
}

func (c *call) executeRefactor(context.Context) (any, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r, err := c.findRefactor()
	if err != nil {
		return nil, err
	}
	if r.ExecutionStatus != "AVAILABLE" {
		return nil, fmt.Errorf("Stack refactor [%s] cannot be executed in its current status of [%s]", r.ID, r.ExecutionStatus)
	}
	r.ExecutionStatus = "EXECUTE_COMPLETE"
	if err := r.env.Refactor(r.plan); err != nil {
		r.ExecutionStatus, r.ExecutionStatusReason = "EXECUTE_FAILED", err.Error()
	}
	return struct{}{}, nil
}
