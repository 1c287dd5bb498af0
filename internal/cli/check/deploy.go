package check

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
)

// deploy is what the rules judge: a forecast, and what else had to be asked of AWS. A rule makes no call.
type deploy struct {
	*forecast.Forecast
	options Options
	// deploying are the stacks that --only takes in, and skipped the others.
	deploying []*model.Stack
	skipped   map[*model.Stack]bool
	// changing are the stacks that a deploy would do something to, as far as can be seen.
	changing map[*model.Stack]bool
	// fates has what becomes of each export that the stacks are about to declare.
	fates map[*model.Declaration]forecast.Fate
	// moves are those of resources with data.
	moves   []forecast.Move
	clashes []forecast.Clash
	// obstacles has the resources behind held exports that can't simply be kept, with what to do first.
	obstacles map[graph.Resource]string
	// passedOver says why some files weren't taken for templates.
	passedOver []string
	lookups
	schedule *schedule
}

func readDeploy(ctx context.Context, next *assembly.Assembly, source deployed.Source, options Options) (*deploy, error) {
	f, err := forecast.Of(ctx, next, source, forecast.Options{Options: options.forSource()})
	if err != nil {
		return nil, err
	}
	for _, pattern := range options.Only {
		if !slices.ContainsFunc(f.Stacks, func(s *model.Stack) bool { return matches(s, pattern) }) {
			return nil, fmt.Errorf("--only %s: no stack has that name or path", pattern)
		}
	}
	if len(options.Paths) == 0 {
		options.Paths = []string{next.Dir}
	}
	d := &deploy{
		Forecast: f, options: options, passedOver: next.PassedOver,
		skipped: map[*model.Stack]bool{}, changing: map[*model.Stack]bool{}, fates: map[*model.Declaration]forecast.Fate{},
	}
	for _, s := range f.Stacks {
		d.changing[s] = forecast.Changes(s)
		d.skipped[s] = len(options.Only) > 0 && !slices.ContainsFunc(options.Only, func(pattern string) bool { return matches(s, pattern) })
		if !d.skipped[s] {
			d.deploying = append(d.deploying, s)
		}
	}
	for _, e := range f.Exports {
		d.fates[e.After] = e.Fate
	}
	d.moves = slices.DeleteFunc(f.Moves(), func(move forecast.Move) bool { return !move.From.HoldsData() })
	d.clashes = f.SharedNames()
	d.obstacles = obstaclesIn(d)
	d.schedule = newSchedule(d.skipped)
	d.lookups, err = lookUp(ctx, d)
	return d, err
}

// matches selects a stack as "cdk deploy" does, by its path, and also by its name.
func matches(s *model.Stack, pattern string) bool {
	return slices.ContainsFunc([]string{s.Source.Path, s.Source.Name, s.Ref.Name}, func(name string) bool {
		matched, _ := path.Match(pattern, name) // a pattern that is malformed can still be a name
		return matched || name == pattern
	})
}
