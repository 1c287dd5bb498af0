package keep

import (
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

// add notes the resources and imports that a deployed expression names.
func (d *dependencies) add(t *model.Template, value *template.Node) {
	value.Walk(func(n *template.Node) {
		if l, ok := t.ImportOf(n); ok && l.Via == model.Native {
			d.addImport(l)
		}
	})
	for _, ref := range value.References() {
		key, isOutput := strings.CutPrefix(ref.Attribute, "Outputs.")
		switch child := t.Nested[ref.Name]; {
		case child != nil && isOutput:
			d.add(child, child.Root.Get("Outputs", key, "Value"))
		case t.Reader(ref.Name) != nil:
			d.addImport(t.Reader(ref.Name).Attributes[ref.Attribute])
		case t.TypeOf(ref.Name) == catalogue.LambdaVersionType:
			// Our versions outlive their resource, for as long as their function does.
			d.add(t, t.Resources[ref.Name].Get("Properties").GetFold("FunctionName"))
		case t.Resources[ref.Name] != nil:
			d.addResource(t, ref.Name)
			d.add(t, passedOn(t.Resources[ref.Name], ref.Attribute))
		case t.Parent != nil:
			d.add(t.Parent, t.Given.Get(ref.Name))
		}
	}
}

// passedOn returns the properties that an attribute may merely repeat, as a
// parameter's Value does. What a custom resource returns may be any of them.
func passedOn(resource *template.Node, attribute string) *template.Node {
	if _, described := schema.Of(resource.Get("Type").Str()); described {
		return resource.Get("Properties", attribute)
	}
	return inputs(resource)
}

// inputs returns a resource's properties, less the function that serves a custom one.
func inputs(resource *template.Node) *template.Node {
	properties := resource.Get("Properties").Clone()
	properties.Delete("ServiceToken")
	return properties
}

func (d *dependencies) addImport(l model.Link) {
	if l.Name != "" && !l.Computed && !slices.Contains(d.Imports, nameOf(l)) {
		d.Imports = append(d.Imports, nameOf(l))
	}
}

func (d *dependencies) addResource(t *model.Template, logicalID string) {
	listed := slices.ContainsFunc(d.Resources, func(r *pinnedResource) bool {
		return r.Path == t.Path && r.LogicalID == logicalID && !r.retainedEarlier
	})
	if !listed {
		d.Resources = append(d.Resources, &pinnedResource{Path: t.Path, LogicalID: logicalID, Type: t.TypeOf(logicalID)})
	}
}
