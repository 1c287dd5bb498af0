// Package check foresees what a deploy would do to the references between
// stacks, and finds the order in which it works. It changes nothing.
//
// [Run] applies [Rules] to a forecast, for package report.
package check

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
)

// Options says which deploy is meant, and what to report of it.
type Options struct {
	// Paths are the templates and folders as the user gave them, for the commands that a finding advises.
	Paths []string
	// Region is that of stacks which have none. It may be "" for [Against].
	Region string
	// Stacks gives the name or region of a bare template, by its file name less the extension.
	Stacks map[string]stacks.Ref
	// Parameters are the values that the deploy will pass, by KEY for every stack or STACK:KEY for one.
	Parameters map[string]string
	// Only has the names or paths of the stacks that are deployed, with wildcards. None means all.
	Only []string
	// Ignore has the findings that don't count.
	Ignore []Exception
}

// Exception is a kind of finding to ignore, for the stacks that match Stack, or for all if that is "".
type Exception struct {
	Code  report.Code
	Stack string
}

func (o Options) forSource() deployed.Options {
	return deployed.Options{Region: o.Region, Stacks: o.Stacks, Parameters: o.Parameters}
}

// Run checks a deploy of an assembly over what is deployed.
func Run(ctx context.Context, next *assembly.Assembly, source deployed.Source, options Options) (*report.Report, error) {
	d, err := readDeploy(ctx, next, source, options)
	if err != nil {
		return nil, err
	}
	return judge(d), ctx.Err()
}

// Against is [Run] with an older assembly taken as deployed.
func Against(next, older *assembly.Assembly, options Options) (*report.Report, error) {
	return Run(context.Background(), next, deployed.InAssembly(older), options)
}

// Live is [Run] with the stacks that are deployed.
func Live(ctx context.Context, next *assembly.Assembly, cfg aws.Config, options Options) (*report.Report, error) {
	return Run(ctx, next, deployed.InAccount(cfg, nil), options)
}
