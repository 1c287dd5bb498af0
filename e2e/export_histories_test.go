package e2e

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

var exportNames = []string{"/app/a", "/app/b", "/cdk/exports/consumer/c"}

// ledger is what the stacks' own templates say, against which the handlers are judged.
type ledger struct {
	*Bed
	producers, consumers []Stack
	exported             map[Stack]Values
	// undoing has the names that a cancelled request may still own, until it has undone its work.
	undoing map[string]Stack
	// halfDeleted stacks take no more updates.
	halfDeleted map[Stack]bool
	// blind handlers can't read any stack. They can't notice a cancellation, or tell that a mark is stale.
	blind bool
	// notUndone has the names that a blind writer was cancelled over. Either value may stand.
	notUndone map[string]bool

	mu sync.Mutex
	// imported is what a consumer depends on at this moment.
	imported map[Stack][]string
}

func (l *ledger) held(name string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Contains(slices.Concat(slices.Collect(maps.Values(l.imported))...), name)
}

func (l *ledger) setImports(consumer Stack, names []string) (before []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	before, l.imported[consumer] = l.imported[consumer], names
	return before
}

func (l *ledger) expectHeldExportsExist() {
	for _, name := range exportNames {
		if l.held(name) && l.Parameter(West, name) == nil {
			l.T.Errorf("%s is lost while held", name)
		}
	}
}

// disturb runs an operation under faults and repeats, whose stragglers run on into the next ones.
func (l *ledger) disturb(t *rapid.T, operation func() stackdriver.Outcome) stackdriver.Outcome {
	choose, repeating := drawFaults(t, 25), drawRepeats(t, l.Bed)
	l.Inject(func(call awssim.Call) awssim.Fault {
		l.expectHeldExportsExist()
		fault := choose(call)
		// Without a conditional write, nothing stops a twin's stalled one from landing in the next deployment.
		if fault == awssim.Hang && repeating && slices.Contains([]string{"PutParameter", "DeleteParameters"}, call.Action) {
			return awssim.ServerError
		}
		return fault
	})
	outcome := operation()
	t.Logf("%s: %s", outcome.Status, outcome.Failures())
	if strings.HasSuffix(outcome.Status, "ROLLBACK_FAILED") {
		t.Fatalf("a rollback failed")
	}
	l.expectHeldExportsExist()
	return outcome
}

func drawLogicalID(t *rapid.T) string {
	return rapid.SampledFrom([]string{"First", "First", "First", "Renamed"}).Draw(t, "logical id")
}

func (l *ledger) deployProducer(t *rapid.T) {
	stack := rapid.SampledFrom(l.producers).Draw(t, "producer")
	if l.halfDeleted[stack] {
		l.deleteProducer(t, stack)
		return
	}
	values := rapid.MapOf(rapid.SampledFrom(exportNames), rapid.SampledFrom([]string{Secret + "1", Secret + "2"})).Draw(t, "exports")
	mode := rapid.SampledFrom([]string{`"onInUse":"Fail"`, Warn}).Draw(t, "mode")
	plan := drawDeployment(t, Resources{drawLogicalID(t): Writer(West, values, mode)}, 2.5, 4, 12)
	outcome := l.disturb(t, func() stackdriver.Outcome { return plan.run(stack) })

	switch {
	case l.blind && outcome.Status == "UPDATE_COMPLETE" && !Succeeded(outcome):
		// A blind writer takes its clean-up for the stack's deletion, and keeps what is held.
		l.ExpectText(outcome.Failures(), "exports in use can't be deleted")
		l.exported[stack] = values
	case !RolledBack(outcome):
		l.ExpectSuccess(outcome)
		l.exported[stack] = values
	case !plan.doomed:
		l.expectJustified(outcome, stack)
	case strings.Contains(outcome.Failures(), "cancelled"):
		for name := range values {
			l.undoing[name], l.notUndone[name] = stack, l.blind
		}
	}
}

// expectJustified wants every name in a refusal to have a live holder or another live owner.
func (l *ledger) expectJustified(outcome stackdriver.Outcome, refused Stack) {
	named := slices.DeleteFunc(slices.Clone(exportNames), func(name string) bool {
		return !strings.Contains(outcome.Failures(), name+" in") && !strings.Contains(outcome.Failures(), name+",")
	})
	for _, name := range named {
		owned := slices.ContainsFunc(l.producers, func(other Stack) bool {
			return other != refused && (l.exported[other][name] != "" || l.undoing[name] == other)
		})
		if !owned && !l.held(name) && !l.blind {
			l.T.Fatalf("nobody holds or owns %s, yet: %s", name, outcome.Failures())
		}
	}
	if len(named) == 0 {
		l.T.Fatalf("the failure names no export: %s", outcome.Failures())
	}
}

func (l *ledger) deleteProducer(t *rapid.T, stack Stack) {
	outcome := l.disturb(t, func() stackdriver.Outcome { return stack.TryDelete() })
	if l.halfDeleted[stack] = !Succeeded(outcome); l.halfDeleted[stack] {
		l.expectJustified(outcome, stack)
	} else {
		delete(l.exported, stack)
	}
}

func (l *ledger) deployConsumer(t *rapid.T) {
	stack := rapid.SampledFrom(l.consumers).Draw(t, "consumer")
	names := rapid.SliceOfDistinct(rapid.SampledFrom(exportNames), rapid.ID).Draw(t, "imports")
	names = slices.DeleteFunc(names, func(name string) bool { return l.Parameter(West, name) == nil })
	reader := Reader(West, names...)
	if stack.Region == West {
		reader = CDKReader(West, stack.Name, names...)
	}
	plan := drawDeployment(t, Resources{drawLogicalID(t): reader}, 2.5, 12)

	before := l.imported[stack]
	if !plan.doomed {
		l.setImports(stack, slices.DeleteFunc(slices.Clone(before), func(name string) bool { return !slices.Contains(names, name) }))
	}
	if outcome := l.disturb(t, func() stackdriver.Outcome { return plan.run(stack) }); !plan.doomed {
		l.ExpectSuccess(outcome)
		l.setImports(stack, names)
	}
}

func (l *ledger) deleteAny(t *rapid.T) {
	stack := rapid.SampledFrom(slices.Concat(l.producers, l.consumers)).Draw(t, "stack to delete")
	if slices.Contains(l.producers, stack) {
		l.deleteProducer(t, stack)
		return
	}
	l.setImports(stack, nil)
	l.ExpectSuccess(l.disturb(t, func() stackdriver.Outcome { return stack.TryDelete() }))
}

func (l *ledger) expectDeployedValues() {
	for stack, values := range l.exported {
		for name, want := range values {
			if got := l.Values(West)[name]; got != want && !l.halfDeleted[stack] && (!l.notUndone[name] || got == "") {
				l.T.Fatalf("%s is %q, and %v says %q", name, got, stack, want)
			}
		}
	}
}

func TestRandomHistoriesOfExports(t *testing.T) { checkHistories(t, exportHistory) }

func exportHistory(t *rapid.T) {
	options := drawEvidence(t)
	options.ReadLag = drawSeconds(t, "lag", 0, 0, 3)
	options.Recreation = rapid.SampledFrom([]awssim.Recreation{awssim.RecreationWorks, awssim.RecreationRefused, awssim.RecreationLost}).Draw(t, "recreation")
	b := New(t, options)
	defer b.Close()
	drawPace(t, b, options)
	l := &ledger{
		Bed: b, producers: []Stack{b.Stack("producer", East), b.Stack("producer", EU)}, consumers: []Stack{b.Stack("consumer", West), b.Stack("consumer", EU)},
		exported: map[Stack]Values{}, imported: map[Stack][]string{}, halfDeleted: map[Stack]bool{}, undoing: map[string]Stack{},
		blind: options.DenyStackReads, notUndone: map[string]bool{},
	}
	actions := []func(*rapid.T){l.deployProducer, l.deployProducer, l.deployProducer, l.deployConsumer, l.deployConsumer, l.deleteAny}
	for range rapid.IntRange(3, 14).Draw(t, "steps") {
		actions[rapid.IntRange(0, len(actions)-1).Draw(t, "action")](t)
		if rapid.Bool().Draw(t, "stragglers finish") {
			b.Idle()
			clear(l.undoing)
			l.expectDeployedValues()
		}
	}
	b.Idle()
	l.expectDeployedValues()
	b.Inject(nil)
	l.deleteAll()
}

// deleteAll expects nothing to be left, or with blind handlers nothing without a mark.
func (l *ledger) deleteAll() {
	for _, stack := range slices.Concat(l.consumers, l.producers) {
		if outcome := stack.TryDelete(); l.blind && !Succeeded(outcome) {
			l.ExpectText(outcome.Failures(), "taken as in use")
		} else {
			l.ExpectSuccess(outcome)
		}
	}
	if !l.blind {
		expectWorld(l.Bed, "")
	}
	for _, p := range l.Parameters() {
		if l.Marks(West, p.Name) == "" {
			l.T.Errorf("%s is left without a mark", p.Name)
		}
	}
}
