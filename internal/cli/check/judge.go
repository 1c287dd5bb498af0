package check

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
)

// judge turns an analysis into findings, and into the order that they call for.
type judge struct {
	*forecast.Forecast
	options Options
	// skipped are the stacks that --only leaves as they are deployed.
	skipped map[*model.Stack]bool
	// changing are the stacks that a deploy would do something to.
	changing map[*model.Stack]bool
	// imported has the parameters that the stacks import, as far as the source can tell.
	imported map[model.Link]*exports.Export
	schedule schedule
	report   report.Report
}

func newJudge(ctx context.Context, a *forecast.Forecast, options Options) (*judge, error) {
	j := &judge{Forecast: a, options: options, skipped: map[*model.Stack]bool{}, changing: map[*model.Stack]bool{}}
	for _, pattern := range options.Only {
		if !slices.ContainsFunc(a.Stacks, func(s *model.Stack) bool { return matches(s, pattern) }) {
			return nil, fmt.Errorf("--only %s: no stack has that name or path", pattern)
		}
	}
	var uses []model.Link
	for _, s := range a.Stacks {
		j.skipped[s] = !options.deploys(s)
		j.changing[s] = s.Changes()
		uses = append(uses, s.Uses...)
	}
	j.schedule = newSchedule(j.skipped)
	imported, err := a.Source.Parameters(ctx, uses)
	if err != nil {
		return nil, err
	}
	j.imported = imported
	return j, nil
}

// deploys reports whether the stack is part of the deploy.
func (o Options) deploys(s *model.Stack) bool {
	return len(o.Only) == 0 || slices.ContainsFunc(o.Only, func(pattern string) bool { return matches(s, pattern) })
}

// matches selects a stack as "cdk deploy" does, by its path, and also by its name.
func matches(s *model.Stack, pattern string) bool {
	return slices.ContainsFunc([]string{s.Source.Path, s.Source.Name, s.Ref.Name}, func(name string) bool {
		matched, _ := path.Match(pattern, name) // a pattern that is malformed can still be a name
		return matched || name == pattern
	})
}

func (j *judge) run(ctx context.Context) (*report.Report, error) {
	for _, e := range j.Exports {
		if e.After != nil && e.Fate != forecast.Unchanged {
			j.schedule.newValues[e.After] = e.Fate
		}
		if !j.skipped[e.Producer] {
			j.checkExport(e)
		}
		j.checkBehind(e)
	}
	for _, s := range j.Stacks {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if j.skipped[s] {
			continue
		}
		j.checkStack(s)
		if err := j.checkOutsideExports(ctx, s); err != nil {
			return nil, err
		}
	}
	if err := j.checkBehindOutsiders(ctx); err != nil {
		return nil, err
	}
	j.conclude()
	return &j.report, nil
}

func (j *judge) checkStack(s *model.Stack) {
	j.report.Stacks++
	if j.changing[s] {
		j.report.Changed++
	}
	j.checkStatus(s)
	j.checkBlindSpots(s)
	j.checkImports(s)
	for _, t := range s.Templates {
		j.checkRepeatedKeys(t)
		j.checkProperties(t)
		j.checkLimits(t)
		j.checkVersions(t)
		j.checkAdoption(t)
		j.checkReplacingExpressions(t)
	}
}

// add reports a finding about a stack, and returns false if the user has chosen to ignore it.
func (j *judge) add(s *model.Stack, finding report.Finding, subjects ...string) (counts bool) {
	finding.Stack, finding.Region, finding.Account = s.Ref.Name, s.Ref.Region, s.Ref.Account
	finding.Ignored = slices.ContainsFunc(j.options.Ignore, func(e Exception) bool {
		return e.Code == finding.Code && (e.Stack == "" || matches(s, e.Stack))
	})
	j.report.Add(finding, subjects...)
	return !finding.Ignored
}

// refuse reports a problem that no order of deploys avoids.
func (j *judge) refuse(s *model.Stack, finding report.Finding, subject string) {
	finding.Severity = report.Problem
	if j.add(s, finding, subject) {
		j.report.NoOrder = true
	}
}

// refuseIfSure is refuse if the problem is sure to arise. Otherwise it reports the finding as unsure.
func (j *judge) refuseIfSure(s *model.Stack, sure bool, finding report.Finding, subject string) {
	if sure {
		j.refuse(s, finding, subject)
		return
	}
	finding.Severity = report.Unsure
	j.add(s, finding, subject)
}

func (j *judge) checkStatus(s *model.Stack) {
	switch {
	case s.Previous != nil && !s.Status.Gone() && !s.Status.AtRest():
		j.add(s, report.Finding{
			Code: report.StackBusy, Severity: report.Unsure,
			Title: fmt.Sprintf("%s is %s, so its template may not match its resources", s, s.Status.Status),
			Fix:   "Wait for the operation to end, or finish its rollback, and check again.",
		})
	case s.Status.Gone() && s.NamedByFile:
		j.add(s, report.Finding{
			Code: report.StackNotFound, Severity: report.Unsure, Title: "no stack is deployed under the name of this file",
			Fix: "Give its stack as --stack FILE=NAME@REGION, also if it is new.",
		}, fmt.Sprintf("%s: looked for %s", s.Source.Template.Location, s))
	}
}

// checkBlindSpots doubts a stack that changes and has a part that can't be read.
func (j *judge) checkBlindSpots(s *model.Stack) {
	if s.Previous == nil {
		return
	}
	if !j.changing[s] {
		if s.MayExportMore {
			j.add(s, report.Finding{
				Code: report.UnreadablePart, Severity: report.Note, Title: s.String() + " has parts that can't be read",
				Effect: "Its own text is the same, so they are taken as unchanged.",
			}, s.BlindSpots...)
		}
		return
	}
	for _, spot := range slices.Concat(s.Previous.BlindSpots, s.BlindSpots) {
		j.add(s, report.Finding{
			Code: report.UnreadablePart, Severity: report.Unsure, Title: s.String() + " changes, and has parts that can't be read",
			Fix: "Pass --parameter and --region for what the template leaves open, or compare those parts yourself.",
		}, spot)
	}
}

// conclude adds the order of deploys that works, or the stacks that rule one out.
func (j *judge) conclude() {
	sorted, deadlocked := j.schedule.order(j.Stacks)
	if len(deadlocked) > 0 {
		finding := report.Finding{
			Code: report.CircularOrder, Severity: report.Unsure,
			Title: "each of these stacks would have to be deployed before another of them", Fix: outOfDeadlock(deadlocked),
		}
		if !j.schedule.tentative || j.report.Severity() == report.Problem {
			finding.Severity = report.Problem
		}
		for _, s := range deadlocked {
			if j.add(deadlocked[0], finding, s.String()) && finding.Severity == report.Problem {
				j.report.NoOrder = true
			}
		}
	}
	if !j.schedule.reordered || j.report.NoOrder || len(deadlocked) > 0 {
		return
	}
	for _, s := range sorted {
		if j.changing[s] && (!j.skipped[s] || j.schedule.awaited[s]) {
			j.report.Commands = append(j.report.Commands, deployCommand(s, j.options.forSource()))
		}
	}
}
