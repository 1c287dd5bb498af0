package fakesam

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// hashLength is how many characters of a hash end a logical id.
const hashLength = 10

// hashOf hashes a value as Python writes it in JSON: with sorted keys, and only in ASCII.
func hashOf(value *template.Node) string {
	value = value.Clone()
	value.Walk(func(n *template.Node) {
		slices.SortFunc(n.Fields, func(a, b template.Field) int { return strings.Compare(a.Key, b.Key) })
	})
	var ascii []byte
	for _, unit := range utf16.Encode([]rune(string(value.JSON()))) {
		if unit <= unicode.MaxASCII {
			ascii = append(ascii, byte(unit))
		} else {
			ascii = fmt.Appendf(ascii, `\u%04x`, unit)
		}
	}
	sum := sha1.Sum(ascii)
	return hex.EncodeToString(sum[:])[:hashLength]
}

// withParameters returns a copy of a value with the parameters' values in it.
// SAM does that to only some of what it hashes, and so misses other changes.
func (t *translation) withParameters(value *template.Node) *template.Node {
	value = value.Clone()
	value.Walk(func(n *template.Node) {
		switch function, argument, _ := n.Intrinsic(); {
		case function == "Ref" && t.parameters.Get(argument.Str()) != nil:
			*n = *t.parameters.Get(argument.Str()).Clone()
		case function == "Fn::Sub" && len(argument.List()) > 0:
			pattern := argument.List()[0]
			for name, given := range t.parameters.All() {
				pattern.Text = strings.ReplaceAll(pattern.Text, "${"+name+"}", given.Str())
			}
		}
	})
	return value
}
