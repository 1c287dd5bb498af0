package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/spf13/cobra"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/objects"
	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
)

// inputFlags say what the templates leave open. check and adopt share them.
type inputFlags struct {
	stacks, parameters []string
	configEnv          string
}

func (f *inputFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.stacks, "stack", nil, "say which stack a plain template or its folder is, as `FILE=NAME@REGION`; repeatable")
	cmd.Flags().StringArrayVar(&f.parameters, "parameter", nil, "a template parameter that the deploy will pass, as `[STACK:]KEY=VALUE`; repeatable")
	cmd.Flags().StringVar(&f.configEnv, "config-env", "", "the environment `NAME` of each samconfig file (default \"default\")")
}

func (f inputFlags) parse() (deployed.Options, error) {
	options := deployed.Options{Stacks: map[string]stacks.Ref{}, Parameters: map[string]string{}}
	for _, text := range f.stacks {
		file, target, ok := strings.Cut(text, "=")
		if !ok {
			return options, fmt.Errorf("--stack %s: write FILE=NAME@REGION, FILE=NAME or FILE=@REGION", text)
		}
		name, region, _ := strings.Cut(target, "@")
		if err := checkRegions("--stack", region); err != nil {
			return options, err
		}
		options.Stacks[assembly.StackNameOf(file)] = stacks.Ref{Name: name, Region: region}
	}
	for _, text := range f.parameters {
		key, value, ok := strings.Cut(text, "=")
		if !ok {
			return options, errors.New("--parameter takes KEY=VALUE or STACK:KEY=VALUE")
		}
		options.Parameters[key] = value
	}
	return options, nil
}

// load reads what is about to be deployed, and all that the flags and the samconfig files say of that deploy.
func (a *app) load(paths []string, flags inputFlags, skip string) (*assembly.Assembly, deployed.Options, error) {
	options, err := flags.parse()
	if err != nil {
		return nil, options, err
	}
	options.Region = a.region
	loaded, err := a.open(paths, assembly.Options{ConfigEnv: flags.configEnv, Skip: skip})
	if err != nil {
		return nil, options, err
	}
	if flags.configEnv != "" && !slices.ContainsFunc(loaded.Stacks, func(s *assembly.Stack) bool { return s.Config != "" }) {
		return nil, options, fmt.Errorf("--config-env %s: no template has a samconfig.toml or samconfig.yaml", flags.configEnv)
	}
	options.Parameters = options.WithConfigured(loaded)
	return loaded, options, nil
}

// open lets --region win over a samconfig, as it does in SAM.
func (a *app) open(paths []string, options assembly.Options) (*assembly.Assembly, error) {
	loaded, err := assembly.Open(paths, options)
	if err != nil || !loaded.Bare {
		return loaded, err
	}
	for _, s := range loaded.Stacks {
		if s.Region != "" {
			s.Region = cmp.Or(a.region, s.Region)
		}
		if err := checkRegions(cmp.Or(s.Config, s.Template.Location), s.Region); err != nil {
			return nil, err
		}
	}
	return loaded, nil
}

// connectFor returns the configuration for the account that an app deploys to. For plain
// templates, it also reads those of their nested stacks that packaging has uploaded.
func (a *app) connectFor(ctx context.Context, loaded *assembly.Assembly) (aws.Config, error) {
	if err := a.useProfileOf(loaded); err != nil {
		return aws.Config{}, err
	}
	cfg, err := a.aws(ctx)
	if err != nil || !loaded.Bare {
		return cfg, err
	}
	return cfg, loaded.ReadUploaded(func(s *assembly.Stack, url string) []byte {
		data, err := objects.Get(ctx, cfg, url, s.Region)
		if err != nil && ctx.Err() == nil {
			a.note(fmt.Sprintf("a nested template of %s stays unread: %v", s.Path, err))
		}
		return data
	})
}

// useProfileOf takes the profile that the samconfig files deploy with, unless --profile gives one.
// In another account every stack would seem to be new, and so nothing to be in use.
func (a *app) useProfileOf(loaded *assembly.Assembly) error {
	if a.profile != "" {
		return nil
	}
	var first *assembly.Stack
	for _, s := range loaded.Stacks {
		if s.Profile == "" {
			continue
		}
		if first = cmp.Or(first, s); first.Profile != s.Profile {
			return fmt.Errorf("%s has the profile %s, and %s has %s; give one account's stacks at a time, or pass --profile", first.Config, first.Profile, s.Config, s.Profile)
		}
		a.profile = s.Profile
	}
	return nil
}
