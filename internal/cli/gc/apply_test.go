package gc_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/gc"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

// retainAll replaces all of a template's resources, with the record that keep would write.
func (a account) retainAll(text string) {
	a.T.Helper()
	_, redeploy := a.replace(text)
	ctx, live := context.Background(), deployed.InAccount(config(a.Bed), nil)
	producer, err := live.Stack(ctx, stacks.Ref{Name: "producer", Region: east})
	must(a.T, err)
	var record kept.Record
	for _, r := range graph.All(producer.Root()) {
		entry, err := live.Describe(ctx, r)
		must(a.T, err)
		record.Retained = append(record.Retained, entry)
	}
	redeploy(record)
}

const network = `
Resources:
  Vpc: {Type: AWS::EC2::VPC, UpdateReplacePolicy: Retain, Properties: {CidrBlock: 10.REV.0.0/16}}
  Subnet: {Type: AWS::EC2::Subnet, UpdateReplacePolicy: Retain, Properties: {VpcId: !Ref Vpc, CidrBlock: 10.REV.0.0/24}}
  Table: {Type: AWS::EC2::RouteTable, UpdateReplacePolicy: Retain, Properties: {VpcId: !Ref Vpc}}
  Route: {Type: AWS::EC2::Route, UpdateReplacePolicy: Retain, Properties: {RouteTableId: !Ref Table, DestinationCidrBlock: 0.0.0.0/0}}
`

func TestEachTypeGoesByItsOwnIdentifierAndInOrder(t *testing.T) {
	inAccount(t, awssim.Options{DeletionTime: 20 * time.Second}, func(a account) {
		a.retainAll(network + `
  Api: {Type: AWS::Lambda::Function, UpdateReplacePolicy: Retain, Properties: {FunctionName: api-REV, Code: {ZipFile: code}}}
  Invoke: {Type: AWS::Lambda::Permission, UpdateReplacePolicy: Retain, Properties: {FunctionName: !GetAtt Api.Arn, Principal: sns.amazonaws.com}}
  Rule: {Type: AWS::Events::Rule, UpdateReplacePolicy: Retain, Properties: {Name: nightly-REV}}
  Layer: {Type: AWS::Lambda::LayerVersion, UpdateReplacePolicy: Retain, Properties: {Description: REV}}
  Cert: {Type: AWS::CertificateManager::Certificate, UpdateReplacePolicy: Retain, Properties: {DomainName: REV.example.com}}
`)
		want := fates{}
		for _, id := range strings.Fields("Vpc Subnet Table Route Api Invoke Rule Layer Cert") {
			want[id] = gc.Deleted
		}
		expectFates(a.T, a.collect(gc.Options{}), want)
		a.expectLeft()
		if deletions := a.count("DeleteResource"); deletions != len(want) {
			t.Errorf("%d resources took %d deletions, so some were tried too early", len(want), deletions)
		}
		expectFates(a.T, a.collect(gc.Options{}), nil)
	})
}

func (a account) count(action string) (calls int) {
	for _, call := range a.Calls() {
		if call.Action == action {
			calls++
		}
	}
	return calls
}

func TestDataGoesOnlyWhenNamed(t *testing.T) {
	inAccount(t, awssim.Options{}, func(a account) {
		a.retainAll(`
Resources:
  Bucket: {Type: AWS::S3::Bucket, UpdateReplacePolicy: Retain, Properties: {BucketName: uploads-REV}}
  Policy: {Type: AWS::S3::BucketPolicy, UpdateReplacePolicy: Retain, Properties: {Bucket: !Ref Bucket, PolicyDocument: {}}}
`)
		expectFates(a.T, a.collect(gc.Options{}), fates{"Bucket": gc.HoldsData, "Policy": gc.Needed})
		a.expectLeft("Bucket", "Policy")
		expectFates(a.T, a.collect(gc.Options{DeleteData: []string{"uploads-1"}}), fates{"Bucket": gc.Deleted, "Policy": gc.Deleted})
		a.expectLeft()
	})
}

func TestAnEdgeFunctionGoesOnceItsReplicasHave(t *testing.T) {
	inAccount(t, awssim.Options{}, func(a account) {
		a.Driver.ReplicaTime = 3 * time.Hour
		const edge = `
Resources:
  Role: {Type: AWS::IAM::Role, UpdateReplacePolicy: Retain, Properties: {RoleName: edge-role-REV}}
  Edge: {Type: AWS::Lambda::Function, UpdateReplacePolicy: Retain, Properties: {FunctionName: edge-REV, Role: !GetAtt Role.Arn, Code: {ZipFile: code}}}
  Version: {Type: AWS::Lambda::Version, UpdateReplacePolicy: Retain, Properties: {FunctionName: !Ref Edge}}
`
		site := "Resources:\n  Site: {Type: AWS::CloudFront::Distribution, Properties: {DistributionConfig: {Functions: [{LambdaFunctionARN: '%s'}]}}}"
		a.retainAll(edge)
		a.deploy("site", west, fmt.Sprintf(site, "arn:aws:lambda:us-east-1:123456789012:function:edge-1:1"))
		a.deploy("site", west, fmt.Sprintf(site, a.entry("Version").PhysicalID))

		expectFates(a.T, a.collect(gc.Options{}), fates{"Version": gc.NotYet, "Edge": gc.Needed, "Role": gc.Needed})
		a.expectLeft("Edge", "Role", "Version")
		time.Sleep(a.Driver.ReplicaTime)
		expectFates(a.T, a.collect(gc.Options{}), fates{"Version": gc.Deleted, "Edge": gc.Deleted, "Role": gc.Deleted})
		a.expectLeft()
	})
}

func TestADeploySinceThePlanIsSeen(t *testing.T) {
	inAccount(t, awssim.Options{}, func(a account) {
		a.deploy("latecomer", west, user("text"))
		a.retainAll(topic)
		collector, plan := a.plan(gc.Options{})
		expectFates(a.T, plan, fates{"Topic": gc.Delete})
		a.deploy("latecomer", west, user(firstTopic))

		plan, err := collector.Apply(context.Background(), plan, func(fmt.Stringer) {})
		must(a.T, err)
		expectFates(a.T, plan, fates{"Topic": gc.InUse})
		a.expectLeft("Topic")
	})
}

func TestLookingAgainRereadsOnlyWhatChanged(t *testing.T) {
	inAccount(t, awssim.Options{}, func(a account) {
		a.retainAll(network)
		collector, plan := a.plan(gc.Options{})
		before := a.count("GetTemplate")
		_, err := collector.Apply(context.Background(), plan, func(fmt.Stringer) {})
		if must(a.T, err); a.count("GetTemplate") != before {
			t.Errorf("it read %d templates again", a.count("GetTemplate")-before)
		}
		a.expectLeft()
	})
}

func TestAnInterruptedRunIsFinishedByTheNext(t *testing.T) {
	inAccount(t, awssim.Options{DeletionTime: time.Minute}, func(a account) {
		a.retainAll(network)
		ctx, interrupt := context.WithCancel(context.Background())
		a.Before(2, "DeleteResource", func() awssim.Fault {
			interrupt()
			return awssim.NoFault
		})
		plan, err := gc.Run(ctx, config(a.Bed), []string{east}, gc.Options{})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("the error is %v", err)
		}
		begun := fates{"Route": gc.NotYet, "Subnet": gc.NotYet, "Table": gc.Needed, "Vpc": gc.Needed}
		expectFates(a.T, plan, begun)
		expectFates(a.T, a.collect(gc.Options{}), begun)

		time.Sleep(time.Minute)
		expectFates(a.T, a.collect(gc.Options{}), fates{"Table": gc.Deleted, "Vpc": gc.Deleted})
		a.expectLeft()
	})
}

func TestASlowDeletionIsLeftToAWS(t *testing.T) {
	inAccount(t, awssim.Options{DeletionTime: time.Hour}, func(a account) {
		a.retainAll(topic)
		expectFates(a.T, a.collect(gc.Options{}), fates{"Topic": gc.NotYet})
		time.Sleep(time.Hour)
		a.expectLeft()
	})
}

func TestADenialIsToldAndIsNoError(t *testing.T) {
	inAccount(t, awssim.Options{}, func(a account) {
		a.retainAll(topic)
		a.deny("GetResource", "DeleteResource")
		plan := a.collect(gc.Options{})
		expectFates(a.T, plan, fates{"Topic": gc.Denied})
		a.ExpectText(plan.Resources[0].Why, "allow cloudformation:DeleteResource")
		a.expectLeft("Topic")
	})
}

func TestARefusalIsAnErrorAfterTheRestIsDone(t *testing.T) {
	inAccount(t, awssim.Options{}, func(a account) {
		const vpc = "  Vpc: {Type: AWS::EC2::VPC, UpdateReplacePolicy: Retain, Properties: {CidrBlock: 10.REV.0.0/16}}\n"
		a.retainAll(topic + vpc)
		_, plan := a.plan(gc.Options{})
		// A consumer retains its subnet in the old network, and at first records nothing.
		subnet := "Resources:\n  Subnet: {Type: AWS::EC2::Subnet, UpdateReplacePolicy: Retain, Properties: {VpcId: %s}}\n"
		a.deploy("consumer", east, fmt.Sprintf(subnet, plan.Resources[1].PhysicalID))
		old, moved := a.entry("Subnet"), fmt.Sprintf(subnet, a.entry("Vpc").PhysicalID)
		a.deploy("consumer", east, moved)

		plan, err := gc.Run(context.Background(), config(a.Bed), []string{east}, gc.Options{})
		if expectFates(a.T, plan, fates{"Topic": gc.Deleted, "Vpc": gc.Failed}); err == nil {
			t.Error("a refused deletion is no error")
		}
		a.deploy("consumer", east, a.recorded(kept.Record{Retained: []kept.Retained{old}}, moved+"Outputs: {New: {Value: text}}"))
		expectFates(a.T, a.collect(gc.Options{}), fates{"Subnet": gc.Deleted, "Vpc": gc.Deleted})
		a.expectLeft()
	})
}

func TestTheRecordDropsOnlyWhatIsSeenToBeGone(t *testing.T) {
	inAccount(t, awssim.Options{}, func(a account) {
		entries, redeploy := a.replace(topic+"  Service: {Type: AWS::ServiceDiscovery::Service, UpdateReplacePolicy: Retain, Properties: {Name: s-REV}}", "Topic", "Service")
		policy := kept.Retained{LogicalID: "Policy", Type: "AWS::SNS::TopicPolicy", PhysicalID: "producer-Policy-1", AttachedTo: firstTopic}
		redeploy(kept.Record{Retained: append(entries, policy)})
		expectRecorded := func(want string) {
			t.Helper()
			live := deployed.InAccount(config(a.Bed), nil)
			producer, err := live.Stack(context.Background(), stacks.Ref{Name: "producer", Region: east})
			must(a.T, err)
			left, err := live.Retained(context.Background(), producer)
			var got []string
			for _, r := range left {
				got = append(got, r.LogicalID)
			}
			if must(a.T, err); strings.Join(got, " ") != want {
				t.Errorf("the next record has %q, want %s", got, want)
			}
		}
		expectRecorded("Topic Service Policy")
		expectFates(a.T, a.collect(gc.Options{}), fates{"Topic": gc.Deleted, "Service": gc.ByHand})
		expectRecorded("Service")
		a.deny("GetResource")
		expectRecorded("Topic Service Policy")
	})
}
