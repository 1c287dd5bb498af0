package template

import "slices"

// Clone returns a copy that shares nothing with the node.
func (n *Node) Clone() *Node {
	if n == nil {
		return nil
	}
	out := &Node{Kind: n.Kind, Text: n.Text, Line: n.Line, Spelling: n.Spelling, KeySpelling: n.KeySpelling}
	for _, item := range n.Items {
		out.Items = append(out.Items, item.Clone())
	}
	for _, f := range n.Fields {
		out.Fields = append(out.Fields, Field{f.Key, f.Value.Clone()})
	}
	return out
}

// Delete takes keys out of a map, if they are there.
func (n *Node) Delete(keys ...string) {
	if n != nil {
		n.Fields = slices.DeleteFunc(n.Fields, func(f Field) bool { return slices.Contains(keys, f.Key) })
	}
}

// Ensure follows a path of keys like [Node.Get], and adds an empty map for each that is missing.
func (n *Node) Ensure(path ...string) *Node {
	for _, key := range path {
		if next := n.Get(key); next == nil || next.Kind == Null {
			n.Set(key, NewMap())
		}
		n = n.Get(key)
	}
	return n
}

// Call returns an intrinsic function with a list of arguments.
func Call(function string, arguments ...*Node) *Node {
	return NewMap().Set(function, NewList(arguments...))
}

// Ref returns a reference to a parameter or a resource.
func Ref(name string) *Node { return NewMap().Set("Ref", NewString(name)) }

// GetAtt returns a reference to an attribute.
func GetAtt(logicalID, attribute string) *Node {
	return Call("Fn::GetAtt", NewString(logicalID), NewString(attribute))
}

// Sub returns an Fn::Sub of some text.
func Sub(text string) *Node { return NewMap().Set("Fn::Sub", NewString(text)) }

// Append adds items to the list under a key. A single value there becomes a list, as in DependsOn.
func (n *Node) Append(key string, items ...*Node) *Node {
	return n.Set(key, NewList(slices.Concat(n.Get(key).List(), items)...))
}

// Attribute returns what a node reads if it is a Fn::GetAtt, in either spelling.
func (n *Node) Attribute() (Reference, bool) {
	function, argument, _ := n.Intrinsic()
	args := argument.List()
	if function != "Fn::GetAtt" || len(args) == 0 || slices.ContainsFunc(args, func(arg *Node) bool { return !arg.IsScalar() }) {
		return Reference{}, false
	}
	return n.References()[0], true
}
