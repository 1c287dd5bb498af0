package forecast

import (
	"context"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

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
	// Resources are those that the deployed value names, if the export may change or go.
	Resources []compare.Outcome

	// Change compares the new value with the present one.
	Change compare.Result
	// Presence compares the name, if that is computed, and the conditions.
	Presence compare.Result
	// Drifted means that both templates give the same value, and the parameter has another.
	Drifted bool
	// Writer serves the request that makes the change. It is nil for an output.
	Writer *model.Writer
	// CleanUp means that the request is the writer's Delete, at the end of the deploy.
	CleanUp bool
	// Stored is nil unless a live check has read the parameter.
	Stored *exports.Export
	Claims deployed.Claims

	deletion compare.Difference
}

// IsAtRisk reports whether the export exists now, and may change or go.
func (e *Export) IsAtRisk() bool { return e.Before != nil && e.Fate != Unchanged }

// UnseenFiles returns the local paths on whose content the export depends.
func (e *Export) UnseenFiles() (paths []string) {
	for _, unseen := range e.Unseen() {
		if unseen.Kind == compare.LocalFiles {
			paths = append(paths, unseen.Name)
		}
	}
	return paths
}

func (f *Forecast) exportsOf(s *model.Stack) []*Export {
	var all []*Export
	kept := map[*model.Declaration]bool{}
	if s.Previous != nil {
		declared := model.Declarations(s)
		for _, old := range s.Previous.Exports {
			e := f.matchExport(old, declared.At(old.Link))
			all = append(all, e)
			kept[e.After] = true
		}
	}
	for _, d := range s.Exports {
		if !kept[d] {
			// A parameter of that name may exist already, with any value.
			change := compare.Result{Difference: compare.Perhaps}
			all = append(all, &Export{Link: d.Link, Producer: s, After: d, Writer: d.Writer, Change: change})
		}
	}
	return all
}

// matchExport finds a deployed export among the declarations of its name in the next version of its stack.
func (f *Forecast) matchExport(old *model.Declaration, candidates []*model.Declaration) *Export {
	e := &Export{
		Link: old.Link, Producer: old.Stack().Next, Before: old,
		Change: compare.Result{Difference: compare.Different}, Writer: old.Writer, CleanUp: old.Writer != nil,
	}
	if e.Producer.MayExportMore && !old.Stack().MayExportMore {
		// If it isn't found below, it may be in a part that can be read only in the deployed version.
		e.Change.Difference = compare.Perhaps
	}
	next := e.Producer.At(old.Template.Path)
	if next == nil {
		return e
	}
	// If the writer stays, its new version serves the request: CloudFormation updates a function before its resources.
	if old.Writer != nil && next.Writers[old.Writer.LogicalID] != nil {
		e.Writer, e.CleanUp = next.Writers[old.Writer.LogicalID], false
	}
	// When a name moves to another writer, ours leaves the parameter in place. CDK's deletes it during the clean-up.
	handsOver := e.CleanUp && !e.Writer.Stock
	for _, d := range candidates {
		if d.Template == next && (d.Writer == e.Writer || handsOver) {
			e.After, e.Writer, e.CleanUp = d, d.Writer, false
			e.Change = f.Comparison.Templates(old.Template, next).Export(old.Value, d.Value)
			e.Presence = f.Comparison.Presence(old, d)
			return e
		}
	}
	if losesKnownName(old, next) {
		e.Change.Difference = compare.Perhaps
	}
	return e
}

// losesKnownName reports whether an output stays, with a name that can no longer be worked out and so may be the same.
func losesKnownName(old *model.Declaration, next *model.Template) bool {
	return old.NameExpression != nil && slices.ContainsFunc(next.DeclaredBy(old.OutputKey), func(d *model.Declaration) bool { return d.Computed })
}

// Unseen returns the inputs that could change or remove the export without showing in the templates.
func (e *Export) Unseen() []compare.Unseen { return slices.Concat(e.Change.Unseen, e.Presence.Unseen) }

func (f *Forecast) readValues(ctx context.Context) error {
	links := make([]model.Link, len(f.Exports))
	for i, e := range f.Exports {
		links[i] = e.Link
	}
	stored, err := f.Source.Parameters(ctx, links)
	for _, e := range f.Exports {
		e.Stored = stored[e.Link]
		switch {
		case e.Stored != nil:
			e.Value, e.ValueKnown = e.Stored.Value, e.Stored.Exists
		case e.Before != nil && e.Before.Template.Outputs != nil:
			e.Value, e.ValueKnown = e.Before.Template.Outputs[e.Before.OutputKey]
		case e.Before != nil:
			e.Value, e.ValueKnown = e.Before.Template.Text(e.Before.Value)
		}
	}
	return err
}

// decideFate sets Fate and Resources. Where both values are known, they count for more than the templates.
func (f *Forecast) decideFate(e *Export) {
	if e.After != nil && e.ValueKnown && (e.Change.Difference != compare.Same || f.isRewritten(e)) {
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
	case e.Change.Difference == compare.Same:
		e.Fate = Unchanged
		return
	case e.Change.Difference == compare.Perhaps:
		e.Fate = MaybeChanged
	default:
		e.Fate = Changed
	}
	e.Resources = f.Comparison.Named(e.Before.Template, e.Before.Value)
	e.deletion = f.deletionOf(e.Resources)
}

func (e *Export) compareWithPresent(value string) {
	sameInTemplates := e.Change.Difference == compare.Same && len(e.Change.Unseen) == 0
	e.Change.Difference = compare.Different
	if value == e.Value || e.Stored == nil && e.Before.Stack().ReadsAsText(e.Value, value) {
		e.Change.Difference = compare.Same
	}
	e.Drifted = sameInTemplates && e.Change.Difference != compare.Same
	if e.Stored != nil {
		// Parameter Store loses no character, whatever GetTemplate did.
		e.Change.Unseen = slices.DeleteFunc(slices.Clone(e.Change.Unseen), func(u compare.Unseen) bool { return u.Kind == compare.FlattenedText })
	}
}

// isRewritten reports whether an export that reads the same in both templates would still be set anew.
// Our writer, once it is called for any reason, puts right every value that has drifted.
func (f *Forecast) isRewritten(e *Export) bool {
	if len(e.Change.Unseen) > 0 {
		return true
	}
	return e.Stored != nil && !e.Writer.Stock &&
		f.Comparison.Templates(e.Before.Template, e.After.Template).Updates(e.Writer.LogicalID) != compare.Same
}

// Deletion says whether the deploy deletes a resource that the export's present value names.
func (e *Export) Deletion() compare.Difference { return e.deletion }

func (f *Forecast) deletionOf(resources []compare.Outcome) (deleted compare.Difference) {
	for _, r := range resources {
		if r.Type() != catalogue.LambdaVersionType {
			deleted = max(deleted, r.Deleted())
			continue
		}
		// Our versions outlive their resource, until they are pruned or their function goes.
		for _, function := range f.Comparison.Named(r.In, r.Inputs().GetFold("FunctionName")) {
			deleted = max(deleted, function.Deleted())
		}
		if r.Next().Inputs().GetFold("KeepVersions") != nil {
			deleted = max(deleted, min(r.Deleted(), compare.Perhaps))
		}
	}
	return deleted
}
