// These tests run the Makefile with stand-ins for Go and SAM, which build and deploy nothing.
package scripts_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// versions maps each tool that is installed to what it reports as its version.
type versions map[string]string

var current = versions{"go": "go version go1.26.8 linux/amd64", "sam": "SAM CLI, version 1.164.0"}

type result struct {
	failed bool
	output string
	// calls has a line for each use of a tool, other than for its version or settings.
	calls []string
}

// standIn answers for its version, records every other call, and leaves the rest to a script of testdata.
const standIn = `#!/bin/sh
case $1 in
*version) echo '%s'; exit ;;
env) exit ;;
esac
echo "CGO_ENABLED=$CGO_ENABLED ${0##*/} $*" >>"$CALLS"
. "$TESTDATA/${0##*/}.sh"
`

// copyCheckout copies what make reads. That leaves a developer's own samconfig behind,
// and tells Go's test cache which files the results depend on.
func copyCheckout(t *testing.T) string {
	t.Helper()
	checkout := t.TempDir()
	err := os.CopyFS(filepath.Join(checkout, "scripts"), os.DirFS("."))
	for _, name := range []string{"Makefile", "template.yaml"} {
		text, readErr := os.ReadFile(filepath.Join("..", name))
		err = errors.Join(err, readErr, os.WriteFile(filepath.Join(checkout, name), text, 0o644))
	}
	if err != nil {
		t.Fatal(err)
	}
	return checkout
}

func runMake(t *testing.T, installed versions, args ...string) result {
	t.Helper()
	return runMakeIn(t, copyCheckout(t), installed, args...)
}

func runMakeIn(t *testing.T, dir string, installed versions, args ...string) result {
	t.Helper()
	testdata, err := filepath.Abs("testdata")
	if err != nil {
		t.Fatal(err)
	}
	bin := t.TempDir()
	for _, name := range []string{"make", "awk", "grep", "sed", "sort", "head", "printenv"} {
		path, err := exec.LookPath(name)
		if err == nil {
			err = os.Symlink(path, filepath.Join(bin, name))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	for name, version := range installed {
		if err := os.WriteFile(filepath.Join(bin, name), fmt.Appendf(nil, standIn, version), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	record := filepath.Join(bin, "calls")
	cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "make"), args...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + bin, "CALLS=" + record, "TESTDATA=" + testdata, "PROFILE_REGION=eu-central-1"}
	output, err := cmd.CombinedOutput()
	calls, _ := os.ReadFile(record) // it doesn't exist if there were none
	return result{err != nil, string(output), slices.Collect(strings.Lines(string(calls)))}
}

func TestDeployGivesBuildAndDeployOneArchitecture(t *testing.T) {
	for arch, args := range map[string][]string{"arm64": {"deploy"}, "x86_64": {"deploy", "ARCH=x86_64"}} {
		r := runMake(t, current, args...)
		if r.failed || len(r.calls) != 3 || !strings.HasPrefix(r.calls[1], "CGO_ENABLED=0 sam build ") || !strings.Contains(r.calls[2], " sam deploy ") {
			t.Fatalf("make %v gave %+v, want a static build and then a deploy", args, r)
		}
		for _, call := range r.calls[1:] {
			if !strings.HasSuffix(call, " --parameter-overrides Architecture="+arch+"\n") {
				t.Errorf("want Architecture=%s and no other parameter in: %s", arch, call)
			}
		}
	}
}

func TestDeployPassesTheParametersThatAreGiven(t *testing.T) {
	r := runMake(t, current, "deploy", "STACK=providers", "AWS_REGION=eu-west-1",
		"ClusterNames=prod, staging ", "FunctionNames=*", "AssumableRoleArns=", "EnableExportReader=false", "LogRetentionDays=7")
	want := `--stack-name providers --region eu-west-1 --resolve-s3 --capabilities CAPABILITY_IAM --no-fail-on-empty-changeset --no-confirm-changeset ` +
		`--parameter-overrides Architecture=arm64 FunctionNames="*" ClusterNames="prod,staging" AssumableRoleArns="" EnableExportReader="false" LogRetentionDays="7"` + "\n"
	if r.failed || len(r.calls) != 3 || !strings.HasSuffix(r.calls[2], want) {
		t.Errorf("got %+v, want the deploy to end in %s", r, want)
	}
}

func TestDeploySaysWhereItGoesAndGoesThere(t *testing.T) {
	for want, args := range map[string][]string{
		"us-east-1":    {"AWS_REGION=us-east-1"},
		"us-west-2":    {"AWS_REGION=us-west-2", "AWS_DEFAULT_REGION=eu-west-1", "AWS_PROFILE=prod", "AWS_DEFAULT_PROFILE=test"},
		"eu-west-1":    {"AWS_DEFAULT_REGION=eu-west-1"},
		"eu-central-1": nil,
	} {
		profile := "default"
		if slices.Contains(args, "AWS_PROFILE=prod") {
			profile = "prod"
		}
		r := runMake(t, current, append([]string{"deploy"}, args...)...)
		if r.failed || !strings.HasPrefix(r.output, "Deploying the stack cfnhandlers to region "+want+" of account 123456789012.\n") ||
			!strings.HasSuffix(r.output, "Deployed to "+want+" as "+profile+"\n") {
			t.Errorf("make deploy %v gave %+v, want it in %s", args, r, want)
		}
	}
}

func TestDeployStopsWhereNoRegionIsConfigured(t *testing.T) {
	if r := runMake(t, current, "deploy", "PROFILE_REGION="); !r.failed || len(r.calls) != 1 || !strings.Contains(r.output, "the region is not known; nothing was deployed") {
		t.Errorf("got %+v", r)
	}
}

func checkoutWith(t *testing.T, file, text string) string {
	t.Helper()
	checkout := copyCheckout(t)
	if err := os.WriteFile(filepath.Join(checkout, file), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return checkout
}

func TestDeployLeavesThePlaceToSAMsOwnSettings(t *testing.T) {
	const toml, yaml = "[default.deploy.parameters]\r\n", "default:\n  deploy:\n    parameters:\n      "
	for _, c := range []struct{ file, text string }{
		{"samconfig.toml", toml + `profile = "prod"`},
		{"samconfig.toml", toml + "\t\"profile\"='prod'"},
		{"samconfig.toml", `default.global.parameters.profile = "prod"`},
		{"samconfig.yaml", yaml + "profile: prod"},
		{"samconfig.yml", yaml + "{region: eu-west-1}"},
		{"samconfig.toml", toml + `region = "eu-west-1"`},
	} {
		r := runMakeIn(t, checkoutWith(t, c.file, c.text), current, "deploy")
		if r.failed || strings.Contains(strings.Join(r.calls, ""), "--region") || !strings.Contains(r.output, "your samconfig file leads to") {
			t.Errorf("with %q in %s, got %+v", c.text, c.file, r)
		}
	}
}

func TestAGivenRegionOverridesSAMsOwnSettings(t *testing.T) {
	for settings, want := range map[string]string{
		"# profile = \"prod\"\nsigning_profiles = \"a=b\"\nregion = \"eu-west-1\"\n": "region us-west-2 of account",
		`profile = "prod"`: "region us-west-2 of the account of the profile",
	} {
		r := runMakeIn(t, checkoutWith(t, "samconfig.toml", settings), current, "deploy", "AWS_REGION=us-west-2")
		if r.failed || !strings.Contains(r.output, want) || !strings.Contains(r.output, "Deployed to us-west-2") {
			t.Errorf("with %q, got %+v", settings, r)
		}
	}
}

func TestBadInputAndMissingToolsStopBeforeAnyWork(t *testing.T) {
	for _, c := range []struct {
		installed versions
		args      []string
		want      string
	}{
		{nil, []string{"demo"}, `Go 1.26 or later is needed and "go" is not on PATH`},
		{versions{"go": "go version go1.9.7 linux/amd64"}, []string{"build"}, `Go 1.26 or later is needed and "go version" gives 1.9`},
		{current, []string{"test-race"}, "A C compiler"},
		{current, []string{"bench"}, `"node" is not on PATH`},
		{versions{"go": current["go"]}, []string{"deploy"}, `"sam" is not on PATH`},
		{versions{"go": current["go"], "sam": "SAM CLI, version 1.99.0"}, []string{"deploy"}, `"sam --version" gives 1.99`},
		{current, []string{"build", "ARCH=amd64"}, `ARCH must be arm64 or x86_64, not "amd64"`},
		{current, []string{"deploy", "ARCH="}, "ARCH must be arm64 or x86_64"},
		{current, []string{"deploy", "STACK=my_stack"}, "STACK must start with a letter"},
		{current, []string{"deploy", "STACK=" + strings.Repeat("a", 48)}, "at most 47 characters"},
		{current, []string{"deploy", "ClusterName=prod"}, "ClusterName is none of ARCH STACK ParameterPrefixes"},
		{current, []string{"deploy", "Architecture=x86_64"}, "Architecture is none of ARCH"},
		{current, []string{"deploy", "ClusterNames=prod staging"}, "with commas between values"},
		{current, []string{"deploy", `ClusterNames=a" OnInUse="Warn`}, "ClusterNames may hold only"},
		{current, []string{"deploy", "ParameterPrefixes="}, "ParameterPrefixes can't be empty"},
	} {
		r := runMake(t, c.installed, c.args...)
		if first, _, _ := strings.Cut(r.output, "\n"); !r.failed || len(r.calls) > 0 || !strings.Contains(first, c.want) {
			t.Errorf("make %v gave %+v, want it to stop at once with %q", c.args, r, c.want)
		}
	}
}

func TestHelpListsEveryTargetWithoutAnyTool(t *testing.T) {
	makefile, err := os.ReadFile("../Makefile")
	if err != nil {
		t.Fatal(err)
	}
	help := runMake(t, nil).output
	for _, target := range strings.Fields(string(regexp.MustCompile(`\.PHONY:(.+)`).FindSubmatch(makefile)[1])) {
		if !strings.Contains(help, "make "+target+" ") {
			t.Errorf("%s is missing from:\n%s", target, help)
		}
	}
}
