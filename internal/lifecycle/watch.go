package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/pkg/cfnresponse"
)

const (
	// lease is the longest that a request writes without looking at its stack,
	// and so how long a cancelled one may go on writing.
	lease = 10 * time.Second
	// freshLook is how old a look may be for the first write after a pause.
	freshLook = time.Second
	// longestLookInterval is for requests that only wait. Stack reads have a low quota.
	longestLookInterval = 30 * time.Second
)

var (
	errCancelled = errors.New("the request was cancelled: CloudFormation stopped waiting for it, so its work was undone; fix the resource that failed first and deploy again")
	// ErrLateRepeat is also for a resource to return, when it finds the work of a later request.
	ErrLateRepeat = errors.New("the stack has moved on since this request was sent, so it was not carried out; nothing needs doing")
)

// watch follows a request's stack during one call of the resource. CloudFormation
// cancels a request without telling the function, and Lambda may deliver it twice.
type watch struct {
	*state
	stacks   *stacks.Client
	delivery Delivery
	log      *zap.Logger

	// undoing says that the call is to the resource's Undo.
	undoing bool
	// writing says that the call has begun to write.
	writing bool
	// turn admits one of a resource's parallel writes at a time. It is held
	// during calls to AWS, and a mutex would stop the tests' virtual clock.
	turn chan struct{}
}

func (w *watch) lock() (unlock func()) {
	w.turn <- struct{}{}
	return func() { <-w.turn }
}

// lookIfDue looks at first, and then less often the longer the request has run.
func (w *watch) lookIfDue(ctx context.Context) error {
	interval := min(max(time.Since(w.Arrived)/4, lease), longestLookInterval)
	if w.Kind == "" || !w.DoubtSince.IsZero() || time.Since(w.LastLook) >= interval {
		return w.look(ctx)
	}
	return nil
}

// look brings the verdict up to date. It returns NotYet if that takes another look.
func (w *watch) look(ctx context.Context) error {
	if w.Kind == LateRepeat {
		return nil
	}
	began := time.Now()
	verdict, err := w.classify(ctx)
	if ctx.Err() != nil {
		return cfnresponse.NotYet("CloudFormation to describe the stack", 0)
	}
	if w.StackOutage.mayPass(err) {
		return waitForRecovery(err)
	}
	if w.needsAnotherLook(verdict, began) {
		return cfnresponse.NotYet("the stack's events to show this request", time.Second)
	}
	w.DoubtSince, w.doubted, w.LastLook = time.Time{}, Verdict{}, began

	switch {
	case w.Kind == "":
		w.Verdict = verdict
		if err != nil {
			w.log.Warn("the stack can't be read in full, so what is in doubt is left as it is", zap.String("cause", awsclient.Brief(err)))
		}
	case verdict.Kind == Cancelled, verdict.Kind == LateRepeat && w.Kind != Cancelled:
		w.Kind, w.Standing = verdict.Kind, verdict.Standing
	case w.Standing.mayWrite() && !verdict.Standing.mayWrite():
		w.Standing = Over
	}
	return nil
}

// needsAnotherLook holds back a doubtful verdict until the evidence has had time to
// catch up, and two looks in a row agree. A stale answer can follow a fresh one.
func (w *watch) needsAnotherLook(verdict Verdict, now time.Time) bool {
	if !w.current().mayBeStale(verdict) || !w.isNews(verdict) {
		return false
	}
	agrees := verdict.Kind == w.doubted.Kind && verdict.Standing.mayWrite() == w.doubted.Standing.mayWrite()
	w.DoubtSince, w.doubted = cmp.Or(w.DoubtSince, now), verdict
	return !agrees || now.Sub(w.DoubtSince) <= stacks.ReadLag
}

// isNews reports whether the verdict would change what the request does.
func (w *watch) isNews(verdict Verdict) bool {
	return w.Kind == "" || verdict.Kind.stops() && verdict.Kind != w.Kind || w.Standing.mayWrite() && !verdict.Standing.mayWrite()
}

// current returns the delivery with what has become of it so far.
func (w *watch) current() Delivery {
	d := w.delivery
	d.Earlier, d.Wrote = w.Verdict, w.Wrote
	return d
}

// classify reads as much evidence as it takes. With an error it still returns the best verdict to be had.
func (w *watch) classify(ctx context.Context) (Verdict, error) {
	d, ref := w.current(), stacks.ParseID(w.delivery.StackID)

	events, eventsErr := w.stacks.Events(ctx, ref, d.enoughEvents)
	evidence := Evidence{Events: events}
	verdict := Classify(d, evidence)
	mayBeNested := verdict.Kind == StackDelete && w.Kind == ""
	// Every stack has events, so a list without any is lagging.
	if len(events) > 0 && !mayBeNested {
		return verdict, nil
	}

	var err error
	if evidence.Stack, err = w.stacks.Describe(ctx, ref); evidence.Stack.RootID != "" {
		evidence.Root, err = w.stacks.Describe(ctx, stacks.ParseID(evidence.Stack.RootID))
	}
	if strings.HasPrefix(string(evidence.Root.Status), "DELETE_") {
		w.DeletedRootID = evidence.Root.ID
	}
	return Classify(d, evidence), cmp.Or(eventsErr, err)
}

// stopped returns why the request must not go on, or nil.
func (w *watch) stopped() error {
	switch {
	case w.Kind == Cancelled && !w.undoing:
		return errCancelled
	case w.Kind == LateRepeat:
		return ErrLateRepeat
	default:
		return nil
	}
}

// beforeWrite looks at the stack unless the last look is younger than oldest.
func (w *watch) beforeWrite(ctx context.Context, oldest time.Duration) error {
	defer w.lock()()
	if w.writing {
		// The lease grows with the request: the twin of a short one must not write on into the next deploy.
		oldest = min(max(time.Since(w.Arrived)/2, freshLook), lease)
	}
	wasGone := w.Standing.resourceIsGone()
	if w.stopped() == nil && time.Since(w.LastLook) >= oldest {
		if err := w.look(ctx); err != nil {
			return err
		}
	}
	switch {
	case w.stopped() != nil:
		return w.stopped()
	case !w.Standing.mayWrite():
		return ErrLateRepeat
	case w.Standing.resourceIsGone() != wasGone:
		return cfnresponse.NotYet("a new plan, since the resource has been deleted", 0)
	}
	w.writing, w.Wrote = true, true
	return nil
}

func (w *watch) isLatest(ctx context.Context, asOf time.Time) bool {
	defer w.lock()()
	if w.Basis != OwnEvent || w.LastLook.Before(asOf) && w.look(ctx) != nil {
		return false
	}
	return w.Standing.mayWrite() && w.stopped() == nil
}
