package forecast

import (
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// Respelt is a replacing property whose import is written another way, and may keep its value.
// CloudFormation plans a replacement from the text, before it knows that the value is the same.
type Respelt struct {
	graph.Resource
	Property string
	// ChangesKind means that the value comes through another kind of reference than before.
	ChangesKind bool
}

// RespeltImports finds them in the next version of a template.
func (f *Forecast) RespeltImports(t *model.Template) (found []Respelt) {
	old := t.Stack.Previous.At(t.Path)
	if old == nil {
		return nil
	}
	for logicalID, resource := range t.Root.Get("Resources").All() {
		if t.Resources[logicalID] == nil || old.TypeOf(logicalID) != t.TypeOf(logicalID) {
			continue
		}
		described, _ := schema.Of(t.TypeOf(logicalID))
		for _, property := range described.MayReplace() {
			path := strings.Split("Properties."+property, ".")
			before, after := old.Resources[logicalID].Get(path...), resource.Get(path...)
			if before == nil || after == nil || old.Stack.ReadsAs(before, after) {
				continue
			}
			was, will := graph.Named(old, before).Imports, graph.Named(t, after).Imports
			if len(was)+len(will) > 0 && f.Comparison.Templates(old, t).Values(before, after).Difference != compare.Different {
				sameKinds := slices.EqualFunc(was, will, func(a, b model.Link) bool { return a.Kind == b.Kind })
				found = append(found, Respelt{graph.Resource{In: t, LogicalID: logicalID}, property, len(was) == len(will) && !sameKinds})
			}
		}
	}
	return found
}
