package forecast

import (
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// Move is a deployed resource that leaves its place, and a new one just like it. A deploy doesn't move anything:
// it creates the one and drops the other.
type Move struct{ From, To graph.Resource }

// Moves pairs them within each region and account, which is as far as a refactor reaches.
func (f *Forecast) Moves() (moves []Move) {
	leaving := map[likeness][]graph.Resource{}
	for _, s := range f.Stacks {
		for _, r := range graph.AllIn(s.Previous) {
			if r.Next().Node() == nil && r.In.Nested[r.LogicalID] == nil && !s.MayExportMore {
				key := likenessOf(r)
				leaving[key] = append(leaving[key], r)
			}
		}
	}
	if len(leaving) == 0 {
		return nil
	}
	for _, s := range f.Stacks {
		for _, r := range graph.AllIn(s) {
			if r.Previous().Node() != nil {
				continue
			}
			if key := likenessOf(r); len(leaving[key]) > 0 {
				moves, leaving[key] = append(moves, Move{leaving[key][0], r}), leaving[key][1:]
			}
		}
	}
	return moves
}

// likeness is what a resource takes along when it moves.
type likeness struct{ resourceType, region, account, properties string }

func likenessOf(r graph.Resource) likeness {
	properties := r.Inputs().Clone()
	properties.Walk(func(n *template.Node) {
		// What it refers to may move with it, or become an import. Tags often have its path.
		if _, _, computed := n.Intrinsic(); computed {
			n.Fields = nil
		}
		n.Fields = slices.DeleteFunc(n.Fields, func(f template.Field) bool { return f.Key == "Tags" })
		slices.SortFunc(n.Fields, func(a, b template.Field) int { return strings.Compare(a.Key, b.Key) })
		if n.IsScalar() {
			n.Kind = template.String
		}
	})
	return likeness{r.Type(), r.In.Stack.Ref.Region, r.In.Stack.Ref.Account, template.Flatten(string(properties.JSON()))}
}
