package keep

import (
	"context"
	"regexp"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// latestDeploymentID ends the logical id that CDK gives to the deployment which follows its API: a hash of the API's text.
var latestDeploymentID = regexp.MustCompile(`[0-9A-F]{8}[0-9a-f]{32}$`)

// redeployAPIs gives a new deployment to each REST API that takes a new value, where its own template doesn't. A deployment is a
// snapshot, so its stage would go on calling the old resource. Only a new logical id makes one, and the next deploy makes another.
func redeployAPIs(_ context.Context, s *situation, plan *Plan) (edits []Edit, err error) {
	for _, stack := range s.deployedAndDeploying() {
		for _, r := range graph.AllIn(stack) {
			isLatest := r.Type() == "AWS::ApiGateway::Deployment" && latestDeploymentID.MatchString(r.LogicalID) && s.isInApp(stack.Source, r.In.Path, r.LogicalID)
			if isLatest && r.Previous().Node() != nil && apiTakesNewValue(s, plan, r.Previous()) {
				plan.renew(r)
				edits = append(edits, rename(r, latestDeploymentID.ReplaceAllString(r.LogicalID, "Cfnh"+digestOfDeploy(r)))...)
			}
		}
	}
	return edits, nil
}

// apiTakesNewValue looks at a deployed deployment's API, and at the methods, authorizers and other parts that its template adds to that.
func apiTakesNewValue(s *situation, plan *Plan, deployment graph.Resource) bool {
	api := deployment.Inputs().Get("RestApiId")
	return slices.ContainsFunc(graph.All(deployment.In), func(part graph.Resource) bool {
		isPart := api.RefersTo(part.LogicalID) || api.Equal(part.Inputs().Get("RestApiId")) && part.Type() != "AWS::ApiGateway::Stage"
		if !isPart || part.Next().Node() == nil || s.now.Comparison.Templates(part.In, part.Next().In).Updates(part.LogicalID) == compare.Same {
			return false
		}
		_, found := newValueBehind(s, plan, part.In, part.Inputs())
		return found
	})
}

// rename gives a resource of a next template another logical id, wherever that is named.
func rename(r graph.Resource, logicalID string) []Edit {
	renamed := r.In.File.Root.Clone()
	renamed.RenameResources(map[string]string{r.LogicalID: logicalID})
	edits := []Edit{setIn(r, nil)}
	for _, section := range []string{"Resources", "Outputs"} {
		for key, entry := range renamed.Get(section).All() {
			if !entry.Equal(r.In.File.Root.Get(section, key)) {
				edits = append(edits, editsOf(r.In, template.Change{Path: []string{section, key}, Value: entry})...)
			}
		}
	}
	return edits
}
