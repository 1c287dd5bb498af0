package keep

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/versions"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/sam"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// The steps in this file get a consumer's native Lambda versions through a move between names. CDK and SAM ask for
// a new version when a function's text changes, and Lambda grants one when its values do. A move can change either alone.

// samDigest is the property that takes the place of SAM's hash in a version's logical id. SAM adds it to the function's Description too.
const samDigest = "AutoPublishCodeSha256"

// publishNewValues asks for a version of each function that takes a new value, where its own template doesn't. Its
// aliases would stay on the old value, whose resource is about to go. The next deploy drops the marks, and so publishes once more.
func publishNewValues(_ context.Context, s *situation, plan *Plan) (edits []Edit, err error) {
	for _, version := range followingVersions(s) {
		old, function := version.Previous(), functionOf(version)
		if s.now.Comparison.Outcome(old).Replaced == compare.Different || function.Previous().Node() == nil {
			continue
		}
		if _, moves := newValueBehind(s, plan, old.In, forecast.Captured(function.Previous())); !moves || s.now.FunctionChange(function).Difference == compare.Same {
			continue
		}
		digest := digestOfDeploy(version)
		plan.renew(function)
		if sam.IsHashed(version.Node()) {
			edits = append(edits, setSAMDigest(function, digest)...)
			continue
		}
		// A new Description replaces the version, where a new logical id would have left the old one to its DeletionPolicy.
		edits = append(edits, markDescription(function, digest), markDescription(version, digest))
		if compare.Retains(version.Node().Get("DeletionPolicy")) {
			edits = append(edits, setIn(version, template.NewString("Retain"), "UpdateReplacePolicy"))
		}
	}
	return edits, nil
}

// avoidRevivals keeps SAM from giving a function's version the logical id of an old one that was put back. That would take the
// aliases back to the old one, whose values may be out of date though its text is the same, as after a return to the first name.
func avoidRevivals(_ context.Context, s *situation, _ *Plan) (edits []Edit, err error) {
	for _, stack := range s.deployedAndDeploying() {
		for _, old := range graph.AllIn(stack.Previous) {
			function := functionOf(old)
			if old.Type() != versions.NativeType || function.Node() == nil || !isGeneratedAgain(old) {
				continue
			}
			// For as long as the old one stays, an unchanged function keeps the version that it has.
			digest := function.Inputs().Get(samDigest).Str()
			if digest == "" || digest == function.Next().Inputs().Get(samDigest).Str() || s.now.FunctionChange(function.Next()).Difference != compare.Same {
				digest = digestOfDeploy(function.Next())
			}
			edits = append(edits, setSAMDigest(function.Next(), digest)...)
		}
	}
	return edits, nil
}

func setSAMDigest(function graph.Resource, digest string) []Edit {
	edits := []Edit{setIn(function, template.NewString(digest), "Properties", samDigest)}
	if !versions.FitsDescription(versions.WithMark(function.Inputs().Get("Description"), digest)) {
		edits = append(edits, setIn(function, template.NewString(""), "Properties", "Description"))
	}
	return edits
}

// letVersionsPublish changes a SAM function that only reads the same value under another name, as on its way back from
// a second name. SAM hashes that name into the logical id of its version, and Lambda refuses a new version of an unchanged function.
func letVersionsPublish(_ context.Context, s *situation, _ *Plan) (edits []Edit, err error) {
	for _, version := range followingVersions(s) {
		if function := functionOf(version); sam.IsHashed(version.Node()) && function.Inputs().Get(samDigest) == nil && isOnlyRespelt(s, version) {
			edits = append(edits, markDescription(function, digestOfDeploy(version)))
		}
	}
	return edits, nil
}

// followingVersions returns the native versions that are deployed already, and are meant to follow their function.
func followingVersions(s *situation) (found []graph.Resource) {
	for _, stack := range s.deployedAndDeploying() {
		for _, r := range graph.AllIn(stack) {
			if r.Type() != versions.NativeType || r.Previous().Type() != versions.NativeType {
				continue
			}
			// A version that is put back stays what it is, unless SAM makes it of its function.
			isWanted := sam.IsHashed(r.Node()) || s.isInApp(stack.Source, r.In.Path, r.LogicalID)
			if isWanted && functionOf(r).Node() != nil && versions.Follows(r.In.Root, r.LogicalID) {
				found = append(found, r)
			}
		}
	}
	return found
}

// isOnlyRespelt reports whether what is hashed into a version imports other names, while its function may stay the same.
func isOnlyRespelt(s *situation, version graph.Resource) bool {
	old := version.Previous()
	before, after := old.Node().Get(sam.ReplacedByText), version.Node().Get(sam.ReplacedByText)
	was, will := graph.Named(old.In, before).Imports, graph.Named(version.In, after).Imports
	if old.In.Stack.ReadsAs(before, after) || slices.EqualFunc(was, will, model.Link.Is) {
		return false
	}
	// One import in place of another may have the same value even if it is another resource's, as a port or a parameter's Value can.
	return len(was) == len(will) || s.now.FunctionChange(functionOf(version)).Difference != compare.Different
}

// digestOfDeploy has the form of SAM's hash. It is new after each deploy, since one that rolled back may have left a version behind.
func digestOfDeploy(r graph.Resource) string {
	return fmt.Sprintf("%.5x", sha256.Sum256(fmt.Append(nil, r.LogicalID, r.In.Stack.Status.Changed.UnixNano())))
}

// markDescription changes a function or a version for one deploy.
func markDescription(r graph.Resource, digest string) Edit {
	mark := "[cfnh " + digest + "]"
	description := cmp.Or(r.In.File.Root.Get("Resources", r.LogicalID, "Properties", "Description"), r.Inputs().Get("Description")).Clone()
	if !strings.Contains(string(description.JSON()), mark) {
		description = versions.WithMark(description, mark)
	}
	if !versions.FitsDescription(description) {
		description = template.NewString(mark)
	}
	return setIn(r, description, "Properties", "Description")
}
