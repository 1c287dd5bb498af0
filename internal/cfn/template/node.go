// Package template models CloudFormation templates as ordered JSON trees and
// evaluates their intrinsic functions. Package templatefile adds YAML, which
// the Lambda binaries do without.
package template

import (
	"iter"
	"slices"
	"strings"
)

// Kind is a node's JSON type.
type Kind int

// The kinds of node.
const (
	Null Kind = iota
	String
	Number
	Bool
	List
	Map
)

// Node is a JSON value that remembers key order and its line. The methods that
// read accept a nil node, so a path can be followed without checks.
type Node struct {
	Kind Kind
	// Text is a scalar as it was written.
	Text   string
	Items  []*Node
	Fields []Field
	Line   int
	// RepeatedAt is the line at which the node's key was given again, in place of an earlier value, or 0.
	RepeatedAt int
	// Spelling is how YAML had it: a scalar's text if that wasn't quoted, or a call's short tag.
	// KeySpelling is the same for its key. Unquoted, 0755 or no means something else than in quotes.
	Spelling, KeySpelling string
}

// Field is one entry of a map.
type Field struct {
	Key   string
	Value *Node
}

// NewString returns a string node.
func NewString(text string) *Node { return &Node{Kind: String, Text: text} }

// NewList returns a list node.
func NewList(items ...*Node) *Node { return &Node{Kind: List, Items: items} }

// NewStrings returns a list of strings.
func NewStrings(texts ...string) *Node {
	list := NewList()
	for _, text := range texts {
		list.Items = append(list.Items, NewString(text))
	}
	return list
}

// NewMap returns an empty map node.
func NewMap() *Node { return &Node{Kind: Map} }

// Is reports whether the node exists and has the given kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// IsScalar reports whether the node is a string, number or boolean.
func (n *Node) IsScalar() bool { return n.Is(String) || n.Is(Number) || n.Is(Bool) }

// Get follows a path of keys, and returns nil if it leads nowhere.
func (n *Node) Get(path ...string) *Node {
	for _, key := range path {
		n = n.find(func(k string) bool { return k == key })
	}
	return n
}

// GetFold is Get for one key of any case, as our handlers read property names.
func (n *Node) GetFold(key string) *Node {
	return n.find(func(k string) bool { return strings.EqualFold(k, key) })
}

func (n *Node) find(matches func(string) bool) *Node {
	if n != nil {
		for _, f := range n.Fields {
			if matches(f.Key) {
				return f.Value
			}
		}
	}
	return nil
}

// Str returns a scalar's text, and "" for anything else.
func (n *Node) Str() string {
	if n == nil {
		return ""
	}
	return n.Text
}

// List returns a list's items; any other node counts as a list of one, as in DependsOn.
func (n *Node) List() []*Node {
	switch {
	case n == nil || n.Kind == Null:
		return nil
	case n.Kind == List:
		return n.Items
	default:
		return []*Node{n}
	}
}

// Strings returns the text of each item of List.
func (n *Node) Strings() []string {
	var texts []string
	for _, item := range n.List() {
		texts = append(texts, item.Str())
	}
	return texts
}

// All ranges over a map in order.
func (n *Node) All() iter.Seq2[string, *Node] {
	return func(yield func(string, *Node) bool) {
		if n == nil {
			return
		}
		for _, f := range n.Fields {
			if !yield(f.Key, f.Value) {
				return
			}
		}
	}
}

// Keys returns a map's keys, in order.
func (n *Node) Keys() (keys []string) {
	for key := range n.All() {
		keys = append(keys, key)
	}
	return keys
}

// Set replaces a key's value in place, or appends the key. It returns the map.
func (n *Node) Set(key string, value *Node) *Node {
	if i := slices.IndexFunc(n.Fields, func(f Field) bool { return f.Key == key }); i >= 0 {
		n.Fields[i].Value = value
	} else {
		n.Fields = append(n.Fields, Field{key, value})
	}
	return n
}

// Walk visits the node and everything below it, parents first.
func (n *Node) Walk(visit func(*Node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, item := range n.Items {
		item.Walk(visit)
	}
	for _, f := range n.Fields {
		f.Value.Walk(visit)
	}
}

// Contains reports whether the node, or anything below it, matches.
func (n *Node) Contains(matches func(*Node) bool) (found bool) {
	n.Walk(func(node *Node) { found = found || matches(node) })
	return found
}

// Intrinsic returns the function and argument of a node such as {"Ref": "X"}.
func (n *Node) Intrinsic() (name string, argument *Node, ok bool) {
	if !n.Is(Map) || len(n.Fields) != 1 {
		return "", nil, false
	}
	f := n.Fields[0]
	return f.Key, f.Value, f.Key == "Ref" || strings.HasPrefix(f.Key, "Fn::")
}
