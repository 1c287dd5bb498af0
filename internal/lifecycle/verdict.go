package lifecycle

import (
	"slices"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
)

// Verdict is what the evidence says of a request. It crosses a hand-over as JSON.
type Verdict struct {
	Kind     Kind     `json:",omitempty"`
	Standing Standing `json:",omitempty"`
	Basis    Basis    `json:",omitempty"`
	// Began is the time of the request's own event, if that was found.
	Began     time.Time `json:",omitzero"`
	Abandoned Abandoned `json:",omitzero"`
}

// Kind is what a request is for, which CloudFormation doesn't say.
type Kind string

// The kinds.
const (
	// Unknown is an Update or Delete whose stack can't be read.
	Unknown Kind = "unknown"
	// Forward is a Create, or an Update that deploys something.
	Forward Kind = "forward"
	// Rollback is the Update that undoes another.
	Rollback Kind = "rollback"
	// Cancelled is a forward request that CloudFormation has given up, and whose work is to be undone.
	Cancelled Kind = "cancelled"
	// LateRepeat is a request that Lambda delivers again after the stack has moved on.
	LateRepeat Kind = "late repeat"

	// CleanUpDelete removes what a successful update dropped or replaced.
	CleanUpDelete Kind = "clean-up delete"
	// RollbackDelete removes what a failed deployment had created successfully.
	RollbackDelete Kind = "rollback delete"
	// StackDelete is part of deleting the whole stack.
	StackDelete Kind = "stack delete"
	// FailedCreateDelete follows a Create that answered FAILED.
	FailedCreateDelete Kind = "failed create delete"
	// UnansweredCreateDelete follows a Create that never answered, so its physical id is made up.
	UnansweredCreateDelete Kind = "unanswered create delete"
)

// Undoes reports whether the request takes back the work of one that failed or was given up.
func (k Kind) Undoes() bool {
	return slices.Contains([]Kind{Rollback, Cancelled, RollbackDelete, FailedCreateDelete, UnansweredCreateDelete}, k)
}

// stops reports whether the request is no longer to be carried out.
func (k Kind) stops() bool { return k == Cancelled || k == LateRepeat }

// Standing is how far CloudFormation has got with a request, and so whether it may still write.
type Standing string

// The standings. The last three are those of a cancelled request.
const (
	// Unseen is a request that the stack may or may not be waiting for.
	Unseen Standing = "unseen"
	// Awaited is a request that the stack was seen to be waiting for.
	Awaited Standing = "awaited"
	// Over means that CloudFormation has its answer, or that a later request has taken charge of the resource.
	Over Standing = "over"

	// GivenUp means that the resource stays, and is to be put back as it was.
	GivenUp Standing = "given up"
	// Deleted means that the physical id that the request came with is gone, so nothing is to be put back.
	Deleted Standing = "deleted"
	// Superseded is Deleted and Over at once: a later deploy has the logical id, under another physical id.
	Superseded Standing = "superseded"
)

func (s Standing) mayWrite() bool { return s != Over && s != Superseded }

func (s Standing) resourceIsGone() bool { return s == Deleted || s == Superseded }

// Basis is the evidence that a verdict rests on.
type Basis string

// The bases, from the strongest to the weakest.
const (
	// OwnEvent shows the request's properties or, for a Delete, its physical id.
	OwnEvent Basis = "own event"
	// NearbyEvent has the request's type and time, and nothing else to know it by.
	NearbyEvent Basis = "nearby event"
	// LaterOperation means that the events don't show the request, but do show an operation that began after it.
	LaterOperation Basis = "later operation"
	// StackStatus says where the stack is now, not where it was when the request was sent.
	StackStatus Basis = "stack status"
	// NoEvidence means that the stack can't be read.
	NoEvidence Basis = "no evidence"
)

// Abandoned describes what failed requests may have left under a physical id
// that CloudFormation never learnt, and so will send no Delete for.
type Abandoned struct {
	// Since is when the first of them began, or zero if none is known.
	Since time.Time `json:",omitzero"`
	// KnownIDs belong to requests that succeeded, and are not abandoned.
	KnownIDs []string `json:",omitempty"`
	// Unsure says that the stack's events couldn't tell, so there may be more.
	Unsure bool `json:",omitempty"`
}

// Covers reports whether something that was marked at the given time, by the
// resource with the given token of its physical id, was abandoned.
func (a Abandoned) Covers(marked time.Time, idToken string) bool {
	known := slices.ContainsFunc(a.KnownIDs, func(id string) bool { return stacks.Token(id) == idToken })
	return !a.Since.IsZero() && !marked.Before(a.Since) && !known
}

// Possible reports whether an earlier request may have left something, and so may still be writing.
func (a Abandoned) Possible() bool { return !a.Since.IsZero() || a.Unsure }
