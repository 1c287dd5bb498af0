package keep_test

import (
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/fakecdk"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

func (p *project) record(stack string) kept.Record {
	record, err := kept.Read(p.template(stack))
	p.must(err)
	return record
}

func (p *project) expectRecord(stack, text string) {
	p.T.Helper()
	want, err := template.ParseJSON([]byte(text))
	p.must(err)
	if got := p.template(stack).Get("Metadata", "cfnh:kept"); !got.Equal(want) {
		p.T.Errorf("the record is %s, want %s", got.JSON(), want.JSON())
	}
}

// The record of version 2, as deployed stacks have it.
func TestTheStoredFormat(t *testing.T) {
	start(t, pairOfAccounts(), func(p *project) {
		const key = "PublishOutputRefCertBA65B769"
		fill := strings.NewReplacer("KEY", key, "OLD", p.live("Cert").PhysicalID, "CERTIFICATE", certificateType,
			"LOOKUP", p.app.Stack("consumer").LookupRole(), "ROLE", p.inState(stackdriver.Live, fakecdk.ReaderRole)[0].PhysicalID).Replace
		const readersAndRetained = `
			"readers": [{"stack": "consumer", "region": "us-west-2", "account": "222222222222", "lookupRole": "LOOKUP", "outputs": ["KEY", "KEYCfnh2"], "roles": ["ROLE"]}],
			"retained": [{"logicalId": "Cert", "type": "CERTIFICATE", "physicalId": "OLD"}]}`
		p.replaceCert("example.org")
		p.deploy()
		p.expectRecord("producer", fill(`{"version": 2, "pins": [{
			"kind": "output", "name": "producer/KEY", "region": "us-east-1", "currentName": "producer/KEYCfnh2",
			"resources": [{"logicalId": "Cert", "type": "CERTIFICATE", "physicalId": "OLD"}]}],`+readersAndRetained))
		p.deploy()
		p.expectRecord("producer", fill(`{"version": 2, "putBack": [{"kind": "output", "name": "producer/KEYCfnh2", "region": "us-east-1"}],`+readersAndRetained))

		p.collect()
		p.deploy()
		p.expectRecord("producer", fill(`{"version": 2, "readers": [
			{"stack": "consumer", "region": "us-west-2", "account": "222222222222", "lookupRole": "LOOKUP", "outputs": ["KEY"], "roles": ["ROLE"]}]}`))
	})
}

func TestARecordOfVersion1IsTakenOver(t *testing.T) {
	start(t, pair(testbed.West), func(p *project) {
		old := p.live("Cert")
		p.replaceCert("example.org")
		p.deployPartly(fakecdk.Deployment{FailIn: "consumer"})
		const name = "/cdk/exports/consumer/produceruseast1RefCert"
		version1 := `{"version":1,"pins":[{
			"kind": "parameter", "name": "` + name + `", "region": "us-west-2", "currentName": "` + name + `-cfnh2",
			"resources": [{"logicalId": "Cert", "type": "` + certificateType + `", "physicalId": "` + old.PhysicalID + `"}]
		}]}`
		rewrite := func(from, to string) {
			root, err := template.ParseJSON([]byte(p.deployedText("producer")))
			p.must(err)
			record, err := template.ParseJSON([]byte(strings.Replace(version1, from, to, 1)))
			p.must(err)
			root.Get("Metadata").Set("cfnh:kept", record)
			root.Delete("Outputs")
			p.editDeployed("producer", func(s *awssim.Stack) { s.Template = string(root.JSON()) })
		}
		rewrite(`"version":1`, `"version":3`)
		p.expectStop("a later release of cfnh")
		rewrite(`"pins":[`, `"pins":[null,`)
		p.expectStop("is damaged")
		rewrite(`"pins":[{`, `"added later":true,"pins":[{"added later":true,`)
		p.deploy()
		p.ExpectText(p.notes, "with the old Cert, "+old.PhysicalID)
		p.deploy()
		p.collect()
		p.expectCount(stackdriver.Retained, "Cert", 0)
	})
}
