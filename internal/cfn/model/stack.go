// Package model reads templates into what a check reasons about: stacks, what
// they export and what they import. It makes no AWS call.
package model

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// Stack is one version of a top-level stack, with its nested stacks.
type Stack struct {
	// Ref has no ID. Its region and account are "" if nothing says which.
	Ref stacks.Ref
	// Alias is the deployed stack's second name, if it has one.
	Alias string
	// Source is nil for a stack that was read from AWS.
	Source *assembly.Stack
	// Bare means that Source is a plain template, with no CDK manifest.
	Bare bool
	// NamedByFile means that the name is only a guess from the template's file name.
	NamedByFile bool
	// Previous and Next tie the deployed version to the one about to be deployed.
	Previous, Next *Stack
	// Needs are the stacks that an ordinary deploy finishes first.
	Needs []*Stack
	// Status is set by a live check.
	Status stacks.Stack
	// Home has the partition and account that the stack's pseudo parameters give, if a live check knows them.
	Home arn.ARN
	// Unreadable is why the deployed version couldn't be read. Previous is then nil, though there may be one.
	Unreadable error
	// PassedOver means that Previous is nil because the deployed version exports nothing, and wasn't read.
	PassedOver bool
	// Flattened means that the text came through GetTemplate, which turns each character outside ASCII into "?".
	Flattened bool

	// Templates has the stack's own first.
	Templates []*Template
	Exports   []*Declaration
	Uses      []Link
	// BlindSpots are the parts that may export or import anything.
	BlindSpots []string
	// MayExportMore means that a macro, an unread nested template or a computed map may add to Exports.
	MayExportMore bool

	byPath map[string]*Template
	used   Index[Link]
	// roles has, for an import from another account, the name of the role through which it is read.
	roles Index[string]
	// unreadImports has the kinds of which it may import more than Uses says.
	unreadImports map[*Kind]bool
}

func (s *Stack) String() string { return Describe(s.Ref) }

// Describe names a stack, with its region if that is known.
func Describe(ref stacks.Ref) string {
	if ref.Region == "" {
		return ref.Name
	}
	return ref.String()
}

// TopLevels leads from each deployed stack, nested or not, to the one of some top-level stacks that it is part of. Its keys have no ID.
func TopLevels(all []*Stack) map[stacks.Ref]*Stack {
	topLevels := map[stacks.Ref]*Stack{}
	for _, s := range all {
		for _, t := range s.Templates {
			topLevels[stacks.Ref{Name: cmp.Or(t.Deployed.Name, s.Ref.Name), Region: s.Ref.Region, Account: s.Ref.Account}] = s
		}
	}
	return topLevels
}

// Root returns the stack's own template.
func (s *Stack) Root() *Template { return s.Templates[0] }

// At returns the template with that [Template.Path], or nil. The stack may be nil.
func (s *Stack) At(path string) *Template {
	if s == nil {
		return nil
	}
	return s.byPath[path]
}

// Follow makes the stack the next version of another, which may be nil.
func (s *Stack) Follow(previous *Stack) {
	s.Previous = previous
	if previous != nil {
		previous.Next = s
	}
}

// Imports reports whether the stack is known to import a link. The stack may be nil.
func (s *Stack) Imports(l Link) bool { return s != nil && len(s.used.At(l)) > 0 }

// RolesFor returns the names of the roles through which the stack reads a link.
func (s *Stack) RolesFor(l Link) []string { return s.roles.At(l) }

// MayImportMore reports whether the stack has imports of that kind which can't be read.
func (s *Stack) MayImportMore(kind *Kind) bool { return s != nil && s.unreadImports[kind] }

// MayReadMoreOutputs is [Stack.MayImportMore] for the kinds whose readers have to be remembered.
func (s *Stack) MayReadMoreOutputs() bool {
	return slices.ContainsFunc(Kinds, func(kind *Kind) bool { return kind.Evidence == Memory && s.MayImportMore(kind) })
}

// HasOpenConditions reports whether it has a condition that only the deploy will decide.
// Exports and Uses then cover both outcomes.
func (s *Stack) HasOpenConditions() bool {
	for _, t := range s.Templates {
		for name := range t.Root.Get("Conditions").All() {
			if _, err := t.Known().Condition(template.NewString(name)); err != nil {
				return true
			}
		}
	}
	return false
}

// FromCDK reports whether CDK wrote the stack's template, so that its user can't edit it.
func (s *Stack) FromCDK() bool {
	return !s.Bare || s.Root().Declares("BootstrapVersion") && isSynthesized(s.Root().File.Name)
}

// Changes reports whether any of the stack's templates or parameters differs from what is deployed.
func (s *Stack) Changes() bool {
	return s.Previous == nil || !slices.EqualFunc(s.Previous.Templates, s.Templates, func(before, after *Template) bool {
		return after.KeepsParametersOf(before) && s.Previous.ReadsAs(before.submitted(), after.submitted())
	})
}

// IsUpdated reports whether CloudFormation would run an update of the stack, and so read its
// weak references again. For a new Description or Metadata alone, it finds nothing to do.
func (s *Stack) IsUpdated() bool { return slices.ContainsFunc(s.Templates, (*Template).isUpdated) }

func (t *Template) isUpdated() bool {
	before := t.Stack.Previous.At(t.Path)
	if before == nil || !t.KeepsParametersOf(before) {
		return true
	}
	return slices.ContainsFunc([]string{"Resources", "Outputs", "Mappings", "Conditions", "Globals"}, func(section string) bool {
		return !before.Stack.ReadsAs(before.submitted().Get(section), t.submitted().Get(section))
	})
}

// KeepsParametersOf reports whether each parameter that is known has the value that it is deployed with.
func (t *Template) KeepsParametersOf(before *Template) bool {
	for name, value := range t.Values {
		if old, known := before.Values[name]; !known || !before.Stack.ReadsAsText(old, value) {
			return false
		}
	}
	return true
}
