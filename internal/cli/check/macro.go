package check

import (
	"cmp"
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

const samTransform = "AWS::Serverless-2016-10-31"

// macroFails does the macro's own work on a copy of what it would be given.
func macroFails(_ *deploy, t *model.Template) []finding {
	providerStack := versions.MacroStack(t.File.Root)
	if providerStack == "" {
		return nil
	}
	root, exact := t.File.Root.Clone(), true
	call := versionmacro.Call{ProviderStack: providerStack, Nonce: rand.Text()}
	for _, entry := range t.File.Root.Get("Transform").List() {
		name := cmp.Or(entry.Get("Name"), entry).Str()
		if name == providerStack+catalogue.MacroSuffix {
			call.HasParameters = len(cmp.Or(entry.Get("Parameters"), template.NewMap()).Fields) > 0
			break
		}
		if name == samTransform {
			root = asSAMLeavesIt(root)
		} else {
			exact = dropLoops(root) == 0 && strings.HasPrefix(name, "AWS::") && exact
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
		for _, attribute := range []string{sam.GeneratedBy, sam.ReplacedByText, sam.ReplacedByValue} {
			resource.Delete(attribute)
		}
	}
	return root
}

// dropLoops takes out the resources that an earlier macro would expand, and counts them.
func dropLoops(root *template.Node) int {
	resources := cmp.Or(root.Get("Resources"), template.NewMap())
	before := len(resources.Fields)
	resources.Fields = slices.DeleteFunc(resources.Fields, func(f template.Field) bool { return strings.HasPrefix(f.Key, "Fn::") })
	return before - len(resources.Fields)
}
