package model

import (
	"slices"
	"strings"
	"unicode"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// Flatten returns text as GetTemplate would, with "?" for each character outside ASCII.
func Flatten(text string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return '?'
		}
		return r
	}, text)
}

// MayBeFlattened reports whether any key or text in a node from GetTemplate may have lost a character.
func MayBeFlattened(n *template.Node) (found bool) {
	n.Walk(func(node *template.Node) {
		found = found || strings.Contains(node.Text, "?") ||
			slices.ContainsFunc(node.Fields, func(f template.Field) bool { return strings.Contains(f.Key, "?") })
	})
	return found
}

func (s *Stack) sameText(deployed, local string) bool {
	return deployed == local || s.Flattened && strings.Contains(deployed, "?") && Flatten(deployed) == Flatten(local)
}

// ReadsAs reports whether a node of this deployed stack equals a local one, allowing for the characters that GetTemplate loses.
func (s *Stack) ReadsAs(deployed, local *template.Node) bool {
	return deployed.Equal(local) || s.Flattened && s.readsAsFlattened(deployed, local)
}

func (s *Stack) readsAsFlattened(deployed, local *template.Node) bool {
	switch {
	case deployed == nil || local == nil:
		return deployed == local
	case deployed.IsScalar():
		return local.IsScalar() && s.sameText(deployed.Text, local.Text)
	}
	byKey := func(fields []template.Field) []template.Field {
		return slices.SortedStableFunc(slices.Values(fields), func(a, b template.Field) int { return strings.Compare(Flatten(a.Key), Flatten(b.Key)) })
	}
	return deployed.Kind == local.Kind && slices.EqualFunc(deployed.Items, local.Items, s.readsAsFlattened) &&
		slices.EqualFunc(byKey(deployed.Fields), byKey(local.Fields), func(a, b template.Field) bool {
			return s.sameText(a.Key, b.Key) && s.readsAsFlattened(a.Value, b.Value)
		})
}
