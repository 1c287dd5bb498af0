package lifecycle

import (
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
)

// sequel is an attempt with all that came after its beginning.
type sequel struct {
	own      attempt
	statuses []stacks.Event
	attempts []attempt
}

func (h *history) sequelOf(index int) sequel {
	own := h.attempts[index]
	return sequel{own: own, statuses: h.statuses[own.statusesBefore:], attempts: h.attempts[index+1:]}
}

// movedOn reports whether the stack has begun another operation.
func (s sequel) movedOn() bool { return slices.ContainsFunc(s.statuses, startsOperation) }

// rolledBack reports whether the attempt's own operation has turned back.
func (s sequel) rolledBack() bool {
	for _, status := range s.statuses {
		if startsOperation(status) {
			return false
		}
		if isRollback(status.Status) {
			return true
		}
	}
	return false
}

// redeployed reports whether a later operation has sent the resource a Create or a forward Update.
func (s sequel) redeployed() bool {
	return slices.ContainsFunc(s.attempts, func(a attempt) bool {
		return a.requestType != Delete && !a.goesBack && a.statusesBefore != s.own.statusesBefore
	})
}

// deletion is how far the Deletes of one physical id have got.
type deletion int

const (
	noDeletion deletion = iota
	// deletionBegun is a Delete that is under way or has failed, and so may have removed anything or nothing.
	deletionBegun
	deletionDone
)

func (s sequel) deletionOf(physicalID string) deletion {
	furthest := noDeletion
	for _, a := range s.attempts {
		switch {
		case a.requestType != Delete || a.physicalID != physicalID:
		case a.outcome == completed:
			return deletionDone
		default:
			furthest = deletionBegun
		}
	}
	return furthest
}
