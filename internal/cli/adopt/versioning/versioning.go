// Package versioning is "cfnh adopt --versions": it applies the versions pass to
// each template of a cloud assembly, and gives the result a provider.
package versioning

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/versions"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/adopt"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

// Options says how to convert.
type Options struct {
	// KeepVersions is how many versions of each function to keep, or 0 for all.
	KeepVersions int
	// ProviderStack names the installed provider stack. Without it, each template gets a provider of its own.
	ProviderStack string
	// KeepUsed says that the pass for --keep-used follows.
	KeepUsed bool
}

const useProviderStack = "deploy the provider stack in its region, and pass --provider-stack cfnhandlers"

// Convert is the pass of adopt that converts the versions that are meant to follow their function.
func (o Options) Convert(e *adopt.Editor) error {
	options := versions.Options{ServiceToken: template.GetAtt(providerID, "Arn"), KeepVersions: o.KeepVersions, Nonce: rand.Text()}
	if o.ProviderStack != "" {
		options.ServiceToken = versions.InstalledToken(o.ProviderStack)
	}
	anyVersion := false
	hidden := map[*assembly.Template][]string{}
	for _, s := range e.Assembly.Stacks {
		for _, t := range s.Templates() {
			options.HiddenParameters = hidden[t.Template]
			passHiddenDown(t.Template, hidden)
			found := versions.Apply(t.Root, options)
			anyVersion = anyVersion || len(found) > 0
			if err := report(e, s.Path+t.Path, found); err != nil {
				return err
			}

			converted := slices.DeleteFunc(found, func(v versions.Version) bool { return v.Outcome != versions.Converted })
			if len(converted) == 0 {
				continue
			}
			if !o.KeepUsed {
				warnOfExports(e, s.Path+t.Path, t.Root, converted)
			}
			refreshEdgeReaders(e.Assembly, t.Root, converted, options.Nonce)
			if err := o.provide(e, s, t, converted); err != nil {
				return err
			}
		}
	}
	if !anyVersion {
		e.Note("The app has no Lambda versions, so --versions changes nothing.")
	}
	return nil
}

// passHiddenDown finds the nested stacks' parameters that are fed by a secret. CDK doesn't give those NoEcho.
func passHiddenDown(t *assembly.Template, hidden map[*assembly.Template][]string) {
	for logicalID, child := range t.Nested {
		for name, value := range t.Root.Get("Resources", logicalID, "Properties", "Parameters").All() {
			if len(versions.InputsOf(t.Root, value, hidden[t]...).Hidden) > 0 {
				hidden[child] = append(hidden[child], name)
			}
		}
	}
}

func report(e *adopt.Editor, stack string, found []versions.Version) error {
	for _, v := range found {
		switch v.Outcome {
		case versions.Converted:
			e.Note("%s: %s publishes the versions of %s", stack, v.LogicalID, v.Function)
		case versions.Completed:
			e.Note("%s: the Trigger of %s follows %s", stack, v.LogicalID, v.Function)
		case versions.Undecided:
			// An app has currentVersion for a version that follows, so any other is meant to stay.
			e.Note("%s: %s stays native, on the code that it was published with: it isn't the currentVersion of %s.", stack, v.LogicalID, v.Function)
			continue
		case versions.Refused:
			return fmt.Errorf("%s: %s", stack, strings.Join(v.Notes, " "))
		}
		for _, note := range v.Notes {
			e.Note("%s: %s", stack, note)
		}
	}
	return nil
}

// warnOfExports is for exported versions. Moving over gives each a new ARN, as new code does.
func warnOfExports(e *adopt.Editor, stack string, root *template.Node, converted []versions.Version) {
	exported := exportsOf(root)
	for _, v := range converted {
		if exported.RefersTo(v.LogicalID) {
			e.Note("%s: The version of %s is exported, and an export can't change while another stack uses it. If one does, add --keep-used.", stack, v.Function)
		}
	}
}

// exportsOf lists the outputs and the export writers through which other stacks can hold on to a value.
func exportsOf(root *template.Node) *template.Node {
	exports := template.NewList()
	for _, output := range root.Get("Outputs").All() {
		if output.Get("Export") != nil {
			exports.Items = append(exports.Items, output)
		}
	}
	for _, resource := range root.Get("Resources").All() {
		if resource.Get("Type").Str() == catalogue.ExportWriterType {
			exports.Items = append(exports.Items, resource)
		}
	}
	return exports
}

func (o Options) provide(e *adopt.Editor, s *assembly.Stack, t assembly.Placed, converted []versions.Version) error {
	removeProvider(t.Root)
	if o.ProviderStack != "" {
		return nil
	}
	if pipeline := pipelineOf(e.Assembly, s); pipeline != nil {
		return fmt.Errorf("%s can't get a version provider of its own: the CDK Pipeline in %s deploys it, and publishes only the assets that the app made; %s",
			s.Path, pipeline.Path, useProviderStack)
	}
	err := addProvider(t.Root, converted)
	if err != nil {
		return fmt.Errorf("%s can't get a version provider of its own: %w; %s", s.Path+t.Path, err, useProviderStack)
	}
	return e.Install(s, t, providerID, catalogue.VersionPublisher)
}

// pipelineOf returns the stack whose pipeline deploys s, or nil.
func pipelineOf(a *assembly.Assembly, s *assembly.Stack) *assembly.Stack {
	for _, other := range a.Stacks {
		for _, pipeline := range resourcesOfType(other, "AWS::CodePipeline::Pipeline") {
			// A TemplatePath is the artifact's name, "::", and the template's path within it.
			if pipeline.Contains(func(n *template.Node) bool {
				return strings.HasSuffix(n.Get("TemplatePath").Str(), "::"+s.Template.Name)
			}) {
				return other
			}
		}
	}
	return nil
}

func resourcesOfType(s *assembly.Stack, kind string) []*template.Node {
	var found []*template.Node
	for _, t := range s.Templates() {
		for _, resource := range t.Root.Get("Resources").All() {
			if resource.Get("Type").Str() == kind {
				found = append(found, resource)
			}
		}
	}
	return found
}

var versionARN = regexp.MustCompile(`:function:[\w.-]+:\d+\b`)

// SparePinned is the pass that runs after --keep-used. An export that the app has
// dropped may be kept as a version's ARN, which pruning can't see. The ARN doesn't
// say which resource published it, so that template prunes nothing until the export is gone.
func SparePinned(e *adopt.Editor) error {
	for _, s := range e.Assembly.Stacks {
		for _, t := range s.Templates() {
			// An output counts even without an Export, since Fn::GetStackOutput can read it.
			if !versionARN.Match(template.NewList(t.Root.Get("Outputs"), exportsOf(t.Root)).JSON()) {
				continue
			}
			for logicalID, resource := range t.Root.Get("Resources").All() {
				if properties := resource.Get("Properties"); versions.IsConverted(t.Root, logicalID) && properties.Get("KeepVersions") != nil {
					properties.Delete("KeepVersions")
					e.Note("%s: %s prunes nothing for now, because an export holds the ARN of a version.", s.Path+t.Path, logicalID)
				}
			}
		}
	}
	return nil
}
