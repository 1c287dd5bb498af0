package compare

import (
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/sam"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// Outcome is what a deploy does to a deployed resource.
type Outcome struct {
	graph.Resource
	Removed bool
	// Replaced is Same for a resource that is removed.
	Replaced Difference
}

// Outcome says what becomes of a deployed resource.
func (a *App) Outcome(r graph.Resource) Outcome {
	next := r.Next()
	if next.Node() == nil {
		return Outcome{Resource: r, Removed: true}
	}
	return Outcome{Resource: r, Replaced: a.Templates(r.In, next.In).Replaces(r.LogicalID)}
}

// Named says what becomes of the resources that a deployed value names.
func (a *App) Named(t *model.Template, value *template.Node) (outcomes []Outcome) {
	for _, r := range graph.Named(t, value).Resources {
		outcomes = append(outcomes, a.Outcome(r))
	}
	return outcomes
}

// Leaves reports whether the resource may be no part of its stack afterwards.
func (o Outcome) Leaves() bool { return o.Removed || o.Replaced != Same }

// Deleted says whether the deploy deletes the resource, which a Retain policy prevents.
func (o Outcome) Deleted() Difference {
	policy := o.Next().Node().Get("UpdateReplacePolicy")
	if o.Removed || sam.IsHashed(o.Node()) {
		policy = o.Node().Get("DeletionPolicy")
	}
	switch {
	case Retains(policy):
		return Same
	case o.Removed:
		return Different
	default:
		return o.Replaced
	}
}

// Retains is true for the policies Retain and RetainExceptOnCreate.
func Retains(policy *template.Node) bool { return strings.HasPrefix(policy.Str(), "Retain") }
