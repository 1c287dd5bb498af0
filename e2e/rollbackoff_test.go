package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// withRollbackOff tells a story with each answer to what AWS doesn't document about it.
func withRollbackOff(t *testing.T, story func(*Bed)) {
	t.Helper()
	run := Sampled(t, 7)
	for _, deleteFirst := range []bool{false, true} {
		for _, mirror := range []bool{false, true} {
			for _, pause := range []time.Duration{0, time.Minute} {
				run(fmt.Sprintf("delete first %v/mirror %v/pause %v", deleteFirst, mirror, pause), func(t *testing.T) {
					Run(t, awssim.Options{ProfileTime: 40 * time.Second}, func(b *Bed) {
						b.Driver.RollbackOff = stackdriver.RollbackOff{DeleteBeforeCreate: deleteFirst, MirrorUpdate: mirror}
						b.Driver.Pause = pause
						b.EditProd(func(*awssim.Cluster) {})
						story(b)
					})
				})
			}
		}
	}
}

func expectHalted(b *Bed, outcome stackdriver.Outcome) {
	b.T.Helper()
	if outcome.Status != "CREATE_FAILED" && outcome.Status != "UPDATE_FAILED" {
		b.T.Fatalf("the stack is %s, want it left failed", outcome.Status)
	}
	b.Inject(nil)
}

// loseAnswers keeps every answer from CloudFormation.
func loseAnswers(b *Bed) {
	b.Inject(func(call awssim.Call) awssim.Fault {
		if call.Service == "s3" {
			return awssim.ServerError
		}
		return awssim.NoFault
	})
}

func TestARetriedWriterKeepsItsExports(t *testing.T) {
	const world = "/app/a=1 owner:producer; /app/z=1 owner:producer; "
	for name, spoil := range map[string]func(*Bed){
		"failed":     func(b *Bed) { b.BreakFrom(2, awssim.Deny, "PutParameter") },
		"unanswered": loseAnswers,
	} {
		t.Run(name, func(t *testing.T) {
			withRollbackOff(t, func(b *Bed) {
				stack, resources := b.Stack("producer", East), writing(Values{a: "1", z: "1"})
				spoil(b)
				expectHalted(b, stack.TryWithRollbackOff(resources))
				b.ExpectSuccess(stack.TryWithRollbackOff(resources))
				expectWorld(b, world)
				stack.Delete()
				expectWorld(b, "")
			})
		})
	}
}

func TestARetriedReaderKeepsItsHolds(t *testing.T) {
	const held = "/app/a=1 owner:producer hold:consumer cdk:consumer; /app/z=1 owner:producer hold:consumer cdk:consumer; "
	for name, spoil := range map[string]func(*Bed){
		"failed":     func(b *Bed) { b.BreakFrom(2, awssim.Deny, "AddTagsToResource") },
		"unanswered": loseAnswers,
	} {
		t.Run(name, func(t *testing.T) {
			withRollbackOff(t, func(b *Bed) {
				b.Stack("producer", East).Deploy(writing(Values{a: "1", z: "1"}))
				stack, resources := b.Stack("consumer", West), Resources{"Reader": CDKReader(West, "consumer", a, z)}
				spoil(b)
				expectHalted(b, stack.TryWithRollbackOff(resources))
				b.ExpectSuccess(stack.TryWithRollbackOff(resources))
				expectWorld(b, held)
				stack.Delete()
				expectWorld(b, "/app/a=1 owner:producer; /app/z=1 owner:producer; ")
			})
		})
	}
}

func TestARetriedProfileIsTheOnlyOne(t *testing.T) {
	run := Sampled(t, 8)
	for name, spoil := range map[string]func(*Bed){
		"failed":     func(b *Bed) { b.EditProd(func(c *awssim.Cluster) { c.CreateIssue = "broken" }) },
		"unanswered": loseAnswers,
	} {
		for _, more := range [][]string{nil, {`"FargateProfileName":"web"`}} {
			for _, replaces := range []bool{false, true} {
				run(fmt.Sprintf("%s/named %v/replaces %v", name, more != nil, replaces), func(t *testing.T) {
					withRollbackOff(t, func(b *Bed) {
						stack, resources := b.Stack("app", East), Resources{"Profile": Profile("web", more...)}
						if replaces {
							stack.Deploy(Resources{"Profile": Profile("old")})
						}
						spoil(b)
						expectHalted(b, stack.TryWithRollbackOff(resources))
						b.EditProd(func(c *awssim.Cluster) { c.CreateIssue = "" })
						b.ExpectSuccess(stack.TryWithRollbackOff(resources))
						expectWorld(b, "web; ")
						stack.Delete()
						expectWorld(b, "")
					})
				})
			}
		}
	}
}

func TestARetriedUpdateOfAWriterGoesThroughOrBack(t *testing.T) {
	for _, retry := range []bool{false, true} {
		withRollbackOff(t, func(b *Bed) {
			stack, next := b.Stack("producer", East), writing(Values{a: "2", z: "2"})
			stack.Deploy(writing(Values{a: "1"}))
			b.Before(2, "PutParameter", func() awssim.Fault {
				b.Break(awssim.Deny, "PutParameter")
				b.Later(13*time.Second, func() { b.Inject(nil) })
				return awssim.Deny
			})
			expectHalted(b, stack.TryWithRollbackOff(next))
			if retry {
				b.ExpectSuccess(stack.TryWithRollbackOff(next))
				expectWorld(b, "/app/a=2 owner:producer; /app/z=2 owner:producer; ")
				return
			}
			b.ExpectRollback(stack.TryRollingBack())
			expectWorld(b, "/app/a=1 owner:producer; ")
		})
	}
}

// With rollback off CloudFormation refuses replacements, and a new physical id may count as one.
func TestANewIDThatIsRefusedRollsBackAndThenGoesThrough(t *testing.T) {
	const owned, held = "=1 owner:producer; ", "=1 owner:producer hold:consumer; "
	withRollbackOff(t, func(b *Bed) {
		b.Driver.RollbackOff.RefuseNewID = true
		b.Stack("producer", East).Deploy(writing(Values{a: "1", z: "1"}))
		stack := b.Stack("consumer", East)
		stack.Deploy(Resources{"Reader": Reader(West, a), "Profile": Profile("web")})

		next := Resources{"Reader": Reader(West, z), "Profile": Profile("api")}
		expectHalted(b, stack.TryWithRollbackOff(next))
		b.ExpectRollback(stack.TryRollingBack())
		expectWorld(b, a+held+z+owned+"web; ")

		stack.Deploy(next)
		expectWorld(b, a+owned+z+held+"api; ")
	})
}
