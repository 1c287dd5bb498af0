package keep

import (
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/sam"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// partID is a part of one of the app's stacks.
type partID struct {
	graph.Place
	section   graph.Section
	attribute string
}

func (p *Plan) hasRestored(r graph.Resource) bool {
	return p.restored[partID{Place: r.Place(), section: graph.Resources}]
}

// restorer gathers the edits that copy parts of a deployed stack into its next version.
type restorer struct {
	s    *situation
	plan *Plan
	// kept is the export for whose sake the next part is copied.
	kept  *Kept
	edits []Edit
	err   error
}

// copy puts deployed text into the next version of its template, followed by all that it depends on.
func (r *restorer) copy(t *model.Template, what string, change template.Change) {
	change.Value = r.recovered(t, what, change.Value)
	r.edits = append(r.edits, editsOf(t, change)...)
	r.restoreReadBy(t, change.Value)
}

func (r *restorer) recovered(t *model.Template, what string, text *template.Node) *template.Node {
	text = text.Clone()
	r.plan.lostTexts = append(r.plan.lostTexts, recoverTexts(text, what+" of "+t.Stack.String()+t.Path, r.s.OriginalTexts)...)
	return text
}

// next returns the next version of a template, to read. Its stack is put back if need be.
func (r *restorer) next(t *model.Template) *template.Node {
	r.restoreStack(t)
	return nextFile(t.Stack.Next, t.Path).Root
}

func (r *restorer) restoreStack(t *model.Template) {
	if t.Parent != nil {
		r.restoreResource(graph.Nesting(t))
	}
}

// isFirst reports whether a part is being put back for the first time.
func (r *restorer) isFirst(part graph.Part) bool {
	id := partID{graph.Resource{In: part.In, LogicalID: part.Name}.Place(), part.Section, part.Attribute}
	isFirst := !r.plan.restored[id]
	r.plan.restored[id] = true
	return isFirst
}

func (r *restorer) restoreReadBy(t *model.Template, text *template.Node) {
	for _, part := range graph.Reads(t, text) {
		switch part.Section {
		case graph.Resources:
			r.restoreResource(graph.Resource{In: t, LogicalID: part.Name})
		case graph.Imports:
			r.restoreImport(part)
		case graph.Parameters:
			r.restoreEntry(part)
			r.restoreGiven(part)
		default:
			r.restoreEntry(part)
		}
	}
}

// restoreEntry puts back a parameter, a condition, a mapping, or what a nested stack hands to its parent.
func (r *restorer) restoreEntry(part graph.Part) {
	path := []string{string(part.Section), part.Name}
	declared := part.In.File.Root.At(path).Clone()
	if declared == nil || r.next(part.In).At(path) != nil || !r.isFirst(part) {
		return
	}
	if part.Section == graph.Outputs {
		declared.Delete("Export")
	}
	r.copy(part.In, part.Name+" in the "+string(part.Section), template.Change{Path: path, Value: declared})
}

// restoreGiven puts back what a parent passes for a parameter.
func (r *restorer) restoreGiven(parameter graph.Part) {
	t := parameter.In
	if given := t.Given.Get(parameter.Name); given != nil {
		path := []string{"Resources", graph.Nesting(t).LogicalID, "Properties", "Parameters", parameter.Name}
		parameter.Attribute = "given"
		if next := r.next(t.Parent); next.At(path[:2]) != nil && next.At(path) == nil && r.isFirst(parameter) {
			r.copy(t.Parent, "the parameter "+parameter.Name, template.Change{Path: path, Value: given})
		}
	}
}

// restoreImport puts back one attribute of a reader. Any other import needs nothing in its own stack.
func (r *restorer) restoreImport(part graph.Part) {
	if part.Name == "" {
		return
	}
	reader := graph.Resource{In: part.In, LogicalID: part.Name}
	r.restoreResource(reader)
	next := reader.Next().In.Reader(part.Name)
	if next != nil && next.Attributes[part.Attribute].Kind != nil || !nextFile(part.In.Stack.Next, part.In.Path).InAssembly() {
		return
	}
	if r.isFirst(part) {
		r.copy(part.In, "the import "+part.Attribute, part.In.ImportAgain(part.Name, part.Attribute, next))
	}
}

func (r *restorer) restoreResource(resource graph.Resource) {
	t, logicalID := resource.In, resource.LogicalID
	if resource.Node() == nil {
		return
	}
	declared := t.File.Root.Get("Resources", logicalID).Clone()
	if declared == nil {
		r.restoreGenerators(resource)
		return
	}
	next := r.next(t)
	isThere := next.Get("Resources", logicalID) != nil && !isSwitchedOff(resource.Next())
	if isThere || !r.isFirst(graph.Part{In: t, Section: graph.Resources, Reference: template.Reference{Name: logicalID}}) {
		return
	}
	r.kept.Restored = append(r.kept.Restored, resource)
	r.edits = append(r.edits, editsOf(t, sam.Transplant(declared, t.File.Root, next)...)...)
	// A writer or reader gets back only the names that are needed.
	t.DropNames(logicalID, declared)
	r.copyResource(resource, declared)
	for _, attachment := range r.s.attachmentsIn(t).ByLogicalID[logicalID] {
		r.restoreResource(attachment.Resource)
	}
}

// copyResource gives a resource's place to its deployed text, or to an edited copy of that.
func (r *restorer) copyResource(resource graph.Resource, declared *template.Node) {
	// A condition that is known to hold now could turn false, and take the resource away.
	if _, err := resource.In.Known().Condition(declared.Get("Condition")); err == nil {
		declared.Delete("Condition")
	}
	// Only CDK's own listings read the construct path, so it is no reason to stop.
	if strings.Contains(declared.Get("Metadata", "aws:cdk:path").Str(), "?") {
		declared.Get("Metadata").Delete("aws:cdk:path")
	}
	dropOurRetain(resource.LogicalID, declared)
	r.copy(resource.In, resource.LogicalID, setIn(resource, declared).Change)
	for _, need := range declared.Get("DependsOn").Strings() {
		r.restoreResource(graph.Resource{In: resource.In, LogicalID: need})
	}
}

// isSwitchedOff reports whether a resource is declared, with a condition that is false.
func isSwitchedOff(next graph.Resource) bool {
	return next.In != nil && next.In.File.Root.Get("Resources", next.LogicalID, "Condition") != nil && next.Node() == nil
}
