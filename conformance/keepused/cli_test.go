//go:build conformance

package keepused_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/conformance/internal/sandbox"
	"github.com/cfnhandlers/cfnhandlers/conformance/internal/tools"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/cdkcli"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
)

// workspace is a project's folder, whose cdk.out lasts from one command to the next.
type workspace struct {
	*sandbox.Sandbox
	t   *testing.T
	dir string
	env []string
}

func newWorkspace(t *testing.T) *workspace {
	t.Parallel()
	return &workspace{Sandbox: sandbox.Start(t, awssim.Options{}), t: t, dir: t.TempDir()}
}

func (w *workspace) write(name, text string) string {
	w.t.Helper()
	name = filepath.Join(w.dir, name)
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		w.t.Fatal(err)
	}
	return name
}

// edit gives the project testdata/cli.js with arguments, under adopt with a flag.
func (w *workspace) edit(flag, strength string, args ...string) {
	w.t.Helper()
	settings, err := json.Marshal(struct {
		App             string            `json:"app"`
		RequireApproval string            `json:"requireApproval"`
		Context         map[string]string `json:"context"`
	}{
		sandbox.Node(w.t, "conformance/keepused/testdata/cli.js", args...).Adopted(w.t, flag).String(),
		"never", map[string]string{"@aws-cdk/core:defaultCrossStackReferences": strength},
	})
	if err != nil {
		w.t.Fatal(err)
	}
	w.write("cdk.json", string(settings))
}

// cdk runs the real CLI, and stops the test unless it exits with the status and prints all the fragments.
func (w *workspace) cdk(line string, status int, fragments ...string) {
	w.t.Helper()
	cli := filepath.Join(tools.NodeModules(w.t), "aws-cdk", "bin", "cdk")
	cmd := tools.Node(w.t, slices.Concat([]string{cli}, strings.Fields(line), []string{"--no-notices", "--no-color"})...)
	cmd.Dir, cmd.Env = w.dir, slices.Concat(cmd.Env, w.Env(), []string{"CDK_VALIDATION=false"}, w.env)
	output, err := cmd.CombinedOutput()
	w.API.Wait()
	text := strings.Join(strings.Fields(string(output)), " ")
	if cmd.ProcessState.ExitCode() != status || slices.ContainsFunc(fragments, func(f string) bool { return !strings.Contains(text, f) }) {
		w.t.Fatalf("cdk %s ends with %v, want the status %d and %q:\n%s", line, err, status, fragments, output)
	}
}

// queues returns the logical id of each live queue, by its physical id.
func (w *workspace) queues(account string) map[string]string {
	found := map[string]string{}
	for _, r := range w.Driver.Existing(account) {
		if r.Type == "AWS::SQS::Queue" && r.State == stackdriver.Live {
			found[r.PhysicalID] = r.LogicalID
		}
	}
	return found
}

func TestCLIProfileIsUsedAndLsSpoilsNoAssembly(t *testing.T) {
	const other = "222222222222"
	w := newWorkspace(t)
	w.env = []string{"AWS_CONFIG_FILE=" + w.write("config", "[profile other]\nregion=us-east-1\naws_access_key_id="+other+"\naws_secret_access_key=test\n")}
	w.edit("--keep-used", "strong", "Jobs")
	w.cdk("deploy --all --profile other", 0)

	// The deploy goes through only if ls has read the profile's account, and kept the export.
	w.edit("--keep-used", "strong", "none")
	w.cdk("ls --profile other", 0, "producer consumer")
	w.cdk("deploy --all --app cdk.out --profile other", 0)
	if len(w.queues(other)) != 1 || len(w.queues("")) != 0 {
		t.Errorf("the profile's account has the queues %v, and the default one %v", w.queues(other), w.queues(""))
	}
}

func TestCLIDestroysAProducerOnlyWithItsConsumers(t *testing.T) {
	w := newWorkspace(t)
	w.edit("--keep-used", "weak", "Jobs")
	w.cdk("deploy --all", 0)
	w.Outcomes()
	w.cdk("destroy --force --exclusively producer", 1, "consumer (us-east-1)")
	if outcomes := w.Outcomes(); len(outcomes) > 0 {
		t.Fatalf("%s is %s", outcomes[0].StackID, outcomes[0].Status)
	}
	w.cdk("destroy --force --all", 0)
	if left := w.Driver.Existing(""); len(left) > 0 {
		t.Errorf("%s is left", left[0].LogicalID)
	}
}

func TestCLIRefactorSeesTheAppAsWritten(t *testing.T) {
	w := newWorkspace(t)
	w.edit("--keep-used", "strong", "Jobs")
	w.cdk("deploy --all", 0)
	before := w.queues("")

	w.edit("--keep-used", "strong", "Orders")
	w.cdk("refactor --unstable=refactor --force", 0, "producer/Jobs/Resource", "producer/Orders/Resource")
	for physicalID, logicalID := range w.queues("") {
		if before[physicalID] == "" || !strings.HasPrefix(logicalID, "Orders") {
			t.Errorf("the queues were %v, and are %v", before, w.queues(""))
		}
	}
	w.cdk("deploy --all --app cdk.out", 1, `This assembly was made for "cdk refactor"`)
}

func TestCLIHotswapNeverLeavesAnAliasBehind(t *testing.T) {
	w := newWorkspace(t)
	w.edit("--versions", "strong", "none", "one")
	w.cdk("deploy", 0)
	w.edit("--versions", "strong", "none", "two")
	w.cdk("deploy --hotswap", 1, "Pass --hotswap-fallback")
	w.cdk("deploy --hotswap-fallback", 0, "doing a full deployment")
	if live := w.Cloud.Function("us-east-1", "api").Aliases["live"]; !slices.Equal(live, []int{2}) {
		t.Errorf("the alias is on %v, want version 2", live)
	}
}

// No flag's value may be taken for a stack, and no stack for a flag's value.
func TestCLIFlagsAreReadAsTheCLIReadsThem(t *testing.T) {
	type flags map[string]struct{ Type, Alias json.RawMessage }
	var registry struct {
		GlobalOptions flags
		Commands      map[string]struct{ Options flags }
	}
	text, err := os.ReadFile(filepath.Join(tools.NodeModules(t), "aws-cdk", "lib", "cli", "cli-type-registry.json"))
	if err == nil {
		err = json.Unmarshal(text, &registry)
	}
	if err != nil || len(registry.Commands["deploy"].Options) == 0 {
		t.Fatalf("the CLI's list of flags can't be read: %v", err)
	}
	for _, command := range []string{"deploy", "watch", "diff", "synth", "publish-assets", "destroy", "import", "refactor"} {
		for _, options := range []flags{registry.GlobalOptions, registry.Commands[command].Options} {
			for name, flag := range options {
				spellings := []string{"--" + name}
				if alias := strings.Trim(string(flag.Alias), `"`); len(alias) == 1 {
					spellings = append(spellings, "-"+alias)
				}
				for _, spelling := range spellings {
					words := []string{"cdk", command, spelling, "value", "stack"}
					if string(flag.Type) == `"boolean"` {
						words = slices.Delete(words, 3, 4)
					}
					if c, _ := cdkcli.Parse(words, func(string) string { return "" }); !slices.Equal(c.Patterns, []string{"stack"}) {
						t.Errorf("%s selects %q", words, c.Patterns)
					}
				}
			}
		}
	}
}
