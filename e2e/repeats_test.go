package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// repeatNext has Lambda deliver the next request again after a delay.
func repeatNext(b *Bed, after time.Duration) {
	first := true
	b.Repeat(func(stackdriver.Request) (time.Duration, bool) {
		defer func() { first = false }()
		return after, first
	})
}

// A refused Update and its rollback are mirror images, so a repeat of the first must not pass for the second.
func TestARefusedUpdateRepeatedAtAnyMomentChangesNothing(t *testing.T) {
	run := Sampled(t, 11)
	for _, pause := range []time.Duration{0, 3 * time.Second} {
		for after := time.Duration(0); after < 20*time.Second; after += 500 * time.Millisecond {
			run(fmt.Sprint(pause, "/", after), func(t *testing.T) {
				Run(t, awssim.Options{}, func(b *Bed) {
					b.Driver.RollbackPause = pause
					stack := b.Stack("producer", East)
					stack.Deploy(writing(Values{a: "1"}))
					b.Stack("consumer", West).Deploy(Resources{"Reader": Reader(West, a)})
					repeatNext(b, after)
					calls := b.During(func() {
						b.ExpectRollback(stack.Try(writing(Values{a: "2", z: "1"})))
						stack.TryDelete()
						b.Idle()
					})
					if n := calls.Count("PutParameter", "AddTagsToResource", "DeleteParameters"); n > 0 {
						t.Errorf("repeated after %v, it made %d writes", after, n)
					}
				})
			})
		}
	}
}

func TestARepeatThatIsUndoingPutsNothingBackIntoADeletedStack(t *testing.T) {
	run := Sampled(t, 5)
	for after := 5 * time.Second; after < 20*time.Second; after += time.Second {
		run(after.String(), func(t *testing.T) {
			Run(t, awssim.Options{}, func(b *Bed) {
				b.Driver.RollbackPause = 3 * time.Second
				stack := b.Stack("producer", East)
				stack.Deploy(writing(Values{a: "1"}))
				repeatNext(b, after)
				b.ExpectRollback(stack.Try(writing(Values{}).ThenFail()))
				stack.Delete()
				expectWorld(b, "")
			})
		})
	}
}

func TestASlowTwinIsNotCancelledByALaterRollback(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		b.Driver.Pause = 3 * time.Second
		stack := b.Stack("producer", East)
		stack.Deploy(writing(Values{a: "1"}))
		repeatNext(b, 0)
		b.Before(1, "PutParameter", func() awssim.Fault { return awssim.Hang })
		stack.Deploy(writing(Values{a: "2"}))
		stack.RollBack(writing(Values{a: "2"}).ThenFail())
		expectWorld(b, "/app/a=2 owner:producer; ")
	})
}

func TestARepeatOfAFailedRollbackDoesNotRedoTheUpdate(t *testing.T) {
	Run(t, awssim.Options{RollbackMovesUpdateTime: true}, func(b *Bed) {
		stack := b.Stack("producer", East)
		stack.Deploy(writing(Values{a: "1"}))
		b.BreakFrom(2, awssim.Deny, "PutParameter")
		outcome := stack.Try(writing(Values{a: "2"}).ThenFail())
		failed := b.Last("Writer", "Update")
		b.ExpectText(outcome.Status, "UPDATE_ROLLBACK_FAILED")
		b.Inject(nil)
		finishRollback(b, stack, outcome)
		b.Redeliver(failed)
		expectWorld(b, "/app/a=1 owner:producer; ")
	})
}

func TestARollbackWaitsToLearnThatItIsOne(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		stack := b.Stack("producer", East)
		stack.Deploy(writing(Values{a: "1"}))
		b.Stack("consumer", West).Deploy(Resources{"Reader": Reader(West, a)})
		b.Later(b.Driver.Pause+5*time.Second, func() { b.BreakStackReads(awssim.Throttle) })
		b.Later(b.Driver.Pause+90*time.Second, func() { b.Inject(nil) })
		// Taken for a forward Update, the way back would be refused for changing a held value.
		stack.RollBack(writing(Values{a: "2"}, Warn).FailAt(10))
		expectWorld(b, "/app/a=1 owner:producer hold:consumer; ")
	})
}

func TestATwinThatHasWaitedDoesNotBringBackWhatALaterUpdateRemoved(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		b.Driver.Pause = 2500 * time.Millisecond
		stack := b.Stack("producer", East)
		stack.Deploy(writing(Values{}))
		repeatNext(b, 100*time.Millisecond) // it finds nothing to do, and waits in case its reads lag
		stack.Deploy(writing(Values{a: "1"}))
		stack.Deploy(writing(Values{}))
		expectWorld(b, "")
	})
}

func TestASupersededTwinStopsAllOfItsWrites(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		b.Driver.Pause = 4 * time.Second
		stack := b.Stack("producer", East)
		repeatNext(b, time.Second)
		stack.Deploy(writing(Values{a: "1", z: "1"}))
		b.Before(1, "GetParameters", func() awssim.Fault { return awssim.Hang })
		stack.Deploy(writing(Values{a: "2", z: "2"}))
		expectWorld(b, "/app/a=2 owner:producer; /app/z=2 owner:producer; ")
	})
}

func TestASlowTwinOfATakeoverLeavesAStacksDeletionAlone(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		stack := b.Stack("producer", East)
		stack.Deploy(writing(Values{a: "1"}))
		repeatNext(b, 3*time.Second)
		stack.Deploy(Resources{"Renamed": Writer(West, Values{a: "2"})})
		b.Driver.Pause = time.Second
		b.Before(1, "DescribeStackEvents", func() awssim.Fault {
			b.Before(1, "GetParameters", func() awssim.Fault { return awssim.Hang })
			return awssim.NoFault
		})
		stack.Delete()
		expectWorld(b, "")
	})
}

func TestWithStackReadsDeniedARepeatedCreateDoesNotOverwriteWhatItsRollbackRestored(t *testing.T) {
	Run(t, awssim.Options{DenyStackReads: true}, func(b *Bed) {
		stack := b.Stack("producer", East)
		stack.Deploy(writing(Values{a: "1"}))
		stack.RollBack(Resources{"Renamed": Writer(West, Values{a: "2"})}.ThenFail())
		b.Redeliver(b.Last("Renamed", "Create"))
		expectWorld(b, "/app/a=1 owner:producer; ")
	})
}

func TestWithStackReadsDeniedARepeatedDeleteSparesTheNextProfileOfItsName(t *testing.T) {
	Run(t, awssim.Options{DenyStackReads: true, ProfileTime: time.Second}, func(b *Bed) {
		hurry(b)
		b.EditProd(func(*awssim.Cluster) {})
		stack := b.Stack("app", East)
		stack.Deploy(Resources{"Profile": Profile("old", `"FargateProfileName":"web"`)})
		stack.Deploy(Resources{"Profile": Profile("other")})
		cleanUp := b.Last("Profile", "Delete")
		stack.Deploy(Resources{"Profile": Profile("new", `"FargateProfileName":"web"`)})
		b.Redeliver(cleanUp)
		expectWorld(b, "new; ")
	})
}

func TestATwinWhoseWriteLandsAfterTheRollbackUndoesIt(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		hurry(b)
		repeatNext(b, 0)
		whileInFlight(b, "PutParameter", func() { time.Sleep(500 * time.Millisecond) })
		b.Stack("producer", East).RollBack(writing(Values{a: "1"}).ThenFail())
		expectWorld(b, "")
	})
}

// Dropping an import gives a reader a new physical id, and one of its two ids is then deleted.
func TestAStalledTwinOfAReplacementKeepsTheHoldsOfTheIDThatStays(t *testing.T) {
	const free, held = "owner:producer", "owner:producer hold:consumer cdk:consumer"
	dropping, run := Resources{"Reader": CDKReader(West, "consumer", z)}, Sampled(t, 3)
	for _, c := range []struct {
		name    string
		update  Resources
		dropped string
	}{{"rolled back", dropping.ThenFail(), held}, {"deployed", dropping, free}} {
		for _, lag := range []time.Duration{0, 2 * time.Second} {
			for _, pause := range []time.Duration{0, 2 * time.Second} {
				run(fmt.Sprint(c.name, "/lag ", lag, "/pause ", pause), func(t *testing.T) {
					Run(t, awssim.Options{EventLag: lag, ReadLag: lag}, func(b *Bed) {
						b.Driver.Pause, b.Driver.RollbackPause = pause, pause
						b.Stack("producer", East).Deploy(writing(Values{a: "1", z: "2"}))
						consumer := b.Stack("consumer", West)
						consumer.Deploy(Resources{"Reader": CDKReader(West, "consumer", a, z)})
						b.Idle()
						b.Repeat(func(stackdriver.Request) (time.Duration, bool) { return 3 * time.Second, true })
						b.Before(2, "ListTagsForResource", func() awssim.Fault { return awssim.Hang })
						consumer.Try(c.update)
						b.Idle()
						b.ExpectMarks(West, a, c.dropped)
						b.ExpectMarks(West, z, held)
					})
				})
			}
		}
	}
}

// Retiring an export and taking one back each put one mark in place of the other, in two calls.
// If a twin's second call lands after the rollback's swap, it removes the only mark.
func TestATwinThatRemovesTheLastMarkPutsOneBack(t *testing.T) {
	listed, dropped := writing(Values{a: "1"}, Warn), writing(Values{}, Warn)
	for name, c := range map[string]struct {
		before, update Resources
		want           string
	}{
		"retiring":    {listed, dropped, "/app/a=1 owner:producer hold:consumer; "},
		"taking back": {dropped, listed, "/app/a=1 hold:consumer retired; "},
	} {
		t.Run(name, func(t *testing.T) {
			Run(t, awssim.Options{}, func(b *Bed) {
				producer := b.Stack("producer", East)
				producer.Deploy(listed)
				b.Stack("consumer", West).Deploy(Resources{"Reader": Reader(West, a)})
				producer.Deploy(c.before)
				repeatNext(b, time.Second)
				whileInFlight(b, "RemoveTagsFromResource", func() { time.Sleep(9500 * time.Millisecond) })
				producer.RollBack(c.update.ThenFail())
				expectWorld(b, c.want)
			})
		})
	}
}

// An Update and the rollback of the next one have the same properties. Only the physical id tells them apart.
func TestARepeatOfAReplacementDoesNotPassForALaterRollback(t *testing.T) {
	tagged := func(team string) Resources {
		return Resources{"Profile": Profile("new", `"Tags":[{"Key":"team","Value":"`+team+`"}]`)}
	}
	for _, bare := range []bool{false, true} {
		Run(t, awssim.Options{ProfileTime: time.Second, BareEvents: bare}, func(b *Bed) {
			hurry(b)
			b.EditProd(func(*awssim.Cluster) {})
			stack := b.Stack("app", East)
			stack.Deploy(Resources{"Profile": Profile("old")})
			repeatNext(b, 11*time.Second)
			stack.Deploy(tagged("red"))
			b.Before(2, "TagResource", func() awssim.Fault { return awssim.Hang })
			stack.RollBack(tagged("blue").ThenFail())
			expectWorld(b, "new tagged; ")
		})
	}
}

// A queued Create can get its turn after the Delete that was to tidy up. Lambda's retry doesn't know what it wrote.
func TestTheRetryOfACrashedUndoRemovesItsProfileAfterTheStackHasMovedOn(t *testing.T) {
	Run(t, awssim.Options{ProfileTime: 6 * time.Second}, func(b *Bed) {
		stack, queue := b.Stack("app", East), Resources{"Queue": Plain("AWS::SQS::Queue", "")}
		stack.Deploy(queue)
		time.Sleep(time.Minute)
		hurry(b)
		b.EditProd(func(c *awssim.Cluster) { c.UpdatingUntil = time.Now().Add(5 * time.Second) })
		crash := target{"DescribeFargateProfile", 1}.strike(awssim.Die, false)
		b.Inject(func(call awssim.Call) awssim.Fault {
			if len(b.Profiles(East, "prod")) == 0 {
				return awssim.NoFault
			}
			return crash(call)
		})
		b.ExpectRollback(stack.Try(Resources{"Profile": Profile("web")}.FailAt(2.5)))
		stack.Deploy(Resources{"Topic": Plain("AWS::SNS::Topic", "")})
		expectWorld(b, "")
	})
}

// Each copy of the Create has written, and the second answers while the first waits out its takeover.
func TestAnUndoLeavesTheValueThatTheNextDeployHasWritten(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		hurry(b)
		producer := b.Stack("producer", East)
		producer.Deploy(writing(Values{a: "1"}))
		time.Sleep(time.Minute)
		repeatNext(b, time.Second)
		b.ExpectRollback(producer.Try(Resources{"Renamed": Writer(West, Values{a: "2"})}.ThenFail()))
		producer.Deploy(writing(Values{a: "2"}))
		expectWorld(b, "/app/a=2 owner:producer; ")
	})
}

func TestAThrottledTwinDoesNotBringBackWhatTheNextDeployRemoved(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		hurry(b)
		producer := b.Stack("producer", East)
		producer.Deploy(writing(Values{}))
		time.Sleep(time.Minute)
		repeatNext(b, time.Second)
		b.Before(1, "PutParameter", func() awssim.Fault {
			time.Sleep(3 * time.Second)
			return awssim.Throttle
		})
		producer.Deploy(writing(Values{a: "1"}))
		producer.Deploy(writing(Values{}))
		expectWorld(b, "")
	})
}
