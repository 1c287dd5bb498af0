package versions

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

// setKeepVersions asks for pruning, unless the version leaves its stack.
func setKeepVersions(root *template.Node, v *Version, keep int) {
	if exporter := exporterOf(root, v.FormerID); exporter != "" {
		v.Notes = append(v.Notes, fmt.Sprintf("No version of %s is pruned: %s hands it on, and whoever reads that may be behind.", v.Function, exporter))
		return
	}
	root.Get("Resources", v.FormerID, "Properties").Set("KeepVersions", &template.Node{Kind: template.Number, Text: strconv.Itoa(keep)})
}

// warnOfOwnPruning is for a hand-written version, whose KeepVersions is its author's decision.
func warnOfOwnPruning(root *template.Node, versionID string) []string {
	if root.Get("Resources", versionID, "Properties").GetFold("KeepVersions") == nil {
		return nil
	}
	exporter := exporterOf(root, versionID)
	if exporter == "" {
		return nil
	}
	return []string{fmt.Sprintf("%s has a KeepVersions of its own, though %s hands it on. Take that out if whoever reads the version may be behind.", versionID, exporter)}
}

// exporterOf names something through which a version leaves the stack, or returns "".
// An output counts even without an Export, since Fn::GetStackOutput and a parent stack can read it.
func exporterOf(root *template.Node, versionID string) string {
	for key, output := range root.Get("Outputs").All() {
		if output.RefersTo(versionID) {
			return "the output " + key
		}
	}
	for id, resource := range root.Get("Resources").All() {
		kind := resource.Get("Type").Str()
		// The Trigger of another version only repeats what its function reads.
		custom := strings.HasPrefix(kind, "Custom::") && kind != catalogue.LambdaVersionType
		if (custom || kind == "AWS::SSM::Parameter" || strings.HasPrefix(kind, "AWS::CloudFormation::")) && resource.RefersTo(versionID) {
			return id
		}
	}
	return ""
}
