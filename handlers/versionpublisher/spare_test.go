package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// fixture returns a template of testdata, with its function called "app".
func fixture(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Replace(string(text), "!Sub ${AWS::StackName}-fn", "app", 1)
}

// pruned is a template with KeepVersions: 1, to which more resources can be appended.
func pruned(t *testing.T) string {
	t.Helper()
	text, _, _ := strings.Cut(fixture(t, "prune-exported.yaml"), "Outputs:")
	return strings.Replace(text, "Parameters: {", "Mappings: {Pins: {prod: {number: 1}}}\nParameters: {Pin: {Type: Number, Default: 1}, ", 1)
}

func tryRevision(b *Bed, text string, revision int) stackdriver.Outcome {
	b.T.Helper()
	outcome, err := b.Driver.Deploy(context.Background(), stackdriver.Deployment{
		Name: "service", Region: East, Template: []byte(text), Parameters: map[string]string{"Rev": fmt.Sprint("r", revision)},
	})
	if err != nil {
		b.T.Fatalf("deploying: %v", err)
	}
	return outcome
}

func deployRevisions(b *Bed, text string, revisions ...int) {
	b.T.Helper()
	for _, revision := range revisions {
		b.ExpectSuccess(tryRevision(b, text, revision))
	}
}

func TestPruningSparesAVersionThatTheStackExports(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		deployRevisions(b, fixture(t, "prune-exported.yaml"), 1, 2, 3, 4)
		b.ExpectVersions(1, 3, 4)
	})
}

func rule(target string) string {
	return "  Rule: {Type: AWS::Events::Rule, DependsOn: Version, Properties: {Targets: [{Id: a, Arn: " + target + "}]}}\n"
}

// The deploy that adds the reference is the one that would prune its version.
func TestPruningSparesAVersionThatTheStackIsAboutToName(t *testing.T) {
	for _, user := range []string{
		rule(`!Sub "${Fn.Arn}:1"`),
		rule(`!Sub "${Fn.Arn}:${Pin}"`),
		rule(`!Join [":", [!GetAtt Fn.Arn, !FindInMap [Pins, prod, number]]]`),
		"  Old: {Type: AWS::Lambda::Alias, DependsOn: Version, Properties: {Name: old, FunctionName: !Ref Fn, FunctionVersion: 1}}\n",
		"Outputs: {Approved: {Value: 1}}\n",
	} {
		Run(t, awssim.Options{}, func(b *Bed) {
			deployRevisions(b, strings.Replace(pruned(t), "KeepVersions: 1", "", 1), 1, 2, 3)
			deployRevisions(b, pruned(t)+user, 4)
			b.ExpectVersions(1, 3, 4)
		})
	}
}

func TestAVersionThatTheStackStopsNamingOutlastsThatDeploy(t *testing.T) {
	for _, user := range []string{rule(`!Sub "${Fn.Arn}:1"`), `Outputs: {Approved: {Value: !Sub "${Fn.Arn}:1"}}`} {
		Run(t, awssim.Options{}, func(b *Bed) {
			deployRevisions(b, pruned(t)+user, 1, 2)
			b.ExpectRollback(tryRevision(b, pruned(t)+"  Failure: {Type: Test::Failure, DependsOn: Version}\n", 3))
			b.ExpectVersions(1, 2, 3)
			deployRevisions(b, pruned(t), 4, 5)
			b.ExpectVersions(4, 5)
		})
	}
}

func TestAVersionPublishedUnderRetainIsNeverPruned(t *testing.T) {
	for _, policy := range []string{"DeletionPolicy: Retain", "UpdateReplacePolicy: Retain", "DeletionPolicy: RetainExceptOnCreate"} {
		Run(t, awssim.Options{}, func(b *Bed) {
			retained := strings.Replace(pruned(t), "  Version:\n", "  Version:\n    "+policy+"\n", 1)
			deployRevisions(b, strings.Replace(retained, "KeepVersions: 1", "", 1), 1)
			deployRevisions(b, retained, 2, 3)
			b.ExpectVersions(1, 2, 3)
			deployRevisions(b, pruned(t), 4, 5, 6)
			b.ExpectVersions(1, 2, 3, 5, 6)
		})
	}
}

// A stamp doesn't always say that its version was retained, so the template has to.
func TestNothingIsPrunedWhileTheResourceIsRetained(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		stack := b.Stack("service", East)
		publish(b, stack, 3)
		setCode(b, "new")
		stack.Deploy(Resources{"Version": keeping(9, 1)["Version"].Retained()})
		b.ExpectVersions(1, 2, 3, 4)
		b.ExpectLog("pruning stopped", "Retain")
	})
}

func TestAVersionWhosePolicyCouldNotBeReadCountsAsRetained(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		b.Break(awssim.Deny, "GetTemplate")
		deployRevisions(b, pruned(t), 1)
		b.ExpectLog("will never be pruned", "GetTemplate")
		b.Break(awssim.NoFault)
		deployRevisions(b, pruned(t), 2, 3, 4)
		b.ExpectVersions(1, 3, 4)
	})
}

func TestNoVersionOfADurableFunctionIsPruned(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		deployRevisions(b, strings.Replace(pruned(t), "      Runtime:", "      DurableConfig: {ExecutionTimeout: 86400}\n      Runtime:", 1), 1, 2, 3)
		b.ExpectVersions(1, 2, 3)
		b.ExpectLog("pruning stopped", "durable")
	})
}

func TestPruningSparesAVersionWhileAnotherStackHasSomethingAttachedToIt(t *testing.T) {
	for _, kind := range []string{"AWS::Lambda::Permission", "AWS::Lambda::EventSourceMapping"} {
		Run(t, awssim.Options{}, func(b *Bed) {
			deployRevisions(b, pruned(t), 1)
			other := b.Stack("other", East)
			other.Deploy(Resources{"Attached": Plain(kind, `"FunctionName":"app:1"`)})
			deployRevisions(b, pruned(t), 2, 3)
			b.ExpectVersions(1, 2, 3)
			other.Delete()
			deployRevisions(b, pruned(t), 4)
			b.ExpectVersions(3, 4)
		})
	}
}

func TestNothingIsPrunedUnlessEveryVersionCouldBeLookedAt(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		stack := b.Stack("service", East)
		publish(b, stack, 4)
		b.BreakFrom(2, awssim.Deny, "GetPolicy")
		stack.Deploy(keeping(9, 1))
		b.ExpectVersions(1, 2, 3, 4)
		b.ExpectLog("pruning stopped", "GetPolicy")
	})
}
