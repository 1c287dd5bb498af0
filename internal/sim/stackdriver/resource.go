package stackdriver

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

type resource struct {
	logicalID, typeName string
	// id is empty until something may exist.
	id string
	// name is a stand-in's own name, which is part of its id and of most of its attributes.
	name string
	// declared still has its dynamic references, whose values alone never cause an update.
	// properties has them resolved.
	declared, properties *template.Node
	attributes           map[string]string
	metadata             *template.Node
	// reported is when it entered its status.
	status                        string
	reported                      time.Time
	deletionPolicy, replacePolicy string
	// standIn means that no code stands behind it, so any attribute is made up.
	standIn bool
	// child is the stack that a nested stack's resource stands for.
	child *stack
	// updated means that it was sent an Update which a rollback would have to undo.
	updated bool
	// deletedFirst means that it was deleted to make room for its replacement.
	deletedFirst bool
	// failed means that its last Create or Update failed. lastGood is what it was before that Update.
	failed   bool
	lastGood *resource
}

func (r *resource) isCustom() bool {
	return strings.HasPrefix(r.typeName, "Custom::") || r.typeName == "AWS::CloudFormation::CustomResource"
}

// declare evaluates a resource's definition. It returns nil if its condition is false.
func (s *stack) declare(in *revision, logicalID string) (*resource, error) {
	definition, scope := in.root.Get("Resources", logicalID), s.scope(in)
	r := &resource{logicalID: logicalID, typeName: definition.Get("Type").Str(), metadata: definition.Get("Metadata")}
	present, err := scope.Condition(definition.Get("Condition"))
	if err != nil {
		return r, err
	}
	if !present {
		return nil, nil
	}
	deletion, deletionErr := scope.Eval(definition.Get("DeletionPolicy"))
	replace, replaceErr := scope.Eval(definition.Get("UpdateReplacePolicy"))
	r.deletionPolicy, r.replacePolicy = deletion.Str(), replace.Str()
	r.declared, err = s.evaluate(in, definition.Get("Properties"))
	r.declared = cmp.Or(r.declared, template.NewMap())
	return r, cmp.Or(err, deletionErr, replaceErr)
}

// apply creates or updates one resource of the current revision.
func (s *stack) apply(ctx context.Context, logicalID string) error {
	r, err := s.declare(s.current, logicalID)
	if r == nil {
		return nil
	}
	old := s.resource(s.previous, logicalID)
	retrying := old != nil && old.failed
	if retrying {
		old = s.prepareRetry(ctx, old)
	}

	verb := "CREATE"
	if old != nil {
		verb = "UPDATE"
		r.inherit(old)
		err = cmp.Or(err, r.checkUpdate(old))
		if err == nil && r.declared.Equal(old.declared) && r.child == nil && !retrying {
			if !r.metadata.Equal(old.metadata) && !r.isCustom() {
				s.report(r, "UPDATE_IN_PROGRESS", "")
				s.report(r, "UPDATE_COMPLETE", "")
			}
			s.record(s.current, logicalID, r)
			return nil
		}
	}
	if err == nil {
		r.properties, err = s.resolveDynamic(r.declared)
	}
	if err != nil {
		return s.withEvents(r, verb, func() error { return err })
	}

	r.updated = old != nil
	err = s.withEvents(r, verb, func() error { return s.applyByType(ctx, r, old) })
	if err != nil && r.child == nil {
		r.failed, r.lastGood = true, old
		r = s.mirrorFailure(ctx, r)
	}
	s.record(s.current, logicalID, r)
	return err
}

// inherit gives a new declaration of a resource all that is known of the deployed one.
func (r *resource) inherit(old *resource) {
	r.id, r.properties, r.attributes = old.id, old.properties, old.attributes
	r.name, r.status, r.reported, r.updated = old.name, old.status, old.reported, old.updated
	r.standIn, r.child = old.standIn, old.child
}

func (r *resource) checkUpdate(old *resource) error {
	switch {
	case r.typeName != old.typeName:
		return errors.New("update of resource type is not permitted")
	case !r.declared.Get("ServiceToken").Equal(old.declared.Get("ServiceToken")):
		return errors.New("modifying service token is not allowed")
	default:
		return nil
	}
}

func (s *stack) applyByType(ctx context.Context, r, old *resource) error {
	switch {
	case r.isCustom():
		err := s.applyCustom(ctx, r, old)
		replaced := err == nil && old != nil && r.id != old.id
		if replaced && s.root.rollbackOff && s.driver.RollbackOff.RefuseNewID {
			return errReplacement
		}
		return err
	case r.typeName == stackType:
		return s.applyNested(ctx, r)
	case r.typeName == failureType:
		return failAfter(ctx, r)
	default:
		return s.applyStandIn(ctx, r, old)
	}
}

func (s *stack) revert(ctx context.Context, restored, tried *resource) error {
	switch {
	case restored.isCustom():
		return s.applyCustom(ctx, restored, tried)
	case restored.child != nil:
		return restored.child.rollBack(ctx)
	case restored.deletedFirst:
		return s.recreate(ctx, restored, tried)
	default:
		return s.writeStandIn(restored, tried)
	}
}

// withEvents surrounds a piece of work with its events.
func (s *stack) withEvents(r *resource, verb string, work func() error) error {
	s.report(r, verb+"_IN_PROGRESS", "")
	err := work()
	switch {
	case err != nil:
		s.report(r, verb+"_FAILED", err.Error())
	case r.isCustom() && r.standIn:
		s.report(r, verb+"_COMPLETE", StandInReason)
	default:
		s.report(r, verb+"_COMPLETE", "")
	}
	return err
}

func (s *stack) report(r *resource, status, reason string) {
	r.status, r.reported = status, time.Now()
	switch status {
	case "CREATE_COMPLETE", "UPDATE_COMPLETE", "UPDATE_ROLLBACK_COMPLETE", "IMPORT_COMPLETE":
		s.updateInventory(r, Live)
	case "DELETE_COMPLETE":
		s.updateInventory(r, Deleted)
	case "DELETE_SKIPPED":
		s.updateInventory(r, Retained)
	}
	event := awssim.StackResource{PhysicalID: r.id, LogicalID: r.logicalID, Type: r.typeName, Status: status, Reason: reason}
	if r.declared != nil {
		event.Properties = string(r.declared.JSON())
	}
	s.cloud.Report(s.id, event)
	s.emit(r.logicalID, r.typeName, status, reason)
}

// generateName makes up a name as CloudFormation does.
func (s *stack) generateName(r *resource) string {
	return s.name + "-" + r.logicalID + "-" + strings.ToUpper(s.cloud.NewID()[:8])
}
