//go:build conformance

// These tests follow docs/sam.md with the real AWS CLI, and SAM's real translator behind the sandbox.
// The sandbox fails a test if a live stack ever names a deleted resource.
package samguide_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cfnhandlers/cfnhandlers/conformance/internal/realsam"
	"github.com/cfnhandlers/cfnhandlers/conformance/internal/sandbox"
	"github.com/cfnhandlers/cfnhandlers/conformance/internal/tools"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/templatefile"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
)

var samFolder = flag.String("sam", "", "the folder that holds the SAM CLI, to follow the guide with that")

func TestMain(m *testing.M) { sandbox.Main(m) }

// user has a copy of examples/sam, and an account.
type user struct {
	*sandbox.Sandbox
	t   *testing.T
	dir string
}

func newUser(t *testing.T) *user {
	t.Parallel()
	u := &user{Sandbox: sandbox.Start(t, awssim.Options{}), t: t, dir: t.TempDir()}
	u.Driver.Transforms = realsam.Transforms(t)
	u.check(os.CopyFS(u.dir, os.DirFS(tools.Path(t, "examples/sam"))))
	return u
}

func (u *user) check(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}

// blocks returns the guide's fenced blocks in a language.
func (u *user) blocks(language string) (found []string) {
	page, err := os.ReadFile(tools.Path(u.t, "docs/sam.md"))
	u.check(err)
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(string(page), -1) {
		found = append(found, match[1])
	}
	return found
}

// run returns what cfnh printed. Every command must succeed, and nothing may fail in a stack, not even in a clean-up.
func (u *user) run(folder, script string) string {
	u.t.Helper()
	said := filepath.Join(u.t.TempDir(), "said")
	cmd := exec.CommandContext(u.t.Context(), "sh", "-e", "-c", `cfnh() { command cfnh "$@" >>"$SAID"; }`+"\n"+script)
	path := slices.DeleteFunc([]string{sandbox.Release(u.t), *samFolder, tools.AWSFolder(u.t), os.Getenv("PATH")}, func(dir string) bool { return dir == "" })
	cmd.Dir = filepath.Join(u.dir, folder)
	cmd.Env = append(u.Env(), "HOME="+u.t.TempDir(), "PATH="+strings.Join(path, ":"), "BUCKET=artifacts", "SAID="+said)
	output, err := cmd.CombinedOutput()
	text, _ := os.ReadFile(said)
	if err != nil {
		u.t.Fatalf("%s\n%v:\n%s%s", script, err, text, output)
	}
	for _, outcome := range u.Outcomes() {
		if outcome.Failures() != "" {
			u.t.Fatalf("%s is %s:\n%s", outcome.StackID, outcome.Status, outcome.Failures())
		}
	}
	return string(text)
}

// edit makes the changes of one of the guide's diffs.
func (u *user) edit(diff string) {
	u.t.Helper()
	for _, hunk := range strings.Split("\n"+diff, "\n--- ")[1:] {
		name, lines, _ := strings.Cut(hunk, "\n")
		sides := map[byte]string{}
		for line := range strings.SplitSeq(strings.TrimSpace(lines), "\n") {
			sides[line[0]] += line[1:] + "\n"
		}
		name = filepath.Join(u.dir, name)
		text, err := os.ReadFile(name)
		u.check(err)
		if strings.Count(string(text), sides['-']) != 1 {
			u.t.Fatalf("%s doesn't have %q once", name, sides['-'])
		}
		u.check(os.WriteFile(name, []byte(strings.Replace(string(text), sides['-'], sides['+'], 1)), 0o644))
	}
}

// live returns the live resources of a type, oldest first.
func (u *user) live(resourceType string) []stackdriver.Resource {
	return slices.DeleteFunc(u.Driver.Inventory(), func(r stackdriver.Resource) bool { return r.State != stackdriver.Live || r.Type != resourceType })
}

func (u *user) expectLayer(version string) {
	u.t.Helper()
	layers := u.live("AWS::Lambda::Function")[0].Properties.Get("Layers").Strings()
	if len(layers) != 1 || !strings.HasSuffix(layers[0], ":"+version) {
		u.t.Fatalf("the function has the layers %q, want version %s", layers, version)
	}
}

// expectAsWritten checks that the last round deployed the packaged templates, with nothing added.
func (u *user) expectAsWritten(source, deployed string) {
	u.t.Helper()
	want, err := templatefile.Load(filepath.Join(u.dir, source))
	u.check(err)
	got, err := templatefile.Load(filepath.Join(u.dir, deployed))
	u.check(err)
	if !got.Equal(want) {
		u.t.Errorf("%s is\n%s\nwant\n%s", deployed, got.JSON(), want.JSON())
	}
}

func TestTheGuideWordForWord(t *testing.T) {
	u := newUser(t)
	script, edits, outputs := u.blocks("sh")[1], u.blocks("diff"), u.blocks("text")
	if *samFolder != "" {
		script = u.blocks("sh")[0]
	}
	round := func() {
		t.Helper()
		if diff := cmp.Diff(outputs[0], u.run(".", script)); diff != "" {
			t.Errorf("the guide shows other output (-guide +cfnh):\n%s", diff)
		}
		outputs = outputs[1:]
	}
	round()
	u.expectLayer("1")
	queue := u.live("AWS::SQS::Queue")[0].PhysicalID

	u.edit(edits[0])
	round()
	u.expectLayer("2")

	u.edit(edits[1])
	round()
	if variables := u.live("AWS::Lambda::Function")[0].Properties.Get("Environment", "Variables"); variables.Get("ALERTS") != nil || len(u.live("AWS::SNS::Topic")) != 1 {
		t.Errorf("the function has %s, and there are %d topics; want it to have let go of one that is still there", variables.JSON(), len(u.live("AWS::SNS::Topic")))
	}

	u.edit(edits[2])
	round()
	if got := u.live("AWS::Lambda::Function")[0].Properties.Get("Environment", "Variables", "JOBS").Str(); got != queue || len(u.live("AWS::SNS::Topic")) != 0 {
		t.Errorf("the function has the queue %s, want %s, and there are %d topics, want none", got, queue, len(u.live("AWS::SNS::Topic")))
	}

	round()
	u.expectLayer("2")
	for _, stack := range []string{"shared", "app"} {
		u.expectAsWritten(stack+"/packaged.yaml", "build/"+stack+"/packaged.yaml")
	}
}

// After the layer has changed, each pipeline runs until nothing is left to tidy.
func TestTwoRepositories(t *testing.T) {
	t.Parallel()
	for name, order := range map[string][]string{"the producer first": {"shared", "app"}, "the consumer first": {"app", "shared"}} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			pack := func(stack string) {
				u.run(stack, `aws cloudformation package --template-file template.yaml --s3-bucket "$BUCKET" --output-template-file packaged.yaml`)
			}
			pipeline := func(stack string) string {
				return u.run(stack, u.blocks("sh")[2]+
					"aws cloudformation deploy --template-file build/packaged.yaml --capabilities CAPABILITY_IAM --stack-name orders-"+stack)
			}
			for _, stack := range []string{"shared", "app"} {
				pack(stack)
				pipeline(stack)
			}
			u.edit(u.blocks("diff")[0])
			pack("shared")

			if order[0] == "app" {
				pipeline("app")
			}
			if said := pipeline("shared"); !strings.Contains(said, "orders-app") {
				t.Errorf("the producer's run doesn't say which stack to deploy:\n%s", said)
			}
			u.expectLayer("1")
			if order[0] == "app" {
				// The producer runs again before the consumer has moved.
				pipeline("shared")
			}
			pipeline("app")
			u.expectLayer("2")

			for _, stack := range []string{"shared", "app", "shared", "app"} {
				pipeline(stack)
				u.expectLayer("2")
			}
			for _, stack := range order {
				u.expectAsWritten(stack+"/packaged.yaml", stack+"/build/packaged.yaml")
			}
		})
	}
}
