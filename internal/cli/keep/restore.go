package keep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// resourceID is a resource of the app.
type resourceID struct {
	stack           *assembly.Stack
	path, logicalID string
}

func idOf(deployed *model.Template, logicalID string) resourceID {
	return resourceID{deployed.Stack.Next.Source, deployed.Path, logicalID}
}

// restorer copies parts of a deployed stack into its next version, for the sake of one export.
// Its methods take the deployed template. After the first error they do nothing.
type restorer struct {
	*keeper
	export *heldExport
	err    error
}

// set puts deployed text into the next version, followed by all that it depends on.
func (r *restorer) set(t *model.Template, what string, path []string, text *template.Node) {
	if r.err != nil {
		return
	}
	if model.MayBeFlattened(text) {
		r.err = flattenedError(r.export, what+" of "+t.Stack.String())
		return
	}
	next, err := r.edit(t.Stack.Next, t.Path)
	if err != nil {
		r.err = err
		return
	}
	next.Root.Ensure(path[:len(path)-1]...).Set(path[len(path)-1], text.Clone())
	r.restoreDependencies(t, text)
}

// next returns the next version of a template as it is now, to read. Its stack is put back if need be.
func (r *restorer) next(t *model.Template) *template.Node {
	r.restoreStack(t)
	return nextTemplate(t.Stack.Next, t.Path).Root
}

// restoreStack puts back the nested stack that runs a template.
func (r *restorer) restoreStack(t *model.Template) {
	if t.Parent != nil {
		r.restoreResource(t.Parent, nestedID(t))
	}
}

func nestedID(t *model.Template) string { return t.Path[strings.LastIndex(t.Path, "/")+1:] }

func (r *restorer) restoreDependencies(t *model.Template, text *template.Node) {
	for _, ref := range text.References() {
		r.restoreReferenced(t, ref)
	}
	text.Walk(func(n *template.Node) {
		function, argument, _ := n.Intrinsic()
		switch args := argument.List(); {
		case function == "Fn::If" && len(args) > 0:
			r.restoreEntry(t, "Conditions", args[0].Str())
		case function == "Fn::FindInMap" && len(args) > 0:
			r.restoreEntry(t, "Mappings", args[0].Str())
		case n.Get("Condition").IsScalar():
			r.restoreEntry(t, "Conditions", n.Get("Condition").Str())
		}
	})
}

// restoreEntry puts back a condition, mapping or parameter.
func (r *restorer) restoreEntry(t *model.Template, section, name string) {
	if declared := t.File.Root.Get(section, name); declared != nil && r.next(t).Get(section, name) == nil {
		r.set(t, name+" in the "+section, []string{section, name}, declared)
	}
}

func (r *restorer) restoreReferenced(t *model.Template, ref template.Reference) {
	r.restoreEntry(t, "Parameters", ref.Name)
	if given := t.Given.Get(ref.Name); given != nil {
		path := []string{"Resources", nestedID(t), "Properties", "Parameters", ref.Name}
		if r.next(t.Parent).Get(path...) == nil {
			r.set(t.Parent, "the parameter "+ref.Name, path, given)
		}
	}

	r.restoreResource(t, ref.Name)
	if key, isOutput := strings.CutPrefix(ref.Attribute, "Outputs."); isOutput && t.Nested[ref.Name] != nil {
		r.restoreOutput(t.Nested[ref.Name], key)
	}
	if t.Reader(ref.Name) != nil {
		r.restoreImport(t, ref)
	}
}

// restoreOutput puts back what a nested stack hands to its parent.
func (r *restorer) restoreOutput(t *model.Template, key string) {
	if declared := t.File.Root.Get("Outputs", key).Clone(); declared != nil && r.next(t).Get("Outputs", key) == nil {
		declared.Delete("Export")
		r.set(t, "the output "+key, []string{"Outputs", key}, declared)
	}
}

// restoreImport puts back one attribute of a reader.
func (r *restorer) restoreImport(t *model.Template, ref template.Reference) {
	next := r.next(t).Get("Resources", ref.Name, "Properties", "ReaderProps")
	if next.Get("imports", ref.Attribute) != nil || next.Get("attributes", ref.Attribute) != nil {
		return
	}
	for _, list := range []string{"imports", "attributes"} {
		path := []string{"Resources", ref.Name, "Properties", "ReaderProps", list, ref.Attribute}
		if declared := t.File.Root.Get(path...); declared != nil {
			r.set(t, "the import "+ref.Attribute, path, declared)
		}
	}
}

func (r *restorer) restoreResource(t *model.Template, logicalID string) {
	declared, id := t.File.Root.Get("Resources", logicalID).Clone(), idOf(t, logicalID)
	if r.err != nil || declared == nil || t.Resources[logicalID] == nil || r.restored[id] {
		return
	}
	if r.next(t).Get("Resources", logicalID) != nil && !switchedOff(t.Stack.Next.At(t.Path), logicalID) {
		return
	}
	r.restored[id] = true
	dropDecidedCondition(t, declared)
	dropFlattenedPath(declared)
	dropExportNames(declared)
	r.export.restoredIDs = append(r.export.restoredIDs, logicalID)
	r.set(t, logicalID, []string{"Resources", logicalID}, declared)
	for _, need := range declared.Get("DependsOn").Strings() {
		r.restoreResource(t, need)
	}
	for _, attached := range slices.Concat(attachments(t, logicalID, attachedThrough), attachments(t, logicalID, connectedThrough)) {
		r.restoreResource(t, attached)
	}
}

// dropFlattenedPath lets a resource be put back though its construct path has a "?". Only CDK's own listings read that.
func dropFlattenedPath(resource *template.Node) {
	const key = "aws:cdk:path"
	if model.MayBeFlattened(resource.Get("Metadata", key)) {
		resource.Get("Metadata").Delete(key)
	}
}

// dropExportNames empties a writer or reader, which then gets back only the names that are needed.
func dropExportNames(resource *template.Node) {
	props := resource.Get("Properties")
	for _, names := range []*template.Node{props.Get("WriterProps", "exports"), props.Get("ReaderProps", "imports"), props.Get("ReaderProps", "attributes")} {
		if names != nil {
			names.Fields = nil
		}
	}
}

// switchedOff reports whether a resource's condition turns false in the next version.
func switchedOff(next *model.Template, logicalID string) bool {
	return next != nil && next.File.Root.Get("Resources", logicalID, "Condition") != nil && next.Resources[logicalID] == nil
}

// dropDecidedCondition keeps a resource or output that is there from going with a condition that turns false.
func dropDecidedCondition(t *model.Template, declared *template.Node) {
	if _, err := t.Known().Condition(declared.Get("Condition")); err == nil {
		declared.Delete("Condition")
	}
}

// nextTemplate returns the next version of a template, with this round's edits. A
// nested stack that has been put back has its deployed template, which must not be edited.
func nextTemplate(s *model.Stack, path string) *assembly.Template {
	t := s.Source.Template
	for _, logicalID := range strings.Split(path, "/")[1:] {
		t = t.Nested[logicalID]
		if t == nil {
			return deployedOrEmpty(s, path)
		}
	}
	return t
}

func deployedOrEmpty(s *model.Stack, path string) *assembly.Template {
	if deployed := s.Previous.At(path); deployed != nil {
		return deployed.File
	}
	return &assembly.Template{File: &assembly.File{}}
}

// edit returns the next version of a template, to change. A nested stack gets a
// file of its own if it has none, or shares one with a twin.
func (k *keeper) edit(s *model.Stack, path string) (*assembly.Template, error) {
	k.edited = true
	t, at := s.Source.Template, ""
	for _, logicalID := range strings.Split(path, "/")[1:] {
		at += "/" + logicalID
		child := nextTemplate(s, at)
		if child.Root == nil {
			return nil, fmt.Errorf("the template of %s%s is not in the assembly, so --keep-used can't edit it", s, at)
		}
		if !child.InAssembly() && model.MayBeFlattened(child.Root) {
			return nil, fmt.Errorf("the nested stack %s%s has to be put back and edited, %s; %s", s, at, flattenedCause, twoDeploys)
		}
		if !child.InAssembly() || s.Source.Uses(child) > 1 {
			var err error
			if child, err = s.Source.Nest(t, at, child); err != nil {
				return nil, err
			}
		}
		t = child
	}
	return t, nil
}
