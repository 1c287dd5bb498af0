package deployed

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
)

// stranded returns the new copies that a Retain of ours kept when an update rolled back.
// The rollback took their record away with its template, so only the events tell of them.
func (a *Account) stranded(ctx context.Context, s *model.Stack) (all []kept.Retained, err error) {
	// A stack that runs a template with our Retain may have got it at the second try, with no synthesis between.
	wantedSuccesses := 1
	if slices.ContainsFunc(s.Templates, hasMarker) {
		wantedSuccesses = 2
	} else if s.Status.Status != types.StackStatusUpdateRollbackComplete {
		return nil, nil
	}
	since := func(events []stacks.Event) int { return nthSuccess(events, wantedSuccesses) }
	rootEvents, err := a.events(ctx, s.Root(), func(events []stacks.Event) bool { return since(events) < len(events) })
	if err != nil || len(rootEvents) == 0 {
		return nil, err
	}
	began := rootEvents[min(since(rootEvents), len(rootEvents)-1)].Time
	if !slices.ContainsFunc(rootEvents[:since(rootEvents)], isRollbackCleanUp) {
		return nil, nil
	}
	for _, t := range s.Templates {
		events := rootEvents
		if t.Parent != nil {
			events, err = a.events(ctx, t, func(events []stacks.Event) bool { return events[len(events)-1].Time.Before(began) })
		}
		if err != nil {
			return nil, err
		}
		events = slices.DeleteFunc(slices.Clone(events), func(e stacks.Event) bool { return e.Time.Before(began) })
		for _, copies := range skippedInRollbacks(t, events) {
			entries, err := a.describeCopies(ctx, t, copies)
			if err != nil {
				return nil, err
			}
			all = append(all, entries...)
		}
	}
	return all, nil
}

func hasMarker(t *model.Template) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(t.Resources)), kept.IsMarker)
}

// events returns them newest first.
func (a *Account) events(ctx context.Context, t *model.Template, enough func([]stacks.Event) bool) ([]stacks.Event, error) {
	events, err := a.members[t.Deployed.ID].client.Events(ctx, t.Deployed, enough)
	slices.Reverse(events)
	return events, err
}

// nthSuccess returns the position of the event that ended the stack's nth successful deploy, or the number of events.
func nthSuccess(events []stacks.Event, n int) int {
	for i, e := range events {
		if e.LogicalID == "" && (e.Status == string(types.StackStatusUpdateComplete) || e.Status == string(types.StackStatusCreateComplete)) {
			if n--; n == 0 {
				return i
			}
		}
	}
	return len(events)
}

func isRollbackCleanUp(e stacks.Event) bool {
	return e.LogicalID == "" && e.Status == string(types.StackStatusUpdateRollbackCompleteCleanupInProgress)
}

// skippedInRollbacks returns, for each rollback among the events, the physical ids that our Retain left behind, by logical id.
func skippedInRollbacks(t *model.Template, newestFirst []stacks.Event) (rollbacks []map[string]string) {
	var rollingBack bool
	touched := map[string]bool{}
	for _, e := range slices.Backward(newestFirst) {
		marker := kept.Marker(e.LogicalID)
		switch {
		case e.LogicalID == "" && e.Status == string(types.StackStatusUpdateInProgress):
			rollingBack, touched = false, map[string]bool{}
		case e.LogicalID == "" && strings.HasPrefix(e.Status, "UPDATE_ROLLBACK_") && !rollingBack:
			rollingBack, rollbacks = true, append(rollbacks, map[string]string{})
		case rollingBack && e.Status == string(types.ResourceStatusDeleteSkipped) && (touched[marker] || t.Resources[marker] != nil):
			rollbacks[len(rollbacks)-1][e.LogicalID] = e.PhysicalID
		}
		touched[e.LogicalID] = true
	}
	return rollbacks
}

// describeCopies takes the copies of one rollback to name each other as the deployed resources do.
func (a *Account) describeCopies(ctx context.Context, t *model.Template, copies map[string]string) (entries []kept.Retained, err error) {
	physicalID := func(r graph.Resource) (string, error) {
		if r.In == t && copies[r.LogicalID] != "" {
			return copies[r.LogicalID], nil
		}
		return a.PhysicalID(ctx, r.In, r.LogicalID)
	}
	for _, logicalID := range slices.Sorted(maps.Keys(copies)) {
		if t.Resources[logicalID] == nil || copies[logicalID] == "" {
			continue
		}
		entry, err := describe(graph.Resource{In: t, LogicalID: logicalID}, physicalID)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}
