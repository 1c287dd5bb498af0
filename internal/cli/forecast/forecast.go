// Package forecast works out what a deploy would do to each reference between stacks. It judges nothing, and changes nothing.
package forecast

import (
	"context"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// Forecast is an app set against what is deployed.
type Forecast struct {
	// Stacks are the app's, in its order.
	Stacks []*model.Stack
	// Exports has all that those stacks export now, or will.
	Exports []*Export
	// Comparison answers further questions about the stacks' two versions, and Source about what is deployed.
	Comparison *compare.App
	Source     deployed.Source
	// Consumers has the app's stacks by what they are about to import.
	Consumers model.Index[*model.Stack]

	existing  model.Index[*Export]
	importers model.Index[*model.Stack]
	topLevels map[stacks.Ref]*model.Stack
}

// Options says which deploy is meant.
type Options struct {
	deployed.Options
	// ChangesOnly spares the calls for the holders of unchanged exports.
	ChangesOnly bool
}

// Of compares an app with what is deployed. It leaves the app as it is.
func Of(ctx context.Context, app *assembly.Assembly, source deployed.Source, options Options) (*Forecast, error) {
	before, after, err := source.Stacks(ctx, app, options.Options)
	if err != nil {
		return nil, err
	}
	if err := readNext(ctx, after, source, options.Options); err != nil {
		return nil, err
	}
	f := &Forecast{
		Stacks: after, Comparison: compare.NewApp(before, after), Source: source, Consumers: model.Importers(after),
		existing: model.Index[*Export]{}, importers: model.Importers(before), topLevels: model.TopLevels(before),
	}
	for _, s := range after {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		f.linkToProducers(s)
		f.Exports = append(f.Exports, f.exportsOf(s)...)
	}
	if err := f.readValues(ctx); err != nil {
		return nil, err
	}
	var wanted []*Export
	for _, e := range f.Exports {
		f.decideFate(e)
		f.addImporters(e)
		if e.Before != nil {
			f.existing.Add(e.Link, e)
		}
		if e.Fate != Unchanged || len(e.UnseenFiles()) > 0 || !options.ChangesOnly && e.holdersMatterAnyway() {
			wanted = append(wanted, e)
		}
	}
	if options.ProducersOnly {
		return f, nil // it takes the consumers' templates to tell who holds what
	}
	return f, f.FindHolders(ctx, wanted...)
}

// Existing returns the exports that the app's deployed stacks have under a name.
func (f *Forecast) Existing(l model.Link) []*Export { return f.existing.At(l) }

// holdersMatterAnyway reports whether the holders of an unchanged export can lead to a finding: tags show who is behind.
// It spares most other exports the question, which takes a call from a small quota.
func (e *Export) holdersMatterAnyway() bool {
	return e.Kind.Evidence == model.Tags || len(e.Unseen()) > 0
}

// linkToProducers orders bare templates as CDK would: producers first.
func (f *Forecast) linkToProducers(s *model.Stack) {
	for _, l := range s.Uses {
		for _, d := range f.Comparison.After.At(l) {
			if s.Bare && d.Stack() != s && !slices.Contains(s.Needs, d.Stack()) {
				s.Needs = append(s.Needs, d.Stack())
			}
		}
	}
}
