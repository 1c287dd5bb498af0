package keep

import (
	"context"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
)

// carryHeldPins takes over the earlier pins that are still held.
func carryHeldPins(_ context.Context, s *situation, plan *Plan) ([]Edit, error) {
	for _, export := range pinnedEarlier(s) {
		if len(s.holders(export)) > 0 && export.IsAtRisk() {
			carry(s, plan, export)
		}
	}
	return nil, nil
}

func pinnedEarlier(s *situation) []*forecast.Export {
	return slices.DeleteFunc(slices.Clone(s.now.Exports), func(export *forecast.Export) bool {
		return export.Before == nil || s.earlierPin(export.Link) == nil
	})
}

// carry holds an export with its earlier pin, if it has one, and with the exports that its old value was made from.
func carry(s *situation, plan *Plan, export *forecast.Export) *Kept {
	k := plan.hold(export, s.holders(export))
	if earlier := s.earlierPin(export.Link); earlier != nil && k.Pin == nil {
		k.Pin = earlier.clone()
		for _, source := range sourcesOf(s, export) {
			carrySource(s, plan, source, export)
		}
	}
	return k
}

func carrySource(s *situation, plan *Plan, source, pinned *forecast.Export) {
	k := carry(s, plan, source)
	k.NeededBy = appendNew(k.NeededBy, pinned.Name)
}

func (p *Pin) clone() *Pin {
	copied := &Pin{Current: p.Current, Imports: slices.Clone(p.Imports), Earlier: p.Earlier}
	for _, r := range p.Resources {
		copied.Resources = append(copied.Resources, new(*r))
	}
	return copied
}

// sourcesOf returns the exports of other stacks that an earlier pin's value was made from.
func sourcesOf(s *situation, pinned *forecast.Export) (sources []*forecast.Export) {
	for _, imported := range s.earlierPin(pinned.Link).Imports {
		sources = append(sources, s.now.Existing(imported)...)
	}
	return sources
}

// holdSourcesOfOldPins keeps what the unheld pins name in other stacks. Those stacks are deployed first, when the pins are still there.
func holdSourcesOfOldPins(_ context.Context, s *situation, plan *Plan) ([]Edit, error) {
	for _, export := range pinnedEarlier(s) {
		for _, source := range sourcesOf(s, export) {
			if s.earlierPin(source.Link) == nil || losesResource(s, source) {
				carrySource(s, plan, source, export)
			}
		}
	}
	return nil, nil
}

// losesResource reports whether the end of an earlier pin would delete a resource that it depends on, or take an attachment from one.
func losesResource(s *situation, pinned *forecast.Export) bool {
	return slices.ContainsFunc(s.earlierPin(pinned.Link).Resources, func(p *Pinned) bool {
		r, found := s.inStack(pinned.Producer.Source, p)
		return found && s.now.Comparison.Outcome(r).Leaves() || isServedByID(s, r.In, p)
	})
}

// isServedByID reports whether a template, which may be nil, has an attachment that works for an old resource.
func isServedByID(s *situation, t *model.Template, p *Pinned) bool {
	return t != nil && slices.ContainsFunc(s.attachmentsIn(t).ByPhysicalID[p.PhysicalID], func(a graph.Attachment) bool { return a.Style != schema.Emptier })
}

// releasedPins returns the exports whose earlier pin ends with this deploy.
func releasedPins(s *situation, plan *Plan) []*forecast.Export {
	return slices.DeleteFunc(pinnedEarlier(s), func(export *forecast.Export) bool {
		return !s.deploys(export.Producer) || plan.kept(export.Link) != nil || !export.IsAtRisk()
	})
}
