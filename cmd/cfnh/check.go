package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
)

type checkFlags struct {
	inputFlags
	against        string
	only, ignore   []string
	asJSON, strict bool
	// wordsBeforeOnly counts the arguments in front of --only.
	wordsBeforeOnly int
}

func (a *app) checkCommand() *cobra.Command {
	var flags checkFlags
	cmd := &cobra.Command{
		Use:   "check PATH... [--only STACK...]",
		Short: "See whether a deploy would be refused, and in which order it works",
		Long: `Compare a cloud assembly, or plain templates and folders of them, with the
deployed stacks. It changes nothing.

Exit status: 0 if no problem is found, 1 if the deploy would be refused or would
break a live consumer, 2 if that can't be told.`,
		Example: `  cfnh check cdk.out
  cfnh check cdk.out --only site api
  cfnh check cdk.out --against last-release/cdk.out
  cfnh check cdk.out --json --strict --ignore reader-size:site
  cfnh check shared app --config-env prod
  cfnh check templates --stack producer=orders@us-east-1 --stack consumer=@eu-west-1`,
		RunE: func(cmd *cobra.Command, args []string) error {
			paths := args
			if len(flags.only) > 0 {
				// Words after --only are further stacks. The first word is a path wherever it stands.
				count := min(max(flags.wordsBeforeOnly, 1), len(args))
				paths, flags.only = args[:count], append(flags.only, args[count:]...)
			}
			if len(paths) == 0 {
				return usageError(cmd, errors.New("check takes a folder, such as cdk.out, or templates"))
			}
			// An unset shell variable must not turn an offline check into a live one.
			if cmd.Flags().Changed("against") && flags.against == "" {
				return usageError(cmd, errors.New("--against needs a folder"))
			}
			if cmd.Flags().Changed("only") && len(flags.only) == 0 {
				return usageError(cmd, errors.New("--only needs a stack"))
			}
			result, err := untilInterrupted(cmd.Context(), func() (*report.Report, error) { return a.check(cmd.Context(), paths, flags) })
			if err != nil {
				return err
			}
			return a.printReport(result, flags)
		},
	}
	cmd.Flags().StringVar(&flags.against, "against", "", "take the older assembly or template at `PATH` as deployed, and make no AWS call")
	flags.register(cmd)
	cmd.Flags().Func("only", "judge a deploy of just `STACK` and any named after it, as \"cdk deploy --exclusively\"", func(value string) error {
		if flags.only == nil {
			flags.wordsBeforeOnly = cmd.Flags().NArg()
		}
		flags.only = append(flags.only, strings.FieldsFunc(value, func(r rune) bool { return r == ',' })...)
		return nil
	})
	cmd.Flags().StringSliceVar(&flags.ignore, "ignore", nil, "don't count a kind of finding, as `CODE[:STACK]`; repeatable")
	cmd.Flags().BoolVar(&flags.asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&flags.strict, "strict", false, "exit with 1 on a warning too")
	return cmd
}

// untilInterrupted stops waiting for work that only reads, wherever it is, as soon as ctx ends.
func untilInterrupted[T any](ctx context.Context, work func() (T, error)) (result T, err error) {
	type outcome struct {
		result T
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		result, err := work()
		done <- outcome{result, err}
	}()
	select {
	case o := <-done:
		return o.result, o.err
	case <-ctx.Done():
		return result, ctx.Err()
	}
}

func (a *app) check(ctx context.Context, paths []string, flags checkFlags) (*report.Report, error) {
	ignore, err := flags.exceptions()
	if err != nil {
		return nil, err
	}
	// Parsing takes most of the time, so the two folders are read side by side.
	var older *assembly.Assembly
	var reading errgroup.Group
	if flags.against != "" {
		reading.Go(func() (err error) {
			older, err = a.open([]string{flags.against}, assembly.Options{ConfigEnv: flags.configEnv, Skip: paths[0]})
			return err
		})
	}
	next, deploy, err := a.load(paths, flags.inputFlags, flags.against)
	if err = cmp.Or(err, reading.Wait()); err != nil {
		return nil, err
	}
	options := check.Options{Paths: paths, Region: deploy.Region, Stacks: deploy.Stacks, Parameters: deploy.Parameters, Only: flags.only, Ignore: ignore}
	if older != nil {
		return check.Run(ctx, next, deployed.InAssembly(older), options)
	}
	cfg, err := a.connectFor(ctx, next)
	if err != nil {
		return nil, err
	}
	return check.Run(ctx, next, deployed.InAccount(cfg, a.progress), options)
}

func (a *app) printReport(result *report.Report, flags checkFlags) (err error) {
	a.progress("")
	if flags.asJSON {
		err = result.JSON(a.out)
	} else {
		_, err = io.WriteString(a.out, result.Text(a.palette))
	}
	switch severity := result.Severity(); {
	case err != nil:
		return err
	case severity == report.Problem, severity == report.Warning && flags.strict:
		return exitUnsafe
	case severity == report.Unsure:
		return exitTrouble
	default:
		return nil
	}
}

func (f checkFlags) exceptions() (all []check.Exception, err error) {
	var codes []report.Code
	for _, rule := range check.Rules {
		codes = append(codes, rule.Code)
	}
	for _, text := range f.ignore {
		code, stack, hasStack := strings.Cut(text, ":")
		if !slices.Contains(codes, report.Code(code)) || hasStack && stack == "" {
			return nil, fmt.Errorf("--ignore %s: write CODE or CODE:STACK, where CODE is one of %s", text, codes)
		}
		all = append(all, check.Exception{Code: report.Code(code), Stack: stack})
	}
	return all, nil
}
