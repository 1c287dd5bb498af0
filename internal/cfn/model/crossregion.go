package model

import (
	"maps"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
)

// Writer is a Custom::CrossRegionExportWriter.
type Writer struct {
	LogicalID string
	// Stock means that CDK's own handler serves it.
	Stock bool
	// Warns means that it changes an export in use, where it would otherwise refuse.
	Warns bool
}

// Reader is a Custom::CrossRegionExportReader.
type Reader struct {
	LogicalID string
	// Stock means that CDK's own handler serves it.
	Stock bool
	// Attributes is by the key that each has in the reader's Data.
	Attributes map[string]Link
}

// Reads reports whether the reader imports a link.
func (r *Reader) Reads(l Link) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r.Attributes)), l.is)
}

// Reader returns the reader with that logical id, or nil.
func (t *Template) Reader(logicalID string) *Reader {
	if i := slices.IndexFunc(t.Readers, func(r *Reader) bool { return r.LogicalID == logicalID }); i >= 0 {
		return t.Readers[i]
	}
	return nil
}

// provider returns the properties of the function that serves a custom resource, if that is in the template.
func (t *Template) provider(properties *template.Node) (function *template.Node, stock bool) {
	function = t.Resources[assembly.ProviderOf(properties)].Get("Properties")
	return function, function != nil && !strings.HasPrefix(function.Get("Runtime").Str(), "provided")
}

// entries returns a map of a writer's or reader's properties, with the region that it is about.
func (t *Template) entries(logicalID string, props *template.Node, key string) (entries *template.Node, region string) {
	entries = t.Chosen(props.GetFold(key))
	if IsComputedMap(props) || IsComputedMap(entries) {
		t.noteUnreadable(props, "the "+key+" of "+logicalID+" are computed")
		return nil, ""
	}
	declared := t.Chosen(props.GetFold("region"))
	region, known := t.Text(declared)
	switch {
	case declared == nil || known && region == "" || declared.Get("Ref").Str() == "AWS::Region":
		region = t.Stack.Ref.Region
	case !known && key == "exports":
		t.noteUndecided(declared, "the region of "+logicalID+" is computed")
	}
	return entries, region
}

// IsComputedMap reports whether a node that should be a map has keys that only the deploy will tell.
func IsComputedMap(n *template.Node) bool {
	return n != nil && (!n.Is(template.Map) || slices.ContainsFunc(n.Fields, func(f template.Field) bool {
		return f.Key == "Ref" || strings.HasPrefix(f.Key, "Fn::")
	}))
}

func (t *Template) readWriter(logicalID string, properties *template.Node) {
	props := t.Chosen(properties.GetFold("WriterProps"))
	function, stock := t.provider(properties)
	w := &Writer{LogicalID: logicalID, Stock: stock, Warns: !stock && t.writerWarns(function, props)}
	t.Writers[logicalID] = w

	entries, region := t.entries(logicalID, props, "exports")
	for name, value := range entries.All() {
		if value = t.Chosen(value); value != nil {
			l := t.link(Parameter, template.NewString(name), region)
			t.Stack.Exports = append(t.Stack.Exports, &Declaration{Link: l, Template: t, Value: value, Writer: w})
		}
	}
}

// writerWarns reports whether a writer's onInUse, or else its function's default, is certainly Warn.
// A function that isn't in the template is taken for our provider stack, whose default is Fail.
func (t *Template) writerWarns(function, props *template.Node) bool {
	setting := t.Chosen(props.GetFold("onInUse"))
	onInUse, known := t.Text(setting)
	if setting != nil && !known {
		return false
	}
	// An invalid setting is reported with the other properties.
	variable, _ := t.Text(function.Get("Environment", "Variables", "ON_IN_USE"))
	byDefault, _ := exports.Warns(variable, false)
	warns, _ := exports.Warns(onInUse, byDefault)
	return warns
}

func (t *Template) readReader(logicalID string, properties *template.Node) {
	props := t.Chosen(properties.GetFold("ReaderProps"))
	r := &Reader{LogicalID: logicalID, Attributes: map[string]Link{}}
	_, r.Stock = t.provider(properties)
	t.Readers = append(t.Readers, r)
	imports, region := t.entries(logicalID, props, "imports")
	for name, value := range imports.All() {
		if t.Chosen(value) != nil {
			r.Attributes[name] = t.link(Parameter, template.NewString(name), region)
			t.use(r.Attributes[name])
		}
	}
	attributes, _ := t.entries(logicalID, props, "attributes")
	for short, name := range attributes.All() {
		if name = t.Chosen(name); name != nil {
			r.Attributes[short] = t.link(Parameter, name, region)
			t.use(r.Attributes[short])
		}
	}
}
