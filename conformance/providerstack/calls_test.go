//go:build conformance

package providerstack_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/cfnhandlers/cfnhandlers/conformance/internal/iamjudge"
	"github.com/cfnhandlers/cfnhandlers/conformance/internal/tools"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// needsOfTheTests runs the handlers' tests, which report each permission that a handler needed.
// Their short form is enough for as long as it uses every action that the roles allow, which is checked below.
func needsOfTheTests(t *testing.T) map[testbed.Need]bool {
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "go", "test", "-short", "-count=1", "-timeout=25m", "./handlers/...", "./e2e/...", "./examples/...")
	cmd.Dir, cmd.Env = tools.Path(t, "."), append(os.Environ(), "CFNH_CALLS_DIR="+dir)
	tools.Output(t, cmd)

	reports, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	needs := map[testbed.Need]bool{}
	for _, report := range reports {
		text, err := os.ReadFile(filepath.Join(dir, report.Name()))
		if err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(text) {
			var need testbed.Need
			if err := json.Unmarshal(line, &need); err != nil {
				t.Fatal(err)
			}
			need.Resource = typical(need.Resource)
			needs[need] = true
		}
	}
	return needs
}

var (
	parameterName = regexp.MustCompile(`:parameter/[^:]+`)
	versionNumber = regexp.MustCompile(`:\d+$`)
)

// typical gives every parameter a name that CDK would, and every version one number.
// The tests use thousands of each, and any path. Which names a role reaches is judged in scopes_test.go.
func typical(resource string) string {
	resource = parameterName.ReplaceAllString(resource, ":parameter/cdk/exports/consumer/name")
	return versionNumber.ReplaceAllString(resource, ":1")
}

func TestRolesAllowWhatTheHandlersCall(t *testing.T) {
	needs := needsOfTheTests(t)
	t.Run("the provider stack's, and little else", func(t *testing.T) { judgeProviderStack(t, needs) })
	t.Run("those that adopt writes", func(t *testing.T) { judgeAdoptedRoles(t, needs) })
}

// farRegion is one that no handler's test uses.
const farRegion = "ap-south-1"

// providerRegion says where to put a provider to judge a need: as far away as the handler could be.
func providerRegion(need testbed.Need) string {
	// Only the export handlers ask about a stack other than the one that sent the request.
	readsHolders := need.Handler == catalogue.ExportWriter || need.Handler == catalogue.ExportReader
	switch {
	case need.Action == "cloudformation:DescribeStacks" && !readsHolders,
		need.Action == "cloudformation:GetTemplate" && !readsHolders,
		need.Action == "cloudformation:DescribeStackEvents",
		need.Action == "lambda:InvokeFunction",
		strings.HasPrefix(need.Action, "eks:"):
		return regionOf(need.Resource)
	default:
		return farRegion
	}
}

func regionOf(resource string) string {
	parsed, _ := arn.Parse(resource) // "*" has no parts
	return cmp.Or(parsed.Region, testbed.East)
}

func judgeProviderStack(t *testing.T, needs map[testbed.Need]bool) {
	s := deployed(t, map[string]string{
		"ClusterNames": "prod,staging", "FunctionNames": "app*",
		"AssumableRoleArns": awssim.ARN("iam", "", "role/eks-admin"), "PodExecutionRoleArns": awssim.ARN("iam", "", "role/pods"),
		"KmsKeyArns": awssim.ARN("kms", "us-east-1", "key/1"),
	})
	judge := iamjudge.Start(t)
	text, err := os.ReadFile(templateFile)
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(string(text), "\n")

	for _, handler := range catalogue.Functions() {
		used := map[string]bool{}
		for need := range needs {
			if need.Handler != handler.Name {
				continue
			}
			used[need.Action] = true
			// The test bed's functions are named after their folders.
			resource := strings.Replace(need.Resource, ":function:"+handler.Name, ":function:cfnhandlers-"+handler.LogicalID, 1)
			s.region = providerRegion(need)
			if !s.allows(judge, handler.LogicalID, need.Action, resource) {
				t.Errorf("%s needs %s on %s, which its role doesn't allow", handler.LogicalID, need.Action, resource)
			}
		}
		s.role(handler.LogicalID).Get("Policies").Walk(func(statement *template.Node) {
			for _, action := range statement.Get("Action").List() {
				if !used[action.Str()] && !strings.Contains(lines[action.Line-1], " # ") {
					t.Errorf("template.yaml:%d: no test sees %s use %s; remove it, or say why in a comment on that line", action.Line, handler.LogicalID, action.Str())
				}
			}
		})
	}
}
