package stackdriver

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// Operation is the rest of an operation that has begun: its stack already reads
// …_IN_PROGRESS. It must be called, once. Each Begin method returns an error if
// CloudFormation would refuse the operation outright.
type Operation func(context.Context) Outcome

// Deploy creates or updates a stack, and rolls back if that fails. Like the CDK
// CLI, it first deletes a stack whose creation was rolled back, and unless rollback
// is off it first rolls back a stack that was left failed. An error means that the
// operation was refused before it began.
//
// Where CloudFormation would find no updates to perform, which [ChangeSet.Review] tells, Deploy
// still goes through an update. That reads no output again, and stores no new Metadata.
func (d *Driver) Deploy(ctx context.Context, in Deployment) (Outcome, error) {
	var err error
	e := d.In(in.Account, in.Region)
	if e.find(in.Name).hasStatus(failedWithRollbackOff...) && !in.DisableRollback {
		_, err = e.RollBack(ctx, in.Name)
	}
	if err == nil && e.find(in.Name).hasStatus("ROLLBACK_COMPLETE") {
		_, err = e.Delete(ctx, in.Name)
	}
	if err != nil {
		return Outcome{}, err
	}
	return d.run(ctx, func() (Operation, error) {
		changes, err := d.Prepare(in)
		if err != nil {
			return nil, err
		}
		return changes.Begin(in.DisableRollback)
	})
}

// RollBack returns a stack that failed with rollback off to its last stable state.
func (e Environment) RollBack(ctx context.Context, name string) (Outcome, error) {
	return e.driver.run(ctx, func() (Operation, error) { return e.BeginRollBack(name) })
}

// ContinueRollback resumes a stack in UPDATE_ROLLBACK_FAILED. The resources to skip are taken as rolled back.
func (e Environment) ContinueRollback(ctx context.Context, name string, skip ...string) (Outcome, error) {
	return e.driver.run(ctx, func() (Operation, error) { return e.BeginContinueRollback(name, skip) })
}

// Delete deletes a stack, except for the resources to retain.
func (e Environment) Delete(ctx context.Context, name string, retain ...string) (Outcome, error) {
	return e.driver.run(ctx, func() (Operation, error) { return e.BeginDelete(name, retain) })
}

func (d *Driver) run(ctx context.Context, begin func() (Operation, error)) (Outcome, error) {
	time.Sleep(d.Pause)
	operation, err := begin()
	if err != nil {
		return Outcome{}, err
	}
	return operation(ctx), nil
}

// Begin executes the change set.
func (c *ChangeSet) Begin(disableRollback bool) (Operation, error) {
	d := c.env.driver
	d.starting.Lock()
	defer d.starting.Unlock()
	s := c.env.find(c.name)
	switch {
	case s == nil:
		s = c.env.newStack(c.name, nil)
	case s.hasStatus(failedWithRollbackOff...) && !disableRollback:
		return nil, fmt.Errorf("stack %s failed with rollback off; deploy it again with rollback off, or roll it back first", c.name)
	case !s.hasStatus(deployable...):
		return nil, s.refusal("updated")
	}
	if c.toImport != nil {
		return s.beginImport(c.next, c.toImport)
	}
	creating, status := s.hasStatus(inReview), "UPDATE_IN_PROGRESS"
	if creating {
		status = "CREATE_IN_PROGRESS"
	}
	cancelled := make(chan struct{}, 1)
	return s.begin(status, cancelled, func(ctx context.Context) {
		s.rollbackOff, s.express = disableRollback, c.express
		s.deploy(ctx, c.next, creating, cancelled)
	}), nil
}

// BeginRollBack begins what [Environment.RollBack] does.
func (e Environment) BeginRollBack(name string) (Operation, error) {
	e.driver.starting.Lock()
	defer e.driver.starting.Unlock()
	s := e.find(name)
	if !s.hasStatus(failedWithRollbackOff...) {
		return nil, fmt.Errorf("stack %s has no failed operation to roll back", name)
	}
	if s.express {
		return nil, fmt.Errorf("RollbackStack is not supported for stack %s, which was deployed in EXPRESS mode; deploy it again", name)
	}
	return s.begin(s.rollbackStatus(), nil, s.undo), nil
}

// BeginContinueRollback begins what [Environment.ContinueRollback] does.
func (e Environment) BeginContinueRollback(name string, skip []string) (Operation, error) {
	e.driver.starting.Lock()
	defer e.driver.starting.Unlock()
	s := e.find(name)
	if !s.hasStatus("UPDATE_ROLLBACK_FAILED") {
		return nil, fmt.Errorf("stack %s has no failed rollback to continue", name)
	}
	for _, logicalID := range skip {
		if r := s.resource(s.current, logicalID); r == nil || !r.updated {
			return nil, fmt.Errorf("%s can't be skipped: it is not waiting to be rolled back", logicalID)
		}
	}
	return s.begin("UPDATE_ROLLBACK_IN_PROGRESS", nil, func(ctx context.Context) {
		for _, logicalID := range skip {
			s.resource(s.current, logicalID).updated = false
		}
		s.undo(ctx)
	}), nil
}

// BeginDelete begins what [Environment.Delete] does.
func (e Environment) BeginDelete(name string, retain []string) (Operation, error) {
	e.driver.starting.Lock()
	defer e.driver.starting.Unlock()
	s := e.find(name)
	if s == nil {
		return func(context.Context) Outcome { return Outcome{Status: "DELETE_COMPLETE"} }, nil
	}
	if !s.hasStatus(deployable...) && !s.hasStatus("ROLLBACK_COMPLETE", "ROLLBACK_FAILED", "UPDATE_ROLLBACK_FAILED", "DELETE_FAILED") {
		return nil, s.refusal("deleted")
	}
	if record, _ := e.cloud.FindStack(e.region, s.id); record.TerminationProtection {
		return nil, fmt.Errorf("Stack [%s] cannot be deleted while TerminationProtection is enabled", name)
	}
	if err := s.checkExportsFree(nil); err != nil {
		return nil, err
	}
	return s.begin("DELETE_IN_PROGRESS", nil, func(ctx context.Context) { s.destroy(ctx, retain) }), nil
}

// CancelUpdate cancels the requests in flight of a stack in UPDATE_IN_PROGRESS.
// It returns at once; the operation that it interrupts rolls back.
func (e Environment) CancelUpdate(name string) error {
	e.driver.starting.Lock()
	defer e.driver.starting.Unlock()
	s := e.find(name)
	if !s.hasStatus("UPDATE_IN_PROGRESS") {
		return fmt.Errorf("stack %s has no update to cancel", name)
	}
	select {
	case s.cancelled <- struct{}{}:
	default: // it has been cancelled already
	}
	return nil
}

// begin claims a stack whose status the caller has checked.
func (s *stack) begin(status string, cancelled chan struct{}, work func(context.Context)) Operation {
	// The last operation has set its final status, but may not have made its outcome yet.
	s.operating.Lock()
	s.cancelled = cancelled
	s.setStatus(status)
	return func(ctx context.Context) Outcome {
		defer s.operating.Unlock()
		work(ctx)
		return s.outcome()
	}
}

const inReview = "REVIEW_IN_PROGRESS"

var (
	// failedWithRollbackOff are the statuses of a stack that failed with rollback off.
	failedWithRollbackOff = []string{"CREATE_FAILED", "UPDATE_FAILED"}
	atRest                = []string{"CREATE_COMPLETE", "UPDATE_COMPLETE", "UPDATE_ROLLBACK_COMPLETE", "IMPORT_COMPLETE"}
	deployable            = slices.Concat([]string{inReview}, atRest, failedWithRollbackOff)
)

// hasStatus reports whether the stack exists and has one of the statuses.
func (s *stack) hasStatus(statuses ...string) bool {
	if s == nil {
		return false
	}
	s.driver.mu.Lock()
	defer s.driver.mu.Unlock()
	return slices.Contains(statuses, s.status)
}

func (s *stack) refusal(verb string) error {
	s.driver.mu.Lock()
	defer s.driver.mu.Unlock()
	return fmt.Errorf("stack %s is in %s state and can not be %s", s.name, s.status, verb)
}
