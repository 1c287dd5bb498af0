package gc_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/gc"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

const (
	topic = `
Resources:
  Topic: {Type: AWS::SNS::Topic, UpdateReplacePolicy: Retain, Properties: {TopicName: news-REV}}
`
	publishedTopic = topic + "Outputs: {Arn: {Value: !Ref Topic}, Other: {Value: text}}\n"
	firstTopic     = "arn:aws:sns:us-east-1:123456789012:news-1"
	abroad         = "222222222222"
)

// user returns a template with a parameter that has a value.
func user(value string) string {
	return fmt.Sprintf("Resources:\n  Use: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: %s}}\n", value)
}

func writer(region string) string {
	return `  Writer:
    Type: Custom::CrossRegionExportWriter
    Properties:
      ServiceToken: !ImportValue cfnhandlers-ExportWriter
      WriterProps: {region: ` + region + `, onInUse: Warn, exports: {/cdk/exports/topic: !Ref Topic}}
`
}

func weak(key string) string {
	return fmt.Sprintf("{Fn::GetStackOutput: {StackName: producer, OutputName: %s, Region: us-east-1}}", key)
}

// expectUse checks that the topic stays for a reason until let go is called, and goes then.
func (a account) expectUse(why string, letGo func()) {
	a.T.Helper()
	plan := a.collect(gc.Options{})
	expectFates(a.T, plan, fates{"Topic": gc.InUse})
	a.ExpectText(plan.Resources[0].Why, why)
	a.expectLeft("Topic")

	letGo()
	expectFates(a.T, a.collect(gc.Options{}), fates{"Topic": gc.Deleted})
	a.expectLeft()
}

func TestAPinKeepsItsResourceAndNamesItsReaders(t *testing.T) {
	inAccount(t, awssim.Options{}, func(a account) {
		// The value doesn't show the resource, as a table's stream or a database's address wouldn't.
		entries, redeploy := a.replace(topic+"Outputs: {Out: {Value: pinned, Export: {Name: shared}}}", "Topic")
		a.deploy("old", east, user("!ImportValue shared"))
		updated := time.Now()
		time.Sleep(48 * time.Hour)
		pin := &kept.Pin{Export: kept.Export{Kind: "export", Name: "shared", Region: east}}
		pin.Resources = []*kept.Resource{{LogicalID: "Topic", Type: entries[0].Type, PhysicalID: firstTopic}}
		redeploy(kept.Record{Pins: []*kept.Pin{pin}, Retained: entries})

		_, plan := a.plan(gc.Options{})
		if s := plan.Stragglers; len(s) != 1 || s[0].Stack.Name != "old" || s[0].Exports[0] != "shared" || updated.Sub(s[0].Updated).Abs() > time.Hour {
			t.Errorf("the consumers that keep something alive are %v, want old as of %v", s, updated)
		}
		a.expectUse("shared names it", func() {
			a.Stack("old", east).Delete()
			a.deploy("producer", east, a.recorded(kept.Record{Retained: entries}, strings.ReplaceAll(topic, "REV", "2")))
		})
	})
}

// GetTemplate gives such an id with a "?", in a pin and in a property alike.
func TestAnIDOutsideASCIIIsFoundInUse(t *testing.T) {
	const alarm = `
Resources:
  Alarm: {Type: AWS::CloudWatch::Alarm, UpdateReplacePolicy: Retain, Properties: {AlarmName: café-REV}}
`
	for why, use := range map[string]func(account, *kept.Record){
		"shared names it": func(_ account, record *kept.Record) {
			pinned := &kept.Resource{LogicalID: "Alarm", Type: record.Retained[0].Type, PhysicalID: "café-1"}
			record.Pins = []*kept.Pin{{Export: kept.Export{Kind: "export", Name: "shared", Region: east}, Resources: []*kept.Resource{pinned}}}
		},
		"stranger (us-west-2) names it": func(a account, _ *kept.Record) { a.deploy("stranger", west, user("café-1")) },
	} {
		inAccount(t, awssim.Options{}, func(a account) {
			entries, redeploy := a.replace(alarm, "Alarm")
			if entries[0].PhysicalID != "café-1" {
				a.T.Fatalf("the alarm's id is %s", entries[0].PhysicalID)
			}
			record := kept.Record{Retained: entries}
			use(a, &record)
			redeploy(record)
			plan := a.collect(gc.Options{})
			expectFates(a.T, plan, fates{"Alarm": gc.InUse})
			a.ExpectText(plan.Resources[0].Why, why)
		})
	}
}

func TestVersion1OfTheRecordIsRead(t *testing.T) {
	inAccount(t, awssim.Options{}, func(a account) {
		a.replace(topic)
		a.deploy("producer", east, `Metadata: {"cfnh:kept": {version: 1, pins: [{kind: export, name: shared, region: us-east-1,
  resources: [{logicalId: Topic, type: "AWS::SNS::Topic", physicalId: "`+firstTopic+`"}]}]}}`+strings.ReplaceAll(topic, "REV", "2"))
		expectFates(a.T, a.collect(gc.Options{}), fates{"Topic": gc.InUse})
	})
}

func TestWhatAStackSpellsOutStays(t *testing.T) {
	for name, text := range map[string]string{
		"in a property":  user(firstTopic),
		"in an output":   user("text") + "Outputs: {Topic: {Value: " + firstTopic + "}}",
		"in a parameter": user("!Ref Topic") + "Parameters: {Topic: {Type: String, Default: " + firstTopic + "}}",
		"in pieces":      user(`!Join ["", ["arn:", !Ref AWS::Partition, ":sns:us-east-1:", !Ref AWS::AccountId, ":news-1"]]`),
	} {
		t.Run(name, func(t *testing.T) {
			inAccount(t, awssim.Options{}, func(a account) {
				entries, redeploy := a.replace(topic, "Topic")
				a.deploy("stranger", west, text)
				redeploy(kept.Record{Retained: entries})
				a.expectUse("stranger (us-west-2) names it", func() { a.Stack("stranger", west).Delete() })
			})
		})
	}
}

func TestWhatAStackHasIsNeverDeleted(t *testing.T) {
	const unnamed = "Resources:\n  Topic: {Type: AWS::SNS::Topic}\n"
	for name, recorder := range map[string]string{"it wasn't replaced after all": "producer", "it has moved to another stack": "former"} {
		t.Run(name, func(t *testing.T) {
			inAccount(t, awssim.Options{}, func(a account) {
				a.deploy("producer", east, unnamed)
				text := map[string]string{"producer": unnamed + "Outputs: {New: {Value: text}}", "former": user("text")}[recorder]
				a.deploy(recorder, east, a.recorded(kept.Record{Retained: []kept.Retained{a.entry("Topic")}}, text))
				plan := a.collect(gc.Options{})
				expectFates(a.T, plan, fates{"Topic": gc.InUse})
				a.ExpectText(plan.Resources[0].Why, "Topic of stack producer")
				a.entry("Topic")
			})
		})
	}
}

func TestNothingGoesWhileItsStackMayRollBack(t *testing.T) {
	inAccount(t, awssim.Options{}, func(a account) {
		entries, _ := a.replace(topic, "Topic")
		failing := strings.ReplaceAll(topic, "REV", "2") + "  Failure: {Type: Test::Failure, DependsOn: Topic, Properties: {AfterSeconds: 600}}"
		done := make(chan stackdriver.Outcome)
		go func() {
			done <- a.Stack("producer", east).TryTemplate([]byte(a.recorded(kept.Record{Retained: entries}, failing)))
		}()
		time.Sleep(5 * time.Minute)
		expectFates(a.T, a.collect(gc.Options{}), fates{"Topic": gc.InUse})
		a.ExpectRollback(<-done)
		if live := a.entry("Topic"); live.PhysicalID != firstTopic {
			t.Errorf("the stack rolled back to %s", live.PhysicalID)
		}
	})
}

func TestTheCopyThatARollbackLeftBehindGoes(t *testing.T) {
	inAccount(t, awssim.Options{}, func(a account) {
		entries, _ := a.replace(publishedTopic, "Topic")
		a.deploy("reader", west, user(weak("Arn")))
		marker := kept.Marker("Topic")
		marked := strings.NewReplacer("REV", "2", "Retain,", "Retain, DependsOn: "+marker+",").Replace(topic) + "  " + marker + ": {Type: " + kept.MarkerType + "}\n"
		failing := marked + "  Failure: {Type: Test::Failure, DependsOn: Topic}"
		a.ExpectRollback(a.Stack("producer", east).TryTemplate([]byte(a.recorded(kept.Record{Retained: entries}, failing))))
		a.expectLeft("Topic")

		expectFates(a.T, a.collect(gc.Options{}), fates{"Topic": gc.Deleted})
		a.expectLeft()
		a.deploy("producer", east, marked)
	})
}

func TestAWeakReaderThatTheProducerNeverKnewKeepsIt(t *testing.T) {
	inAccount(t, awssim.Options{}, func(a account) {
		entries, redeploy := a.replace(publishedTopic, "Topic")
		a.deploy("reader", west, user(weak("Arn")))
		a.deploy("bystander", west, user(weak("Other")))
		redeploy(kept.Record{Retained: entries})
		a.expectUse("reader (us-west-2) may have an earlier value of the output Arn", func() {
			a.deploy("reader", west, user(weak("Arn"))+"  More: {Type: AWS::SNS::Topic}")
		})
	})
}

func TestARememberedReaderThatCannotBeReadKeepsIt(t *testing.T) {
	inAccount(t, awssim.Options{}, func(a account) {
		entries, redeploy := a.replace(publishedTopic, "Topic")
		_, err := a.Driver.Deploy(context.Background(), stackdriver.Deployment{Name: "reader", Account: abroad, Region: west, Template: []byte(user("text"))})
		must(a.T, err)
		role := "arn:aws:iam::" + abroad + ":role/lookup"
		redeploy(kept.Record{Retained: entries, Readers: []kept.Reader{{Stack: "reader", Region: west, Account: abroad, LookupRole: role, Outputs: []string{"Arn"}}}})
		a.DenyRole(role, true)
		a.expectUse(role, func() { a.DenyRole(role, false) })
	})
}

func TestAHolderThatIsBehindKeepsIt(t *testing.T) {
	inAccount(t, awssim.Options{}, func(a account) {
		entries, redeploy := a.replace(topic+writer(testbed.EU), "Topic")
		holder := a.Stack("holder", testbed.EU) // outside the regions that gc is given
		holder.Deploy(testbed.Resources{"Reader": testbed.Reader(testbed.EU, "/cdk/exports/topic")})
		redeploy(kept.Record{Retained: entries})
		a.expectUse("holder (eu-west-1) has an earlier value", func() { holder.Delete() })
	})
}

func TestWhatCannotBeReadCountsAsInUse(t *testing.T) {
	for name, denied := range map[string]func(awssim.Call) bool{
		"the stack's resources":    func(c awssim.Call) bool { return c.Action == "ListStackResources" },
		"another stack's template": func(c awssim.Call) bool { return c.Action == "GetTemplate" && c.Region == west },
		"another region's stacks":  func(c awssim.Call) bool { return c.Action == "DescribeStacks" && c.Region == west },
	} {
		t.Run(name, func(t *testing.T) {
			inAccount(t, awssim.Options{}, func(a account) {
				entries, redeploy := a.replace(topic, "Topic")
				redeploy(kept.Record{Retained: entries})
				a.Inject(func(call awssim.Call) awssim.Fault {
					if denied(call) {
						return awssim.Deny
					}
					return awssim.NoFault
				})
				a.expectUse("allow cloudformation:", func() { a.deny() })
			})
		})
	}
}

func TestARoleThatMayNotListStacksIsToldWhatItLeaves(t *testing.T) {
	inAccount(t, awssim.Options{}, func(a account) {
		entries, redeploy := a.replace(topic+writer(west), "Topic")
		redeploy(kept.Record{Retained: entries})
		a.Inject(func(call awssim.Call) awssim.Fault {
			for _, need := range call.Needs {
				if !strings.HasPrefix(need.Action, "ssm:") && need.Action != "cloudformation:DescribeStacks" && need.Action != "cloudformation:GetTemplate" {
					return awssim.Deny
				}
			}
			return awssim.NoFault
		})
		plan := a.collect(gc.Options{})
		expectFates(a.T, plan, fates{"Topic": gc.InUse})
		a.ExpectText(strings.Join(plan.Remarks(), "\n"), "cloudformation:ListStacks", "DeleteResource")
		a.expectLeft("Topic")
	})
}
