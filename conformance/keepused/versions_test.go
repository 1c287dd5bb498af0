//go:build conformance

package keepused_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

func version(function string, number int) string {
	return awssim.ARN("lambda", east, fmt.Sprintf("function:%s:%d", function, number))
}

func TestCDKsEdgeFunction(t *testing.T) {
	p := start(t, options{Consumers: map[string]string{"site": west}, EdgeFunctionCode: "first"})
	p.deploy()
	p.app.EdgeFunctionCode = "second"
	p.change("edge keeps for site (us-west-2)")
	p.expectVersions("edge", 1, 2)

	p.flags = []string{"--versions"}
	p.deploy()
	p.expectVersions("edge", 2, 3)
	p.deploy()
	p.expectVersions("edge", 3)
	p.expectSettled()
}

func TestWithOurVersions(t *testing.T) {
	p := start(t, options{Domain: "example.com", Code: "first"})
	p.deploy()
	p.flags = []string{"--versions", "--keep-versions", "1"}
	for i, code := range []string{"first", "second", "third"} {
		p.app.Code = code
		p.change()
		p.expectUsers("Site", version("rewriter", i+2), 2)
	}
	p.deploy()
	p.deploy()
	p.expectSettled()

	p.flags = nil
	p.change()
	p.expectUsers("Site", version("rewriter", 5), 2)
	p.deploy()
	p.deploy()
	p.expectSettled()
}

// The consumers' own code and text stay the same, so CDK asks for no new version.
func TestANewLayerReachesTheConsumersAliases(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		flags []string
		// live has the aliases' version after each deploy. A native one is published again when its marks fall away.
		live []int
	}{"with our versions": {[]string{"--versions"}, []int{2, 2, 2}}, "with CDK's": {nil, []int{2, 3, 3}}} {
		t.Run(name, func(t *testing.T) {
			p := start(t, options{Layer: "first.zip", Alias: true})
			p.flags = c.flags
			p.deploy()
			p.app.Layer = "second.zip"
			for _, want := range c.live {
				p.change()
				for _, region := range []string{east, west} {
					if live := p.Cloud.Function(region, "api").Aliases["live"]; !slices.Equal(live, []int{want}) {
						t.Fatalf("the alias in %s is on the versions %v, want %d", region, live, want)
					}
				}
			}
			p.expectSettled()
		})
	}
}

// A function's versions go with it, whichever resource published them.
func TestAnEdgeFunctionGivesWayToAnother(t *testing.T) {
	t.Parallel()
	apps := map[string]options{
		"exported":     {Consumers: map[string]string{"site": west}, Domain: "example.com", Code: "code"},
		"EdgeFunction": {Consumers: map[string]string{"site": west}, EdgeFunctionCode: "code"},
	}
	for kind, app := range apps {
		for versions, flags := range map[string][]string{"native": nil, "our": {"--versions"}} {
			t.Run(kind+" with "+versions+" versions", func(t *testing.T) {
				p := start(t, app)
				p.flags, p.app.FunctionName = flags, "first"
				p.deploy()

				p.app.FunctionID, p.app.FunctionName = "Moved", "second"
				p.change("keeps for site (us-west-2)")
				p.expectVersions("first", 1)
				p.expectVersions("second", 1)

				// A new name alone replaces the function under the same id.
				p.app.FunctionName = "third"
				p.deploy("keeps for site (us-west-2)")
				p.expectVersions("first")
				p.expectVersions("second", 1)
				p.expectVersions("third", 1)

				p.deploy("was retained, and after this deploy no stack uses it any more: second")
				p.Cfnh("gc", "--regions", bothRegions, "--yes").Expect(0)
				p.expectVersions("second")
				p.deploy()
				p.expectSettled()
			})
		}
	}
}
