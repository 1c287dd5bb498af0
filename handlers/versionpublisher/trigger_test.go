package main

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

func TestAVersionWithNoTriggerIsRefused(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		stack, without := b.Stack("service", East), fixture(t, "no-trigger.yaml")
		b.ExpectRollback(stack.TryTemplate([]byte(without)), "Trigger is missing", "commit id", "constant")

		pinned := strings.Replace(without, "VersionPublisher\n", "VersionPublisher\n      Trigger: approved\n", 1)
		b.ExpectSuccess(stack.TryTemplate([]byte(pinned)))
		b.ExpectSuccess(stack.TryTemplate([]byte(strings.Replace(pinned, "# one", "# two", 1))))
		expectOn(b, b.ExpectRollback(stack.TryTemplate([]byte(without)), "Trigger is missing"), 1)
		b.ExpectVersions(1)
	})
}

func TestAResourceThatWasCreatedWithNoTriggerCanStillRollBackAndGo(t *testing.T) {
	for _, stackReads := range []awssim.Fault{awssim.NoFault, awssim.Deny} {
		Run(t, awssim.Options{}, func(b *Bed) {
			setCode(b, "first")
			stack, without := b.Stack("service", East), Resources{"Version": Custom(VersionPublisher, `"FunctionName":"app"`)}

			// For its Create, a Trigger is slipped into the request, so the stack records none.
			var publisher awssim.Runner
			b.EditFunction(East, string(VersionPublisher), func(f *awssim.Function) {
				publisher, f.Run = f.Run, func(ctx context.Context, in awssim.Invocation) error {
					if strings.Contains(string(in.Payload), `"Create"`) {
						in.Payload = json.RawMessage(strings.Replace(string(in.Payload), `"FunctionName":`, `"Trigger":"a","FunctionName":`, 1))
					}
					return publisher(ctx, in)
				}
			})
			stack.Deploy(without)

			b.BreakStackReads(stackReads)
			expectOn(b, stack.RollBack(version(1).ThenFail()), 1)
			stack.Delete()
			b.ExpectVersions(1)
		})
	}
}
