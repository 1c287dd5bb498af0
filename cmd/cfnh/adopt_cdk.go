package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/adopt"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/cdkcli"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/keep"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/target"
)

// patience is how long a command that deploys nothing waits to learn what is in use.
const patience = 30 * time.Second

// adoptSynthesized adopts what the app has just written, as the CDK command that runs it needs.
//
// The app has written over an assembly that may have been fit to deploy, and "cdk deploy --app cdk.out" takes
// whatever is left. So each stack that isn't fit is barred: it gets an error in the manifest, for which the CLI refuses it.
func (a *app) adoptSynthesized(ctx context.Context, dir string, flags adoptFlags, cdk cdkcli.Command) error {
	loaded, err := loadSynthesized(dir)
	if err != nil {
		return err
	}
	run := a.keepRun(flags.keep)
	parameters := cdk.ParametersOf(loaded)
	maps.Copy(parameters, run.deploy.Parameters)
	run.deploy.Parameters = parameters

	var plan *adopt.Plan
	switch {
	case !flags.keep.enabled:
		plan, err = a.prepare(ctx, loaded, flags, nil)
	case cdk.Purpose == cdkcli.Deploys:
		plan, err = a.prepare(ctx, loaded, flags, run.forDeploy(ctx, cdk))
	case cdk.Purpose == cdkcli.Refactors, cdk.Purpose == cdkcli.Imports:
		plan, err = a.prepare(ctx, loaded, flags, run.forMove(ctx, cdk))
	default:
		loaded, plan, err = a.prepareInPassing(ctx, loaded, flags, run, cdk)
	}
	if _, noZip := errors.AsType[zipError](err); err != nil && !noZip && loaded.MissingContext {
		a.note("not adopted yet, because the CDK CLI has context to look up and will run the app again")
		return nil
	}
	if err == nil {
		err = a.finish(ctx, loaded, plan, flags)
	}
	if err != nil && !flags.dryRun {
		return errors.Join(err, barAll(dir))
	}
	if err == nil && flags.keep.enabled && cdk.Purpose == cdkcli.Destroys && !loaded.MissingContext {
		return a.guard(ctx, run, loaded, cdk)
	}
	return err
}

// loadSynthesized places the stacks that name no environment where the CLI will deploy them.
func loadSynthesized(dir string) (*assembly.Assembly, error) {
	loaded, err := assembly.Load(dir)
	if err != nil {
		return nil, err
	}
	for _, s := range loaded.Stacks {
		s.Account = cmp.Or(s.Account, os.Getenv("CDK_DEFAULT_ACCOUNT"))
		s.Region = cmp.Or(s.Region, os.Getenv("CDK_DEFAULT_REGION"))
	}
	return loaded, nil
}

func unkeptReason(cdk cdkcli.Command) string {
	return fmt.Sprintf("This assembly was made for %s, so cfnh has kept nothing in this stack that others use. Synthesize again before you deploy it.", cdk)
}

// forDeploy takes the stacks that --exclusively leaves out to stay as they are.
func (r keepRun) forDeploy(ctx context.Context, cdk cdkcli.Command) adopt.Pass {
	return func(e *adopt.Editor) error {
		if chosen, sure := cdk.Selection(e.Assembly); cdk.Exclusively && sure && len(chosen) > 0 {
			r.deploying = func(s *assembly.Stack) bool { return chosen[s] }
			for _, s := range e.Assembly.Stacks {
				// "cdk synth" would fail on the error of a pipeline's stack, even if that isn't selected.
				if !chosen[s] && s.Properties.Get("validateOnSynth").Str() != "true" {
					s.Bar(unkeptReason(cdk))
				}
			}
		}
		return r.decide(ctx, e)
	}
}

// forMove is for refactor and import, which refuse an app that has any other change.
func (r keepRun) forMove(ctx context.Context, cdk cdkcli.Command) adopt.Pass {
	return func(e *adopt.Editor) error {
		chosen, sure := cdk.Selection(e.Assembly)
		for _, s := range e.Assembly.Stacks {
			if cdk.Purpose == cdkcli.Refactors || sure && !chosen[s] {
				s.Bar(unkeptReason(cdk))
			}
		}
		return r.asWritten(ctx, e)
	}
}

// prepareInPassing is for a command that deploys nothing. That must work offline, and on a stack
// that a deploy would stop at. So it keeps what is in use if it can, without a word, and bars the stacks if not.
func (a *app) prepareInPassing(ctx context.Context, loaded *assembly.Assembly, flags adoptFlags, run keepRun, cdk cdkcli.Command) (*assembly.Assembly, *adopt.Plan, error) {
	var keepErr error
	plan, err := a.prepare(ctx, loaded, flags, func(e *adopt.Editor) error {
		briefly, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		told := len(e.Notes)
		keepErr = run.decide(briefly, e)
		e.Notes = e.Notes[:told]
		return keepErr
	})
	if keepErr == nil || loaded.MissingContext {
		return loaded, plan, err
	}
	// The pass may have left its edits half done.
	fresh, err := loadSynthesized(loaded.Dir)
	if err != nil {
		return loaded, nil, err
	}
	plan, err = a.prepare(ctx, fresh, flags, func(e *adopt.Editor) error {
		for _, s := range fresh.Stacks {
			s.Bar(unkeptReason(cdk))
		}
		e.Note("This cdk command deploys nothing, so it goes on without --keep-used, which would stop a deploy. Synthesize again before deploying %s.", fresh.Dir)
		return run.order(e)
	})
	return fresh, plan, err
}

// guard lets the whole app be destroyed whatever state it is in, unless a stack outside it is known to use it.
func (a *app) guard(ctx context.Context, run keepRun, loaded *assembly.Assembly, cdk cdkcli.Command) error {
	doomed, sure := cdk.Doomed(loaded)
	if !sure {
		return fmt.Errorf("can't tell which stacks %q selects, and so whether others use them; name them, or use * and {a,b}", cdk.Patterns)
	}
	if len(doomed) == 0 {
		return nil
	}
	notes, err := run.guardDestroy(ctx, loaded, doomed)
	for _, note := range notes {
		a.say("%s", note)
	}
	if _, isInUse := errors.AsType[keep.Stops](err); err != nil && !isInUse && len(doomed) == len(loaded.Stacks) {
		a.note(err.Error())
		return nil
	}
	return err
}

// barAll bars an assembly that couldn't be adopted.
func barAll(dir string) error {
	loaded, err := assembly.Load(dir)
	if err != nil {
		return err
	}
	out := target.InPlace(loaded)
	for _, s := range loaded.Stacks {
		s.Bar("cfnh adopt stopped before it had adopted this assembly. Do what it said, and synthesize again.")
	}
	changes, err := out.Changes()
	if err != nil {
		return err
	}
	return changes.Apply()
}
