//go:build conformance

package keepused_test

import (
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

// expectStop tries a deploy, which must end before it touches a stack.
func (p *project) expectStop(fragments ...string) {
	p.t.Helper()
	p.Outcomes()
	p.Deploy(p.keeping()).Expect(1, fragments...)
	if outcomes := p.Outcomes(); len(outcomes) > 0 {
		p.t.Fatalf("%s was deployed", outcomes[0].StackID)
	}
}

func TestAStackThatCannotBeReadStopsADeployAndNoDestroy(t *testing.T) {
	p := start(t, options{Domain: "example.com"})
	p.deploy()
	p.app.Domain = "example.org"
	p.Cloud.Inject(func(call awssim.Call) awssim.Fault {
		if call.Action == "GetTemplate" && call.Region == west {
			return awssim.Deny
		}
		return p.Authorize(call)
	})
	p.expectStop("can't tell what is in use", "cloudformation:GetTemplate")
	p.Destroy(p.keeping()).Expect(0, "deploys nothing")
}
