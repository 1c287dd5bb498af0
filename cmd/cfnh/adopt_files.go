package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/adopt"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/target"
)

// deployStep is one stack of the order that adopt prints.
type deployStep struct {
	Name     string `json:"name"`
	Region   string `json:"region"`
	Template string `json:"template"`
	// Edited means that the template says more than its source does.
	Edited bool `json:"edited"`
}

// adoptFiles writes plain templates to --output, with what is in use kept in them.
func (a *app) adoptFiles(ctx context.Context, paths []string, flags adoptFlags) error {
	loaded, options, err := a.load(paths, flags.keep.inputFlags, flags.output)
	if err != nil {
		return err
	}
	if !loaded.Bare {
		return fmt.Errorf("%s is a cloud assembly, which is rewritten where it is; leave --output out", loaded.Dir)
	}
	cfg, err := a.connectFor(ctx, loaded)
	if err != nil {
		return err
	}
	options.Region = cmp.Or(options.Region, cfg.Region)

	out, editor := target.ToFolder(loaded, flags.output), adopt.NewEditor(loaded)
	run := keepRun{keepFlags: flags.keep, deploy: options, account: func(context.Context) (*deployed.Account, error) {
		return deployed.InAccount(cfg, a.progress), nil
	}}
	if err := run.decide(ctx, editor); err != nil {
		return err
	}
	for _, s := range loaded.Stacks {
		if out.NeedsPackaging(s) {
			editor.Note(`%s now nests a local file. "sam deploy" uploads that; with the AWS CLI, run "aws cloudformation package" on it again.`, out.Location(s))
		}
	}
	steps, err := deploySteps(loaded, options, out)
	if err != nil {
		return err
	}
	changes, err := out.Changes()
	if err = cmp.Or(err, ctx.Err()); err == nil && !flags.dryRun {
		err = a.writeFolder(ctx, changes)
	}
	if err != nil {
		return err
	}
	for _, reason := range loaded.PassedOver {
		a.note("passed over " + reason)
	}
	return a.showSteps(steps, editor.Notes, flags)
}

func deploySteps(loaded *assembly.Assembly, options deployed.Options, out *target.Files) (steps []deployStep, err error) {
	refs, err := options.Refs(loaded)
	if err != nil {
		return nil, err
	}
	for _, s := range target.Order(loaded) {
		ref := refs[slices.Index(loaded.Stacks, s)]
		steps = append(steps, deployStep{Name: ref.Name, Region: ref.Region, Template: out.Location(s), Edited: out.Edited(s)})
	}
	return steps, nil
}

func (a *app) writeFolder(ctx context.Context, changes target.Changes) error {
	if err := os.MkdirAll(changes.Dir, 0o755); err != nil {
		return err
	}
	unlock, err := a.lock(ctx, changes.Dir)
	if err != nil {
		return err
	}
	defer unlock()
	return changes.Apply()
}

func (a *app) showSteps(steps []deployStep, notes []string, flags adoptFlags) error {
	if flags.asJSON {
		a.progress("")
		return display.JSON(a.out, struct {
			Stacks []deployStep `json:"stacks"`
			Notes  []string     `json:"notes"`
		}{steps, append([]string{}, notes...)})
	}
	for _, note := range notes {
		a.say("%s", note)
	}
	if flags.dryRun {
		a.say("Nothing was written. The order would be:")
	} else {
		a.say("Deploy in this order:")
	}
	for _, step := range steps {
		a.say("  %s (%s): %s", step.Name, step.Region, display.Command(step.Template))
	}
	return nil
}
