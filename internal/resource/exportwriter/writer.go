// Package exportwriter is Custom::CrossRegionExportWriter: it keeps a stack's
// exports in Parameter Store, and protects those that another stack holds. What
// it does to each export is decided by [exports.Writer.Plan].
package exportwriter

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
	"github.com/cfnhandlers/cfnhandlers/internal/lifecycle"
	"github.com/cfnhandlers/cfnhandlers/pkg/cfnresponse"
)

// idPrefix is followed by the id of the Create, so that a failed one's tags can be found again.
const idPrefix = "cfnh-writer-"

type request = lifecycle.Request[exports.WriterProperties, progress]

type writer struct {
	store         exports.Store
	stacks        *stacks.Client
	region        string
	warnByDefault bool
}

// Handler returns the writer's Lambda handler.
func Handler(env lifecycle.Env) lambda.Handler {
	return lifecycle.Handler(env, func(cfg aws.Config, client *stacks.Client) (lifecycle.Resource[exports.WriterProperties, progress], error) {
		warn, err := exports.Warns(env.Getenv("ON_IN_USE"), false)
		if err != nil {
			return nil, fmt.Errorf("the variable ON_IN_USE: %w", err)
		}
		return &writer{store: exports.NewStore(cfg), stacks: client, region: cfg.Region, warnByDefault: warn}, nil
	}, "region")
}

func phaseOf(req *request) exports.Phase {
	switch {
	case req.Kind == lifecycle.Forward:
		return exports.Deploying
	case req.Kind == lifecycle.Cancelled:
		return exports.Cancelled
	case req.Kind.Undoes():
		return exports.RollingBack
	case req.Kind == lifecycle.CleanUpDelete:
		return exports.CleaningUp
	case req.Kind == lifecycle.StackDelete:
		return exports.DeletingStack
	case req.Type == lifecycle.Delete:
		return exports.UnknownDelete
	default:
		return exports.UnknownUpdate
	}
}

func (w *writer) Apply(ctx context.Context, req *request) (cfnresponse.Result, error) {
	declared := exports.Declare(req.OldProperties, req.Properties, w.region)
	return cfnresponse.Result{PhysicalID: req.ResourceID(idPrefix)}, w.newPass(req, declared).run(ctx)
}

// Prefetch keeps what it reads only if every name is free. That can't mislead however
// old it gets, since creating a parameter fails if it exists.
func (w *writer) Prefetch(ctx context.Context, properties exports.WriterProperties, progress *progress) {
	var keys []exports.Key
	for _, declared := range exports.Declare(exports.WriterProperties{}, properties, w.region) {
		keys = append(keys, declared.Key)
	}
	found, err := w.store.Read(ctx, keys)
	if err == nil && !slices.ContainsFunc(found, func(export *exports.Export) bool { return export.Exists }) {
		progress.prefetched = found
	}
}

func (w *writer) Undo(ctx context.Context, req *request) error {
	if !req.Progress.Undoing {
		req.Progress.beginUndoing()
		req.Progress.Reads.ExpectWritesUntil(time.Now())
	}
	declared := exports.Declare(req.Properties, req.OldProperties, w.region)
	if req.Deleted {
		for i := range declared {
			declared[i].Change = exports.Dropped
		}
	}
	return w.newPass(req, declared).run(ctx)
}

func (w *writer) Delete(ctx context.Context, req *request) error {
	return w.newPass(req, exports.Declare(req.Properties, exports.WriterProperties{}, w.region)).run(ctx)
}

func (w *writer) newPass(req *request, declared []exports.Declared) *pass {
	id := req.ResourceID(idPrefix)
	p := &pass{req: req, declared: declared, store: w.store, verifier: exports.NewVerifier(w.stacks)}
	p.verifier.Asker = exports.Asker{StackID: req.StackID, DeletedID: req.DeletedStackID}
	p.rules = exports.Writer{
		Phase: phaseOf(req), Me: exports.NewMark(req.StackID, req.LogicalID, id),
		IsUpdate: req.Type == lifecycle.Update, MadeByCDK: !strings.HasPrefix(id, idPrefix), AlwaysStamps: req.MayBeMimicked,
	}
	p.rules.Me.Sent = req.Sent
	p.rules.Warn, _ = exports.Warns(req.Properties.WriterProps.OnInUse, w.warnByDefault)
	if p.rules.Phase.Undoes() || req.Kind == lifecycle.Unknown {
		p.store = p.store.Tolerant()
	}
	return p
}
