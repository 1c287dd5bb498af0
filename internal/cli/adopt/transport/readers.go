// Package transport lifts the limits on what CDK's writers and readers can
// carry between regions: lists, and more values than fit in one answer.
package transport

import (
	"cmp"
	"fmt"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/readers"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/adopt/provider"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

// declaredExport is the value of a cross-region export, as its producer declares it.
type declaredExport struct {
	stack *assembly.Stack
	in    *assembly.Template
	value *template.Node
}

// exportID tells exports apart in an app that deploys the same stacks to several accounts.
type exportID struct {
	account string
	exports.Key
}

// adoptedResources returns the logical ids of the resources of a type whose function in the template runs our code.
func adoptedResources(t *assembly.Template, resourceType string) []string {
	var found []string
	resources := t.Root.Get("Resources")
	for logicalID, resource := range resources.All() {
		if resource.Get("Type").Str() == resourceType && provider.RunsOurCode(resources.Get(assembly.ProviderOf(resource.Get("Properties")))) {
			found = append(found, logicalID)
		}
	}
	return found
}

func exportsOf(a *assembly.Assembly) map[exportID]declaredExport {
	all := map[exportID]declaredExport{}
	for _, s := range a.Stacks {
		for _, t := range s.Templates() {
			for _, logicalID := range adoptedResources(t.Template, catalogue.ExportWriterType) {
				props := t.Root.Get("Resources", logicalID, "Properties", catalogue.WriterProps)
				for name, value := range props.Get(catalogue.Exports).All() {
					all[idOf(s, props, name)] = declaredExport{s, t.Template, value}
				}
			}
		}
	}
	return all
}

// idOf takes a writer's or reader's props.
func idOf(s *assembly.Stack, props *template.Node, name string) exportID {
	return exportID{s.Account, exports.Key{Region: cmp.Or(props.Get(catalogue.Region).Str(), s.Region), Name: name}}
}

// Lengths are those of the values that are known. Each counts instead of an estimate.
type Lengths map[exportID]int

// SetValueBytes notes how long a producer's cross-region export really is.
func (l Lengths) SetValueBytes(producer *assembly.Stack, export exports.Key, bytes int) {
	l[exportID{producer.Account, export}] = bytes
}

// SplitReaders keeps each of CDK's readers within CloudFormation's limits, and says which it has split.
func SplitReaders(app *assembly.Assembly, known Lengths) (notes []string) {
	all := exportsOf(app)
	for _, s := range app.Stacks {
		for _, t := range s.Templates() {
			for _, logicalID := range adoptedResources(t.Template, catalogue.ExportReaderType) {
				props := t.Root.Get("Resources", logicalID, "Properties", catalogue.ReaderProps)
				if !t.InAssembly() || !plainImports(props) {
					continue
				}
				consumer := readers.Consumer{
					Root: t.Root, StackName: s.Name + t.Path, Region: s.Region,
					ValueBytes: func(name string) int {
						id := idOf(s, props, name)
						return cmp.Or(known[id], all[id].likelyBytes())
					},
				}
				if moved := consumer.Split(logicalID); moved > 0 {
					notes = append(notes, fmt.Sprintf("%s%s: %s has no room for %d of its imports, so further readers take them", s.Path, t.Path, logicalID, moved))
				}
			}
		}
	}
	return notes
}

// plainImports reports whether a reader's props are as CDK or adopt writes them, with every name spelt out.
func plainImports(props *template.Node) bool {
	for _, key := range []string{catalogue.Imports, catalogue.Attributes} {
		for name, value := range props.Get(key).All() {
			if !value.Is(template.String) || name == "Ref" || key == catalogue.Imports && value.Text != "{{resolve:ssm:"+name+"}}" {
				return false
			}
		}
	}
	return props.Is(template.Map)
}
