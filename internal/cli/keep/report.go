package keep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
)

// report says what is kept, for whom and until when, and what can now be deleted.
func (k *keeper) report() {
	var headings []string
	lines := map[string][]string{}
	for _, h := range k.heldInOrder {
		// A second name that has the app's value is told of with the first.
		_, isSecond := k.secondNames[h.Link]
		if kept := h.pinned || h.putBack && !isSecond; !kept {
			continue
		}
		heading := fmt.Sprintf("%s keeps for %s, %s:", h.producer.Path, h.heldBy(), k.until(h))
		if lines[heading] == nil {
			headings = append(headings, heading)
		}
		lines[heading] = append(lines[heading], h.describe()...)
	}
	for _, heading := range headings {
		k.editor.Note("%s", heading)
		for _, line := range lines[heading] {
			k.editor.Note("  %s", line)
		}
	}
	for _, export := range k.analysis.Exports {
		if export.Computed && export.Via != model.Output && export.Before != nil && export.Fate != check.Unchanged {
			k.editor.Note("%s changes or removes an export whose name is computed, %s, which can't be kept.", export.Producer.Source.Path, export.Name)
		}
	}
	if len(headings) == 0 {
		k.editor.Note("Nothing that is in use needs keeping.")
	}
	for _, note := range k.stageNotes {
		k.editor.Note("%s", note)
	}
	k.reportUnused()
}

func (h *heldExport) heldBy() string {
	var names []string
	for _, holder := range h.holders {
		names = append(names, holder.Label)
	}
	for _, name := range h.neededByPins {
		names = append(names, "the holders of "+name)
	}
	return strings.Join(names, " and ")
}

func (k *keeper) until(h *heldExport) string {
	var staying []string
	for _, holder := range h.holders {
		if holder.Next == nil || !k.deploys(k.stacks[holder.Next.Source]) || k.stacks[holder.Next.Source].Imports(h.Link) {
			staying = append(staying, holder.Label)
		}
	}
	for _, other := range k.heldInOrder {
		label := k.stacks[other.producer].String()
		if k.pinDependsOn(other, h) && !k.onlyRetains(h) && !slices.Contains(staying, label) {
			staying = append(staying, label)
		}
	}
	if len(staying) == 0 {
		return "until the next deploy after this one"
	}
	return "until the first deploy after " + strings.Join(staying, " and ") + " has let go, or is deleted"
}

// onlyRetains reports whether an export is pinned to nothing that the app has removed.
// Ending such a pin deletes nothing, so it need not wait for the pins that were made from it.
func (k *keeper) onlyRetains(h *heldExport) bool {
	return h.pin != nil && !slices.ContainsFunc(h.pin.Resources, func(r *pinnedResource) bool {
		inApp := k.synthesized[h.producer].At(r.Path)
		return !r.retainedEarlier && (inApp == nil || inApp.Resources[r.LogicalID] == nil)
	})
}

// pinDependsOn reports whether the old value of a pinned export was made from another export.
func (k *keeper) pinDependsOn(pinned, source *heldExport) bool {
	return pinned.pin != nil && slices.ContainsFunc(pinned.pin.Imports, func(n exportName) bool {
		return sameExport(n.link(k.stacks[pinned.producer]), source.Link)
	})
}

func (h *heldExport) describe() []string {
	line := h.Name
	if h.pin != nil {
		line += " at its present value"
		if h.pin.CurrentName != "" {
			line += "; the app's value is exported as " + h.pin.CurrentName
		}
	}
	lines := []string{line}
	if len(h.restoredIDs) > 0 {
		lines = append(lines, "  with "+strings.Join(h.restoredIDs, ", "))
	}
	if f := h.edgeFunction; f != nil {
		// No record tells a later run of it, so the command comes now. Lambda refuses it while a distribution runs the function.
		lines = append(lines,
			fmt.Sprintf("  with the present %s, which is retained if it is replaced. Once its replicas are gone, delete it with:", f.LogicalID),
			"    "+deleteLine(f, h.Region))
	}
	if h.pin == nil {
		return lines
	}
	for _, r := range h.pin.Resources {
		switch {
		case r.retainedEarlier:
			lines = append(lines, fmt.Sprintf("  with the old %s, %s", r.LogicalID, r.PhysicalID))
		case r.PhysicalID != "":
			lines = append(lines, fmt.Sprintf("  with the present %s, which is retained if it is replaced", r.LogicalID))
		}
	}
	return lines
}

// reportUnused names the retained resources of released pins. A consumer's may name its producer's, so it goes first.
func (k *keeper) reportUnused() {
	told := map[string]bool{}
	for _, export := range slices.Backward(k.releasedPins()) {
		for _, r := range k.earlierPins[export.Link].Resources {
			if !r.retainedEarlier || k.stillNeeded(r) || told[r.Type+r.PhysicalID] {
				continue
			}
			told[r.Type+r.PhysicalID] = true
			unused := fmt.Sprintf("%s%s: the old %s (%s) was retained, and no stack uses it any more.", export.Producer.Source.Path, r.Path, r.LogicalID, r.Type)
			if holdsData.MatchString(r.Type) {
				unused += " It still holds its data."
			}
			if isCustom(r.Type) {
				k.editor.Note("%s After this deploy, delete what its provider made: %s", unused, r.PhysicalID)
			} else {
				k.editor.Note("%s After this deploy, delete it with:", unused)
				k.editor.Note("  %s", deleteLine(r, export.Producer.Ref.Region))
			}
		}
	}
}

// stillNeeded reports whether a held export depends on a resource that has left its stack.
func (k *keeper) stillNeeded(r *pinnedResource) bool {
	return slices.ContainsFunc(k.heldInOrder, func(h *heldExport) bool {
		return h.pin != nil && slices.ContainsFunc(h.pin.Resources, func(other *pinnedResource) bool {
			return other.PhysicalID == r.PhysicalID && other.Type == r.Type
		})
	})
}

func isCustom(resourceType string) bool {
	return strings.HasPrefix(resourceType, "Custom::") || resourceType == "AWS::CloudFormation::CustomResource"
}

func deleteLine(r *pinnedResource, region string) string {
	return display.Command(append(deleteCommand(r), "--region", region)...)
}

func deleteCommand(r *pinnedResource) []string {
	switch id := r.PhysicalID; {
	case r.Type == "AWS::CertificateManager::Certificate":
		return []string{"aws", "acm", "delete-certificate", "--certificate-arn", id}
	case r.Type == "AWS::Lambda::LayerVersion" && strings.Contains(id, ":"):
		colon := strings.LastIndex(id, ":")
		return []string{"aws", "lambda", "delete-layer-version", "--layer-name", id[:colon], "--version-number", id[colon+1:]}
	case r.Type == nativeVersionType, r.Type == "AWS::Lambda::Function":
		return []string{"aws", "lambda", "delete-function", "--function-name", id}
	default:
		return []string{"aws", "cloudcontrol", "delete-resource", "--type-name", r.Type, "--identifier", id}
	}
}
