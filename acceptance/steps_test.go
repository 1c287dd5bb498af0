//go:build acceptance

package acceptance

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/recorder"
)

// testStack is a stack whose methods stop the test at the first wrong outcome.
type testStack struct {
	*stack
	t *testing.T
}

func newStack(t *testing.T, in *region, name string) testStack {
	return testStack{run.stack(in, name), t}
}

// try deploys, whatever comes of it.
func (s testStack) try(next template) outcome {
	s.t.Helper()
	return s.ended(s.start(ctx, next.text()))
}

func (s testStack) ended(refusal error) outcome {
	s.t.Helper()
	check(s.t, refusal)
	result, err := s.finish(ctx)
	check(s.t, err)
	return result
}

func (s testStack) expect(result outcome, status string, reasons ...string) outcome {
	s.t.Helper()
	if result.status != status {
		s.t.Fatalf("stack %s ended in %s, want %s\n%s", s.name, result.status, status, result.failures())
	}
	for _, reason := range reasons {
		if !strings.Contains(result.failures(), reason) {
			s.t.Fatalf("%q is missing from the failures of stack %s:\n%s", reason, s.name, result.failures())
		}
	}
	// CloudFormation goes green even if a Delete in its clean-up has failed.
	if reasons == nil && !strings.Contains(status, "ROLLBACK") && strings.HasSuffix(status, "_COMPLETE") && result.failures() != "" {
		s.t.Fatalf("stack %s ended in %s, but:\n%s", s.name, status, result.failures())
	}
	return result
}

// deploy expects success.
func (s testStack) deploy(next template) outcome {
	s.t.Helper()
	status := s.successStatus()
	return s.expect(s.try(next), status)
}

func (s testStack) successStatus() string {
	if s.id == "" {
		return "CREATE_COMPLETE"
	}
	return "UPDATE_COMPLETE"
}

// fail expects a failure that gives all the reasons, and then a rollback that succeeds unless rollback is off.
func (s testStack) fail(next template, reasons ...string) outcome {
	s.t.Helper()
	status := "UPDATE_ROLLBACK_COMPLETE"
	switch {
	case s.id == "" && s.rollbackOff:
		status = "CREATE_FAILED"
	case s.id == "":
		status = "ROLLBACK_COMPLETE"
	case s.rollbackOff:
		status = "UPDATE_FAILED"
	}
	return s.expect(s.try(next), status, reasons...)
}

func (s testStack) tryDelete() outcome {
	s.t.Helper()
	_, err := s.in.cloudFormation.DeleteStack(ctx, &cloudformation.DeleteStackInput{StackName: &s.id})
	return s.ended(err)
}

func (s testStack) delete() outcome {
	s.t.Helper()
	return s.expect(s.tryDelete(), "DELETE_COMPLETE")
}

// cancel cancels the update that has been started, and expects its rollback to succeed.
func (s testStack) cancel() {
	s.t.Helper()
	_, err := s.in.cloudFormation.CancelUpdateStack(ctx, &cloudformation.CancelUpdateStackInput{StackName: &s.id})
	s.expect(s.ended(err), "UPDATE_ROLLBACK_COMPLETE")
}

func (s testStack) storedTemplate(stage types.TemplateStage) string {
	s.t.Helper()
	stored, err := s.in.cloudFormation.GetTemplate(ctx, &cloudformation.GetTemplateInput{StackName: &s.id, TemplateStage: stage})
	check(s.t, err)
	return aws.ToString(stored.TemplateBody)
}

// undoInEveryWay makes an update and has it undone three times: by a rollback, by a cancellation
// once CloudFormation has turned to the resource, and by hand after a failure with rollback off.
// expectUndone is called after each.
func (s testStack) undoInEveryWay(next template, logicalID string, expectUndone func()) {
	s.t.Helper()
	s.t.Log("A later resource fails.")
	s.fail(next.thenFail(s.in), recorder.FailureReason)
	expectUndone()

	s.t.Log("The update is cancelled.")
	// The resource that never answers keeps the update open, however quick the handler is.
	check(s.t, s.start(ctx, next.with("Gate", s.in.recorder(object{"Answer": recorder.Ignore, "ServiceTimeout": 900})).text()))
	check(s.t, s.awaitResource(ctx, logicalID))
	s.cancel()
	expectUndone()

	s.t.Log("A later resource fails with rollback off, and the stack is rolled back by hand.")
	s.rollbackOff = true
	s.fail(next.thenFail(s.in))
	s.rollbackOff = false
	_, err := s.in.cloudFormation.RollbackStack(ctx, &cloudformation.RollbackStackInput{StackName: &s.id})
	s.expect(s.ended(err), "UPDATE_ROLLBACK_COMPLETE")
	expectUndone()
}
