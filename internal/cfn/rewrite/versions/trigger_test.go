package versions_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/versions"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

func triggerOf(t failer, text string, options versions.Options) *template.Node {
	t.Helper()
	root := parse(t, text)
	versions.Apply(root, options)
	return root.Get("Resources", converted, "Properties", "Trigger")
}

func TestAHiddenInputMakesTheTriggerChangeAtEveryDeployAndIsNotCopied(t *testing.T) {
	const declarations = `
Parameters:
  Password: {Type: String, NoEcho: true}
  Looked: {Type: String, Default: "{{resolve:ssm:a}}"}
  Passed: {Type: String}
Mappings: {Secrets: {a: {b: "{{resolve:secretsmanager:a}}"}}, Sizes: {a: {b: 1}}}`
	for _, value := range []string{
		`!Ref Password`, `!Sub "a${Password}"`, `!Sub ["${A}", {A: !Ref Password}]`, `!Ref Looked`, `!Ref Passed`,
		`"{{resolve:ssm:a}}"`, `!Sub "{{resolve:ssm:${AWS::Region}}}"`, `!Join ["", ["{{resolve:secretsmanager:", a, "}}"]]`,
		`!FindInMap [Secrets, a, b]`, `!FindInMap [Sizes, !Ref Password, b]`, `{"Fn::ImportValue": !Ref Password}`,
		`!GetAtt Key.SecretAccessKey`, `!Sub "${Client.ClientSecret}"`, `{"Fn::Transform": {Name: Other}}`, `{"Fn::Future": a}`,
	} {
		options := installed()
		options.HiddenParameters = []string{"Passed"}
		root := parse(t, app("Handler: "+value, "", declarations))
		said := notes(versions.Apply(root, options))
		trigger := root.Get("Resources", converted, "Properties", "Trigger")
		if trigger.Get("EveryDeploy").Str() != "nonce" || trigger.Get("Inputs") != nil || !strings.Contains(said, "changes at every deploy, because Fn reads") {
			t.Errorf("for %s the Trigger is %s, and the notes are %q", value, trigger.JSON(), said)
		}
	}
}

func TestAnAttributeThatGivesBackASecretPropertyIsNotCopied(t *testing.T) {
	const parameters = `
  Stored: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: !Ref Password}}
  Copy: {Type: AWS::SSM::Parameter, Properties: {Value: !Sub "${Stored.Value}"}}
  Looked: {Type: AWS::SSM::Parameter, Properties: {Value: "{{resolve:secretsmanager:a}}"}}
  Plain: {Type: AWS::SSM::Parameter, Properties: {Value: a}}
  Circle: {Type: AWS::SSM::Parameter, Properties: {Value: !If [Prod, !GetAtt Circle.Value, !GetAtt Circle.Value]}}
Parameters: {Password: {Type: String, NoEcho: true}}`
	for attribute, secret := range map[string]bool{
		"Stored.Value": true, "Copy.Value": true, "Looked.Value": true, "Stored.Type": false, "Plain.Value": false, "Circle.Value": false,
	} {
		trigger := triggerOf(t, app("Handler: !GetAtt "+attribute, "", parameters), installed())
		if copied, everyDeploy := trigger.Get("Inputs") != nil, trigger.Get("EveryDeploy") != nil; copied == secret || everyDeploy != secret {
			t.Errorf("for %s the Trigger is %s", attribute, trigger.JSON())
		}
	}
}

func TestNoAttributeOfACustomResourceIsCopied(t *testing.T) {
	const others = `
  Param: {Type: Custom::AWS}
  Creds: {Type: AWS::CloudFormation::CustomResource}
  Stored: {Type: AWS::SSM::Parameter, Properties: {Value: !GetAtt Creds.Value}}
  Reader: {Type: Custom::CrossRegionExportReader}
  Hook: {Type: Custom::LambdaVersion}`
	for value, secret := range map[string]bool{
		`!GetAtt Param.Parameter.Value`: true, `{"Fn::GetAtt": [Creds, Value]}`: true, `!Sub "${Creds.ConnectionString}"`: true, `!GetAtt Stored.Value`: true,
		// A physical id is in the stack's events anyway, and the publisher and the reader answer with nothing secret.
		`!Ref Creds`: false, `!GetAtt Hook.Version`: false, `!GetAtt Reader.QueueArn`: false,
	} {
		trigger := triggerOf(t, app("Handler: "+value, "", others), installed())
		if copied, everyDeploy := trigger.Get("Inputs") != nil, trigger.Get("EveryDeploy") != nil; copied == secret || everyDeploy != secret {
			t.Errorf("for %s the Trigger is %s", value, trigger.JSON())
		}
	}
}

func TestATriggerThatChangesAtEveryDeployCopiesNothing(t *testing.T) {
	trigger := triggerOf(t, app(`Handler: "{{resolve:ssm:a}}", Role: !GetAtt Role.Arn, MemorySize: !Ref Size`, "", ""), installed())
	if len(trigger.References()) > 0 || trigger.Get("EveryDeploy") == nil {
		t.Errorf("the Trigger is %s", trigger.JSON())
	}
}

func TestTheTriggerRepeatsEachVisibleInputOnce(t *testing.T) {
	for value, want := range map[string]string{
		`!Sub "${AWS::Region}${A}${!B}${Queue.Arn}${A}"`:     `[!Ref A, !GetAtt Queue.Arn]`,
		`!If [Prod, !GetAtt Table.Arn, !Ref AWS::NoValue]`:   `[!If [Prod, ["yes", !GetAtt Table.Arn], ["no"]]]`,
		`!Select [0, !GetAZs ""]`:                            `[!GetAZs ""]`,
		`{"Fn::GetStackOutput": {StackName: a}}`:             `[{"Fn::GetStackOutput": {StackName: a}}]`,
		`!Join [",", !Ref AWS::NotificationARNs]`:            `[!Ref AWS::NotificationARNs]`,
		`!GetAtt Database.MasterUserSecret.SecretArn`:        `[!GetAtt Database.MasterUserSecret.SecretArn]`,
		`{"Fn::Base64": {"Fn::ImportValue": !Sub "${A}-b"}}`: `[{"Fn::ImportValue": !Sub "${A}-b"}]`,
	} {
		trigger := triggerOf(t, app("Handler: "+value, "", ""), installed())
		if expectEqual(t, trigger.Get("Inputs"), want); trigger.Get("EveryDeploy") != nil {
			t.Errorf("for %s the Trigger changes at every deploy", value)
		}
	}
}

func TestSpellingTheSameFunctionAnotherWayKeepsTheTrigger(t *testing.T) {
	first := triggerOf(t, app(`MemorySize: 128, Role: !Ref B, Handler: !Ref A`, "", ""), installed())
	second := triggerOf(t, app(`Handler: !Ref A, Role: !Ref B, MemorySize: "128"`, "", ""), installed())
	if first == nil || string(first.JSON()) != string(second.JSON()) {
		t.Errorf("the Triggers are %s and %s", first.JSON(), second.JSON())
	}
}

// world has a value for everything outside a function's text. Two values each make collisions likely.
type world map[string]string

var worldKeys = []string{"A", "B", "Switch", "Password", "Queue", "Queue.Arn", "OnlyIfOn.Arn", "import a", "import b", "output", "dynamic", "cell a", "cell b"}

var leaves = []string{
	`a`, `b`, `!Ref A`, `!Ref B`, `!Ref Queue`, `!GetAtt Queue.Arn`, `!Sub "${A}-${Queue.Arn}"`, `!Ref AWS::Region`,
	`!ImportValue a`, `{"Fn::ImportValue": !Ref B}`, `{"Fn::GetStackOutput": {StackName: s, OutputName: o}}`,
	`!FindInMap [Table, row, a]`, `!FindInMap [Table, row, !Ref A]`, `!If [IsOn, !GetAtt OnlyIfOn.Arn, a]`,
}

var hiddenLeaves = []string{`!Ref Password`, `!Sub "${Password}"`, `"{{resolve:ssm:name}}"`}

func drawExpression(t *rapid.T, leaves []string, depth int) string {
	forms := []string{`!Join ["-", [%s, %s]]`, `!If [IsOn, %s, %s]`, `!Sub ["${A}${X}${B}", {X: %s, A: %s}]`, `!Select [1, [%s, %s]]`}
	if depth == 0 || rapid.Bool().Draw(t, "leaf") {
		return rapid.SampledFrom(leaves).Draw(t, "value")
	}
	return fmt.Sprintf(rapid.SampledFrom(forms).Draw(t, "form"), drawExpression(t, leaves, depth-1), drawExpression(t, leaves, depth-1))
}

// deploy applies the pass, and resolves the function and the Trigger as CloudFormation would.
func (w world) deploy(t *rapid.T, function, nonce string) (resolvedFunction, resolvedTrigger string) {
	root := parse(t, app(function, "", fmt.Sprintf(`
Parameters: {A: {Type: String}, B: {Type: String}, Switch: {Type: String}, Password: {Type: String, NoEcho: "true"}}
Conditions: {IsOn: !Equals [!Ref Switch, a]}
Mappings: {Table: {row: {a: %s, b: %s}}}`, w["cell a"], w["cell b"])))
	options := installed()
	options.Nonce = nonce
	versions.Apply(root, options)

	scope := template.Scope{
		Template: root,
		Lookup: func(ref template.Reference) (*template.Node, error) {
			switch key := strings.TrimSuffix(ref.Name+"."+ref.Attribute, "."); {
			case ref.Name == "OnlyIfOn" && w["Switch"] != "a":
				return nil, fmt.Errorf("%s doesn't exist", key)
			case key == "Password":
				return template.NewString("s3cr3t" + w[key]), nil
			default:
				return template.NewString(w[key]), nil
			}
		},
		External: func(function string, argument *template.Node) (*template.Node, error) {
			if function == "Fn::ImportValue" {
				return template.NewString(w["import "+argument.Str()]), nil
			}
			return template.NewString(w["output"]), nil
		},
	}
	resolve := func(path ...string) string {
		value, err := scope.Eval(root.Get("Resources").Get(path...))
		if err != nil || value == nil {
			t.Fatalf("resolving %v: %v", path, err)
		}
		return strings.ReplaceAll(string(value.JSON()), "{{resolve:ssm:name}}", "s3cr3t"+w["dynamic"])
	}
	return resolve("Fn", "Properties"), resolve(converted, "Properties", "Trigger")
}

func TestWheneverTheResolvedFunctionChangesSoDoesTheResolvedTrigger(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hidden, drawable := rapid.IntRange(0, 3).Draw(t, "hidden") == 0, leaves
		if hidden {
			drawable = slices.Concat(leaves, hiddenLeaves)
		}
		drawFunction := func() string {
			return fmt.Sprintf("Handler: %s, Environment: {Variables: {X: %s}}", drawExpression(t, drawable, 1), drawExpression(t, drawable, 2))
		}
		before, text := world{}, drawFunction()
		for _, key := range worldKeys {
			before[key] = rapid.SampledFrom([]string{"a", "b"}).Draw(t, key)
		}
		function, trigger := before.deploy(t, text, "first")
		if strings.Contains(trigger, "s3cr3t") {
			t.Fatalf("the Trigger holds a secret: %s", trigger)
		}
		expectFollowed := func(change string, after world, text string) {
			if newFunction, newTrigger := after.deploy(t, text, "second"); newFunction != function && newTrigger == trigger {
				t.Fatalf("%s changes the function from %s to %s, and the Trigger stays %s", change, function, newFunction, trigger)
			}
		}
		for _, key := range worldKeys {
			after := maps.Clone(before)
			after[key] = map[string]string{"a": "b", "b": "a"}[before[key]]
			expectFollowed(key, after, text)
		}
		expectFollowed("an edit", before, drawFunction())
		if _, again := before.deploy(t, text, "second"); !hidden && again != trigger {
			t.Fatalf("with no change, the Trigger goes from %s to %s", trigger, again)
		}
	})
}
