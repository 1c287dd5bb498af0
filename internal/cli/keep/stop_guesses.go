package keep

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
)

// checkGuessedNames is for a plain template that is named after its file, and isn't deployed under that name.
// It would seem to be new, with nothing to keep. That stops the deploy if another stack has one of its exports.
func checkGuessedNames(ctx context.Context, s *situation) error {
	for _, stack := range s.now.Stacks {
		if !stack.NamedByFile || stack.Previous != nil || len(stack.Exports) == 0 {
			continue
		}
		file := stack.Source.Template.Location
		exporters, err := s.account.NativeExports(ctx, stack)
		if err != nil && !awsclient.Denied(err) {
			return cannotTell(err)
		}
		for _, name := range slices.Sorted(maps.Keys(exporters)) {
			// Many names are made from the stack's own.
			owner := exporters[name].Name
			if slices.ContainsFunc(stack.Exports, func(d *model.Declaration) bool {
				return d.Kind.Enforced && d.Template.Parent == nil && (d.Name == name || d.Name == strings.Replace(name, owner, stack.Ref.Name, 1))
			}) {
				return Stops{{Reason: CannotTell, Text: fmt.Sprintf("No stack is called %s, and %s looks like the stack %s, which exports %s. Give its name, also if it is new: %s",
					stack.Ref.Name, file, owner, name, display.Command("--stack", file+"="+owner))}}
			}
		}
		s.doubts = append(s.doubts, fmt.Sprintf("%s is taken for a new stack, since none is called %s. If it is deployed under another name, nothing is kept for it: pass --stack.", file, stack))
	}
	return nil
}
