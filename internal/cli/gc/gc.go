// Package gc collects what nobody needs any more: stale holds and retired exports
// in Parameter Store, and the resources that "adopt --keep-used" has retained.
//
// [Collector.Survey] reads, [Decide] makes a [Plan] of what was read, and
// [Collector.Apply] carries it out, looking again before each step.
package gc

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/cloudcontrol"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/refs"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
)

// Options widen what may go.
type Options struct {
	// Orphans also deletes an export that nobody holds and whose owners are all gone.
	Orphans bool
	// DeleteData has the physical ids of the resources that may go although they hold data.
	DeleteData []string
}

// Collector works in the account of some credentials.
type Collector struct {
	scanner *refs.Scanner
	store   exports.Store
	control *cloudcontrol.Client
	// account is as it was last read.
	account  *deployed.Account
	progress func(string)
}

// New returns a collector that tells progress what it is doing.
func New(cfg aws.Config, progress func(string)) *Collector {
	return &Collector{
		scanner: refs.NewScanner(cfg, progress), store: exports.NewStore(cfg),
		control: cloudcontrol.New(cfg), account: deployed.InAccount(cfg, progress), progress: progress,
	}
}

// Run is "cfnh gc --yes" under CDK's path, in silence. It returns the plan with what came of each step.
func Run(ctx context.Context, cfg aws.Config, regions []string, options Options) (Plan, error) {
	c := New(cfg, func(string) {})
	var parameters []refs.Ref
	for _, region := range regions {
		found, err := c.scanner.Scan(ctx, region, []string{exports.CDKPath})
		if err != nil {
			return Plan{}, err
		}
		parameters = append(parameters, found...)
	}
	findings, err := c.Survey(ctx, regions, parameters)
	if err != nil {
		return Plan{}, err
	}
	plan, err := Decide(findings, options)
	if err != nil {
		return Plan{}, err
	}
	return c.Apply(ctx, plan, func(fmt.Stringer) {})
}
