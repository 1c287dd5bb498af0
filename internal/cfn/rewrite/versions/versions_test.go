package versions_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/versions"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/templatefile"
)

// converted is the id of the version of Fn. Deployed stacks hold it, so it is spelled out.
const converted = "FnCfnhVersion117B315D"

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func parse(t failer, text string) *template.Node {
	t.Helper()
	root, err := templatefile.Parse("test.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return root
}

func installed() versions.Options {
	return versions.Options{ServiceToken: versions.InstalledToken("cfnhandlers"), Nonce: "nonce"}
}

// follows is the line of a version that is meant to follow its function.
const follows = "Metadata: {cfnhandlers: follow}, "

// app is a template with the function Fn and its version V, which follows it. rest goes on in Resources.
func app(function, version, rest string) string {
	return fmt.Sprintf(`
Resources:
  Fn: {Type: AWS::Lambda::Function, Properties: {Code: {ZipFile: a}, %s}}
  V: {Type: AWS::Lambda::Version, `+follows+`Properties: {FunctionName: !Ref Fn, %s}}
%s`, function, version, rest)
}

func expectEqual(t *testing.T, got *template.Node, want string) {
	t.Helper()
	if wanted := parse(t, "value: "+want).Get("value"); !got.Equal(wanted) {
		t.Errorf("got  %s\nwant %s", got.JSON(), wanted.JSON())
	}
}

func notes(found []versions.Version) string {
	var all []string
	for _, v := range found {
		all = append(all, v.Notes...)
	}
	return strings.Join(all, "\n")
}

func TestEveryUseOfAVersionIsRepointedAndNothingElseChanges(t *testing.T) {
	const users = `
  Live:
    Type: AWS::Lambda::Alias
    DependsOn: [Fn, @]
    UpdatePolicy: {CodeDeployLambdaAliasUpdate: {BeforeAllowTrafficHook: !Ref @}}
    Properties: {FunctionVersion: !GetAtt @.Version, Description: V}
  Allow: {Type: AWS::Lambda::Permission, DependsOn: @, Properties: {FunctionName: {"Fn::GetAtt": [@, FunctionArn]}}}
  V2: {Type: AWS::SQS::Queue, Properties: {QueueName: !Sub "${@} ${@.Version} ${!V} ${V2x} V", Own: !Sub ["${V} ${N}", {V: x, N: !Ref @}]}}
Outputs:
  V: {Value: !Ref @, Export: {Name: V}}
`
	root := parse(t, app("", "Description: first, CodeSha256: abc", strings.ReplaceAll(users, "@", "V")))
	found := versions.Apply(root, installed())

	if len(found) != 1 || found[0].Outcome != versions.Converted || found[0].LogicalID != converted || notes(found) != "" {
		t.Fatalf("the pass reports %+v", found)
	}
	want := parse(t, `
Resources:
  Fn: {Type: AWS::Lambda::Function, Properties: {Code: {ZipFile: a}, Description: "[cfnh]"}}
  `+converted+`:
    Type: Custom::LambdaVersion
    Metadata: {cfnhandlers: follow}
    Properties:
      ServiceToken: !ImportValue cfnhandlers-VersionPublisher
      FunctionName: !Ref Fn
      Description: first
      CodeSha256: abc
      Trigger: {FunctionText: fb876d1e0a9aaeadfd5523f35d6fd2f3245748c89df6a3573071f647017e1845}
`+strings.ReplaceAll(users, "@", converted))
	if got := string(root.JSON()); got != string(want.JSON()) {
		t.Errorf("got  %s\nwant %s", got, want.JSON())
	}
}

func TestTheLogicalIDFollowsOnlyTheFunctionAndTheProvider(t *testing.T) {
	idOf := func(text, provider string) string {
		return versions.Apply(parse(t, text), versions.Options{ServiceToken: versions.InstalledToken(provider)})[0].LogicalID
	}
	if got := idOf(strings.Replace(app("MemorySize: 256", "", ""), " V:", " FnVersion0a1b2c3d4e:", 1), "cfnhandlers"); got != converted {
		t.Errorf("with other text and another native id, the id is %s", got)
	}
	if idOf(app("", "", ""), "team") == converted {
		t.Error("another provider has the same id, though a resource can't change its token")
	}
	if got := idOf(strings.ReplaceAll(app("", "", ""), "Fn", strings.Repeat("F", 255)), "cfnhandlers"); len(got) > 255 {
		t.Errorf("the id has %d characters", len(got))
	}
}

func TestTheFunctionIsFoundHoweverItIsNamed(t *testing.T) {
	for name, wantDependsOn := range map[string]string{`!GetAtt Fn.Arn`: "", `!Sub "${Fn}"`: "", `!Sub "${AWS::StackName}-app"`: "Fn"} {
		root := parse(t, strings.Replace(app(`FunctionName: !Sub "${AWS::StackName}-app"`, "", ""), "!Ref Fn", name, 1))
		versions.Apply(root, installed())
		if version := root.Get("Resources", converted); version == nil || strings.Join(version.Get("DependsOn").Strings(), "") != wantDependsOn {
			t.Errorf("with FunctionName %s, the version is %s", name, version.JSON())
		}
	}
}

func TestMovingOverChangesTheDescriptionWhateverItIs(t *testing.T) {
	for given, want := range map[string]string{
		`""`:                                  `"[cfnh]"`,
		`Orders`:                              `"Orders [cfnh]"`,
		`!Ref Text`:                           `!Join [" ", [!Ref Text, "[cfnh]"]]`,
		`!If [Prod, live, !Ref AWS::NoValue]`: `!If [Prod, "live [cfnh]", "[cfnh]"]`,
		strings.Repeat("é", 249):              `"` + strings.Repeat("é", 249) + ` [cfnh]"`,
	} {
		root := parse(t, app("Description: "+given, "", ""))
		versions.Apply(root, installed())
		expectEqual(t, root.Get("Resources", "Fn", "Properties", "Description"), want)
	}
}

func TestWhatCannotBeConvertedFaithfullyStaysAsItIs(t *testing.T) {
	for reason, text := range map[string]string{
		"no ProvisionedConcurrencyConfig; put it on the alias": app("", "ProvisionedConcurrencyConfig: {ProvisionedConcurrentExecutions: 1}", ""),
		"no RuntimePolicy":         app("", "RuntimePolicy: {UpdateRuntimeOn: Auto}", ""),
		"no FunctionScalingConfig": app("", "FunctionScalingConfig: {}", ""),
		"no Policy":                app("", "Policy: {}", ""),
		"hold a dynamic reference": app("", `Description: "{{resolve:secretsmanager:a}}"`, ""),
		"shorten it to 249":        app("Description: !If [A, b, "+strings.Repeat("a", 250)+"]", "", ""),
		"other than Version":       app("", "", "Outputs: {Id: {Value: !GetAtt V.Id}}"),
		"W follows Fn too":         app("", "", "  W: {Type: AWS::Lambda::Version, "+follows+"Properties: {FunctionName: !GetAtt Fn.Arn}}"),
		"ServiceToken of Thing":    app("", "", "  Thing: {Type: Custom::Thing, Properties: {ServiceToken: !Ref V}}"),
		"Get names it":             app("", "", `  Get: {Type: AWS::ApiGateway::Method, Properties: {Integration: {Uri: !Sub "a/${V}"}}}`),
		"Route names it": app("", "", `  Route: {Type: AWS::ApiGatewayV2::Integration, Properties: {IntegrationUri: !Ref V}}
  Deployment: {Type: AWS::ApiGatewayV2::Deployment}`),
		"a transform has yet":                       app("", "", `  Fn::ForEach::Aliases: [Name, [a, b], {}]`),
		"can't all be seen":                         app(`"Fn::Transform": {Name: AWS::Include}`, "", ""),
		"is no AWS::Lambda::Function":               strings.Replace(app("", "", ""), "!Ref Fn", "!ImportValue function", 1),
		"so no Trigger could follow":                strings.Replace(app("", "", ""), "Lambda::Function", "Serverless::Function", 1),
		"The Trigger of Written is left as written": "Resources: {Written: {Type: Custom::LambdaVersion, Properties: {FunctionName: elsewhere}}}",
	} {
		root := parse(t, text)
		if got := notes(versions.Apply(root, installed())); !strings.Contains(got, reason) || !root.Equal(parse(t, text)) {
			t.Errorf("want no change and a note with %q, got %q and %s", reason, got, root.JSON())
		}
	}
}

func TestOnlyVersionsThatStayInTheStackArePruned(t *testing.T) {
	for user, exporter := range map[string]string{
		"  Live: {Type: AWS::Lambda::Alias, Properties: {FunctionVersion: !GetAtt V.Version}}\nOutputs: {Live: {Value: !Ref Live}}": "",
		"  Route: {Type: AWS::ApiGatewayV2::Integration, Properties: {IntegrationUri: !Ref V}}":                                     "",
		"Outputs: {Arn: {Value: !Ref V, Export: {Name: arn}}}":                                                                      "the output Arn",
		`Outputs: {Weak: {Value: !Sub "${V.Version}"}}`:                                                                             "the output Weak",
		"  Writer: {Type: Custom::CrossRegionExportWriter, Properties: {WriterProps: {exports: {/a: !Ref V}}}}":                     "Writer",
		"  Edge: {Type: AWS::SSM::Parameter, Properties: {Value: !Ref V}}":                                                          "Edge",
		"  Child: {Type: AWS::CloudFormation::Stack, Properties: {Parameters: {Arn: !Ref V}}}":                                      "Child",
	} {
		root, options := parse(t, app("", "", user)), installed()
		options.KeepVersions = 3
		said := notes(versions.Apply(root, options))
		keep := root.Get("Resources", converted, "Properties", "KeepVersions")
		if exporter == "" && keep.Str() != "3" || exporter != "" && (keep != nil || !strings.Contains(said, "is pruned: "+exporter)) {
			t.Errorf("KeepVersions is %s and the notes are %q with\n%s", keep.JSON(), said, user)
		}
	}
}

func TestAHandWrittenTriggerIsCompletedAndKeptWithin(t *testing.T) {
	for written, want := range map[string]string{"": "null", "Trigger: !Ref Commit": `{"Ref":"Commit"}`, "trigger: [a]": `["a"]`} {
		text := app("MemorySize: !Ref Size", "ServiceToken: own, KeepVersions: 9, "+written, "")
		root := parse(t, strings.Replace(text, "AWS::Lambda::Version", "Custom::LambdaVersion", 1))
		for range 2 {
			if found := versions.Apply(root, installed()); found[0].Outcome != versions.Completed {
				t.Fatalf("the pass reports %+v", found)
			}
		}
		properties := root.Get("Resources", "V", "Properties")
		trigger := properties.GetFold("Trigger")
		expectEqual(t, trigger.Get("Inputs"), "[!Ref Size]")
		if string(trigger.Get("Given").JSON()) != want || len(properties.Fields) != 4 || properties.Get("ServiceToken").Str() != "own" ||
			properties.Get("KeepVersions").Str() != "9" || root.Get("Resources", "Fn", "Properties", "Description") != nil {
			t.Errorf("with %q the template is %s", written, root.JSON())
		}
	}
}

func TestAHandWrittenKeepVersionsOnAnExportedVersionIsPointedOut(t *testing.T) {
	const output = "Outputs: {Arn: {Value: !Ref V}}"
	for _, c := range []struct {
		properties, rest string
		warns            bool
	}{{"KeepVersions: 9", output, true}, {"keepVersions: 9", output, true}, {"KeepVersions: 9", "", false}, {"", output, false}} {
		root := parse(t, strings.Replace(app("", c.properties, c.rest), "AWS::Lambda::Version", "Custom::LambdaVersion", 1))
		if said := notes(versions.Apply(root, installed())); strings.Contains(said, "the output Arn hands it on") != c.warns {
			t.Errorf("with %q and %q the notes are %q", c.properties, c.rest, said)
		}
	}
}

func TestASecondPassGivesWhatOnePassWithItsOptionsWould(t *testing.T) {
	text := app("MemorySize: !Ref Size", "", `
  Hook: {Type: AWS::Lambda::Function, Properties: {Environment: {Variables: {NEW: !Ref V}}}}
  HookVersion: {Type: AWS::Lambda::Version, `+follows+`Properties: {FunctionName: !Ref Hook}}`)
	pruning := versions.Options{ServiceToken: versions.InstalledToken("team"), KeepVersions: 2}
	for _, first := range []versions.Options{installed(), pruning} {
		for _, second := range []versions.Options{installed(), pruning} {
			once, twice := parse(t, text), parse(t, text)
			versions.Apply(once, second)
			versions.Apply(twice, first)
			versions.Apply(twice, second)
			if string(once.JSON()) != string(twice.JSON()) {
				t.Errorf("once  %s\ntwice %s", once.JSON(), twice.JSON())
			}
		}
	}
}

func TestANativeVersionThatWasPutBackBesideOursIsLeftAlone(t *testing.T) {
	root := parse(t, app("", "", ""))
	versions.Apply(root, installed())
	root.Get("Resources").Set("V", parse(t, app("", "", "")).Get("Resources", "V"))
	before := string(root.JSON())
	if said := notes(versions.Apply(root, installed())); said != "" || string(root.JSON()) != before {
		t.Errorf("the notes are %q and the template is %s", said, root.JSON())
	}
}

func FuzzApplyTakesAnyDocument(f *testing.F) {
	for _, text := range []string{
		app(`Description: {"Fn::If": []}, A: {"Fn::Sub": []}, B: {"Fn::GetAtt": []}, C: {Ref: []}, D: {"Fn::FindInMap": 1}`, "", "  X: null\nOutputs: 3"),
		"Resources: {V: {Type: AWS::Lambda::Version}, W: {Type: Custom::LambdaVersion, Properties: 1}}",
		"Resources: {Fn: {Type: AWS::Lambda::Function}, W: {Type: Custom::LambdaVersion, Properties: {FunctionName: !Ref Fn}}}",
		"Resources: []",
	} {
		f.Add(parse(f, text).JSON())
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		root, err := template.ParseJSON(text)
		if err != nil {
			return
		}
		versions.Apply(root, installed())
		once := string(root.JSON())
		if versions.Apply(root, installed()); string(root.JSON()) != once {
			t.Errorf("once  %s\ntwice %s", once, root.JSON())
		}
	})
}
