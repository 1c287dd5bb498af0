package keep

import (
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

func wouldOrMay(replaced compare.Difference) string {
	if replaced == compare.Perhaps {
		return "may"
	}
	return "would"
}

// stopAtReplacedData is for a replacement that would move consumers to an empty resource.
func stopAtReplacedData(s *situation, plan *Plan) (stops Stops) {
	for _, k := range plan.Kept {
		for _, pinned := range k.pinnedResources() {
			if r, found := s.inStack(k.Producer, pinned); found && pinned.Standing == Leaving && r.HoldsData() {
				stops = append(stops, decision(ReplacesData, r,
					"holds data and %s be replaced. Its consumers would move to a new, empty one; the old one would be retained.", wouldOrMay(pinned.Replaced)))
			}
		}
	}
	return stops
}

// stopAtRenamedData is the same for a new logical id. Without --keep-used, the export in use would have stopped that deploy.
func stopAtRenamedData(_ *situation, plan *Plan) (stops Stops) {
	for _, r := range plan.Renamed {
		stops = append(stops, decision(ReplacesData, r.Old,
			"holds data and would be replaced by %s. Its consumers would move there; the old one would be retained. To keep the data in use, %s.", pathOf(r.New), keepItsID(r.Old)))
	}
	return stops
}

// stopAtConsumersData is for a new value that would replace data in a consumer, as a new key does a database.
func stopAtConsumersData(s *situation, plan *Plan) (stops Stops) {
	for _, consumer := range s.deployedAndDeploying() {
		for _, r := range graph.AllIn(consumer.Previous) {
			if !r.HoldsData() || s.now.Comparison.Outcome(r).Replaced == compare.Same {
				continue
			}
			if l, found := newValueBehind(s, plan, r.In, replacingProperties(r)...); found {
				stops = append(stops, decision(ReplacesData, r, "holds data and %s be replaced, by a new, empty one, when it takes the new value of %s.",
					wouldOrMay(s.now.Comparison.Outcome(r).Replaced), l.Name))
			}
		}
	}
	return stops
}

func replacingProperties(r graph.Resource) (values []*template.Node) {
	described, _ := schema.Of(r.Type())
	for _, path := range described.MayReplace() {
		property, _, _ := strings.Cut(path, ".")
		if value := r.Inputs().Get(property); value != nil {
			values = append(values, value)
		}
	}
	return values
}

// stopAtRespeltData is for a change of strength in a property that replaces data.
func stopAtRespeltData(s *situation, plan *Plan) (stops Stops) {
	if len(plan.Kept) == 0 {
		return nil
	}
	for _, consumer := range s.deployedAndDeploying() {
		for _, t := range consumer.Templates {
			for _, r := range s.now.RespeltImports(t) {
				if r.ChangesKind && r.HoldsData() {
					stops = append(stops, decision(ReplacesData, r.Resource, "holds data and may be replaced, because its %s would come through another kind of reference. "+
						"CloudFormation plans a replacement when that text changes, even if the value doesn't. To avoid that, leave this reference at its present strength.", r.Property))
				}
			}
		}
	}
	return stops
}
