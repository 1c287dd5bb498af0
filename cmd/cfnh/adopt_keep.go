package main

import (
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/spf13/cobra"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/adopt"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/keep"
)

// keepFlags are adopt's flags for keeping what is in use.
type keepFlags struct {
	inputFlags
	enabled                     bool
	allowReplace, originalTexts []string
}

func (f *keepFlags) register(cmd *cobra.Command) {
	f.inputFlags.register(cmd)
	cmd.Flags().BoolVar(&f.enabled, "keep-used", false, "read the deployed stacks, and keep the exports and resources that they still use")
	cmd.Flags().StringArrayVar(&f.allowReplace, "allow-replace", nil, "with --keep-used, let the replacement of `STACK/LOGICAL-ID` through; repeatable")
	cmd.Flags().StringArrayVar(&f.originalTexts, "original-text", nil, "with --keep-used, the real `TEXT` of a value that CloudFormation returns with a \"?\"; repeatable")
}

func (f keepFlags) validate() error {
	if !f.enabled && len(f.allowReplace)+len(f.parameters)+len(f.originalTexts) > 0 {
		return errors.New("--allow-replace, --original-text and --parameter need --keep-used")
	}
	for _, text := range f.allowReplace {
		if stack, logicalID := path.Split(text); len(stack) < 2 || logicalID == "" {
			return fmt.Errorf("--allow-replace %s: write STACK/LOGICAL-ID", text)
		}
	}
	_, err := f.parse()
	return err
}

// keepRun is what --keep-used knows of one deploy.
type keepRun struct {
	keepFlags
	// account connects on its first call.
	account func(context.Context) (*deployed.Account, error)
	deploy  deployed.Options
	// deploying, if set, says which stacks the deploy is limited to.
	deploying func(*assembly.Stack) bool
}

func (a *app) keepRun(flags keepFlags) keepRun {
	deploy, _ := flags.parse() // validate has seen to that
	deploy.Region = a.region
	var account *deployed.Account
	return keepRun{keepFlags: flags, deploy: deploy, account: func(ctx context.Context) (*deployed.Account, error) {
		if account == nil {
			cfg, err := a.aws(ctx)
			if err != nil {
				return nil, err
			}
			account = deployed.InAccount(cfg, a.progress)
		}
		return account, nil
	}}
}

func (r keepRun) options() keep.Options {
	return keep.Options{Deploy: r.deploy, AllowReplace: r.allowReplace, OriginalTexts: r.originalTexts, Deploying: r.deploying}
}

// decide keeps what is in use.
func (r keepRun) decide(ctx context.Context, e *adopt.Editor) error {
	account, err := r.account(ctx)
	if err != nil {
		return err
	}
	plan, err := keep.Decide(ctx, e.Assembly, account, r.options())
	if err != nil {
		return err
	}
	for _, line := range plan.Lines() {
		e.Note("%s", line)
	}
	for _, measured := range plan.ValueBytes {
		e.SetValueBytes(measured.Producer, measured.Export, measured.Bytes)
	}
	return nil
}

// order only puts consumers after their producers, and makes no call.
func (r keepRun) order(e *adopt.Editor) error { return keep.Order(e.Assembly, r.options()) }

// asWritten adds nothing that isn't deployed already.
func (r keepRun) asWritten(ctx context.Context, e *adopt.Editor) error {
	account, err := r.account(ctx)
	if err != nil {
		return err
	}
	return keep.AsWritten(ctx, e.Assembly, account, r.options())
}

// guardDestroy stops a destroy that would delete what another stack uses.
func (r keepRun) guardDestroy(ctx context.Context, app *assembly.Assembly, doomed map[*assembly.Stack]bool) (notes []string, err error) {
	account, err := r.account(ctx)
	if err != nil {
		return nil, err
	}
	return keep.GuardDestroy(ctx, app, account, r.options(), func(s *assembly.Stack) bool { return doomed[s] })
}
