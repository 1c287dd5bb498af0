package gc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/aws/cloudcontrol"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
)

// Apply carries a plan out, and tells report of each thing as it goes. It returns the plan with what came of each
// step, also with an error. It does nothing that the plan doesn't have, and leaves out what is no longer safe.
func (c *Collector) Apply(ctx context.Context, plan Plan, report func(fmt.Stringer)) (Plan, error) {
	plan.Cleanups, plan.Resources = slices.Clone(plan.Cleanups), slices.Clone(plan.Resources)
	if err := c.tidy(ctx, plan.Cleanups, func(done Cleanup) { report(done) }); err != nil {
		return plan, err
	}
	planned := slices.Clone(plan.Resources)
	for {
		before := plan.Count(Deleted)
		if err := c.deleteAll(ctx, &plan, report); err != nil {
			return plan, err
		}
		if plan.Count(Failed) == 0 {
			return plan, nil
		}
		if plan.Count(Deleted) == before {
			return plan, fmt.Errorf("%s couldn't be deleted", display.Count(plan.Count(Failed), "resource"))
		}
		// No record tells that one stack's old resource needs another's, so a refusal may have lost its cause by now.
		for i, r := range plan.Resources {
			if r.Fate == Failed || r.Fate == Needed {
				plan.Resources[i] = planned[i]
			}
		}
	}
}

// deleteAll goes in waves, each of the resources that wait for no other.
func (c *Collector) deleteAll(ctx context.Context, plan *Plan, report func(fmt.Stringer)) error {
	for plan.Count(Delete) > 0 {
		if err := c.lookAgain(ctx, plan); err != nil {
			return err
		}
		var reporting sync.Mutex
		wave := nextWave(plan.Resources)
		err := awsclient.Each(ctx, wave, func(r *Resource) error {
			c.progress("Deleting " + string(r.PhysicalID))
			c.delete(ctx, r)
			if r.Fate == Deleted {
				reporting.Lock()
				defer reporting.Unlock()
				report(*r)
			}
			return nil
		})
		holdBack(plan.Resources)
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// lookAgain takes out of the plan what a deploy has brought back into use, or into doubt, since it was made.
func (c *Collector) lookAgain(ctx context.Context, plan *Plan) error {
	found, unread := c.look(ctx, plan.Regions).retained(ctx)
	if err := ctx.Err(); err != nil {
		return err
	}
	for i := range plan.Resources {
		r := &plan.Resources[i]
		at := slices.IndexFunc(found, func(f Found) bool { return r.is(Resource{Retained: f.Retained, Stack: f.Stack}) })
		switch {
		case r.Fate != Delete:
		case at < 0 && len(unread) > 0:
			r.Fate, r.Why = InUse, cannotTell(unread[0])
		case at < 0:
			r.Fate, r.Why = NotYet, "it has gone meanwhile, or left its stack's record"
		case found[at].InUse != "":
			r.Fate, r.Why = InUse, found[at].InUse
		}
	}
	holdBack(plan.Resources)
	return nil
}

func nextWave(all []Resource) (wave []*Resource) {
	for i, r := range all {
		waits := slices.ContainsFunc(all[:i], func(other Resource) bool { return other.Fate == Delete && other.goesBefore(r) })
		if r.Fate == Delete && !waits {
			wave = append(wave, &all[i])
		}
	}
	return wave
}

func (c *Collector) delete(ctx context.Context, r *Resource) {
	err := c.control.Delete(ctx, cloudcontrol.Resource{Region: r.Stack.Region, Type: r.Type, Identifier: string(r.Identifier)})
	switch {
	case err == nil:
		r.Fate = Deleted
	case errors.Is(err, context.Canceled):
	case errors.Is(err, cloudcontrol.ErrUnsupported):
		r.leaveToHand(err.Error())
	case errors.Is(err, cloudcontrol.ErrReplicated), errors.Is(err, cloudcontrol.ErrUnderWay):
		r.Fate, r.Why = NotYet, err.Error()
	case cloudcontrol.Denied(err):
		r.Fate, r.Why = Denied, err.Error()
	default:
		r.Fate, r.Why = Failed, err.Error()
	}
}
