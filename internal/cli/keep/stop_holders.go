package keep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
)

func stopAtUnkeptExports(s *situation, plan *Plan) (stops Stops) {
	for _, export := range s.endangered(plan, forecast.Removed, forecast.Changed, forecast.MaybeChanged) {
		cause := "its template changes it in a way that can't be undone"
		if export.After == nil && export.Producer.MayExportMore {
			cause = "it may be in a part that can't be read: " + strings.Join(export.Producer.BlindSpots, "; ")
		}
		stops = append(stops, cannotKeep(plan.kept(export.Link), cause)...)
	}
	for _, k := range plan.Kept {
		for _, pinned := range k.pinnedResources() {
			if r, found := s.inStack(k.Producer, pinned); found && r.Next().In == nil {
				stops = append(stops, cannotKeep(k, "the template of "+r.LogicalID+" can't be read")...)
			}
		}
	}
	return stops
}

// stopAtLostResources is for what a holder needs, and no edit can keep.
func stopAtLostResources(s *situation, plan *Plan) (stops Stops) {
	for _, k := range plan.Kept {
		for _, pinned := range k.pinnedResources() {
			r, found := s.inStack(k.Producer, pinned)
			if described, _ := schema.Of(pinned.Type); found && pinned.Standing == Leaving && described.DeleteThenCreate {
				stops = append(stops, decision(DeletesFirst, r, "%s be replaced, and CloudFormation deletes this type before it creates the new one. %s would be without it until deployed. "+
					"To avoid that, add the new resources beside the old, under new ids.", wouldOrMay(pinned.Replaced), k.heldBy()))
			}
		}
		for _, d := range k.Detached {
			stops = append(stops, decision(LosesAttachment, d.Attachment, "can't stay with the old %s, which %s would use without it until deployed. "+
				"To avoid that, add the new resources beside the old, under new ids.", d.From.LogicalID, k.heldBy()))
		}
	}
	return stops
}

// stopAtLeftBehind is for a change that some holder would never see.
func stopAtLeftBehind(s *situation, plan *Plan) (stops Stops) {
	for _, k := range plan.Kept {
		if k.Change == nil || len(k.Change.LeftBehind) == 0 || slices.ContainsFunc(k.Change.AllowedBy, func(id string) bool { return s.allows(k.Producer, id) }) {
			continue
		}
		verb := "may change"
		if k.Change.Certain {
			verb = "changes"
		}
		stops = append(stops, Stop{LeavesBehind, fmt.Sprintf("%s %s the value of %s. That would leave %s, on the old value, which would be kept for it.",
			k.Producer.Path, verb, k.Link, strings.Join(k.Change.LeftBehind, ", and ")), k.Producer, k.Change.AllowedBy[0]})
	}
	return stops
}

// stopAtUnknownReaders is for a new weak reader whose producer is left out of the deploy. Only the
// producer's record could protect that reader from a later synthesis which doesn't have it.
func stopAtUnknownReaders(s *situation, _ *Plan) (stops Stops) {
	for _, export := range s.now.Exports {
		if export.Kind.Evidence != model.Memory || export.Before == nil || s.deploys(export.Producer) {
			continue
		}
		for _, consumer := range s.now.Consumers.At(export.Link) {
			if s.deploys(consumer) && !remembers(export.Producer.Previous, consumer) && !consumer.Previous.Imports(export.Link) {
				producer := export.Producer.Source
				stops = append(stops, Stop{UnknownReader, fmt.Sprintf("%s would start to read from %s, which has to remember its weak readers and is left out of this deploy. Deploy both: %s",
					consumer.Source.Path, producer.Path, display.Command("cdk", "deploy", "--exclusively", producer.Path, consumer.Source.Path)), producer, export.Before.OutputKey})
			}
		}
	}
	return stops
}
