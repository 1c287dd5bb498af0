package check_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/cli/check"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

const weakImport = "{Fn::GetStackOutput: {StackName: producer, OutputName: Out}}"

// sharing returns a template whose output is a topic with that name.
func sharing(name string, more ...string) string {
	return empty + "  Alerts:\n    Type: AWS::SNS::Topic\n    Properties: {TopicName: " + name + "}\n" + strings.Join(more, "") + "Outputs: {Out: {Value: !Ref Alerts}}\n"
}

func using(value string) string {
	return empty + resource("Use", "AWS::SSM::Parameter", "Name: /use, Type: String, Value: "+value)
}

func TestAWeakReferenceWhoseResourceIsDeleted(t *testing.T) {
	const fix, another = `Deploy the templates that "cfnh adopt --keep-used src --output build" writes`, "  Another: {Type: AWS::SNS::Topic}\n"
	app, options := files{"producer.yaml": sharing("a"), "consumer.yaml": using(weakImport)}, check.Options{Paths: []string{"src"}}
	version := func(code, more string) files {
		return files{"consumer.yaml": using(weakImport), "producer.yaml": version("FunctionName: !Ref Fn, Description: "+code+more) +
			resource("Fn", "AWS::Lambda::Function", "") + "Outputs: {Out: {Value: !Ref Mine}}"}
	}
	tell(t, map[string]story{
		"under an idle reader":         {app, files{"producer.yaml": sharing("b")}, options, stuck, fix},
		"under one that may roll back": {app, files{"producer.yaml": sharing("b"), "consumer.yaml": using(weakImport) + another}, options, stuck, "would be deleted while in use"},
		"under one that has left":      {app, files{"producer.yaml": sharing("b"), "consumer.yaml": ""}, options, stuck, "isn't among these templates. " + fix},
		"with its reference":           {app, files{"producer.yaml": empty, "consumer.yaml": empty}, options, reorder, fix},
		"unless it is retained":        {app, files{"producer.yaml": sharing("b", "    UpdateReplacePolicy: Retain\n")}, options, warned, "isn't redeployed"},
		"nobody reads it":              {files{"producer.yaml": sharing("a")}, files{"producer.yaml": sharing("b")}, options, safe, ""},
		"an output that is still read": {
			app, files{"producer.yaml": strings.Replace(sharing("a"), "Out:", "New:", 1), "consumer.yaml": using(weakImport) + another}, options, stuck, "fails when it can't read them",
		},
		"our versions stay":     {version("a", ""), version("b", ""), options, warned, "isn't redeployed"},
		"unless they're pruned": {version("a", ", KeepVersions: 1"), version("b", ", KeepVersions: 1"), options, unsure, "may be deleted"},
	})
}

func TestAWeakReferenceBetweenAccounts(t *testing.T) {
	app := func(producer string) files {
		var artifacts []string
		for name, account := range map[string]string{"producer": awssim.Account, "consumer": otherAccount} {
			artifacts = append(artifacts, fmt.Sprintf(`%q: {"type": "aws:cloudformation:stack", "environment": "aws://%s/us-east-1", "properties": {"templateFile": "%[1]s.yaml"}}`, name, account))
		}
		return files{
			"manifest.json": `{"version": "1", "artifacts": {` + strings.Join(artifacts, ",") + `}}`, "producer.yaml": producer,
			"consumer.yaml": using(strings.Replace(weakImport, "Out}", "Out, RoleArn: 'arn:aws:iam::"+awssim.Account+":role/read'}", 1)),
		}
	}
	unordered := app(sharing("b", "    UpdateReplacePolicy: Retain\n"))
	unordered["consumer.yaml"] += queue("")
	tell(t, map[string]story{
		"is replaced":           {deployed: app(sharing("a")), changes: app(sharing("b")), outcome: stuck, says: `Fix: Synthesize with "cfnh adopt --keep-used"`},
		"may be read too early": {deployed: app(sharing("a")), changes: unordered, outcome: warned, says: "Nothing makes that stack wait"},
	})
}

func TestReadersOutsideTheTemplates(t *testing.T) {
	const remembers = `Metadata: {"cfnh:kept": {version: 2, readers: [{stack: shop, region: eu-west-1, outputs: [Out]}]}}` + "\n"
	replaced := files{"producer.yaml": sharing("b")}.load(t)
	for name, test := range map[string]struct {
		record, region string
		denied         bool
		outcome, says  string
	}{
		"one in the region is found":      {"", testbed.East, false, stuck, "read by shop (us-east-1)"},
		"one elsewhere is remembered":     {remembers, testbed.EU, false, stuck, "read by shop (eu-west-1)"},
		"one that can't be read still is": {remembers, testbed.EU, true, stuck, "taken to be a reader"},
		"a search that fails is not safe": {"", testbed.East, true, warned, "[readers-not-searched]"},
	} {
		t.Run(name, func(t *testing.T) {
			testbed.Run(t, awssim.Options{}, func(b *testbed.Bed) {
				deploy(b, "producer", testbed.East, test.record+sharing("a"))
				deploy(b, "shop", test.region, using(strings.Replace(weakImport, "Out}", "Out, Region: us-east-1}", 1)))
				templates := 0
				b.Inject(func(call awssim.Call) awssim.Fault {
					if call.Action == "GetTemplate" {
						if templates++; test.denied && templates > 1 {
							return awssim.Deny
						}
					}
					return awssim.NoFault
				})
				r, err := live(b, replaced, check.Options{})
				expect(t, r, err, test.outcome, test.says)
			})
		})
	}
}

func TestAWeakReaderThatIsBehind(t *testing.T) {
	const retained, behind = "    UpdateReplacePolicy: Retain\n", "consumer (us-east-1) is behind outputs that it reads [consumer-behind]\n    producer/Out in us-east-1 is now "
	tagged := strings.Replace(sharing("a"), "TopicName: a", "TopicName: a, DisplayName: new", 1)
	testbed.Run(t, awssim.Options{}, func(b *testbed.Bed) {
		// The advice has to work even if an update reads only the references that are new.
		b.Driver.OnlyNewOutputsAreRead = true
		later := func(name, text string) stackdriver.Outcome {
			time.Sleep(time.Minute)
			return deploy(b, name, testbed.East, text)
		}
		expectLive := func(next files, outcome string, says ...string) {
			t.Helper()
			r, err := live(b, next.load(t), check.Options{})
			expect(t, r, err, outcome, says...)
		}
		later("producer", sharing("a"))
		later("consumer", using(weakImport))
		later("producer", tagged)
		expectLive(files{"producer.yaml": tagged, "consumer.yaml": using(weakImport)}, safe)

		current := later("producer", sharing("b", retained)).PhysicalIDs["Alerts"]
		both := files{"producer.yaml": sharing("b", retained), "consumer.yaml": using(weakImport)}
		expectLive(both, warned, behind+current, "written in place of the references")
		expectLive(files{"consumer.yaml": using(weakImport)}, warned, behind+current)
		expectLive(files{"producer.yaml": sharing("b", retained), "consumer.yaml": using(current)}, safe)

		later("consumer", using(current))
		later("consumer", using(weakImport))
		if values := b.Parameter(testbed.East, "/use").Values; values[len(values)-1] != current {
			t.Errorf("after the advice, the consumer has %q, want %q", values, current)
		}
		expectLive(both, safe)

		b.Break(awssim.Deny, "ListStackResources")
		expectLive(both, safe, "No problem found in what could be seen", "[not-looked-up]", "cloudformation:ListStackResources")
	})
}
