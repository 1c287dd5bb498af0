package fakecdk_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/fakecdk"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// sharing is an app whose consumer names a resource of its producer. A new value of the property replaces that.
func sharing(consumer Stack, shared Resource, property, value string) App {
	consumer.Name = "consumer"
	shared.Stack, shared.ID, shared.Properties = "producer", "Shared", map[string]Value{property: Text(value)}
	return App{
		Stacks:    []Stack{{Name: "producer", Region: testbed.East}, consumer},
		Resources: []Resource{shared, {Stack: "consumer", ID: "User", Type: "AWS::SNS::Topic", Properties: map[string]Value{"DisplayName": Ref("Shared")}}},
	}
}

// deployInTurn returns the error of the last app's deployment. The others must succeed.
func deployInTurn(t *testing.T, apps ...App) (failure string) {
	t.Helper()
	testbed.Run(t, awssim.Options{}, func(b *testbed.Bed) {
		b.Driver.Fetch = nil
		for i, app := range apps {
			dir := t.TempDir()
			err := app.Synth(dir)
			if err == nil {
				err = Deployment{}.Run(context.Background(), b.Driver, dir)
			}
			if failure = fmt.Sprint(err); err != nil && i < len(apps)-1 {
				b.T.Fatalf("%v", err)
			}
		}
	})
	return failure
}

func TestOnlyAStrongReferenceStopsAReplacement(t *testing.T) {
	const refused, dangling = "in use by consumer", "User of stack consumer"
	near, abroad := Stack{Region: testbed.East}, Stack{Region: testbed.West, Account: "222222222222"}
	for _, c := range []struct {
		strength Strength
		consumer Stack
		want     string
	}{
		{Strong, near, refused}, {Weak, near, dangling}, {Both, near, dangling}, {Weak, Stack{Region: testbed.West}, dangling}, {Strong, abroad, dangling},
	} {
		named := func(name string) App {
			app := sharing(c.consumer, Resource{Type: "AWS::SQS::Queue"}, "QueueName", name)
			app.Strength = c.strength
			return app
		}
		if got := deployInTurn(t, named("old"), named("new")); !strings.Contains(got, c.want) {
			t.Errorf("%s to %v: got %q, want %q", c.strength, c.consumer, got, c.want)
		}
	}
}

func TestRetainingAloneBreaksAResourceWithAttachments(t *testing.T) {
	for resourceType, c := range map[string]struct{ property, want string }{
		"AWS::IAM::Role":       {"RoleName", "has lost its AWS::IAM::Policy"},
		"AWS::SQS::Queue":      {"QueueName", "has lost its AWS::SQS::QueuePolicy"},
		"AWS::SNS::Topic":      {"TopicName", "has lost its AWS::SNS::TopicPolicy"},
		"AWS::S3::Bucket":      {"BucketName", "has been emptied"},
		"AWS::EC2::RouteTable": {"VpcId", "has lost its AWS::EC2::Route"},
		"AWS::EC2::Subnet":     {"VpcId", "has lost its AWS::EC2::SubnetRouteTableAssociation"},
	} {
		for attached, want := range map[bool]string{true: c.want, false: "<nil>"} {
			named := func(name string) App {
				app := sharing(Stack{Region: testbed.East}, Resource{Type: resourceType, Policy: "Retain", Attached: attached}, c.property, name)
				app.Strength = Weak
				return app
			}
			if got := deployInTurn(t, named("old"), named("new")); !strings.Contains(got, want) {
				t.Errorf("%s: got %q, want %q", resourceType, got, want)
			}
		}
	}
}
