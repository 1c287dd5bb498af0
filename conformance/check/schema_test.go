//go:build conformance

package check_test

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cfnhandlers/cfnhandlers/conformance/internal/tools"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
)

var update = flag.Bool("update", false, "rewrite internal/cfn/schema/types.txt")

func TestSchemaTable(t *testing.T) {
	path := tools.Path(t, "internal/cfn/schema/types.txt")
	generate := tools.Python(t, "-W", "ignore", "testdata/schemas.py")
	generate.Stdin = bytes.NewReader(tools.Output(t, tools.Node(t, "testdata/properties.js")))
	want := tools.Output(t, generate)
	if *update {
		must(t, os.WriteFile(path, want, 0o644))
	}
	got, err := os.ReadFile(path)
	must(t, err)
	if diff := cmp.Diff(string(want), string(got)); diff != "" {
		t.Errorf("the table differs from cfn-lint's schemas and CDK's; run this test with -update:\n%s", diff)
	}
}

// The lists are read here apart from the generator, which leaves out a type that has no schema.
func TestStatefulTypesHoldData(t *testing.T) {
	for name, list := range map[string]*exec.Cmd{
		"cfn-lint": tools.Python(t, "-W", "ignore", "-c", `from cfnlint.data import AdditionalSpecs
from cfnlint.helpers import load_resource
print(*load_resource(AdditionalSpecs, "StatefulResources.json")["ResourceTypes"])`),
		"CDK": tools.Node(t, "-p", `require("@aws-cdk/aws-service-spec").loadAwsServiceSpecSync().all("resource")
			.filter((type) => type.isStateful).map((type) => type.cloudFormationType).join(" ")`),
	} {
		stateful := strings.Fields(string(tools.Output(t, list)))
		if !slices.Contains(stateful, "AWS::S3::Bucket") {
			t.Errorf("%s's list lacks even buckets: %q", name, stateful)
		}
		for _, resourceType := range stateful {
			if !schema.HoldsData(resourceType) {
				t.Errorf("%s lists %s as stateful, and HoldsData denies it", name, resourceType)
			}
		}
	}
}

func TestDeleteCommandsFitTheServicesModels(t *testing.T) {
	check := tools.Python(t, "-W", "ignore", "testdata/commands.py")
	check.Stdin = strings.NewReader(strings.Join(slices.Collect(maps.Values(schema.DeleteCommands)), "\n"))
	if got, want := string(tools.Output(t, check)), fmt.Sprintln(len(schema.DeleteCommands), "commands fit"); got != want {
		t.Error(got)
	}
}
