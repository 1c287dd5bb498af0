package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// These tests give the handlers poor evidence of what their stack is doing.

// hurry starts each rollback, and each deployment, the moment that the last operation ends.
func hurry(b *Bed) { b.Driver.Pause, b.Driver.RollbackPause = 0, 0 }

// denyEvents leaves a handler with DescribeStacks alone.
func denyEvents(others func(awssim.Call) awssim.Fault) func(awssim.Call) awssim.Fault {
	return func(call awssim.Call) awssim.Fault {
		if call.Action == "DescribeStackEvents" {
			return awssim.Deny
		}
		return others(call)
	}
}

func TestStoriesHoldWhateverTheClocksSay(t *testing.T) {
	run := Sampled(t, 23)
	for _, skew := range []time.Duration{-10 * time.Second, -3 * time.Second, 0, 10 * time.Second} {
		for _, expires := range []bool{false, true} {
			for _, bare := range []bool{false, true} {
				for _, s := range stories() {
					s.options.SigningSkew, s.options.ExpiresURLs, s.options.BareEvents = skew, expires, bare
					run(fmt.Sprintf("%s/skew %v/expires %v/bare %v", s.name, skew, expires, bare), func(t *testing.T) {
						t.Parallel()
						s.tell(t, 0, func(b *Bed) {
							for _, step := range s.steps {
								step.run(b)
							}
						})
					})
				}
			}
		}
	}
}

func TestALateRepeatRestoresNothingWhateverTheClocksSay(t *testing.T) {
	run := Sampled(t, 29)
	for _, skew := range []time.Duration{-10 * time.Second, 0, 10 * time.Second} {
		for _, expires := range []bool{false, true} {
			for _, s := range stories() {
				s.options.SigningSkew, s.options.ExpiresURLs = skew, expires
				run(fmt.Sprintf("%s/skew %v/expires %v", s.name, skew, expires), func(t *testing.T) {
					t.Parallel()
					// The last step of a story may delete everything.
					told := max(len(s.steps)-1, 1)
					s.tell(t, told, func(b *Bed) {
						for _, past := range b.Exchanges() {
							b.Redeliver(past)
							expectWorld(b, s.steps[told-1].world)
						}
					})
				})
			}
		}
	}
}

func TestStoriesHoldBackToBack(t *testing.T) {
	run := Sampled(t, 11)
	for name, edit := range map[string]func(*awssim.Options){
		"promptly":       func(*awssim.Options) {},
		"reads lag":      func(o *awssim.Options) { o.ReadLag = 3 * time.Second },
		"events lag":     func(o *awssim.Options) { o.EventLag = 3 * time.Second },
		"events bare":    func(o *awssim.Options) { o.BareEvents = true },
		"URLs seem old":  func(o *awssim.Options) { o.SigningSkew = -10 * time.Second },
		"URLs seem late": func(o *awssim.Options) { o.SigningSkew = 10 * time.Second },
	} {
		for _, s := range stories() {
			edit(&s.options)
			run(s.name+"/"+name, func(t *testing.T) {
				t.Parallel()
				s.tell(t, 0, func(b *Bed) {
					hurry(b)
					for _, step := range s.steps {
						step.run(b)
					}
				})
			})
		}
	}
}

func TestARollbackIsKnownByTheResourcesOwnStatus(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		b.Driver.RollbackInResourceStatus = true
		stack := b.Stack("producer", East)
		stack.Deploy(writing(Values{a: "1"}))
		b.Later(time.Minute, func() { b.Stack("consumer", West).Deploy(Resources{"Reader": Reader(West, z)}) })
		stack.RollBack(writing(Values{a: "1", z: "1"}).FailAt(180))
		expectWorld(b, "/app/a=1 owner:producer; /app/z=1 hold:consumer retired; ")
		if waited := span(b.Last("Writer", "Update")); waited >= stacks.ReadLag.Seconds() {
			t.Errorf("the rollback waited %.1f s of simulated time for an event that was there", waited)
		}
	})
}

func TestAnyOneReadOfAStackMayBeStale(t *testing.T) {
	run := Sampled(t, 13)
	for _, s := range stories() {
		reads := s.targets(t, func(at target) bool { return at.action == "DescribeStacks" || at.action == "DescribeStackEvents" })
		for nth := range mostInAStep(reads) {
			run(fmt.Sprint(s.name, "/read ", nth+1), func(t *testing.T) {
				s.tellStriking(t, reads, nth, func(b *Bed, step step, at target) {
					hurry(b)
					survivePassing(b, step, at, awssim.Stale)
				})
			})
		}
	}
}

func TestWithoutEventsAnyOneStatusMayBeStale(t *testing.T) {
	run := Sampled(t, 23)
	for _, s := range stories() {
		for index, step := range s.steps {
			for nth := 1; nth <= 4; nth++ {
				run(fmt.Sprintf("%s/step %d/read %d", s.name, index, nth), func(t *testing.T) {
					t.Parallel()
					s.tell(t, index, func(b *Bed) {
						b.Inject(denyEvents(target{"DescribeStacks", nth}.strike(awssim.Stale, false)))
						step.run(b)
					})
				})
			}
		}
	}
}

func TestWithStackReadsDeniedARefusedUpdateDeletesNothing(t *testing.T) {
	const unmarked, foreign = "/cdk/exports/consumer/unmarked", "/app/foreign"
	for _, madeByCDK := range []bool{false, true} {
		Run(t, awssim.Options{DenyStackReads: true}, func(b *Bed) {
			stack := b.Stack("producer", East)
			if madeByCDK {
				b.CreateAsCDK(stack, ExportWriter, writing(Values{}))
			}
			stack.Deploy(writing(Values{a: "1"}))
			b.SetParameter(awssim.Parameter{Region: West, Name: unmarked, Values: []string{"theirs"}})
			b.SetParameter(awssim.Parameter{Region: West, Name: foreign, Values: []string{"theirs"}})
			stack.RollBack(writing(Values{a: "1", unmarked: "mine", foreign: "mine"}), foreign)
			b.ExpectValues(West, Values{a: "1", unmarked: "theirs", foreign: "theirs"})
			b.ExpectLog("nothing proves", unmarked)
		})
	}
}

func TestWithStackReadsDeniedATakeoverIsGivenBack(t *testing.T) {
	const unmarked = "/cdk/exports/consumer/unmarked"
	Run(t, awssim.Options{DenyStackReads: true}, func(b *Bed) {
		stack := b.Stack("producer", East)
		stack.Deploy(writing(Values{a: "1"}))
		b.SetParameter(awssim.Parameter{Region: West, Name: unmarked, Values: []string{"theirs"}})
		stack.RollBack(writing(Values{a: "2", unmarked: "mine"}).ThenFail())
		b.ExpectValues(West, Values{a: "1", unmarked: "theirs"})
		b.ExpectMarks(West, unmarked, "")
	})
}

func TestWithStackReadsDeniedTheWayBackPassesAHold(t *testing.T) {
	Run(t, awssim.Options{DenyStackReads: true}, func(b *Bed) {
		stack := b.Stack("producer", East)
		stack.Deploy(writing(Values{a: "1"}))
		b.Later(time.Minute, func() { b.Stack("consumer", West).Deploy(Resources{"Reader": Reader(West, a)}) })
		stack.RollBack(writing(Values{a: "2"}).FailAt(180))
		expectWorld(b, "/app/a=1 owner:producer hold:consumer; ")
		stack.RollBack(writing(Values{a: "3"}), "can't change value")
	})
}

func TestWithStackReadsDeniedARefusedGuardRollsBack(t *testing.T) {
	Run(t, awssim.Options{DenyStackReads: true}, func(b *Bed) {
		stack := b.Stack("service", East)
		deploy := func(code string, more ...string) Resources {
			b.EditFunction(East, "app", func(f *awssim.Function) { f.SetCode(code) })
			return Resources{"Version": Version("app", code, more...)}
		}
		first := stack.Deploy(deploy("a")).PhysicalIDs["Version"]
		guard := `"CodeSha256":` + JSON(b.Last("Version", "").Answer().Data["CodeSha256"])
		for _, before := range [][]string{nil, {guard}} {
			stack.Deploy(deploy("a", before...))
			outcome := stack.RollBack(deploy("b", `"CodeSha256":"other"`), "CodeSha256 doesn't match")
			expectEqual(b, "the version", outcome.PhysicalIDs["Version"], first)
		}
		b.ExpectVersions(1)
	})
}

func TestEveryStoryHoldsWithStackReadsDenied(t *testing.T) {
	for _, s := range stories() {
		s.options.DenyStackReads = true
		if s.name == "cancelled profile" {
			// A request that can't read its stack never learns that it was cancelled. This is a documented limit.
			s.steps = []step{producer(Resources{"Profile": Profile("web")}.FailAt(3), "web; ")}
			s.tell(t, 1, func(b *Bed) { b.ExpectLog("nothing proves that a failed request made the profile", "Profile-") })
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			s.tell(t, len(s.steps), func(b *Bed) { b.ExpectLog("the stack can't be read") })
		})
	}
}

func TestANewRoleIsWaitedForAndALastingDenialIsNot(t *testing.T) {
	for _, resource := range []Resource{Writer(West, Values{z: "1"}), Reader(West, a), Profile("web"), Version("app", 1)} {
		for _, denied := range []time.Duration{9 * time.Second, time.Hour} {
			Run(t, awssim.Options{}, func(b *Bed) {
				b.SetParameter(awssim.Parameter{Region: West, Name: a, Values: []string{"1"}})
				b.EditProd(func(*awssim.Cluster) {})
				b.EditFunction(East, "app", func(*awssim.Function) {})
				usable := time.Now().Add(b.Driver.Pause + denied)
				b.Inject(func(call awssim.Call) awssim.Fault {
					if time.Now().Before(usable) && call.Service != "s3" {
						return awssim.Deny
					}
					return awssim.NoFault
				})
				if denied < time.Hour {
					b.Stack("app", East).Deploy(Resources{"Resource": resource})
					return
				}
				b.Stack("app", East).RollBack(Resources{"Resource": resource}, "AccessDenied")
				if create := b.Last("Resource", "Create"); create.Answered.Sub(create.Sent) > 20*time.Second {
					t.Errorf("%s took %v of simulated time to report the denial", resource.Type, create.Answered.Sub(create.Sent))
				}
			})
		}
	}
}

func TestWithStackReadsDeniedARenameGoesBackToTheValueThatIsHeld(t *testing.T) {
	Run(t, awssim.Options{DenyStackReads: true}, func(b *Bed) {
		producer := b.Stack("producer", East)
		producer.Deploy(writing(Values{a: "1"}))
		b.Stack("consumer", West).Deploy(Resources{"Reader": Reader(West, a)})
		producer.RollBack(Resources{"Renamed": Writer(West, Values{a: "2"}, Warn)}.ThenFail())
		expectWorld(b, "/app/a=1 owner:producer hold:consumer; ")
	})
}

func TestACleanUpIsKnownThoughItsYoungStackListsNoEventYet(t *testing.T) {
	Run(t, awssim.Options{EventLag: 3 * time.Second}, func(b *Bed) {
		hurry(b)
		producer := b.Stack("producer", East)
		producer.Deploy(writing(Values{a: "1"}))
		b.Stack("consumer", West).Deploy(Resources{"Reader": Reader(West, a)})
		producer.Deploy(Resources{"Queue": Plain("AWS::SQS::Queue", "")})
		expectWorld(b, "/app/a=1 hold:consumer retired; ")
	})
}
