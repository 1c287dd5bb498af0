package keep

import (
	"fmt"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

// putBack declares a removed export again, as it is deployed.
func (k *keeper) putBack(export *check.Export) error {
	h, old := k.hold(export), export.Before
	if h.putBack {
		return cannotKeepError(h, "its template removes it in a way that can't be undone")
	}
	if rivals := k.analysis.Comparison.After.At(export.Link); len(rivals) > 0 {
		return cannotKeepError(h, fmt.Sprintf("%s%s now exports that name", rivals[0].Stack(), rivals[0].Template.Path))
	}
	h.putBack = true
	if h.pin != nil {
		h.pin.CurrentName = ""
	}

	value := old.Value
	// Our version resource would publish again if it were put back. It deletes nothing when it goes, so its ARN is enough.
	if slices.ContainsFunc(export.Resources, isOurRemovedVersion) {
		var err error
		if value, err = k.presentValue(h, export); err != nil {
			return err
		}
		k.startPin(h, export)
	}

	r := &restorer{keeper: k, export: h}
	r.restoreStack(old.Template)
	switch {
	case !nextTemplate(export.Producer, old.Template.Path).InAssembly():
		// Its nested stack has been put back whole.
	case old.Writer != nil:
		r.restoreResource(old.Template, old.Writer.LogicalID)
		r.set(old.Template, "the value", []string{"Resources", old.Writer.LogicalID, "Properties", "WriterProps", "exports", old.Name}, value)
	default:
		r.restoreExportingOutput(old, value)
	}
	return r.err
}

func isOurRemovedVersion(r check.Resource) bool {
	return r.Direct && r.Removed && r.Type == catalogue.LambdaVersionType
}

func (r *restorer) restoreExportingOutput(old *model.Declaration, value *template.Node) {
	t, key := old.Template, old.OutputKey
	declared := t.File.Root.Get("Outputs", key).Clone()
	if declared == nil {
		r.err = cannotKeepError(r.export, "a transform made it")
		return
	}
	declared.Set("Value", value).Ensure("Export").Set("Name", template.NewString(old.Name))
	dropDecidedCondition(t, declared)
	if model.MayBeFlattened(declared.Get("Description")) {
		declared.Delete("Description")
	}

	outputs := r.next(t).Get("Outputs")
	// The app may still have the output, unexported or under another name.
	for outputs.Get(key) != nil && (outputs.Get(key, "Export") != nil || !outputs.Get(key, "Value").Equal(value)) {
		key += "Kept"
	}
	r.set(t, "the output "+old.OutputKey, []string{"Outputs", key}, declared)
}
