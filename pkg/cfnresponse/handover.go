package cfnresponse

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/aws/aws-lambda-go/lambdacontext"
)

const (
	handOverVersion = 1
	// Lambda's loop detection silently drops about the 16th invocation of a chain.
	maxInvocations = 14
	// maxPayload is Lambda's limit for an asynchronous invocation.
	maxPayload = 1 << 20
)

// handOver lives for one request. Its Version lets a release refuse a payload that it would misread.
type handOver struct {
	Version    int
	Sent       time.Time
	Invocation int // which one of the chain receives it, counting from 1
	WaitingFor string
	Progress   json.RawMessage
}

// resume restores what the previous invocation handed over.
func (r *run[P, S]) resume() error {
	from := r.event.HandOver
	if from == nil {
		return nil
	}
	r.invocation, r.waitingFor = from.Invocation, from.WaitingFor
	if from.Version != handOverVersion || json.Unmarshal(from.Progress, &r.request.Progress) != nil {
		return fmt.Errorf("the progress handed over (format %d) can't be read by this release of the handler; deploy the stack again", from.Version)
	}
	return nil
}

// handOver passes the request to a new invocation, or says why it can't.
func (r *run[P, S]) handOver(ctx context.Context) error {
	outOfTime := "the function's timeout was reached while waiting for " + r.waitingFor
	lambdaContext, inLambda := lambdacontext.FromContext(ctx)
	if r.options.HandOver == nil || !inLambda || underSAM() {
		return fmt.Errorf("%s; raise the function's timeout", outOfTime)
	}
	if r.invocation >= maxInvocations {
		return fmt.Errorf("%s, for the %dth time, and Lambda cuts off longer chains of invocations; raise the function's timeout to 5 minutes or more", outOfTime, r.invocation)
	}

	progress, err := encodeJSON(r.request.Progress)
	if err != nil {
		return fmt.Errorf("%s, and the resource's Progress can't be encoded: %w", outOfTime, err)
	}
	next := r.event
	next.HandOver = &handOver{
		Version: handOverVersion, Sent: r.meta.Sent, Invocation: r.invocation + 1,
		WaitingFor: r.waitingFor, Progress: progress,
	}
	payload, err := encodeJSON(next)
	if err != nil {
		return fmt.Errorf("%s, and the request can't be encoded: %w", outOfTime, err)
	}
	if len(payload) > maxPayload {
		return fmt.Errorf("%s, and the request is too large to hand over: %d bytes with its old and new properties, where Lambda takes %d; split the resource, or raise the function's timeout", outOfTime, len(payload), maxPayload)
	}

	function := lambdaContext.InvokedFunctionArn
	ctx, cancel := context.WithDeadline(ctx, r.schedule.handOverEnd)
	defer cancel()
	err = guardError(ctx, r.meta.Log, func() error { return r.options.HandOver(ctx, function, payload) })
	if err != nil {
		return fmt.Errorf("%s, and handing over to a new invocation failed; allow the function's role lambda:InvokeFunction on %s, or raise its timeout: %w", outOfTime, function, err)
	}
	return nil
}
