package versions

import (
	"unicode/utf8"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// longestDescription is Lambda's limit for a function.
const longestDescription = 256

// DescriptionMark ends the Description of a converted version's function. Adding it
// is a real change, so moving over publishes a version of our own, rather than taking
// the one that the native resource's clean-up deletes. Dropping it is the change that
// lets the native resource publish again.
const DescriptionMark = "[cfnh]"

// WithMark returns a function's Description with a mark at its end. The result may be too long for Lambda.
func WithMark(description *template.Node, mark string) *template.Node {
	function, argument, computed := description.Intrinsic()
	args := argument.List()
	switch {
	case function == "Fn::If" && len(args) == 3:
		return template.Call(function, args[0], WithMark(args[1], mark), WithMark(args[2], mark))
	case computed && argument.Str() != "AWS::NoValue":
		return template.Call("Fn::Join", template.NewString(" "), template.NewList(description, template.NewString(mark)))
	case description.Str() == "":
		return template.NewString(mark)
	default:
		return template.NewString(description.Str() + " " + mark)
	}
}

// FitsDescription reports whether Lambda takes a Description, as far as that shows.
func FitsDescription(description *template.Node) bool {
	if branches := description.Get("Fn::If").List(); len(branches) == 3 {
		return FitsDescription(branches[1]) && FitsDescription(branches[2])
	}
	return utf8.RuneCountInString(description.Str()) <= longestDescription
}
