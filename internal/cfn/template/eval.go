package template

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
)

// maxResult is the size of the largest template. Without a limit, a few nested functions could spell out gigabytes.
const maxResult = 1 << 20

var errTooLong = errors.New("a function's result is larger than 1 MB")

// Scope gives meaning to a template's intrinsic functions.
type Scope struct {
	Template *Node
	// Lookup resolves a parameter, pseudo parameter or resource.
	Lookup func(Reference) (*Node, error)
	// External resolves Fn::ImportValue and Fn::GetStackOutput, given the evaluated argument.
	External func(function string, argument *Node) (*Node, error)
	// Compute, if set, applies the functions that need every value to be known, such as
	// Fn::Base64 and Fn::Cidr. It returns nil for a function or argument that it doesn't take.
	Compute func(function string, argument *Node) *Node
}

// Eval returns the node as a resource provider would receive it: with functions
// applied, AWS::NoValue left out and every scalar a string. It returns nil for
// no value, and names any function that it doesn't know.
func (s Scope) Eval(n *Node) (*Node, error) {
	if name, argument, ok := n.Intrinsic(); ok {
		return s.apply(name, argument)
	}
	if n == nil || n.Kind == Null {
		return nil, nil
	}
	out := &Node{Kind: n.Kind, Text: n.Text, Line: n.Line}
	if n.IsScalar() {
		out.Kind = String
	}
	for _, item := range n.Items {
		value, err := s.Eval(item)
		if err != nil {
			return nil, err
		}
		if value != nil {
			out.Items = append(out.Items, value)
		}
	}
	for key, item := range n.All() {
		if strings.HasPrefix(key, "Fn::") {
			return nil, item.Errorf("%s is not supported here", key)
		}
		value, err := s.Eval(item)
		if err != nil {
			return nil, err
		}
		if value != nil {
			out.Fields = append(out.Fields, Field{key, value})
		}
	}
	return out, nil
}

func (s Scope) apply(name string, argument *Node) (*Node, error) {
	if name == "Fn::If" {
		return s.choose(argument)
	}
	value, err := s.Eval(argument)
	if err != nil {
		return nil, err
	}
	args := value.List()
	switch {
	case name == "Ref" && value.Str() == "AWS::NoValue":
		return nil, nil
	case name == "Ref" && value.IsScalar(), name == "Fn::GetAtt" && len(args) > 0:
		return s.Lookup(parseReference(strings.Join(value.Strings(), ".")))
	case name == "Fn::ImportValue" && value.IsScalar(), name == "Fn::GetStackOutput" && value.Is(Map):
		return s.External(name, value)
	case name == "Fn::Sub" && len(args) > 0:
		return s.substitute(args[0].Str(), args[len(args)-1])
	case name == "Fn::Join" && len(args) == 2:
		return join(args[0].Str(), args[1])
	case name == "Fn::Split" && len(args) == 2:
		return Split(args[1].Str(), args[0].Str()), nil
	case name == "Fn::Select" && len(args) == 2:
		if i, err := strconv.Atoi(args[0].Str()); err == nil && i >= 0 && i < len(args[1].Items) {
			return args[1].Items[i], nil
		}
	case name == "Fn::FindInMap" && (len(args) == 3 || len(args) == 4):
		found := s.Template.Get("Mappings").lookUp(value.List()[:3])
		if found != nil && !found.Contains(isCall) {
			return s.Eval(found)
		}
		if found == nil && len(args) == 4 {
			return args[3].Get("DefaultValue"), nil
		}
	case s.Compute != nil:
		if computed := s.Compute(name, value); computed != nil {
			return computed, nil
		}
	}
	return nil, argument.Errorf("%s is not supported, or not with these arguments", name)
}

func join(separator string, list *Node) (*Node, error) {
	parts, size := list.Strings(), 0
	for _, part := range parts {
		size += len(part) + len(separator)
	}
	if size > maxResult {
		return nil, errTooLong
	}
	return NewString(strings.Join(parts, separator)), nil
}

func isCall(n *Node) bool {
	_, _, ok := n.Intrinsic()
	return ok
}

// Split returns the parts of text as a list.
func Split(text, separator string) *Node { return NewStrings(strings.Split(text, separator)...) }

func (s Scope) choose(argument *Node) (*Node, error) {
	args := argument.List()
	if len(args) != 3 {
		return nil, argument.Errorf("Fn::If takes a condition and two values")
	}
	holds, err := s.Condition(args[0])
	if err != nil {
		return nil, err
	}
	if holds {
		return s.Eval(args[1])
	}
	return s.Eval(args[2])
}

func (s Scope) substitute(text string, variables *Node) (*Node, error) {
	var firstErr error
	size := 0
	text = subVariable.ReplaceAllStringFunc(text, func(match string) string {
		value, err := s.variable(match[len("${"):len(match)-len("}")], variables)
		size += len(value)
		if size > maxResult {
			value, err = "", errTooLong
		}
		firstErr = cmp.Or(firstErr, err)
		return value
	})
	return NewString(text), firstErr
}

func (s Scope) variable(name string, variables *Node) (string, error) {
	if literal, escaped := strings.CutPrefix(name, "!"); escaped {
		return "${" + literal + "}", nil
	}
	if value := variables.Get(name); value != nil {
		return value.Str(), nil
	}
	value, err := s.Lookup(parseReference(name))
	return value.Str(), err
}
