package lifecycle

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
)

// RequestType is what CloudFormation calls a request.
type RequestType string

// The request types.
const (
	Create RequestType = "Create"
	Update RequestType = "Update"
	Delete RequestType = "Delete"
)

// Delivery is a request as one invocation has it.
type Delivery struct {
	Type                           RequestType
	StackID, LogicalID, PhysicalID string
	// FailedCreate says that the physical id is that of a failed Create.
	FailedCreate bool
	// Sent is when the response URL was signed, to the second.
	Sent time.Time
	// Arrived is when it first reached a handler.
	Arrived                   time.Time
	Properties, OldProperties json.RawMessage

	// Earlier is the verdict from the last look at the stack, if there was one.
	Earlier Verdict
	// Wrote says that the request may have changed something since.
	Wrote bool
}

// latestStart is the last moment, by CloudFormation's clock, at which the request can have been sent.
func (d Delivery) latestStart() time.Time { return d.Sent.Add(stacks.MaxSkew + 2*time.Second) }

// Evidence is what CloudFormation says. Whatever couldn't be read is the zero value.
type Evidence struct {
	// Events are oldest first.
	Events      []stacks.Event
	Stack, Root stacks.Stack
}

// Classify says what a request is for, as the table in docs/rollbacks.md does. The
// request's own event decides if it can be found; otherwise the stack's status has to do.
func Classify(d Delivery, evidence Evidence) Verdict {
	h := readHistory(evidence.Events, d.LogicalID)
	switch own := h.find(d); {
	case own >= 0:
		return d.classifyByEvents(h, own, evidence)
	case len(h.statuses) > 0:
		return d.classifyUnlisted(h)
	case evidence.Stack.Status != "":
		return d.classifyByStatus(evidence)
	default:
		return d.withoutItsEvent("", Evidence{}, NoEvidence)
	}
}

// classifyByEvents starts from what the request was sent for, and asks what has happened since.
func (d Delivery) classifyByEvents(h history, index int, evidence Evidence) Verdict {
	v := d.Earlier
	if v.Began.IsZero() {
		v = d.asSent(h, index, evidence)
	}
	since := h.sequelOf(index)
	wentForward := v.Kind == Forward || v.Kind == Cancelled
	switch {
	case wentForward && d.hasWorkToUndo(v.Basis, since):
		v.Kind, v.Standing = Cancelled, d.standingOnceCancelled(since)
	case wentForward && since.rolledBack(), since.movedOn():
		v.Kind, v.Standing = LateRepeat, Over
	case since.own.outcome == open:
		v.Standing = Awaited
	default:
		v.Standing = Over
	}
	return v
}

// asSent says what a request was for when CloudFormation sent it.
func (d Delivery) asSent(h history, index int, evidence Evidence) Verdict {
	own := h.attempts[index]
	v := Verdict{Kind: d.kindDuring(own.stackStatus, evidence), Basis: NearbyEvent, Began: own.began, Abandoned: h.abandonedBefore(index)}
	if d.Type == Update && own.goesBack {
		v.Kind = Rollback
	}
	if own.carries(d) {
		v.Basis = OwnEvent
	}
	return v
}

// hasWorkToUndo reports whether a forward request may have changed something that the stack doesn't want.
func (d Delivery) hasWorkToUndo(basis Basis, since sequel) bool {
	hasFailed := since.own.outcome == failed
	if d.Wrote {
		// Even if another delivery succeeded, this one's write may have landed after the rollback's or the Delete's.
		return hasFailed || since.rolledBack() || since.deletionOf(since.own.physicalID) == deletionDone
	}
	// Lambda's retry of a crash doesn't know what the first try wrote. But an Update that
	// its event doesn't identify may be a rollback, whose undoing would redo what failed.
	return hasFailed && (basis == OwnEvent || d.Type == Create)
}

// standingOnceCancelled goes by the physical id that the request came with, since a Delete speaks
// only for the id that it names. The rollback of a replacement deletes the new id and keeps that one.
func (d Delivery) standingOnceCancelled(since sequel) Standing {
	deletion := since.deletionOf(cmp.Or(d.PhysicalID, since.own.physicalID))
	switch {
	case !d.Wrote && since.movedOn():
		// It may be the retry of a crash, or a mere repeat. So it puts nothing back, and removes only what is its alone.
		return Over
	case deletion == deletionDone && since.redeployed():
		return Superseded
	case deletion == deletionDone:
		return Deleted
	case since.redeployed(), deletion == deletionBegun && d.Type == Update:
		return Over
	default:
		return GivenUp
	}
}

// classifyUnlisted is for a request that the stack's events don't mention, or not yet.
func (d Delivery) classifyUnlisted(h history) Verdict {
	if d.Earlier.Began.IsZero() && h.startsOperationAfter(d.latestStart()) {
		return Verdict{Kind: LateRepeat, Standing: Over, Basis: LaterOperation}
	}
	v := d.withoutItsEvent("", Evidence{}, StackStatus)
	if d.Type == Create && startsOperation(h.statuses[len(h.statuses)-1]) {
		v.Standing = Awaited
	}
	return v
}

// classifyByStatus is for when the events can't be read.
func (d Delivery) classifyByStatus(evidence Evidence) Verdict {
	status := string(evidence.Stack.Status)
	v := d.withoutItsEvent(status, evidence, StackStatus)
	movedOn := evidence.Stack.Changed.After(d.latestStart())
	wentForward := d.Type == Create || d.Earlier.Kind == Forward || d.Earlier.Kind == Cancelled
	waiting := strings.HasSuffix(status, "_IN_PROGRESS") && (d.Type == Delete || !strings.Contains(status, "CLEANUP"))
	switch {
	case d.Earlier.Kind == Cancelled && d.Earlier.Standing != GivenUp:
		// The events showed what became of the resource, which a status can't.
		v.Kind, v.Standing = Cancelled, d.Earlier.Standing
	case wentForward && isRollback(status) && (d.Wrote || !movedOn):
		v.Kind, v.Standing = Cancelled, GivenUp
	case movedOn, d.Type != Delete && strings.HasPrefix(status, "DELETE_"):
		v.Kind, v.Standing = LateRepeat, Over
	case !waiting:
		v.Standing = Over
	case isRollback(status):
		// No Create can have succeeded since the operation began, or a Delete would name its id.
		v.Abandoned.Since = evidence.Stack.Changed
	default:
		v.Standing = Awaited
	}
	return v
}

// withoutItsEvent is what can be said of a request from its type and, if that is known, its stack's status.
func (d Delivery) withoutItsEvent(status string, evidence Evidence, basis Basis) Verdict {
	return Verdict{Kind: d.kindDuring(status, evidence), Standing: Unseen, Basis: basis, Abandoned: Abandoned{Unsure: d.Type != Create}}
}

// mayBeStale reports whether evidence that is a few seconds old could have given the verdict, and fresh evidence another.
func (d Delivery) mayBeStale(v Verdict) bool {
	switch {
	case v.Basis == NoEvidence, v.Basis == LaterOperation:
		return false
	case v.Basis != StackStatus && !d.Earlier.Began.IsZero():
		return false // the event was found before, and what has followed it can't be taken back
	case v.Standing == Awaited:
		// If the events lag, the latest one listed is the previous request's. A Create goes forward anyway.
		return v.Basis != OwnEvent && d.Type != Create
	default:
		return true
	}
}

// kindDuring says what a request is that was sent while its stack had the given status.
func (d Delivery) kindDuring(status string, evidence Evidence) Kind {
	switch {
	case d.Type == Create:
		return Forward
	case d.Type == Delete && d.FailedCreate:
		return FailedCreateDelete
	case d.Type == Delete && d.hasInventedID():
		return UnansweredCreateDelete
	case status == "":
		return Unknown
	case d.Type == Update && isRollback(status):
		return Rollback
	case d.Type == Update:
		return Forward
	}
	// A nested stack reads DELETE_IN_PROGRESS also when its root's clean-up or rollback removes it.
	if root := string(evidence.Root.Status); strings.HasPrefix(status, "DELETE_") && strings.HasSuffix(root, "_IN_PROGRESS") {
		status = root
	}
	switch {
	case isRollback(status), status == "CREATE_IN_PROGRESS" && evidence.Root.Status != "":
		return RollbackDelete
	case strings.HasPrefix(status, "DELETE_"):
		return StackDelete
	case strings.HasPrefix(status, "UPDATE_"):
		return CleanUpDelete
	default:
		return Unknown
	}
}

// hasInventedID reports whether the physical id has the shape <stack>-<logical id>-<suffix>.
func (d Delivery) hasInventedID() bool {
	suffix, ok := strings.CutPrefix(d.PhysicalID, stacks.ParseID(d.StackID).Name+"-"+d.LogicalID+"-")
	return ok && suffix != "" && !strings.Contains(suffix, "-")
}
