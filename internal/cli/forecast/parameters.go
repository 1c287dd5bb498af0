package forecast

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
)

// readNext reads the assembly's stacks with the parameters that the deploy would give them.
func readNext(ctx context.Context, all []*model.Stack, source deployed.Source, options deployed.Options) error {
	unused := maps.Clone(options.Parameters)
	values := map[*model.Stack]map[string]string{}
	for _, s := range all {
		values[s] = nextValues(s, options, unused)
	}
	if len(unused) > 0 {
		return fmt.Errorf("no template has a parameter called %q", slices.Sorted(maps.Keys(unused))[0])
	}
	// The value of one SSM-typed parameter can name another, in a nested stack, so this takes rounds.
	lookups := ssmLookups{asked: map[model.Link]bool{}, values: map[model.Link]string{}}
	for len(all) > 0 {
		var waiting []*model.Stack
		for _, s := range all {
			if err := ctx.Err(); err != nil {
				return err
			}
			pending := len(lookups.pending)
			inputs := model.Inputs{Values: values[s], Upcoming: true, Resolved: lookups.resolve}
			if err := s.Read(s.Source.Template, inputs); err != nil {
				return err
			}
			if len(lookups.pending) > pending {
				waiting = append(waiting, s)
			}
		}
		if err := lookups.fetch(ctx, source); err != nil {
			return err
		}
		all = waiting
	}
	return nil
}

// nextValues gives each parameter the value passed, else the previous one, else its default.
// It takes the keys that it uses out of unused.
func nextValues(s *model.Stack, options deployed.Options, unused map[string]string) map[string]string {
	values := model.Defaults(s.Source.Template)
	for name, declared := range s.Source.Template.Root.Get("Parameters").All() {
		if s.Previous != nil && s.Previous.Root().Declares(name) {
			delete(values, name)
			if value, known := previousValue(s.Previous, name, declared.Get("Default")); known {
				values[name] = value
			}
		}
		// A value for every stack is used even where one for this stack overrides it.
		delete(unused, name)
		if key, passed := options.KeyFor(s, name); passed {
			values[name] = options.Parameters[key]
			delete(unused, key)
		}
	}
	return values
}

// previousValue returns the value that a parameter keeps. If it had its default and the default changes,
// that isn't known: the deploy commands keep the previous value, and update-stack takes the new default.
func previousValue(previous *model.Stack, name string, newDefault *template.Node) (value string, known bool) {
	root := previous.Root()
	value, known = root.Values[name]
	if root.FromSSM(name) {
		value, known = root.Sources[name]
	}
	oldDefault := root.Root.Get("Parameters", name, "Default")
	hadDefault := previous.ReadsAs(oldDefault, template.NewString(value))
	defaultChanges := newDefault != nil && !previous.ReadsAs(oldDefault, newDefault)
	if hadDefault && defaultChanges {
		return "", false
	}
	return value, known
}

// ssmLookups gathers the names of SSM-typed parameters, so that they can be read in batches.
type ssmLookups struct {
	pending []model.Link
	asked   map[model.Link]bool
	values  map[model.Link]string
}

func (s *ssmLookups) resolve(t *model.Template, parameter string) (string, bool) {
	l := model.Link{Kind: model.Parameter, Name: t.Sources[parameter], Region: t.Stack.Ref.Region, Account: t.Stack.Ref.Account}
	if !s.asked[l] && isUsed(t, parameter) {
		s.pending = append(s.pending, l)
	}
	value, known := s.values[l]
	return value, known
}

// isUsed is false for CDK's BootstrapVersion, which only a rule reads.
func isUsed(t *model.Template, parameter string) bool {
	uses := template.NewList(t.Root.Get("Resources"), t.Root.Get("Outputs"), t.Root.Get("Conditions"))
	return slices.Contains(uses.References(), template.Reference{Name: parameter})
}

func (s *ssmLookups) fetch(ctx context.Context, source deployed.Source) error {
	found, err := source.Parameters(ctx, s.pending)
	// A value that we may not read stays unknown, and the report says so where that matters.
	if err != nil && !awsclient.Denied(err) {
		return err
	}
	for _, l := range s.pending {
		s.asked[l] = true
		if p := found[l]; p != nil && p.Exists && !p.Secure() {
			s.values[l] = p.Value
		}
	}
	s.pending = nil
	return nil
}
