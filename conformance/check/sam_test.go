//go:build conformance

package check_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/templatefile"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
)

func samples(t *testing.T) map[string]*template.Node {
	files, err := filepath.Glob("testdata/sam/*.yaml")
	must(t, err)
	all := map[string]*template.Node{}
	for _, file := range files {
		all[filepath.Base(file)], err = templatefile.Load(file)
		must(t, err)
	}
	return all
}

func TestTheSamplesUseEveryPropertyOfEverySAMType(t *testing.T) {
	// SAM fills this one in itself, from the application repository.
	used := map[string]bool{"AWS::Serverless::Application.TemplateUrl": true}
	for _, root := range samples(t) {
		for _, resource := range root.Get("Resources").All() {
			for key := range resource.Get("Properties").All() {
				used[resource.Get("Type").Str()+"."+key] = true
			}
		}
	}
	for name, kind := range startTranslator(t).types {
		for _, key := range kind.Properties {
			if !used[name+"."+key] {
				t.Errorf("no sample has %s.%s", name, key)
			}
		}
	}
}

// TestEditsOfSAMTemplates changes, removes and adds each value of each sample, in its place
// and under Globals, and looks at the id of every resource that SAM makes of it.
func TestEditsOfSAMTemplates(t *testing.T) {
	sam, cdk := startTranslator(t), startDiffer(t)
	all := samples(t)
	for name, root := range maps.Clone(all) {
		if moved := sam.withGlobals(root); moved != nil {
			all[name+" with Globals"] = moved
		}
	}
	var total samTally
	tried := 0
	for _, name := range slices.Sorted(maps.Keys(all)) {
		t.Run(name, func(t *testing.T) {
			original := sam.withAnOutputForEachResource(t, all[name])
			translated, err := sam.translate(t, original)
			must(t, err)
			for what, fate := range foreseen(t, original, original) {
				if fate != forecast.Unchanged {
					t.Errorf("with no edit, %s is %s", what, fateNames[fate])
				}
			}
			for _, e := range editsOf(original) {
				edited, err := sam.translate(t, e.root)
				if err != nil {
					continue
				}
				tried += 2
				total.compare(t, e.name, foreseen(t, original, e.root), translated, edited, cdk)
				total.compare(t, "undoing "+e.name, foreseen(t, e.root, original), edited, translated, cdk)
			}
		})
	}
	t.Logf("%d edits, %+v", tried, total)
	// Doubting everything would pass the rest of this test.
	if total.mapped.changes < 200 || total.mapped.needlessDoubts*20 > total.mapped.answers {
		t.Errorf("too few changes, or too many doubts: %+v", total)
	}
}

// samTally keeps apart the resources that check maps, from those of which it only knows what they come from.
type samTally struct{ mapped, others tally }

var mappedOutput = regexp.MustCompile(`(Version|Alias|Stage)$|^IdOf(Fn|All|Inline|Image|Libs|Api|Rest|Http|Flow|Graph|Table|Fleet|Part)(Role|Url)?$`)

func (c *samTally) compare(t *testing.T, edit string, got map[string]forecast.Fate, before, after *template.Node, cdk differ) {
	t.Helper()
	fates := cdk.fates(t, before, after)
	for key, output := range before.Get("Outputs").All() {
		old, next := output.Get("Value", "Ref").Str(), after.Get("Outputs", key, "Value", "Ref").Str()
		// CloudFormation refuses a template whose output names nothing.
		if before.Get("Resources", old) == nil || after.Get("Resources", next) == nil {
			continue
		}
		want := fates[old]
		if old != next {
			want = forecast.Changed
		}
		if surerThanCDK(edit, key) {
			want = forecast.Changed
		}
		counted := &c.others
		if mappedOutput.MatchString(key) {
			counted = &c.mapped
		}
		counted.add(t, fmt.Sprintf("%s: %s", edit, key), got[key], want)
	}
}

// surerThanCDK has the changes that CDK's diff doesn't see. Editing the definition of
// a key attribute replaces a table, and an alias's ARN starts with its state machine's.
func surerThanCDK(edit, output string) bool {
	return output == "IdOfTable" && strings.HasSuffix(edit, "PrimaryKey.Type") ||
		output == "IdOfFlowAliaslive" && (strings.HasSuffix(edit, "Flow.Name") || strings.HasSuffix(edit, "Flow.Type"))
}

// withGlobals moves all that it can of a sample's first resource to Globals. It returns nil if that would reach others too.
func (s *translator) withGlobals(root *template.Node) *template.Node {
	root = root.Clone()
	resources := root.Get("Resources").Fields
	kind, properties := resources[0].Value.Get("Type").Str(), resources[0].Value.Get("Properties")
	if slices.ContainsFunc(resources[1:], func(f template.Field) bool { return f.Value.Get("Type").Str() == kind }) {
		return nil
	}
	for _, key := range s.types[kind].Globals {
		if value := properties.Get(key); value != nil {
			root.Ensure("Globals", strings.TrimPrefix(kind, "AWS::Serverless::")).Set(key, value)
			properties.Delete(key)
		}
	}
	if root.Get("Globals") == nil {
		return nil
	}
	return root
}

// A template can name a resource whose logical id ends in a hash only by a shorthand, which the samples do.
var endsInHash = regexp.MustCompile(`[0-9a-f]{10}(Stage)?$`)

func (s *translator) withAnOutputForEachResource(t *testing.T, root *template.Node) *template.Node {
	translated, err := s.translate(t, root)
	must(t, err)
	root = root.Clone()
	for _, f := range slices.Concat(root.Get("Resources").Fields, translated.Get("Resources").Fields) {
		if !endsInHash.MatchString(f.Key) {
			root.Ensure("Outputs").Set("IdOf"+f.Key, outputOf(f.Key))
		}
	}
	return root
}

type edit struct {
	name string
	root *template.Node
}

// otherChoices has a second value for the words that SAM checks.
var otherChoices = map[string]string{
	"String": "Number", "Delete": "Retain", "arm64": "x86_64", "NONE": "AWS_IAM", "PublishedVersions": "None", "Active": "PassThrough",
	"REGIONAL": "EDGE", "PER_API": "SHARED", "Read": "Write", "GLOBAL": "PRIVATE", "ENABLED": "DISABLED", "get": "post", "true": "false", "false": "true",
}

// editsOf changes each scalar and removes each key, one at a time. Under Globals, if there are any, or else under Resources.
func editsOf(original *template.Node) (edits []edit) {
	root := original.Clone()
	var visit func(path string, n *template.Node)
	visit = func(path string, n *template.Node) {
		if _, _, isCall := n.Intrinsic(); isCall {
			return
		}
		if was := n.Text; n.IsScalar() {
			if n.Text = otherChoices[was]; n.Text == "" {
				n.Text = was + "1"
			}
			edits = append(edits, edit{"changing " + path, root.Clone()})
			n.Text = was
		}
		for _, item := range n.Items {
			visit(path, item)
		}
		fields := n.Fields
		for i, f := range fields {
			n.Fields = slices.Delete(slices.Clone(fields), i, i+1)
			edits = append(edits, edit{"removing " + path + "." + f.Key, root.Clone()})
			n.Fields = fields
			visit(path+"."+f.Key, f.Value)
		}
	}
	if globals := root.Get("Globals"); globals != nil {
		visit("Globals", globals)
		return edits
	}
	for logicalID, resource := range root.Get("Resources").All() {
		visit(logicalID, resource.Get("Properties"))
	}
	return edits
}
