package keep

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/versions"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/sam"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// letVersionsPublish changes a SAM function that only reads the same value under another name, as on its way back from
// a second name. SAM hashes that name into the logical id of its version, and Lambda refuses a new version of an
// unchanged function. So its Description gets a mark for this one deploy.
func letVersionsPublish(_ context.Context, s *situation, _ *Plan) (edits []Edit, err error) {
	for _, stack := range s.deployedAndDeploying() {
		for _, t := range stack.Templates {
			for _, version := range graph.All(t) {
				if version.Type() != versions.NativeType || !sam.IsHashed(version.Node()) || !isOnlyRespelt(s, version) {
					continue
				}
				// A version that a rolled back deploy has left has that deploy's mark.
				digest := sha256.Sum256(fmt.Append(version.Node().Get(sam.ReplacedByText).JSON(), stack.Status.Changed.UnixNano()))
				function := functionOf(version)
				description := cmp.Or(t.File.Root.Get("Resources", function.LogicalID, "Properties", "Description"), function.Node().Get("Properties", "Description"))
				mark := fmt.Sprintf("[cfnh %.4x]", digest)
				if description = versions.WithMark(description.Clone(), mark); !versions.FitsDescription(description) {
					description = template.NewString(mark)
				}
				edits = append(edits, setIn(function, description, "Properties", "Description"))
			}
		}
	}
	return edits, nil
}

// isOnlyRespelt reports whether what is hashed into a version imports other names, while its function may stay the same.
func isOnlyRespelt(s *situation, version graph.Resource) bool {
	old := version.Previous()
	if old.Node() == nil || slices.EqualFunc(hashedImports(old), hashedImports(version), model.Link.Is) {
		return false
	}
	change := s.now.Comparison.Templates(old.In, version.In).Properties(functionOf(version).LogicalID, "Code", "Environment", "Layers", "MemorySize")
	return change.Difference != compare.Different
}

func hashedImports(version graph.Resource) (links []model.Link) {
	version.Node().Get(sam.ReplacedByText).Walk(func(n *template.Node) {
		if l, imports := version.In.ImportOf(n); imports {
			links = append(links, l)
		}
	})
	return links
}
