package check

import (
	"context"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
)

// Analysis is what a deploy would do to the references between stacks.
type Analysis struct {
	// Stacks are the assembly's, in its order.
	Stacks []*model.Stack
	// Exports has all that those stacks export now, or will.
	Exports []*Export
	// Comparison answers further questions about the stacks' two versions.
	Comparison *compare.App

	source    deployed.Source
	importers model.Index[*model.Stack]
	// members leads from a deployed stack, nested or not, to the top-level stack that it is part of.
	members map[stacks.Ref]*model.Stack
}

// Fate is what a deploy does to an export.
type Fate int

// The fates.
const (
	Unchanged Fate = iota
	Added
	MaybeChanged
	Changed
	Removed
)

// Export is a value that a stack offers to others, before and after a deploy.
type Export struct {
	model.Link
	// Producer is the version that is about to be deployed.
	Producer *model.Stack
	// Before is nil if the deploy adds the export, and After if it removes it.
	Before, After *model.Declaration
	Fate          Fate
	// Value is the present one, if ValueKnown. A "?" in that of an output may stand for another character.
	Value      string
	ValueKnown bool
	// Holders has each top-level stack once, and leaves out stale holds.
	Holders []Holder
	// Resources stand behind the deployed value of an export that may change or go.
	Resources []Resource

	// change compares the new value with the present one.
	change compare.Result
	// presence compares the name, if that is computed, and the conditions.
	presence compare.Result
	// drifted means that both templates give the same value, and the parameter has another.
	drifted bool
	// writer serves the request that makes the change. It is nil for an output.
	writer *model.Writer
	// cleanUp means that the request is the writer's Delete, at the end of the deploy.
	cleanUp bool
	// stored is nil unless a live check has read the parameter.
	stored *exports.Export
	claims deployed.Claims
}

// Resource is a deployed resource that stands behind an export.
type Resource = compare.Resource

// Analyze compares an assembly with what is deployed. It leaves the assembly as it is.
func Analyze(ctx context.Context, next *assembly.Assembly, source deployed.Source, options Options) (*Analysis, error) {
	before, after, err := source.Stacks(ctx, next, options.forSource())
	if err != nil {
		return nil, err
	}
	if err := readNext(ctx, after, source, options.forSource()); err != nil {
		return nil, err
	}
	a := &Analysis{
		Stacks: after, Comparison: compare.NewApp(before, after),
		source: source, importers: model.Importers(before), members: membersOf(before),
	}
	for _, s := range after {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		a.linkToProducers(s)
		a.Exports = append(a.Exports, a.exportsOf(s)...)
	}
	if err := a.readValues(ctx); err != nil {
		return nil, err
	}
	var wanted []*Export
	for _, e := range a.Exports {
		a.decideFate(e)
		if e.Fate != Unchanged || !options.ChangesOnly && e.holdersMatterAnyway() {
			wanted = append(wanted, e)
		}
	}
	return a, a.FindHolders(ctx, wanted...)
}

// holdersMatterAnyway reports whether the holders of an unchanged export can lead to a finding.
// It spares most native exports the question, which takes a call from a small quota.
func (e *Export) holdersMatterAnyway() bool { return e.Via != model.Native || len(e.unseen()) > 0 }

// linkToProducers orders bare templates as CDK would: producers first.
func (a *Analysis) linkToProducers(s *model.Stack) {
	for _, l := range s.Uses {
		for _, d := range a.Comparison.After.At(l) {
			if s.Bare && d.Stack() != s && !slices.Contains(s.Needs, d.Stack()) {
				s.Needs = append(s.Needs, d.Stack())
			}
		}
	}
}

func (a *Analysis) exportsOf(s *model.Stack) []*Export {
	var all []*Export
	kept := map[*model.Declaration]bool{}
	if s.Previous != nil {
		declared := model.Declarations(s)
		for _, old := range s.Previous.Exports {
			e := a.matchExport(old, declared.At(old.Link))
			all = append(all, e)
			kept[e.After] = true
		}
	}
	for _, d := range s.Exports {
		if !kept[d] {
			// A parameter of that name may exist already, with any value.
			change := compare.Result{Difference: compare.Perhaps}
			all = append(all, &Export{Link: d.Link, Producer: s, After: d, writer: d.Writer, change: change})
		}
	}
	return all
}

// matchExport finds a deployed export among the declarations of its name in the next version of its stack.
func (a *Analysis) matchExport(old *model.Declaration, candidates []*model.Declaration) *Export {
	e := &Export{
		Link: old.Link, Producer: old.Stack().Next, Before: old,
		change: compare.Result{Difference: compare.Different}, writer: old.Writer, cleanUp: old.Writer != nil,
	}
	if e.Producer.MayExportMore && !old.Stack().MayExportMore {
		// If it isn't found below, it may be in a part that can be read only in the deployed version.
		e.change.Difference = compare.Perhaps
	}
	next := e.Producer.At(old.Template.Path)
	if next == nil {
		return e
	}
	// If the writer stays, its new version serves the request: CloudFormation updates a function before its resources.
	if old.Writer != nil && next.Writers[old.Writer.LogicalID] != nil {
		e.writer, e.cleanUp = next.Writers[old.Writer.LogicalID], false
	}
	// When a name moves to another writer, ours leaves the parameter in place. CDK's deletes it during the clean-up.
	handsOver := e.cleanUp && !e.writer.Stock
	for _, d := range candidates {
		if d.Template == next && (d.Writer == e.writer || handsOver) {
			e.After, e.writer, e.cleanUp = d, d.Writer, false
			e.change = a.Comparison.Templates(old.Template, next).Export(old.Value, d.Value)
			e.presence = a.Comparison.Presence(old, d)
			return e
		}
	}
	if losesKnownName(old, next) {
		e.change.Difference = compare.Perhaps
	}
	return e
}

// losesKnownName reports whether an output stays, with a name that can no longer be worked out and so may be the same.
func losesKnownName(old *model.Declaration, next *model.Template) bool {
	return old.Via == model.Native && slices.ContainsFunc(next.Stack.Exports, func(d *model.Declaration) bool {
		return d.Computed && d.Template == next && d.OutputKey == old.OutputKey
	})
}

// unseen returns the inputs that could change or remove the export without showing in the templates.
func (e *Export) unseen() []compare.Unseen { return slices.Concat(e.change.Unseen, e.presence.Unseen) }

func (a *Analysis) readValues(ctx context.Context) error {
	links := make([]model.Link, len(a.Exports))
	for i, e := range a.Exports {
		links[i] = e.Link
	}
	stored, err := a.source.Parameters(ctx, links)
	for _, e := range a.Exports {
		e.stored = stored[e.Link]
		switch {
		case e.stored != nil:
			e.Value, e.ValueKnown = e.stored.Value, e.stored.Exists
		case e.Before != nil && e.Before.Template.Outputs != nil:
			e.Value, e.ValueKnown = e.Before.Template.Outputs[e.Before.OutputKey]
		case e.Before != nil:
			e.Value, e.ValueKnown = e.Before.Template.Text(e.Before.Value)
		}
	}
	return err
}

// decideFate sets Fate and Resources. Where both values are known, they count for more than the templates.
func (a *Analysis) decideFate(e *Export) {
	if e.After != nil && e.ValueKnown && (e.change.Difference != compare.Same || a.isRewritten(e)) {
		if value, known := e.After.Template.Text(e.After.Value); known {
			e.compareWithPresent(value)
		}
	}
	switch {
	case e.Before == nil:
		e.Fate = Added
		return
	case e.After == nil:
		e.Fate = Removed
	case e.change.Difference == compare.Same:
		e.Fate = Unchanged
		return
	case e.change.Difference == compare.Perhaps:
		e.Fate = MaybeChanged
	default:
		e.Fate = Changed
	}
	e.Resources = a.Comparison.Behind(e.Before.Template, e.Before.Value)
}

func (e *Export) compareWithPresent(value string) {
	sameInTemplates := e.change.Difference == compare.Same && len(e.change.Unseen) == 0
	e.change.Difference = compare.Different
	if value == e.Value || e.stored == nil && e.Before.Stack().ReadsAs(template.NewString(e.Value), template.NewString(value)) {
		e.change.Difference = compare.Same
	}
	e.drifted = sameInTemplates && e.change.Difference != compare.Same
	if e.stored != nil {
		// Parameter Store loses no character, whatever GetTemplate did.
		e.change.Unseen = slices.DeleteFunc(slices.Clone(e.change.Unseen), func(u compare.Unseen) bool { return u.Kind == compare.FlattenedText })
	}
}

// isRewritten reports whether an export that reads the same in both templates would still be set anew.
// Our writer, once it is called for any reason, puts right every value that has drifted.
func (a *Analysis) isRewritten(e *Export) bool {
	if len(e.change.Unseen) > 0 {
		return true
	}
	return e.stored != nil && !e.writer.Stock &&
		a.Comparison.Templates(e.Before.Template, e.After.Template).Updates(e.writer.LogicalID) != compare.Same
}

// deletion says whether the deploy deletes a resource that the export's present value names.
func (e *Export) deletion() (deleted compare.Difference) {
	for _, r := range e.Resources {
		if r.Direct {
			deleted = max(deleted, r.Deleted())
		}
	}
	return deleted
}
