package template

import "cmp"

// booleans are the words that CloudFormation takes for one when YAML doesn't quote them.
var booleans = map[string]string{
	"true": "true", "True": "true", "TRUE": "true", "yes": "true", "Yes": "true", "YES": "true", "on": "true", "On": "true", "ON": "true",
	"false": "false", "False": "false", "FALSE": "false", "no": "false", "No": "false", "NO": "false", "off": "false", "Off": "false", "OFF": "false",
}

// BooleanOf returns "true" or "false" for an unquoted word that means it, and "" for any other.
func BooleanOf(word string) string { return booleans[word] }

// lookUp follows the keys of Fn::FindInMap. A key that is spelt yes or no answers to that boolean too.
func (n *Node) lookUp(keys []*Node) *Node {
	for _, key := range keys {
		n = cmp.Or(n.Get(key.Str()), n.find(func(k string) bool { return key.Str() != "" && BooleanOf(k) == key.Str() }))
	}
	return n
}
