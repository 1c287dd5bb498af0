package keep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
)

// stopAtSameNames is for a resource that can't be created while one that we keep, or have retained, has its name.
func stopAtSameNames(s *situation, plan *Plan) (stops Stops) {
	for _, clash := range clashesWithKept(s, plan) {
		stops = append(stops, Stop{Reason: SameName, Text: fmt.Sprintf(
			"%s is still in use, and its successor %s would have the same %s, so the two can't exist side by side. Give the new one another name, or %s.",
			describe(clash.Old), pathOf(clash.New), strings.Join(clash.Properties, " and "), keepItsID(clash.Old))})
	}
	for _, stack := range s.deployedAndDeploying() {
		for _, entry := range s.recorded[stack.Source] {
			r := graph.Resource{In: stack.At(entry.Path), LogicalID: entry.LogicalID}
			if entry.isLive || r.Type() != entry.Type {
				continue
			}
			id := string(entry.PhysicalID)
			if name, known := forecast.ChosenName(r); known && (name == id || name == id[strings.LastIndexAny(id, ":/")+1:]) {
				stops = append(stops, decision(SameName, r, "would get the name %s, which a copy that was left behind still has. Delete that first: %s",
					name, gcCommand(stack.Ref.Region)))
			}
		}
	}
	return stops
}

func clashesWithKept(s *situation, plan *Plan) []forecast.Clash {
	if len(plan.Kept) == 0 {
		return nil
	}
	ours := map[graph.Resource]bool{}
	for _, k := range plan.Kept {
		for _, r := range k.Restored {
			for _, inner := range append(r.Contents(), r) {
				ours[inner] = true
			}
		}
		for _, pinned := range k.pinnedResources() {
			if r, found := s.inStack(k.Producer, pinned); found && pinned.Standing == Leaving {
				ours[r] = true
			}
		}
	}
	return slices.DeleteFunc(s.now.Clashes(), func(clash forecast.Clash) bool { return !ours[clash.Old] })
}

// keepItsID says how a resource stays what it is, where the app gives it another logical id.
func keepItsID(r graph.Resource) string {
	if r.In.Stack.Next.FromCDK() {
		return `move the old one to its new place with "cdk refactor --unstable=refactor"`
	}
	return "keep the logical id " + r.LogicalID
}
