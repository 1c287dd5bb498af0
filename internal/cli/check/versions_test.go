package check_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/versionmacro"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

func sample(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// deployWith deploys a template that may list our macro.
func deployWith(b *testbed.Bed, name, text string, parameters map[string]string) {
	b.T.Helper()
	b.Driver.Transforms = map[string]stackdriver.Transform{"cfnhandlers-Versions": func(fragment, _ *template.Node) (*template.Node, error) {
		_, err := versionmacro.Process(fragment, versionmacro.Call{ProviderStack: "cfnhandlers"})
		return fragment, err
	}}
	outcome, err := b.Driver.Deploy(context.Background(), stackdriver.Deployment{Name: name, Region: testbed.East, Template: []byte(text), Parameters: parameters})
	if err != nil {
		b.T.Fatalf("%v", err)
	}
	b.ExpectSuccess(outcome)
}

func TestTheMacrosFailuresAreForeseen(t *testing.T) {
	const macro, serverless = "cfnhandlers-Versions", "AWS::Serverless-2016-10-31"
	deployed, ambiguous := files{"app.yaml": sample(t, "pinned-version-template/v2.yaml")}, sample(t, "pinned-version-template/v3.yaml")
	saying := func(intent string) string {
		return strings.Replace(ambiguous, "    DeletionPolicy", "    Metadata: {cfnhandlers: "+intent+"}\n    DeletionPolicy", 1)
	}
	// The macro adds some hundred bytes, so it takes these just past a limit.
	padded := func(size int) string {
		text := saying("follow") + "Description: x\n"
		bare := len(files{"app.yaml": text}.load(t).Stacks[0].Template.Root.JSON())
		return strings.Replace(text, "Description: x", "Description: "+strings.Repeat("x", size-bare), 1)
	}
	listing := func(transforms ...string) string {
		return "Transform: [" + strings.Join(transforms, ", ") + "]\n" + empty + resource("Link", "AWS::Serverless::Connector", "") +
			resource("Fn", "AWS::Serverless::Function", "CodeUri: s3://code/a.zip, AutoPublishAlias: live")
	}
	const loop = "  Fn::ForEach::Topics: [Name, [A], {'T${Name}': {Type: AWS::SNS::Topic}}]\n"
	stories := map[string]story{}
	for name, test := range map[string]struct{ next, outcome, says string }{
		"an ambiguous version":        {ambiguous, stuck, `"Metadata: {cfnhandlers: stay}"`},
		"one that stays":              {saying("stay"), safe, ""},
		"one that follows":            {saying("follow"), safe, ""},
		"the limit of S3":             {padded(1_000_000), stuck, "past CloudFormation's limit of 1000000"},
		"the limit inline":            {padded(51_200), warned, "--s3-bucket"},
		"listed before SAM":           {listing(macro, serverless), stuck, "list this macro after " + serverless},
		"listed after SAM":            {listing(serverless, macro), safe, ""},
		"listed before the loops":     {listing(serverless, macro, "AWS::LanguageExtensions") + loop, stuck, "has not been expanded"},
		"after somebody else's macro": {strings.Replace(ambiguous, macro, "[Theirs, "+macro+"]", 1), unsure, "[macro-fails]"},
	} {
		stories[name] = story{deployed: deployed, changes: files{"app.yaml": test.next}, outcome: test.outcome, says: test.says}
	}
	stories["listed after the loops"] = story{deployed: files{"app.yaml": listing("AWS::LanguageExtensions", serverless, macro) + loop}, outcome: safe}
	tell(t, stories)
}

func TestAVersionWithNoTriggerIsRefused(t *testing.T) {
	text := sample(t, "no-trigger/v1.yaml")
	app := files{"app.yaml": text}
	tell(t, map[string]story{
		"without one":     {deployed: app, outcome: stuck, says: "Version has no Trigger [trigger-missing]"},
		"with a constant": {deployed: app, changes: files{"app.yaml": strings.Replace(text, "Publisher\n", "Publisher\n      Trigger: stay\n", 1)}, outcome: safe},
	})
	testbed.Run(t, awssim.Options{}, func(b *testbed.Bed) {
		b.ExpectText(b.Stack("app", testbed.East).TryTemplate([]byte(text)).Failures(), "Trigger is missing")
	})
}

func TestWhatIsCalledSafeSurvivesPruning(t *testing.T) {
	for _, name := range []string{"prune-exported/producer.yaml", "prune-by-number/template.yaml"} {
		text := sample(t, name)
		next := files{"app-prod.yaml": text}.load(t)
		testbed.Run(t, awssim.Options{}, func(b *testbed.Bed) {
			deployWith(b, "app-prod", text, map[string]string{"Rev": "1"})
			deploy(b, "consumer", testbed.East, sample(t, "prune-exported/consumer.yaml"))
			for _, rev := range []string{"2", "3", "4"} {
				r, err := live(b, next, check.Options{Parameters: map[string]string{"Rev": rev}})
				expect(t, r, err, safe, "Safe to deploy (1 of 1")
				deployWith(b, "app-prod", text, map[string]string{"Rev": rev})
			}
			if left := b.VersionNumbers(testbed.East, "app-prod-fn"); !slices.Contains(left, 1) || slices.Contains(left, 2) {
				t.Errorf("%s leaves the versions %v, want 1 spared and 2 pruned", name, left)
			}
		})
	}
}

func TestSourceThatIsNotPackaged(t *testing.T) {
	source := sample(t, "unchanged-source/template.yaml")
	packaged := strings.NewReplacer("src/", "s3://bucket/0123", "    Properties:", "    Metadata: {SamResourceId: Fn}\n    Properties:").Replace(source)
	testbed.Run(t, awssim.Options{}, func(b *testbed.Bed) {
		deployWith(b, "app-sv", packaged, nil)
		deploy(b, "consumer", testbed.East, sample(t, "unchanged-source/consumer.yaml"))
		r, err := live(b, files{"app-sv.yaml": source}.load(t), check.Options{})
		expect(t, r, err, warned, "src/, whose code can't be seen", "sam package -t ", "0 of 1 stack would change")
		r, err = live(b, files{"app-sv.yaml": strings.Replace(source, "index.handler", "index.other", 1)}.load(t), check.Options{})
		expect(t, r, err, unsure, "may change native exports imported by consumer", "--output build", "1 of 1 stack would change")
	})
	app := func(globals, function, layer string) files {
		return files{"app.yaml": "Transform: AWS::Serverless-2016-10-31\nGlobals: {Function: {" + globals + "}}\n" + empty +
			resource("Fn", "AWS::Serverless::Function", "AutoPublishAlias: live, "+function) + resource("Libs", "AWS::Serverless::LayerVersion", layer)}
	}
	deployed := app("CodeUri: src/", "CodeUri: s3://bucket/1", "ContentUri: s3://bucket/2")
	tell(t, map[string]story{
		"with code in Globals": {deployed: deployed, changes: app("CodeUri: src/", "", "ContentUri: libs/"), outcome: safe, says: "can't be seen [unpackaged-code]\n    libs/\n    src/\n"},
		"with another change":  {deployed: deployed, changes: app("CodeUri: src/, Timeout: 9", "", "ContentUri: libs/"), outcome: safe, says: "1 of 1 stack"},
	})
}

func TestAFunctionOutsideFunctionNames(t *testing.T) {
	const provider = "Parameters: {FunctionNames: {Type: CommaDelimitedList, Default: 'app-*, orders'}}\n" + empty
	publishing := func(function string) string {
		return strings.Replace(version("FunctionName: !Ref Fn"), "cfnhandlers-", "tools-", 1) + resource("Fn", "AWS::Lambda::Function", function)
	}
	testbed.Run(t, awssim.Options{}, func(b *testbed.Bed) {
		deploy(b, "tools", testbed.East, provider+nativeExport("tools-VersionPublisher", "token"))
		for _, test := range []struct{ stack, function, outcome, says string }{
			{"shop", "FunctionName: orders", safe, ""},
			{"shop", "FunctionName: billing", stuck, "[function-not-allowed]\n    Mine publishes billing\n"},
			{"app", "", safe, ""},
			{"shop", "", stuck, "publishes shop-Fn-"},
			{"shop", "FunctionName: !GetAtt Topic.TopicName", safe, ""},
		} {
			r, err := live(b, files{"new.yaml": publishing(test.function)}.load(t), check.Options{Stacks: placed{"new": {Name: test.stack}}})
			expect(t, r, err, test.outcome, test.says)
		}
	})
}

func TestANewVersionOfAnUnchangedFunction(t *testing.T) {
	app := func(name, more string) string {
		return "Transform: AWS::Serverless-2016-10-31\n" + empty + resource("Fn", "AWS::Serverless::Function",
			"CodeUri: s3://code/a.zip, AutoPublishAlias: live, Environment: {Variables: {A: "+name+"}}"+more)
	}
	deployed := app("!Sub '${Topic}'", "")
	for next, outcome := range map[string]string{app("!Ref Topic", ""): unsure, app("!Ref Topic", ", Description: new"): safe, app("other", ""): safe} {
		loaded := files{"app.yaml": next}.load(t)
		testbed.Run(t, awssim.Options{}, func(b *testbed.Bed) {
			deploy(b, "app", testbed.East, deployed)
			r, err := live(b, loaded, check.Options{})
			expect(t, r, err, outcome)
			if failures := b.Stack("app", testbed.East).TryTemplate([]byte(next)).Failures(); strings.Contains(strings.ToLower(failures), "exists") != (outcome == unsure) {
				t.Errorf("called %s, the deploy's failures are %q", outcome, failures)
			}
		})
	}
}
