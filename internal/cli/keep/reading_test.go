package keep_test

import (
	"fmt"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/fakecdk"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

func (p *project) countCalls(during func()) map[string]int {
	p.Idle()
	earlier, counts := len(p.Calls()), map[string]int{}
	during()
	for _, call := range p.Calls()[earlier:] {
		counts[call.Action]++
	}
	return counts
}

func TestConsumersAreReadOnlyWhenAReferenceChanges(t *testing.T) {
	inEachShape(t, func(p *project) {
		if p.app.Stage != "" {
			p.app.Resource("Use").Nested = ""
			p.settle(2)
		}
		synth := func() { p.must(p.synth(nil)) }
		unchanged := p.countCalls(synth)["GetTemplate"]
		p.replaceCert("example.org")
		if changed := p.countCalls(synth)["GetTemplate"]; changed != unchanged+1 {
			p.T.Errorf("%d templates are read with no change and %d with one, want the consumer's to be the difference", unchanged, changed)
		}
	})
}

func TestAStacksResourcesAreReadOnce(t *testing.T) {
	app := pair(testbed.East)
	app.Resources = nil
	for n := range 10 {
		id := fmt.Sprint("Cert", n)
		app.Resources = append(app.Resources, certificate("producer", id), user("consumer", "Use"+id, fakecdk.Ref(id)))
	}
	start(t, app, func(p *project) {
		for n := range 10 {
			p.set(fmt.Sprint("Cert", n), "DomainName", fakecdk.Text("example.org"))
		}
		if calls := p.countCalls(func() { p.must(p.synth(nil)) }); calls["DescribeStackResource"] > 0 || calls["ListStackResources"] > len(app.Stacks) {
			p.T.Errorf("the calls are %v, want no more than one listing for each stack", calls)
		}
	})
}

func TestARoleWithoutTheOptionalActionsIsEnough(t *testing.T) {
	start(t, pair(testbed.East), func(p *project) {
		p.replaceCert("example.org")
		p.Break(awssim.Deny, "ListStackResources", "DescribeStackEvents", "GetResource", "ListExports")
		p.deploy()
		p.deploy()
		p.ExpectText(p.notes, "cloudformation:DescribeStackEvents")
		p.settle(1)
	})
}

func TestAWriterIsFoundWhateverTheCaseOfItsProperties(t *testing.T) {
	respell := func(a *assembly.Assembly) {
		a.Stacks[0].Template.Root.Walk(func(n *template.Node) {
			for i, field := range n.Fields {
				if field.Key == "exports" {
					n.Fields[i].Key = "Exports"
				}
			}
		})
	}
	start(t, fakecdk.App{}, func(p *project) {
		p.app, p.patch = pair(testbed.West), respell
		p.app.Resources = append(p.app.Resources, certificate("producer", "Other"), user("consumer", "OtherUse", fakecdk.Ref("Other")))
		p.deploy()
		p.remove("Use", "Cert")
		p.set("Other", "DomainName", fakecdk.Text("example.org"))
		p.deploy()
		p.remove("Other", "OtherUse")
		p.settle(2)
	})
}
