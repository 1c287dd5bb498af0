package exportwriter

import (
	"context"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
	"github.com/cfnhandlers/cfnhandlers/pkg/cfnresponse"
)

// pass is one call's work on a request: observe every export, refuse or go ahead,
// write, and observe again. Repeated and resumed requests take the same way.
type pass struct {
	req      *request
	rules    exports.Writer
	declared []exports.Declared
	store    exports.Store
	verifier *exports.Verifier

	// mu guards the request's progress against parallel writes.
	mu sync.Mutex
	// totalWrites is what Written will have reached when the planned writes are done.
	totalWrites int
}

// task is a step together with the place of its export among the declared ones.
type task struct {
	exports.Step
	index     int
	plannedAt time.Time
}

func (p *pass) run(ctx context.Context) error {
	progress := p.req.Progress
	progress.Reads.ExpectWritesUntil(p.req.Quiet)
	if !progress.begun {
		progress.begin(p.declared)
	}
	var tasks []task
	err := progress.Reads.Converge(
		func() (pending []exports.Key, err error) {
			tasks, err = p.observe(ctx)
			for _, t := range tasks {
				pending = append(pending, t.Key)
			}
			return pending, err
		},
		func() error { return p.apply(ctx, tasks) },
	)
	if awsclient.Throttled(err) || err != nil && ctx.Err() != nil && progress.Written > 0 {
		return cfnresponse.NotYet(fmt.Sprintf("%s, after %d writes", writeQuota, progress.Written), time.Second)
	}
	return err
}

func (p *pass) logNotice(step exports.Step) {
	var message string
	switch {
	case step.Notice == exports.NoObstacle:
		return
	case step.Notice == exports.OutOfReach:
		p.req.Log.Warn("export is out of reach, so the rollback leaves it", zap.String("export", step.Name), zap.String("cause", awsclient.Brief(step.Unreachable)))
		return
	case step.Notice == exports.InDoubt:
		message = "nothing proves that the parameter is this writer's to delete, so it stays"
	case step.Notice == exports.HeldRemoval:
		message = "export is in use, so it is kept and marked retired"
	case step.Notice == exports.HeldChange && step.Overwrite:
		message = "export changes while in use; its consumers are behind until they read it again"
	case step.Notice == exports.HeldChange:
		message = "export has drifted and is in use, so it is not repaired"
	default:
		message = "parameter is not this writer's, so it is left as it is"
	}
	p.req.Log.Warn(message, zap.String("export", step.Name), zap.String("by", step.Who(step.Notice)))
}
