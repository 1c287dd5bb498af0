package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/cli/check"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// numbered joins n copies of a format, each with its number.
func numbered(n int, format string) string {
	var entries []string
	for i := range n {
		entries = append(entries, fmt.Sprintf(format, i))
	}
	return strings.Join(entries, ", ")
}

func TestReaderLimits(t *testing.T) {
	unknown := func(n int) files { return files{"consumer.yaml": reader(numbered(n, "Name%02[1]d: /%[1]d"))} }
	references := func(n int) files {
		return files{"consumer.yaml": reader("X: /x") + resource("Many", "Custom::Mine", numbered(n, "P%[1]d: '{{resolve:ssm:/%[1]d}}'"))}
	}
	deployed := files{"consumer.yaml": empty}
	tell(t, map[string]story{
		"few values":      {deployed: deployed, changes: unknown(25), outcome: safe},
		"many values":     {deployed: deployed, changes: unknown(36), outcome: warned, says: "near the limit of 4096 bytes"},
		"likely too many": {deployed: deployed, changes: unknown(50), outcome: unsure, says: "probably past"},
		"left alone":      {deployed: unknown(80), outcome: warned, says: "may be past the limit"},
		"surely too many": {deployed: deployed, changes: unknown(400), outcome: stuck, says: "is past the limit of 4096 bytes"},
		"47 references":   {deployed: deployed, changes: references(47), outcome: safe},
		"60 references":   {deployed: deployed, changes: references(60), outcome: warned, says: "near the limit of 60"},
		"61 references":   {deployed: deployed, changes: references(61), outcome: stuck, says: "61 dynamic references"},
	})
}

func TestWriterLimits(t *testing.T) {
	deployed := files{"producer.yaml": empty}
	exporting := func(n int) files { return files{"producer.yaml": writer(numbered(n, "/%d: v"))} }
	misspelt := files{"producer.yaml": strings.Replace(writer("/x: v"), "exports:", "onInUse: Ignore, exports:", 1)}
	tell(t, map[string]story{
		"2000 exports": {deployed: deployed, changes: exporting(2000), outcome: safe},
		"2001 exports": {deployed: deployed, changes: exporting(2001), outcome: stuck, says: "at most 2000"},
		"bad onInUse":  {deployed: deployed, changes: misspelt, outcome: stuck, says: "Fail or Warn"},
	})
}

func TestTheSizeLimitIsTheReadersOwn(t *testing.T) {
	app := func(size int) files {
		return files{"producer.yaml": writer("/x: " + strings.Repeat("v", size)), "consumer.yaml": reader("X: /x")}
	}
	fits := 3700
	for ; fits < 4096; fits++ {
		next := app(fits + 1).load(t)
		if r, err := check.Against(next, next, check.Options{Region: testbed.West}); err != nil || r.NoOrder {
			break
		}
	}
	for size, accepted := range map[int]bool{fits: true, fits + 1: false} {
		testbed.Run(t, awssim.Options{}, func(b *testbed.Bed) {
			b.ExpectSuccess(b.Stack("producer", testbed.West).TryTemplate([]byte(app(size)["producer.yaml"])))
			if outcome := b.Stack("consumer", testbed.West).TryTemplate([]byte(app(size)["consumer.yaml"])); testbed.Succeeded(outcome) != accepted {
				t.Errorf("check draws the line after %d bytes, and %d bytes end in %s %s", fits, size, outcome.Status, outcome.Failures())
			}
		})
	}
}

func TestTriggers(t *testing.T) {
	app := func(code, trigger string) files {
		return files{"app.yaml": "Parameters: {Level: {Type: String, Default: a}, Token: {Type: String, NoEcho: true}, Commit: {Type: String}}\n" + empty +
			resource("Fn", "AWS::Lambda::Function", "Code: {S3Key: "+code+"}, Tags: [!Ref Commit], Layers: [!ImportValue layer], "+
				"Environment: {Variables: {A: !Sub '${Level} ${AWS::Region}', B: !Ref Token, C: !GetAtt Topic.TopicArn}}") +
			resource("Version", "Custom::LambdaVersion", "FunctionName: !Ref Fn, Trigger: ["+trigger+"]")}
	}
	const all = "!Ref Level, !ImportValue layer, !Sub '${Topic.TopicArn}'"
	tell(t, map[string]story{
		"complete":                  {deployed: app("a", all), outcome: safe},
		"without any":               {deployed: app("a", "!Ref Topic"), outcome: warned, says: "misses inputs of Fn [version-trigger]\n    Fn::ImportValue \"layer\"\n    Level\n    Topic.TopicArn\n  When"},
		"a constant pins it":        {deployed: app("a", "v1"), changes: app("b", "v1"), outcome: safe, says: "pinned on purpose"},
		"new code, the same text":   {deployed: app("a", all), changes: app("b", all), outcome: warned, says: "Fn changes and the Trigger of Version doesn't"},
		"new code, new fingerprint": {deployed: app("a", all+", a"), changes: app("b", all+", b"), outcome: safe},
		"new code, with a commit":   {deployed: app("a", all+", !Ref Commit"), changes: app("b", all+", !Ref Commit"), outcome: safe},
	})
}
