package e2e

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// The literals in this file are what deployed stacks have stored. A later release may add to them, never change them.
const (
	storedStack   = "arn:aws:cloudformation:us-east-1:123456789012:stack/stored/78dde6c4-0000-4000-8000-000000000004"
	storedRequest = "11111111-2222-4333-8444-555555555555"
)

// send gives a resource of the stack "stored" one request.
func send(b *Bed, handler Handler, requestType, physicalID string, r Resource) stackdriver.Answer {
	b.T.Helper()
	properties, err := template.ParseJSON(r.Properties)
	if err != nil {
		b.T.Fatalf("%v", err)
	}
	token := awssim.ARN("lambda", East, "function:"+string(handler))
	answer, err := b.Driver.Send(context.Background(), stackdriver.Request{
		RequestType: requestType, ServiceToken: token, StackID: storedStack, RequestID: storedRequest, LogicalID: "Resource",
		PhysicalID: physicalID, ResourceType: r.Type, ResourceProperties: properties.Set("ServiceToken", template.NewString(token)),
	})
	if err != nil || answer.Status != "SUCCESS" {
		b.T.Fatalf("the %s got %+v, %v", requestType, answer, err)
	}
	return answer
}

func expectEqual[T any](b *Bed, what string, got, want T) {
	b.T.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		b.T.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// earlyIn2000 matches the first minutes of virtual time, in milliseconds and base 36.
var earlyIn2000 = regexp.MustCompile(` c2wf[0-9a-z]{4} `)

func withoutTimes(tags map[string]string) map[string]string {
	timeless := map[string]string{}
	for key, value := range tags {
		timeless[key] = earlyIn2000.ReplaceAllString(value, " time ")
	}
	return timeless
}

func TestStoredFormatsOfExports(t *testing.T) {
	unstamped := map[string]string{
		"cfnh:v1:owner:d532de6c1501eb3d:2aea27f1f96dccfb": storedStack + " c2wfoqo0 v0",
		"cfnh:v1:hold:d532de6c1501eb3d:ca5fd86f0ade9282":  storedStack + " c2wfoqpy pa0f31ad3",
		"aws-cdk:strong-ref:stored":                       "true",
	}
	stamped := map[string]string{
		"cfnh:v1:owner:d532de6c1501eb3d:2aea27f1f96dccfb": storedStack + " c2wfoqo0 v0 dfnmqo0",
		"cfnh:v1:hold:d532de6c1501eb3d:ca5fd86f0ade9282":  storedStack + " c2wfoqpy pa0f31ad3 fnmqo0.1",
		"aws-cdk:strong-ref:stored":                       "true",
	}
	const writerID, readerID = "cfnh-writer-" + storedRequest, "cfnh-reader-" + storedRequest
	writer := Writer(West, Values{a: "1"}, Warn)
	reader := Custom(ExportReader, `"ReaderProps":{"region":"us-west-2","prefix":"stored","imports":{"/app/a":"1"}}`)
	Run(t, awssim.Options{}, func(b *Bed) {
		expectEqual(b, "the writer's id", send(b, ExportWriter, "Create", "", writer).PhysicalID, writerID)
		expectEqual(b, "the reader's id", send(b, ExportReader, "Create", "", reader).PhysicalID, readerID)
		expectEqual(b, "tags", withoutTimes(b.Parameter(West, a).Tags), withoutTimes(stamped))
	})
	for _, tags := range []map[string]string{unstamped, stamped} {
		Run(t, awssim.Options{}, func(b *Bed) {
			expectEqual(b, "the stack", b.NewStack(East, "stored"), storedStack)
			b.SetParameter(awssim.Parameter{Region: West, Name: a, Values: []string{"1"}, Tags: maps.Clone(tags)})
			send(b, ExportWriter, "Delete", writerID, writer)
			expectEqual(b, "the retired tag", withoutTimes(b.Parameter(West, a).Tags)["cfnh:v1:retired"], storedStack+" time -")
			send(b, ExportReader, "Delete", readerID, reader)
			expectWorld(b, "")
		})
	}
}

func TestStoredFormatsOfProfiles(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		b.EditProd(func(*awssim.Cluster) {})
		expectEqual(b, "the name", send(b, FargateProfile, "Create", "", Profile("web")).PhysicalID, "Resource-eeb1232074045412")
		expectEqual(b, "tags", b.Profiles(East, "prod")[0].Tags, map[string]string{
			"cfnh:v1:owner": "d532de6c1501eb3d", "cfnh:v1:request": "34c0387269fa5b98", "cfnh:v1:stack": storedStack,
		})
		send(b, FargateProfile, "Delete", "cfnresponse:create-failed:"+storedRequest, Profile("web"))
		expectWorld(b, "")
	})
}

func TestStoredFormatsOfVersions(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		b.EditFunction(East, "app", func(*awssim.Function) {})
		send(b, VersionPublisher, "Create", "", Version("app", "1", `"Description":"text"`))
		b.EditFunction(East, "app", func(f *awssim.Function) {
			expectEqual(b, "the description", fmt.Sprint(f.Version(1).Config["Description"]),
				"text [cfnh:v1:dd8bf2d279a3c3f4d5d0ca59c4105159851242a3b15d69f0a3dc6e7cbf5a38f5:d532de6c1501eb3d]")
		})
	})
}
