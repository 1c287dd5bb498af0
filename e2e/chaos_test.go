package e2e

import (
	"strings"
	"sync/atomic"
	"time"

	"pgregory.net/rapid"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

func drawSeconds(t *rapid.T, label string, seconds ...int) time.Duration {
	return time.Duration(rapid.SampledFrom(seconds).Draw(t, label)) * time.Second
}

// oneIn is true about once in n draws, and shrinks to false.
func oneIn(t *rapid.T, n int, label string) bool {
	return rapid.SampledFrom(append(make([]bool, n-1), true)).Draw(t, label)
}

// drawEvidence chooses how well a handler can see what its stack is doing.
func drawEvidence(t *rapid.T) awssim.Options {
	return awssim.Options{
		SigningSkew:             drawSeconds(t, "skew", 0, 0, -10, -3, 10),
		ExpiresURLs:             rapid.Bool().Draw(t, "URLs with Expires"),
		EventLag:                drawSeconds(t, "event lag", 0, 0, 2),
		BareEvents:              oneIn(t, 4, "bare events"),
		DenyStackReads:          oneIn(t, 6, "stack reads denied"),
		RollbackMovesUpdateTime: rapid.Bool().Draw(t, "rollback moves time"),
	}
}

// drawPace chooses how CloudFormation goes from one request to the next.
func drawPace(t *rapid.T, b *Bed, evidence awssim.Options) {
	// Two unrelated forms share a draw, since one draw more would give each kept seed another history.
	b.Driver.RollbackInResourceStatus = evidence.ExpiresURLs
	b.Driver.Pause = drawSeconds(t, "pause", 10, 2, 0)
	b.Driver.RollbackPause = drawSeconds(t, "rollback pause", 2, 0)
	b.Driver.ConfigurationTime = drawSeconds(t, "configuration time", 0, 1)
	b.Driver.RollbackOff = stackdriver.RollbackOff{
		MirrorUpdate:       rapid.Bool().Draw(t, "mirror with rollback off"),
		DeleteBeforeCreate: rapid.Bool().Draw(t, "delete before the retry"),
	}
}

// drawFaults returns a chooser that strikes a few of the next calls, once each.
func drawFaults(t *rapid.T, among int) func(awssim.Call) awssim.Fault {
	faults := map[int]awssim.Fault{}
	// Two denials in a row would be a lasting one, which rightly fails a request.
	for _, fault := range rapid.SliceOfNDistinct(rapid.SampledFrom(append(awssim.Faults(), awssim.Stale)), 0, 2, rapid.ID).Draw(t, "faults") {
		faults[rapid.IntRange(1, among).Draw(t, "at call")] = fault
	}
	var calls atomic.Int64
	return func(awssim.Call) awssim.Fault { return faults[int(calls.Add(1))] }
}

// drawRepeats may have Lambda deliver every request from now on twice.
func drawRepeats(t *rapid.T, b *Bed) (repeating bool) {
	const never = -1
	after := rapid.SampledFrom([]time.Duration{never, never, 0, 25 * time.Millisecond, 3 * time.Second, 15 * time.Second, 70 * time.Second}).Draw(t, "repeat after")
	b.Repeat(func(stackdriver.Request) (time.Duration, bool) { return after, after != never })
	return after != never
}

// deployment is one or two attempts to deploy the same resources.
type deployment struct {
	resources Resources
	// spoilt also has a resource that fails after the others, or cancels them. It may be nil.
	spoilt Resources
	// doomed means that only spoilt is deployed. Otherwise that is tried first, with rollback off.
	doomed      bool
	rollbackOff bool
}

// drawDeployment may have a deployment fail after its resources, or cancel them at one of the given seconds.
func drawDeployment(t *rapid.T, resources Resources, cancelAt ...float64) deployment {
	d := deployment{resources: resources, rollbackOff: oneIn(t, 3, "rollback off")}
	switch rapid.SampledFrom([]string{"none", "none", "none", "later failure", "cancellation"}).Draw(t, "mishap") {
	case "later failure":
		d.spoilt = resources.ThenFail()
	case "cancellation":
		d.spoilt = resources.FailAt(rapid.SampledFrom(cancelAt).Draw(t, "cancel at"))
	}
	d.doomed = d.spoilt != nil && (!d.rollbackOff || rapid.Bool().Draw(t, "gives up"))
	return d
}

// run ends in success or in a rollback, which with rollback off is asked for.
func (d deployment) run(stack Stack) stackdriver.Outcome {
	switch {
	case !d.rollbackOff && d.doomed:
		return stack.Try(d.spoilt)
	case !d.rollbackOff:
		return stack.Try(d.resources)
	}
	var outcome stackdriver.Outcome
	if d.spoilt != nil {
		outcome = stack.TryWithRollbackOff(d.spoilt)
	}
	if !d.doomed {
		outcome = stack.TryWithRollbackOff(d.resources)
	}
	if !strings.HasSuffix(outcome.Status, "_FAILED") {
		return outcome
	}
	back := stack.TryRollingBack()
	back.Events = append(outcome.Events, back.Events...)
	return back
}
