package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// profilePlan is one deployment of a stack with one profile.
type profilePlan struct {
	namespace string
	deployment
	mayFail bool
}

func drawProfilePlan(t *rapid.T, stack string) profilePlan {
	namespace := stack + rapid.SampledFrom([]string{"-web", "-api"}).Draw(t, "namespace")
	more := []string{`"Tags":[{"Key":"team","Value":` + JSON(Secret+rapid.SampledFrom([]string{"1", "2"}).Draw(t, "tag")) + `}]`}
	name := rapid.SampledFrom([]string{"", "", "", stack, "shared", "theirs"}).Draw(t, "name")
	if name != "" {
		more = append(more, `"FargateProfileName":`+JSON(name))
	}
	d := drawDeployment(t, Resources{"Profile": Profile(namespace, more...)}, 2.5, 5, 9, 20)
	return profilePlan{namespace, d, d.doomed || name != ""}
}

// expectProfiles allows blind handlers, which can't notice a cancellation, to leave more profiles if those are marked.
func expectProfiles(b *Bed, blind bool, wanted []string) {
	b.T.Helper()
	allowed := slices.Clone(wanted)
	for _, p := range b.Profiles(East, "prod") {
		namespace := p.Selectors[0].Namespace
		if i := slices.Index(wanted, namespace); i >= 0 {
			wanted = slices.Delete(wanted, i, i+1)
		} else if blind && p.Tags["cfnh:v1:stack"] != "" {
			allowed = append(allowed, namespace)
		}
	}
	b.ExpectProfiles(allowed...)
}

func TestRandomHistoriesOfProfiles(t *testing.T) { checkHistories(t, profileHistory) }

func profileHistory(t *rapid.T) {
	options := drawEvidence(t)
	options.ProfileTime, options.BusyBeforeTaken = 6*time.Second, rapid.Bool().Draw(t, "busy before taken")
	b := New(t, options)
	defer b.Close()
	drawPace(t, b, options)
	stranger := &awssim.Profile{Name: "theirs", Role: PodRole, Status: "ACTIVE", Selectors: []awssim.Selector{{Namespace: "stranger"}}}
	b.EditProd(func(c *awssim.Cluster) { c.Profiles = append(c.Profiles, stranger) })
	untouched := JSON(stranger)

	stacks := make([]Stack, rapid.IntRange(1, 3).Draw(t, "stacks"))
	plans, deployed := make([][]profilePlan, len(stacks)), make([]string, len(stacks))
	for i := range stacks {
		stacks[i] = b.Stack(fmt.Sprint("app", i), East)
		for range rapid.IntRange(1, 3).Draw(t, "deployments") {
			plans[i] = append(plans[i], drawProfilePlan(t, stacks[i].Name))
		}
	}
	b.Inject(drawFaults(t, 80))
	drawRepeats(t, b)

	var all sync.WaitGroup
	for i, stack := range stacks {
		all.Go(func() {
			for _, plan := range plans[i] {
				switch outcome := plan.run(stack); {
				case Succeeded(outcome):
					deployed[i] = plan.namespace
				case !plan.mayFail || !RolledBack(outcome):
					t.Errorf("%s is %s: %s", stack.Name, outcome.Status, outcome.Failures())
				}
			}
		})
	}
	all.Wait()
	b.Idle()
	expectProfiles(b, options.DenyStackReads, append(strings.Fields(strings.Join(deployed, " ")), "stranger"))

	for _, stack := range stacks {
		stack.Delete()
	}
	b.Idle()
	if expectProfiles(b, options.DenyStackReads, []string{"stranger"}); JSON(stranger) != untouched {
		t.Errorf("the stranger's profile became %s", JSON(stranger))
	}
}
