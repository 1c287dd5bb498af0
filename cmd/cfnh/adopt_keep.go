package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/adopt"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/keep"
)

// keepFlags are adopt's flags for keeping what is in use.
type keepFlags struct {
	enabled                  bool
	allowReplace, parameters []string
}

func (f *keepFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.enabled, "keep-used", false, "read the deployed stacks, and keep the exports and resources that they still use")
	cmd.Flags().StringArrayVar(&f.allowReplace, "allow-replace", nil, "with --keep-used, let the replacement of `STACK/LOGICAL-ID` through; repeatable")
	cmd.Flags().StringArrayVar(&f.parameters, "parameter", nil, "with --keep-used, a template parameter that the deploy will pass, as `[STACK:]KEY=VALUE`; repeatable")
}

func (f keepFlags) validate() error {
	if !f.enabled && len(f.allowReplace)+len(f.parameters) > 0 {
		return errors.New("--allow-replace and --parameter need --keep-used")
	}
	for _, text := range f.allowReplace {
		if stack, logicalID := path.Split(text); len(stack) < 2 || logicalID == "" {
			return fmt.Errorf("--allow-replace %s: write STACK/LOGICAL-ID", text)
		}
	}
	_, err := inputFlags{parameters: f.parameters}.parse()
	return err
}

func (a *app) keepPass(ctx context.Context, flags keepFlags, asApp bool) adopt.Pass {
	return func(e *adopt.Editor) error {
		if !flags.enabled {
			return nil
		}
		passed, err := inputFlags{parameters: flags.parameters}.parse()
		if err != nil {
			return err
		}
		options := keep.Options{Region: a.region, Parameters: passed.Parameters, AllowReplace: flags.allowReplace}
		if asApp {
			patterns, given := cdkSelection()
			// "cdk destroy" and "cdk rollback" must work on a stack that this pass would stop at.
			if given && len(patterns) == 0 {
				e.Note("This cdk command deploys nothing, so --keep-used is left out. Synthesize again before deploying %s.", e.Assembly.Dir)
				return nil
			}
			if chosen, sure := selectStacks(e.Assembly, patterns); sure {
				options.Deploying = func(s *assembly.Stack) bool { return chosen[s] }
			}
			useCDKDefaults(e.Assembly)
		}
		cfg, err := a.aws(ctx)
		if err != nil {
			return err
		}
		return keep.Pass(ctx, deployed.InAccount(cfg, a.progress), options)(e)
	}
}

// useCDKDefaults places the stacks that name no environment. The CLI's --profile
// doesn't reach the app, but the account and region that it leads to do.
func useCDKDefaults(a *assembly.Assembly) {
	for _, s := range a.Stacks {
		s.Account = cmp.Or(s.Account, os.Getenv("CDK_DEFAULT_ACCOUNT"))
		s.Region = cmp.Or(s.Region, os.Getenv("CDK_DEFAULT_REGION"))
	}
}

// cdkSelection returns the stacks that the CDK CLI has asked the app to get ready: "**" for a deploy,
// the user's patterns with --exclusively, and none for other commands. Without the CLI, no selection is given.
func cdkSelection() (patterns []string, given bool) {
	var cdkContext struct {
		Stacks []string `json:"aws:cdk:bundling-stacks"`
	}
	overflow, _ := os.ReadFile(os.Getenv("CONTEXT_OVERFLOW_LOCATION_ENV"))
	for _, text := range [][]byte{[]byte(os.Getenv("CDK_CONTEXT_JSON")), overflow} {
		_ = json.Unmarshal(text, &cdkContext) // without it, every stack counts as deployed
	}
	return cdkContext.Stacks, cdkContext.Stacks != nil
}

// selectStacks returns the stacks that the patterns match. The CLI knows more kinds of
// pattern than [path.Match] does, so one with "**", or one that matches nothing, makes it unsure.
func selectStacks(a *assembly.Assembly, patterns []string) (chosen map[*assembly.Stack]bool, sure bool) {
	chosen = map[*assembly.Stack]bool{}
	for _, pattern := range patterns {
		matchedAny := false
		for _, s := range a.Stacks {
			if matches, _ := path.Match(pattern, s.Path); matches {
				chosen[s] = true
				matchedAny = true
			}
		}
		if !matchedAny || strings.Contains(pattern, "**") {
			return nil, false
		}
	}
	return chosen, len(chosen) > 0
}
