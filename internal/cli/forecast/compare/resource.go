package compare

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/versions"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/sam"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

var (
	// An attribute that identifies a resource changes only with its replacement. A Ref has the attribute "".
	identifying = regexp.MustCompile(`(?i)^$|(arn|id|name|url|uri)$`)
	// Some attributes sound like a resource's identity, yet move when it is updated in place.
	moving = regexp.MustCompile(`(?i)^(outputs\.|stream|latest|public)|version|revision`)
)

// Replaces says whether a resource of the older template gives way to another. One that is removed does.
func (c *Comparison) Replaces(logicalID string) Difference {
	if c.before.Nested[logicalID] != nil && c.after.Nested[logicalID] != nil {
		return Same
	}
	return c.references([]template.Reference{{Name: logicalID}}).Difference
}

// Updates says whether any of a resource's properties gets another value.
func (c *Comparison) Updates(logicalID string) Difference {
	if _, known := c.updates[logicalID]; !known {
		c.updates[logicalID] = c.Values(c.before.Resources[logicalID].Get("Properties"), c.after.Resources[logicalID].Get("Properties")).Difference
	}
	return c.updates[logicalID]
}

// attribute compares an attribute of a resource that keeps its logical id and type.
func (c *Comparison) attribute(logicalID, attribute string) Result {
	kind, described := schema.Of(c.after.TypeOf(logicalID))
	replaced := c.Properties(logicalID, kind.Replacing...).
		and(c.Properties(logicalID, kind.SometimesReplacing...).atMostPerhaps()).
		and(c.replacedBySAM(logicalID))
	isIdentity := described && identifying.MatchString(attribute) && !moving.MatchString(attribute)
	if replaced.Difference != Same || isIdentity {
		return replaced
	}
	// Any other attribute may follow any property. So may every attribute of a custom resource.
	keys := keysOf(c.before.Resources[logicalID].Get("Properties"), c.after.Resources[logicalID].Get("Properties"))
	keys = slices.DeleteFunc(keys, func(key string) bool { return described && key == "Tags" })
	return replaced.and(c.Properties(logicalID, keys...).atMostPerhaps())
}

func (c *Comparison) replacedBySAM(logicalID string) (result Result) {
	before, after := c.before.Resources[logicalID], c.after.Resources[logicalID]
	if !c.before.Stack.ReadsAs(before.Get(sam.ReplacedByText), after.Get(sam.ReplacedByText)) {
		return Result{Difference: Different}
	}
	old, next := before.Get(sam.ReplacedByValue), after.Get(sam.ReplacedByValue)
	if old == nil || next == nil {
		return result
	}
	for _, key := range keysOf(old, next) {
		// Any code among these is a function's, also where our macro has given its version another type.
		result = result.and(c.property("AWS::Lambda::Function", old, next, key))
	}
	return result
}

// keysOf returns the keys of two maps, sorted and each once.
func keysOf(a, b *template.Node) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Keys(), b.Keys()))))
}

// Properties compares some of a resource's properties, given as paths such as Config.Name.
func (c *Comparison) Properties(logicalID string, paths ...string) (result Result) {
	old, next := c.before.Resources[logicalID].Get("Properties"), c.after.Resources[logicalID].Get("Properties")
	for _, path := range paths {
		if c.after.TypeOf(logicalID) == catalogue.LambdaVersionType && versions.IsAutomatic(old.Get(path)) && versions.IsAutomatic(next.Get(path)) {
			result = result.and(c.trigger(versions.FunctionOf(c.after.Root, logicalID), old.Get(path), next.Get(path)))
		} else {
			result = result.and(c.property(c.after.TypeOf(logicalID), old, next, path))
		}
	}
	return result
}

// trigger compares two Triggers that hold a digest of their function's text. Packaging changes that text,
// so where the code is still local, the function's properties are compared in the digest's place.
func (c *Comparison) trigger(function string, old, next *template.Node) Result {
	before, after := c.before.Resources[function].Get("Properties"), c.after.Resources[function].Get("Properties")
	if before == nil || !schema.IsLocalPath(c.after.TypeOf(function), "Code", after.Get("Code")) {
		return c.Values(old, next)
	}
	result := c.Properties(function, keysOf(sam.OfTheFunction(before), sam.OfTheFunction(after))...)
	for _, key := range keysOf(old, next) {
		if isDigest := versions.IsAutomatic(template.NewMap().Set(key, next)); !isDigest {
			result = result.and(c.Values(old.Get(key), next.Get(key)))
		}
	}
	return result
}

func (c *Comparison) property(resourceType string, old, next *template.Node, path string) Result {
	for key := range strings.SplitSeq(path, ".") {
		// The path can't be followed into a function, so the function stands for all below it.
		if model.IsComputedMap(old) || model.IsComputedMap(next) {
			return c.Values(old, next).atMostPerhaps()
		}
		old, next = old.Get(key), next.Get(key)
	}
	switch local := schema.IsLocalPath(resourceType, path, next); {
	case local && (old.Equal(next) || old != nil && !schema.IsLocalPath(resourceType, path, old)):
		// Whether the files are those that were packaged for the deployed template can't be seen.
		return unseen(LocalFiles, next.Text)
	case local || schema.IsLocalPath(resourceType, path, old):
		// Packaging may give the very address that is deployed.
		return Result{Difference: Perhaps}
	default:
		return c.Values(old, next)
	}
}
