package lifecycle

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/pkg/cfnresponse"
)

// Request is a request from CloudFormation, classified.
type Request[P, S any] struct {
	cfnresponse.Meta
	// Properties are valid in a request of the kind Forward. Others get whatever decodes.
	Properties, OldProperties P
	// Progress is the resource's own. It lasts from one call to the next, and crosses a hand-over as JSON.
	Progress *S

	Type RequestType
	// Arrived is when the request first reached a handler.
	Arrived   time.Time
	Kind      Kind
	Abandoned Abandoned
	// Deleted tells Undo that the request's PhysicalID is gone, so that nothing is to be put back.
	Deleted bool
	// DeletedStackID goes with the kind StackDelete: the resource's own stack or, if that is deleted too, its root.
	DeletedStackID string
	// Awaited says that the stack was seen to be waiting for this request.
	Awaited bool
	// MayBeMimicked is for a rollback that only its time identifies, after an Update that was cut off.
	// A repeat of that Update may take itself for the rollback too. The true one was sent later, so it
	// can stop the other by stamping what it keeps. If that fails, it is called again without this.
	MayBeMimicked bool
	// Quiet is when a request before this one, which didn't get to confirm its
	// writes, will have stopped making them. It is zero if there was none.
	Quiet time.Time

	watch       *watch
	canHandOver func(context.Context) bool
}

// ResourceID returns the physical id, for a resource whose ids are a prefix and the id of their Create.
func (r *Request[P, S]) ResourceID(prefix string) string {
	switch {
	case r.Type == Create:
		return prefix + r.RequestID
	case r.Type == Delete && r.FailedCreate != "":
		return prefix + r.FailedCreate
	default:
		return r.PhysicalID
	}
}

// Write makes a call that changes something. Right before each attempt it makes
// sure that the request may still write, and runs the checks. Writes may run in parallel.
func (r *Request[P, S]) Write(ctx context.Context, call func(context.Context) error, checks ...func() error) error {
	return awsclient.Provided(ctx, func() error {
		err := r.watch.beforeWrite(ctx, freshLook)
		for _, check := range checks {
			if err == nil {
				err = check()
			}
		}
		return err
	}, call)
}

// WriteAgain is Write for a call that has been refused as "not now", and may be
// hundreds of times more. It makes do with the engine's periodic look at the stack.
func (r *Request[P, S]) WriteAgain(ctx context.Context, call func(context.Context) error) error {
	return awsclient.Provided(ctx, func() error { return r.watch.beforeWrite(ctx, longestLookInterval) }, call)
}

// Fingerprints stand for the whole of the new and the old properties, in a few
// characters. The rollback of an Update has them the other way round.
func (r *Request[P, S]) Fingerprints() (now, old string) {
	return fingerprint(r.watch.delivery.Properties), fingerprint(r.watch.delivery.OldProperties)
}

func fingerprint(properties json.RawMessage) string {
	// Encoding again sorts the keys. What can't be decoded counts as nothing.
	var tree any
	_ = json.Unmarshal(properties, &tree)
	sorted, _ := json.Marshal(tree)
	return stacks.Token(string(sorted))[:6]
}

// IsLatest reports whether this was certainly the resource's latest request at the given time.
func (r *Request[P, S]) IsLatest(ctx context.Context, asOf time.Time) bool {
	return r.watch.isLatest(ctx, asOf)
}

// undoShare is how much of its time a request may spend on work that it won't
// finish. Undoing takes as long again, and begins with a wait.
const undoShare = 0.4

// CheckPace fails a forward request that won't finish in time, while its
// rollback still can. slowedBy completes "held back by …".
func (r *Request[P, S]) CheckPace(ctx context.Context, done, total int, slowedBy string) error {
	if r.Kind != Forward {
		return nil
	}
	tooSlowFor := func(deadline time.Time) bool {
		spent, budget := time.Since(r.watch.Arrived).Seconds(), deadline.Sub(r.watch.Arrived).Seconds()
		return spent > undoShare*budget && spent*float64(total) > budget*float64(done)
	}
	stopped := fmt.Sprintf("stopped after %d of %d writes, held back by %s, to leave time for the rollback", done, total, slowedBy)
	if tooSlowFor(r.Deadline) {
		return fmt.Errorf("ServiceTimeout (%.0f s) would run out, so the request %s; raise ServiceTimeout (at most 3600), or deploy fewer changes at once", r.ServiceTimeout.Seconds(), stopped)
	}
	if invocationEnd, ok := ctx.Deadline(); ok && tooSlowFor(invocationEnd) && !r.canHandOver(ctx) {
		return fmt.Errorf("the function's timeout would be reached, and it can't hand the request over (it may not invoke itself, or the properties exceed Lambda's 1 MB), so the request %s; deploy fewer stacks or changes at once", stopped)
	}
	return nil
}

// WithSpareTime returns a context for tidying up that must not cost a request its answer.
func WithSpareTime(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithTimeout(ctx, time.Until(deadline)/2)
	}
	return context.WithCancel(ctx)
}
