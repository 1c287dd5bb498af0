package awssim

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"
)

const (
	// TraceHeader is how the SDK tells Lambda which invocation a call comes from.
	TraceHeader = "X-Amzn-Trace-Id"

	longestChain   = 16
	largestPayload = 1 << 20
)

// Runner plays a function's code for one invocation. It must return soon after ctx ends.
type Runner func(ctx context.Context, in Invocation) error

// Invocation is what the Runtime API tells a function.
type Invocation struct {
	ID, FunctionARN, FunctionName, Account, Region, TraceID string
	Payload                                                 []byte
	// Respond, if set, takes the function's result: the caller is waiting for it.
	Respond func(result []byte)
}

type invocation struct {
	ctx      context.Context
	kill     context.CancelFunc
	function string
	depth    int
}

// Invoke invokes a function asynchronously, as CloudFormation does.
func (c *Cloud) Invoke(functionARN string, payload []byte) error {
	c = c.Account(cmp.Or(AccountOf(functionARN), c.id))
	defer c.lock()()
	region, name := splitFunctionARN(functionARN)
	f := c.functions[place{region, name}]
	if f == nil || f.Run == nil {
		return fmt.Errorf("function not found, or it has no code: %s", functionARN)
	}
	c.enqueue(f, place{region, name}, payload, 1)
	return nil
}

func (l *lambdaCall) invoke() (reply, *apiError) {
	if l.http.Header.Get("X-Amz-Invocation-Type") == "DryRun" {
		return reply{status: http.StatusNoContent}, nil
	}
	if l.http.Header.Get("X-Amz-Invocation-Type") != "Event" || l.function.Run == nil {
		return badRequest("InvalidParameterValueException", "the simulator only invokes functions that have code, asynchronously")
	}
	if len(l.body) > largestPayload {
		return fail(http.StatusRequestEntityTooLarge, "RequestEntityTooLargeException", "Request must be smaller than %d bytes", largestPayload)
	}
	depth := 1
	if l.caller != nil {
		depth = l.caller.depth + 1
	}
	if depth < longestChain { // loop detection drops the event without a word
		l.cloud.enqueue(l.function, place{l.Region, l.name}, l.body, depth)
	}
	return reply{status: http.StatusAccepted}, nil
}

// Call invokes a function and waits for its result, as CloudFormation does for a macro.
func (c *Cloud) Call(functionARN string, payload []byte) (result []byte, err error) {
	c = c.Account(cmp.Or(AccountOf(functionARN), c.id))
	region, name := splitFunctionARN(functionARN)
	f := c.Function(region, name)
	if f == nil || f.Run == nil {
		return nil, fmt.Errorf("function not found, or it has no code: %s", functionARN)
	}
	err = c.attempt(f, place{region, name}, Invocation{Payload: payload, Respond: func(body []byte) { result = body }}, 1)
	return result, err
}

// enqueue runs the event, and again after one and two more minutes if it fails. The caller holds the lock.
func (c *Cloud) enqueue(f *Function, at place, payload []byte, depth int) {
	f = new(*f)
	c.running.Go(func() {
		for _, delay := range []time.Duration{0, time.Minute, 2 * time.Minute} {
			if !c.pause(c.ctx, delay) || c.attempt(f, at, Invocation{Payload: payload}, depth) == nil {
				return
			}
		}
	})
}

func (c *Cloud) attempt(f *Function, at place, in Invocation, depth int) error {
	ctx, kill := context.WithTimeout(c.ctx, cmp.Or(f.Timeout, 15*time.Minute))
	defer kill()
	in.ID, in.FunctionName, in.Account, in.Region = c.NewID(), at.name, c.id, at.region
	in.FunctionARN, in.TraceID = c.ARN("lambda", at.region, "function:"+at.name), "Root=1-"+in.ID
	c.mu.Lock()
	c.invocations[in.TraceID] = &invocation{ctx: ctx, kill: kill, function: at.name, depth: depth}
	c.mu.Unlock()
	return cmp.Or(f.Run(ctx, in), ctx.Err())
}
