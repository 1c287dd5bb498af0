package keep

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
)

// checkStatuses stops at a stack whose template may not be what it runs, if what to keep could depend on that.
func (k *keeper) checkStatuses() error {
	involved := map[*model.Stack]bool{}
	for _, s := range k.analysis.Stacks {
		if !k.deploys(s) {
			continue
		}
		involved[s] = true
		for _, need := range s.Needs {
			involved[need] = true
		}
	}
	exportsChange := slices.ContainsFunc(k.analysis.Exports, func(export *check.Export) bool {
		return export.Before != nil && export.Via != model.Output && export.Fate != check.Unchanged
	})
	var lines []string
	for _, s := range k.analysis.Stacks {
		switch {
		case !involved[s], s.Previous == nil, s.Status.AtRest():
			// Its template is either no concern of this deploy's, or can be trusted.
		case !exportsChange && !hasReferences(s) && !hasReferences(s.Previous):
			// Whichever template it ends on, nothing needs keeping for it.
		case !exportsChange && failedWithRollbackOff(s):
			// The usual way on is to fix the app and deploy again.
		default:
			lines = append(lines, fmt.Sprintf("%s is %s. %s", s, s.Status.Status, statusRemedy(s)))
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return unreadableError(errors.New(strings.Join(lines, "\n  ")))
}

func hasReferences(s *model.Stack) bool {
	exports := slices.ContainsFunc(s.Exports, func(d *model.Declaration) bool { return d.Via != model.Output })
	return exports || len(s.Uses) > 0 || len(s.BlindSpots) > 0
}

func failedWithRollbackOff(s *model.Stack) bool {
	return s.Status.Status == types.StackStatusUpdateFailed || s.Status.Status == types.StackStatusCreateFailed
}

func statusRemedy(s *model.Stack) string {
	switch status := s.Status.Status; {
	case strings.HasSuffix(string(status), "_IN_PROGRESS"):
		return "Wait for that to end, and run this again."
	case status == types.StackStatusUpdateRollbackFailed:
		return "Finish its rollback first; docs/rollback-failed.md has the steps."
	case failedWithRollbackOff(s):
		return "Roll it back first: " + display.Command("cdk", "rollback", s.Source.Path)
	default:
		return "Delete it, or bring it to a complete state, and run this again."
	}
}
