package model

import (
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// Link names a value that crosses stacks.
type Link struct {
	Kind *Kind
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

// Is reports whether two links may be the same value.
func (l Link) Is(other Link) bool { return l.anywhere() == other.anywhere() && l.Meets(other) }

// Second returns the export's further name with that number, under which a new value is offered while this one is held.
func (l Link) Second(number int) Link {
	l.Name = l.Kind.SecondName(l.Name, number)
	return l
}

// Declaration is a link as its producer's template declares it.
type Declaration struct {
	Link
	Template *Template
	Value    *template.Node
	// Site is the path to the value.
	Site []string
	// The value is either an output's, or one of a writer's.
	OutputKey string
	Writer    *Writer
	// NameExpression is set if the name may be computed.
	NameExpression *template.Node
}

// Stack returns the producer.
func (d *Declaration) Stack() *Stack { return d.Template.Stack }

// Written returns the value as the template has it before any macro. It is nil if a macro makes the export.
func (d *Declaration) Written() *template.Node { return d.Template.File.Root.At(d.Site) }

// Twins returns all that is declared at the same site, as an output can be read both by its key and by its export's name.
func (d *Declaration) Twins() []*Declaration {
	if d.OutputKey == "" {
		return []*Declaration{d}
	}
	return d.Template.byOutput[d.OutputKey]
}

// Condition returns the name of the condition on the declaration's writer or output, or nil.
func (d *Declaration) Condition() *template.Node {
	if d.Writer != nil {
		return d.Template.Resources[d.Writer.LogicalID].Get("Condition")
	}
	return d.Template.Output(d.OutputKey).Get("Condition")
}

// Index finds things by link. A region or account that is unknown matches any.
type Index[T any] map[Link][]indexed[T]

type indexed[T any] struct {
	link Link
	item T
}

func (l Link) anywhere() Link {
	l.Name = strings.TrimPrefix(l.Name, "/") // "a" and "/a" are one parameter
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
