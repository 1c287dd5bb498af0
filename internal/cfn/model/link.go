package model

import (
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// Mechanism is a way for one stack to read from another.
type Mechanism int

const (
	// Parameter is a writer and a reader, with Parameter Store between them.
	Parameter Mechanism = iota
	// Native is an output's Export and Fn::ImportValue.
	Native
	// Output is Fn::GetStackOutput, CDK's weak reference, which holds nothing.
	Output
)

// Link names a value that crosses stacks.
type Link struct {
	Via Mechanism
	// Name is STACK/KEY for an [Output].
	Name string
	// Region and Account are "" if they aren't known.
	Region, Account string
	// Computed means that Name is the text of an expression that couldn't be evaluated.
	Computed bool
}

func (l Link) String() string {
	if l.Region == "" {
		return l.Name
	}
	return l.Name + " in " + l.Region
}

// Meets reports whether two links may be in the same account and region.
func (l Link) Meets(other Link) bool {
	agree := func(a, b string) bool { return a == b || a == "" || b == "" }
	return agree(l.Region, other.Region) && agree(l.Account, other.Account)
}

// is reports whether two links may be the same value.
func (l Link) is(other Link) bool { return l.anywhere() == other.anywhere() && l.Meets(other) }

// Declaration is a link as its producer's template declares it.
type Declaration struct {
	Link
	Template *Template
	Value    *template.Node
	// OutputKey is "" for a [Parameter], and Writer is nil for any other.
	OutputKey string
	Writer    *Writer
}

// Stack returns the producer.
func (d *Declaration) Stack() *Stack { return d.Template.Stack }

// NameExpression returns the name of a [Native] export as it is written, and nil for any other.
func (d *Declaration) NameExpression() *template.Node {
	if d.Via != Native {
		return nil
	}
	return d.Template.Root.Get("Outputs", d.OutputKey, "Export", "Name")
}

// Condition returns the name of the condition on the declaration's writer or output, or nil.
func (d *Declaration) Condition() *template.Node {
	if d.Writer != nil {
		return d.Template.Resources[d.Writer.LogicalID].Get("Condition")
	}
	return d.Template.Root.Get("Outputs", d.OutputKey, "Condition")
}

// Index finds things by link. A region or account that is unknown matches any.
type Index[T any] map[Link][]indexed[T]

type indexed[T any] struct {
	link Link
	item T
}

func (l Link) anywhere() Link {
	if l.Via == Parameter {
		l.Name = strings.TrimPrefix(l.Name, "/") // "a" and "/a" are one parameter
	}
	l.Region, l.Account = "", ""
	return l
}

// Add files an item under a link.
func (x Index[T]) Add(l Link, item T) {
	x[l.anywhere()] = append(x[l.anywhere()], indexed[T]{l, item})
}

// At returns the items of a link, in the order in which they were added.
func (x Index[T]) At(l Link) []T {
	var found []T
	for _, entry := range x[l.anywhere()] {
		if entry.link.Meets(l) {
			found = append(found, entry.item)
		}
	}
	return found
}

// Importers indexes stacks by what they import.
func Importers(all []*Stack) Index[*Stack] {
	importers := Index[*Stack]{}
	for _, s := range all {
		for _, l := range s.Uses {
			importers.Add(l, s)
		}
	}
	return importers
}

// Declarations indexes what stacks export.
func Declarations(all ...*Stack) Index[*Declaration] {
	declarations := Index[*Declaration]{}
	for _, s := range all {
		for _, d := range s.Exports {
			declarations.Add(d.Link, d)
		}
	}
	return declarations
}
