// Package deployed tells a check what is deployed: from a live account, or from an older assembly.
package deployed

import (
	"context"
	"maps"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
)

// Source is what is deployed. It changes nothing, and serves one goroutine.
type Source interface {
	// Stacks returns the deployed stacks, read, and the assembly's, which follow them and are still to be read.
	Stacks(ctx context.Context, next *assembly.Assembly, options Options) (before, after []*model.Stack, err error)
	// Parameters returns what Parameter Store has under each name. It leaves out those that it can't tell.
	Parameters(ctx context.Context, links []model.Link) (map[model.Link]*exports.Export, error)
	// Claims returns who has a claim on each export, beyond what the templates of Stacks show.
	Claims(ctx context.Context, links []model.Link) (map[model.Link]Claims, error)
	// PinnedElsewhere returns the stacks outside the app that keep an old value which was made from an export, and so depend
	// on that though they no longer import it. The error says why some may be missing.
	PinnedElsewhere(ctx context.Context, l model.Link) ([]Holder, error)
	// NativeExports returns the stack behind each native export in a stack's region and account, by name.
	// It returns nil if it can't tell.
	NativeExports(ctx context.Context, near *model.Stack) (map[string]stacks.Ref, error)
}

// Claims are the stacks that hold or own an export.
type Claims struct {
	// Holders leaves out stale holds.
	Holders []Holder
	// Owners are the stacks whose writer has marked it, less those that are gone.
	Owners []stacks.Ref
	// StaleCDKHold means that it has a hold which only our writer would see through.
	StaleCDKHold bool
	// Unsearched is why some stacks, which may read it, couldn't be looked at.
	Unsearched error
}

// Holder is a stack, possibly a nested one, that uses an export.
type Holder struct {
	// Stack is the zero value if a tag leads to no stack.
	Stack stacks.Ref
	// Label is set if the hold couldn't be confirmed. It names the holder, and says why.
	Label string
	// Unsure means that the deploy may not count it as a holder.
	Unsure bool
	// Behind means that it has an earlier value than the export's.
	Behind bool
}

// Options supplies what the templates leave open.
type Options struct {
	// Region is that of stacks which have none.
	Region string
	// Stacks gives the name or region of a bare template, by its file name less the extension.
	Stacks map[string]stacks.Ref
	// Parameters are the values that the deploy will pass, by KEY for every stack or STACK:KEY for one.
	Parameters map[string]string

	// ProducersOnly passes over the deployed stacks that export nothing. They matter only if an export changes.
	ProducersOnly bool
	// SkipClosedAccounts marks the stacks of an account that may not be read as unreadable, where it would otherwise fail.
	SkipClosedAccounts bool
}

// KeyFor returns the key of Parameters that has the value for a stack's parameter, if the deploy passes one.
func (o Options) KeyFor(s *model.Stack, parameter string) (key string, passed bool) {
	for _, prefix := range []string{s.Source.Path + ":", s.Source.Name + ":", s.Ref.Name + ":", ""} {
		if _, given := o.Parameters[prefix+parameter]; given {
			return prefix + parameter, true
		}
	}
	return "", false
}

// assumedInputs are the parameters of an older template: its samconfig's, else its defaults, else what is passed now.
func (o Options) assumedInputs(s *model.Stack) model.Inputs {
	values, assumed := model.Defaults(s.Source.Template), map[string]bool{}
	maps.Copy(values, s.Source.Parameters)
	for name := range s.Source.Template.Root.Get("Parameters").All() {
		_, hasDefault := values[name]
		if key, passed := o.KeyFor(s, name); passed && !hasDefault {
			values[name] = o.Parameters[key]
			assumed[name] = true
		}
	}
	return model.Inputs{Values: values, Assumed: assumed}
}
