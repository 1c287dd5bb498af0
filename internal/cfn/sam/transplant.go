package sam

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// Transform is the name of SAM's macro.
const Transform = "AWS::Serverless-2016-10-31"

// Transplant makes a copy of a resource mean in another template what it meant in its own: it takes along
// what it had from Globals. The changes are those that the other template needs for it.
func Transplant(copied, from, to *template.Node) []template.Change {
	if !isSAM(copied) {
		return nil
	}
	kind := strings.TrimPrefix(copied.Get("Type").Str(), typePrefix)
	if globals := from.Get("Globals", kind); !globals.Equal(to.Get("Globals", kind)) {
		copied.Set("Properties", withGlobals(globals, copied)).Set("IgnoreGlobals", template.NewString("*"))
	}
	transforms := to.Get("Transform")
	if slices.Contains(transforms.Strings(), Transform) {
		return nil
	}
	// AWS::LanguageExtensions has to come first, and our macro last.
	at := slices.Index(transforms.Strings(), "AWS::LanguageExtensions") + 1
	all := slices.Insert(slices.Clone(transforms.List()), at, template.NewString(Transform))
	return []template.Change{{Path: []string{"Transform"}, Value: template.NewList(all...)}}
}

// IsHashed reports whether an expanded resource gets a new logical id in place of being replaced, as a layer or a version does.
func IsHashed(resource *template.Node) bool { return resource.Get(ReplacedByText) != nil }

var hash = regexp.MustCompile(`^[0-9a-f]{10}$`)

// IsRealID reports whether a logical id of the real transform's may be that of an expanded resource which is hashed.
func IsRealID(processed, expanded string) bool {
	suffix, found := strings.CutPrefix(processed, strings.TrimSuffix(expanded, hashSuffix))
	return found && hash.MatchString(suffix)
}
