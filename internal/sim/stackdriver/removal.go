package stackdriver

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// removeUnused deletes what is in the abandoned revision and not in the kept one,
// and finishes the nested stacks that were updated.
func (s *stack) removeUnused(ctx context.Context, abandoned, kept *revision, rollingBack bool) {
	settle := func(r *resource) {
		switch survivor := s.resource(kept, r.logicalID); {
		case r.deletedFirst:
			// It is gone already.
		case survivor == nil || survivor.id != r.id:
			s.discard(ctx, r, s.retains(r, survivor, rollingBack))
		case r.child == nil || r.child.stable == nil:
			// It stays, and is no nested stack in the middle of an update.
		case rollingBack:
			r.child.cleanUpRollback(ctx)
		default:
			r.child.cleanUp(ctx)
		}
	}
	_ = walk(reversed(abandoned.needs), func(logicalID string) error {
		if r := s.resource(abandoned, logicalID); r != nil {
			settle(r)
		}
		return nil
	})
	for _, r := range slices.Backward(s.superseded) {
		settle(r)
	}
}

// retains applies a resource's policies. survivor is what has its logical id from now on, if anything.
func (s *stack) retains(r, survivor *resource, rollingBack bool) bool {
	switch {
	case survivor == nil:
		return r.deletionPolicy == "Retain" || r.deletionPolicy == "RetainExceptOnCreate" && !rollingBack
	case r.failed && r.lastGood == nil:
		return false // a failed Create that was retried
	case rollingBack || s.driver.OldReplacePolicy:
		return r.replacePolicy == "Retain"
	default:
		return survivor.replacePolicy == "Retain"
	}
}

// discard deletes a resource during a clean-up. One that keeps refusing is dropped from the stack.
func (s *stack) discard(ctx context.Context, r *resource, retain bool) {
	if retain {
		s.report(r, "DELETE_SKIPPED", "")
		return
	}
	for range cleanupAttempts {
		if s.remove(ctx, r) == nil {
			return
		}
	}
	s.updateInventory(r, Retained)
}

func (s *stack) destroy(ctx context.Context, retain []string) {
	s.setStatus("DELETE_IN_PROGRESS")
	if err := s.deleteAll(ctx, retain); err != nil {
		s.setStatus("DELETE_FAILED")
		return
	}
	s.setStatus("DELETE_COMPLETE")
}

// deleteAll goes on past a failure, even to what the failed resource depends on.
func (s *stack) deleteAll(ctx context.Context, retain []string) error {
	rollingBack := s.root.hasStatus("ROLLBACK_IN_PROGRESS", "UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS")
	tryRemoving := func(r *resource) bool {
		if s.retains(r, nil, rollingBack) || slices.Contains(retain, r.logicalID) {
			s.report(r, "DELETE_SKIPPED", "")
			return true
		}
		return s.remove(ctx, r) == nil
	}
	_ = walk(reversed(s.current.needs), func(logicalID string) error {
		if r := s.resource(s.current, logicalID); r != nil && tryRemoving(r) {
			s.forget(s.current, logicalID)
		}
		return nil
	})
	s.superseded = slices.DeleteFunc(s.superseded, tryRemoving)
	if len(s.superseded)+len(s.current.resources) > 0 {
		return errors.New("some resources failed to delete")
	}
	return nil
}

func (s *stack) remove(ctx context.Context, r *resource) error {
	return s.withEvents(r, "DELETE", func() error {
		switch {
		case r.id == "":
			return nil
		case r.isCustom():
			_, err := s.send(ctx, "Delete", r, nil)
			return err
		case r.child != nil:
			r.child.destroy(ctx, nil)
			if !r.child.hasStatus("DELETE_COMPLETE") {
				return fmt.Errorf("embedded stack %s was not deleted", r.child.name)
			}
			return nil
		default:
			return s.removeStandIn(r)
		}
	})
}
