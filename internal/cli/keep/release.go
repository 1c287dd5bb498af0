package keep

import (
	"context"
	"maps"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// markReleases gives an output to the templates that end a pin, or let go of a kept export. Where a template only gets
// the same value in another way, CloudFormation may find no update to perform, and what was kept would never fall away.
func markReleases(_ context.Context, s *situation, plan *Plan) (edits []Edit, err error) {
	for _, export := range releasedPins(s, plan) {
		// If the second name goes in the same deploy, that is an update.
		if export.After != nil && plan.kept(named(export.Link, s.earlierPin(export.Link).Current)) != nil {
			edits = append(edits, markRelease(export.After.Template, export.Name)...)
		}
	}
	for _, consumer := range s.now.Stacks {
		for _, next := range consumer.Templates {
			old := consumer.Previous.At(next.Path)
			if old == nil || !maps.EqualFunc(old.Resources, next.Resources, func(_, _ *template.Node) bool { return true }) {
				continue
			}
			if name, found := releasedImport(plan, old); found {
				edits = append(edits, markRelease(next, name)...)
			}
		}
	}
	return edits, nil
}

func markRelease(t *model.Template, exportName string) []Edit {
	if !t.File.InAssembly() || len(t.File.Root.Get("Outputs").Keys()) >= maxOutputs {
		return nil
	}
	return editsOf(t, template.Change{Path: []string{"Outputs", kept.ReleaseOutput, "Value"}, Value: template.NewString(exportName)})
}

// releasedImport names a kept export that an expression of a deployed template imports, and its stack no longer will.
func releasedImport(plan *Plan, old *model.Template) (name string, found bool) {
	old.Root.Walk(func(n *template.Node) {
		if l, imports := old.ImportOf(n); imports && leaves(plan, old.Stack.Next, l) {
			name, found = l.Name, true
		}
	})
	return name, found
}
