package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/versions"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/sam"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

// transformed applies the macros whose work we know: SAM's, and ours for versions.
func transformed(root *template.Node, upcoming bool) *template.Node {
	root = sam.Expand(root)
	if providerStack := versions.MacroStack(root); providerStack != "" {
		root = root.Clone()
		versions.Apply(root, versions.Options{ServiceToken: versions.InstalledToken(providerStack), Nonce: strconv.FormatBool(upcoming)})
	}
	return root
}

// ForeignMacros returns the macros that may rewrite any value of the template, and may do so
// differently at each deploy: other people's, and AWS::Include. Those within a value are left out.
func (t *Template) ForeignMacros() (names []string) {
	root := t.File.Root
	transforms := slices.Clone(root.Get("Transform").List())
	for _, section := range []string{"Mappings", "Conditions", "Resources", "Outputs"} {
		transforms = append(transforms, root.Get(section, "Fn::Transform").List()...)
		for _, entry := range root.Get(section).All() {
			transforms = append(transforms, entry.Get("Fn::Transform").List()...)
		}
	}
	for _, transform := range transforms {
		name := transform.MacroName()
		isPredictable := strings.HasPrefix(name, "AWS::") && name != "AWS::Include" || strings.HasSuffix(name, catalogue.MacroSuffix)
		if !isPredictable {
			names = append(names, name)
		}
	}
	return names
}

// submitted returns the template as it is, or was, given to CloudFormation.
func (t *Template) submitted() *template.Node { return cmp.Or(t.Submitted, t.File.Root) }

// reuseExpansion takes what macros made of the deployed template for what they will make of this one,
// if they get the same text and parameters. Otherwise an untouched Fn::ForEach would seem to remove all that it makes.
func (t *Template) reuseExpansion() {
	deployed := t.Stack.Previous.At(t.Path)
	// Our own macro can write a new Trigger at every deploy.
	if deployed == nil || deployed.Submitted == nil || versions.MacroStack(t.File.Root) != "" {
		return
	}
	if deployed.Stack.ReadsAs(deployed.Submitted, t.File.Root) && t.KeepsParametersOf(deployed) {
		t.Root = deployed.Root
	}
}

func isMacro(key string, entry *template.Node) bool {
	return strings.HasPrefix(key, "Fn::") || entry.Get("Fn::Transform") != nil
}

// HasMacroEntries reports whether a macro, such as Fn::ForEach, makes some of a template's resources or outputs.
func HasMacroEntries(root *template.Node) bool {
	for _, section := range []string{"Resources", "Outputs"} {
		for key, entry := range root.Get(section).All() {
			if isMacro(key, entry) {
				return true
			}
		}
	}
	return false
}
