// Package sam says which resources SAM's transform makes of a template, as far
// as their identity goes: their types, and what replaces them. Its output is for
// comparing two versions of a template, and can't be deployed.
package sam

import (
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

const (
	typePrefix = "AWS::Serverless::"
	// UnmappedType stands for a resource that SAM generates and this package doesn't
	// know. Its properties are all that it may come from, so any change may replace it.
	UnmappedType = typePrefix + "Generated"
	// hashSuffix stands for the hash at the end of a generated logical id.
	hashSuffix = "<hash>"
)

// These attributes of a resource hold what replaces it, beyond the properties that replace its type.
const (
	// ReplacedByValue replaces it when its value changes.
	ReplacedByValue = "SAM::ReplacedByValue"
	// ReplacedByText is hashed into its logical id as written, whatever its value.
	ReplacedByText = "SAM::ReplacedByText"
)

// GeneratedBy is the attribute of a generated resource that lists the logical ids of SAM's resources behind it.
const GeneratedBy = "SAM::GeneratedBy"

// Expand returns the template with native resources in place of SAM's. It leaves root as it is.
func Expand(root *template.Node) *template.Node {
	resources := root.Get("Resources")
	if resources == nil || !slices.ContainsFunc(resources.Fields, func(f template.Field) bool { return isSAM(f.Value) }) {
		return root
	}
	out := root.Clone()
	x := &expansion{
		globals: out.Get("Globals"), original: resources,
		resources: template.NewMap(), sources: template.NewMap(), shorthands: map[string]string{},
	}
	for logicalID, resource := range withImplicitAPIs(out.Get("Resources")).All() {
		if isSAM(resource) {
			x.expand(logicalID, resource)
		} else {
			x.add(logicalID, resource)
		}
	}
	out.Delete("Globals")
	out.Set("Resources", x.resources)
	x.spellOutShorthands(out)
	x.addUnmapped(out)
	return out
}

func isSAM(resource *template.Node) bool {
	return strings.HasPrefix(resource.Get("Type").Str(), typePrefix)
}

type expansion struct {
	globals, original, resources *template.Node
	// sources has SAM's own resources, with their globals.
	sources *template.Node
	// shorthands leads from a name such as Function.Version to a logical id.
	shorthands map[string]string
}

func (x *expansion) add(logicalID string, resource *template.Node) {
	x.resources.Fields = append(x.resources.Fields, template.Field{Key: logicalID, Value: resource})
}

func (x *expansion) expand(logicalID string, resource *template.Node) {
	kind := strings.TrimPrefix(resource.Get("Type").Str(), typePrefix)
	properties := withGlobals(x.globals.Get(kind), resource)
	resource.Set("Properties", properties)
	x.add(logicalID, resource)

	// Nothing that is generated depends on the code, apart from the versions that are mapped.
	source := without(properties, "CodeUri", "InlineCode", "ImageUri", "ContentUri")
	connected := connectedResources(resource.Get("Connectors"))
	if kind == "Connector" {
		connected = connectedResources(properties)
	}
	x.sources.Set(logicalID, mapOf("Properties", source, "Connectors", resource.Get("Connectors")).Set("Connected", connected))

	if mapping, known := mappings[kind]; known {
		resource.Set("Type", template.NewString(mapping.native))
		mapping.expand(&declared{expansion: x, id: logicalID, resource: resource, properties: properties})
	}
}

// connectedResources returns a reference to each resource that a connector names by its bare logical id.
func connectedResources(connector *template.Node) *template.Node {
	refs := template.NewList()
	connector.Walk(func(n *template.Node) {
		if id := n.Get("Id"); id.IsScalar() {
			refs.Items = append(refs.Items, template.Ref(id.Text))
		}
	})
	return refs
}

// withGlobals returns a copy of a resource's properties with those of the Globals section.
func withGlobals(globals, resource *template.Node) *template.Node {
	ignored := resource.Get("IgnoreGlobals").Strings()
	if slices.Contains(ignored, "*") {
		globals = nil
	}
	local := resource.Get("Properties")
	if !local.Is(template.Map) {
		local = template.NewMap()
	}
	return merge(without(globals, ignored...).Clone(), local)
}

// merge joins maps key by key and lists end to end. Otherwise the local value counts.
func merge(global, local *template.Node) *template.Node {
	isMap := func(n *template.Node) bool {
		_, _, computed := n.Intrinsic()
		return n.Is(template.Map) && !computed
	}
	switch {
	case isMap(global) && isMap(local):
		for key, value := range local.All() {
			global.Set(key, merge(global.Get(key), value))
		}
		global.Line = local.Line
		return global
	case global.Is(template.List) && local.Is(template.List):
		return template.NewList(slices.Concat(global.Items, local.Items)...)
	default:
		return local
	}
}

// withImplicitAPIs adds the APIs that SAM makes for events which name none.
func withImplicitAPIs(resources *template.Node) *template.Node {
	for _, implicit := range []struct{ kind, property, logicalID, stage string }{
		{"Api", "RestApiId", "ServerlessRestApi", "Prod"},
		{"HttpApi", "ApiId", "ServerlessHttpApi", defaultStage},
	} {
		if users := withEventWithout(resources, implicit.kind, implicit.property); resources.Get(implicit.logicalID) == nil && len(users) > 0 {
			properties := template.NewMap().Set("StageName", template.NewString(implicit.stage))
			api := mapOf("Type", template.NewString(typePrefix+implicit.kind), "Properties", properties)
			resources.Set(implicit.logicalID, api.Set(GeneratedBy, template.NewList(users...)))
		}
	}
	return resources
}

// withEventWithout returns the logical ids of SAM's resources that have an event of that kind which lacks the property.
func withEventWithout(resources *template.Node, kind, property string) (logicalIDs []*template.Node) {
	for logicalID, resource := range resources.All() {
		for _, event := range resource.Get("Properties", "Events").All() {
			if isSAM(resource) && event.Get("Type").Str() == kind && event.Get("Properties", property) == nil {
				logicalIDs = append(logicalIDs, template.NewString(logicalID))
			}
		}
	}
	return logicalIDs
}

// mapOf returns a map of two entries, less those that are nil.
func mapOf(firstKey string, first *template.Node, secondKey string, second *template.Node) *template.Node {
	return set(set(template.NewMap(), firstKey, first), secondKey, second)
}

// set is [template.Node.Set] for a value that may be missing.
func set(n *template.Node, key string, value *template.Node) *template.Node {
	if value != nil {
		n.Set(key, value)
	}
	return n
}

func without(n *template.Node, keys ...string) *template.Node {
	rest := template.NewMap()
	for key, value := range n.All() {
		if !slices.Contains(keys, key) {
			rest.Fields = append(rest.Fields, template.Field{Key: key, Value: value})
		}
	}
	return rest
}

func only(n *template.Node, keys ...string) *template.Node {
	chosen := template.NewMap()
	for _, key := range keys {
		set(chosen, key, n.Get(key))
	}
	return chosen
}
