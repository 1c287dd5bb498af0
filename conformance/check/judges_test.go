//go:build conformance

// These tests set what check foresees of an edit beside what SAM's own translator and CDK's diff library make of it.
package check_test

import (
	"encoding/json"
	"errors"
	"os/exec"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/conformance/internal/tools"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
)

// program answers each line of JSON with another, until the test ends.
type program struct {
	questions *json.Encoder
	answers   *json.Decoder
}

func start(t *testing.T, cmd *exec.Cmd) program {
	t.Helper()
	cmd.Stderr = t.Output()
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	must(t, errors.Join(inErr, outErr, cmd.Start()))
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it
	return program{json.NewEncoder(stdin), json.NewDecoder(stdout)}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// translator is SAM's.
type translator struct {
	program
	types map[string]struct{ Properties, Globals []string }
}

func startTranslator(t *testing.T) *translator {
	cmd := tools.SAMPython(t, "-W", "ignore", "testdata/translate.py")
	cmd.Env = append(cmd.Env, "AWS_DEFAULT_REGION=us-east-1")
	sam := &translator{program: start(t, cmd)}
	must(t, sam.answers.Decode(&sam.types))
	return sam
}

// translate returns what a template becomes, or SAM's refusal.
func (s *translator) translate(t *testing.T, root *template.Node) (*template.Node, error) {
	t.Helper()
	var answer json.RawMessage
	must(t, s.questions.Encode(root))
	must(t, s.answers.Decode(&answer))
	translated, err := template.ParseJSON(answer)
	must(t, err)
	if refusal := translated.Get("Error"); refusal != nil {
		return nil, errors.New(refusal.Text)
	}
	return translated, nil
}

// differ is CDK's.
type differ struct{ program }

func startDiffer(t *testing.T) differ { return differ{start(t, tools.Node(t, "testdata/diff.js"))} }

// fates says what an edit does to the id of each resource. It leaves out those that keep theirs.
func (d differ) fates(t *testing.T, before, after *template.Node) map[string]forecast.Fate {
	t.Helper()
	var impacts map[string]string
	must(t, d.questions.Encode([]*template.Node{before, after}))
	must(t, d.answers.Decode(&impacts))
	fates := map[string]forecast.Fate{}
	for logicalID, impact := range impacts {
		switch impact {
		case "WILL_REPLACE", "WILL_DESTROY", "WILL_ORPHAN":
			fates[logicalID] = forecast.Changed
		case "MAY_REPLACE":
			fates[logicalID] = forecast.MaybeChanged
		}
	}
	return fates
}

// foreseen returns what check says of each output, by its key.
func foreseen(t *testing.T, before, after *template.Node) map[string]forecast.Fate {
	t.Helper()
	app := func(root *template.Node) *assembly.Assembly {
		file := &assembly.File{Name: "app.json", Location: "app.json", Root: root}
		return &assembly.Assembly{Bare: true, Stacks: []*assembly.Stack{{Name: "app", Path: "app", Template: &assembly.Template{File: file}}}}
	}
	analysis, err := forecast.Of(t.Context(), app(after), deployed.InAssembly(app(before)), forecast.Options{Options: deployed.Options{Region: "us-east-1"}})
	must(t, err)
	fates := map[string]forecast.Fate{}
	for _, e := range analysis.Exports {
		if e.Kind == model.Output && e.Before != nil {
			fates[e.Before.OutputKey] = e.Fate
		}
	}
	return fates
}

var fateNames = map[forecast.Fate]string{forecast.Unchanged: "unchanged", forecast.MaybeChanged: "maybe changed", forecast.Changed: "changed"}

// tally counts how check's answers compare with the judges'.
type tally struct{ answers, changes, needlessDoubts int }

// add fails the test on a silent miss, and on a sure alarm that is false.
func (c *tally) add(t *testing.T, what string, got, want forecast.Fate) {
	t.Helper()
	c.answers++
	switch {
	case got == forecast.Unchanged && want != forecast.Unchanged, got == forecast.Changed && want == forecast.Unchanged:
		t.Errorf("%s: check says %s, and the judges say %s", what, fateNames[got], fateNames[want])
	case want != forecast.Unchanged:
		c.changes++
	case got == forecast.MaybeChanged:
		c.needlessDoubts++
	}
}

func outputOf(logicalID string) *template.Node {
	return template.NewMap().Set("Value", template.NewMap().Set("Ref", template.NewString(logicalID)))
}
