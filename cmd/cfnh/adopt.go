package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/adopt"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/bundle"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
)

type adoptFlags struct {
	handlers, onInUse, architecture string
	dryRun, rolesReady              bool
	versions                        versionsFlags
	keep                            keepFlags
}

func (a *app) adoptCommand() *cobra.Command {
	var flags adoptFlags
	cmd := &cobra.Command{
		Use:   "adopt [flags] (DIR | -- APP COMMAND)",
		Short: "Put these handlers into a CDK app, and get changes to its references through",
		Long: `Rewrite a cloud assembly so that CDK's export writer and reader functions run
these handlers, under the same logical ids. A deploy without cfnh undoes it.

With --keep-used, also read the deployed stacks, and keep in the templates what
they still use, so that a change to a reference goes through in one ordinary
deploy. Without it, adopt makes no AWS call.

After --, give the app's own command: cfnh runs it and rewrites what it made.
Use that form in cdk.json, since each plain "cdk deploy" synthesizes anew.`,
		Example: `  npx tsc && cfnh adopt --keep-used -- npx tsx bin/app.ts   # as the "app" in cdk.json
  cfnh adopt --keep-used cdk.out && cdk deploy --app cdk.out --all
  cfnh adopt --dry-run --on-in-use warn cdk.out`,
		ValidArgsFunction: completeFolder,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.keep.validate(); err != nil {
				return usageError(cmd, err)
			}
			switch dash := cmd.ArgsLenAtDash(); {
			case !strings.EqualFold(flags.onInUse, "fail") && !strings.EqualFold(flags.onInUse, "warn"):
				return usageError(cmd, errors.New("--on-in-use must be fail or warn"))
			case dash == 0 && len(args) > 0:
				return a.adoptApp(cmd.Context(), args, flags)
			case dash < 0 && len(args) == 1:
				return a.adopt(cmd.Context(), args[0], flags, false)
			default:
				return usageError(cmd, errors.New("adopt takes either one folder, or -- and the app's command"))
			}
		},
	}
	cmd.Flags().StringVar(&flags.handlers, "handlers", "", "the `DIR` that holds the handlers' zips (default: beside cfnh)")
	cmd.Flags().StringVar(&flags.onInUse, "on-in-use", "fail", "what the writer does about an export in use: fail or warn")
	cmd.Flags().StringVar(&flags.architecture, "arch", "", "arm64 or x86_64 (default: that of the zips, or arm64 when building them)")
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "show what would change, and change nothing")
	cmd.Flags().BoolVar(&flags.rolesReady, "roles-ready", false, "precreated roles already have the policy that adopt prints")
	flags.keep.register(cmd)
	flags.versions.register(cmd)
	cobra.CheckErr(errors.Join(
		cmd.MarkFlagDirname("handlers"),
		cmd.RegisterFlagCompletionFunc("on-in-use", cobra.FixedCompletions([]string{"fail", "warn"}, cobra.ShellCompDirectiveNoFileComp)),
		cmd.RegisterFlagCompletionFunc("arch", cobra.FixedCompletions([]string{"arm64", "x86_64"}, cobra.ShellCompDirectiveNoFileComp)),
	))
	return cmd
}

func (a *app) adopt(ctx context.Context, dir string, flags adoptFlags, asApp bool) error {
	loaded, err := assembly.Load(dir)
	if err != nil {
		return err
	}
	var zipErr error
	source := a.zipSource(flags)
	plan, err := adopt.Prepare(loaded, adopt.Options{
		Warn: strings.EqualFold(flags.onInUse, "warn"), RolesReady: flags.rolesReady,
		Passes: []adopt.Pass{flags.versions.pass, a.keepPass(ctx, flags.keep, asApp), flags.versions.lastPass},
		Zip: func(handler string) (zip bundle.Bundle, err error) {
			zip, zipErr = source.Get(ctx, handler)
			return zip, zipErr
		},
	})
	if err != nil && zipErr == nil && asApp && loaded.MissingContext {
		a.note("not adopted yet, because the CDK CLI has context to look up and will run the app again")
		return nil
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if !flags.dryRun {
		if err := plan.Apply(); err != nil {
			return err
		}
	}
	a.showPlan(loaded, plan, flags)
	return nil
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
	lookedAtNativeExports := flags.keep.enabled && adopt.Calls(loaded, "Fn::ImportValue")
	switch {
	case len(plan.Functions) > 0:
		return fmt.Sprintf("%s is adopted already (%s).", loaded.Dir, display.Count(len(plan.Functions), "function"))
	case lookedAtVersions, lookedAtNativeExports:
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
