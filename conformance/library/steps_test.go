//go:build conformance

package library_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/cfnhandlers/cfnhandlers/conformance/internal/sandbox"
	"github.com/cfnhandlers/cfnhandlers/conformance/internal/tools"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

const example = "examples/resources/password"

func TestMain(m *testing.M) { sandbox.Main(m) }

// project is a newcomer's folder, beside the checkout.
type project struct {
	t   *testing.T
	dir string
	env []string
}

func newProject(t *testing.T, account *sandbox.Sandbox) project {
	parent := t.TempDir()
	p := project{t: t, dir: filepath.Join(parent, "password")}
	if err := os.Mkdir(p.dir, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(tools.Path(t, "."), filepath.Join(parent, "cfnhandlers")); err != nil {
		t.Fatal(err)
	}
	// Go keeps its caches, and takes modules from there alone.
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOFLAGS", "CGO_ENABLED"} {
		value := tools.Output(t, exec.CommandContext(t.Context(), "go", "env", name))
		p.env = append(p.env, name+"="+strings.TrimSpace(string(value)))
	}
	p.env = append(p.env, "GOPROXY=off", "GOSUMDB=off", "HOME="+t.TempDir(), "PATH="+tools.AWSFolder(t)+":"+os.Getenv("PATH"))
	p.env = append(p.env, account.Env()...)
	return p
}

func (p project) command(script string) *exec.Cmd {
	// The function has to run on this machine.
	script = strings.ReplaceAll(script, "GOOS=linux GOARCH=arm64", "GOOS="+runtime.GOOS+" GOARCH="+runtime.GOARCH)
	cmd := exec.CommandContext(p.t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

// run shows the script's output only if it fails.
func (p project) run(script string) {
	p.t.Helper()
	if output, err := p.command(script).CombinedOutput(); err != nil {
		p.t.Fatalf("%s\n%v:\n%s", script, err, output)
	}
}

func (p project) save(name, text string) {
	if err := os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o644); err != nil {
		p.t.Fatal(err)
	}
}

func TestThePagesStepsEndInADeployedResource(t *testing.T) {
	account := sandbox.Start(t, awssim.Options{})
	p := newProject(t, account)
	for _, b := range pageBlocks(t, tutorial) {
		if b.language == "sh" {
			p.run(b.text)
		}
	}

	outcomes := account.Outcomes()
	if len(outcomes) != 1 || outcomes[0].Status != "CREATE_COMPLETE" || outcomes[0].Outputs["ParameterName"] != "/passwords/db" {
		t.Fatalf("got %+v", outcomes)
	}
	store, password := ssm.NewFromConfig(account.Cloud.Config("us-east-1")), &ssm.GetParameterInput{Name: new("/passwords/db")}
	if got, err := store.GetParameter(t.Context(), password); err != nil || got.Parameter.Type != types.ParameterTypeSecureString {
		t.Fatalf("got %+v and error %v, want a SecureString", got, err)
	}

	p.run("aws cloudformation delete-stack --stack-name passwords")
	outcomes = account.Outcomes()
	if _, err := store.GetParameter(t.Context(), password); err == nil || len(outcomes) != 1 || outcomes[0].Status != "DELETE_COMPLETE" {
		t.Errorf("after deleting the stack: %+v, and reading the parameter gave error %v", outcomes, err)
	}
	if len(account.Allowed()) == 0 || len(account.Denied()) > 0 {
		t.Errorf("the role allowed %v, and denied %v", account.Allowed(), account.Denied())
	}

	// The page invites this mistake, and quotes what the test then says.
	const message = `the second stack removed or changed ["/passwords/db"], which belongs to the first`
	p.save("main.go", strings.Replace(readFile(t, p.dir, "main.go"), "owner != cmp.Or(req.FailedCreate, req.PhysicalID)", `cmp.Or(owner) == ""`, 1))
	output, err := p.command("go test .").CombinedOutput()
	if err == nil || !strings.Contains(string(output), message) || !strings.Contains(readFile(t, checkout, tutorial), message) {
		t.Errorf("got error %v, and want %q on the page and in:\n%s", err, message, output)
	}
}

func TestTheTemplatePassesCfnLint(t *testing.T) {
	findings := tools.Output(t, tools.Python(t, tools.Path(t, "conformance/testdata/lint.py"), "us-east-1", tools.Path(t, example+"/template.yaml")))
	for finding := range strings.Lines(string(findings)) {
		// W3002 says that a local Code needs "aws cloudformation package", which the page runs.
		if !strings.Contains(finding, " W3002 ") {
			t.Error(finding)
		}
	}
}
