package keep

import (
	"context"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// readPins reads the pins of earlier deploys from the deployed stacks' records.
func (k *keeper) readPins(ctx context.Context) error {
	for _, s := range k.analysis.Stacks {
		if s.Previous == nil {
			continue
		}
		pins, err := readRecord(s.Previous.Root().File)
		if err != nil {
			return err
		}
		for _, p := range pins {
			if err := k.findReplaced(ctx, s.Previous, p); err != nil {
				return err
			}
			for _, export := range k.deployedExports.At(p.link(s)) {
				k.earlierPins[export.Link] = p
			}
		}
	}
	return nil
}

// findReplaced works out which of the resources that a deploy might have replaced it did replace.
func (k *keeper) findReplaced(ctx context.Context, deployed *model.Stack, p *pin) error {
	for _, r := range p.Resources {
		if t := deployed.At(r.Path); r.PhysicalID != "" && t != nil && t.Resources[r.LogicalID] != nil {
			current, err := k.physicalID(ctx, t, r.LogicalID)
			if err != nil {
				return err
			}
			if model.Flatten(current) == r.PhysicalID {
				r.PhysicalID = ""
			}
		}
		r.retainedEarlier = r.PhysicalID != ""
	}
	return nil
}

func (k *keeper) exportsPinnedEarlier() []*check.Export {
	return slices.DeleteFunc(slices.Clone(k.analysis.Exports), func(export *check.Export) bool {
		return export.Before == nil || k.earlierPins[export.Link] == nil
	})
}

// carryHeldPins takes over the earlier pins that are still held.
func (k *keeper) carryHeldPins() error {
	for _, export := range k.exportsPinnedEarlier() {
		if len(export.Holders) > 0 && export.Fate != check.Unchanged {
			k.carry(export)
		}
		// If this deploy leaves the producer out, the first name keeps its old value, and consumers must not return to it.
		if name := k.earlierPins[export.Link].CurrentName; !k.deploys(export.Producer) && name != "" {
			if _, err := k.follow(export, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// carry holds an export with its earlier pin, if it has one, and with the exports that its old value was made from.
func (k *keeper) carry(export *check.Export) *heldExport {
	h, p := k.hold(export), k.earlierPins[export.Link]
	if p != nil && !h.pinnedEarlier {
		h.pin, h.pinnedEarlier = p, true
		for _, source := range k.sourcesOf(export) {
			k.carry(source).addNeedingPin(export)
		}
	}
	return h
}

func (h *heldExport) addNeedingPin(export *check.Export) {
	if !slices.Contains(h.neededByPins, export.Name) {
		h.neededByPins = append(h.neededByPins, export.Name)
	}
}

// sourcesOf returns the exports of other stacks that an earlier pin's value was made from.
func (k *keeper) sourcesOf(pinned *check.Export) (sources []*check.Export) {
	for _, imported := range k.earlierPins[pinned.Link].Imports {
		sources = append(sources, k.deployedExports.At(imported.link(pinned.Producer))...)
	}
	return sources
}

// holdSources keeps what the unheld pins name in other stacks. Those stacks are
// deployed first, when the pins are still there. It reports whether it has added any.
func (k *keeper) holdSources() bool {
	before := len(k.heldInOrder)
	for _, export := range k.exportsPinnedEarlier() {
		for _, source := range k.sourcesOf(export) {
			if k.earlierPins[source.Link] == nil || k.losesResource(source) {
				k.carry(source).addNeedingPin(export)
			}
		}
	}
	return len(k.heldInOrder) > before
}

// losesResource reports whether the deploy would delete a resource that an earlier pin depends on.
func (k *keeper) losesResource(pinned *check.Export) bool {
	return slices.ContainsFunc(k.earlierPins[pinned.Link].Resources, func(r *pinnedResource) bool {
		before, after := k.deployedIn(pinned.Producer, r), pinned.Producer.At(r.Path)
		return before != nil && (after == nil || k.analysis.Comparison.Templates(before, after).Replaces(r.LogicalID) != compare.Same)
	})
}

// releasedPins returns the exports whose earlier pin ends with this deploy.
func (k *keeper) releasedPins() []*check.Export {
	return slices.DeleteFunc(k.exportsPinnedEarlier(), func(export *check.Export) bool {
		return !k.deploys(export.Producer) || k.held[export.Link] != nil || export.Fate == check.Unchanged
	})
}

// awaitReleases makes the consumers that return to a first name wait until it has the app's value.
func (k *keeper) awaitReleases() {
	for _, export := range k.releasedPins() {
		for _, consumer := range k.analysis.Stacks {
			if consumer.Imports(export.Link) {
				k.order(export.Producer, consumer)
			}
		}
	}
}
