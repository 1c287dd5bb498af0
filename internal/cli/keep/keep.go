// Package keep adds to an app's templates what makes their deploy safe in the
// ordinary order, producers first. An export that a deployed stack still holds is
//
//   - put back, with all that it depends on, if the app removes it;
//   - pinned to its present value if the app changes it. The new value goes
//     under a second name, which the app's consumers then read.
//
// What was added falls away once nothing holds it, which leaves the app as synthesized.
package keep

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/adopt"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
)

// Options says what is known of the deploy.
type Options struct {
	// Region and Parameters are as for [check.Options].
	Region     string
	Parameters map[string]string
	// AllowReplace names resources as STACK/LOGICAL-ID.
	AllowReplace []string
	// Deploying, if set, says which stacks the deploy is limited to.
	Deploying func(*assembly.Stack) bool
}

// Pass returns the pass for an account.
func Pass(ctx context.Context, account *deployed.Account, options Options) adopt.Pass {
	return func(e *adopt.Editor) error {
		k := &keeper{
			Options: options, editor: e, account: account,
			held: map[model.Link]*heldExport{}, earlierPins: map[model.Link]*pin{},
			secondNames: map[model.Link]secondName{}, restored: map[resourceID]bool{},
		}
		return k.run(ctx)
	}
}

// keeper is one run of the pass.
type keeper struct {
	Options
	editor  *adopt.Editor
	account *deployed.Account

	// analysis and stacks show the templates as they were when this round began.
	analysis *check.Analysis
	stacks   map[*assembly.Stack]*model.Stack
	// synthesized shows them as they were before the first round.
	synthesized map[*assembly.Stack]*model.Stack
	// deployedExports are those of the analysis that exist now.
	deployedExports model.Index[*check.Export]
	// edited means that this round has changed a template.
	edited bool

	// held has the exports that this run keeps, and heldInOrder lists them.
	held        map[model.Link]*heldExport
	heldInOrder []*heldExport
	// earlierPins are those of the deployed stacks, whether or not they are still held.
	earlierPins map[model.Link]*pin
	secondNames map[model.Link]secondName
	restored    map[resourceID]bool
	// stageNotes tell the user which consumers to deploy after a producer in another stage.
	stageNotes []string
	// stops are the reasons not to go on that the user can overrule, so all are told at once.
	stops []string
}

func (k *keeper) run(ctx context.Context) error {
	if err := k.analyze(ctx); err != nil {
		return err
	}
	if err := k.checkStatuses(); err != nil {
		return err
	}
	if err := k.readPins(ctx); err != nil {
		return err
	}
	k.checkRenamedData()
	if err := k.carryHeldPins(); err != nil {
		return err
	}
	if err := k.keepEdgeFunctions(ctx); err != nil {
		return err
	}
	if err := k.editUntilSafe(ctx); err != nil {
		return err
	}
	k.checkConsumersData()
	if len(k.stops) > 0 {
		return k.stopError()
	}
	if err := errors.Join(k.writeRecords(), k.markReleases()); err != nil {
		return err
	}
	k.awaitReleases()
	k.measureValues()
	k.report()
	return nil
}

// editUntilSafe goes round until no held export is in danger. One edit can endanger
// another export: a consumer that takes a new value may export something made from it.
func (k *keeper) editUntilSafe(ctx context.Context) error {
	for {
		if err := k.round(ctx); err != nil {
			return err
		}
		if !k.edited && !k.holdSources() {
			return nil
		}
		if err := k.analyze(ctx); err != nil {
			return err
		}
	}
}

func (k *keeper) analyze(ctx context.Context) (err error) {
	options := check.Options{Region: k.Region, Parameters: k.Parameters, ChangesOnly: true}
	if k.analysis, err = check.Analyze(ctx, k.editor.Assembly, k.account, options); err != nil {
		return unreadableError(err)
	}
	k.edited = false
	k.stacks = map[*assembly.Stack]*model.Stack{}
	for _, s := range k.analysis.Stacks {
		k.stacks[s.Source] = s
	}
	k.deployedExports = model.Index[*check.Export]{}
	for _, export := range k.analysis.Exports {
		if export.Before != nil {
			k.deployedExports.Add(export.Link, export)
		}
	}
	if k.synthesized == nil {
		k.synthesized = k.stacks
	}
	return nil
}

// round makes one kind of edit. All that is missing is put back before anything
// is pinned, because a value looks changed while a part of it is missing.
func (k *keeper) round(ctx context.Context) error {
	var errs []error
	for _, export := range k.endangered(check.Removed) {
		errs = append(errs, k.putBack(export))
	}
	for _, h := range k.heldInOrder {
		errs = append(errs, k.restorePinned(h))
	}
	if err := errors.Join(errs...); err != nil || k.edited {
		return err
	}

	analyzed := maps.Clone(k.secondNames)
	for _, export := range k.endangered(check.Changed, check.MaybeChanged) {
		// A name that has only just been given the app's value is judged in the next round.
		if analyzed[export.Link] == k.secondNames[export.Link] {
			errs = append(errs, k.pin(export))
		}
	}
	if err := errors.Join(errs...); err != nil || k.edited {
		return err
	}

	for _, h := range k.heldInOrder {
		errs = append(errs, k.retainReplaced(ctx, h))
	}
	return errors.Join(errs...)
}

// endangered returns the held exports that the deploy would give one of these fates.
func (k *keeper) endangered(fates ...check.Fate) []*check.Export {
	var found []*check.Export
	for _, export := range k.analysis.Exports {
		inUse := len(export.Holders) > 0 || k.held[export.Link] != nil
		canKeep := export.Via != model.Output && !export.Computed && k.deploys(export.Producer)
		if inUse && canKeep && slices.Contains(fates, export.Fate) {
			found = append(found, export)
		}
	}
	return found
}

func (k *keeper) deploys(s *model.Stack) bool { return k.Deploying == nil || k.Deploying(s.Source) }
