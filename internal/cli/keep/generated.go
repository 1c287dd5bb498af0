package keep

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/versions"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/sam"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// restoreGenerators puts back the SAM resources that generate one which no template spells out.
func (r *restorer) restoreGenerators(generated graph.Resource) {
	if generated.Next().Node() != nil && generated.Type() != sam.UnmappedType {
		return
	}
	generators := generated.Generators()
	for _, generator := range generators {
		r.restoreResource(generator)
	}
	isLost := generated.Next().In != nil && generated.Next().Node() == nil && generated.Type() != sam.UnmappedType
	if isLost && len(generators) > 0 && !slices.ContainsFunc(generators, r.plan.hasRestored) {
		r.err = cannotKeep(r.kept, fmt.Sprintf("SAM would no longer make %s of %s", generated.LogicalID, generators[0].LogicalID))
	}
}

// generatedFrom is the key, in the Metadata of what is put back in place of a hashed resource, of the digest of that resource.
const generatedFrom = "cfnh:generatedFrom"

// keepHashed keeps a layer or a version to which SAM would give a new logical id. SAM
// retains the old one unless it is told not to. Then that is put back as SAM generated it.
func keepHashed(ctx context.Context, s *situation, plan *Plan, k *Kept, pinned *Pinned, outcome compare.Outcome) ([]Edit, error) {
	if outcome.Deleted() == compare.Same {
		pinned.LogicalID = ""
		return nil, nil
	}
	processed, err := s.account.Processed(ctx, outcome.In)
	if err != nil {
		return nil, cannotTell(err)
	}
	for logicalID, resource := range processed.Get("Resources").All() {
		isGenerated := sam.IsRealID(logicalID, outcome.LogicalID) && outcome.In.Resources[logicalID] == nil
		// If it turned out not to be replaced, SAM would generate that logical id a second time.
		if isGenerated && outcome.Replaced == compare.Different {
			pinned.LogicalID = logicalID
			native, r := graph.Resource{In: outcome.In, LogicalID: logicalID}, &restorer{s: s, plan: plan, kept: k}
			resource = resource.Clone()
			resource.Ensure("Metadata").Set(generatedFrom, template.NewString(digestOf(outcome.Resource)))
			r.copyResource(native, resource)
			k.Restored = append(k.Restored, native)
			return r.edits, r.err
		}
	}
	return nil, cannotKeep(k, "SAM may delete "+outcome.LogicalID+", and whether it gets a new logical id can't be told")
}

// digestOf is the same for two hashed resources if SAM gives them one logical id.
func digestOf(hashed graph.Resource) string {
	text, values := hashed.Node().Get(sam.ReplacedByText).Clone(), hashed.Node().Get(sam.ReplacedByValue)
	if hashed.Type() != versions.NativeType {
		values = template.NewList(values, hashed.Inputs())
	}
	spelt, _ := hashed.In.Symbolic(values, nil)
	both := template.NewList(text, cmp.Or(spelt.Value, template.NewMap()))
	both.Walk(func(n *template.Node) {
		slices.SortFunc(n.Fields, func(a, b template.Field) int { return strings.Compare(a.Key, b.Key) })
	})
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(template.Flatten(string(both.JSON())))))
}

// isGeneratedAgain reports whether the app has gone back to the content of a hashed resource that was put back.
func isGeneratedAgain(r graph.Resource) bool {
	digest, next := r.Node().Get("Metadata", generatedFrom), r.Next().In
	return digest != nil && next != nil && slices.ContainsFunc(graph.All(next), func(other graph.Resource) bool {
		return sam.IsHashed(other.Node()) && sam.IsRealID(r.LogicalID, other.LogicalID) && digestOf(other) == digest.Str()
	})
}
