package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
)

type checkFlags struct {
	against                          string
	stacks, parameters, only, ignore []string
	asJSON, strict                   bool
}

func (a *app) checkCommand() *cobra.Command {
	var flags checkFlags
	cmd := &cobra.Command{
		Use:   "check PATH [--only STACK...]",
		Short: "See whether a deploy would be refused, and in which order it works",
		Long: `Compare a cloud assembly, a folder of templates or one template with the
deployed stacks. It changes nothing.

Exit status: 0 if no problem is found, 1 if the deploy would be refused or would
break a live consumer, 2 if that can't be told.`,
		Example: `  cfnh check cdk.out
  cfnh check cdk.out --only site api
  cfnh check cdk.out --against last-release/cdk.out
  cfnh check cdk.out --json --strict --ignore reader-size:site
  cfnh check templates --stack producer=orders@us-east-1 --stack consumer=@eu-west-1`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || len(args) > 1 && len(flags.only) == 0 {
				return usageError(cmd, errors.New("check takes one folder, such as cdk.out, or one template"))
			}
			// An unset shell variable must not turn an offline check into a live one.
			if cmd.Flags().Changed("against") && flags.against == "" {
				return usageError(cmd, errors.New("--against needs a folder"))
			}
			if cmd.Flags().Changed("only") && len(flags.only) == 0 {
				return usageError(cmd, errors.New("--only needs a stack"))
			}
			flags.only = append(flags.only, args[1:]...)
			result, err := untilInterrupted(cmd.Context(), func() (*report.Report, error) { return a.check(cmd.Context(), args[0], flags) })
			if err != nil {
				return err
			}
			return a.printReport(result, flags)
		},
	}
	cmd.Flags().StringVar(&flags.against, "against", "", "take the older assembly or template at `PATH` as deployed, and make no AWS call")
	cmd.Flags().StringArrayVar(&flags.stacks, "stack", nil, "say which stack a bare template is, as `FILE=NAME@REGION`; repeatable")
	cmd.Flags().StringArrayVar(&flags.parameters, "parameter", nil, "a template parameter that the deploy will pass, as `[STACK:]KEY=VALUE`; repeatable")
	cmd.Flags().StringSliceVar(&flags.only, "only", nil, "judge a deploy of just `STACK` and any named after it, as \"cdk deploy --exclusively\"")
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

func (a *app) check(ctx context.Context, path string, flags checkFlags) (*report.Report, error) {
	options, err := flags.options()
	if err != nil {
		return nil, err
	}
	options.Region = a.region
	next, err := assembly.Load(path)
	if err != nil {
		return nil, err
	}
	if flags.against != "" {
		older, err := assembly.Load(flags.against)
		if err != nil {
			return nil, err
		}
		return check.Run(ctx, next, deployed.InAssembly(older), options)
	}
	cfg, err := a.aws(ctx)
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

func (f checkFlags) options() (check.Options, error) {
	options := check.Options{Stacks: map[string]stacks.Ref{}, Parameters: map[string]string{}, Only: f.only}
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
	for _, text := range f.ignore {
		code, stack, hasStack := strings.Cut(text, ":")
		if !slices.Contains(report.Codes(), report.Code(code)) || hasStack && stack == "" {
			return options, fmt.Errorf("--ignore %s: write CODE or CODE:STACK, where CODE is one of %s", text, report.Codes())
		}
		options.Ignore = append(options.Ignore, check.Exception{Code: report.Code(code), Stack: stack})
	}
	return options, nil
}
