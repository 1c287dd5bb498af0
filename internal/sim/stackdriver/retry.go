package stackdriver

import (
	"context"
	"errors"
	"maps"
	"slices"
)

// RollbackOff holds what AWS leaves open about deploying with rollback off.
type RollbackOff struct {
	// MirrorUpdate follows a failed Update with its mirror image, while the stack is still UPDATE_IN_PROGRESS.
	MirrorUpdate bool
	// DeleteBeforeCreate makes a retry delete a failed Create's id before the new Create, not in its clean-up.
	DeleteBeforeCreate bool
	// RefuseNewID counts a custom resource's new physical id as a replacement, which is refused.
	RefuseNewID bool
}

var errReplacement = errors.New("Replacement type updates not supported on stack with disable-rollback.")

// carryOver makes a failed revision account for everything that exists: what it
// didn't reach, what it would have removed, and what it replaced.
func (s *stack) carryOver() {
	for _, logicalID := range slices.Sorted(maps.Keys(s.previous.resources)) {
		old, r := s.previous.resources[logicalID], s.current.resources[logicalID]
		if r == nil {
			s.current.resources[logicalID] = old
		} else if r.id != old.id {
			s.supersede(old)
		}
	}
	for logicalID, needs := range s.previous.needs {
		if _, declared := s.current.needs[logicalID]; !declared {
			s.current.needs[logicalID] = needs
		}
	}
	s.superseded = slices.DeleteFunc(s.superseded, func(old *resource) bool {
		r := s.current.resources[old.logicalID]
		return r != nil && r.id == old.id
	})
}

func (s *stack) supersede(r *resource) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.superseded = append(s.superseded, r)
}

// prepareRetry returns what a resource that failed in an earlier attempt is updated from, or nil to create it again.
func (s *stack) prepareRetry(ctx context.Context, failed *resource) *resource {
	if failed.lastGood == nil {
		deleted := s.driver.RollbackOff.DeleteBeforeCreate && s.remove(ctx, failed) == nil
		if !deleted {
			s.supersede(failed)
		}
		s.forget(s.previous, failed.logicalID)
		return nil
	}
	if failed.id != failed.lastGood.id {
		s.supersede(failed)
		s.mu.Lock()
		s.superseded = slices.DeleteFunc(s.superseded, func(r *resource) bool { return r == failed.lastGood })
		s.mu.Unlock()
		s.record(s.previous, failed.logicalID, failed.lastGood)
	}
	return failed.lastGood
}

// mirrorFailure undoes a failed Update at once, where the options say so, and returns what the resource now is.
func (s *stack) mirrorFailure(ctx context.Context, tried *resource) *resource {
	old := tried.lastGood
	if !s.root.rollbackOff || !s.driver.RollbackOff.MirrorUpdate || ctx.Err() != nil || old == nil || old.id != tried.id {
		return tried
	}
	restored := *old
	if s.withEvents(&restored, "UPDATE_ROLLBACK", func() error { return s.revert(ctx, &restored, tried) }) != nil {
		return tried
	}
	return &restored
}
