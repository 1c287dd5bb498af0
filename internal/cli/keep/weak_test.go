package keep_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/fakecdk"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// underEachAnswer runs a story for both things that a consumer's rollback may do about an output.
func underEachAnswer(t *testing.T, app fakecdk.App, story func(*project)) {
	for name, readsAgain := range map[string]bool{"a rollback reads again": true, "a rollback reuses the value": false} {
		t.Run(name, func(t *testing.T) {
			start(t, app, func(p *project) {
				p.Driver.RollbackReadsOutputs, p.Driver.OnlyNewOutputsAreRead = readsAgain, !readsAgain
				story(p)
			})
		})
	}
}

func TestAWeakConsumerRollsBackOntoWhatItHad(t *testing.T) {
	underEachAnswer(t, pairOfAccounts(), func(p *project) {
		old := p.live("Cert").PhysicalID
		p.replaceCert("example.org")
		p.deployPartly(fakecdk.Deployment{FailIn: "consumer"})
		p.ExpectText(p.live("Use").Properties.Get("Value").Str(), old)

		// The last reference takes the role with it, which the rollback may need.
		p.remove("Use", "Cert")
		p.deployPartly(fakecdk.Deployment{FailIn: "consumer"})
		p.expectCount(stackdriver.Live, fakecdk.ReaderRole, 1)
		p.settle(2)
		p.expectCount(stackdriver.Live, fakecdk.ReaderRole, 0)
	})
}

func TestAConsumerInAnotherAccountIsDeployedAfterItsProducer(t *testing.T) {
	app := pairOfAccounts()
	slices.Reverse(app.Stacks)
	start(t, app, func(p *project) {
		p.replaceCert("example.org")
		p.settle(3)
	})
}

func TestStrengthChangesInOneDeploy(t *testing.T) {
	for _, region := range nearAndFar(t) {
		start(t, pair(region), func(p *project) {
			for _, strength := range []fakecdk.Strength{fakecdk.Weak, fakecdk.Strong} {
				p.app.Strength = strength
				p.deploy()
				p.expectCount(stackdriver.Deleted, "Use", 0)
				p.settle(1)
			}
			p.app.Strength = fakecdk.Weak
			p.replaceCert("example.org")
			p.settle(3)
		})
	}
}

func TestAChangeOfStrengthThatMayReplaceDataNeedsADecision(t *testing.T) {
	app := pair(testbed.West)
	app.Resources[1] = fakecdk.Resource{Stack: "consumer", ID: "Store", Type: tableType, Properties: properties{"ImportSourceSpecification": fakecdk.Ref("Cert")}}
	start(t, app, func(p *project) {
		p.app.Strength = fakecdk.Weak
		p.expectStop("consumer/Store (AWS::DynamoDB::Table) holds data and may be replaced", "ImportSourceSpecification", "another kind of reference")
		p.options.AllowReplace = []string{"consumer/Store"}
		p.deploy()
	})
}

func TestAListInAnAppThatMixesStrengths(t *testing.T) {
	app := pair(testbed.West)
	app.Resources = []fakecdk.Resource{
		{Stack: "producer", ID: "Endpoint", Type: "AWS::EC2::VPCEndpoint", Properties: properties{"ServiceName": fakecdk.Text("one")}},
		{Stack: "consumer", ID: "Use", Type: "AWS::Route53::RecordSet", Properties: properties{"ResourceRecords": fakecdk.List("Endpoint", "DnsEntries").As(fakecdk.Weak)}},
		user("consumer", "StrongUse", fakecdk.Ref("Endpoint")),
	}
	start(t, app, func(p *project) {
		old := p.live("Use").Properties.Get("ResourceRecords")
		p.set("Endpoint", "ServiceName", fakecdk.Text("two"))
		p.deploy()
		if now := p.live("Use").Properties.Get("ResourceRecords"); !now.Is(template.List) || now.Equal(old) {
			p.T.Errorf("the consumer has %s, and had %s", now.JSON(), old.JSON())
		}
		p.settle(2)
	})
}

func TestAWeakReaderOutsideTheSynthesisIsRemembered(t *testing.T) {
	for name, app := range map[string]fakecdk.App{"in the account": weakPair(testbed.West), "in another": pairOfAccounts()} {
		t.Run(name, func(t *testing.T) {
			start(t, app, func(p *project) {
				p.app.Stack("consumer").Region = testbed.EU
				p.deploy()
				p.replaceCert("example.org")
				p.expectStop("consumer (us-west-2), which is outside this assembly")

				p.remove("Use", "Cert")
				for range 3 {
					p.deploy()
					p.expectCount(stackdriver.Live, "Cert", 1)
				}
				_, err := p.Driver.In(p.app.Stack("consumer").Account, testbed.West).Delete(context.Background(), "consumer")
				p.must(err)
				p.settle(1)
				p.expectCount(stackdriver.Live, "Cert", 0)
				if record := p.record("producer"); !record.IsEmpty() {
					p.T.Errorf("the producer still remembers %+v", record)
				}
			})
		})
	}
}

func TestAnAccountThatCannotBeRead(t *testing.T) {
	start(t, pairOfAccounts(), func(p *project) {
		role := p.app.Stack("consumer").LookupRole()
		p.DenyRole(role, true)
		p.must(p.synth(nil))
		p.replaceCert("example.org")
		p.expectStop(role, "cdk bootstrap aws://"+otherAccount+"/us-west-2 --trust-for-lookup "+awssim.Account)

		// Once it has left the app, it goes on counting as a reader.
		p.app.Stacks = p.app.Stacks[:1]
		p.remove("Use", "Cert")
		p.deploy()
		p.ExpectText(p.notes, "taken to be a reader", role)
		p.expectCount(stackdriver.Live, "Cert", 1)
	})
}

func TestAccountsThatReadFromEachOther(t *testing.T) {
	app := pairOfAccounts()
	app.Resources = append(app.Resources, certificate("consumer", "Back"))
	underEachAnswer(t, app, func(p *project) {
		p.app.Resources = append(p.app.Resources, user("producer", "UseBack", fakecdk.Ref("Back")))
		// Its output doesn't exist yet, so this takes the one order that works.
		p.deployPartly(fakecdk.Deployment{Only: []string{"consumer"}})
		p.deploy()

		p.set("Back", "DomainName", fakecdk.Text("example.org"))
		p.expectStop("producer (us-east-1), which is deployed before it")
		p.options.AllowReplace = []string{"consumer/Back"}
		p.deployPartly(fakecdk.Deployment{})
		p.options.AllowReplace = nil
		p.settle(4)
	})
}

func TestAnOutputThatIsReadBothWays(t *testing.T) {
	app := pair(testbed.East)
	app.Stacks = append(app.Stacks, fakecdk.Stack{Name: "weak", Region: testbed.East})
	app.Stacks[1].After = []string{"producer"}
	app.Outputs = []fakecdk.Output{{Stack: "producer", Key: "Shared", Export: "shared", Value: fakecdk.Ref("Cert")}}
	app.Resources[1] = user("consumer", "Use", fakecdk.Value{Import: "shared"})
	start(t, app, func(p *project) {
		p.patch = mergeInto(p, 2, `{"Resources": {"ByKey": {"Type": "`+parameterType+`", "Properties": {
			"Value": {"Fn::GetStackOutput": {"StackName": "producer", "OutputName": "Shared"}}}}}}`)
		p.deploy()
		p.replaceCert("example.org")
		p.deployPartly(fakecdk.Deployment{FailIn: "weak"})
		p.deploy()
		p.ExpectText(p.inState(stackdriver.Live, "ByKey")[0].Properties.Get("Value").Str(), p.live("Cert").PhysicalID)
		p.settle(2)
	})
}

func TestANewWeakReaderIsDeployedWithItsProducer(t *testing.T) {
	start(t, weakPair(testbed.West), func(p *project) {
		p.must(p.synth([]string{"consumer"}))
		p.app.Stack("consumer").Region = testbed.EU
		p.ExpectText(fmt.Sprint(p.synth([]string{"consumer"})), "cdk deploy --exclusively producer consumer")
		p.deployPartly(fakecdk.Deployment{Only: []string{"producer", "consumer"}})
	})
}

func TestAWeakReaderThatItsProducerCannotKnowIsNotCalledSafe(t *testing.T) {
	start(t, weakPair(testbed.West), func(p *project) {
		p.remove("Use", "Cert")
		p.app.Stacks = []fakecdk.Stack{{Name: "one", Region: testbed.EU}, {Name: "another", Region: testbed.EU}}
		p.patch = func(a *assembly.Assembly) {
			for i := range a.Stacks {
				mergeInto(p, i, `{"Resources": {"Use": {"Type": "`+parameterType+`", "Properties": {
					"Value": {"Fn::GetStackOutput": {"StackName": "producer", "Region": "us-east-1", "OutputName": "PublishOutputRefCertBA65B769"}}}}}}`)(a)
			}
		}
		p.must(p.synth(nil))
		p.ExpectText(p.notes, "Nothing protects what one reads from producer/", "Nothing protects what another reads from producer/")
		if strings.Contains(p.notes, "needs keeping") {
			p.T.Errorf("adopt says that all is well:\n%s", p.notes)
		}
	})
}

func TestAReaderThatLetsGoOfAnOutputWhichStaysIsForgotten(t *testing.T) {
	app := pairOfAccounts()
	app.Strength = fakecdk.Weak
	app.Stacks = append(app.Stacks, fakecdk.Stack{Name: "near", Region: testbed.East})
	app.Resources = append(app.Resources, user("near", "NearUse", fakecdk.Ref("Cert")))
	start(t, app, func(p *project) {
		p.remove("Use")
		p.deploy()
		p.expectCount(stackdriver.Live, fakecdk.ReaderRole, 1)
		p.settle(1)
		p.expectCount(stackdriver.Live, fakecdk.ReaderRole, 0)
	})
}
