//go:build conformance

package check_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/conformance/internal/tools"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// TestEditsOfNativeResources changes each property of each type that CDK knows.
func TestEditsOfNativeResources(t *testing.T) {
	var types map[string]struct{ Replaces map[string]string }
	must(t, json.Unmarshal(tools.Output(t, tools.Node(t, "testdata/properties.js")), &types))
	cdk := startDiffer(t)
	var total tally
	for _, name := range slices.Sorted(maps.Keys(types)) {
		if !strings.HasPrefix(name, "AWS::") || strings.HasPrefix(name, "AWS::Serverless::") || len(types[name].Replaces) == 0 {
			continue
		}
		keys := slices.Sorted(maps.Keys(types[name].Replaces))
		// Each resource has all properties, and is named after the one that gets the value.
		with := func(value string) *template.Node {
			root := template.NewMap()
			for _, edited := range keys {
				properties := root.Ensure("Resources", edited).Set("Type", template.NewString(name)).Ensure("Properties")
				for _, key := range keys {
					properties.Set(key, template.NewString("s3://other"))
				}
				properties.Set(edited, template.NewString("s3://"+value))
				root.Ensure("Outputs").Set(edited, outputOf(edited))
			}
			return root
		}
		before, after := with("one"), with("two")
		got, want := foreseen(t, before, after), cdk.fates(t, before, after)
		for _, key := range keys {
			total.add(t, name+"."+key, got[key], want[key])
		}
	}
	t.Logf("%+v", total)
	if total.changes < 3000 || total.needlessDoubts*4 > total.answers {
		t.Errorf("too few changes, or too many doubts: %+v", total)
	}
}
