package exports

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
)

// findingLife limits the trust in a finding where tags say nothing new: CDK's tag, and
// a hold without the time of its request, look the same once they are taken up again.
const findingLife = time.Minute

var errOtherAccount = errors.New("it is in another account")

// Verifier checks tags against CloudFormation, and remembers what it learns. It is safe for parallel use.
type Verifier struct {
	stacks *stacks.Client
	// Asker is set before the first use, by a handler.
	Asker Asker

	mu      sync.Mutex
	records map[stacks.Ref]*record
}

// Asker is the stack on whose behalf holds are checked. It is never at rest while it asks.
type Asker struct {
	StackID string
	// DeletedID is the asker's own id or its root's, if that stack is being deleted with all its nested ones.
	DeletedID string
}

// NewVerifier returns a verifier that knows nothing yet.
func NewVerifier(client *stacks.Client) *Verifier {
	return &Verifier{stacks: client, records: map[stacks.Ref]*record{}}
}

// record is what is known of one stack.
type record struct {
	// turn is held during calls to AWS, where a mutex would stop the tests' virtual clock.
	turn chan struct{}
	at   time.Time
	err  error

	stack stacks.Stack
	// confirmed means that a second look showed the same, so the first was not a stale read.
	confirmed bool
	imports   *imports
}

func (v *Verifier) open(ref stacks.Ref) (r *record, done func()) {
	v.mu.Lock()
	if v.records[ref] == nil {
		v.records[ref] = &record{turn: make(chan struct{}, 1)}
	}
	r = v.records[ref]
	v.mu.Unlock()
	r.turn <- struct{}{}
	return r, func() { <-r.turn }
}

// describe looks at the stack again, and forgets what depended on it if it has changed.
func (v *Verifier) describe(ctx context.Context, ref stacks.Ref, r *record) {
	before, hadAnswer := r.stack, !r.at.IsZero() && r.err == nil
	r.at = time.Now()
	r.stack, r.err = v.stacks.Describe(ctx, ref)
	r.confirmed = hadAnswer && r.stack == before
	if !r.confirmed {
		r.imports = nil
	}
}

// Prepare looks up all the exports' holders in parallel, so that [Verifier.Holders] needn't one by one.
func (v *Verifier) Prepare(ctx context.Context, found []*Export) error {
	sample := map[stacks.Ref]*Export{}
	for _, export := range found {
		for _, hold := range export.Holds {
			sample[hold.Stack] = export
		}
	}
	// A failure is remembered as doubt about that holder.
	return awsclient.Each(ctx, slices.Collect(maps.Keys(sample)), func(ref stacks.Ref) error {
		v.check(ctx, ref, sample[ref], time.Time{})
		return nil
	})
}

// lastTaken returns the latest time at which a stack may have taken hold of the export.
func lastTaken(export *Export, ref stacks.Ref) time.Time {
	var last time.Time
	for _, hold := range export.Holds {
		if hold.Stack == ref {
			last = slices.MaxFunc([]time.Time{last, hold.Since, hold.Sent}, time.Time.Compare)
		}
	}
	return slices.MinFunc([]time.Time{last.Add(stacks.MaxSkew), export.tagsRead}, time.Time.Compare)
}

// check judges a stack's claim. What was learnt before the claim was taken can't clear it.
func (v *Verifier) check(ctx context.Context, ref stacks.Ref, export *Export, taken time.Time) Holder {
	if inOtherAccount(ref, export) {
		return Holder{Stack: ref, Doubt: errOtherAccount}
	}
	r, done := v.open(ref)
	defer done()
	if r.at.IsZero() {
		v.describe(ctx, ref, r)
	}
	holder := v.judge(ctx, ref, r, export)
	if holder.Stale && (!r.confirmed || r.at.Before(taken) || time.Since(r.at) > findingLife) {
		v.describe(ctx, ref, r)
		holder = v.judge(ctx, ref, r, export)
	}
	return holder
}

func (v *Verifier) judge(ctx context.Context, ref stacks.Ref, r *record, export *Export) Holder {
	goesWithAsker := v.Asker.DeletedID != "" && (r.stack.ID == v.Asker.DeletedID || r.stack.RootID == v.Asker.DeletedID)
	switch {
	case r.err != nil:
		return Holder{Stack: ref, Doubt: r.err}
	case r.stack.Gone(), goesWithAsker:
		return Holder{Stack: ref, Stale: true}
	case !r.stack.AtRest() && r.stack.ID != v.Asker.StackID:
		return Holder{Stack: ref, Doubt: fmt.Errorf("it is %s", r.stack.Status)}
	}
	if r.imports == nil {
		body, err := v.stacks.Template(ctx, ref)
		if err != nil {
			r.err = err
			return Holder{Stack: ref, Doubt: err}
		}
		r.imports = new(importsOf(body))
	}
	return Holder{Stack: ref, Stale: !r.imports.mayInclude(export.Key)}
}

// OwnerGone reports whether an owner's stack certainly no longer exists.
func (v *Verifier) OwnerGone(ctx context.Context, owner Owner, export *Export) bool {
	if inOtherAccount(owner.Stack, export) {
		return false
	}
	r, done := v.open(owner.Stack)
	defer done()
	if r.at.IsZero() {
		v.describe(ctx, owner.Stack, r)
	}
	if r.err == nil && r.stack.Gone() && !r.confirmed {
		v.describe(ctx, owner.Stack, r)
	}
	return r.err == nil && r.stack.Gone()
}

// inOtherAccount matters because CloudFormation may well say that another account's stack doesn't exist.
func inOtherAccount(ref stacks.Ref, export *Export) bool {
	return ref.Account != "" && export.Account != "" && ref.Account != export.Account
}
