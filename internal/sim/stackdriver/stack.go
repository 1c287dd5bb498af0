package stackdriver

import (
	"context"
	"sync"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

const (
	stackType       = "AWS::CloudFormation::Stack"
	cleanupAttempts = 3
)

type stack struct {
	Environment
	id, name string
	root     *stack
	status   string
	events   []Event
	// operating is held by a root stack's operation, to which cancelled, rollbackOff and express belong.
	operating            sync.Mutex
	cancelled            chan struct{}
	rollbackOff, express bool

	// mu guards the revisions' maps while resources are worked on in parallel.
	mu sync.Mutex
	// current is the revision of the latest attempt, and previous the one that it started from.
	current, previous *revision
	// stable is the revision that a rollback returns to, and nil once the operation is
	// finished. It differs from previous only after an attempt that failed with rollback off.
	stable *revision
	// superseded are resources that no revision lists any more, and that the clean-up deletes.
	superseded []*resource
}

func (s *stack) setStatus(status string) {
	if s.hasStatus(status) {
		return
	}
	s.listResources()
	s.driver.mu.Lock()
	s.status = status
	s.driver.mu.Unlock()
	s.cloud.SetStatus(s.id, status)
	s.emit(s.name, stackType, status, "")
}

// listResources makes CloudFormation report the current revision's resources.
func (s *stack) listResources() {
	resources := map[string]awssim.StackResource{}
	for logicalID, r := range s.current.resources {
		listed := awssim.StackResource{PhysicalID: r.id, LogicalID: logicalID, Type: r.typeName, Status: r.status, Updated: r.reported}
		if r.metadata != nil {
			listed.Metadata = string(r.metadata.JSON())
		}
		resources[logicalID] = listed
	}
	s.cloud.EditStack(s.id, func(record *awssim.Stack) { record.Resources = resources })
}

// makeCurrent makes r the revision that CloudFormation reports.
func (s *stack) makeCurrent(r *revision) {
	s.driver.mu.Lock()
	s.current = r
	s.driver.mu.Unlock()
	s.cloud.EditStack(s.id, func(record *awssim.Stack) {
		record.Template, record.Processed, record.DisableRollback = r.text, r.processed, s.root.rollbackOff
		record.Parameters, record.Resolved, record.Tags, record.Express = r.reportedParameters(), r.resolved, r.tags, s.root.express
		if r.outputs != nil {
			record.Outputs, record.Exports, record.Imports = r.outputs, r.exports, r.imports
		}
	})
}

func (s *stack) resource(of *revision, logicalID string) *resource {
	s.mu.Lock()
	defer s.mu.Unlock()
	return of.resources[logicalID]
}

func (s *stack) record(in *revision, logicalID string, r *resource) {
	s.mu.Lock()
	defer s.mu.Unlock()
	in.resources[logicalID] = r
}

func (s *stack) forget(in *revision, logicalID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(in.resources, logicalID)
}

// deploy runs a root stack's operation to its end.
func (s *stack) deploy(ctx context.Context, next *revision, creating bool, cancelled <-chan struct{}) {
	forward, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-cancelled:
			cancel()
		case <-forward.Done():
		}
	}()

	var err error
	if creating {
		err = s.create(forward, next)
	} else {
		err = s.update(forward, next)
	}
	switch {
	case err != nil && (!s.rollbackOff || forward.Err() != nil):
		s.undo(ctx)
	case err != nil && creating:
		s.setStatus("CREATE_FAILED")
	case err != nil:
		s.setStatus("UPDATE_FAILED")
	case !creating:
		s.cleanUp(ctx)
	}
}

func (s *stack) create(ctx context.Context, next *revision) error {
	s.previous, s.stable = s.current, s.current
	s.setStatus("CREATE_IN_PROGRESS")
	err := s.applyAll(ctx, next, "CREATE_FAILED")
	if err == nil {
		s.finish("CREATE_COMPLETE")
	}
	return err
}

func (s *stack) update(ctx context.Context, next *revision) error {
	unchanged := s.stable == nil && next.saysTheSameAs(s.current)
	if unchanged {
		next.text, next.processed, next.root = s.current.text, s.current.processed, s.current.root
	}
	if unchanged || s.driver.OnlyNewOutputsAreRead {
		next.known = s.readsOf(s.current)
	}
	s.previous = s.current
	if s.stable == nil {
		s.stable = s.current
	}
	s.setStatus("UPDATE_IN_PROGRESS")
	return s.applyAll(ctx, next, "UPDATE_FAILED")
}

// finish makes the current revision the one that a later rollback returns to.
func (s *stack) finish(status string) {
	s.stable, s.superseded = nil, nil
	for _, r := range s.current.resources {
		r.updated = false
	}
	s.setStatus(status)
}

// applyAll creates and updates resources. The first failure cancels the rest, unless rollback is off.
func (s *stack) applyAll(ctx context.Context, next *revision, failedStatus string) (err error) {
	s.makeCurrent(next)
	defer func() {
		if err != nil {
			s.carryOver()
		}
	}()
	if after := s.driver.ConfigurationTime; after > 0 {
		defer time.AfterFunc(after, func() { s.cloud.CompleteConfiguration(s.id) }).Stop()
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	err = walk(next.needs, func(logicalID string) error {
		err := ctx.Err()
		if err == nil {
			err = s.apply(ctx, logicalID)
		}
		if err != nil && !s.root.rollbackOff {
			cancel()
		}
		return err
	})
	if err != nil {
		return err
	}
	if err = s.resolveOutputs(); err != nil {
		s.report(&resource{logicalID: "Outputs", typeName: stackType}, failedStatus, err.Error())
		return err
	}
	s.makeCurrent(next)
	return nil
}

func (s *stack) cleanUp(ctx context.Context) {
	s.setStatus("UPDATE_COMPLETE_CLEANUP_IN_PROGRESS")
	s.removeUnused(ctx, s.previous, s.current, false)
	s.finish("UPDATE_COMPLETE")
}

// undo takes a root stack back to its last stable state, which for a new one is empty.
func (s *stack) undo(ctx context.Context) {
	s.setStatus(s.rollbackStatus())
	if s.hasStatus("ROLLBACK_IN_PROGRESS") {
		s.rollBackCreate(ctx)
	} else if err := s.rollBack(ctx); err == nil {
		s.cleanUpRollback(ctx)
	}
}

func (s *stack) rollBackCreate(ctx context.Context) {
	if err := s.deleteAll(ctx, nil); err != nil {
		s.setStatus("ROLLBACK_FAILED")
		return
	}
	s.setStatus("ROLLBACK_COMPLETE")
}

func (s *stack) rollbackStatus() string {
	if s.stable.root == nil {
		return "ROLLBACK_IN_PROGRESS"
	}
	return "UPDATE_ROLLBACK_IN_PROGRESS"
}

// rollBack sends the mirror image of each Update that was made, or tried, in place.
func (s *stack) rollBack(ctx context.Context) error {
	s.setStatus("UPDATE_ROLLBACK_IN_PROGRESS")
	time.Sleep(s.driver.RollbackPause)
	verb := "UPDATE"
	if s.driver.RollbackInResourceStatus {
		verb = "UPDATE_ROLLBACK"
	}
	err := walk(s.stable.needs, func(logicalID string) error {
		old, tried := s.resource(s.stable, logicalID), s.resource(s.current, logicalID)
		if old == nil || tried == nil || !tried.updated {
			return nil
		}
		restored := *old
		err := s.readOutputsAgain(&restored)
		if err == nil && tried.id != old.id && !old.deletedFirst {
			return nil // the clean-up deletes its replacement
		}
		err = s.withEvents(&restored, verb, func() error {
			if err != nil {
				return err
			}
			return s.revert(ctx, &restored, tried)
		})
		if err == nil {
			tried.updated = false
			s.record(s.stable, logicalID, &restored)
		}
		return err
	})
	if err != nil {
		s.setStatus("UPDATE_ROLLBACK_FAILED")
	}
	return err
}

func (s *stack) cleanUpRollback(ctx context.Context) {
	s.setStatus("UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS")
	s.removeUnused(ctx, s.current, s.stable, true)
	s.makeCurrent(s.stable)
	s.finish("UPDATE_ROLLBACK_COMPLETE")
}
