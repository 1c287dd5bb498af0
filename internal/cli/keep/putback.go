package keep

import (
	"context"
	"fmt"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

// putBackExports declares the removed exports that are in use again, as they are deployed.
func putBackExports(_ context.Context, s *situation, plan *Plan) (_ []Edit, err error) {
	r := &restorer{s: s, plan: plan}
	for _, export := range s.endangered(plan, forecast.Removed) {
		k, old := carry(s, plan, export), export.Before
		if rivals := s.now.Comparison.After.At(export.Link); len(rivals) > 0 {
			return nil, cannotKeep(k, fmt.Sprintf("%s%s now exports that name", rivals[0].Stack(), rivals[0].Template.Path))
		}
		value := old.Written()
		// Our version resource would publish again if it were put back. It deletes nothing when it goes, so its ARN is enough.
		if slices.ContainsFunc(export.Resources, isOurRemovedVersion) {
			if value, err = presentValue(s, plan, k, export); err != nil {
				return nil, err
			}
			startPin(k, export)
		}
		k.State = PutBack
		if k.Pin != nil {
			k.State, k.Pin.Current = Frozen, ""
		}

		r.kept = k
		r.putBackExport(old, value)
	}
	return r.edits, r.err
}

func isOurRemovedVersion(r compare.Outcome) bool {
	return r.Removed && r.Type() == catalogue.LambdaVersionType
}

func (r *restorer) putBackExport(old *model.Declaration, value *template.Node) {
	t := old.Template
	r.restoreStack(t)
	if !nextFile(t.Stack.Next, t.Path).InAssembly() {
		return // its nested stack has been put back whole
	}
	if value == nil {
		r.err = cannotKeep(r.kept, "a transform made it")
		return
	}
	if old.Writer != nil {
		r.restoreResource(graph.Resource{In: t, LogicalID: old.Writer.LogicalID})
	}
	for _, change := range old.Kind.PutBack(old, t.Stack.Next.At(t.Path), value) {
		r.copy(t, "the export "+old.Name, change)
	}
	if condition := old.Condition(); condition != nil {
		r.restoreReadBy(t, template.NewMap().Set("Condition", condition))
	}
}

// putBackPinned puts back the removed resources that a pinned value depends on.
func putBackPinned(_ context.Context, s *situation, plan *Plan) ([]Edit, error) {
	r := &restorer{s: s, plan: plan}
	for _, k := range plan.Kept {
		r.kept = k
		for _, pinned := range k.pinnedResources() {
			if resource, found := s.inStack(k.Producer, pinned); found && !isGeneratedAgain(resource) {
				r.restoreResource(resource)
			}
		}
	}
	return r.edits, r.err
}

func (k *Kept) pinnedResources() []*Pinned {
	if k.Pin == nil {
		return nil
	}
	return k.Pin.Resources
}
