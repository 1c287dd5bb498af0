package model

import (
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

// Parameter is a writer and a reader, with Parameter Store between them.
var Parameter = &Kind{Name: "parameter", Enforced: true, Evidence: Tags, Syntax: parameter{}}

// Writer is a Custom::CrossRegionExportWriter.
type Writer struct {
	LogicalID string
	// Stock means that CDK's own handler serves it.
	Stock bool
	// Warns means that it changes an export in use, where it would otherwise refuse.
	Warns bool

	// exports is the path to its map of exports.
	exports []string
}

// Reader is a Custom::CrossRegionExportReader.
type Reader struct {
	LogicalID string
	// Stock means that CDK's own handler serves it.
	Stock bool
	// Attributes is by the key that each has in the reader's Data.
	Attributes map[string]Link

	// keys lists those in the template's order, and imports and attributes are the paths to the two maps that give them.
	keys, imports, attributes []string
}

// Reads reports whether the reader imports a link.
func (r *Reader) Reads(l Link) bool {
	return slices.ContainsFunc(r.keys, func(key string) bool { return r.Attributes[key].Is(l) })
}

// Reader returns the reader with that logical id, or nil. The template may be nil.
func (t *Template) Reader(logicalID string) *Reader {
	if t == nil {
		return nil
	}
	if i := slices.IndexFunc(t.Readers, func(r *Reader) bool { return r.LogicalID == logicalID }); i >= 0 {
		return t.Readers[i]
	}
	return nil
}

// IsWriter reports whether a resource is a writer.
func IsWriter(resource *template.Node) bool {
	return resource.Get("Properties").GetFold(catalogue.WriterProps) != nil || resource.Get("Type").Str() == catalogue.ExportWriterType
}

func isReader(resource *template.Node) bool {
	return resource.Get("Properties").GetFold(catalogue.ReaderProps) != nil || resource.Get("Type").Str() == catalogue.ExportReaderType
}

type parameter struct{}

func (parameter) read(t *Template) {
	for logicalID, resource := range t.presentResources() {
		properties := located{t, []string{"Resources", logicalID, "Properties"}, resource.Get("Properties")}
		if IsWriter(resource) {
			t.readWriter(logicalID, properties)
		} else if isReader(resource) {
			t.readReader(logicalID, properties)
		}
	}
}

// importOf finds nothing, since it is the reader that imports, whether or not an expression uses its attribute.
func (parameter) importOf(*Template, *template.Node) (Link, bool) { return Link{}, false }

func (parameter) SecondName(name string, number int) string {
	return secondName(name, nameMark, number)
}

func (parameter) Declare(beside *Declaration, number int, value *template.Node) template.Change {
	return template.Change{Path: under(beside.Writer.exports, beside.Second(number).Name), Value: value}
}

func (parameter) PutBack(old *Declaration, next *Template, value *template.Node) []template.Change {
	writer := old.Writer
	if next != nil && next.Writers[writer.LogicalID] != nil {
		writer = next.Writers[writer.LogicalID]
	}
	return []template.Change{{Path: under(writer.exports, old.Name), Value: value}}
}

// Repoint has the reader return the new value under the old key, so that no expression in the consumer changes.
func (parameter) Repoint(t *Template, from, to Link) (changes []template.Change) {
	for _, r := range t.Readers {
		for _, key := range r.keys {
			if !r.Stock && r.Attributes[key].Is(from) {
				changes = append(changes,
					template.Change{Path: under(r.imports, key)},
					template.Change{Path: under(r.attributes, key), Value: template.NewString(to.Name)})
			}
		}
	}
	return changes
}

// ImportAgain gives one attribute of a deployed reader to its next version, which is nil if it is put back too.
func (t *Template) ImportAgain(logicalID, key string, next *Reader) template.Change {
	old := t.Reader(logicalID)
	if next == nil {
		next = old
	}
	if declared := t.File.Root.At(under(old.imports, key)); declared != nil {
		return template.Change{Path: under(next.imports, key), Value: declared}
	}
	return template.Change{Path: under(next.attributes, key), Value: t.File.Root.At(under(old.attributes, key))}
}

// DropNames takes all exports or imports out of a copy of a writer or reader, and leaves any other resource as it is.
func (t *Template) DropNames(logicalID string, copied *template.Node) {
	var lists [][]string
	if w := t.Writers[logicalID]; w != nil {
		lists = [][]string{w.exports}
	} else if r := t.Reader(logicalID); r != nil {
		lists = [][]string{r.imports, r.attributes}
	}
	for _, path := range lists {
		if names := template.NewMap().Set("Resources", template.NewMap().Set(logicalID, copied)).At(path); names != nil {
			names.Fields = nil
		}
	}
}

// provider returns the properties of the function that serves a custom resource, if that is in the template.
func (t *Template) provider(properties *template.Node) (function *template.Node, stock bool) {
	function = t.Resources[assembly.ProviderOf(properties)].Get("Properties")
	return function, function != nil && !strings.HasPrefix(function.Get("Runtime").Str(), "provided")
}

// entries returns a map of a writer's or reader's properties, with the region that it is about.
func (t *Template) entries(logicalID string, props located, key string) (entries located, region string) {
	entries = props.property(key)
	if IsComputedMap(props.node) || IsComputedMap(entries.node) {
		t.noteUnreadable(props.node, "the "+key+" of "+logicalID+" are computed")
		entries.node = nil
		return entries, ""
	}
	declared := props.property(catalogue.Region).node
	region, known := t.Text(declared)
	switch {
	case declared == nil || known && region == "" || declared.Get("Ref").Str() == "AWS::Region":
		region = t.Stack.Ref.Region
	case !known && key == catalogue.Exports:
		t.noteUndecided(declared, "the region of "+logicalID+" is computed")
	}
	return entries, region
}

func (t *Template) readWriter(logicalID string, properties located) {
	if _, sure := t.present(t.Resources[logicalID]); !sure {
		t.noteUndecided(t.Resources[logicalID], "the condition of "+logicalID+" can't be decided")
	}
	props := properties.property(catalogue.WriterProps)
	function, stock := t.provider(properties.node)
	entries, region := t.entries(logicalID, props, catalogue.Exports)
	w := &Writer{LogicalID: logicalID, Stock: stock, Warns: !stock && t.writerWarns(function, props), exports: entries.path}
	t.Writers[logicalID] = w
	for name, value := range entries.node.All() {
		if value = t.Chosen(value); value != nil {
			l := t.link(Parameter, template.NewString(name), region)
			t.Stack.Exports = append(t.Stack.Exports, &Declaration{Link: l, Template: t, Value: value, Site: under(w.exports, name), Writer: w})
		}
	}
}

// writerWarns reports whether a writer's onInUse, or else its function's default, is certainly Warn.
// A function that isn't in the template is taken for our provider stack, whose default is Fail.
func (t *Template) writerWarns(function *template.Node, props located) bool {
	setting := props.property(catalogue.OnInUse).node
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

func (t *Template) readReader(logicalID string, properties located) {
	props := properties.property(catalogue.ReaderProps)
	imports, region := t.entries(logicalID, props, catalogue.Imports)
	attributes, _ := t.entries(logicalID, props, catalogue.Attributes)
	r := &Reader{LogicalID: logicalID, Attributes: map[string]Link{}, imports: imports.path, attributes: attributes.path}
	_, r.Stock = t.provider(properties.node)
	t.Readers = append(t.Readers, r)
	add := func(key string, name *template.Node) {
		r.keys = append(r.keys, key)
		r.Attributes[key] = t.link(Parameter, name, region)
		t.use(r.Attributes[key])
	}
	for name, value := range imports.node.All() {
		if t.Chosen(value) != nil {
			add(name, template.NewString(name))
		}
	}
	for key, name := range attributes.node.All() {
		if name = t.Chosen(name); name != nil {
			add(key, name)
		}
	}
}
