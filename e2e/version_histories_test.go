package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// service is a stack with a function, its version and an alias, and what the account must show for it.
type service struct {
	*Bed
	stack Stack
	// code is what the last successful deployment shipped, or empty while there is no stack.
	code string
	// inUse are the versions that something outside the stack has come to depend on.
	inUse []int
}

func (s *service) deploy(t *rapid.T) {
	code := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "code")
	trigger := Secret + code + rapid.SampledFrom([]string{"", "", "again"}).Draw(t, "trigger")
	keep := rapid.SampledFrom([][]string{nil, {`"KeepVersions":1`}, {`"KeepVersions":1`}, {`"KeepVersions":2`}}).Draw(t, "keep")
	plan := drawDeployment(t, Release(code, trigger, keep...), 1.5, 2.5, 4, 12)
	if s.code != "" {
		snapshotTime := drawSeconds(t, "snapshot time", 0, 0, 8)
		s.EditFunction(East, "app", func(f *awssim.Function) { f.SnapshotTime = snapshotTime })
	}
	s.Inject(drawFaults(t, 20))
	drawRepeats(t, s.Bed)

	outcome := plan.run(s.stack)
	t.Logf("%s: %s", outcome.Status, outcome.Failures())
	if plan.doomed {
		s.ExpectRollback(outcome)
	} else {
		s.ExpectSuccess(outcome)
		s.code = code
	}
}

// attach gives the live version a user that Lambda itself doesn't protect it for.
func (s *service) attach(t *rapid.T) {
	if s.code == "" {
		return
	}
	provisioned := rapid.Bool().Draw(t, "provisioned, or an event source")
	s.EditFunction(East, "app", func(f *awssim.Function) {
		live := f.Version(f.Aliases["live"][0])
		live.Provisioned, live.EventSource = provisioned, !provisioned
		s.inUse = append(s.inUse, live.Number)
	})
}

func (s *service) delete(t *rapid.T) {
	s.Inject(drawFaults(t, 5))
	drawRepeats(t, s.Bed)
	s.stack.Delete()
	s.code, s.inUse = "", nil
}

// expectLive wants the alias on the deployed code, one version for each content, and all that is in use still there.
func (s *service) expectLive() {
	want := ""
	if s.code != "" {
		want = fmt.Sprintf("live on %s; ", s.code)
	}
	if got := describe(s.Bed); got != want {
		s.T.Fatalf("the account holds %q, want %q", got, want)
	}
	for _, number := range s.inUse {
		if !slices.Contains(s.VersionNumbers(East, "app"), number) {
			s.T.Fatalf("version %d was deleted while in use", number)
		}
	}
}

func versionHistory(t *rapid.T) {
	options := drawEvidence(t)
	b := New(t, options)
	defer b.Close()
	drawPace(t, b, options)
	s := &service{Bed: b, stack: b.Stack("service", East)}
	actions := []func(*rapid.T){s.deploy, s.deploy, s.deploy, s.deploy, s.deploy, s.deploy, s.attach, s.delete}
	for range rapid.IntRange(3, 10).Draw(t, "steps") {
		actions[rapid.IntRange(0, len(actions)-1).Draw(t, "action")](t)
		s.expectLive()
		time.Sleep(drawSeconds(t, "rest", 0, 0, 300))
	}
	b.Idle()
	s.expectLive()
}

func TestRandomHistoriesOfVersions(t *testing.T) { checkHistories(t, versionHistory) }
