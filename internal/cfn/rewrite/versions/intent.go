package versions

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// MetadataKey is our entry in the Metadata of a template or of a resource.
const MetadataKey = "cfnhandlers"

// intent is what a version is for.
type intent string

const (
	unstated intent = ""
	// follow moves on with the function's content.
	follow intent = "follow"
	// stay keeps the content that it was published with.
	stay intent = "stay"
	// generated marks a converted version whose Retain is its framework's default, and not its author's wish.
	generated intent = "generated"
)

// line is what says so in a template.
func (i intent) line() string { return `"Metadata: {` + MetadataKey + `: ` + string(i) + `}"` }

// statedIntent reads a resource's Metadata. ok is false if that has something else under our key.
func statedIntent(resource *template.Node) (_ intent, ok bool) {
	given := resource.Get("Metadata", MetadataKey)
	stated := intent(given.Str())
	return stated, given == nil || stated == follow || stated == stay
}

// intentOf returns what a native version says of itself, or else what its logical id shows.
func intentOf(resources *template.Node, id, function string) intent {
	if stated, _ := statedIntent(resources.Get(id)); stated != unstated {
		return stated
	}
	if currentVersionID.MatchString(id) || isOfAFramework(resources, id, function) {
		return follow
	}
	return unstated
}

// Follows reports whether a native version is meant to move on with its function.
func Follows(root *template.Node, id string) bool {
	return intentOf(root.Get("Resources"), id, FunctionOf(root, id)) == follow
}

// currentVersionID is that of CDK's currentVersion: the construct's id, which a long path can push
// out, and a hash of the function. An id that the app has fixed, to stop that, doesn't match.
var currentVersionID = regexp.MustCompile(`(CurrentVersion|^.{215})[0-9A-F]{8}[0-9a-f]{32}$`)

// isOfAFramework reports whether SAM or the Serverless Framework wrote the version, with a hash of the function in its id.
func isOfAFramework(resources *template.Node, id, function string) bool {
	if name, ok := strings.CutSuffix(function, "LambdaFunction"); ok && resources.Get(id, "Properties", "CodeSha256") != nil {
		const shortestHash = 30 // 43 characters of base64, less its signs
		if hash, ok := strings.CutPrefix(id, name+"LambdaVersion"); ok && len(hash) >= shortestHash {
			return true
		}
	}
	return isAutoPublished(resources, id, function)
}

// samHash is what ends the id of SAM's version, or what package sam writes in its place.
var samHash = regexp.MustCompile(`^([0-9a-f]{10}|<hash>)$`)

// isAutoPublished reports whether the version and an alias of it have the ids that AutoPublishAlias gives.
func isAutoPublished(resources *template.Node, id, function string) bool {
	hash, ok := strings.CutPrefix(id, function+"Version")
	if !ok || hash == "" || function == "" {
		return false
	}
	// AutoPublishCodeSha256 puts any text in place of the hash, so then SAM's tag has to show whose the function is.
	isSAMs := slices.ContainsFunc(resources.Get(function, "Properties", "Tags").List(), func(tag *template.Node) bool {
		return tag.Get("Key").Str() == "lambda:createdBy"
	})
	return slices.ContainsFunc(resources.Fields, func(alias template.Field) bool {
		name, ok := strings.CutPrefix(alias.Key, function+"Alias")
		if !ok || !alias.Value.Get("Properties", "FunctionVersion").RefersTo(id) {
			return false
		}
		namedBySAM := name == strings.NewReplacer("-", "D", "_", "U").Replace(alias.Value.Get("Properties", "Name").Str())
		return name != "" && samHash.MatchString(hash) || namedBySAM && isSAMs && len(hash) <= 10
	})
}

// markGeneratedRetain lets pruning go on under a Retain that the framework writes on every version.
// SAM also passes a function's own policies on to its versions, and those count.
func markGeneratedRetain(resources *template.Node, v *Version) {
	version := resources.Get(v.FormerID)
	byDefault := version.Get("DeletionPolicy").Str() == "Retain" && resources.Get(v.Function, "DeletionPolicy") == nil
	if byDefault && version.Get("Metadata") == nil && isOfAFramework(resources, v.FormerID, v.Function) {
		version.Ensure("Metadata").Set(MetadataKey, template.NewString(string(generated)))
	}
}

// HasGeneratedRetain reports whether a converted version's only Retain is the one that its framework writes by default.
func HasGeneratedRetain(resource *template.Node) bool {
	replaced := resource.Get("UpdateReplacePolicy")
	return resource.Get("Metadata", MetadataKey).Str() == string(generated) && (replaced == nil || replaced.Str() == "Delete")
}

// Unmark takes "stay" off each native version, so that CloudFormation sees no change to a resource that can't be updated.
func Unmark(root *template.Node) {
	for _, resource := range root.Get("Resources").All() {
		if stated, _ := statedIntent(resource); stated != stay || resource.Get("Type").Str() != NativeType {
			continue
		}
		metadata := resource.Get("Metadata")
		if metadata.Delete(MetadataKey); len(metadata.Fields) == 0 {
			resource.Delete("Metadata")
		}
	}
}
