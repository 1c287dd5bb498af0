// Package deployapi serves the CloudFormation calls with which real clients
// deploy, and passes them to the stack driver. It ignores capabilities and hooks.
package deployapi

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
)

// API is an [awssim.Deployer]. Set its fields before the first call.
type API struct {
	// Linger is how long a call that starts an operation waits for its end before replying.
	// Clients poll only every few seconds, so this lets their first poll be their last.
	Linger time.Duration
	// Finished, if set, is called after each operation.
	Finished func(stackdriver.Outcome)

	driver *stackdriver.Driver
	// ctx ends the operations, which outlive the calls that start them.
	ctx context.Context

	mu         sync.Mutex
	changeSets []*changeSet
	refactors  map[string]*refactor
	running    []chan struct{}
}

// New lets clients of the driver's cloud deploy, until ctx ends, and use Cloud Control.
func New(ctx context.Context, driver *stackdriver.Driver) *API {
	api := &API{driver: driver, ctx: ctx, refactors: map[string]*refactor{}}
	driver.Cloud.SetDeployer(api)
	driver.ServeCloudControl()
	return api
}

// Wait returns once every operation that has been started has finished.
func (a *API) Wait() {
	a.mu.Lock()
	running := a.running
	a.mu.Unlock()
	for _, done := range running {
		<-done
	}
}

// call is one request. name is its stack's name, even if it gave the stack's id.
type call struct {
	*API
	url.Values
	cloud        *awssim.Cloud
	env          stackdriver.Environment
	region, name string
	// stack has no ID if it doesn't exist.
	stack awssim.Stack
}

var actions = map[string]func(*call, context.Context) (any, error){
	"CreateStack":                 (*call).createOrUpdate,
	"UpdateStack":                 (*call).createOrUpdate,
	"DeleteStack":                 (*call).deleteStack,
	"CancelUpdateStack":           (*call).cancelUpdate,
	"RollbackStack":               (*call).rollBack,
	"ContinueUpdateRollback":      (*call).continueRollback,
	"CreateChangeSet":             (*call).createChangeSet,
	"DescribeChangeSet":           (*call).describeChangeSet,
	"ExecuteChangeSet":            (*call).executeChangeSet,
	"DeleteChangeSet":             (*call).deleteChangeSet,
	"GetTemplateSummary":          (*call).summarize,
	"ValidateTemplate":            (*call).summarize,
	"UpdateTerminationProtection": (*call).protect,
	"CreateStackRefactor":         (*call).createRefactor,
	"DescribeStackRefactor":       (*call).describeRefactor,
	"ExecuteStackRefactor":        (*call).executeRefactor,
	"DescribeEvents":              (*call).ignore,
}

// Serves implements [awssim.Deployer].
func (a *API) Serves(action string) bool { return actions[action] != nil }

// Serve implements [awssim.Deployer].
func (a *API) Serve(ctx context.Context, account, region string, form url.Values) (any, error) {
	c := &call{API: a, Values: form, cloud: a.driver.Cloud.Account(account), env: a.driver.In(account, region), region: region, name: form.Get("StackName")}
	if stack, found := c.cloud.FindStack(region, c.name); found && stack.Status != "DELETE_COMPLETE" {
		c.stack, c.name = stack, stack.Name
	}
	return actions[form.Get("Action")](c, ctx)
}

type stackReply struct {
	StackID string `xml:"StackId"`
}

// start runs an operation that has begun, unless it was refused.
func (c *call) start(ctx context.Context, operation stackdriver.Operation, refusal error) (any, error) {
	if refusal != nil {
		return nil, refusal
	}
	stack, _ := c.cloud.FindStack(c.region, c.name)
	done := make(chan struct{})
	c.mu.Lock()
	c.running = append(c.running, done)
	c.mu.Unlock()
	go func() {
		defer close(done)
		outcome := operation(c.ctx)
		// Deleting a stack that doesn't exist succeeds, but is no operation to report.
		if c.Finished != nil && outcome.StackID != "" {
			c.Finished(outcome)
		}
	}()
	select {
	case <-done:
	case <-ctx.Done():
	case <-time.After(c.Linger):
	}
	return stackReply{stack.ID}, nil
}

func (c *call) createOrUpdate(ctx context.Context) (any, error) {
	prepared, err := c.prepare(c.Get("Action") == "CreateStack")
	if err != nil {
		return nil, err
	}
	_, empty, err := prepared.Review()
	if err != nil {
		return nil, err
	}
	if empty {
		return nil, errors.New("No updates are to be performed.")
	}
	operation, err := prepared.Begin(c.rollbackOff())
	if stack, _ := c.cloud.FindStack(c.region, c.name); err == nil && c.Get("EnableTerminationProtection") == "true" {
		c.cloud.EditStack(stack.ID, func(s *awssim.Stack) { s.TerminationProtection = true })
	}
	return c.start(ctx, operation, err)
}

func (c *call) deleteStack(ctx context.Context) (any, error) {
	if c.stack.Status == "DELETE_IN_PROGRESS" {
		return stackReply{}, nil
	}
	retain := c.list("RetainResources")
	if retain != nil && c.stack.Status != "DELETE_FAILED" {
		return nil, errors.New("Resources can be retained only when the stack is in DELETE_FAILED")
	}
	operation, err := c.env.BeginDelete(c.name, retain)
	return c.start(ctx, operation, err)
}

func (c *call) cancelUpdate(context.Context) (any, error) {
	return stackReply{}, c.env.CancelUpdate(c.name)
}

func (c *call) rollBack(ctx context.Context) (any, error) {
	operation, err := c.env.BeginRollBack(c.name)
	return c.start(ctx, operation, err)
}

func (c *call) continueRollback(ctx context.Context) (any, error) {
	operation, err := c.env.BeginContinueRollback(c.name, c.list("ResourcesToSkip"))
	return c.start(ctx, operation, err)
}

func (c *call) protect(context.Context) (any, error) {
	if c.stack.ID == "" {
		return nil, fmt.Errorf("Stack [%s] does not exist", c.name)
	}
	c.cloud.EditStack(c.stack.ID, func(s *awssim.Stack) { s.TerminationProtection = c.Get("EnableTerminationProtection") == "true" })
	return stackReply{c.stack.ID}, nil
}

func (c *call) ignore(context.Context) (any, error) { return stackReply{c.stack.ID}, nil }
