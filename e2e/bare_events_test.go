package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// Without properties in the events, only the time of its arrival tells an Update from its rollback.
func TestAmongBareEventsACancelledUpdateAndItsRepeatLeaveNothing(t *testing.T) {
	run := Sampled(t, 17)
	for _, cancelAt := range []float64{1, 2.5, 4} {
		for after := time.Duration(0); after < 20*time.Second; after += time.Second {
			run(fmt.Sprint(cancelAt, "/", after), func(t *testing.T) {
				Run(t, awssim.Options{BareEvents: true}, func(b *Bed) {
					producer := b.Stack("producer", East)
					producer.Deploy(writing(Values{a: "1"}))
					hurry(b)
					repeatNext(b, after)
					producer.RollBack(writing(Values{a: "2", z: "1"}).FailAt(cancelAt))
					expectWorld(b, "/app/a=1 owner:producer; ")
				})
			})
		}
	}
}

// Among bare events a repeat that arrives during the rollback takes itself for that. If it then
// stalls, it writes too late for the rollback's last read to show it.
func TestAmongBareEventsARollbackStopsARepeatThatPassesForIt(t *testing.T) {
	for name, update := range map[string]Values{"changed": {a: "2"}, "dropped": {}} {
		t.Run(name, func(t *testing.T) {
			Run(t, awssim.Options{BareEvents: true, ReadLag: 3 * time.Second}, func(b *Bed) {
				producer := b.Stack("producer", East)
				producer.Deploy(writing(Values{a: "1"}))
				time.Sleep(time.Minute)
				hurry(b)
				repeatNext(b, 3*time.Second)
				// The rollback reads first, and the repeat a second later.
				b.Before(2, "GetParameters", func() awssim.Fault {
					time.Sleep(8 * time.Second)
					return awssim.NoFault
				})
				producer.RollBack(writing(update).FailAt(2))
				expectWorld(b, "/app/a=1 owner:producer; ")
			})
		})
	}
}

func TestAmongBareEventsARollbackNeedNotBeAbleToStamp(t *testing.T) {
	Run(t, awssim.Options{BareEvents: true}, func(b *Bed) {
		producer := b.Stack("producer", East)
		producer.Deploy(writing(Values{a: "1"}))
		b.Break(awssim.Deny, "AddTagsToResource")
		producer.RollBack(writing(Values{a: "2"}), "AccessDenied")
		expectWorld(b, "/app/a=1 owner:producer; ")
	})
}

func TestAmongBareEventsAReadersRollbackStopsARepeatThatPassesForIt(t *testing.T) {
	for name, c := range map[string]struct {
		before, update []string
		zAfter         string
	}{
		"added":   {[]string{a}, []string{a, z}, "owner:producer"},
		"dropped": {[]string{a, z}, []string{a}, "owner:producer hold:consumer"},
	} {
		t.Run(name, func(t *testing.T) {
			Run(t, awssim.Options{BareEvents: true, ReadLag: 3 * time.Second}, func(b *Bed) {
				b.Stack("producer", East).Deploy(writing(Values{a: "1", z: "1"}))
				consumer := b.Stack("consumer", West)
				consumer.Deploy(Resources{"Reader": Reader(West, c.before...)})
				time.Sleep(time.Minute)
				hurry(b)
				repeatNext(b, 3*time.Second)
				// The rollback reads the tags of both names first, and the repeat a second later.
				b.Before(4, "ListTagsForResource", func() awssim.Fault {
					time.Sleep(8 * time.Second)
					return awssim.NoFault
				})
				consumer.RollBack(Resources{"Reader": Reader(West, c.update...)}.FailAt(2))
				b.Idle()
				b.ExpectMarks(West, a, "owner:producer hold:consumer")
				b.ExpectMarks(West, z, c.zAfter)
			})
		})
	}
}
