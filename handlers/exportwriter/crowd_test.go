package main

import (
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// These tests crowd the quota, the time, a parameter's tags or a hand-over.

func changed(values Values) Values {
	next := maps.Clone(values)
	for name := range next {
		next[name] = "changed"
	}
	return next
}

func timed(seconds int, values Values) Resources {
	return Resources{"Writer": Custom(ExportWriter, fmt.Sprintf(`"ServiceTimeout":%d,"WriterProps":{"region":%q,"exports":%s}`, seconds, West, JSON(values)))}
}

func TestAConsumerThatArrivesWhileWritesAreThrottledIsNeverLeftBehind(t *testing.T) {
	run := Sampled(t, 6)
	for _, index := range []int{0, 4, 9, 12, 19, 39} {
		run(fmt.Sprint(index), func(t *testing.T) {
			Run(t, awssim.Options{}, func(b *Bed) {
				groups, name := []string{"a", "b", "c", "d"}, fmt.Sprintf("/app/a/%04d", index)
				for _, group := range groups {
					b.Stack(group, East).Deploy(writing(Numbered(group, 40)))
				}
				var all sync.WaitGroup
				for _, group := range groups {
					all.Go(func() {
						if outcome := b.Stack(group, East).Try(writing(changed(Numbered(group, 40)))); !Succeeded(outcome) {
							b.ExpectRollback(outcome, name, "consumer")
						}
					})
				}
				time.Sleep(6 * time.Second)
				b.Stack("consumer", West).Deploy(reading(name))
				all.Wait()
				if taken, live := b.Last("Reader", "Create").Answer().Data[name], b.Values(West)[name]; taken != live {
					t.Errorf("the consumer has %q of %s, which is %q", taken, name, live)
				}
			})
		})
	}
}

func TestAnUpdateThatCantFinishLeavesTimeForItsRollback(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		producer, values := b.Stack("producer", East), Numbered("a", 100)
		producer.Deploy(timed(3600, values))
		producer.Deploy(timed(30, values))
		producer.RollBack(timed(30, changed(values)), "ServiceTimeout (30 s)", "to leave time for the rollback")
		b.ExpectValues(West, values)
	})
}

func TestWritersThatCantHandOverStopInTimeForTheirRollbacks(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		const timeout, each = 2 * time.Minute, 150
		b.Configure(ExportWriter, East, timeout, nil)
		b.Break(awssim.Deny, "InvokeFunction")
		groups := []string{"a", "b", "c", "d"}
		for _, group := range groups {
			b.Stack(group, East).Deploy(writing(Numbered(group, each)))
		}
		var all sync.WaitGroup
		for _, group := range groups {
			all.Go(func() {
				want := changed(Numbered(group, each))
				if outcome := b.Stack(group, East).Try(writing(want)); !Succeeded(outcome) {
					b.ExpectRollback(outcome, "can't hand the request over", "deploy fewer stacks")
					want = Numbered(group, each)
				}
				live := b.Values(West)
				maps.DeleteFunc(live, func(name, _ string) bool { return want[name] == "" })
				if !maps.Equal(live, want) {
					t.Errorf("stack %s is left half-way", group)
				}
			})
		}
		all.Wait()
		b.ExpectLog("to leave time for the rollback")
	})
}

func TestTheLongestNamesCrossAHandOver(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		values, count, timeout := Values{}, 2000, 5*time.Minute
		if testing.Short() {
			count, timeout = 50, 12*time.Second
		}
		for i := range count {
			values[fmt.Sprintf("/app/%s/%04d", strings.Repeat("n", 190), i)] = "1"
		}
		b.Configure(ExportWriter, East, timeout, nil)
		producer := b.Stack("producer", East)
		producer.Deploy(writing(values))
		producer.Deploy(writing(changed(values)))
		b.ExpectValues(West, changed(values))
		b.ExpectLog("HANDED_OVER")
	})
}

// withFullTags starts a story with an export whose 50 tags are its owner's and those of 49 holders.
func withFullTags(t *testing.T, story func(b *Bed, producer Stack)) {
	t.Helper()
	Run(t, awssim.Options{}, func(b *Bed) {
		producer := b.Stack("producer", East)
		producer.Deploy(writing(Values{held: "1"}, Warn))
		consumers := make([]Stack, 49)
		for i := range consumers {
			consumers[i] = b.Stack(fmt.Sprint("consumer", i), West)
			consumers[i].Deploy(reading(held))
		}
		story(b, producer)
		b.ExpectValues(West, Values{held: "1"})
		producer.Delete()
		if testing.Short() {
			return // each consumer that leaves looks up all the others
		}
		for _, consumer := range consumers {
			consumer.Delete()
		}
		b.ExpectValues(West, nil)
	})
}

func TestAnExportWithNoRoomForATag(t *testing.T) {
	renamed := Resources{"Renamed": Writer(West, Values{held: "1"}, Warn)}
	run := Sampled(t, 5)
	for _, c := range []struct {
		name  string
		story func(Stack)
		mark  string
	}{
		{"its producer is deleted", func(s Stack) { s.Delete() }, "retired"},
		{"it is retired", func(s Stack) { s.Deploy(writing(Values{}, Warn)) }, "retired"},
		{"retiring is rolled back", func(s Stack) { s.RollBack(writing(Values{}, Warn).ThenFail()) }, "owner:producer"},
		{"its writer is renamed", func(s Stack) { s.Deploy(renamed) }, "owner:producer"},
		{"renaming is rolled back", func(s Stack) { s.RollBack(renamed.ThenFail()) }, "owner:producer"},
	} {
		run(c.name, func(t *testing.T) {
			withFullTags(t, func(b *Bed, producer Stack) {
				c.story(producer)
				b.ExpectText(b.Marks(West, held), c.mark)
			})
		})
	}
}
