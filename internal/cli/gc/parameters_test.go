package gc_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/cli/gc"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/refs"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// abandon leaves the exports retired, with the stale holds of a stack that is gone, and plans their collection.
func abandon(b *testbed.Bed, values testbed.Values) (*gc.Collector, gc.Plan) {
	var names []string
	for name := range values {
		names = append(names, name)
	}
	producer, consumer := b.Stack("producer", testbed.East), b.Stack("consumer", testbed.West)
	producer.Deploy(testbed.Resources{"Writer": testbed.Writer(testbed.East, values)})
	consumer.Deploy(testbed.Resources{"Reader": testbed.Reader(testbed.East, names...)})
	producer.Deploy(testbed.Resources{"Writer": testbed.Writer(testbed.East, testbed.Values{}, testbed.Warn)})
	consumer.Delete("Reader")

	found, err := refs.NewScanner(config(b), func(string) {}).Scan(context.Background(), testbed.East, []string{"/app", "/app/"})
	must(b.T, err)
	plan, err := gc.Decide(gc.Findings{Parameters: found}, gc.Options{})
	if err != nil || len(plan.Cleanups) != len(values) || slices.ContainsFunc(plan.Cleanups, func(c gc.Cleanup) bool { return c.Action != gc.DeleteRetired }) {
		b.T.Fatalf("the plan is %v (%v), want %d deletions", plan.Cleanups, err, len(values))
	}
	return gc.New(config(b), func(string) {}), plan
}

func TestCollectSparesWhatWasClaimedSinceThePlan(t *testing.T) {
	testbed.Run(t, awssim.Options{}, func(b *testbed.Bed) {
		collector, plan := abandon(b, testbed.Values{"/app/held": "v", "/app/taken": "v", "/app/unneeded": "v"})
		b.Stack("latecomer", testbed.EU).Deploy(testbed.Resources{"Reader": testbed.Reader(testbed.East, "/app/held")})
		b.Stack("heir", testbed.East).Deploy(testbed.Resources{"Writer": testbed.Writer(testbed.East, testbed.Values{"/app/taken": "v"})})

		if _, err := collector.Apply(context.Background(), plan, func(fmt.Stringer) {}); err != nil {
			t.Error(err)
		}
		b.ExpectMarks(testbed.East, "/app/held", "hold:latecomer retired")
		b.ExpectMarks(testbed.East, "/app/taken", "owner:heir")
		b.ExpectMarks(testbed.East, "/app/unneeded", "missing")
	})
}

func TestAnInterruptedCollectionReportsAllThatItDid(t *testing.T) {
	testbed.Run(t, awssim.Options{}, func(b *testbed.Bed) {
		collector, plan := abandon(b, testbed.Numbered("many", 25))
		ctx, interrupt := context.WithCancel(context.Background())
		b.Before(1, "DeleteParameters", func() awssim.Fault {
			interrupt()
			return awssim.NoFault
		})
		reported := 0
		_, err := collector.Apply(ctx, plan, func(fmt.Stringer) { reported++ })
		if left := len(b.Values(testbed.East)); !errors.Is(err, context.Canceled) || reported != 10 || left != 15 {
			t.Errorf("it reported %d and left %d, with the error %v", reported, left, err)
		}
	})
}
