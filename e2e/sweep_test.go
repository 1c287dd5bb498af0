package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/exports"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// target is the nth call of an action within a step.
type target struct {
	action string
	nth    int
}

// writes takes every action for a write, the upload of an answer included, unless its name says that it only reads.
func (at target) writes() bool {
	return !slices.ContainsFunc([]string{"Get", "List", "Describe", "AssumeRole"}, func(verb string) bool { return strings.HasPrefix(at.action, verb) })
}

// knownTargets spares each sweep a telling of the story. The sweeps themselves don't run in parallel.
var knownTargets = map[string][][]target{}

// targets returns those of each step's calls that are wanted.
func (s story) targets(t *testing.T, wanted func(target) bool) [][]target {
	key := fmt.Sprint(s.name, s.options.ReadLag)
	if knownTargets[key] == nil {
		knownTargets[key] = s.findTargets(t)
	}
	var chosen [][]target
	for _, ofStep := range knownTargets[key] {
		chosen = append(chosen, slices.DeleteFunc(slices.Clone(ofStep), func(at target) bool { return !wanted(at) }))
	}
	return chosen
}

func anyCall(target) bool { return true }

// findTargets finds the calls of each step by running it, so a new call is swept without being listed.
func (s story) findTargets(t *testing.T) [][]target {
	found := make([][]target, len(s.steps))
	s.tell(t, 0, func(b *Bed) {
		for index, step := range s.steps {
			before, seen := len(b.Calls()), map[string]int{}
			step.run(b)
			for _, call := range b.Calls()[before:] {
				seen[call.Action]++
				found[index] = append(found[index], target{call.Action, seen[call.Action]})
			}
			if len(seen) == 0 {
				t.Errorf("step %d of %s makes no call", index, s.name)
			}
		}
	})
	return found
}

// strike makes the target meet the fault and, if it lasts, every later call of that action.
func (at target) strike(fault awssim.Fault, lasts bool) func(awssim.Call) awssim.Fault {
	var mu sync.Mutex
	seen := 0
	return func(call awssim.Call) awssim.Fault {
		mu.Lock()
		defer mu.Unlock()
		if call.Action == at.action {
			if seen++; seen == at.nth || lasts && seen > at.nth {
				return fault
			}
		}
		return awssim.NoFault
	}
}

// mostInAStep is how many tellings it takes to strike every target, at one in each step.
func mostInAStep(targets [][]target) int {
	return len(slices.MaxFunc(targets, func(a, b []target) int { return len(a) - len(b) }))
}

// tellStriking tells the whole story, and leaves it to strike to run each step that has an nth target.
// A fault that passes leaves the account as it would be without, so one telling serves all steps.
func (s story) tellStriking(t *testing.T, targets [][]target, nth int, strike func(*Bed, step, target)) {
	s.tell(t, 0, func(b *Bed) {
		for index, step := range s.steps {
			if nth >= len(targets[index]) {
				step.run(b)
				continue
			}
			at := targets[index][nth]
			t.Logf("step %d is struck at %s %d", index, at.action, at.nth)
			strike(b, step, at)
			b.Inject(nil)
		}
	})
}

// sweepPassing lets each wanted call of the stories meet each fault once.
func sweepPassing(t *testing.T, stories []story, wanted func(target) bool, faults ...awssim.Fault) {
	run := Sampled(t, 151)
	for _, s := range stories {
		targets := s.targets(t, wanted)
		for nth := range mostInAStep(targets) {
			for _, fault := range faults {
				run(fmt.Sprintf("%s/call %d/%s", s.name, nth+1, fault), func(t *testing.T) {
					t.Parallel()
					s.tellStriking(t, targets, nth, func(b *Bed, step step, at target) { survivePassing(b, step, at, fault) })
				})
			}
		}
	}
}

// survivePassing expects a fault that strikes once to make no difference.
func survivePassing(b *Bed, s step, at target, fault awssim.Fault) {
	earlier := len(b.Exchanges())
	b.Inject(guardHolds(b, at.strike(fault, false)))
	s.run(b)
	expectOneOutcomeEach(b, s, b.Exchanges()[earlier:])
}

// surviveLasting expects a fault that stays for the whole operation to be
// reported, and the stack to recover once it is gone.
func surviveLasting(b *Bed, s step, at target, fault awssim.Fault) {
	before, logged := describe(b), len(b.Logs())
	b.Inject(guardHolds(b, at.strike(fault, true)))
	outcome := s.try(b)
	b.Idle()
	b.Inject(guardHolds(b, func(awssim.Call) awssim.Fault { return awssim.NoFault }))

	want := s.world
	switch {
	case strings.Contains(outcome.Status, "ROLLBACK"):
		finishRollback(b, b.Stack(s.stack, s.region), outcome)
		want = before
	case s.rollsBack:
		b.T.Fatalf("the fault let the deployment through")
	case outcome.Status == "DELETE_FAILED":
		s.run(b)
	}
	admitted := b.Logs()[logged:]
	if strings.HasPrefix(outcome.Status, "UPDATE_") && slices.ContainsFunc(outcome.Events, func(e stackdriver.Event) bool { return e.Status == "DELETE_FAILED" }) {
		admitted += cleanUpFailed
	}
	expectWorldAndLeftovers(b, want, admitted)
}

// guardHolds checks, before every call, that no export has vanished from under a hold.
func guardHolds(b *Bed, choose func(awssim.Call) awssim.Fault) func(awssim.Call) awssim.Fault {
	var mu sync.Mutex
	held := map[string]bool{}
	return func(call awssim.Call) awssim.Fault {
		mu.Lock()
		defer mu.Unlock()
		for name := range held {
			if b.Parameter(West, name) == nil {
				b.T.Errorf("%s was deleted while held", name)
			}
		}
		clear(held)
		for _, p := range b.Parameters() {
			if len(exports.ParseTags(p.Tags).Holds) > 0 {
				held[p.Name] = true
			}
		}
		return choose(call)
	}
}

// expectOneOutcomeEach lets a repeat differ only if it comes after a rollback, when CloudFormation has acted on the first.
func expectOneOutcomeEach(b *Bed, s step, exchanges []Exchange) {
	for _, e := range exchanges {
		if len(e.Answers) == 0 {
			b.T.Errorf("the %s of %s was never answered", e.RequestType, e.LogicalID)
		}
		for _, again := range e.Answers {
			if first := e.Answer(); !s.rollsBack && (again.Status != first.Status || again.PhysicalID != first.PhysicalID) {
				b.T.Errorf("the %s of %s got two outcomes: %+v", e.RequestType, e.LogicalID, e.Answers)
			}
		}
	}
}

func TestEveryCallMeetsEveryFault(t *testing.T) {
	sweepPassing(t, stories(), anyCall, awssim.Faults()...)
}

// The sweeps' short form is a sample, which may miss a write. This one strikes them all, with the faults in turn.
func TestEveryWriteMeetsAFault(t *testing.T) {
	faults, struck := awssim.Faults(), map[string]int{}
	for _, s := range stories() {
		writes := s.targets(t, target.writes)
		for nth := range mostInAStep(writes) {
			t.Run(fmt.Sprint(s.name, "/write ", nth+1), func(t *testing.T) {
				s.tellStriking(t, writes, nth, func(b *Bed, step step, at target) {
					fault, before := faults[struck[at.action]%len(faults)], len(b.Calls())
					t.Logf("the fault is %s", fault)
					survivePassing(b, step, at, fault)
					if Calls(b.Calls()[before:]).Count(at.action) < at.nth {
						t.Error("the step never made that call")
					}
					struck[at.action]++
				})
			})
		}
	}
	for _, action := range []string{
		"PutParameter", "DeleteParameters", "AddTagsToResource", "RemoveTagsFromResource", "CreateFargateProfile",
		"DeleteFargateProfile", "TagResource", "UntagResource", "PublishVersion", "DeleteFunction", "InvokeFunction",
	} {
		if struck[action] == 0 {
			t.Errorf("no story makes the call %s", action)
		}
	}
}

func TestEveryCallMeetsALastingFault(t *testing.T) {
	run := Sampled(t, 151)
	for _, s := range stories() {
		for index, targets := range s.targets(t, anyCall) {
			for _, at := range targets {
				for _, fault := range []awssim.Fault{awssim.Deny, awssim.ServerError} {
					run(fmt.Sprintf("%s/step %d/%s %d/%s", s.name, index, at.action, at.nth, fault), func(t *testing.T) {
						t.Parallel()
						s.tell(t, index, func(b *Bed) { surviveLasting(b, s.steps[index], at, fault) })
					})
				}
			}
		}
	}
}

func TestEveryHandlerRidesOutAShortOutageAcrossHandOvers(t *testing.T) {
	run := Sampled(t, 4)
	for _, s := range stories() {
		run(s.name, func(t *testing.T) {
			s.tell(t, 0, func(b *Bed) {
				for _, handler := range []Handler{ExportWriter, ExportReader, FargateProfile, VersionPublisher} {
					b.Configure(handler, East, 30*time.Second, nil)
					b.Configure(handler, West, 30*time.Second, nil)
				}
				for _, step := range s.steps {
					over := time.Now().Add(time.Minute)
					b.Inject(func(call awssim.Call) awssim.Fault {
						if time.Now().Before(over) && call.Service != "s3" && call.Action != "InvokeFunction" {
							return awssim.ServerError
						}
						return awssim.NoFault
					})
					if step.rollsBack {
						b.Inject(nil)
					}
					step.run(b)
				}
				b.ExpectLog("HANDED_OVER")
			})
		})
	}
}
