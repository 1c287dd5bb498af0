// Package lifecycle owns what CloudFormation leaves a handler to guess. It
// classifies each request, runs the resource, notices when the request is
// cancelled, and has the resource undo its work.
//
// A classification can be wrong, so a resource may use it only to choose between
// outcomes that are each safe. Deleting or overwriting needs proof on the thing itself.
package lifecycle

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/pkg/cfnresponse"
)

// changedNothing ends the reason of a request that failed before its first
// write. Later requests find it in the stack's events, so it can't change.
const changedNothing = "[this attempt changed nothing]"

// largestHandOver is Lambda's 1 MB for an event, less room for the rest of the request and its progress.
const largestHandOver = 1<<20 - 40<<10

// Resource is a handler's logic. Its methods return [cfnresponse.NotYet] to be called again.
type Resource[P, S any] interface {
	// Apply takes a Create or Update towards its properties.
	Apply(context.Context, *Request[P, S]) (cfnresponse.Result, error)
}

// Removable is a resource that doesn't keep everything it has made.
type Removable[P, S any] interface {
	// Undo takes back what Apply did for a request that was cancelled.
	Undo(context.Context, *Request[P, S]) error
	Delete(context.Context, *Request[P, S]) error
}

// Prefetcher is a resource whose Create begins with a read that doesn't depend on the stack.
type Prefetcher[P, S any] interface {
	// Prefetch runs beside the first look at the stack. It changes nothing but the progress.
	Prefetch(ctx context.Context, properties P, progress *S)
}

// engine takes properties undecoded, because a rollback may return to some that are invalid.
type engine[P, S any] struct {
	resource    Resource[P, S]
	stacks      *stacks.Client
	canHandOver func(context.Context) bool
}

type rawRequest[S any] = cfnresponse.Request[json.RawMessage, progress[S]]

func (e *engine[P, S]) Create(ctx context.Context, raw *rawRequest[S]) (cfnresponse.Result, error) {
	return e.deploy(ctx, raw, Create)
}

func (e *engine[P, S]) Update(ctx context.Context, raw *rawRequest[S]) (cfnresponse.Result, error) {
	return e.deploy(ctx, raw, Update)
}

func (e *engine[P, S]) deploy(ctx context.Context, raw *rawRequest[S], requestType RequestType) (cfnresponse.Result, error) {
	properties, invalid := cfnresponse.DecodeProperties[P](raw.Properties)
	if invalid != nil && requestType == Create {
		return cfnresponse.Result{PhysicalID: cfnresponse.NothingCreated}, invalid
	}
	w := e.watch(raw, requestType)
	steps := []func() error{func() error { return w.lookIfDue(ctx) }}
	if prefetcher, ok := e.resource.(Prefetcher[P, S]); ok && requestType == Create && w.Kind == "" && w.DoubtSince.IsZero() {
		steps = append(steps, func() error {
			prefetcher.Prefetch(ctx, properties, &raw.Progress.Resource)
			return nil
		})
	}
	if err := awsclient.Together(ctx, steps...); err != nil {
		return cfnresponse.Result{}, err
	}

	var result cfnresponse.Result
	err := w.stopped()
	if err == nil && w.Kind != Rollback {
		err = invalid
	}
	if err == nil {
		result, err = e.apply(ctx, raw, properties, w)
		// The rollback may have passed while the request wrote, and not seen its last writes.
		if w.Wrote && w.stopped() == nil && !cfnresponse.IsNotYet(err) {
			err = cmp.Or(w.look(ctx), err)
		}
	}
	if w.Kind == Cancelled {
		err = cmp.Or(e.undo(ctx, raw, properties, w), errCancelled)
	}

	switch {
	case err == nil:
		return result, nil
	case w.Outage.mayPass(err):
		return cfnresponse.Result{}, waitForRecovery(err)
	case !w.Wrote && !cfnresponse.IsNotYet(err) && !raw.Progress.Engine.mayBeRetry(raw.Sent):
		return cfnresponse.Result{}, fmt.Errorf("%w %s", err, changedNothing)
	default:
		return cfnresponse.Result{}, err
	}
}

// apply lets no precaution fail a rollback.
func (e *engine[P, S]) apply(ctx context.Context, raw *rawRequest[S], properties P, w *watch) (cfnresponse.Result, error) {
	req := e.request(raw, properties, w)
	req.MayBeMimicked = w.Kind == Rollback && w.Basis == NearbyEvent && w.Abandoned.Possible() && !w.stampsFailed
	result, err := e.resource.Apply(ctx, req)
	if req.MayBeMimicked && err != nil && !cfnresponse.IsNotYet(err) && !errors.Is(err, ErrLateRepeat) {
		w.stampsFailed = true
		err = cfnresponse.NotYet("a new plan, with only the writes that the rollback needs", 0)
	}
	return result, err
}

// mayBeRetry reports whether Lambda may be retrying an invocation that wrote something and crashed.
func (s *state) mayBeRetry(sent time.Time) bool { return s.Arrived.Sub(sent) > 3*stacks.MaxSkew }

func (e *engine[P, S]) undo(ctx context.Context, raw *rawRequest[S], properties P, w *watch) error {
	removable, ok := e.resource.(Removable[P, S])
	if !ok {
		return nil
	}
	w.undoing, w.writing = true, false
	if err := removable.Undo(ctx, e.request(raw, properties, w)); !errors.Is(err, ErrLateRepeat) {
		return err
	}
	return nil
}

func (e *engine[P, S]) Delete(ctx context.Context, raw *rawRequest[S]) error {
	removable, ok := e.resource.(Removable[P, S])
	if !ok {
		return nil
	}
	w := e.watch(raw, Delete)
	if err := w.lookIfDue(ctx); err != nil || w.Kind == LateRepeat {
		return err
	}
	properties, _ := cfnresponse.DecodeProperties[P](raw.Properties)
	switch err := removable.Delete(ctx, e.request(raw, properties, w)); {
	case errors.Is(err, ErrLateRepeat):
		return nil
	case w.Outage.mayPass(err):
		return waitForRecovery(err)
	default:
		return err
	}
}

func (e *engine[P, S]) watch(raw *rawRequest[S], requestType RequestType) *watch {
	remembered := &raw.Progress.Engine
	remembered.Arrived = cmp.Or(remembered.Arrived, time.Now())
	return &watch{state: remembered, stacks: e.stacks, log: raw.Log, turn: make(chan struct{}, 1), delivery: Delivery{
		Type: requestType, StackID: raw.StackID, LogicalID: raw.LogicalID, PhysicalID: raw.PhysicalID, FailedCreate: raw.FailedCreate != "",
		Sent: raw.Sent, Arrived: remembered.Arrived, Properties: raw.Properties, OldProperties: raw.OldProperties,
	}}
}

func (e *engine[P, S]) request(raw *rawRequest[S], properties P, w *watch) *Request[P, S] {
	req := &Request[P, S]{
		Meta: raw.Meta, Properties: properties, Progress: &raw.Progress.Resource,
		Type: w.delivery.Type, Arrived: w.Arrived, Kind: w.Kind, Abandoned: w.Abandoned,
		Deleted: w.Standing.resourceIsGone(), Awaited: w.Standing == Awaited, watch: w,
	}
	if w.Kind == StackDelete {
		req.DeletedStackID = cmp.Or(w.DeletedRootID, raw.StackID)
	}
	if w.delivery.Type == Update {
		req.OldProperties, _ = cfnresponse.DecodeProperties[P](raw.OldProperties)
	}
	if w.Abandoned.Possible() {
		// A short ServiceTimeout needs most of its time for the work itself.
		req.Quiet = w.Arrived.Add(min(lease, raw.ServiceTimeout/6))
	}
	var asked, allowed bool
	req.canHandOver = func(ctx context.Context) bool {
		defer w.lock()()
		if !asked {
			asked, allowed = true, len(raw.Properties)+len(raw.OldProperties) < largestHandOver && e.canHandOver(ctx)
		}
		return allowed
	}
	return req
}
