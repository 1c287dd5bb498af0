package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
)

// finding is what a rule has found.
type finding struct {
	// in is the template that it is about, in either version of its stack. It is nil for a file that is no template.
	in *model.Template
	// severity is left out if it is the rule's.
	severity           report.Severity
	title, effect, fix string
	subjects           []string
	// onPurpose marks a note about something that was seen. Any other note is about what wasn't.
	onPurpose bool
	// avoidedBy is the order of deploys that avoids it. A problem that has none rules out every order.
	avoidedBy []edge
}

// ifAny returns the finding with these subjects, or nothing if there are none.
func ifAny(subjects []string, f finding) []finding {
	if len(subjects) == 0 {
		return nil
	}
	f.subjects = subjects
	return []finding{f}
}

// aboutExport returns the finding with an export as its subject.
func aboutExport(e *forecast.Export, f finding) []finding {
	f.in, f.subjects = cmp.Or(e.After, e.Before).Template, []string{e.String()}
	return []finding{f}
}

// problemIf is the severity of a problem that is sure to arise only in some cases.
func problemIf(sure bool) report.Severity {
	if sure {
		return report.Problem
	}
	return report.Unsure
}

// judge applies the rules, and adds the order of deploys that their findings call for.
func judge(d *deploy) *report.Report {
	r := &report.Report{Stacks: len(d.deploying)}
	for _, s := range d.deploying {
		if d.changing[s] {
			r.Changed++
		}
	}
	for _, rule := range Rules {
		for _, f := range rule.find(d) {
			reported := describe(rule, f, d.options.Ignore)
			r.Add(reported, f.subjects...)
			r.PartlySeen = r.PartlySeen || reported.Severity == report.Note && !f.onPurpose
			if !reported.Ignored && reported.Severity > report.Warning {
				r.NoOrder = r.NoOrder || reported.Severity == report.Problem && len(f.avoidedBy) == 0
				d.schedule.change(f.avoidedBy, reported.Severity == report.Problem)
			}
		}
	}
	sorted, deadlocked := d.schedule.order(d.Stacks)
	if !d.schedule.reordered || r.NoOrder || len(deadlocked) > 0 {
		return r
	}
	for _, s := range sorted {
		if d.changing[s] && (!d.skipped[s] || d.schedule.awaited[s]) {
			r.Commands = append(r.Commands, deployCommand(s, d.options.forSource()))
		}
	}
	return r
}

func describe(rule Rule, f finding, ignore []Exception) report.Finding {
	reported := report.Finding{Code: rule.Code, Severity: cmp.Or(f.severity, rule.Severity), Title: f.title, Effect: f.effect, Fix: f.fix}
	var s *model.Stack
	if f.in != nil {
		s = cmp.Or(f.in.Stack.Next, f.in.Stack)
		reported.Stack, reported.Region, reported.Account = s.Ref.Name, s.Ref.Region, s.Ref.Account
		reported.Nested = strings.TrimPrefix(f.in.Path, "/")
	}
	reported.Ignored = slices.ContainsFunc(ignore, func(e Exception) bool {
		return e.Code == rule.Code && (e.Stack == "" || s != nil && matches(s, e.Stack))
	})
	return reported
}

func circularOrder(d *deploy) []finding {
	_, deadlocked := d.schedule.order(d.Stacks)
	if len(deadlocked) == 0 {
		return nil
	}
	f := finding{
		in: deadlocked[0].Root(), severity: problemIf(d.schedule.certain || !d.schedule.tentative),
		title: "each of these stacks would have to be deployed before another of them", fix: keepUsed(d, deadlocked[0]),
	}
	if len(d.obstacles) > 0 {
		f.fix = slices.Min(slices.Collect(maps.Values(d.obstacles))) + " " + f.fix
	}
	for _, s := range deadlocked {
		f.subjects = append(f.subjects, s.String())
	}
	return []finding{f}
}
