package check

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// nameOf names a resource for a reader who may be looking at another stack.
func nameOf(r graph.Resource) string {
	return fmt.Sprintf("%s in %s", strings.TrimPrefix(r.In.Path+"/"+r.LogicalID, "/"), r.In.Stack)
}

// howToMove says how a deployed resource gets a new place, and stays what it is.
func howToMove(old, next graph.Resource) string {
	switch {
	case next.In.Stack.FromCDK():
		return `Move it with "cdk refactor --unstable=refactor", with no other change in the app, and then deploy.`
	case old.In == next.Previous().In:
		return fmt.Sprintf(`Keep the logical id %s, or rename it with "aws cloudformation create-stack-refactor" before you deploy.`, old.LogicalID)
	default:
		return `Move it with "aws cloudformation create-stack-refactor" before you deploy.`
	}
}

// These go ahead of the advice to keep what is in use, which would stop at either.
const (
	moveFirst   = "Move the data as data-moved says. Only if it may start empty:"
	renameFirst = "Take the step that name-clash gives. If that is another name:"
)

func obstaclesIn(d *deploy) map[graph.Resource]string {
	steps, obstacles := map[graph.Resource]string{}, map[graph.Resource]string{}
	for _, clash := range d.clashes {
		steps[clash.Old] = renameFirst
	}
	for _, move := range d.moves {
		steps[move.From] = moveFirst
	}
	for _, e := range d.Exports {
		for _, r := range e.Resources {
			if step := steps[r.Resource]; step != "" && len(e.Holders) > 0 {
				obstacles[r.Resource] = step
			}
		}
	}
	return obstacles
}

// dataMoved is a problem where holders are in the way, since the order that gets past them would drop the data.
func dataMoved(d *deploy) (found []finding) {
	for _, move := range d.moves {
		producer := move.From.In.Stack.Next
		if d.skipped[producer] && d.skipped[move.To.In.Stack] {
			continue
		}
		f := finding{
			in: move.From.In, title: producer.String() + " moves resources that hold data", fix: howToMove(move.From, move.To),
			subjects: []string{fmt.Sprintf("%s (%s) becomes %s", move.From.LogicalID, move.From.Type(), nameOf(move.To))},
			effect:   "A deploy, in any order, would create empty ones and delete the old ones.",
		}
		if d.Comparison.Outcome(move.From).Deleted() == compare.Same {
			f.effect = "A deploy, in any order, would create empty ones and leave the data behind in the old ones."
		}
		if d.obstacles[move.From] == "" || d.skipped[producer] {
			f.severity = report.Warning
		} else {
			f.fix += ` If it may start empty, give "cfnh adopt --keep-used" an --allow-replace for it.`
		}
		found = append(found, f)
	}
	return found
}

func nameClash(d *deploy) (found []finding) {
	for _, clash := range d.clashes {
		s, owner := clash.New.In.Stack, cmp.Or(clash.Old.In.Stack.Next, clash.Old.In.Stack)
		if d.skipped[s] || clash.BothNew && d.skipped[owner] {
			continue
		}
		f := finding{
			in: clash.New.In, title: s.String() + " would create resources whose names are taken",
			subjects: []string{fmt.Sprintf("%s (%s) has the %s of %s", clash.New.LogicalID, clash.New.Type(), strings.Join(clash.Properties, " and "), nameOf(clash.Old))},
			effect:   "CloudFormation creates before it deletes, so the deploy would fail.", fix: "Give the new one another name.",
			// Two stacks that don't show their region may be meant for different ones.
			severity: problemIf(owner == s || s.Ref.Region != ""),
		}
		switch handOver := release(owner, s); {
		case clash.GivenUp && d.schedule.meets(handOver):
			continue
		case clash.GivenUp && !clash.Old.HoldsData():
			f.effect, f.fix, f.avoidedBy = "They are refused until that stack has deleted its own.", "", []edge{handOver}
		case clash.Old.Place() == clash.New.Place():
			f.subjects = []string{fmt.Sprintf("%s (%s) is replaced, and keeps its %s", clash.New.LogicalID, clash.New.Type(), strings.Join(clash.Properties, " and "))}
		case !clash.BothNew && clash.Old.Next().Node() == nil:
			f.fix = howToMove(clash.Old, clash.New) + " Or give the new one another name."
		}
		found = append(found, f)
	}
	return found
}

func edgeReplicas(d *deploy) (found []finding) {
	const (
		refusal = "Lambda refuses to delete a function that has replicas, and they last for hours after its last distribution lets go. "
		order   = "First deploy the distribution without the function, and keep the function. Once its replicas are gone, "
	)
	for _, edge := range d.EdgeFunctions() {
		function, site := edge.Function, edge.Distribution.In.Stack.Next
		switch outOfApp := function.In == nil || function.In.Stack.Next == nil; {
		case outOfApp && edge.LetsGo && site.FromCDK() && !d.skipped[site]:
			found = append(found, finding{
				in: edge.Distribution.In, title: site.String() + " lets go of edge functions whose stack isn't in this app", subjects: []string{edge.Source},
				effect: refusal + "Deleting that stack until then would end in DELETE_FAILED.",
				fix:    "Deploy this first. Delete that stack once the replicas are gone, if nothing else uses it.",
			})
		case !outOfApp && !d.skipped[function.In.Stack.Next] && d.Comparison.Outcome(function).Deleted() == compare.Different:
			found = append(found, finding{
				in: function.In, title: function.In.Stack.String() + " deletes edge functions that have replicas",
				subjects: []string{fmt.Sprintf("%s, which %s runs", function.LogicalID, nameOf(edge.Distribution))},
				effect:   refusal + "The clean-up would fail on it and leave it behind, and deleting the stack would end in DELETE_FAILED.",
				fix:      order + "remove the function or its stack.",
			})
		}
	}
	return found
}
