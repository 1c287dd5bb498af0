package keep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
)

const cannotTellHeading = "--keep-used can't tell what is in use, so nothing was changed:"

func (stops Stops) Error() string {
	heading := "this deploy needs your decision, so nothing was changed:"
	var lines []string
	for _, stop := range stops {
		switch {
		case stop.Stack != nil:
			stop.Text += "\n    To go ahead: " + display.Command("--allow-replace", stop.Stack.Path+"/"+stop.LogicalID)
		case stop.Reason == CannotTell:
			heading = cannotTellHeading
		case stop.Reason == DestroysUsed:
			heading = "this would delete what other stacks use, so nothing was deleted:"
		case heading != cannotTellHeading:
			heading = "this deploy can't be made safe as it is, so nothing was changed:"
		}
		lines = append(lines, stop.Text)
	}
	return heading + "\n  " + strings.Join(lines, "\n  ")
}

// Lines says what is kept, for whom and until when, and what can now be deleted.
func (p *Plan) Lines() (lines []string) {
	var headings []string
	under := map[string][]string{}
	for _, k := range p.Kept {
		if k.State == Held {
			continue
		}
		heading := fmt.Sprintf("%s keeps for %s, %s:", k.Producer.Path, k.heldBy(), k.until())
		headings, under[heading] = appendNew(headings, heading), append(under[heading], k.lines()...)
	}
	for _, heading := range headings {
		lines = append(append(lines, heading), under[heading]...)
	}
	for _, export := range p.Unkept {
		lines = append(lines, fmt.Sprintf("%s changes or removes an export whose name is computed, %s, which can't be kept.", export.Producer.Source.Path, export.Name))
	}
	for _, move := range p.Moves {
		lines = append(lines, fmt.Sprintf("%s reads %s, which has the new value of %s.", move.Consumer.Path, move.To.Name, move.From.Name))
	}
	for _, renewed := range p.Renewed {
		lines = append(lines, renewed+" is published anew, so that its aliases or stages take the new value.")
	}
	if len(lines)+len(p.Doubts) == 0 {
		lines = append(lines, "Nothing that is in use needs keeping.")
	}
	for _, d := range p.StageOrder {
		lines = append(lines, fmt.Sprintf("Deploy %s before %s, which is in another stage.", d.First.Path, d.Then.Path))
	}
	if waiting := p.WaitingConsumers(); len(waiting) > 0 {
		var names []string
		for _, ref := range waiting {
			names = append(names, model.Describe(ref))
		}
		lines = append(lines, fmt.Sprintf(`After this, deploy %s through "cfnh adopt --keep-used" too, to take the new values.`, strings.Join(names, " and ")))
	}
	return slices.Concat(lines, p.Doubts, p.unusedLines())
}

// WaitingConsumers returns the holders of old values that aren't among the plain templates, and follow in a deploy of their own.
func (p *Plan) WaitingConsumers() (waiting []stacks.Ref) {
	for _, k := range p.Kept {
		for _, holder := range k.Holders {
			if p.asPlainTemplates && k.State == Moved && holder.Next == nil && holder.Ref.Name != "" {
				waiting = appendNew(waiting, holder.Ref)
			}
		}
	}
	return waiting
}

func (k *Kept) heldBy() string {
	var names []string
	for _, holder := range k.Holders {
		names = append(names, holder.Label)
	}
	for _, name := range k.NeededBy {
		names = append(names, "the holders of "+name)
	}
	return strings.Join(names, " and ")
}

func (k *Kept) until() string {
	if len(k.Staying) == 0 {
		return "until the next deploy after this one"
	}
	return "until the first deploy after " + strings.Join(k.Staying, " and ") + " has let go, or is deleted"
}

func (k *Kept) lines() []string {
	lines := []string{"  " + k.Name}
	if k.isPinned() {
		lines[0] += " at its present value"
	}
	if k.State == Moved {
		lines[0] += "; the app's value is exported as " + k.Pin.Current
	}
	var restored []string
	for _, r := range k.Restored {
		restored = append(restored, r.LogicalID)
	}
	if len(restored) > 0 {
		lines = append(lines, "    with "+strings.Join(restored, ", "))
	}
	const retained = "    with the present %s, which is retained if it is replaced"
	if k.EdgeFunction != "" {
		lines = append(lines, fmt.Sprintf(retained, k.EdgeFunction))
	}
	for _, r := range k.pinnedResources() {
		switch r.Standing {
		case Left:
			lines = append(lines, fmt.Sprintf("    with the old %s, %s", r.LogicalID, r.PhysicalID))
		case Leaving:
			lines = append(lines, fmt.Sprintf(retained, r.LogicalID))
		}
	}
	return lines
}

func (p *Plan) unusedLines() (lines []string) {
	var regions []string
	for _, r := range p.Unused {
		line := fmt.Sprintf("%s%s: the old %s (%s) was retained, and after this deploy no stack uses it any more: %s", r.Stack.Path, r.Path, r.LogicalID, r.Type, r.PhysicalID)
		if schema.HoldsData(r.Type) {
			line += ". It still holds its data."
		}
		lines, regions = append(lines, line), appendNew(regions, r.Region)
	}
	if len(lines) > 0 {
		lines = append(lines, "To see what can be deleted, and then delete it: "+gcCommand(regions...))
	}
	return lines
}

func gcCommand(regions ...string) string {
	return display.Command("cfnh", "gc", "--regions", strings.Join(regions, ","))
}
