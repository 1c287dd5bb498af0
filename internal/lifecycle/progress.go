package lifecycle

import "time"

// state is what the engine remembers of a request.
type state struct {
	Verdict
	Arrived, LastLook time.Time
	// DoubtSince is when the stack was first seen in a state that may be stale.
	DoubtSince time.Time `json:",omitzero"`
	// DeletedRootID is set if the stack is nested, and its root is being deleted.
	DeletedRootID string `json:",omitempty"`
	// Wrote says that the resource may have changed something.
	Wrote bool `json:",omitempty"`
	// Outage is for the resource's calls, and StackOutage for the engine's.
	Outage, StackOutage outage `json:",omitzero"`

	// doubted is the verdict of the last look since DoubtSince.
	doubted Verdict
	// stampsFailed says that a rollback goes on without the precaution of [Request.MayBeMimicked].
	stampsFailed bool
}

// progress is what one invocation hands over to the next.
type progress[S any] struct {
	Engine   state
	Resource S
}
