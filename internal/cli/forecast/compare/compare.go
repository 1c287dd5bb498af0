// Package compare works out, from two versions of a template, whether a deploy
// changes a value or replaces a resource.
package compare

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// Comparison sets two versions of a template side by side. It remembers its results.
type Comparison struct {
	app           *App
	before, after *model.Template
	updates       map[string]Difference
	known         map[template.Reference]Result
	// macros may rewrite any value of the newer template, and hasLoops means that one makes some of its resources.
	macros   []string
	hasLoops bool
}

// Values compares an expression of the older template with one of the newer.
func (c *Comparison) Values(before, after *template.Node) Result {
	old, oldErr := c.before.Symbolic(before, nil)
	next, nextErr := c.after.Symbolic(after, nil)
	if oldErr != nil || nextErr != nil {
		return c.texts(before, after)
	}
	standIns, imports := c.app.pairImports(old.Imports, next.Imports)
	if len(standIns) > 0 {
		next, _ = c.after.Symbolic(after, standIns) // other placeholders can't make it fail
	}
	sameInputs := slices.Equal(old.References, next.References) && slices.Equal(old.Imports, next.Imports)
	switch {
	case c.before.Stack.ReadsAs(old.Value, next.Value):
		return c.references(next.References).and(imports).and(hiddenIn(old.Value, next.Value)).and(c.assumedIn(after))
	case old.Value == nil || next.Value == nil || sameInputs:
		return Result{Difference: Different}
	case readsOnlyResources(c.before, old) && readsOnlyResources(c.after, next):
		// Two resources don't share an id. A parameter or an import could have any value.
		return Result{Difference: Different}
	default:
		return Result{Difference: Perhaps}
	}
}

func readsOnlyResources(t *model.Template, s model.Symbolic) bool {
	return len(s.References) > 0 && len(s.Imports) == 0 &&
		!slices.ContainsFunc(s.References, func(ref template.Reference) bool { return t.Resources[ref.Name] == nil })
}

var (
	dynamicReference = regexp.MustCompile(`\{\{resolve:.*?\}\}`)
	pinnedParameter  = regexp.MustCompile(`^\{\{resolve:ssm(-secure)?:.*:\d+\}\}$`)
)

// hiddenIn lists what could differ between two values that read the same.
func hiddenIn(old, next *template.Node) (result Result) {
	flattened := !old.Equal(next)
	next.Walk(func(node *template.Node) {
		if flattened && template.Flatten(node.Text) != node.Text {
			result = result.and(unseen(FlattenedText, node.Text))
		}
		if transform := node.Get("Fn::Transform"); transform != nil {
			result = result.and(unseen(Macro, transform.Get("Name").Str()))
		}
		for _, reference := range dynamicReference.FindAllString(node.Text, -1) {
			if !pinnedParameter.MatchString(reference) {
				result = result.and(unseen(DynamicReference, reference))
			}
		}
	})
	return result
}

// assumedIn lists the parameters in an expression whose deployed value is only a guess.
func (c *Comparison) assumedIn(n *template.Node) (result Result) {
	if len(c.before.Assumed) == 0 {
		return result
	}
	for _, ref := range n.References() {
		if c.before.Assumed[ref.Name] {
			result = result.and(unseen(AssumedParameter, ref.Name))
		}
	}
	return result
}

// Export compares two versions of an output or export, which a macro of the template may rewrite.
func (c *Comparison) Export(before, after *template.Node) Result {
	result := c.Values(before, after)
	for _, macro := range c.macros {
		result = result.and(unseen(Macro, macro))
	}
	return result
}

// texts compares expressions that can't be evaluated, by all that they could depend on.
func (c *Comparison) texts(before, after *template.Node) Result {
	readsAs := c.before.Stack.ReadsAs
	if !readsAs(before, after) {
		return Result{Difference: Perhaps}
	}
	refs := after.References()
	for _, lookup := range []struct{ function, section string }{{"Fn::If", "Conditions"}, {"Fn::FindInMap", "Mappings"}} {
		if !after.Contains(func(n *template.Node) bool { return n.Get(lookup.function) != nil }) {
			continue
		}
		if !readsAs(c.before.Root.Get(lookup.section), c.after.Root.Get(lookup.section)) {
			return Result{Difference: Perhaps}
		}
		refs = append(refs, c.after.Root.Get(lookup.section).References()...)
	}
	return c.references(refs).and(hiddenIn(before, after)).atMostPerhaps()
}

func (c *Comparison) references(refs []template.Reference) (result Result) {
	for _, ref := range refs {
		if _, seen := c.known[ref]; !seen {
			c.known[ref] = Result{} // ends a circular reference
			c.known[ref] = c.reference(ref)
		}
		result = result.and(c.known[ref])
	}
	return result
}

// reference compares what a Ref or a Fn::GetAtt gives before and after.
func (c *Comparison) reference(ref template.Reference) Result {
	name := ref.Name
	oldChild, nextChild := c.before.Nested[name], c.after.Nested[name]
	oldImport, imported := c.before.ImportAt(ref)
	nextImport, imports := c.after.ImportAt(ref)
	switch {
	case c.after.Declares(name):
		return c.parameter(name)
	case c.before.Resources[name] == nil && c.after.Resources[name] == nil:
		// A pseudo parameter.
		return Result{}
	case c.after.Resources[name] == nil && c.hasLoops:
		// The macro may make it again.
		return Result{Difference: Perhaps}
	case c.before.TypeOf(name) != c.after.TypeOf(name):
		return Result{Difference: Different}
	case oldChild != nil && nextChild != nil:
		key := strings.TrimPrefix(ref.Attribute, "Outputs.")
		return c.app.Templates(oldChild, nextChild).Export(oldChild.Output(key).Get("Value"), nextChild.Output(key).Get("Value"))
	case ref.Attribute != "" && c.after.NestsUnreadTemplate(name):
		return c.attribute(name, ref.Attribute).and(unseen(NestedTemplate, name))
	case imported && imports:
		return c.app.Imports(oldImport, nextImport)
	default:
		return c.attribute(name, ref.Attribute)
	}
}

func (c *Comparison) parameter(name string) Result {
	old, oldKnown := c.before.Values[name]
	next, nextKnown := c.after.Values[name]
	switch {
	case oldKnown && nextKnown && !c.before.Stack.ReadsAsText(old, next):
		return Result{Difference: Different}
	case oldKnown && nextKnown:
		return Result{}
	case c.before.Sources[name] != c.after.Sources[name], oldKnown != nextKnown && !c.after.FromSSM(name):
		return Result{Difference: Perhaps}
	}
	var result Result
	if c.after.FromSSM(name) {
		result = unseen(SSMParameter, cmp.Or(c.after.Sources[name], name))
	}
	if c.after.Parent != nil {
		result = result.and(c.app.Templates(c.before.Parent, c.after.Parent).Values(c.before.Given.Get(name), c.after.Given.Get(name)))
	}
	return result
}
