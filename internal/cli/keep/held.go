package keep

import (
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check"
)

// heldExport is an export that the deploy must leave as it is.
type heldExport struct {
	model.Link
	producer *assembly.Stack
	holders  []check.Holder
	// neededByPins names the pinned exports of other stacks whose old value was made from this one.
	neededByPins []string

	// pin is set if its value is, or is about to be, spelt out in the template.
	pin *pin
	// pinnedEarlier means that the pin comes from the deployed stack's record.
	pinnedEarlier bool
	// putBack and pinned say what this run has done. It may have done both: an
	// export that is put back can turn out to have another value than before.
	putBack, pinned bool
	// restoredIDs are the logical ids of the resources that this run has put back for the export.
	restoredIDs []string
	// leftBehind names the holders that this deploy can't move to the new value.
	leftBehind []string
	// edgeFunction is set if the export is the parameter of an EdgeFunction whose function is retained.
	edgeFunction *pinnedResource
}

// currentLink returns the export that has the app's value of a pinned one.
func (h *heldExport) currentLink() model.Link {
	l := h.Link
	l.Name = h.pin.CurrentName
	return l
}

// hold adds an export to those that this run keeps, unless it is among them.
func (k *keeper) hold(export *check.Export) *heldExport {
	if k.held[export.Link] == nil {
		k.held[export.Link] = &heldExport{Link: export.Link, producer: export.Producer.Source}
		k.heldInOrder = append(k.heldInOrder, k.held[export.Link])
	}
	h := k.held[export.Link]
	if len(export.Holders) > 0 {
		h.holders = export.Holders
	}
	return h
}
