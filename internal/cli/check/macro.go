package check

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/versions"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/sam"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/versionmacro"
)

// macroFails does the macro's own work on a copy of what it would be given.
func macroFails(_ *deploy, t *model.Template) []finding {
	providerStack := versions.MacroStack(t.File.Root)
	if providerStack == "" {
		return nil
	}
	root, exact := t.File.Root.Clone(), true
	call := versionmacro.Call{ProviderStack: providerStack, Nonce: rand.Text()}
	for _, entry := range t.File.Root.Get("Transform").List() {
		name := entry.MacroName()
		if name == providerStack+catalogue.MacroSuffix {
			call.HasParameters = len(entry.Get("Parameters").Keys()) > 0
			break
		}
		if name == sam.Transform {
			root = asSAMLeavesIt(root)
		} else {
			// What an earlier macro would make of a loop isn't known.
			resources := root.Get("Resources")
			exact = exact && strings.HasPrefix(name, "AWS::") && !resources.HasCallForKey()
			resources.Delete(slices.DeleteFunc(resources.Keys(), func(key string) bool { return !strings.HasPrefix(key, "Fn::") })...)
		}
	}
	root.Delete("Transform")
	notes, err := versionmacro.Process(root, call)
	if err != nil {
		return []finding{{
			in: t, severity: problemIf(exact), title: fmt.Sprintf("the macro would refuse a template of %s", t.Stack),
			subjects: []string{t.File.Location + ": " + err.Error()},
		}}
	}
	// The macro isn't told how a template is passed, so it only makes a note of this limit.
	notes = slices.DeleteFunc(notes, func(note string) bool { return !strings.Contains(note, "passed inline") || t.Parent != nil })
	return ifAny(notes, finding{in: t, severity: report.Warning, title: fmt.Sprintf("the macro may take a template of %s past a limit", t.Stack)})
}

// asSAMLeavesIt is [sam.Expand] less what that adds for comparisons, and with no resource of SAM's left.
func asSAMLeavesIt(root *template.Node) *template.Node {
	root = sam.Expand(root)
	for _, resource := range root.Get("Resources").All() {
		if strings.HasPrefix(resource.Get("Type").Str(), "AWS::Serverless::") {
			resource.Set("Type", template.NewString("Generated")).Delete("Properties")
		}
		resource.Delete(sam.GeneratedBy, sam.ReplacedByText, sam.ReplacedByValue)
	}
	return root
}
