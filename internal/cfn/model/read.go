package model

import (
	"fmt"
	"iter"
	"regexp"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// mostTemplates is CloudFormation's limit on the resources that one operation on nested stacks may touch.
const mostTemplates = 2500

// Inputs are what a stack is deployed with.
type Inputs struct {
	// Values has the parameters that are known. For an SSM-typed one it has the name in Parameter Store.
	Values map[string]string
	// Assumed has those of the Values that are only a guess.
	Assumed map[string]bool
	// Upcoming means that the deploy is still to come.
	Upcoming bool
	// Resolved, if set, gives the value of an SSM-typed parameter of a template whose Sources are filled in.
	Resolved func(t *Template, parameter string) (value string, known bool)
}

// Read collects what the stack exports and imports, in place of what an earlier Read found.
func (s *Stack) Read(file *assembly.Template, inputs Inputs) error {
	s.Templates, s.Exports, s.Uses, s.BlindSpots = nil, nil, nil, nil
	s.MayExportMore = false
	s.byPath = map[string]*Template{}
	s.used = Index[Link]{}
	s.unreadImports = map[*Kind]bool{}
	s.roles = Index[string]{}
	return s.add(&Template{File: file, Assumed: inputs.Assumed}, inputs)
}

func (s *Stack) add(t *Template, inputs Inputs) error {
	s.Templates = append(s.Templates, t)
	if len(s.Templates) > mostTemplates {
		return fmt.Errorf("%s: more than %d nested stacks", s.Root().File.Location, mostTemplates)
	}
	s.byPath[t.Path] = t
	t.Stack = s
	t.Root = transformed(t.File.Root, inputs.Upcoming)
	t.Nested = map[string]*Template{}
	t.Writers = map[string]*Writer{}
	t.Resources = map[string]*template.Node{}
	t.byOutput, t.outputs, t.used = map[string][]*Declaration{}, map[string]*template.Node{}, map[Link]bool{}
	t.readParameters(inputs)
	t.reuseExpansion()
	for logicalID, resource := range t.Root.Get("Resources").All() {
		if isMacro(logicalID, resource) {
			t.noteUnreadable(resource, logicalID+" is expanded by a macro")
		} else if present, _ := t.present(resource); present {
			t.Resources[logicalID] = resource
		}
	}
	for key, declared := range t.Root.Get("Outputs").All() {
		t.outputs[key] = declared
		if isMacro(key, declared) {
			t.noteUnreadable(declared, "outputs are expanded by a macro")
		}
	}
	for _, kind := range Kinds {
		kind.read(t)
	}
	for logicalID, resource := range t.presentResources() {
		t.readImports(resource.Get("Properties"))
		if err := t.readNested(logicalID, resource, inputs); err != nil {
			return err
		}
	}
	for _, declared := range t.presentOutputs() {
		t.readImports(declared)
	}
	return nil
}

// presentResources ranges over Resources in the template's order.
func (t *Template) presentResources() iter.Seq2[string, *template.Node] {
	return func(yield func(string, *template.Node) bool) {
		for logicalID, resource := range t.Root.Get("Resources").All() {
			if t.Resources[logicalID] != nil && !yield(logicalID, resource) {
				return
			}
		}
	}
}

func (t *Template) readParameters(inputs Inputs) {
	t.Values, t.Sources = map[string]string{}, map[string]string{}
	for name := range t.Root.Get("Parameters").All() {
		value, known := inputs.Values[name]
		if known && t.FromSSM(name) {
			// What was given is a name in Parameter Store, and the value is still to be looked up.
			t.Sources[name] = value
			known = false
			if inputs.Resolved != nil {
				value, known = inputs.Resolved(t, name)
			}
		}
		if known {
			t.Values[name] = value
		}
	}
}

// present takes a resource or output whose condition can't be decided as present.
func (t *Template) present(declared *template.Node) (present, sure bool) {
	holds, err := t.Known().Condition(declared.Get("Condition"))
	return holds || err != nil, err == nil
}

// noteUndecided notes a part that may or may not be there.
func (t *Template) noteUndecided(at *template.Node, what string) {
	t.Stack.BlindSpots = append(t.Stack.BlindSpots, t.File.Errorf(at, "%s", what).Error())
}

// noteUnreadable notes a part that may export or import anything.
func (t *Template) noteUnreadable(at *template.Node, what string) {
	t.noteUndecided(at, what)
	t.Stack.MayExportMore = true
	for _, kind := range Kinds {
		t.Stack.unreadImports[kind] = true
	}
}

func (t *Template) readNested(logicalID string, resource *template.Node, inputs Inputs) error {
	if assembly.NestedURL(resource) == nil {
		return nil
	}
	if _, sure := t.present(resource); !sure {
		t.noteUndecided(resource, "the condition of "+logicalID+" can't be decided")
	}
	child := t.nestedFile(logicalID, resource)
	if child == nil {
		t.noteUnreadable(resource, "the template of the nested stack "+logicalID+" is not in the folder")
		return nil
	}
	given := resource.Get("Properties", "Parameters")
	t.Nested[logicalID] = &Template{File: child, Parent: t, Path: t.Path + "/" + logicalID, Given: given}
	inputs.Values = t.passedTo(child, given)
	return t.Stack.add(t.Nested[logicalID], inputs)
}

// nestedFile returns a nested stack's template. One that isn't in the folder is the deployed one, if its URL is the same.
func (t *Template) nestedFile(logicalID string, resource *template.Node) *assembly.Template {
	if child := t.File.Nested[logicalID]; child != nil {
		return child
	}
	url, deployed := assembly.NestedURL(resource), t.Stack.Previous.At(t.Path+"/"+logicalID)
	if deployed != nil && isImmutable(url) && url.Equal(assembly.NestedURL(deployed.Parent.Resources[logicalID])) {
		return deployed.File
	}
	return nil
}

var contentHash = regexp.MustCompile(`[0-9a-f]{32,}\.\w+$`)

// isImmutable reports whether a template's address always gives the same content: a URL that ends
// in a hash, as CDK's and SAM's do, or a version in the Serverless Application Repository.
func isImmutable(url *template.Node) bool {
	return contentHash.MatchString(assembly.LastText(url).Str()) || url.Get("SemanticVersion").IsScalar()
}

// NestsUnreadTemplate reports whether a resource is a nested stack whose template wasn't read, and may have new content.
func (t *Template) NestsUnreadTemplate(logicalID string) bool {
	url := assembly.NestedURL(t.Resources[logicalID])
	return url != nil && t.Nested[logicalID] == nil && !isImmutable(url)
}
