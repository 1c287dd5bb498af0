// Package versionpublisher is Custom::LambdaVersion: it keeps one Lambda version
// for each distinct content of a function, judged by the live function.
package versionpublisher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/lifecycle"
	"github.com/cfnhandlers/cfnhandlers/pkg/cfnresponse"
)

type request = lifecycle.Request[Properties, progress]

// progress is stored in hand-over payloads.
type progress struct {
	// Marker is where the search for a version with Hash goes on.
	Hash, Marker string
	// Chosen is the version that the request waits for.
	Chosen int
	// Restarts counts the times that the function changed under the request.
	Restarts int
}

type publisher struct {
	in     func(region string) region
	stacks *stacks.Client
}

// Handler returns the version publisher's Lambda handler.
func Handler(env lifecycle.Env) lambda.Handler {
	return lifecycle.Handler(env, func(cfg aws.Config, stackReader *stacks.Client) (lifecycle.Resource[Properties, progress], error) {
		return &publisher{awsclient.PerRegion(cfg, newRegion), stackReader}, nil
	}, "FunctionName")
}

// Apply is all there is. No Delete removes a version, which a rollback, an alias or a replica may still need.
func (p *publisher) Apply(ctx context.Context, req *request) (cfnresponse.Result, error) {
	// An Update whose stack can't be read may be the rollback to a resource that has no Trigger.
	if err := req.Properties.CheckTrigger(); err != nil && req.Kind == lifecycle.Forward {
		return cfnresponse.Result{}, err
	}
	version, err := p.choose(ctx, req)
	if err != nil {
		return cfnresponse.Result{}, err
	}
	result := version.result()
	changed := result.PhysicalID != req.PhysicalID || req.Properties.keep() != req.OldProperties.keep()
	if changed && req.Properties.keep() > 0 && req.Kind != lifecycle.Rollback {
		p.prune(ctx, req, version)
	}
	return result, nil
}

func (p *publisher) function(nameOrARN string) function {
	parsed, _ := parseAddress(nameOrARN)
	return function{p.in(parsed.region), parsed.function}
}

// choose returns the version to answer with, once it is ready.
func (p *publisher) choose(ctx context.Context, req *request) (*snapshot, error) {
	f := p.function(req.Properties.FunctionName)
	if req.Progress.Chosen > 0 {
		return awaitChosen(ctx, f, req.Progress)
	}
	current, err := p.current(ctx, req)
	switch {
	case req.Kind == lifecycle.Rollback && (current != nil || err != nil):
		return current, err
	case err != nil && !awsclient.OutOfReach(err): // the function that this one replaces may be
		return nil, err
	}

	latest, refusal := f.read(ctx, 0)
	if refusal != nil {
		return nil, refusal
	}
	refusal = latest.checkPublishable()
	if guard := req.Properties.CodeSha256; refusal == nil && guard != "" && guard != latest.code() && req.Kind != lifecycle.Rollback {
		refusal = fmt.Errorf("CodeSha256 doesn't match: %s has the code %s; deploy that code first, or correct CodeSha256", latest, latest.code())
	}
	sameFunction := current != nil && current.functionARN() == latest.functionARN()
	switch {
	case sameFunction && req.Kind == lifecycle.Unknown && returnsTo(current, req, refusal):
		req.Log.Warn("CodeSha256 shows that the Update is a rollback, so the version stays")
		return current, nil
	case refusal != nil:
		return nil, refusal
	case sameFunction && current.freezes(latest) && current.checkServing() == nil:
		return current, nil
	default:
		return p.findOrPublish(ctx, req, f, latest)
	}
}

// returnsTo reports whether the guards show that an Update asks for the present version again.
func returnsTo(current *snapshot, req *request, refusal error) bool {
	guard, oldGuard := req.Properties.CodeSha256, req.OldProperties.CodeSha256
	switch {
	case oldGuard == current.code():
		return false
	case guard == "":
		// Had an Update with the old guard succeeded, the present version would match it.
		return oldGuard != ""
	default:
		return guard == current.code() && refusal != nil && !cfnresponse.IsNotYet(refusal)
	}
}

// current returns the version that the physical id names, if there is one.
func (p *publisher) current(ctx context.Context, req *request) (*snapshot, error) {
	id, _ := parseAddress(req.PhysicalID)
	if id.number() == 0 {
		return nil, nil
	}
	return p.function(req.PhysicalID).read(ctx, id.number())
}

// mostRestarts ends a contest with whatever keeps changing the function.
const mostRestarts = 60

func (p *publisher) findOrPublish(ctx context.Context, req *request, f function, latest *snapshot) (*snapshot, error) {
	progress := req.Progress
	found, err := search(ctx, f, latest, progress)
	if err != nil {
		return nil, err
	}
	if found != nil {
		progress.Chosen = found.number()
		return found, found.checkServing()
	}

	mark := stamp{hash: latest.hash, owner: p.newOwner(ctx, req)}
	description := mark.after(cmp.Or(req.Properties.Description, aws.ToString(latest.Description)))
	err = req.Write(ctx, func(ctx context.Context) (err error) {
		progress.Chosen, err = f.publish(ctx, latest, description)
		return err
	})
	if errors.Is(err, errChanged) {
		return nil, startAgain(progress, err)
	}
	if err != nil {
		return nil, err
	}
	return awaitChosen(ctx, f, progress)
}

func awaitChosen(ctx context.Context, f function, progress *progress) (*snapshot, error) {
	version, err := f.read(ctx, progress.Chosen)
	switch {
	case awsclient.Is(err, "ResourceConflictException"): // some calls fail on a Pending version
		return nil, cfnresponse.NotYet(fmt.Sprintf("version %d to leave the state Pending", progress.Chosen), pollInterval)
	case err != nil:
		return nil, err
	case version == nil:
		return nil, startAgain(progress, fmt.Errorf("version %d of function %s can't be found", progress.Chosen, f.name))
	case version.State == types.StateDeleting: // once it is gone, Lambda publishes afresh
		return nil, startAgain(progress, fmt.Errorf("%s is being deleted", version))
	}
	return version, version.checkServing()
}

func startAgain(progress *progress, cause error) error {
	progress.Chosen = 0
	if progress.Restarts++; progress.Restarts > mostRestarts {
		return fmt.Errorf("gave up after %d attempts; stop whatever keeps changing the function, and deploy again: %w", mostRestarts, cause)
	}
	return cfnresponse.NotYet("the function to hold still", time.Second)
}
