package keep

import (
	"errors"
	"maps"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// Where a template only gets the same value in another way, CloudFormation may find no update
// to perform, and what was kept would never fall away. A new output is always an update.
const (
	releaseOutput = "CfnhReleases"
	// maxOutputs is CloudFormation's limit for a template.
	maxOutputs = 200
)

// markReleases gives that output to the templates that end a pin, or let go of a native export.
func (k *keeper) markReleases() error {
	var errs []error
	for _, export := range k.releasedPins() {
		// If the second name goes in the same deploy, that is an update.
		second := export.Link
		second.Name = k.earlierPins[export.Link].CurrentName
		if export.After != nil && k.held[second] != nil {
			errs = append(errs, k.markRelease(export.After.Template, export.Name))
		}
	}
	for _, consumer := range k.analysis.Stacks {
		for _, after := range consumer.Templates {
			before := consumer.Previous.At(after.Path)
			if before == nil || !sameLogicalIDs(before, after) {
				continue
			}
			if name, found := k.releasedImport(before); found {
				errs = append(errs, k.markRelease(after, name))
			}
		}
	}
	return errors.Join(errs...)
}

func (k *keeper) markRelease(t *model.Template, exportName string) error {
	if !t.File.InAssembly() {
		return nil
	}
	file, err := k.edit(t.Stack, t.Path)
	if err != nil {
		return err
	}
	if outputs := file.Root.Ensure("Outputs"); len(outputs.Fields) < maxOutputs {
		outputs.Set(releaseOutput, template.NewMap().Set("Value", template.NewString(exportName)))
	}
	return nil
}

// releasedImport names a kept native export that a deployed template imports and its stack no longer will.
func (k *keeper) releasedImport(before *model.Template) (name string, found bool) {
	before.Root.Walk(func(n *template.Node) {
		if l, ok := before.ImportOf(n); ok && l.Via == model.Native && k.held[l] != nil && !before.Stack.Next.Imports(l) {
			name, found = l.Name, true
		}
	})
	return name, found
}

func sameLogicalIDs(before, after *model.Template) bool {
	return maps.EqualFunc(before.Resources, after.Resources, func(_, _ *template.Node) bool { return true })
}
