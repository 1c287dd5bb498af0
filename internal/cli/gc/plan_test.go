package gc_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/gc"
)

type finding gc.Found

// found returns an unused resource whose ids are all the same.
func found(id, resourceType string) finding {
	entry := kept.Retained{LogicalID: id, Type: "AWS::" + resourceType, PhysicalID: kept.ID(id), Identifier: kept.ID(id)}
	return finding{Retained: entry, Stack: stacks.Ref{Name: "producer", Region: east}}
}

func (f finding) inUse() finding               { f.InUse = "a stack names it"; return f }
func (f finding) unaddressable() finding       { f.Identifier = ""; return f }
func (f finding) on(owner kept.ID) finding     { f.AttachedTo = owner; return f.needs(owner) }
func (f finding) needs(ids ...kept.ID) finding { f.Needs = append(f.Needs, ids...); return f }
func (f finding) sharing(id kept.ID) finding   { f.PhysicalID = id; return f }
func (f finding) in(region string) finding     { f.Stack.Region = region; return f }

func decide(all []finding, named ...string) (gc.Plan, error) {
	var findings gc.Findings
	for _, f := range all {
		findings.Retained = append(findings.Retained, gc.Found(f))
	}
	return gc.Decide(findings, gc.Options{DeleteData: named})
}

func TestDecide(t *testing.T) {
	vpc, table, route := found("vpc", "EC2::VPC"), found("table", "EC2::RouteTable").needs("vpc"), found("route", "EC2::Route").on("table")
	bucket, policy := found("bucket", "S3::Bucket"), found("policy", "S3::BucketPolicy").sharing("bucket").on("bucket")
	namespace := found("namespace", "ServiceDiscovery::HttpNamespace").unaddressable()
	for name, c := range map[string]struct {
		found []finding
		named []string
		want  []string
	}{
		"attachments go first, and what is needed last": {
			found: []finding{vpc, table, route},
			want:  []string{"route delete", "table delete", "vpc delete"},
		},
		"what is in use keeps its attachments and its needs": {
			found: []finding{vpc, table.inUse(), route},
			want:  []string{"route needed", "table in use", "vpc needed"},
		},
		"an attachment in use keeps its owner": {
			found: []finding{vpc, table, route.inUse()},
			want:  []string{"route in use", "table needed", "vpc needed"},
		},
		"what needs a resource in use may go": {
			found: []finding{vpc.inUse(), table, route},
			want:  []string{"route delete", "table delete", "vpc in use"},
		},
		"another stack's namesake holds nothing back": {
			found: []finding{vpc, table.inUse().in(west)},
			want:  []string{"vpc delete", "table in use"},
		},
		"data stays, with a policy that has its id": {
			found: []finding{bucket, policy},
			want:  []string{"policy needed", "bucket holds data"},
		},
		"data goes when it is named": {
			found: []finding{bucket, policy, found("queue", "SQS::Queue")}, named: []string{"bucket"},
			want: []string{"policy delete", "bucket delete", "queue holds data"},
		},
		"naming doesn't free data that is in use": {
			found: []finding{bucket.inUse()}, named: []string{"bucket"},
			want: []string{"bucket in use"},
		},
		"an attachment with no address goes with its owner": {
			found: []finding{found("role", "IAM::Role"), found("grant", "IAM::Policy").on("role").unaddressable()},
			want:  []string{"role delete"},
		},
		"a type that Cloud Control lacks gets its command": {
			found: []finding{namespace.needs("vpc"), vpc},
			want:  []string{"namespace by hand aws servicediscovery delete-namespace --id namespace --region us-east-1", "vpc delete"},
		},
		"no command is given for what is in use or needed": {
			found: []finding{namespace, found("service", "ServiceDiscovery::Service").unaddressable().needs("namespace").inUse()},
			want:  []string{"service in use", "namespace needed"},
		},
		"a stack is never deleted": {
			found: []finding{found("nested", "CloudFormation::Stack")}, named: []string{"nested"},
			want: []string{"nested by hand aws cloudformation delete-stack --stack-name nested --region us-east-1"},
		},
		"a cycle is no trap": {
			found: []finding{vpc.needs("table"), table},
			want:  []string{"table delete", "vpc delete"},
		},
	} {
		plan, err := decide(c.found, c.named...)
		must(t, err)
		var got []string
		for _, r := range plan.Resources {
			got = append(got, strings.Join(append([]string{r.LogicalID, string(r.Fate)}, r.Command...), " "))
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestANameForDataMustMeanOneResource(t *testing.T) {
	orders := found("orders", "DynamoDB::Table")
	for name, other := range map[string]finding{"in another region": orders.in(west), "of another type": found("orders", "Kinesis::Stream")} {
		if _, err := decide([]finding{orders, other}, "orders"); err == nil {
			t.Errorf("one name passes for a namesake %s too", name)
		}
		plan, err := decide([]finding{orders, other}, "us-east-1/AWS::DynamoDB::Table/orders")
		if must(t, err); plan.Resources[0].Fate != gc.Delete || plan.Resources[1].Fate != gc.HoldsData {
			t.Errorf("with a namesake %s, the full name gives %v", name, plan.Resources)
		}
	}
}
