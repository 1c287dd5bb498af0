package keep_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/fakecdk"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

func TestReplacingDataNeedsADecision(t *testing.T) {
	for _, region := range nearAndFar(t) {
		app := pair(region)
		app.Resources = []fakecdk.Resource{
			{Stack: "producer", ID: "Orders", Type: tableType, Properties: properties{"TableName": fakecdk.Text("orders")}},
			user("consumer", "Use", fakecdk.ARN("Orders")),
		}
		start(t, app, func(p *project) {
			p.set("Orders", "TableName", fakecdk.Text("orders2"))
			p.expectStop("producer/Orders (AWS::DynamoDB::Table) holds data and would be replaced", "--allow-replace producer/Orders")
			p.options.AllowReplace = []string{"consumer/Orders", "producer/Other"}
			p.expectStop("holds data")

			p.options.AllowReplace = []string{"producer/Orders"}
			p.deploy()
			p.options.AllowReplace = nil
			p.settle(2)
			p.expectCount(stackdriver.Retained, "Orders", 1)
			p.ExpectText(p.told, "It still holds its data", "any more: orders", "cfnh gc --regions us-east-1")
		})
	}
}

func TestRenamingDataNeedsADecision(t *testing.T) {
	inEachShape(t, func(p *project) {
		table := fakecdk.Resource{Stack: "producer", ID: "Orders", Type: tableType, Nested: p.app.Resource("Cert").Nested}
		queue := fakecdk.Resource{Stack: "producer", ID: "Jobs", Type: "AWS::SQS::Queue"}
		p.app.Resources = append(p.app.Resources, table, queue, user("consumer", "UseTable", fakecdk.ARN("Orders")), user("consumer", "UseQueue", fakecdk.ARN("Jobs")))
		p.deploy()
		p.rename("Jobs", "Tasks")
		p.expectStop("/Jobs (AWS::SQS::Queue) holds data and would be replaced by", "/Tasks", "producer/Jobs")
		p.options.AllowReplace = []string{"producer/Jobs"}
		p.deploy()

		p.rename("Orders", "Purchases")
		p.expectStop("/Orders (AWS::DynamoDB::Table) holds data and would be replaced by", "/Purchases", "producer/Orders")
		p.options.AllowReplace = []string{"producer/Orders"}
		p.deploy()

		// Removing one table and adding another that no consumer uses is no rename.
		p.options.AllowReplace, table.ID = nil, "Other"
		p.remove("Purchases", "UseTable")
		p.app.Resources = append(p.app.Resources, table)
		p.settle(2)
		p.expectCount(stackdriver.Retained, "Jobs", 1)
		p.expectCount(stackdriver.Retained, "Orders", 1)
		p.expectCount(stackdriver.Deleted, "Purchases", 1)
	})
}

func TestReplacingAConsumersDataNeedsADecision(t *testing.T) {
	inEachShape(t, func(p *project) {
		p.app.Resources = append(p.app.Resources,
			fakecdk.Resource{Stack: "consumer", ID: "Store", Type: tableType, Nested: p.app.Resource("Use").Nested, Properties: properties{"ImportSourceSpecification": fakecdk.Ref("Cert")}},
			fakecdk.Resource{Stack: "consumer", ID: "Updated", Type: tableType, Properties: properties{"TableClass": fakecdk.Ref("Cert")}},
		)
		p.deploy()
		p.replaceCert("example.org")
		p.expectStop("/Store (AWS::DynamoDB::Table) holds data and would be replaced", "when it takes the new value of", "consumer/Store")
		p.options.AllowReplace = []string{"consumer/Store"}
		p.deploy()
		p.options.AllowReplace = nil
		p.settle(2)
		p.expectCount(stackdriver.Deleted, "Store", 1)
	})
}

func TestLeavingAHolderBehindNeedsADecision(t *testing.T) {
	for _, region := range nearAndFar(t) {
		app := pair(region)
		start(t, app, func(p *project) {
			p.app.Stack("consumer").Region = testbed.EU
			p.deploy()
			old := p.live("Cert")
			p.replaceCert("example.org")
			p.expectStop("consumer ("+region+"), which is outside this assembly", "--allow-replace producer/Cert")

			p.options.AllowReplace = []string{"producer/Cert"}
			p.deploy()
			p.options.AllowReplace = nil
			for range 3 {
				p.deploy()
			}
			if saysToDelete(p.told, old) {
				p.T.Errorf("adopt says to delete what the other region uses:\n%s", p.told)
			}

			p.app.Stack("consumer").Region = region
			p.deploy()
			p.deploy()
			if p.expectUnused(); !saysToDelete(p.notes, old) {
				p.T.Errorf("adopt doesn't say to delete the old certificate:\n%s", p.notes)
			}
		})
	}
}

func TestTextThatMayHaveLostCharactersIsNotPutBack(t *testing.T) {
	inEachShape(t, func(p *project) {
		p.replaceCert("bücher.example")
		p.settle(3)
		p.ExpectText(p.notes, "Nothing that is in use needs keeping")
		p.remove("Use", "Cert")
		if p.app.Stage == "" {
			p.expectStop("Cert of producer (us-east-1) has to be put back", `with a "?"`, "for one deploy")
			return
		}
		// A nested stack is put back by its URL, so its text is never deployed from GetTemplate.
		p.settle(2)
	})
}

func TestAValueThatCannotBeReadIsNotPinned(t *testing.T) {
	for shown, cause := range map[string]string{"café": `with a "?"`, "*****": "its present value can't be read"} {
		app := pair(testbed.East)
		app.Resources = []fakecdk.Resource{user("producer", "Source", fakecdk.Text(shown)), user("consumer", "Use", fakecdk.Value{Resource: "Source", Attribute: "Value"})}
		start(t, app, func(p *project) {
			p.set("Source", "Value", fakecdk.Text("tea"))
			p.expectStop(cause)
		})
	}
}

func TestAStackThatIsNotAtRestStopsIt(t *testing.T) {
	start(t, pair(testbed.West), func(p *project) {
		p.remove("Use")
		for _, stack := range []string{"producer", "consumer"} {
			for status, remedy := range map[string]string{
				"UPDATE_IN_PROGRESS":                  "Wait for that to end",
				"UPDATE_COMPLETE_CLEANUP_IN_PROGRESS": "Wait for that to end",
				"UPDATE_FAILED":                       "cdk rollback " + stack,
				"UPDATE_ROLLBACK_FAILED":              "docs/rollback-failed.md",
			} {
				p.editDeployed(stack, func(s *awssim.Stack) { s.Status = status })
				p.expectStop(stack+" (", status, remedy)
			}
			p.editDeployed(stack, func(s *awssim.Stack) { s.Status = "UPDATE_COMPLETE" })
		}
		p.deploy()
	})
}

func TestAStatusThatHasNoBearingStopsNothing(t *testing.T) {
	app := pair(testbed.West)
	app.Stacks = append(app.Stacks, fakecdk.Stack{Name: "apart", Region: testbed.West})
	app.Resources = append(app.Resources, certificate("apart", "Own"))
	start(t, app, func(p *project) {
		p.editDeployed("apart", func(s *awssim.Stack) { s.Status = "UPDATE_IN_PROGRESS" })
		p.editDeployed("consumer", func(s *awssim.Stack) { s.Status = "UPDATE_FAILED" })
		p.must(p.synth(nil))
		p.replaceCert("example.org")
		p.expectStop("apart (us-west-2) is UPDATE_IN_PROGRESS", "consumer (us-west-2) is UPDATE_FAILED")
	})
}

func TestWhatCannotBeReadStopsIt(t *testing.T) {
	for region, actions := range map[string][]string{
		testbed.East: {"DescribeStacks", "GetTemplate", "ListImports", "ListStackResources DescribeStackResource"},
		testbed.West: {"GetParameters", "ListTagsForResource"},
	} {
		start(t, pair(region), func(p *project) {
			p.replaceCert("example.org")
			for _, action := range actions {
				either := strings.Fields(action)
				p.Break(awssim.Deny, either...)
				p.expectStop(either[len(either)-1], "nothing was changed")
			}
		})
	}
}

func TestTheOriginalTextLetsItBePutBack(t *testing.T) {
	start(t, pair(testbed.East), func(p *project) {
		p.replaceCert("bücher.example")
		p.settle(3)
		old := p.live("Cert")
		p.remove("Use", "Cert")
		p.expectStop("Properties.DomainName", `--original-text 'b?cher.example'`)
		p.options.OriginalTexts = []string{"bûches.example"}
		p.expectStop("Properties.DomainName")

		p.options.OriginalTexts = []string{"bücher.example"}
		p.deploy()
		if kept := p.inState(stackdriver.Live, "Cert"); len(kept) != 1 || kept[0].PhysicalID != old.PhysicalID {
			p.T.Errorf("the stack has %+v, want %s as it was", kept, old.PhysicalID)
		}
		p.options.OriginalTexts = nil
		p.settle(1)
	})
}

func TestALimitStopsItBeforehand(t *testing.T) {
	filled := func(section string, count int, entry *template.Node) func(*assembly.Assembly) {
		return func(a *assembly.Assembly) {
			for entries := a.Stacks[0].Template.Root.Ensure(section); len(entries.Fields) < count; {
				entries.Set(fmt.Sprint("Filler", len(entries.Fields)), entry)
			}
		}
	}
	start(t, pair(testbed.East), func(p *project) {
		p.remove("Use", "Cert")
		p.patch = filled("Outputs", 199, template.NewMap().Set("Value", template.NewString("x")))
		p.expectStop("producer would have 201 outputs", "limit is 200")
		p.patch = filled("Resources", 500, template.NewMap().Set("Type", template.NewString("AWS::SNS::Topic")))
		p.expectStop("producer would have 501 resources", "limit is 500")
		p.patch = func(a *assembly.Assembly) {
			file := a.Stacks[0].Template
			file.Root.Ensure("Metadata").Set("Filler", template.NewString(strings.Repeat("x", 999_900-len(file.Bytes()))))
		}
		p.expectStop("bytes", "limit is 1000000")
	})
}

func TestAStackInExpressModeGetsAdviceThatItCanFollow(t *testing.T) {
	start(t, pair(testbed.West), func(p *project) {
		p.replaceCert("example.org")
		p.deployPartly(fakecdk.Deployment{FailIn: "consumer"})
		p.editDeployed("consumer", func(s *awssim.Stack) { s.Status, s.Express = "UPDATE_FAILED", true })
		p.must(p.synth(nil))

		p.replaceCert("example.net")
		p.expectStop("can't be rolled back", "cdk deploy --express --exclusively consumer")
		p.must(p.synth([]string{"consumer"}))
	})
}
