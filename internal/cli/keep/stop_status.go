package keep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
)

// stopAtBusyStacks is for a stack whose template may not be what it runs, if what to keep could depend on that.
func stopAtBusyStacks(s *situation, _ *Plan) (stops Stops) {
	exportsChange := slices.ContainsFunc(s.now.Exports, matters)
	for _, stack := range unsettledStacks(s) {
		switch {
		case !exportsChange && !hasReferences(s, stack) && !hasReferences(s, stack.Previous):
			// Whichever template it ends on, nothing needs keeping for it.
		case failedWithRollbackOff(stack) && (!exportsChange || stack.Status.Express):
			// The usual way on is to fix the app and deploy again, and in express mode it is the only one.
		default:
			stops = append(stops, busy(stack, statusRemedy(stack)))
		}
	}
	return stops
}

// stopAtExpressFailures lets a stack that can't be rolled back be deployed again, as long as no export changes in that deploy.
func stopAtExpressFailures(s *situation, _ *Plan) (stops Stops) {
	i := slices.IndexFunc(s.now.Exports, func(export *forecast.Export) bool { return matters(export) && s.deploys(export.Producer) })
	for _, stack := range unsettledStacks(s) {
		if i < 0 || !failedWithRollbackOff(stack) || !stack.Status.Express {
			continue
		}
		remedy := fmt.Sprintf("It was deployed in express mode, so it can't be rolled back. First deploy it again with what failed put right, and with the export %s as it is", s.now.Exports[i].Name)
		if stack.FromCDK() {
			remedy += ": " + display.Command("cdk", "deploy", "--express", "--exclusively", stack.Source.Path)
		}
		stops = append(stops, busy(stack, remedy))
	}
	return stops
}

// matters reports whether an export is at risk, other than an output that nobody reads.
func matters(export *forecast.Export) bool {
	return export.IsAtRisk() && (export.Kind.Enforced || len(export.Holders) > 0)
}

// unsettledStacks returns those that aren't at rest, and are part of this deploy or needed by it.
func unsettledStacks(s *situation) []*model.Stack {
	involved := map[*model.Stack]bool{}
	for _, stack := range s.now.Stacks {
		if s.deploys(stack) {
			involved[stack] = true
			for _, need := range stack.Needs {
				involved[need] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(s.now.Stacks), func(stack *model.Stack) bool {
		return !involved[stack] || stack.Previous == nil || stack.Status.AtRest()
	})
}

func hasReferences(s *situation, stack *model.Stack) bool {
	return len(stack.Uses) > 0 || len(stack.BlindSpots) > 0 || slices.ContainsFunc(stack.Exports, func(d *model.Declaration) bool {
		return d.Kind.Enforced || len(s.now.Consumers.At(d.Link)) > 0
	})
}

func failedWithRollbackOff(stack *model.Stack) bool {
	return stack.Status.Status == types.StackStatusUpdateFailed || stack.Status.Status == types.StackStatusCreateFailed
}

func busy(stack *model.Stack, remedy string) Stop {
	return Stop{Reason: CannotTell, Text: fmt.Sprintf("%s is %s. %s", stack, stack.Status.Status, remedy)}
}

func statusRemedy(stack *model.Stack) string {
	switch status := stack.Status.Status; {
	case strings.HasSuffix(string(status), "_IN_PROGRESS"):
		return "Wait for that to end, and run this again."
	case status == types.StackStatusUpdateRollbackFailed:
		return "Finish its rollback first; docs/rollback-failed.md has the steps."
	case failedWithRollbackOff(stack) && stack.FromCDK():
		return "Roll it back first: " + display.Command("cdk", "rollback", stack.Source.Path)
	case failedWithRollbackOff(stack):
		return "Roll it back first: " + display.Command("aws", "cloudformation", "rollback-stack", "--stack-name", stack.Ref.Name, "--region", stack.Ref.Region)
	default:
		return "Delete it, or bring it to a complete state, and run this again."
	}
}

// stopAtClosedAccounts is for a stack that can't be read, if it reads something that would change, or may export something itself.
func stopAtClosedAccounts(s *situation, plan *Plan) (stops Stops) {
	for _, closed := range s.now.Stacks {
		if closed.Unreadable == nil {
			continue
		}
		for _, k := range plan.Kept {
			holds := slices.ContainsFunc(k.Holders, func(h forecast.Holder) bool { return h.Ref == closed.Ref })
			if holds && k.State != Held {
				stops = append(stops, Stop{Reason: CannotTell, Text: fmt.Sprintf("%s reads %s, which would change or go: %v", closed, k.Name, closed.Unreadable)})
			}
		}
		if s.deploys(closed) && mayBeReadFrom(s, closed) {
			stops = append(stops, Stop{Reason: CannotTell, Text: closed.Unreadable.Error()})
		}
	}
	return stops
}

func mayBeReadFrom(s *situation, closed *model.Stack) bool {
	isThere := func(l model.Link) bool { return l.Account == closed.Ref.Account }
	return slices.ContainsFunc(slices.Concat(s.now.Stacks, deployedStacks(s.now)), func(other *model.Stack) bool {
		return other != closed && slices.ContainsFunc(other.Uses, isThere)
	}) || slices.ContainsFunc(closed.Exports, func(d *model.Declaration) bool { return d.Kind.Enforced })
}
