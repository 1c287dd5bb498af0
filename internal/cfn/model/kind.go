package model

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// Kinds lists the kinds of reference. Each has a file of its own.
var Kinds = []*Kind{Parameter, Native, Output}

// Kind is a way for one stack to read from another.
type Kind struct {
	// Name is what stored records and JSON call it.
	Name string
	// Enforced means that a change to an export is refused while it is held.
	// Otherwise the change goes through, and a holder takes the new value whenever it is next updated.
	Enforced bool
	// Regional means that an export can be read only in its own region and account.
	Regional bool
	Evidence Evidence
	Syntax
}

func (k *Kind) String() string { return k.Name }

// KindNamed returns the kind with that [Kind.Name], or nil.
func KindNamed(name string) *Kind {
	if i := slices.IndexFunc(Kinds, func(k *Kind) bool { return k.Name == name }); i >= 0 {
		return Kinds[i]
	}
	return nil
}

// Evidence is what tells who holds an export, beyond the templates at hand.
type Evidence int

const (
	// Tags are on the export's parameter, which has its value too.
	Tags Evidence = iota
	// ImportList is CloudFormation's own.
	ImportList
	// Memory is the producer's record of its readers.
	Memory
)

// Syntax is how a kind of reference is written. Its changes are to a template as it is written, before any macro.
type Syntax interface {
	// read notes what a template exports, and any imports that importOf doesn't show.
	read(t *Template)
	// importOf returns what an expression imports.
	importOf(t *Template, n *template.Node) (Link, bool)
	// SecondName returns an export's further name with that number.
	SecondName(name string, number int) string
	// Declare exports a value beside a declaration, under its further name with that number.
	Declare(beside *Declaration, number int, value *template.Node) template.Change
	// PutBack declares a deployed export again, in the next version of its template.
	// next is nil if that is missing too, and will be the deployed one.
	PutBack(old *Declaration, next *Template, value *template.Node) []template.Change
	// Repoint has a consumer's template read another export.
	Repoint(t *Template, from, to Link) []template.Change
}

// The marks that come before the number of a second name. A logical id takes no hyphen.
const (
	nameMark = "-cfnh"
	keyMark  = "Cfnh"
)

var secondNameSuffix = regexp.MustCompile(`(` + nameMark + `|` + keyMark + `)\d+$`)

// FirstName returns the name of an export or the key of an output, less what makes it a second one.
func FirstName(name string) string { return secondNameSuffix.ReplaceAllString(name, "") }

// maxNameLength is CloudFormation's limit for an export and for a logical id. Parameter Store takes more.
const maxNameLength = 255

func secondName(name, mark string, number int) string {
	name, suffix := FirstName(name), fmt.Sprint(mark, number)
	if len(name)+len(suffix) <= maxNameLength {
		return name + suffix
	}
	suffix = fmt.Sprintf("%.4x%s", sha256.Sum256([]byte(name)), suffix)
	return name[:maxNameLength-len(suffix)] + suffix
}
