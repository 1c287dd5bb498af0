package model

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// located is a node with the path that leads to it. The node is nil if there is nothing at the path yet.
type located struct {
	in   *Template
	path []string
	node *template.Node
}

func under(path []string, steps ...string) []string { return slices.Concat(path, steps) }

// property finds a property as a handler would get it: under a key of any case, and through Fn::If where that is decided.
func (l located) property(key string) located {
	for spelt := range l.node.All() {
		if strings.EqualFold(spelt, key) {
			key = spelt
			break
		}
	}
	found := located{l.in, under(l.path, key), l.node.Get(key)}
	for branch := l.in.branchOf(found.node); branch > 0; branch = l.in.branchOf(found.node) {
		steps := []string{"Fn::If", strconv.Itoa(branch)}
		found.path, found.node = under(found.path, steps...), found.node.At(steps)
	}
	found.node = l.in.Chosen(found.node)
	return found
}

// branchOf returns the position of the argument that an Fn::If chooses. It is 0 for any other node, or if that isn't known.
func (t *Template) branchOf(n *template.Node) int {
	function, argument, _ := n.Intrinsic()
	args := argument.List()
	if function != "Fn::If" || len(args) != 3 {
		return 0
	}
	switch holds, err := t.Known().Condition(args[0]); {
	case err != nil:
		return 0
	case holds:
		return 1
	default:
		return 2
	}
}

// Chosen follows Fn::If where its condition is known. It returns nil for AWS::NoValue.
func (t *Template) Chosen(n *template.Node) *template.Node {
	if function, argument, _ := n.Intrinsic(); function == "Ref" && argument.Str() == "AWS::NoValue" {
		return nil
	}
	if branch := t.branchOf(n); branch > 0 {
		return t.Chosen(n.Get("Fn::If").Items[branch])
	}
	return n
}

// IsComputedMap reports whether a node that should be a map has keys that only the deploy will tell.
func IsComputedMap(n *template.Node) bool {
	return n != nil && (!n.Is(template.Map) || slices.ContainsFunc(n.Fields, func(f template.Field) bool {
		return f.Key == "Ref" || strings.HasPrefix(f.Key, "Fn::")
	}))
}
