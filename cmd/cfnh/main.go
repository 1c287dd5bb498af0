// Command cfnh puts the handlers into CDK apps, checks a deploy beforehand, and
// lists and tidies exports. docs/cfnh.md is its manual.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"sync"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go"
	"github.com/spf13/cobra"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
)

// version is set by "make dist". Other builds have it in their build info.
var version string

// exitCode ends the program without another word.
type exitCode int

const (
	exitUnsafe      exitCode = 1
	exitTrouble     exitCode = 2
	exitInterrupted exitCode = 130
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C ends the program at once.
	context.AfterFunc(ctx, stop)
	os.Exit(int(run(ctx, os.Args[1:], newConsole())))
}

func run(ctx context.Context, args []string, c *console) exitCode {
	root := newRoot(c)
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	err = cmp.Or(err, c.sayErr)
	c.progress("")
	code, quiet := errors.AsType[exitCode](err)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		c.note("interrupted")
		return exitInterrupted
	case quiet:
		return code
	default:
		c.note(err.Error())
		return exitTrouble
	}
}

// app is what the commands share.
type app struct {
	*console
	profile, region string
}

func newRoot(c *console) *cobra.Command {
	a := &app{console: c}
	root := &cobra.Command{
		Use:   "cfnh",
		Short: "Change, check and tidy references between CloudFormation stacks",
		Example: `  cfnh adopt --keep-used -- npx tsx bin/app.ts   # as the "app" in cdk.json
  cfnh adopt --keep-used packaged.yaml --output build
  cfnh check cdk.out                             # before each deploy
  cfnh refs --all-regions`,
		Version:       cmp.Or(version, mainModule().Version, "unknown"),
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return checkRegions("--region", a.region) },
	}
	root.SetOut(c.out)
	root.SetErr(c.err)
	root.SetFlagErrorFunc(usageError)
	root.PersistentFlags().StringVar(&a.profile, "profile", "", "the AWS profile to use (default $AWS_PROFILE)")
	root.PersistentFlags().StringVar(&a.region, "region", "", "the AWS region to use (default $AWS_REGION, or the profile's)")
	root.AddCommand(a.adoptCommand(), a.checkCommand(), a.refsCommand(), a.gcCommand())
	return root
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see \"%s --help\"", err, cmd.CommandPath())
}

func mainModule() debug.Module {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main
	}
	return debug.Module{}
}

func checkRegions(flag string, regions ...string) error {
	for _, region := range regions {
		if region != "" && !awsclient.IsRegion(region) {
			return fmt.Errorf("%s: \"%s\" is not the name of a region, such as us-east-1", flag, display.Text(region))
		}
	}
	return nil
}

func (a *app) aws(ctx context.Context) (aws.Config, error) {
	cfg, err := awsclient.Load(ctx, config.WithSharedConfigProfile(a.profile), config.WithRegion(a.region))
	if err != nil {
		return cfg, err
	}
	// The instance metadata service is only the last place that the SDK looks in.
	_, err = cfg.Credentials.Retrieve(ctx)
	if call, ok := errors.AsType[*smithy.OperationError](err); ok && call.ServiceID == "ec2imds" {
		return cfg, errors.New("no AWS credentials were found; pass --profile, or set AWS_PROFILE")
	}
	if err != nil {
		return cfg, fmt.Errorf("getting the AWS credentials: %w", err)
	}
	var once sync.Once
	return awsclient.Attended(cfg, func(service, operation string) {
		once.Do(func() {
			a.note(fmt.Sprintf("%s is throttling %s; waiting, and going on more slowly", service, operation))
		})
	}), nil
}
