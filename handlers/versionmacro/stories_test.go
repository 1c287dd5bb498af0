package main

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/versionmacro"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

const (
	withMacro = "Transform: cfnhandlers-Versions\n"
	plain     = `Parameters:
  Greeting: {Type: String, Default: hello}
  Password: {Type: String, Default: ` + testbed.Secret + `, NoEcho: true}
  Team: {Type: String, Default: web}
Resources:
  Function:
    Type: AWS::Lambda::Function
    Properties:
      FunctionName: app
      Code: {ZipFile: code}
      Environment: {Variables: {VALUE: !Ref Greeting}}
      Tags: [{Key: team, Value: !Ref Team}]
  Version: {Type: AWS::Lambda::Version, Metadata: {cfnhandlers: follow}, Properties: {FunctionName: !Ref Function}}
  Allow: {Type: AWS::Lambda::Permission, Properties: {FunctionName: !Ref Version}}
  Live: {Type: AWS::Lambda::Alias, Properties: {Name: live, FunctionName: !Ref Function, FunctionVersion: !GetAtt Version.Version}}
`
	failure = "  Failure: {Type: Test::Failure, DependsOn: Live}\n"
)

// account is a bed with the macro. It fails the test if, at any event, the alias is on a version that doesn't exist.
type account struct {
	*testbed.Bed
	parameters map[string]string
}

func run(t *testing.T, story func(account)) {
	t.Helper()
	testbed.Run(t, awssim.Options{}, func(b *testbed.Bed) {
		b.SetMacro(testbed.East, "cfnhandlers-Versions", b.EditFunction(testbed.East, "macro", func(f *awssim.Function) {
			f.Run = func(ctx context.Context, in awssim.Invocation) error {
				reply, err := versionmacro.Handler(zap.NewNop()).Invoke(ctx, in.Payload)
				in.Respond(reply)
				return err
			}
		}))
		b.Driver.OnEvent = func(event stackdriver.Event) {
			if f := b.Function(testbed.East, "app"); f != nil && len(f.Aliases["live"]) > 0 && f.Version(f.Aliases["live"][0]) == nil {
				b.T.Errorf("at %s of %s, the alias is on a version that is gone", event.Status, event.LogicalID)
			}
		}
		story(account{b, map[string]string{}})
	})
}

func (a account) try(text string) stackdriver.Outcome {
	a.T.Helper()
	outcome, err := a.Driver.Deploy(context.Background(), stackdriver.Deployment{Name: "app", Region: testbed.East, Template: []byte(text), Parameters: maps.Clone(a.parameters)})
	if err != nil || len(outcome.Dangling) > 0 {
		a.T.Fatalf("deploying: %v %v", err, outcome.Dangling)
	}
	return outcome
}

func (a account) expectLive(version int, value string) {
	a.T.Helper()
	f := a.Function(testbed.East, "app")
	live := f.Version(f.Aliases["live"][0])
	environment, _ := live.Config["Environment"].(*template.Node)
	if got := environment.Get("Variables", "VALUE").Str(); live.Number != version || got != value {
		a.T.Fatalf("the alias is on version %d with %q, want %d with %q", live.Number, got, version, value)
	}
}

func (a account) deploy(text string, version int, value string) stackdriver.Outcome {
	a.T.Helper()
	outcome := a.ExpectSuccess(a.try(text))
	a.expectLive(version, value)
	return outcome
}

func TestALiveStackMovesOverAndBackInOneDeployEach(t *testing.T) {
	for _, policy := range []string{"Delete", "Retain"} {
		run(t, func(a account) {
			native := strings.Replace(plain, "Version: {", "Version: {DeletionPolicy: "+policy+", ", 1)
			a.deploy(native, 1, "hello")
			a.deploy(withMacro+native, 2, "hello")
			a.deploy(native, 3, "hello")
			a.deploy(withMacro+native, 2, "hello")
			a.deploy(native, 4, "hello")
		})
	}
}

func TestAFailedMoveRollsBackAndCanBeTriedAgain(t *testing.T) {
	run(t, func(a account) {
		a.deploy(plain, 1, "hello")
		a.ExpectRollback(a.try(withMacro + plain + failure))
		a.expectLive(1, "hello")
		a.deploy(withMacro+plain, 2, "hello")
		a.ExpectRollback(a.try(plain + failure))
		a.expectLive(2, "hello")
		a.deploy(plain, 4, "hello")
	})
}

func TestAParameterReachesTheAliasAndATagPublishesNothing(t *testing.T) {
	run(t, func(a account) {
		a.deploy(withMacro+plain, 1, "hello")
		a.parameters["Greeting"] = "hallo"
		a.deploy(withMacro+plain, 2, "hallo")
		a.parameters["Team"] = "shop"
		a.deploy(withMacro+plain, 2, "hallo")
		if calls := a.During(func() { a.try(withMacro + plain) }); len(calls) > 0 {
			t.Errorf("with no change, the publisher made the calls %v", calls)
		}
		a.ExpectVersions(1, 2)
	})
}

func TestASecretReachesTheAliasAndOnlyItsChangePublishes(t *testing.T) {
	run(t, func(a account) {
		text := withMacro + strings.Replace(plain, "!Ref Greeting", "!Ref Password", 1)
		a.deploy(text, 1, testbed.Secret)
		a.deploy(text, 1, testbed.Secret)
		a.parameters["Password"] = testbed.Secret + "2"
		a.deploy(text, 2, testbed.Secret+"2")
		a.ExpectVersions(1, 2)
		for _, resource := range a.Driver.Inventory() {
			if resource.LogicalID != "Function" && strings.Contains(string(resource.Properties.JSON()), testbed.Secret) {
				t.Errorf("%s was sent the secret", resource.LogicalID)
			}
		}
	})
}

// CloudFormation looks a dynamic reference up again when it updates the function, whatever for.
func TestADynamicReferenceReachesTheAliasWhenItReachesTheFunction(t *testing.T) {
	run(t, func(a account) {
		text := withMacro + strings.Replace(plain, "!Ref Greeting", `"{{resolve:ssm:/greeting}}"`, 1)
		for i, value := range []string{"hello", "hallo"} {
			a.SetParameter(awssim.Parameter{Region: testbed.East, Name: "/greeting", Values: []string{value}})
			a.parameters["Team"] = fmt.Sprint("team", i)
			a.deploy(text, i+1, value)
		}
	})
}

func TestOldVersionsAreKeptUnlessPruningIsAskedForAndNoneIsExported(t *testing.T) {
	const pruning = "Metadata: {cfnhandlers: {KeepVersions: 2}}\n"
	for more, want := range map[string][]int{"": {1, 2, 3, 4}, pruning: {3, 4}, pruning + "Outputs: {Arn: {Value: !Ref Version}}": {1, 2, 3, 4}} {
		run(t, func(a account) {
			for i, greeting := range []string{"a", "b", "c", "d"} {
				a.parameters["Greeting"] = greeting
				a.deploy(withMacro+plain+more, i+1, greeting)
			}
			a.ExpectVersions(want...)
		})
	}
}
