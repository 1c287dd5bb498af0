package template

import (
	"slices"
	"strconv"
)

// Change sets what a path of keys and list indexes leads to. A nil Value deletes it.
type Change struct {
	Path  []string
	Value *Node
}

// At is [Node.Get] for a path that may also have list indexes.
func (n *Node) At(path []string) *Node {
	for _, step := range path {
		if !n.Is(List) {
			n = n.Get(step)
		} else if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.Items) {
			n = n.Items[i]
		} else {
			return nil
		}
	}
	return n
}

// IsMade reports whether a template is already as the change would leave it.
func (c Change) IsMade(root *Node) bool { return root.At(c.Path).Equal(c.Value) }

// Apply makes the change with a copy of its value, and adds the maps that are missing on the way.
func (c Change) Apply(root *Node) {
	parent, last := root, c.Path[len(c.Path)-1]
	for _, step := range c.Path[:len(c.Path)-1] {
		if parent.Is(List) {
			parent = parent.At([]string{step})
		} else {
			parent = parent.Ensure(step)
		}
	}
	switch {
	case c.Value == nil:
		parent.Delete(last)
	case parent.Is(List):
		*parent.At([]string{last}) = *c.Value.Clone()
	default:
		parent.Set(last, c.Value.Clone())
	}
}

// Replacements returns a change for each node for which replace returns another. It doesn't look below those.
func (n *Node) Replacements(replace func(*Node) *Node) (changes []Change) {
	var visit func(node *Node, path []string)
	visit = func(node *Node, path []string) {
		if other := replace(node); other != nil {
			changes = append(changes, Change{Path: slices.Clone(path), Value: other})
			return
		}
		for i, item := range node.Items {
			visit(item, append(path, strconv.Itoa(i)))
		}
		for key, value := range node.All() {
			visit(value, append(path, key))
		}
	}
	if n != nil {
		visit(n, nil)
	}
	return changes
}
