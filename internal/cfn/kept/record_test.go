package kept_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

func read(t *testing.T, record string) (kept.Record, error) {
	t.Helper()
	root, err := template.ParseJSON([]byte(`{"Metadata": {"cfnh:kept": ` + record + `}}`))
	if err != nil {
		t.Fatal(err)
	}
	return kept.Read(root)
}

// Deployed stacks have these texts. Add to them, and never edit them.
const (
	version1 = `{"version":1,"pins":[{"kind":"parameter","name":"/a","region":"eu-west-2","currentName":"/a-cfnh2","resources":[` +
		`{"path":"/Part","logicalId":"Subnet","type":"AWS::EC2::Subnet","physicalId":"subnet-1"},` +
		`{"logicalId":"Zone","type":"AWS::Route53::HostedZone"},{"logicalId":"Vpc","type":"AWS::EC2::VPC","physicalId":"vpc-100%"}],` +
		`"imports":[{"kind":"export","name":"dns","region":"us-east-1"}]}]}`
	version2 = `{"version":2,"pins":[{"kind":"output","name":"certs/Cert","region":"us-east-1","currentName":"certs/CertCfnh2",` +
		`"imports":[{"kind":"output","name":"dns/Zone","region":"us-east-1","account":"111122223333"}]}],` +
		`"readers":[{"stack":"site","region":"eu-west-1","account":"111122223333","lookupRole":"arn:aws:iam::111122223333:role/lookup",` +
		`"externalId":"x","outputs":["Cert","CertCfnh2"],"roles":["reading"]}],` +
		`"retained":[{"path":"/Part","logicalId":"Grant","type":"AWS::Lambda::Permission","physicalId":"caf%C3%A9 100%25",` +
		`"identifier":"fn|id","attachedTo":"fn","needs":["fn"]}]}`
)

func TestVersion1IsReadWhole(t *testing.T) {
	got, err := read(t, version1)
	want := kept.Record{
		Pins: []*kept.Pin{{
			Export: kept.Export{Kind: "parameter", Name: "/a", Region: "eu-west-2"}, CurrentName: "/a-cfnh2",
			Resources: []*kept.Resource{
				{Path: "/Part", LogicalID: "Subnet", Type: "AWS::EC2::Subnet", PhysicalID: "subnet-1"},
				{LogicalID: "Zone", Type: "AWS::Route53::HostedZone"},
				{LogicalID: "Vpc", Type: "AWS::EC2::VPC", PhysicalID: "vpc-100%"},
			},
			Imports: []kept.Export{{Kind: "export", Name: "dns", Region: "us-east-1"}},
		}},
		Retained: []kept.Retained{
			{LogicalID: "Vpc", Type: "AWS::EC2::VPC", PhysicalID: "vpc-100%"},
			{Path: "/Part", LogicalID: "Subnet", Type: "AWS::EC2::Subnet", PhysicalID: "subnet-1", Needs: []kept.ID{"vpc-100%"}},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestVersion2IsWrittenAsItIsRead(t *testing.T) {
	record, err := read(t, strings.Replace(version2, `"pins"`, `"added later":true,"pins"`, 1))
	if err != nil || record.Retained[0].PhysicalID != "café 100%" {
		t.Fatalf("read %+v, %v", record, err)
	}
	metadata, output, err := record.Encode()
	if got := string(metadata.JSON()); got != version2 || err != nil {
		t.Errorf("wrote %s, %v", got, err)
	}
	record.Readers = nil
	if _, other, _ := record.Encode(); other.Equal(output) || !strings.HasPrefix(output.Get("Value").Str(), "2:") {
		t.Errorf("two records have the outputs %s and %s", output.JSON(), other.JSON())
	}
}

func TestARecordThatCannotBeReadIsRefused(t *testing.T) {
	for record, cause := range map[string]string{
		`{"version":3}`:                                 "a later release",
		`{"version":2,"pins":[null]}`:                   "is damaged",
		`{"version":2,"retained":[{"physicalId":"%"}]}`: "is damaged",
	} {
		if _, err := read(t, record); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gave %v, want %q", record, err, cause)
		}
	}
}
