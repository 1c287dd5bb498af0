//go:build acceptance

package acceptance

import (
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
)

// outputOf is a weak reference.
func outputOf(producer testStack, key string) object {
	return object{"Fn::GetStackOutput": object{"StackName": producer.name, "Region": producer.in.name, "OutputName": key}}
}

// "cfnh adopt --keep-used" keeps the old output and its resource until no consumer names them, so any answer will do.
func TestFactsOfWeakReferences(t *testing.T) {
	defer begin(t)()
	producer, p := newStack(t, run.away, "probe-weak-producer"), newProbe(t, "weak")
	publishing := func(first string) template {
		return template{
			Resources: resources{"Handle": {Type: "AWS::CloudFormation::WaitConditionHandle", Properties: object{}}},
			Outputs:   outputs{"First": {first}, "Second": {"second"}},
		}
	}
	reading := func(key string) template { return p.recording(object{"Note": outputOf(producer, key)}) }

	producer.deploy(publishing("old"))
	p.deploy(reading("First"))
	// The record of what is kept is stored by way of an output.
	assume(t, "An update that changes only an output ends in", "UPDATE_COMPLETE", producer.try(publishing("new")).status)

	p.fail(reading("Second").thenFail(p.in))
	records := p.requests(3)
	restored := records[2].Properties.Note
	judge(t, "The requests for a new OutputName and its rollback", "an Update to the new output's value, and one back", summary(records),
		records[1].Properties.Note == "second" && (restored == "old" || restored == "new"))
	tolerate("A rollback reads Fn::GetStackOutput again", yesOrNo(restored == "new"))

	producer.deploy(publishing("newest"))
	p.deploy(reading("First").with("Other", p.in.recorder(object{})))
	records = p.requests(len(records))
	tolerate("An update of another resource reads Fn::GetStackOutput again", yesOrNo(records[len(records)-1].Properties.Note == "newest"))
}

func TestFactsOfRetainingInARollback(t *testing.T) {
	defer begin(t)()
	s := newStack(t, run.home, "probe-retaining")
	naming := func(name string) template {
		return template{Resources: resources{"Parameter": ssmParameter(run.path("retaining", name), "1", "Retain")}}
	}
	s.deploy(naming("old"))
	events := s.fail(naming("new").thenFail(s.in)).events

	logged := slices.ContainsFunc(events, func(e types.StackEvent) bool {
		return e.ResourceStatus == types.ResourceStatusDeleteSkipped && aws.ToString(e.PhysicalResourceId) == run.path("retaining", "new")
	})
	kept := s.in.settledParameters(t, run.path("retaining"))[run.path("retaining", "new")] != ""
	tolerate("UpdateReplacePolicy: Retain keeps the new copy when the update rolls back", yesOrNo(kept))
	assume(t, "A new copy has a DELETE_SKIPPED event with its physical id if, and only if, a rollback has kept it", "yes", yesOrNo(logged == kept))
}
