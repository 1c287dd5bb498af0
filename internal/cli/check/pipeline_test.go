package check_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cfnhandlers/cfnhandlers/internal/cli/check"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
)

func TestOnlySomeStacks(t *testing.T) {
	for _, test := range []struct{ deployed, next, only, outcome, says string }{
		{"exports-one", "exports-two", "consumer", reorder, "which this deploy leaves out"},
		{"exports-one", "exports-two", "consumer", reorder, "--exclusively producer\n  cdk deploy --exclusively consumer"},
		{"exports-one", "exports-two", "producer", safe, "1 of 1 stack"},
		{"exports-one", "exports-two", "consumer prod*", safe, "2 of 2 stacks"},
		{"exports-two", "exports-one", "consumer", safe, ""},
		{"exports-two", "exports-one", "producer", reorder, "held by consumer"},
	} {
		t.Run(test.next+" "+test.only, func(t *testing.T) {
			r, err := check.Against(fixture(t, test.next), fixture(t, test.deployed), check.Options{Only: strings.Fields(test.only)})
			expect(t, r, err, test.outcome, test.says)
		})
	}
	if _, err := check.Against(fixture(t, "stage"), fixture(t, "stage"), check.Options{Only: []string{"typo"}}); err == nil {
		t.Error("a stack that doesn't exist was accepted")
	}
}

func TestAParameterForOneStack(t *testing.T) {
	producer := func(name string) string {
		return "Parameters: {Value: {Type: String, Default: a}}\n" + writer(name+": !Ref Value")
	}
	app := files{"held.yaml": producer("/x"), "free.yaml": producer("/y"), "consumer.yaml": reader("X: /x")}
	tell(t, map[string]story{
		"that isn't held":      {deployed: app, options: check.Options{Parameters: map[string]string{"free:Value": "b"}}, outcome: safe, says: "1 of 3"},
		"that is":              {deployed: app, options: check.Options{Parameters: map[string]string{"held:Value": "b"}}, outcome: stuck},
		"over the one for all": {deployed: app, options: check.Options{Parameters: map[string]string{"Value": "b", "held:Value": "a"}}, outcome: safe},
	})
}

func TestIgnoringFindings(t *testing.T) {
	ignoring := func(code report.Code, stack, outcome, says string) story {
		return story{
			deployed: files{"producer.yaml": writer("/x: one"), "consumer.yaml": reader("X: /x")}, changes: files{"producer.yaml": writer("/x: two")},
			options: check.Options{Ignore: []check.Exception{{Code: code, Stack: stack}}}, outcome: outcome, says: says,
		}
	}
	tell(t, map[string]story{
		"everywhere":       ignoring("held-export-changed", "", safe, "1 finding ignored"),
		"in its stack":     ignoring("held-export-changed", "producer", safe, "Nothing else found"),
		"in another stack": ignoring("held-export-changed", "consumer", stuck, ""),
		"of another kind":  ignoring("held-export-removed", "", stuck, ""),
	})
}

func TestOneStageIsFinishedBeforeTheNext(t *testing.T) {
	app := func(producer, consumer string) files {
		all := files{}
		var stages []string
		for _, stage := range []string{"Test", "Prod"} {
			stages = append(stages, `"`+stage+`":{"type":"cdk:cloud-assembly","properties":{"directoryName":"`+stage+`"}}`)
			declared := strings.NewReplacer("Jo's app", stage, "us-east-1", map[string]string{"Test": "us-west-2", "Prod": "eu-west-1"}[stage])
			maps.Copy(all, files{
				stage + "/manifest.json": declared.Replace(manifest(map[string]string{"b": `"a"`, "c": `"b"`})),
				stage + "/a.yaml":        producer, stage + "/b.yaml": consumer, stage + "/c.yaml": consumer,
			})
		}
		all["manifest.json"] = `{"version":"1","artifacts":{` + strings.Join(stages, ",") + `}}`
		return all
	}
	r, err := check.Against(app(writer(""), empty).load(t), app(writer("/x: one"), reader("X: /x")).load(t), check.Options{})
	expect(t, r, err, reorder)
	got := strings.ReplaceAll(strings.Join(r.Commands, ""), "cdk deploy --exclusively", "")
	if diff := cmp.Diff(" Test/b Test/c Test/a Prod/b Prod/c Prod/a", got); diff != "" {
		t.Error(diff)
	}
}

func TestAPrintedCommandSaysWhenItsTemplateNeedsPackaging(t *testing.T) {
	for extra, needsPackaging := range map[string]bool{
		resource("Fn", "AWS::Serverless::Function", "CodeUri: src/"):            true,
		resource("Fn", "AWS::Serverless::Function", "CodeUri: s3://bucket/key"): false,
		nested("part.nested.yaml", ""):                                          true,
	} {
		deployed := files{"producer.yaml": writer("/x: one"), "consumer.yaml": reader("X: /x")}
		next := files{"producer.yaml": writer(""), "consumer.yaml": empty + extra, "part.nested.yaml": empty}
		r, err := check.Against(next.load(t), deployed.load(t), check.Options{})
		expect(t, r, err, reorder)
		if len(r.Commands) != 2 || strings.Contains(r.Commands[0], "# package the template first") != needsPackaging {
			t.Errorf("with %s the commands are %q", extra, r.Commands)
		}
	}
}

func TestAdviceForACDKAppNeverEditsATemplate(t *testing.T) {
	apps := [][]string{
		{"exports-none", "exports-one", "exports-two", "strength-both", "strength-weak", "nested-consumer"},
		{"cert-original", "cert-new-id", "cert-same-id"},
		{"dynamodb-same-region", "dynamodb-other-region", "dynamodb-other-region-pinned"},
	}
	refusals := 0
	for _, versions := range apps {
		for _, deployed := range versions {
			for _, next := range versions {
				r, err := check.Against(fixture(t, next), fixture(t, deployed), check.Options{})
				if err != nil {
					t.Fatal(err)
				}
				for _, e := range r.Entries() {
					if e.Severity < report.Unsure {
						continue
					}
					if refusals++; !strings.Contains(e.Fix, "cfnh adopt") || strings.Contains(e.Fix, "reader") {
						t.Errorf("from %s to %s, the advice on %s is %q", deployed, next, e.Code, e.Fix)
					}
				}
			}
		}
	}
	if refusals < 10 {
		t.Errorf("only %d refusals were seen", refusals)
	}
}

func TestTheManualHasEveryRule(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/check.md")
	if err != nil {
		t.Fatal(err)
	}
	var want []string
	for _, rule := range check.Rules {
		want = append(want, fmt.Sprintf("| `%s` | %s | %s |", rule.Code, rule.Severity, rule.Doc))
	}
	_, table, _ := strings.Cut(string(manual), "| Code | At most | When |\n|---|---|---|\n")
	table, _, _ = strings.Cut(table, "\n\n")
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(strings.SplitSeq(table, "\n"))); diff != "" {
		t.Errorf("the table in docs/check.md (+) differs from the rules (-):\n%s", diff)
	}
}
