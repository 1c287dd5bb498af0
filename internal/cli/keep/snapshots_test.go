package keep_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/fakecdk"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// staleAliases returns the aliases of a live function that run other variables or layers than the function has now.
func staleAliases(b *testbed.Bed, logicalID string) (stale []string) {
	settings := func(config map[string]any) string {
		text, err := json.Marshal([]any{config["Environment"], config["Layers"]})
		if err != nil {
			b.T.Fatalf("%v", err)
		}
		return string(text)
	}
	for _, r := range b.Driver.Inventory() {
		if r.State != stackdriver.Live || r.LogicalID != logicalID || r.Type != "AWS::Lambda::Function" {
			continue
		}
		function := b.Account(r.Account).Function(r.Region, r.PhysicalID)
		for name, numbers := range function.Aliases {
			if has := settings(function.Version(numbers[0]).Config); has != settings(function.Config) {
				stale = append(stale, name+" of "+logicalID+" has "+has)
			}
		}
	}
	return stale
}

// behindAlias has the consumer use the certificate in a function, whose alias runs a version with that logical id.
func (p *project) behindAlias(versionID string) {
	nested := p.app.Resource("Use").Nested
	p.app.Resources = append(p.app.Resources,
		fakecdk.Resource{Stack: "consumer", Nested: nested, ID: "Fn", Type: "AWS::Lambda::Function", Properties: properties{"Environment": fakecdk.Ref("Cert")}},
		fakecdk.Resource{Stack: "consumer", Nested: nested, ID: versionID, Type: "AWS::Lambda::Version", Properties: properties{"FunctionName": fakecdk.Ref("Fn")}},
		fakecdk.Resource{Stack: "consumer", Nested: nested, ID: "Live", Type: "AWS::Lambda::Alias", Properties: properties{
			"Name": fakecdk.Text("live"), "FunctionName": fakecdk.Ref("Fn"), "FunctionVersion": {Resource: versionID, Attribute: "Version"},
		}},
	)
	p.deployPartly(fakecdk.Deployment{})
}

// CDK hashes a function's text into the id of its currentVersion, and that text is the same whatever it imports.
func TestAnAliasTakesTheNewValueWithItsFunction(t *testing.T) {
	inEachShape(t, func(p *project) {
		p.behindAlias("FnCurrentVersion0A1B2C3D" + strings.Repeat("0", 32))
		p.replaceCert("example.org")
		p.deployPartly(fakecdk.Deployment{FailIn: "consumer"})
		p.ExpectText(p.notes, "/Fn is published anew")
		for _, domain := range []string{"example.org", "example.org", "example.net", "example.net", "example.net"} {
			p.replaceCert(domain)
			p.deployPartly(fakecdk.Deployment{})
			if stale := staleAliases(p.Bed, "Fn"); stale != nil {
				p.must(fmt.Errorf("the certificate is %s, and %s", p.live("Cert").PhysicalID, stale))
			}
		}
		p.expectSettled()
	})
}

func TestAVersionThatOnlyMayBeReplacedIsMarkedToo(t *testing.T) {
	consumer := func(description string) string {
		return "Conditions: {Open: !Equals [!Ref 'AWS::StackId', a]}\n" + ownTopic +
			"  Api: {Type: AWS::Lambda::Function, Properties: {Environment: {Variables: {A: !ImportValue shared-Value}}}}\n" +
			"  Version: {Type: AWS::Lambda::Version, Metadata: {cfnhandlers: follow}, Properties: {FunctionName: !Ref Api, Description: !If [Open, " + description + ", same]}}\n" +
			"  Live: {Type: AWS::Lambda::Alias, Properties: {Name: live, FunctionName: !Ref Api, FunctionVersion: !GetAtt Version.Version}}\n"
	}
	startPlain(t, topic("false"), consumer("one"), func(r *repository) {
		r.write(topic("true"), consumer("two"))
		if r.round("app", "shared"); staleAliases(r.Bed, "Api") != nil {
			t.Error(staleAliases(r.Bed, "Api"))
		}
	})
}

func TestAVersionThatMayBeMeantToStayIsLeftAlone(t *testing.T) {
	start(t, pair(testbed.East), func(p *project) {
		p.behindAlias("Approved")
		p.replaceCert("example.org")
		p.deployPartly(fakecdk.Deployment{})
		if numbers := p.VersionNumbers(testbed.East, p.live("Fn").PhysicalID); len(numbers) != 1 || numbers[0] != 1 {
			t.Errorf("the versions are %v, want the first alone", numbers)
		}
	})
}

func TestAStageTakesTheNewValueWithItsAPI(t *testing.T) {
	const latest = "Deployment0A1B2C3D0123456789abcdef0123456789abcdef"
	inEachShape(t, func(p *project) {
		part := func(id, kind string, more properties, after ...string) fakecdk.Resource {
			more["RestApiId"] = fakecdk.Ref("Api")
			return fakecdk.Resource{Stack: "consumer", Nested: p.app.Resource("Use").Nested, ID: id, Type: "AWS::ApiGateway::" + kind, Properties: more, DependsOn: after}
		}
		p.app.Resources = append(p.app.Resources,
			fakecdk.Resource{Stack: "consumer", Nested: p.app.Resource("Use").Nested, ID: "Api", Type: "AWS::ApiGateway::RestApi"},
			part("Get", "Method", properties{"Integration": fakecdk.Ref("Cert")}),
			part(latest, "Deployment", properties{}, "Get"), part("Stage", "Stage", properties{"DeploymentId": fakecdk.Ref(latest)}),
			part("Approved", "Deployment", properties{}), part("Pinned", "Stage", properties{"DeploymentId": fakecdk.Ref("Approved")}),
		)
		p.deploy()
		serves := func(stage string) string { return p.live(stage).Properties.Get("DeploymentId").Str() }
		old, approved := serves("Stage"), serves("Pinned")
		p.replaceCert("example.org")
		p.deployPartly(fakecdk.Deployment{})
		if serves("Stage") == old || serves("Pinned") != approved {
			p.T.Errorf("the stages serve %s and %s, want a successor of %s, and %s", serves("Stage"), serves("Pinned"), old, approved)
		}
		p.settle(2)
	})
}

// On its way back to the first name, the function in the middle has the very text that its old version had.
func TestAnAliasNeverReturnsToAVersionThatWasPutBack(t *testing.T) {
	middle := strings.Replace(importing("!ImportValue shared-Value"), "AutoPublishAlias: live", "AutoPublishAlias: live, VersionDeletionPolicy: Delete", 1) +
		"  Version: {Value: !Ref Api.Version, Export: {Name: version}}\n"
	startPlain(t, topic("false"), middle, func(r *repository) {
		laggard := r.Stack("laggard", testbed.East)
		r.ExpectSuccess(laggard.TryTemplate([]byte(ownTopic + "Outputs: {Has: {Value: !ImportValue version}}")))
		r.write(topic("true"), middle)
		var published []int
		for range 5 {
			r.round("app", "shared")
			if stale := staleAliases(r.Bed, "Api"); stale != nil {
				t.Fatal(stale)
			}
			function, _, _ := strings.Cut(strings.Split(r.outputs["app"]["Version"], ":function:")[1], ":")
			published = append(published, slices.Max(r.VersionNumbers(testbed.East, function)))
		}
		if published[4] != published[2] {
			t.Errorf("the newest versions are %v, want no more once nothing changes", published)
		}
		laggard.Delete()
		r.round("app", "shared")
		r.round("app", "shared")
		if r.round("app", "shared") || staleAliases(r.Bed, "Api") != nil {
			t.Error("something is still kept, or stale")
		}
	})
}

func TestASAMAliasTakesANewValueThatSAMDoesNotHash(t *testing.T) {
	function := func(properties string) string {
		return "  Api: {Type: AWS::Serverless::Function, Properties: {CodeUri: 's3://code/api', Runtime: python3.13, Handler: a.b, AutoPublishAlias: live, " + properties + "}}\n"
	}
	for name, c := range map[string]plainChange{
		"a layer": {before: samLayer("one", "Retain"), after: samLayer("two", "Retain"), app: samHeader + ownTopic + function("Layers: [!ImportValue shared-Value]")},
		"a reader's attribute": {
			before: handWriter("false"), after: handWriter("true"),
			app: samHeader + strings.Replace(handReader, "Outputs:", function("Environment: {Variables: {A: !GetAtt Reader.Alerts}}")+"Outputs:", 1),
		},
		"beside a digest of its own": {
			before: topic("false"), after: topic("true"),
			app: samHeader + ownTopic + function("AutoPublishCodeSha256: abc, Description: "+strings.Repeat("d", 250)+", Environment: {Variables: {A: !ImportValue shared-Value}}"),
		},
	} {
		for _, rounds := range [][][]string{{{"app", "shared"}}, {{"shared"}, {"app"}}} {
			startPlain(t, c.before, c.app, func(r *repository) {
				r.write(c.after, c.app)
				for range 3 {
					for _, stacks := range rounds {
						r.round(stacks...)
					}
					if stale := staleAliases(r.Bed, "Api"); stale != nil {
						t.Fatalf("%s, in the rounds %v: %s", name, rounds, stale)
					}
				}
				if r.round("app", "shared") {
					t.Errorf("%s, in the rounds %v: something is still kept", name, rounds)
				}
			})
		}
	}
}
