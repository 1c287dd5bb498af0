//go:build conformance

package conformance_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/conformance/internal/realsam"
	"github.com/cfnhandlers/cfnhandlers/conformance/internal/tools"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/lambdaproc"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
)

// providedAccount runs the zips' binaries as the provider stack in both regions, behind SAM's own translator.
func providedAccount(t *testing.T) *stackdriver.Driver {
	cloud, endpoint, stop := lambdaproc.Serve(awssim.Options{})
	t.Cleanup(stop)
	for _, region := range []string{east, west} {
		lambdaproc.Provide(cloud, region, func(handler string) awssim.Runner {
			return lambdaproc.Program{Command: []string{bootstraps[handler]}, Endpoint: endpoint}.Run
		})
	}
	return &stackdriver.Driver{Cloud: cloud, Transforms: realsam.Transforms(t)}
}

func TestTheMacrosSampleEventUnderTheRuntimeInterfaceEmulator(t *testing.T) {
	t.Parallel()
	emulator := tools.Emulator(t, bootstraps[catalogue.VersionMacro], "AWS_SAM_LOCAL=true")
	event := must(os.ReadFile(tools.Path(t, "events/versionmacro/transform.json")))(t)
	resp, err := http.Post(emulator, "application/json", bytes.NewReader(event))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = resp.Body.Close() }()
	reply := must(template.ParseJSON(must(io.ReadAll(resp.Body))(t)))(t)
	fragment := reply.Get("fragment").JSON()
	if reply.Get("status").Str() != "success" || !bytes.Contains(fragment, []byte(catalogue.LambdaVersionType)) {
		t.Fatalf("the reply is %s", reply.JSON())
	}
	file := filepath.Join(t.TempDir(), "processed.json")
	if err := os.WriteFile(file, fragment, 0o644); err != nil {
		t.Fatal(err)
	}
	if findings := cfnLint(t, file); findings != "" {
		t.Errorf("cfn-lint finds in the macro's output:\n%s", findings)
	}
}

func TestTheSAMExampleMovesOverAndBackBehindSAMsOwnTranslator(t *testing.T) {
	t.Parallel()
	driver := providedAccount(t)
	converted := string(must(os.ReadFile(tools.Path(t, "examples/lambda-sam-codedeploy.yaml")))(t))
	native := strings.Replace(converted, ", cfnhandlers-Versions]", "]", 1)
	newCode := strings.Replace(converted, `"ok"`, `"better"`, 1)
	// SAM would publish for this, and Lambda would find nothing new.
	explicitDefault := strings.Replace(converted, "      AutoPublishAlias:", "      MemorySize: 128\n      AutoPublishAlias:", 1)

	for _, step := range []struct {
		change, text, timeout string
		// want is the alias's version, and that version's timeout.
		want string
	}{
		{"none", native, "10", "1 10"},
		{"a parameter, without the macro", native, "20", "1 10"},
		{"moving over", converted, "20", "2 20"},
		{"a parameter", converted, "30", "3 30"},
		{"a default spelled out", explicitDefault, "30", "3 30"},
		{"new code", newCode, "30", "4 30"},
		{"a revert", converted, "30", "3 30"},
		{"moving back", native, "30", "5 30"},
	} {
		in := stackdriver.Deployment{Name: "app", Region: east, Template: []byte(step.text), Parameters: map[string]string{"TimeoutSeconds": step.timeout}}
		outcome := must(driver.Deploy(withinMinutes(t), in))(t)
		if outcome.Failures() != "" || len(outcome.Dangling) > 0 {
			t.Fatalf("after %s, the stack is %s: %s %v", step.change, outcome.Status, outcome.Failures(), outcome.Dangling)
		}
		function := driver.Cloud.Function(east, "app-api")
		live := function.Version(function.Aliases["live"][0])
		if got := fmt.Sprint(live.Number, live.Config["Timeout"]); got != step.want {
			t.Errorf("after %s, the alias has the version and timeout %s, want %s", step.change, got, step.want)
		}
	}

	in := stackdriver.Deployment{Name: "app", Region: east, Template: []byte(strings.Replace(native, "Transform: [", "Transform: [cfnhandlers-Versions, ", 1))}
	if _, err := driver.Deploy(withinMinutes(t), in); err == nil || !strings.Contains(err.Error(), "list this macro after AWS::Serverless") {
		t.Errorf("with the macro first, got %v", err)
	}
}

func TestTheMacroRepointsAllThatSAMMakesOfAVersion(t *testing.T) {
	t.Parallel()
	driver := providedAccount(t)
	outcome := deployFile(t, driver, stackdriver.Deployment{Name: "app", Region: east}, tools.Path(t, "conformance/testdata/sam-hook.yaml"))
	expectStatus(t, outcome, "CREATE_COMPLETE")
	var types []string
	for _, resource := range driver.Inventory() {
		types = append(types, resource.Type)
	}
	if got := strings.Join(types, " "); strings.Count(got, catalogue.LambdaVersionType) != 2 || strings.Contains(got, "AWS::Lambda::Version") {
		t.Errorf("the stack has %s", got)
	}
	hook, _ := driver.Cloud.Function(east, "hook").Version(1).Config["Environment"].(*template.Node)
	if want := awssim.ARN("lambda", east, "function:api:1"); hook.Get("Variables", "NEW_VERSION").Str() != want || outcome.Outputs["Version"] != want {
		t.Errorf("the hook has %s, and the outputs are %v", hook.JSON(), outcome.Outputs)
	}
}

// What the macro goes by, to tell SAM's versions from hand-written ones, has to be what SAM really writes.
func TestWhichOfSAMsVersionsFollowAndArePruned(t *testing.T) {
	t.Parallel()
	driver := providedAccount(t)
	const text = `
Transform: [AWS::Serverless-2016-10-31, cfnhandlers-Versions]
Metadata: {cfnhandlers: {KeepVersions: 1}}
Globals: {Function: {Runtime: python3.13, Handler: index.handler}}
Resources:
  Digest:
    Type: AWS::Serverless::Function
    Properties: {FunctionName: digest, InlineCode: CODE, AutoPublishAlias: my-live, AutoPublishCodeSha256: CODE}
  Kept:
    Type: AWS::Serverless::Function
    UpdateReplacePolicy: Retain
    Properties: {FunctionName: kept, InlineCode: CODE, AutoPublishAlias: live}
`
	for _, code := range []string{"first", "second", "third"} {
		in := stackdriver.Deployment{Name: "app", Region: east, Template: []byte(strings.ReplaceAll(text, "CODE", code))}
		if outcome := must(driver.Deploy(withinMinutes(t), in))(t); outcome.Failures() != "" {
			t.Fatal(outcome.Failures())
		}
	}
	if got := fmt.Sprint(driver.Cloud.VersionNumbers(east, "digest"), driver.Cloud.VersionNumbers(east, "kept")); got != "[2 3] [1 2 3]" {
		t.Errorf("the functions have the versions %s", got)
	}
}
