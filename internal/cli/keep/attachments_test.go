package keep_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/fakecdk"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// attached are the types to which CDK attaches something, each with a property that replaces it.
var attached = map[string]string{
	"AWS::IAM::Role": "Path", "AWS::SQS::Queue": "QueueName", "AWS::SNS::Topic": "TopicName", "AWS::S3::Bucket": "BucketName", "AWS::EC2::RouteTable": "VpcId",
}

func sharing(resourceType string) fakecdk.App {
	app := pair(testbed.East)
	app.Resources = []fakecdk.Resource{
		{Stack: "producer", ID: "Shared", Type: resourceType, Attached: true, Properties: properties{}},
		user("consumer", "Use", fakecdk.Ref("Shared")),
	}
	return app
}

// The deploys fail if what the consumer names has lost an attachment, or has been emptied.
func TestWhatIsRetainedGoesOnWorking(t *testing.T) {
	run := testbed.Sampled(t, 3)
	for _, resourceType := range slices.Sorted(maps.Keys(attached)) {
		for _, dropsAttachments := range []bool{false, true} {
			run(fmt.Sprint(resourceType, " ", dropsAttachments), func(t *testing.T) {
				start(t, sharing(resourceType), func(p *project) {
					p.Driver.EmptyInUpdate = !dropsAttachments
					p.options.AllowReplace = []string{"producer/Shared"}
					p.set("Shared", attached[resourceType], fakecdk.Text("second"))
					p.app.Resource("Shared").Attached = !dropsAttachments
					for range 2 {
						p.deployPartly(fakecdk.Deployment{FailIn: "consumer"})
					}
					p.settle(3)
					if old := p.inState(stackdriver.Retained, "Shared"); len(old) != 1 || old[0].Emptied {
						p.T.Errorf("the old one is %+v, want it retained and untouched", old)
					}
				})
			})
		}
	}
}

func TestAPolicyThatMovesToANewIDStaysWithTheOldOneToo(t *testing.T) {
	start(t, sharing("AWS::IAM::Role"), func(p *project) {
		p.rename("Shared", "Other")
		p.patch = func(a *assembly.Assembly) {
			a.Stacks[0].Template.Root.RenameResources(map[string]string{"OtherDefaultPolicy": "SharedDefaultPolicy"})
		}
		for range 2 {
			p.deployPartly(fakecdk.Deployment{FailIn: "consumer"})
		}
		p.settle(2)
	})
}

func TestAPolicyOutlastsAnOldValueThatWasPassedOn(t *testing.T) {
	app := sharing("AWS::IAM::Role")
	app.Stacks = append(app.Stacks, fakecdk.Stack{Name: "last", Region: testbed.West})
	app.Resources = append(app.Resources, user("last", "LastUse", fakecdk.Value{Resource: "Use", Attribute: "Value"}))
	start(t, app, func(p *project) {
		p.set("Shared", "Path", fakecdk.Text("second"))
		p.deploy()
		for range 3 {
			p.deployAgain()
		}
		p.expectSettled()
	})
}

func TestWhatAPolicyStillNamesIsNotCalledUnused(t *testing.T) {
	app := sharing("AWS::SQS::Queue")
	app.Resource("Shared").Nested = "Part"
	start(t, app, func(p *project) {
		p.options.AllowReplace = []string{"producer/Shared"}
		p.set("Shared", "QueueName", fakecdk.Text("second"))
		p.deploy()
		// The nested stack is put back as it is deployed, with the policy that serves both queues.
		p.remove("Shared", "Use")
		p.deploy()
		p.expectUnused()
		p.deploy()
		p.ExpectText(p.notes, "the old Shared (AWS::SQS::Queue) was retained, and after this deploy no stack uses it")
	})
}

func TestRenamedDataIsRetainedWhole(t *testing.T) {
	start(t, sharing("AWS::S3::Bucket"), func(p *project) {
		p.rename("Shared", "Other")
		p.expectStop("producer/Shared (AWS::S3::Bucket) holds data and would be replaced by producer/Other", "cdk refactor")
		p.options.AllowReplace = []string{"producer/Shared"}
		p.deployPartly(fakecdk.Deployment{FailIn: "consumer"})
		p.options.AllowReplace = nil
		p.settle(3)
		old := p.inState(stackdriver.Retained, "Shared")
		if len(old) != 1 || old[0].Emptied || !saysToDelete(p.notes, old[0]) {
			p.T.Errorf("the old bucket is %+v, want it retained, untouched and on record:\n%s", old, p.notes)
		}
	})
}

func TestDataInARenamedNestedStackNeedsADecision(t *testing.T) {
	app := pair(testbed.East)
	app.Resources[0].Nested = "Part"
	app.Resources = append(app.Resources, fakecdk.Resource{Stack: "producer", ID: "Zone", Type: "AWS::Route53::HostedZone", Nested: "Part"})
	start(t, app, func(p *project) {
		p.app.Resource("Cert").Nested, p.app.Resource("Zone").Nested = "Piece", "Piece"
		p.expectStop("producer/Part/Zone (AWS::Route53::HostedZone) holds data and would be replaced by producer/Piece/Zone")
		p.options.AllowReplace = []string{"producer/Zone"}
		p.settle(2)
		p.expectCount(stackdriver.Retained, "Zone", 1)
	})
}

func TestWhatIsDeletedFirstCannotBeKept(t *testing.T) {
	start(t, sharing("AWS::EC2::Subnet"), func(p *project) {
		p.set("Shared", "CidrBlock", fakecdk.Text("10.0.1.0/24"))
		p.expectStop("producer/SharedRouteTableAssociation (AWS::EC2::SubnetRouteTableAssociation) would be replaced", "deletes this type before", "under new ids")

		p.rename("Shared", "Other")
		p.settle(2)
	})
}

func TestTwoResourcesCannotShareAName(t *testing.T) {
	app := pair(testbed.East)
	app.Resources = []fakecdk.Resource{
		{Stack: "producer", ID: "Alerts", Type: "AWS::SNS::Topic", Properties: properties{"TopicName": fakecdk.Text("alerts")}},
		user("consumer", "Use", fakecdk.Ref("Alerts")),
	}
	start(t, app, func(p *project) {
		p.rename("Alerts", "Notices")
		p.expectStop("producer/Alerts (AWS::SNS::Topic) is still in use", "producer/Notices would have the same TopicName")
		p.rename("Notices", "Alerts")

		// The rollback leaves the new copy behind, so the same deploy would find its name taken.
		p.set("Alerts", "TopicName", fakecdk.Text("notices"))
		p.deployPartly(fakecdk.Deployment{FailIn: "producer"})
		p.expectStop("would get the name notices", "cfnh gc --regions us-east-1")
		p.collect()
		p.settle(3)
	})
}

func TestACopyThatARollbackLeavesBehindIsRecorded(t *testing.T) {
	inEachShape(t, func(p *project) {
		p.replaceCert("example.org")
		p.deployPartly(fakecdk.Deployment{FailIn: "producer"})
		stranded := p.inState(stackdriver.Retained, "Cert")
		// The second try takes the assembly of the first.
		p.must(fakecdk.Deployment{}.Run(context.Background(), p.Driver, p.dir))
		p.deploy()
		if len(stranded) != 1 || !saysToDelete(p.notes, stranded[0]) {
			p.T.Errorf("the rollback left %+v, and adopt says:\n%s", stranded, p.notes)
		}
		p.collect()
		p.expectCount(stackdriver.Retained, "Cert", 0)
	})
}

func TestWhatTheAppRetainsItselfIsNotRecorded(t *testing.T) {
	app := pair(testbed.East)
	app.Resources[0].Policy = "Retain"
	start(t, app, func(p *project) {
		p.replaceCert("example.org")
		p.deployPartly(fakecdk.Deployment{FailIn: "producer"})
		p.settle(3)
		p.collect()
		p.expectCount(stackdriver.Retained, "Cert", 2)
	})
}

func TestRenamedDataThatIsAlsoReplacedLeavesNothingAfterGC(t *testing.T) {
	app := pair(testbed.East)
	app.Resources[1] = user("consumer", "Use", fakecdk.Ref("Orders"))
	app.Resources = append(app.Resources, fakecdk.Resource{Stack: "producer", ID: "Orders", Type: tableType, Properties: properties{"ImportSourceSpecification": fakecdk.Ref("Cert")}})
	start(t, app, func(p *project) {
		p.rename("Orders", "Purchases")
		p.replaceCert("example.org")
		p.options.AllowReplace = []string{"producer/Orders"}
		p.settle(3)
		p.expectCount(stackdriver.Retained, "Orders", 2)
		p.collect()
		p.expectCount(stackdriver.Retained, "Orders", 0)
	})
}

func TestNoRollbackEmptiesTheNewBucket(t *testing.T) {
	start(t, sharing("AWS::S3::Bucket"), func(p *project) {
		p.options.AllowReplace = []string{"producer/Shared"}
		p.set("Shared", "BucketNamespace", fakecdk.Text("second"))
		p.deploy()
		for range 3 {
			p.deployPartly(fakecdk.Deployment{FailIn: "producer"})
			p.deploy()
		}
		p.expectSettled()
		if p.live("Shared").Emptied {
			p.T.Errorf("the bucket in use has been emptied")
		}
	})
}
