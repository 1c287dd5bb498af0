//go:build conformance

// These tests hold the imitations that the quick tests use against the real aws-cdk-lib and SAM translator.
package imitations_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cfnhandlers/cfnhandlers/conformance/internal/realsam"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/templatefile"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/fakesam"
)

// identities lists what decides which resources a deploy replaces, keeps and imports.
// The imitation has no deployments of APIs, and its permissions only carry an event's properties.
func identities(root *template.Node) (lines []string) {
	for logicalID, r := range root.Get("Resources").All() {
		if kind := r.Get("Type").Str(); kind != "AWS::Lambda::Permission" && kind != "AWS::ApiGateway::Deployment" {
			lines = append(lines, strings.Join([]string{logicalID, kind, r.Get("Condition").Str(), r.Get("DeletionPolicy").Str(), r.Get("UpdateReplacePolicy").Str()}, " "))
		}
	}
	for key, output := range root.Get("Outputs").All() {
		lines = append(lines, key+" "+string(output.JSON()))
	}
	root.Walk(func(n *template.Node) {
		if name := n.Get("Fn::ImportValue"); name != nil {
			lines = append(lines, "imports "+name.Str())
		}
	})
	slices.Sort(lines)
	return slices.Compact(lines)
}

func TestFakeSAMMakesWhatTheTranslatorMakes(t *testing.T) {
	text, err := os.ReadFile("testdata/sam.yaml")
	if err != nil {
		t.Fatal(err)
	}
	root, err := templatefile.Parse("sam.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	parameters, _ := template.ParseJSON([]byte(`{"Release": "r1", "Stage": "blue-1_a", "AWS::Region": "eu-west-1"}`))
	translated, err := realsam.Transforms(t)["AWS::Serverless-2016-10-31"](root, parameters)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(identities(translated), identities(fakesam.Translate(root, parameters))); diff != "" {
		t.Errorf("-translator +imitation:\n%s", diff)
	}
}
