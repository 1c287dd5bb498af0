package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/adopt"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/bundle"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/target"
)

type adoptFlags struct {
	handlers, onInUse, architecture, output string
	dryRun, rolesReady, asJSON              bool
	versions                                versionsFlags
	keep                                    keepFlags
}

func (a *app) adoptCommand() *cobra.Command {
	var flags adoptFlags
	cmd := &cobra.Command{
		Use:   "adopt [flags] (DIR | -- APP COMMAND | --keep-used PATH... --output DIR)",
		Short: "Get changes to references through, and put these handlers into a CDK app",
		Long: `Rewrite a cloud assembly so that CDK's export writer and reader functions run
these handlers, under the same logical ids. A deploy without cfnh undoes it.

With --keep-used, also read the deployed stacks, and keep in the templates what
they still use, so that a change to a reference goes through in one ordinary
deploy. Without it, adopt makes no AWS call.

After --, give the app's own command: cfnh runs it and rewrites what it made.
Use that form in cdk.json, since each plain "cdk deploy" synthesizes anew.

For SAM, plain CloudFormation or the Serverless Framework, give the packaged
templates, --keep-used and --output, and deploy what it writes there.`,
		Example: `  npx tsc && cfnh adopt --keep-used -- npx tsx bin/app.ts   # as the "app" in cdk.json
  cfnh adopt --keep-used cdk.out && cdk deploy --app cdk.out --all
  cfnh adopt --dry-run --on-in-use warn cdk.out
  cfnh adopt --keep-used shared/packaged.yaml app/packaged.yaml --output build`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := cmp.Or(flags.keep.validate(), flags.validate(cmd.Flags().Changed)); err != nil {
				return usageError(cmd, err)
			}
			switch dash, toFiles := cmd.ArgsLenAtDash(), flags.output != ""; {
			case dash < 0 && len(args) > 0 && toFiles:
				return a.adoptFiles(cmd.Context(), args, flags)
			case dash == 0 && len(args) > 0 && !toFiles:
				return a.adoptApp(cmd.Context(), args, flags)
			case dash < 0 && len(args) == 1:
				return a.adoptFolder(cmd.Context(), args[0], flags)
			default:
				return usageError(cmd, errors.New("adopt takes either one folder, or -- and the app's command, or templates and --output"))
			}
		},
	}
	cmd.Flags().StringVar(&flags.handlers, "handlers", "", "the `DIR` that holds the handlers' zips (default: beside cfnh)")
	cmd.Flags().StringVar(&flags.onInUse, "on-in-use", "fail", "what the writer does about an export in use: fail or warn")
	cmd.Flags().StringVar(&flags.architecture, "arch", "", "arm64 or x86_64 (default: that of the zips, or arm64 when building them)")
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "show what would change, and change nothing")
	cmd.Flags().BoolVar(&flags.rolesReady, "roles-ready", false, "precreated roles already have the policy that adopt prints")
	cmd.Flags().StringVar(&flags.output, "output", "", "with --keep-used, write plain templates to `DIR`, changed or not")
	cmd.Flags().BoolVar(&flags.asJSON, "json", false, "with --output, print the order of the stacks as JSON")
	flags.keep.register(cmd)
	flags.versions.register(cmd)
	cobra.CheckErr(errors.Join(
		cmd.MarkFlagDirname("handlers"),
		cmd.MarkFlagDirname("output"),
		cmd.RegisterFlagCompletionFunc("on-in-use", cobra.FixedCompletions([]string{"fail", "warn"}, cobra.ShellCompDirectiveNoFileComp)),
		cmd.RegisterFlagCompletionFunc("arch", cobra.FixedCompletions([]string{"arm64", "x86_64"}, cobra.ShellCompDirectiveNoFileComp)),
	))
	return cmd
}

func (f adoptFlags) validate(given func(flag string) bool) error {
	switch {
	case !strings.EqualFold(f.onInUse, "fail") && !strings.EqualFold(f.onInUse, "warn"):
		return errors.New("--on-in-use must be fail or warn")
	case !given("output") && slices.ContainsFunc([]string{"stack", "config-env", "json"}, given):
		return errors.New("--stack, --config-env and --json are for plain templates, and need --output")
	case !given("output"):
		return nil
	case f.output == "" || !f.keep.enabled:
		return errors.New("--output needs a folder, and --keep-used")
	case slices.ContainsFunc([]string{"versions", "on-in-use", "arch", "roles-ready"}, given):
		return errors.New("--versions, --on-in-use, --arch and --roles-ready are for a CDK app; plain templates get the handlers from the provider stack")
	default:
		return nil
	}
}

// adoptFolder adopts a cloud assembly that was synthesized before.
func (a *app) adoptFolder(ctx context.Context, location string, flags adoptFlags) error {
	dir := location
	if filepath.Base(location) == "manifest.json" {
		dir = filepath.Dir(location)
	}
	// Load says what is wrong with anything else than a folder.
	if info, err := os.Stat(dir); err == nil && info.IsDir() && !flags.dryRun {
		unlock, err := a.lock(ctx, dir)
		if err != nil {
			return err
		}
		defer unlock()
	}
	loaded, err := assembly.Load(location)
	if err != nil {
		return err
	}
	var keepPass adopt.Pass
	if flags.keep.enabled {
		keepPass = func(e *adopt.Editor) error { return a.keepRun(flags.keep).decide(ctx, e) }
	}
	plan, err := a.prepare(ctx, loaded, flags, keepPass)
	if err != nil {
		return err
	}
	return a.finish(ctx, loaded, plan, flags)
}

func (a *app) lock(ctx context.Context, dir string) (unlock func(), err error) {
	return target.Lock(ctx, dir, func() { a.note("waiting for another cfnh to finish with " + dir) })
}

// zipError means that a handler's zip can't be had, which no new synthesis will mend.
type zipError struct{ error }

// prepare works the rewrite out. keepPass may be nil.
func (a *app) prepare(ctx context.Context, loaded *assembly.Assembly, flags adoptFlags, keepPass adopt.Pass) (*adopt.Plan, error) {
	source := a.zipSource(flags)
	passes := []adopt.Pass{flags.versions.pass, keepPass, flags.versions.lastPass}
	return adopt.Prepare(loaded, adopt.Options{
		Warn: strings.EqualFold(flags.onInUse, "warn"), RolesReady: flags.rolesReady,
		Passes: slices.DeleteFunc(passes, func(pass adopt.Pass) bool { return pass == nil }),
		Zip: func(handler string) (bundle.Bundle, error) {
			zip, err := source.Get(ctx, handler)
			if err != nil {
				return zip, zipError{err}
			}
			return zip, nil
		},
	})
}

func (a *app) finish(ctx context.Context, loaded *assembly.Assembly, plan *adopt.Plan, flags adoptFlags) error {
	err := ctx.Err()
	if err == nil && !flags.dryRun {
		err = plan.Apply()
	}
	if err == nil {
		a.showPlan(loaded, plan, flags)
	}
	return err
}

func (a *app) zipSource(flags adoptFlags) bundle.Source {
	source := bundle.Source{
		Dir: flags.handlers, Architecture: flags.architecture, Module: mainModule().Path, Version: mainModule().Version,
		Building: func(handler string) {
			a.note("building " + handler + " once for this version; that can take a few minutes")
		},
	}
	// Package managers link to the executable from a folder on the PATH.
	if executable, err := os.Executable(); err == nil {
		resolved, _ := filepath.EvalSymlinks(executable)
		source.Beside = filepath.Dir(cmp.Or(resolved, executable))
	}
	if cache, err := os.UserCacheDir(); err == nil {
		source.Cache = filepath.Join(cache, "cfnh")
	}
	return source
}

func (a *app) showPlan(loaded *assembly.Assembly, plan *adopt.Plan, flags adoptFlags) {
	if len(plan.Writes) > 0 {
		for _, f := range plan.Functions {
			a.say("%s: %s runs %s (%s)", f.Stack, f.LogicalID, f.Handler, f.Architecture)
		}
	}
	for _, note := range plan.Notes {
		a.say("%s", note)
	}
	if !flags.keep.enabled && adopt.Calls(loaded, "Fn::GetStackOutput") {
		a.say("This app has weak references (Fn::GetStackOutput), and only --keep-used protects those. Without it, a producer can delete what its consumers still use.")
	}
	if flags.dryRun {
		for _, w := range plan.Writes {
			a.say("would write %s", filepath.Join(loaded.Dir, w.Name))
		}
	}
	if len(plan.Writes) == 0 {
		a.say("%s", whyUnchanged(loaded, plan, flags))
	} else {
		a.say("%s", describeRewrite(loaded, plan, flags))
	}
}

func whyUnchanged(loaded *assembly.Assembly, plan *adopt.Plan, flags adoptFlags) string {
	// These flags are of use to an app without cross-region references too.
	lookedAtVersions := flags.versions.enabled && len(plan.Notes) > 0
	lookedAtReferences := flags.keep.enabled && (adopt.Calls(loaded, "Fn::ImportValue") || adopt.Calls(loaded, "Fn::GetStackOutput"))
	switch {
	case len(plan.Functions) > 0:
		return fmt.Sprintf("%s is adopted already (%s).", loaded.Dir, display.Count(len(plan.Functions), "function"))
	case lookedAtVersions, lookedAtReferences:
		return fmt.Sprintf("Nothing in %s needed changing.", loaded.Dir)
	default:
		return fmt.Sprintf("%s has no cross-region providers, so there is nothing to adopt. %s", loaded.Dir, adopt.WhyNoProviders(loaded))
	}
}

func describeRewrite(loaded *assembly.Assembly, plan *adopt.Plan, flags adoptFlags) string {
	functions := display.Count(len(plan.Functions), "function")
	switch {
	case len(plan.Functions) == 0 && flags.dryRun:
		return fmt.Sprintf("Would rewrite %s; nothing was changed.", loaded.Dir)
	case len(plan.Functions) == 0:
		return fmt.Sprintf("Rewrote %s.", loaded.Dir)
	case flags.dryRun:
		return fmt.Sprintf("Would adopt %s; nothing was changed.", functions)
	default:
		return fmt.Sprintf("Adopted %s in %s.", functions, loaded.Dir)
	}
}
