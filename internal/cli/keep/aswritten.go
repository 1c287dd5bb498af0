package keep

import (
	"context"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
)

// AsWritten leaves the app's resources alone, for a command that refuses any other change than its own.
// It only carries over the deployed stacks' records, which would otherwise be such a change, or be lost.
func AsWritten(ctx context.Context, app *assembly.Assembly, account *deployed.Account, options Options) error {
	options.Deploy.ProducersOnly, options.Deploy.SkipClosedAccounts = true, true
	s := &situation{Options: options, app: app, account: account}
	if err := s.lookAgain(ctx); err != nil {
		return err
	}
	var edits []Edit
	for _, old := range deployedStacks(s.now) {
		for _, path := range [][]string{{"Metadata", kept.Key}, {"Outputs", kept.Output}, {"Outputs", kept.ReleaseOutput}} {
			edits = append(edits, editsOf(old.Root(), template.Change{Path: path, Value: old.Root().File.Root.At(path)})...)
		}
	}
	_, err := apply(s.stacks, edits, nil)
	return err
}
