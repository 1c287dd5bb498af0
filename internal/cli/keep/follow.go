package keep

import (
	"context"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// followEarlierPins has a consumer read a second name that is deployed, unless
// this deploy gives the first name the app's value before it reaches that consumer.
func followEarlierPins(_ context.Context, s *situation, plan *Plan) (edits []Edit, err error) {
	for _, consumer := range s.now.Stacks {
		for _, first := range consumer.Uses {
			pin := s.earlierPin(first)
			if pin == nil || pin.Current == "" {
				continue
			}
			if second := named(first, pin.Current); !waits(s, consumer, first) && staysTheSame(s, first, second) {
				plan.Moves = appendNew(plan.Moves, Move{consumer.Source, first, second})
				edits = append(edits, repoint(consumer, first, second)...)
			}
		}
	}
	return edits, nil
}

// waits reports whether an export's producer is part of this deploy, and either goes first or would be refused.
func waits(s *situation, consumer *model.Stack, l model.Link) bool {
	return slices.ContainsFunc(s.now.Existing(l), func(export *forecast.Export) bool {
		return s.deploys(export.Producer) && (l.Kind.Enforced || placeOf(consumer, export.Producer) == after)
	})
}

// staysTheSame reports whether a deployed second name has the value that the producer is left with after this deploy.
func staysTheSame(s *situation, first, second model.Link) bool {
	isDeployed := slices.ContainsFunc(s.now.Existing(first), func(export *forecast.Export) bool { return s.deploys(export.Producer) })
	return !isDeployed || s.now.Comparison.Imports(second, first).Difference == compare.Same
}

// follow has the app's consumers of an export read another name. It returns those that can't be deployed after the producer.
func follow(s *situation, plan *Plan, export *model.Declaration, second model.Link) (edits []Edit, leftBehind []string) {
	producer := export.Stack()
	for _, consumer := range s.now.Consumers.At(export.Link) {
		switch placeOf(consumer, producer) {
		case before:
			// A resource that was only put back is on its way out, and can stay with the old value.
			if s.written[consumer.Source].Imports(export.Link) {
				leftBehind = append(leftBehind, consumer.String()+", which is deployed before it")
			}
			continue
		case inAnotherStage:
			// The user has had to order them since the import was new, and the wrong order only rolls back.
			plan.StageOrder = appendNew(plan.StageOrder, Dependency{producer.Source, consumer.Source})
		}
		edits = append(edits, repoint(consumer, export.Link, second)...)
	}
	return edits, leftBehind
}

func repoint(consumer *model.Stack, from, to model.Link) (edits []Edit) {
	for _, t := range consumer.Templates {
		edits = append(edits, editsOf(t, from.Kind.Repoint(t, from, to)...)...)
	}
	return edits
}
