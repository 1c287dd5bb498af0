package keep_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/fakecdk"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

const (
	certificateType = "AWS::CertificateManager::Certificate"
	tableType       = "AWS::DynamoDB::Table"
	parameterType   = "AWS::SSM::Parameter"
)

type properties = map[string]fakecdk.Value

func certificate(stack, id string) fakecdk.Resource {
	return fakecdk.Resource{Stack: stack, ID: id, Type: certificateType, Properties: properties{"DomainName": fakecdk.Text("example.com")}}
}

func user(stack, id string, value fakecdk.Value) fakecdk.Resource {
	return fakecdk.Resource{Stack: stack, ID: id, Type: parameterType, Properties: properties{"Value": value}}
}

// pair is a producer with a certificate, and a consumer that uses it.
func pair(consumerRegion string) fakecdk.App {
	return fakecdk.App{
		Stacks:    []fakecdk.Stack{{Name: "producer", Region: testbed.East}, {Name: "consumer", Region: consumerRegion}},
		Resources: []fakecdk.Resource{certificate("producer", "Cert"), user("consumer", "Use", fakecdk.Ref("Cert"))},
	}
}

func weakPair(consumerRegion string) fakecdk.App {
	app := pair(consumerRegion)
	app.Strength = fakecdk.Weak
	return app
}

const otherAccount = "222222222222"

func pairOfAccounts() fakecdk.App {
	app := pair(testbed.West)
	app.Stacks[1].Account = otherAccount
	return app
}

// inEachShape runs a story for every way in which a value gets from Cert to Use. The short form takes one, which differs from story to story.
func inEachShape(t *testing.T, story func(*project)) {
	shapes := map[string]fakecdk.App{
		"native": pair(testbed.East), "cross-region": pair(testbed.West),
		"weak": weakPair(testbed.West), "weak in a region": weakPair(testbed.East), "between accounts": pairOfAccounts(),
	}
	for _, name := range []string{"native", "cross-region", "weak"} {
		nested := shapes[name].Clone()
		nested.Stage, nested.Resources[0].Nested, nested.Resources[1].Nested = "Prod", "Part", "Part"
		shapes[name+", nested in a stage"] = nested
	}
	names, run := slices.Sorted(maps.Keys(shapes)), testbed.Sampled(t, len(shapes))
	first := len(t.Name()) % len(names)
	for _, name := range slices.Concat(names[first:], names[:first]) {
		run(name, func(t *testing.T) { start(t, shapes[name], story) })
	}
}

// nearAndFar returns the producer's region and another. The short form takes one of them.
func nearAndFar(t *testing.T) []string {
	regions := []string{testbed.East, testbed.West}
	if testing.Short() {
		return regions[len(t.Name())%2:][:1]
	}
	return regions
}

func (p *project) replaceCert(domain string) { p.set("Cert", "DomainName", fakecdk.Text(domain)) }

func TestAReferenceIsDropped(t *testing.T) {
	inEachShape(t, func(p *project) {
		p.app.Resources = append(p.app.Resources, certificate("producer", "Other"), user("consumer", "OtherUse", fakecdk.Ref("Other")))
		p.deploy()
		p.ExpectText(p.notes, "Nothing that is in use needs keeping")

		p.remove("Use")
		p.deploy()
		p.ExpectText(p.notes, "producer keeps for consumer (", "until the next deploy after this one", "RefCert")
		p.settle(1)
	})
}

func TestTheLastReferenceGoesWithItsResource(t *testing.T) {
	inEachShape(t, func(p *project) {
		p.remove("Use", "Cert")
		p.deploy()
		p.expectCount(stackdriver.Live, "Cert", 1)
		p.settle(1)
		p.expectCount(stackdriver.Deleted, "Cert", 1)
		if left := p.Parameters(); len(left) > 0 {
			p.T.Errorf("Parameter Store still has %v", left)
		}
	})
}

func TestAResourceMovesToANewID(t *testing.T) {
	inEachShape(t, func(p *project) {
		p.rename("Cert", "NewCert")
		p.deploy()
		p.expectCount(stackdriver.Live, "Cert", 1)
		p.settle(1)
		p.expectCount(stackdriver.Deleted, "Cert", 1)
	})
}

func TestAResourceIsReplacedUnderItsID(t *testing.T) {
	inEachShape(t, func(p *project) {
		old := p.live("Cert")
		p.replaceCert("example.org")
		p.deploy()
		p.ExpectText(p.notes, "at its present value; the app's value is exported as", "fnh2", "retained")
		if saysToDelete(p.notes, old) {
			p.T.Errorf("adopt says to delete what is in use:\n%s", p.notes)
		}

		p.deploy()
		p.ExpectText(p.notes, "no stack uses it any more", old.PhysicalID, "cfnh gc --regions us-east-1")
		p.settle(1)
		p.expectCount(stackdriver.Retained, "Cert", 1)
		p.expectCount(stackdriver.Deleted, "Cert", 0)
	})
}

func TestAChangeAtEveryDeploy(t *testing.T) {
	inEachShape(t, func(p *project) {
		for _, domain := range []string{"a.example", "b.example", "c.example"} {
			p.replaceCert(domain)
			p.deploy()
			p.expectUnused()
		}
		p.settle(2)
		for _, r := range p.inState(stackdriver.Retained, "Cert") {
			if !saysToDelete(p.told, r) {
				p.T.Errorf("adopt never said to delete %s:\n%s", r.PhysicalID, p.told)
			}
		}
		p.expectCount(stackdriver.Retained, "Cert", 3)
	})
}

func TestAFailureInEitherStack(t *testing.T) {
	inEachShape(t, func(p *project) {
		p.replaceCert("example.org")
		for range 2 {
			p.deployPartly(fakecdk.Deployment{FailIn: "producer"})
			p.deployPartly(fakecdk.Deployment{FailIn: "consumer"})
			p.deploy()
		}
		p.settle(1)
	})
}

func TestOneStackAtATime(t *testing.T) {
	inEachShape(t, func(p *project) {
		p.replaceCert("example.org")
		old := p.live("Cert").PhysicalID
		p.deployPartly(fakecdk.Deployment{Only: []string{"consumer"}})
		for range 2 {
			p.deployPartly(fakecdk.Deployment{Only: []string{"producer"}})
			p.ExpectText(p.notes, "until the first deploy after consumer (", "has let go")
		}
		// The second time, it must not return to the first name, which still has the old value.
		for range 2 {
			p.deployPartly(fakecdk.Deployment{Only: []string{"consumer"}})
			p.expectCurrentValues()
		}
		if p.live("Cert").PhysicalID == old {
			p.T.Errorf("the certificate was not replaced")
		}
		p.settle(2)
	})
}

func TestOneConsumerForOneRegionAtATime(t *testing.T) {
	for _, regions := range [][]string{{testbed.East, testbed.West, testbed.EU}, {testbed.West, testbed.EU, testbed.East}} {
		t.Run(strings.Join(regions, " "), func(t *testing.T) {
			start(t, pair(regions[0]), func(p *project) {
				for _, region := range append(regions[1:], regions...) {
					p.app.Stack("consumer").Region = region
					p.deploy()
					p.ExpectText(p.notes, "until the first deploy after consumer (", "has let go, or is deleted")
				}
				p.expectCount(stackdriver.Live, "Use", 3)
				if producer, _ := p.FindStack(testbed.East, "producer"); len(p.Parameters()) != 2 || len(producer.Outputs) != len([]string{"the export", kept.Output}) {
					p.T.Errorf("the exports are %v and %v, want one for each region", p.Parameters(), producer.Outputs)
				}
				for _, region := range regions[:2] {
					p.Stack("consumer", region).Delete()
				}
				p.settle(1)
			})
		})
	}
}

// No schema says whether updating a parameter changes its Value attribute.
func TestAValueThatMayChange(t *testing.T) {
	for property, retold := range map[string]string{"Value": "second", "Description": "first"} {
		for _, region := range nearAndFar(t) {
			app := pair(region)
			app.Resources = []fakecdk.Resource{user("producer", "Source", fakecdk.Text("first")), user("consumer", "Use", fakecdk.Value{Resource: "Source", Attribute: "Value"})}
			start(t, app, func(p *project) {
				p.set("Source", property, fakecdk.Text("second"))
				p.deploy()
				p.ExpectText(p.notes, "at its present value")
				p.ExpectText(p.live("Use").Properties.Get("Value").Str(), retold)
				p.settle(2)
			})
		}
	}
}

// Nothing else changes in the consumer, so its change set could be empty.
func TestAnImportGivesWayToItsOwnValue(t *testing.T) {
	inEachShape(t, func(p *project) {
		p.set("Use", "Value", fakecdk.Text(p.live("Cert").PhysicalID))
		p.deploy()
		p.settle(1)
	})
}

func TestASubnetIsPutBackWithItsRoutes(t *testing.T) {
	app := pair(testbed.East)
	app.Resources = []fakecdk.Resource{
		{Stack: "producer", ID: "Subnet", Type: "AWS::EC2::Subnet"},
		{Stack: "producer", ID: "Table", Type: "AWS::EC2::RouteTable"},
		{Stack: "producer", ID: "Gateway", Type: "AWS::EC2::NatGateway"},
		{Stack: "producer", ID: "Link", Type: "AWS::EC2::SubnetRouteTableAssociation", Properties: properties{"SubnetId": fakecdk.Ref("Subnet"), "RouteTableId": fakecdk.Ref("Table")}},
		{Stack: "producer", ID: "Route", Type: "AWS::EC2::Route", Properties: properties{"RouteTableId": fakecdk.Ref("Table"), "NatGatewayId": fakecdk.Ref("Gateway")}},
		user("consumer", "Use", fakecdk.Ref("Subnet")),
	}
	start(t, app, func(p *project) {
		p.app.Resources = nil
		p.deploy()
		p.expectCount(stackdriver.Live, "Gateway", 1)
		p.settle(1)
		p.expectCount(stackdriver.Deleted, "Gateway", 1)
	})
}

func TestAValueThatIsPassedOnThroughStacks(t *testing.T) {
	app := pair(testbed.West)
	app.Stacks = append(app.Stacks, fakecdk.Stack{Name: "last", Region: testbed.West})
	app.Resources = append(app.Resources, user("last", "LastUse", fakecdk.Value{Resource: "Use", Attribute: "Value"}))
	start(t, app, func(p *project) {
		p.replaceCert("example.org")
		p.settle(3)
		p.remove("Cert", "Use", "LastUse")
		p.settle(3)
	})
}

// Both exports of Cert need the removed Zone. The second is also what the old value of Middle was made from.
func TestAnExportThatWaitsForAnotherStacksPinSaysSo(t *testing.T) {
	app := pair(testbed.West)
	app.Stacks = append(app.Stacks, fakecdk.Stack{Name: "last", Region: testbed.West})
	app.Resources = append(app.Resources, certificate("producer", "Zone"), certificate("consumer", "Middle"), user("last", "LastUse", fakecdk.Ref("Middle")))
	app.Resource("Cert").Properties["DomainName"] = fakecdk.Ref("Zone")
	app.Resource("Middle").Properties["DomainName"] = fakecdk.ARN("Cert")
	start(t, app, func(p *project) {
		p.remove("Zone")
		p.replaceCert("example.org")
		p.deploy()
		for range 3 {
			p.deployAgain()
		}
		p.expectSettled()
	})
}

func TestAnExportByName(t *testing.T) {
	app := pair(testbed.East)
	app.Stacks[1].After = []string{"producer"}
	app.Outputs = []fakecdk.Output{{Stack: "producer", Key: "Shared", Export: "shared", Value: fakecdk.Ref("Cert")}}
	app.Resources[1] = user("consumer", "Use", fakecdk.Value{Import: "shared"})
	start(t, app, func(p *project) {
		// Nothing in the app orders the two any more, so adopt has to.
		p.app.Stacks[1].After = nil
		p.rename("Cert", "NewCert")
		p.deploy()
		p.expectCount(stackdriver.Live, "Cert", 1)
		p.settle(2)
		p.expectCount(stackdriver.Deleted, "Cert", 1)

		p.app.Outputs[0].Export = "renamed"
		p.app.Stacks[1].After = []string{"producer"}
		p.set("Use", "Value", fakecdk.Value{Import: "renamed"})
		p.settle(2)
	})
}

func TestAttachmentsStayWithTheirResource(t *testing.T) {
	app := pair(testbed.West)
	app.Resources = []fakecdk.Resource{
		{Stack: "producer", ID: "Layer", Type: "AWS::Lambda::LayerVersion", Properties: properties{"Description": fakecdk.Text("one")}},
		{Stack: "producer", ID: "Grant", Type: "AWS::Lambda::LayerVersionPermission", Properties: properties{"LayerVersionArn": fakecdk.Ref("Layer")}},
		user("consumer", "Use", fakecdk.Ref("Layer")),
	}
	start(t, app, func(p *project) {
		p.set("Layer", "Description", fakecdk.Text("two"))
		p.settle(3)
		p.expectCount(stackdriver.Retained, "Grant", 1)

		p.remove("Layer", "Grant", "Use")
		p.deploy()
		p.expectCount(stackdriver.Live, "Grant", 1)
		p.settle(1)
	})
}

func TestWhatAResourceNeedsIsPutBack(t *testing.T) {
	const needs = `{
		"Parameters": {"Domain": {"Type": "String", "Default": "example.com"}},
		"Mappings": {"Keys": {"default": {"kind": "RSA_2048"}}},
		"Conditions": {"Named": {"Fn::Not": [{"Condition": "Unnamed"}]}, "Unnamed": {"Fn::Equals": [{"Ref": "Domain"}, ""]}},
		"Resources": {
			"First": {"Type": "AWS::SNS::Topic"},
			"Cert": {"Type": "` + certificateType + `", "DependsOn": "First", "Properties": {
				"DomainName": {"Fn::If": ["Named", {"Ref": "Domain"}, "example.com"]},
				"KeyAlgorithm": {"Fn::FindInMap": ["Keys", "default", "kind"]}
			}}
		}
	}`
	start(t, fakecdk.App{}, func(p *project) {
		p.app, p.patch = pair(testbed.West), mergeInto(p, 0, needs)
		p.deploy()
		p.remove("Cert", "Use")
		p.patch = nil
		p.deploy()
		p.expectCount(stackdriver.Live, "First", 1)
		p.expectCount(stackdriver.Deleted, "Cert", 0)
		p.settle(1)
	})
}

// mergeInto returns a patch that sets entries in the sections of a stack's template.
func mergeInto(p *project, stack int, sections string) func(*assembly.Assembly) {
	extra, err := template.ParseJSON([]byte(sections))
	p.must(err)
	return func(a *assembly.Assembly) {
		for section, entries := range extra.All() {
			for key, entry := range entries.All() {
				a.Stacks[stack].Template.Root.Ensure(section).Set(key, entry.Clone())
			}
		}
	}
}

func TestWhatAHeldPinWasMadeFromIsNotSaidToGo(t *testing.T) {
	app := fakecdk.App{Strength: fakecdk.Weak}
	for n := range 4 {
		app.Stacks = append(app.Stacks, fakecdk.Stack{Name: fmt.Sprint("stack", n), Region: testbed.East})
		app.Resources = append(app.Resources, certificate(fmt.Sprint("stack", n), fmt.Sprint("Cert", n)))
		if n > 0 {
			app.Resources[n].Properties["DomainName"] = fakecdk.Ref(fmt.Sprint("Cert", n-1))
		}
	}
	app.Resources[2].Nested = "Part"
	start(t, app, func(p *project) {
		p.set("Cert0", "DomainName", fakecdk.Text("example.org"))
		p.deployPartly(fakecdk.Deployment{FailIn: "stack2"})
		// The nested stack is put back for the last one, and goes on reading the old value.
		p.remove("Cert2", "Cert3")
		p.deploy()
		for range 4 {
			p.deployAgain()
		}
		p.expectSettled()
	})
}

func TestASecondRunChangesNothing(t *testing.T) {
	inEachShape(t, func(p *project) {
		for _, edit := range []func(){func() { p.replaceCert("example.org") }, func() {}, func() { p.remove("Cert", "Use") }} {
			edit()
			p.must(p.synth(nil))
			first := p.files(p.dir)
			_, err := adoptDir(p.dir, p.pass(nil))
			p.must(err)
			if diff := cmp.Diff(first, p.files(p.dir)); diff != "" {
				p.T.Errorf("the second run changed the assembly:\n%s", diff)
			}
			p.must(fakecdk.Deployment{}.Run(context.Background(), p.Driver, p.dir))
		}
	})
}

func TestAVersionThatItsReplicasKeepIsRecordedForGC(t *testing.T) {
	function := func(code string) []fakecdk.Resource {
		return []fakecdk.Resource{
			{Stack: "producer", ID: "Fn", Type: "AWS::Lambda::Function", Properties: properties{"FunctionName": fakecdk.Text("edge"), "Description": fakecdk.Text(code)}},
			{Stack: "producer", ID: "Version" + code, Type: "AWS::Lambda::Version", Properties: properties{"FunctionName": fakecdk.Ref("Fn")}},
			{Stack: "consumer", ID: "Site", Type: "AWS::CloudFront::Distribution", Properties: properties{"LambdaFunctionARN": fakecdk.Ref("Version" + code)}},
		}
	}
	app := pair(testbed.West)
	app.Resources = function("One")
	start(t, app, func(p *project) {
		p.Driver.ReplicaTime = time.Hour
		p.app.Resources = function("Two")
		p.deploy()
		p.must(p.synth(nil))
		p.ExpectText(fmt.Sprint(fakecdk.Deployment{}.Run(context.Background(), p.Driver, p.dir)), "UPDATE_COMPLETE", "replicated function")
		p.collect()
		if left := p.VersionNumbers(testbed.East, "edge"); len(left) != 2 {
			p.T.Errorf("the versions are %v, want both while there are replicas", left)
		}
		time.Sleep(2 * time.Hour)
		p.collect()
		if left := p.VersionNumbers(testbed.East, "edge"); len(left) != 1 {
			p.T.Errorf("the versions are %v, want the second alone", left)
		}
	})
}
