package template

import (
	"cmp"
	"slices"
	"strings"
)

// MacroName returns the macro of an entry under Transform, or of an Fn::Transform.
func (n *Node) MacroName() string { return cmp.Or(n.Get("Name"), n).Str() }

// HasCallForKey reports whether a map has a key such as Fn::ForEach, in whose place a macro writes entries.
func (n *Node) HasCallForKey() bool {
	return slices.ContainsFunc(n.Keys(), func(key string) bool { return strings.HasPrefix(key, "Fn::") })
}
