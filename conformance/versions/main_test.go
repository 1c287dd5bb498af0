//go:build conformance

// These tests deploy apps under "cfnh adopt --versions" to the sandbox, with the real CDK CLI.
package versions_test

import (
	"testing"

	"github.com/cfnhandlers/cfnhandlers/conformance/internal/sandbox"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
)

const (
	latest = "aws-cdk-lib"
	oldest = "cdk-2.94"
	east   = "us-east-1"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

// account is a sandbox that fails its test if, at any event, an alias is on a version that doesn't exist.
type account struct {
	*sandbox.Sandbox
	t *testing.T
}

func start(t *testing.T) account {
	t.Parallel()
	a := account{sandbox.Start(t, awssim.Options{}), t}
	a.Driver.OnEvent = func(event stackdriver.Event) {
		for _, name := range []string{"api", "caller", "nested", "warm"} {
			if f := a.Cloud.Function(east, name); f != nil && len(f.Aliases["live"]) > 0 && f.Version(f.Aliases["live"][0]) == nil {
				t.Errorf("at %s of %s, the alias of %s is on a version that is gone", event.Status, event.LogicalID, name)
			}
		}
	}
	return a
}

// app returns a shape of testdata/app.js, whose functions all have the given code.
func app(t *testing.T, library, shape, code string, edits ...string) sandbox.App {
	return sandbox.Node(t, "conformance/versions/testdata/app.js", append([]string{library, shape, code}, edits...)...)
}

// expectLive checks the number of the version behind a function's alias, and that version's variable.
func (a account) expectLive(function string, number int, value string) {
	a.t.Helper()
	f := a.Cloud.Function(east, function)
	live := f.Version(f.Aliases["live"][0])
	environment, _ := live.Config["Environment"].(*template.Node)
	if got := environment.Get("Variables", "VALUE").Str(); live.Number != number || got != value {
		a.t.Fatalf("the alias of %s is on version %d with %q, want %d with %q", function, live.Number, got, number, value)
	}
}

// live returns the resources of a type that some stack has now.
func (a account) live(kind string) (found []stackdriver.Resource) {
	for _, r := range a.Driver.Inventory() {
		if r.Type == kind && r.State == stackdriver.Live {
			found = append(found, r)
		}
	}
	return found
}

// provider returns the name of the function that adopt added to a top-level stack, or "".
func (a account) provider(stack string) string {
	for _, r := range a.live("AWS::Lambda::Function") {
		if r.Stack == stack && r.LogicalID == "CfnhVersionPublisher" {
			return r.PhysicalID
		}
	}
	return ""
}

func (a account) expectNoDenial() {
	a.t.Helper()
	if len(a.Allowed()) == 0 || len(a.Denied()) > 0 {
		a.t.Errorf("the roles allowed %v, and denied %v", a.Allowed(), a.Denied())
	}
}
