package versioning_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/templatefile"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/adopt"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/adopt/versioning"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/bundle"
)

// ownSuffix ends the id of a version that uses its stack's own provider. Deployed stacks hold it.
const ownSuffix = "CfnhVersionDF060C6E"

// versioned is a function and its version, as entries of Resources.
func versioned(id, properties string) string {
	return fmt.Sprintf(`
  %[1]s: {Type: AWS::Lambda::Function, Properties: {Handler: a, %[2]s}}
  %[1]sCurrent: {Type: AWS::Lambda::Version, Metadata: {cfnhandlers: follow}, Properties: {FunctionName: !Ref %[1]s}}`, id, properties)
}

// app is an assembly with the stacks "app" and "other". The template "child" can be nested in the first.
type app struct {
	t   *testing.T
	dir string
}

var childKey = strings.Repeat("c", 64) + ".json"

func newApp(t *testing.T, templates map[string]string) app {
	t.Helper()
	a := app{t, t.TempDir()}
	asset := func(name, key string) string {
		return fmt.Sprintf(`%s: {source: {path: %[1]s.json}, destinations: {here: {bucketName: "assets-${AWS::Region}", objectKey: %s}}}`, name, key)
	}
	artifacts := ""
	for _, stack := range []string{"app", "other"} {
		artifacts += fmt.Sprintf(`%[1]s.assets: {type: "cdk:asset-manifest", properties: {file: %[1]s.assets.json}},
			%[1]s: {type: "aws:cloudformation:stack", properties: {templateFile: %[1]s.json}, dependencies: [%[1]s.assets]},`, stack)
		a.write(stack+".assets.json", "{files: {"+asset(stack, strings.Repeat("a", 64)+".json")+", "+asset("child", childKey)+"}}")
		a.write(stack+".json", "Resources: {}")
	}
	a.write("manifest.json", "version: 1\nartifacts: {"+strings.Join(strings.Fields(artifacts), " ")+"}")
	for name, text := range templates {
		a.write(name+".json", text)
	}
	return a
}

func (a app) write(name, yaml string) {
	a.t.Helper()
	root, err := templatefile.Parse("test.yaml", []byte("# YAML\n"+yaml))
	if err == nil {
		err = os.WriteFile(filepath.Join(a.dir, name), root.JSON(), 0o644)
	}
	if err != nil {
		a.t.Fatal(err)
	}
}

func (a app) tryAdopt(passes ...adopt.Pass) (*adopt.Plan, error) {
	a.t.Helper()
	loaded, err := assembly.Load(a.dir)
	if err != nil {
		a.t.Fatal(err)
	}
	plan, err := adopt.Prepare(loaded, adopt.Options{Passes: passes, Zip: func(handler string) (bundle.Bundle, error) {
		return bundle.Bundle{Data: []byte(handler), Architecture: "arm64"}, nil
	}})
	if err != nil {
		return nil, err
	}
	return plan, plan.Apply()
}

func (a app) adopt(options versioning.Options) *adopt.Plan {
	a.t.Helper()
	plan, err := a.tryAdopt(options.Convert, versioning.SparePinned)
	if err != nil {
		a.t.Fatal(err)
	}
	return plan
}

func (a app) resources(name string) *template.Node {
	a.t.Helper()
	root, err := templatefile.Load(filepath.Join(a.dir, name+".json"))
	if err != nil {
		a.t.Fatal(err)
	}
	return root.Get("Resources")
}

// grants lists each action and resource that a policy allows, one pair to a line.
func grants(policy *template.Node) []string {
	var lines []string
	policy.Walk(func(statement *template.Node) {
		for _, action := range statement.Get("Action").Strings() {
			for _, resource := range statement.Get("Resource").List() {
				lines = append(lines, action+" "+string(resource.JSON()))
			}
		}
	})
	return lines
}

func TestOnlyAStackWithVersionsGetsAProviderAndItReachesOnlyTheirFunctions(t *testing.T) {
	a := newApp(t, map[string]string{
		"app":   "Resources:" + versioned("Fn", "") + "\n  Plain: {Type: AWS::Lambda::Function, Properties: {}}",
		"other": "Resources: {Plain: {Type: AWS::Lambda::Function}}",
	})
	plan := a.adopt(versioning.Options{})

	resources := a.resources("app")
	if len(plan.Functions) != 1 || plan.Functions[0].Handler != "versionpublisher" || len(a.resources("other").Fields) != 1 ||
		assembly.ProviderOf(resources.Get("Fn"+ownSuffix, "Properties")) != plan.Functions[0].LogicalID {
		t.Fatalf("the plan has %+v, and the stack %s", plan.Functions, resources.JSON())
	}
	got := slices.DeleteFunc(grants(resources.Get("CfnhVersionPublisherRole")), func(line string) bool { return strings.HasPrefix(line, "cloudformation:") })
	want := []string{
		`lambda:GetFunction {"Fn::GetAtt":["Fn","Arn"]}`, `lambda:ListVersionsByFunction {"Fn::GetAtt":["Fn","Arn"]}`,
		`lambda:PublishVersion {"Fn::GetAtt":["Fn","Arn"]}`, `lambda:GetFunction {"Fn::Sub":"${Fn.Arn}:*"}`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("the role allows\n%s", strings.Join(got, "\n"))
	}
}

func TestTheProviderMayDeleteOnlyVersionsThatItPrunes(t *testing.T) {
	a := newApp(t, map[string]string{"app": "Resources:" + versioned("Fn", "") + versioned("Shared", "") + "\nOutputs: {Arn: {Value: !Ref SharedCurrent}}"})
	a.adopt(versioning.Options{KeepVersions: 3})
	got := slices.DeleteFunc(grants(a.resources("app")), func(line string) bool { return !strings.HasPrefix(line, "lambda:Delete") })
	if want := []string{`lambda:DeleteFunction {"Fn::Sub":"${Fn.Arn}:*"}`}; !slices.Equal(got, want) {
		t.Errorf("the role allows %v", got)
	}
}

func TestTheProviderMayDecryptWithTheFunctionsKeys(t *testing.T) {
	a := newApp(t, map[string]string{"app": "Resources:" +
		versioned("A", "KmsKeyArn: !GetAtt Key.Arn") + versioned("B", "KmsKeyArn: !GetAtt Key.Arn, Code: {SourceKMSKeyArn: code}") +
		versioned("C", "KmsKeyArn: !If [Prod, prod, !Ref AWS::NoValue]") + versioned("D", `KmsKeyArn: ""`)})
	a.adopt(versioning.Options{})
	role := a.resources("app").Get("CfnhVersionPublisherRole")
	got := slices.DeleteFunc(grants(role), func(line string) bool { return !strings.HasPrefix(line, "kms:") })
	want := []string{`kms:Decrypt {"Fn::GetAtt":["Key","Arn"]}`, `kms:Decrypt "code"`, `kms:Decrypt "prod"`}
	if !slices.Equal(got, want) || !strings.Contains(string(role.JSON()), `["prod"]},{"Ref":"AWS::NoValue"}]`) {
		t.Errorf("the role is %s", role.JSON())
	}
}

const awkwardFunctions = `Resources:
  Live: {Type: AWS::Lambda::Alias, Properties: {FunctionVersion: !GetAtt FnCurrent.Version}}
  Maybe: {Type: AWS::Lambda::Function, Condition: Prod, Properties: {}}
  MaybeCurrent: {Type: AWS::Lambda::Version, Metadata: {cfnhandlers: follow}, Condition: Prod, Properties: {FunctionName: !Ref Maybe}}`

func TestAFunctionThatTheRoleCannotNameGetsAPolicyOfItsOwn(t *testing.T) {
	a := newApp(t, map[string]string{"app": awkwardFunctions + versioned("Fn", "") + versioned("Caller", "Description: !Ref Live")})
	a.adopt(versioning.Options{})
	resources := a.resources("app")
	for function, condition := range map[string]string{"Caller": "", "Maybe": "Prod"} {
		names := func(n *template.Node) bool { return strings.Contains(strings.Join(grants(n), ""), `"`+function+`"`) }
		policy := resources.Get(strings.Join(resources.Get(function+ownSuffix, "DependsOn").Strings(), ""))
		if !names(policy) || policy.Get("Condition").Str() != condition || names(resources.Get("CfnhVersionPublisherRole")) {
			t.Errorf("for %s the stack is %s", function, resources.JSON())
		}
	}
}

func TestAdoptingAgainGivesWhatAdoptingOnceWould(t *testing.T) {
	templates := map[string]string{"app": awkwardFunctions + versioned("Fn", "")}
	own, installed := versioning.Options{KeepVersions: 2}, versioning.Options{ProviderStack: "team"}
	for _, runs := range [][2]versioning.Options{{own, own}, {own, installed}, {installed, own}, {own, {}}} {
		once, twice := newApp(t, templates), newApp(t, templates)
		once.adopt(runs[1])
		twice.adopt(runs[0])
		if plan := twice.adopt(runs[1]); runs[0] == runs[1] && len(plan.Writes) > 0 {
			t.Errorf("the second run writes %s", plan.Writes[0].Name)
		}
		if !once.resources("app").Equal(twice.resources("app")) {
			t.Errorf("with %+v:\nonce  %s\ntwice %s", runs, once.resources("app").JSON(), twice.resources("app").JSON())
		}
	}
}

func TestTheRoleTakesOnlyABoundaryThatTheWholeAppHas(t *testing.T) {
	const bounded = "{Type: AWS::IAM::Role, Properties: {PermissionsBoundary: %s}}"
	for roles, want := range map[[2]string]string{{"org", "org"}: `"org"`, {"org", "own"}: "null", {"!Ref A", "!Ref A"}: "null"} {
		a := newApp(t, map[string]string{"app": fmt.Sprintf("Resources:\n  A: "+bounded+"\n  B: "+bounded, roles[0], roles[1]) + versioned("Fn", "")})
		a.adopt(versioning.Options{})
		if got := string(a.resources("app").Get("CfnhVersionPublisherRole", "Properties", "PermissionsBoundary").JSON()); got != want {
			t.Errorf("beside roles with %v, the boundary is %s", roles, got)
		}
	}
}

func TestWhereAStackCannotHaveAProviderTheInstalledOneServes(t *testing.T) {
	functions := func(count int) string {
		text := "Resources:"
		for i := range count {
			text += versioned(fmt.Sprint("Fn", i), "")
		}
		return text
	}
	pipeline := `Resources: {P: {Type: AWS::CodePipeline::Pipeline, Properties: {Stages: [{Actions: [{Configuration: {TemplatePath: "Synth_Output::%s.json"}}]}]}}}`
	newApp(t, map[string]string{"app": functions(35), "other": fmt.Sprintf(pipeline, "another-app")}).adopt(versioning.Options{})

	for want, templates := range map[string]map[string]string{
		"the CDK Pipeline in other deploys it":       {"app": functions(1), "other": fmt.Sprintf(pipeline, "app")},
		"its 40 functions could pass IAM's limit of": {"app": functions(40)},
	} {
		a := newApp(t, templates)
		if _, err := a.tryAdopt(versioning.Options{}.Convert); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "--provider-stack") {
			t.Errorf("got %v, want an error with %q", err, want)
		}
		plan := a.adopt(versioning.Options{ProviderStack: "team"})
		if text := string(a.resources("app").JSON()); len(plan.Functions) > 0 || !strings.Contains(text, `{"Fn::ImportValue":"team-VersionPublisher"}`) {
			t.Errorf("with the provider stack, the plan has %v and the stack %s", plan.Functions, text)
		}
	}
}

func TestASecretStaysHiddenInANestedStack(t *testing.T) {
	a := newApp(t, map[string]string{
		"app": `Parameters: {Password: {NoEcho: true}, Size: {}}
Resources: {Child: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: /` + childKey + `, Parameters: {A: !Ref Password, B: !Ref Size}}}}`,
		"child": "Parameters: {A: {}, B: {}}\nResources:" + versioned("Fn", "Role: !Ref A") + versioned("Other", "MemorySize: !Ref B"),
	})
	var nonces []string
	for range 2 {
		a.adopt(versioning.Options{})
		trigger := a.resources("child").Get("Fn"+ownSuffix, "Properties", "Trigger")
		other := a.resources("child").Get("Other"+ownSuffix, "Properties", "Trigger")
		if nonces = append(nonces, trigger.Get("EveryDeploy").Str()); trigger.Get("Inputs") != nil || string(other.Get("Inputs").JSON()) != `[{"Ref":"B"}]` {
			t.Errorf("the Triggers are %s and %s", trigger.JSON(), other.JSON())
		}
	}
	if nonces[0] == nonces[1] {
		t.Errorf("two runs have the nonces %q", nonces)
	}
}

func TestAnEdgeFunctionsReaderIsRefreshedWheneverItsVersionCanChange(t *testing.T) {
	const reader = "{Type: Custom::CrossRegionStringParameterReader, Properties: {ParameterName: %s, RefreshToken: FnCurrent}}"
	tokenWith := func(role string) string {
		a := newApp(t, map[string]string{
			"other": fmt.Sprintf("Resources: {Ours: "+reader+", Unrelated: "+reader+"}", "/edge", "/else"),
			"app": `Resources:
  Role: {Type: AWS::IAM::Role, Properties: {RoleName: ` + role + `}}
  Arn: {Type: AWS::SSM::Parameter, Properties: {Name: /edge, Value: !Ref FnCurrent}}` + versioned("Fn", "Role: !GetAtt Role.Arn"),
		})
		a.adopt(versioning.Options{})
		a.adopt(versioning.Options{})
		if got := a.resources("other").Get("Unrelated", "Properties", "RefreshToken").Str(); got != "FnCurrent" {
			t.Errorf("another reader's token is %s", got)
		}
		return a.resources("other").Get("Ours", "Properties", "RefreshToken").Str()
	}
	first := tokenWith("a")
	if strings.Count(first, ":") != 1 || first != tokenWith("a") || first == tokenWith("b") {
		t.Errorf("the token %s must differ from CDK's, and follow the function's role", first)
	}
	if first, second := tokenWith("!Ref Name"), tokenWith("!Ref Name"); first == second {
		t.Error("with a parameter behind the function, the token must change at every deploy")
	}
}

func TestAnExportedVersionIsToldToAddKeepUsed(t *testing.T) {
	for user, exported := range map[string]bool{
		"\nOutputs: {Arn: {Value: !Ref FnCurrent}}":                    false,
		"\nOutputs: {Arn: {Value: !Ref Fn, Export: {Name: arn}}}":      false,
		"\nOutputs: {Arn: {Value: !Ref FnCurrent, Export: {Name: a}}}": true,
		"\n  Writer: {Type: Custom::CrossRegionExportWriter, Properties: {ServiceToken: !ImportValue writer, WriterProps: {exports: {/a: !GetAtt FnCurrent.Version}}}}": true,
	} {
		for _, keepUsed := range []bool{false, true} {
			plan := newApp(t, map[string]string{"app": "Resources:" + versioned("Fn", "") + user}).adopt(versioning.Options{KeepUsed: keepUsed})
			if told := strings.Contains(strings.Join(plan.Notes, "\n"), "add --keep-used"); told != (exported && !keepUsed) {
				t.Errorf("with %s and KeepUsed %t, the notes are %q", user, keepUsed, plan.Notes)
			}
		}
	}
}

func TestNothingIsPrunedWhileAnExportIsPinnedToAVersion(t *testing.T) {
	const arn = `"arn:aws:lambda:us-east-1:123456789012:function:app-Fn-1A2B:7"`
	for export, want := range map[string]string{
		"\nOutputs: {Kept: {Value: " + arn + "}}": "",
		"\n  Writer: {Type: Custom::CrossRegionExportWriter, Properties: {WriterProps: {exports: {/a: " + arn + "}}}}": "",
		"\nOutputs: {Alias: {Value: " + strings.Replace(arn, ":7", ":7up", 1) + "}}":                                   "3",
	} {
		a := newApp(t, map[string]string{"app": "Resources:" + versioned("Fn", "") + export})
		a.adopt(versioning.Options{KeepVersions: 3})
		if got := a.resources("app").Get("Fn"+ownSuffix, "Properties", "KeepVersions").Str(); got != want {
			t.Errorf("KeepVersions is %q with %s", got, export)
		}
	}
}

func TestAVersionOtherThanCurrentVersionStaysNative(t *testing.T) {
	const pinned = `Resources:
  Fn9270CBC0: {Type: AWS::Lambda::Function, Properties: {Handler: a}}
  Release1A1B2C3D4: {Type: AWS::Lambda::Version, DeletionPolicy: Retain, Properties: {FunctionName: !Ref Fn9270CBC0}}
  Stable: {Type: AWS::Lambda::Alias, Properties: {Name: stable, FunctionVersion: !GetAtt Release1A1B2C3D4.Version}}`
	a := newApp(t, map[string]string{"app": pinned})
	before := a.resources("app")
	if plan := a.adopt(versioning.Options{}); !a.resources("app").Equal(before) || !strings.Contains(strings.Join(plan.Notes, ""), "Release1A1B2C3D4 stays native") {
		t.Errorf("the notes are %q, and the stack %s", plan.Notes, a.resources("app").JSON())
	}

	misspelt := newApp(t, map[string]string{"app": strings.Replace(pinned, "DeletionPolicy: Retain", "Metadata: {cfnhandlers: folow}", 1)})
	if _, err := misspelt.tryAdopt(versioning.Options{}.Convert); err == nil || !strings.Contains(err.Error(), "The Metadata of Release1A1B2C3D4 must be") {
		t.Errorf("with a misspelt line, got %v", err)
	}
}
