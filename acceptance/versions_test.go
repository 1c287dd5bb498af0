//go:build acceptance

package acceptance

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

const inlineCode = "def handler(event, context): pass"

// app is a stack with a function, whose content is the variable GREETING.
type app struct {
	testStack
	function string
}

func newApp(t *testing.T, name string) app {
	return app{newStack(t, run.home, name), run.named("app-" + name)}
}

// functionProperties takes text or an expression.
func (a app) functionProperties(greeting any) object {
	return object{
		"FunctionName": a.function, "Role": run.home.support["AppRole"], "Runtime": "python3.13", "Handler": "index.handler",
		"Environment": object{"Variables": object{"GREETING": greeting}},
	}
}

func (a app) bare(greeting string) template {
	properties := a.functionProperties(greeting)
	properties["Code"] = object{"ZipFile": inlineCode}
	return template{Resources: resources{"Function": {Type: "AWS::Lambda::Function", Properties: properties}}}
}

// published adds our version, with more properties if given, and the alias "live".
func (a app) published(greeting string, more object) template {
	version := object{"FunctionName": ref("Function"), "Trigger": greeting}
	maps.Copy(version, more)
	return a.bare(greeting).with("Version", handled(catalogue.VersionPublisher, version)).with("Live", resource{
		Type: "AWS::Lambda::Alias", Properties: object{"Name": "live", "FunctionName": ref("Function"), "FunctionVersion": getAtt("Version", "Version")},
	})
}

// expectLive takes the alias's version and that version's greeting, as in "1 hello".
func (a app) expectLive(want string) {
	a.t.Helper()
	eventually(a.t, "the alias", want, func() string {
		aliases, err := a.in.lambda.ListAliases(ctx, &lambda.ListAliasesInput{FunctionName: &a.function})
		if err != nil || len(aliases.Aliases) != 1 {
			return fmt.Sprint("no single alias: ", err)
		}
		version := aliases.Aliases[0].FunctionVersion
		out, err := a.in.lambda.GetFunction(ctx, &lambda.GetFunctionInput{FunctionName: &a.function, Qualifier: version})
		check(a.t, err)
		return *version + " " + out.Configuration.Environment.Variables["GREETING"]
	})
}

func (a app) expectVersions(want string) {
	a.t.Helper()
	eventually(a.t, "the versions", want, func() string {
		out, err := a.in.lambda.ListVersionsByFunction(ctx, &lambda.ListVersionsByFunctionInput{FunctionName: &a.function})
		check(a.t, err)
		var numbers []string
		for _, version := range out.Versions {
			if *version.Version != "$LATEST" {
				numbers = append(numbers, *version.Version)
			}
		}
		slices.Sort(numbers)
		return strings.Join(numbers, " ")
	})
}

func TestVersionsFollowContentAndArePruned(t *testing.T) {
	defer begin(t)()
	a := newApp(t, "content")
	a.deploy(a.published("hello", nil))
	a.deploy(a.published("hello", object{"Trigger": "another commit"}))
	a.expectLive("1 hello")
	a.deploy(a.published("bonjour", nil))
	a.expectLive("2 bonjour")
	a.deploy(a.published("hello", nil))
	a.expectLive("1 hello")
	a.expectVersions("1 2")

	// Version 1 is spared, since a rollback would return to it.
	a.deploy(a.published("hola", object{"KeepVersions": 1}))
	a.expectLive("3 hola")
	a.expectVersions("1 3")
	a.delete()
}

// wrongCode is the digest of no code at all.
var wrongCode = object{"CodeSha256": "47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU="}

func TestVersionIsRefusedAndUndone(t *testing.T) {
	defer begin(t)()
	a := newApp(t, "undone")
	a.deploy(a.published("hello", nil))
	a.fail(a.published("bonjour", wrongCode), "CodeSha256")
	a.expectLive("1 hello")
	a.expectVersions("1")
	a.undoInEveryWay(a.published("bonjour", nil), "Version", func() { a.expectLive("1 hello") })
	a.deploy(a.published("bonjour", nil))
	a.expectLive("2 bonjour")
}

func TestVersionIsRetriedWithRollbackOff(t *testing.T) {
	defer begin(t)()
	a := newApp(t, "retried")
	a.rollbackOff = true
	a.fail(a.published("hello", wrongCode), "CodeSha256")
	a.deploy(a.published("hello", nil))
	a.expectLive("1 hello")
}

func TestMacroPublishesWhatSAMWouldMiss(t *testing.T) {
	defer begin(t)()
	a := newApp(t, "macro")
	// SAM hashes the variable's text, so it misses a new value of the parameter.
	serverless := func(greeting string) template {
		a.parameters = map[string]string{"Greeting": greeting}
		properties := a.functionProperties(ref("Greeting"))
		properties["InlineCode"], properties["AutoPublishAlias"] = inlineCode, "live"
		return template{
			Transform:  []string{"AWS::Serverless-2016-10-31", run.named(providerStack) + catalogue.MacroSuffix},
			Parameters: map[string]object{"Greeting": {"Type": "String"}},
			Resources:  resources{"Function": {Type: "AWS::Serverless::Function", Properties: properties}},
		}
	}
	// The macro refuses a template that SAM hasn't expanded yet.
	refusal := a.start(ctx, serverless("hello").text())
	observed := fmt.Sprint(refusal)
	if refusal == nil {
		observed = a.ended(nil).status
	}
	assume(t, "A stack deploys with our macro listed after SAM, as it will if transforms run in their order", "CREATE_COMPLETE", observed)
	assume(t, "GetTemplate's Processed stage is the template after its transforms", "yes", yesOrNo(strings.Contains(a.storedTemplate("Processed"), "Custom::LambdaVersion")))
	a.expectLive("1 hello")
	a.deploy(serverless("bonjour"))
	a.expectLive("2 bonjour")
}
