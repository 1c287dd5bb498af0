package check_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
)

// files maps file names to their text.
type files map[string]string

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func load(t fataler, dir string) *assembly.Assembly {
	t.Helper()
	a, err := assembly.Load(dir)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return a
}

func (f files) write(dir string) (err error) {
	for name, text := range f {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
	}
	return err
}

func (f files) load(t *testing.T) *assembly.Assembly {
	t.Helper()
	dir := t.TempDir()
	if err := f.write(dir); err != nil {
		t.Fatal(err)
	}
	return load(t, dir)
}

func fixture(t fataler, name string) *assembly.Assembly {
	t.Helper()
	return load(t, filepath.Join("..", "..", "..", "testdata", "cdk", name))
}

// The outcomes that a test can expect.
const (
	safe    = "safe"
	warned  = "warned"
	unsure  = "unsure"
	reorder = "reorder"
	stuck   = "stuck"
)

func outcomeOf(r *report.Report) string {
	switch {
	case r.NoOrder:
		return stuck
	case r.Severity() == report.Problem:
		return reorder
	case r.Severity() == report.Unsure:
		return unsure
	case r.Severity() == report.Warning:
		return warned
	default:
		return safe
	}
}

func expect(t *testing.T, r *report.Report, err error, outcome string, fragments ...string) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	text := r.Text(false)
	if got := outcomeOf(r); got != outcome {
		t.Errorf("the outcome is %q, want %q:\n%s", got, outcome, text)
	}
	for _, unwanted := range []string{"delete-stack", `"strong"`, `"both"`} {
		if strings.Contains(text, unwanted) {
			t.Errorf("%s is advised in:\n%s", unwanted, text)
		}
	}
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			t.Errorf("%q is missing from:\n%s", fragment, text)
		}
	}
}

func TestSynthesizedApps(t *testing.T) {
	for _, test := range []struct{ deployed, next, outcome, says string }{
		{"exports-two", "exports-two", safe, "0 of 2 stacks"},
		{"exports-two-2.94", "exports-two", safe, ""},
		{"exports-none", "exports-two", safe, ""},
		{"exports-one", "exports-two", safe, ""},
		{"exports-two", "exports-one", reorder, "Queue26CB7866FArn7A139025 in us-west-2"},
		{"exports-two", "exports-none", reorder, "CDK's own writer would delete them"},
		{"exports-two", "strength-both", safe, ""},
		{"strength-both", "strength-weak", safe, ""},
		{"exports-two", "strength-weak", stuck, `Fix: Synthesize with "cfnh adopt --keep-used"`},
		{"cert-original", "cert-new-id", stuck, "cfnh adopt --keep-used"},
		{"cert-original", "cert-same-id", stuck, "changes exports held by site-stack (eu-west-2)"},
		{"dynamodb-same-region", "dynamodb-other-region", stuck, "which keeps the export for it"},
		{"dynamodb-other-region", "dynamodb-same-region", stuck, "lambda-stack (eu-central-1) is still deployed"},
		{"dynamodb-same-region", "dynamodb-other-region-pinned", safe, ""},
		{"exports-none", "list-value", stuck, "must be a single value, not a list"},
		{"nested-consumer", "nested-consumer", safe, ""},
		{"stage", "stage", safe, ""},
	} {
		t.Run(test.deployed+" to "+test.next, func(t *testing.T) {
			r, err := check.Against(fixture(t, test.next), fixture(t, test.deployed), check.Options{})
			expect(t, r, err, test.outcome, test.says)
		})
	}
}

func TestOnlyTheBlockingExportIsNamed(t *testing.T) {
	r, err := check.Against(fixture(t, "exports-one"), fixture(t, "exports-two"), check.Options{})
	expect(t, r, err, reorder)
	if want := []string{"/cdk/exports/consumer/produceruseast1FnGetAttQueue26CB7866FArn7A139025 in us-west-2"}; !cmp.Equal(r.Entries()[0].Subjects, want) {
		t.Errorf("the subjects are %q, want %q", r.Entries()[0].Subjects, want)
	}
	if diff := cmp.Diff([]string{"cdk deploy --exclusively consumer", "cdk deploy --exclusively producer"}, r.Commands); diff != "" {
		t.Error(diff)
	}
}

// manifest declares the stacks a, b and c, in us-east-1, with the given dependencies.
func manifest(needs map[string]string) string {
	var artifacts []string
	for _, id := range []string{"a", "b", "c"} {
		artifacts = append(artifacts, `"`+id+`":{"type":"aws:cloudformation:stack","environment":"aws://unknown-account/us-east-1",`+
			`"displayName":"Jo's app/`+id+`","properties":{"templateFile":"`+id+`.yaml"},"dependencies":[`+needs[id]+`]}`)
	}
	return `{"version":"1","artifacts":{` + strings.Join(artifacts, ",") + `}}`
}

func TestTheAppsOwnDependencies(t *testing.T) {
	deployed := files{"manifest.json": manifest(nil), "a.yaml": writer("/x: one"), "b.yaml": empty, "c.yaml": reader("X: /x")}
	for name, test := range map[string]struct {
		needs          map[string]string
		outcome, order string
	}{
		"none leave the order to chance":    {nil, reorder, "bca"},
		"put the consumer first":            {map[string]string{"a": `"c"`}, safe, ""},
		"put the consumer first indirectly": {map[string]string{"a": `"b"`, "b": `"c"`}, safe, ""},
		"are kept where they can be":        {map[string]string{"b": `"a"`, "c": `"a"`}, reorder, "cab"},
		"give way where they must":          {map[string]string{"b": `"a"`, "c": `"b"`}, reorder, "cab"},
	} {
		t.Run(name, func(t *testing.T) {
			next := files{"manifest.json": manifest(test.needs), "a.yaml": writer(""), "b.yaml": empty + "Description: new", "c.yaml": empty}
			r, err := check.Against(next.load(t), deployed.load(t), check.Options{})
			expect(t, r, err, test.outcome)
			var want []string
			for _, id := range test.order {
				want = append(want, `cdk deploy --exclusively 'Jo'\''s app/`+string(id)+`'`)
			}
			if diff := cmp.Diff(want, r.Commands); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestANewImportNeedsADependency(t *testing.T) {
	deployed := files{"manifest.json": manifest(nil), "a.yaml": empty, "b.yaml": empty, "c.yaml": empty}
	for needs, outcome := range map[string]string{"": unsure, `"c"`: safe} {
		next := files{"manifest.json": manifest(map[string]string{"a": needs}), "a.yaml": reader("X: /x"), "b.yaml": empty, "c.yaml": writer("/x: one")}
		r, err := check.Against(next.load(t), deployed.load(t), check.Options{})
		expect(t, r, err, outcome)
	}
}

func TestAnAppThatGainsARegionIsStillTheSameApp(t *testing.T) {
	deployed := files{"a.yaml": writer("/x: one"), "b.yaml": empty, "c.yaml": reader("X: /x")}
	next := files{"manifest.json": manifest(nil), "a.yaml": writer(""), "b.yaml": empty, "c.yaml": empty}
	deployed["manifest.json"] = strings.ReplaceAll(manifest(nil), "us-east-1", "unknown-region")
	r, err := check.Against(next.load(t), deployed.load(t), check.Options{})
	expect(t, r, err, reorder)
}

func TestMistakenOptionsAreErrors(t *testing.T) {
	app := files{"a.yaml": empty, "b.yaml": empty}
	for says, options := range map[string]check.Options{
		`no template has a parameter called "Typo"`: {Parameters: map[string]string{"Typo": "1"}},
		`--stack names "typo"`:                      {Stacks: placed{"typo": {Name: "x"}}},
		"are both the stack b":                      {Stacks: placed{"a": {Name: "b"}}},
	} {
		if _, err := check.Against(app.load(t), app.load(t), options); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("the error is %v, want %q", err, says)
		}
	}
}
