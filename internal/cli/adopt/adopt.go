// Package adopt runs the passes over a cloud assembly. The first makes the functions behind
// CDK's cross-region writers and readers run our handlers, under the same logical ids.
// Passes only edit templates in memory; package target publishes and writes what they changed.
package adopt

import (
	"fmt"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/adopt/provider"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/adopt/transport"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/bundle"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/target"
)

// Options says how to adopt.
type Options struct {
	// Zip returns a handler's zip. It is asked once, and only for those that the app needs.
	Zip func(handler string) (bundle.Bundle, error)
	// Warn and RolesReady are as in [provider.Options].
	Warn, RolesReady bool
	// Passes run in order, once CDK's providers are ours.
	Passes []Pass
}

// Pass edits the assembly's templates in memory.
type Pass func(*Editor) error

// Editor is what a pass works with.
type Editor struct {
	Assembly *assembly.Assembly
	*provider.Installer
	transport.Lengths

	// Notes tell the user what was done, or needs doing.
	Notes []string
}

// NewEditor returns an editor for passes that install no handler.
func NewEditor(app *assembly.Assembly) *Editor {
	return &Editor{Assembly: app, Lengths: transport.Lengths{}}
}

// Note adds a line to what the user is told.
func (e *Editor) Note(format string, args ...any) {
	e.Notes = append(e.Notes, fmt.Sprintf(format, args...))
}

// Plan is a rewrite that hasn't been made yet. It has no writes if the assembly is adopted already.
type Plan struct {
	target.Changes
	Functions []provider.Function
	// Notes tell the user what else was done, or needs doing.
	Notes []string
}

// Prepare works the rewrite of a cloud assembly out in memory.
func Prepare(app *assembly.Assembly, options Options) (*Plan, error) {
	if app.Bare {
		return nil, fmt.Errorf("%s has no manifest.json, so it is no cloud assembly; run \"cdk synth\" and give its cdk.out. For plain templates, pass --keep-used and --output DIR", app.Dir)
	}
	out := target.InPlace(app)
	for _, s := range app.Stacks {
		s.Unbar()
	}
	e := NewEditor(app)
	e.Installer = provider.NewInstaller(out, options.Zip)
	if err := provider.Swap(app, e.Installer, provider.Options{Warn: options.Warn, RolesReady: options.RolesReady}); err != nil {
		return nil, err
	}
	transport.JoinLists(app)
	e.Notes = transport.SplitReaders(app, e.Lengths)
	for _, pass := range options.Passes {
		if err := pass(e); err != nil {
			return nil, err
		}
	}
	// A pass may add imports to a reader that was full, or find that values are longer than estimated.
	e.Notes = append(e.Notes, transport.SplitReaders(app, e.Lengths)...)
	changes, err := out.Changes()
	if err != nil {
		return nil, err
	}
	return &Plan{Changes: changes, Functions: e.Functions, Notes: e.Notes}, nil
}
