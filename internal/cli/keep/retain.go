package keep

import (
	"context"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

const nativeVersionType = "AWS::Lambda::Version"

// deployedIn returns the deployed template that has a pin's resource, or nil if the resource is no longer the stack's.
func (k *keeper) deployedIn(producer *model.Stack, r *pinnedResource) *model.Template {
	if t := producer.Previous.At(r.Path); t != nil && t.Resources[r.LogicalID] != nil && !r.retainedEarlier && k.deploys(producer) {
		return t
	}
	return nil
}

// restorePinned puts back the removed resources that a pinned value depends on.
func (k *keeper) restorePinned(h *heldExport) error {
	if h.pin == nil {
		return nil
	}
	r := &restorer{keeper: k, export: h}
	for _, resource := range h.pin.Resources {
		if t := k.deployedIn(k.stacks[h.producer], resource); t != nil {
			r.restoreResource(t, resource.LogicalID)
		}
	}
	return r.err
}

// retainReplaced keeps CloudFormation from deleting what a pinned value depends on when it replaces that.
func (k *keeper) retainReplaced(ctx context.Context, h *heldExport) error {
	if h.pin == nil {
		return nil
	}
	for _, r := range h.pin.Resources {
		before := k.deployedIn(k.stacks[h.producer], r)
		if before == nil || r.PhysicalID != "" {
			continue
		}
		after := before.Stack.Next.At(r.Path)
		if after == nil {
			return cannotKeepError(h, "the template of "+r.LogicalID+" can't be read")
		}
		if replaced := k.analysis.Comparison.Templates(before, after).Replaces(r.LogicalID); replaced != compare.Same {
			k.checkReplacedData(h, r, replaced)
			if err := k.retain(ctx, h, r, before, replaced); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k *keeper) retain(ctx context.Context, h *heldExport, r *pinnedResource, before *model.Template, replaced compare.Difference) (err error) {
	if r.PhysicalID, err = k.physicalID(ctx, before, r.LogicalID); err != nil {
		return err
	}
	file, err := k.edit(before.Stack.Next, r.Path)
	if err != nil {
		return err
	}
	resource := file.Root.Get("Resources", r.LogicalID)
	if resource == nil || r.PhysicalID == "" {
		return cannotKeepError(h, r.LogicalID+" would be replaced, and can't be retained")
	}
	setRetain(resource)
	// Its attachments stay with it. If it were not replaced after all, a retained grant would outlive the app's.
	for _, logicalID := range attachments(before, r.LogicalID, attachedThrough) {
		if attached := file.Root.Get("Resources", logicalID); attached != nil && replaced == compare.Different {
			setRetain(attached)
		}
	}

	// Nothing updates a retained resource, so it goes on needing what it names today.
	h.pin.add(before, inputs(before.Resources[r.LogicalID]))
	if r.Type == nativeVersionType {
		return k.stayWithFunction(ctx, before, r.LogicalID, resource)
	}
	return nil
}

func setRetain(resource *template.Node) {
	resource.Set("UpdateReplacePolicy", template.NewString("Retain"))
}

// stayWithFunction spells out the function's present name in a version that was put back. If the version followed
// a function that is replaced, it would publish the same code as the app's version, and Lambda refuses the second.
func (k *keeper) stayWithFunction(ctx context.Context, before *model.Template, logicalID string, version *template.Node) error {
	function := version.Get("Properties", "FunctionName", "Ref").Str()
	if !k.restored[idOf(before, logicalID)] || before.Resources[function] == nil {
		return nil
	}
	name, err := k.physicalID(ctx, before, function)
	if err != nil {
		return err
	}
	version.Get("Properties").Set("FunctionName", template.NewString(name))
	return nil
}
