package template

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// Equal compares as CloudFormation does: scalars by their text, maps in any order.
func (n *Node) Equal(other *Node) bool {
	return n.EqualFunc(other, func(a, b string) bool { return a == b })
}

// EqualFunc is [Node.Equal] with a comparison for keys and scalars, which may allow for what [Flatten] loses.
func (n *Node) EqualFunc(other *Node, same func(a, b string) bool) bool {
	switch {
	case n == nil || other == nil:
		return n == other
	case n.IsScalar():
		return other.IsScalar() && same(n.Text, other.Text)
	}
	fields, otherFields := n.Fields, other.Fields
	if !slices.EqualFunc(fields, otherFields, func(a, b Field) bool { return a.Key == b.Key }) {
		fields, otherFields = byKey(fields), byKey(otherFields)
	}
	equal := func(a, b *Node) bool { return a.EqualFunc(b, same) }
	return n.Kind == other.Kind && slices.EqualFunc(n.Items, other.Items, equal) &&
		slices.EqualFunc(fields, otherFields, func(a, b Field) bool { return same(a.Key, b.Key) && equal(a.Value, b.Value) })
}

// byKey gives a map the same order before and after it is flattened.
func byKey(fields []Field) []Field {
	return slices.SortedFunc(slices.Values(fields), func(a, b Field) int {
		return cmp.Or(strings.Compare(Flatten(a.Key), Flatten(b.Key)), strings.Compare(a.Key, b.Key))
	})
}

// Flatten returns text as GetTemplate would, with "?" for each character outside ASCII.
func Flatten(text string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return '?'
		}
		return r
	}, text)
}
