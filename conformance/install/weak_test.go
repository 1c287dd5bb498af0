//go:build conformance

package install_test

import (
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/conformance/internal/sandbox"
	"github.com/cfnhandlers/cfnhandlers/conformance/internal/tools"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
)

// The project has the cdk.json that "cdk init" wrote, so its references are weak.
// The sandbox fails the test if a live stack ever names a deleted resource.
func TestANewProjectFollowsTheGuideToAReplacedCertificate(t *testing.T) {
	t.Parallel()
	for name, siteAccount := range map[string]string{"in one account": awssim.Account, "across two accounts": "222222222222"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			account := sandbox.Start(t, awssim.Options{})
			project := newProject(t, account, "site.ts")
			project.env = append(project.env, "SITE_ACCOUNT="+siteAccount)
			find := func(state stackdriver.State, prefix string) stackdriver.Resource {
				for _, r := range account.Driver.Inventory() {
					if r.State == state && strings.HasPrefix(r.LogicalID, prefix) {
						return r
					}
				}
				t.Fatalf("no %s is %s", prefix, state)
				return stackdriver.Resource{}
			}
			project.follow("adoption.md", "Adopt")
			old := find(stackdriver.Live, "Cert")
			site, _ := account.Cloud.Account(siteAccount).FindStack(west, "site")
			expectText(t, site.Template, "Fn::GetStackOutput")

			expectText(t, project.run("DOMAIN=shop.example.com npx cdk deploy --all"), excerpt(t))
			if used, current := find(stackdriver.Live, "Use").Properties.Get("Value").Str(), find(stackdriver.Live, "Cert").PhysicalID; used != current || used == old.PhysicalID {
				t.Errorf("the site uses %s; the certificate was %s, and is %s", used, old.PhysicalID, current)
			}
			if retained := find(stackdriver.Retained, "Cert"); retained.PhysicalID != old.PhysicalID {
				t.Errorf("%s is retained, want %s", retained.PhysicalID, old.PhysicalID)
			}
		})
	}
}

// excerpt returns the output that the guide shows for the change.
func excerpt(t *testing.T) string {
	_, rest, _ := strings.Cut(string(readFile(t, tools.Path(t, "docs/adoption.md"))), "$ npx cdk deploy --all\n")
	shown, _, _ := strings.Cut(rest, "```")
	if shown == "" {
		t.Fatal("the guide shows no output")
	}
	return shown
}
