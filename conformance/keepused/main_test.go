//go:build conformance

// These tests change the references of real CDK apps under "cfnh adopt --keep-used", and deploy
// them with the real CDK CLI. The sandbox fails a test if a live stack ever names a deleted resource.
package keepused_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/conformance/internal/sandbox"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
)

const (
	latest = "aws-cdk-lib"
	east   = "us-east-1"
	west   = "us-west-2"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

// options describe testdata/app.js. What is empty is left out of it.
type options struct {
	Library string `json:"library"`
	// Consumers has each consumer's region. All of them use everything.
	Consumers map[string]string `json:"consumers"`
	// Nested puts the stacks in a stage, and their resources in nested stacks.
	Nested bool `json:"nested,omitempty"`
	// Fails makes the first consumer fail after it has updated its distribution.
	Fails  bool `json:"fails,omitempty"`
	Queues int  `json:"queues,omitempty"`
	// Domain gives each consumer a distribution with a certificate. It may have a WebACL, and a Lambda@Edge function with Code.
	Domain        string `json:"domain,omitempty"`
	CertificateID string `json:"certificateId,omitempty"`
	WebACL        string `json:"webAcl,omitempty"`
	Code          string `json:"code,omitempty"`
	// EdgeFunctionCode is for CDK's EdgeFunction construct, which makes a stack of its own.
	EdgeFunctionCode string `json:"edgeFunctionCode,omitempty"`
	// FunctionID and FunctionName are the construct id and physical name of either kind of edge function.
	FunctionID   string `json:"functionId,omitempty"`
	FunctionName string `json:"functionName,omitempty"`
	// Layer gives each consumer a function that uses it, which may have an Alias on its current version.
	Alias bool   `json:"alias,omitempty"`
	Layer string `json:"layer,omitempty"`
	Zone  bool   `json:"zone,omitempty"`
}

// project is an app, and the account that it deploys to.
type project struct {
	*sandbox.Sandbox
	t   *testing.T
	app options
	// flags are adopt's, besides --keep-used.
	flags []string
}

// start gives the app, unless it says otherwise, one consumer of native exports and one in another region.
func start(t *testing.T, app options) *project {
	t.Parallel()
	if app.Library == "" {
		app.Library = latest
	}
	if app.Consumers == nil {
		app.Consumers = map[string]string{"near": east, "far": west}
	}
	return &project{Sandbox: sandbox.Start(t, awssim.Options{NoQuotas: app.Queues > 20}), t: t, app: app}
}

func (p *project) stock() sandbox.App {
	text, err := json.Marshal(p.app)
	if err != nil {
		p.t.Fatal(err)
	}
	return sandbox.Node(p.t, "conformance/keepused/testdata/app.js", string(text))
}

func (p *project) adopted() sandbox.App { return p.stock().Adopted(p.t, p.flags...) }

func (p *project) keeping(flags ...string) sandbox.App {
	return p.stock().Adopted(p.t, slices.Concat([]string{"--keep-used"}, p.flags, flags)...)
}

// all is the argument that selects every stack. --all leaves out those in a stage.
func (p *project) all() string {
	if p.app.Nested {
		return "**"
	}
	return "--all"
}

// deploy is one ordinary deploy, in which nothing may fail, not even in a clean-up.
func (p *project) deploy(fragments ...string) {
	p.t.Helper()
	p.deployApp(p.keeping(), fragments...)
}

func (p *project) deployApp(app sandbox.App, fragments ...string) {
	p.t.Helper()
	p.Outcomes()
	p.Deploy(app, p.all()).Expect(0, fragments...)
	for _, outcome := range p.Outcomes() {
		if outcome.Failures() != "" {
			p.t.Fatalf("%s is %s:\n%s", outcome.StackID, outcome.Status, outcome.Failures())
		}
	}
}

// asTheCLIAsks has an app write the same metadata as it does for the CLI.
const asTheCLIAsks = `CDK_CONTEXT_JSON={"aws:cdk:enable-path-metadata": true, "aws:cdk:enable-asset-metadata": true, "aws:cdk:version-reporting": true}`

// change is deploy, after "cfnh check" has found no problem with what adopt makes of the app.
func (p *project) change(fragments ...string) {
	p.t.Helper()
	synthesized := p.Synth(append(sandbox.App{"env", asTheCLIAsks}, p.keeping()...)).Expect(0, fragments...)
	p.Cfnh("check", synthesized.Assembly).Expect(0)
	p.deployApp(sandbox.App{synthesized.Assembly})
}

// expectSettled checks that what is deployed is what plain adopt gives, but for the record of what was retained.
func (p *project) expectSettled() {
	p.t.Helper()
	plain, err := assembly.Load(p.Synth(append(sandbox.App{"env", asTheCLIAsks}, p.adopted()...)).Expect(0).Assembly)
	if err != nil {
		p.t.Fatal(err)
	}
	for _, s := range plain.Stacks {
		found, _ := p.Cloud.FindStack(s.Region, s.Name)
		deployed, err := template.ParseJSON([]byte(found.Template))
		if err != nil {
			p.t.Fatal(err)
		}
		if record, err := kept.Read(deployed); err != nil || len(record.Pins)+len(record.PutBack) > 0 {
			p.t.Errorf("%s still keeps %+v (%v)", s.Name, record, err)
		}
		deployed.Ensure("Outputs").Delete(kept.Output)
		for _, section := range []string{"Resources", "Outputs"} {
			if want := s.Template.Root.Ensure(section); !deployed.Get(section).Equal(want) {
				p.t.Errorf("%s has the %s %s, and plain adopt gives %s", s.Name, section, deployed.Get(section).JSON(), want.JSON())
			}
		}
	}
}

// inState returns the resources whose logical id has a prefix, the one changed last at the end.
func (p *project) inState(state stackdriver.State, prefix string) []stackdriver.Resource {
	return slices.DeleteFunc(p.Driver.Inventory(), func(r stackdriver.Resource) bool { return r.State != state || !strings.HasPrefix(r.LogicalID, prefix) })
}

func (p *project) expectCount(state stackdriver.State, prefix string, want int) {
	p.t.Helper()
	if got := len(p.inState(state, prefix)); got != want {
		p.t.Errorf("%d of %s are %s, want %d", got, prefix, state, want)
	}
}

// live returns the one live resource whose logical id has a prefix.
func (p *project) live(prefix string) stackdriver.Resource {
	p.t.Helper()
	found := p.inState(stackdriver.Live, prefix)
	if len(found) != 1 {
		p.t.Fatalf("%d of %s are live, want one", len(found), prefix)
	}
	return found[0]
}

// expectUsers checks how many live resources with a prefix have a value in their properties.
func (p *project) expectUsers(prefix, value string, want int) {
	p.t.Helper()
	users := slices.DeleteFunc(p.inState(stackdriver.Live, prefix), func(r stackdriver.Resource) bool {
		return !strings.Contains(string(r.Properties.JSON()), value+`"`)
	})
	if len(users) != want {
		p.t.Errorf("%d of %s use %s, want %d", len(users), prefix, value, want)
	}
}

func (p *project) expectVersions(function string, want ...int) {
	p.t.Helper()
	if got := p.Cloud.VersionNumbers(east, function); !slices.Equal(got, want) {
		p.t.Errorf("%s has the versions %v, want %v", function, got, want)
	}
}
