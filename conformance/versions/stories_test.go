//go:build conformance

package versions_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/conformance/internal/sandbox"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/templatefile"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

// What each kind of change does to an alias is tested in process. This is the part that needs CDK.
func TestAnAppMovesOverAndBackAndANewHashIsNoChange(t *testing.T) {
	a := start(t)
	native := sandbox.App{a.Deploy(app(t, latest, "plain", "first")).Expect(0).Assembly}
	a.Deploy(app(t, latest, "plain", "first").Adopted(t, "--versions")).Expect(0, "publishes the versions of api")
	a.expectLive("api", 2, "hello")
	a.Deploy(app(t, latest, "plain", "first", "new-hash").Adopted(t, "--versions")).Expect(0, "no changes")

	a.Deploy(native).Expect(0)
	a.expectLive("api", 3, "hello")
	if got := a.Cloud.VersionNumbers(east, "api"); !slices.Equal(got, []int{2, 3}) || a.provider("app") != "" {
		t.Errorf("the versions are %v, and the provider is %q; want ours kept, and no provider", got, a.provider("app"))
	}
	a.expectNoDenial()
}

func TestNoAttributeOfACustomResourceReachesATrigger(t *testing.T) {
	a := start(t)
	assembly := a.Synth(app(t, latest, "secrets", "first").Adopted(t, "--versions")).Expect(0, "changes at every deploy").Assembly
	root, err := templatefile.Load(filepath.Join(assembly, "app.template.json"))
	if err != nil {
		t.Fatal(err)
	}
	var triggers []*template.Node
	for _, resource := range root.Get("Resources").All() {
		if resource.Get("Type").Str() == catalogue.LambdaVersionType {
			triggers = append(triggers, resource.Get("Properties", "Trigger"))
		}
	}
	if all := template.NewList(triggers...); len(triggers) != 1 || len(all.References()) > 0 {
		t.Errorf("the Triggers are %s", all.JSON())
	}
}

func TestAnAppWithEveryKindOfFunction(t *testing.T) {
	a := start(t)
	adopted := func(code string) sandbox.App {
		return app(t, oldest, "mixed", code).Adopted(t, "--versions", "--keep-versions", "2")
	}
	a.Deploy(app(t, oldest, "mixed", "first")).Expect(0)
	a.Deploy(adopted("first")).Expect(0,
		"stays native: Custom::LambdaVersion has no ProvisionedConcurrencyConfig", "is pruned: the output Exported hands it on", "changes at every deploy", "add --keep-used",
		"it isn't the currentVersion of pinned")
	a.expectLive("api", 2, "plain")
	a.expectLive("caller", 2, awssim.ARN("lambda", east, "function:api:live"))
	a.expectLive("warm", 1, "plain")

	a.Deploy(adopted("second"), "--parameters", "Password=second-s3cr3t").Expect(0)
	a.expectLive("nested", 3, "second-s3cr3t")
	for _, version := range a.live(catalogue.LambdaVersionType) {
		if text := string(version.Properties.JSON()); strings.Contains(text, "s3cr3t") {
			t.Errorf("%s was sent the secret: %s", version.LogicalID, text)
		}
	}

	last := sandbox.App{a.Deploy(adopted("third")).Expect(0).Assembly}
	for function, want := range map[string][]int{"api": {3, 4}, "caller": {3, 4}, "nested": {3, 4}, "exported": {2, 3, 4}, "pinned": {1}} {
		if got := a.Cloud.VersionNumbers(east, function); !slices.Equal(got, want) {
			t.Errorf("%s has the versions %v, want %v", function, got, want)
		}
	}
	a.expectLive("pinned", 1, "plain")
	expectNarrowRole(a)
	a.Destroy(last).Expect(0)
	a.expectNoDenial()
}

// expectNarrowRole asks the IAM evaluator about the provider of the mixed app's top-level stack.
func expectNarrowRole(a account) {
	stack, _ := a.Cloud.FindStack(east, "app")
	for action, want := range map[string]bool{"DescribeStacks": true, "DescribeStackEvents": true, "GetTemplate": true, "UpdateStack": false} {
		if got := a.RoleAllows(a.provider("app"), "cloudformation:"+action, stack.ID); got != want {
			a.t.Errorf("%s on its own stack: allowed is %t", action, got)
		}
	}
	if a.RoleAllows(a.provider("app"), "cloudformation:GetTemplate", awssim.ARN("cloudformation", east, "stack/other/1")) {
		a.t.Error("the provider may read another stack's template")
	}
	for _, verdict := range []struct {
		action, function string
		want             bool
	}{
		{"PublishVersion", "api", true},
		{"PublishVersion", "caller", true},
		{"DeleteFunction", "api:3", true},
		{"DeleteFunction", "api", false},
		{"DeleteFunction", "exported:3", false},
		{"UpdateFunctionCode", "api", false},
		{"InvokeFunction", "api", false},
		{"GetFunction", "api2", false},
		{"GetFunction", "unversioned", false},
		{"PublishVersion", "warm", false},
		{"PublishVersion", "nested", false},
	} {
		if got := a.RoleAllows(a.provider("app"), "lambda:"+verdict.action, awssim.ARN("lambda", east, "function:"+verdict.function)); got != verdict.want {
			a.t.Errorf("%s on %s: allowed is %t", verdict.action, verdict.function, got)
		}
	}
}

func TestAPipelinesStackUsesTheProviderStack(t *testing.T) {
	a, pipeline := start(t), app(t, latest, "pipeline", "first")
	a.Synth(pipeline.Adopted(t, "--versions")).Expect(2, "the CDK Pipeline in pipeline deploys it", "--provider-stack cfnhandlers")

	a.Provide(east)
	a.Deploy(pipeline.Adopted(t, "--versions", "--provider-stack", "cfnhandlers"), "Prod/*").Expect(0)
	a.expectLive("api", 1, "hello")
	if len(a.live(catalogue.LambdaVersionType)) != 1 || a.provider("Prod-app") != "" {
		t.Errorf("the stack has %v, and the provider %q", a.live(catalogue.LambdaVersionType), a.provider("Prod-app"))
	}
}

// CDK's reader of the parameter is a stand-in here, so the test looks at what would make it read again.
func TestAnEdgeFunctionsStackIsToldToReadTheNewVersion(t *testing.T) {
	a := start(t)
	deploy := func(app sandbox.App, number string) (refreshToken string) {
		a.Deploy(app).Expect(0)
		reader := a.live("Custom::CrossRegionStringParameterReader")[0].Properties
		if got, _ := a.Cloud.Resolve(east, reader.Get("ParameterName").Str()); got != awssim.ARN("lambda", east, "function:edge:"+number) {
			t.Errorf("the parameter holds %s, want version %s", got, number)
		}
		return reader.Get("RefreshToken").Str()
	}
	native := app(t, latest, "edge", "first")
	if before, after := deploy(native, "1"), deploy(native.Adopted(t, "--versions"), "2"); before == after {
		t.Errorf("after moving over, the RefreshToken is still %s", after)
	}
}
