//go:build conformance

package check_test

import (
	"testing"

	"github.com/cfnhandlers/cfnhandlers/conformance/internal/sandbox"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

// synth returns the folder of a story of testdata/app.js, adopted with the flags.
func synth(t *testing.T, s *sandbox.Sandbox, story, argument string, flags ...string) string {
	t.Helper()
	return s.Synth(sandbox.Node(t, "conformance/check/testdata/app.js", story, argument).Adopted(t, flags...)).Expect(0).Assembly
}

func TestAReferenceIsWeakened(t *testing.T) {
	t.Parallel()
	s := sandbox.Start(t, awssim.Options{})
	strong, both, weak := synth(t, s, "strength", "strong"), synth(t, s, "strength", "both"), synth(t, s, "strength", "weak")
	s.Cfnh("check", both, "--against", strong).Expect(0, "[replacing-expression]", "Targets.VpcId", "but 1 warning")
	s.Cfnh("check", weak, "--against", strong).Expect(1, `Fix: Synthesize with "cfnh adopt --keep-used"`)
	s.Cfnh("check", weak, "--against", both).Expect(0, "Safe to deploy")
}

func TestAConsumerIsDeployedAlone(t *testing.T) {
	t.Parallel()
	s := sandbox.Start(t, awssim.Options{})
	one, two := synth(t, s, "topics", "1"), synth(t, s, "topics", "2")
	s.Cfnh("check", two, "--against", one).Expect(0, "Safe to deploy")
	s.Cfnh("check", two, "--against", one, "--only", "site").Expect(1, "--exclusively certs\n  cdk deploy --exclusively site")
}

func TestAnSSMTypedParameterChanges(t *testing.T) {
	t.Parallel()
	s := sandbox.Start(t, awssim.Options{})
	store := func(values ...string) {
		s.Cloud.SetParameter(awssim.Parameter{Region: "us-east-1", Name: "/certificate/current", Values: values})
	}
	store("first")
	app := synth(t, s, "lookup", "/certificate/current")
	s.Deploy(sandbox.App{app}).Expect(0)
	s.Cfnh("check", app).Expect(0, "Safe to deploy")
	store("first", "second")
	s.Cfnh("check", app).Expect(1, "certs (us-east-1) changes exports held by site (eu-west-2)")
	s.Deploy(sandbox.App{app}).Expect(1)
}

func TestAConsumerFallsBehindAndCatchesUp(t *testing.T) {
	t.Parallel()
	s := sandbox.Start(t, awssim.Options{})
	s.AllowDangling = true // under warn, the old firewall is deleted while the site names it
	warn := []string{"--on-in-use", "warn"}
	first, second := synth(t, s, "firewall", "a", warn...), synth(t, s, "firewall", "b", warn...)
	s.Deploy(sandbox.App{first}).Expect(0)
	s.Deploy(sandbox.App{second}).Expect(0)
	s.Cfnh("refs", "--regions", "eu-west-2").Expect(0, "site (eu-west-2) [behind]")
	s.Cfnh("check", second).Expect(0, "site (eu-west-2) is behind", "one more value from another region", "but 1 warning")

	widened := synth(t, s, "firewallAndMore", "b", warn...)
	s.Cfnh("check", widened).Expect(0, "Safe to deploy (2 of 2")
	s.Deploy(sandbox.App{widened}).Expect(0)
	s.Cfnh("check", widened).Expect(0, "Safe to deploy (0 of 2")
}

func TestAResourceLeavesItsPlace(t *testing.T) {
	for story, test := range map[string]struct {
		before, after string
		status        int
		says          []string
	}{
		"alias": {"Live", "Serving", 1, []string{"[name-clash]", "Fix: Take the step that name-clash gives"}},
		"table": {"data", "api", 1, []string{"[data-moved]", "cdk refactor", "Not safe in any order"}},
		"edge":  {"with", "without", 0, []string{"[edge-replicas]", "Delete that stack once the replicas are gone"}},
	} {
		t.Run(story, func(t *testing.T) {
			t.Parallel()
			s := sandbox.Start(t, awssim.Options{})
			s.Cfnh("check", synth(t, s, story, test.after), "--against", synth(t, s, story, test.before)).Expect(test.status, test.says...)
		})
	}
}
