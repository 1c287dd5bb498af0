package model

import (
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

func (t *Template) readImports(n *template.Node) {
	n = t.Chosen(n)
	if n == nil {
		return
	}
	if l, imports := t.ImportOf(n); imports {
		t.use(l)
		if _, role := t.roleOf(n); role != "" {
			t.Stack.roles.Add(l, role)
		}
	}
	for _, item := range n.Items {
		t.readImports(item)
	}
	for _, value := range n.All() {
		t.readImports(value)
	}
}

// ImportOf returns what a node reads, if it is a function that imports, such as Fn::ImportValue.
func (t *Template) ImportOf(n *template.Node) (l Link, imports bool) {
	for _, kind := range Kinds {
		if l, imports = kind.importOf(t, n); imports {
			break
		}
	}
	return l, imports
}

// replaceImports returns the changes that put other expressions in place of those which import a link.
func (t *Template) replaceImports(l Link, replace func(call *template.Node) *template.Node) []template.Change {
	return t.File.Root.Replacements(func(n *template.Node) *template.Node {
		if imported, imports := t.ImportOf(n); imports && imported.Is(l) {
			return replace(n)
		}
		return nil
	})
}

func (t *Template) link(kind *Kind, name *template.Node, region string) Link {
	text, known := t.Text(name)
	if !known {
		text = string(name.JSON())
	}
	return Link{Kind: kind, Name: text, Region: region, Account: t.Stack.Ref.Account, Computed: !known}
}

func (t *Template) use(l Link) {
	s := t.Stack
	if l.Computed {
		s.unreadImports[l.Kind] = true
		return
	}
	if !t.used[l] {
		t.Uses, t.used[l] = append(t.Uses, l), true
	}
	if !slices.Contains(s.used.At(l), l) {
		s.Uses = append(s.Uses, l)
		s.used.Add(l, l)
	}
}
