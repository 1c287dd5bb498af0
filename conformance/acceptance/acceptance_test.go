//go:build conformance

// These tests run "make acceptance" against a sandbox on loopback, where the
// functions run their real zips and may do only what their roles allow.
package acceptance_test

import (
	"flag"
	"log"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cfnhandlers/cfnhandlers/conformance/internal/sandbox"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so more of them can run at once than there are processors.
	if err := flag.Set("test.parallel", "8"); err != nil {
		log.Fatal(err)
	}
	sandbox.Main(m)
}

const rollbackReads = "A rollback reads Fn::GetStackOutput again\n    assumed:  nothing; any answer is handled\n    observed: "

func TestEveryStoryAndProbePasses(t *testing.T) {
	a := newAccount(t, awssim.Options{})
	output := a.start("CLUSTER="+cluster).expectSuccess("This will create", "--- PASS: TestFargate", rollbackReads+"no", "Nothing is left.")
	t.Log(output)
	if !strings.Contains(output, "What the endpoint "+a.Endpoint+" (not AWS's default) did") {
		t.Error("the report doesn't say that this isn't AWS")
	}
	a.expectAsBefore()
	// One probe is denied on purpose.
	if denied := slices.DeleteFunc(a.Denied(), func(p awssim.Permission) bool { return strings.HasSuffix(p.Resource, "-absent") }); len(denied) > 0 {
		t.Errorf("the roles denied %v", denied)
	}
}

func TestProbesNoticeWhatDiffers(t *testing.T) {
	a := newAccount(t, awssim.Options{BareEvents: true, SigningSkew: -time.Minute, ExpiresURLs: true, RollbackMovesUpdateTime: true})
	a.Driver.OldReplacePolicy, a.Driver.RollbackOff.DeleteBeforeCreate = true, true
	a.start("ONLY=FactsOfRequests|FactsOfReplacingNative|FailedCreateWithRollbackOff").expectFailure(
		"[DIFFERS] The events of a create, two updates and a rollback carry their request's ResourceProperties",
		"[DIFFERS] How far the life of a response URL is from two hours",
		"observed: Create 1, Delete 1, Create 2",
		"[DIFFERS] How far the signing of a response URL is from its request's first event",
		"[DIFFERS] How long before its operation's recorded start a response URL is signed",
		"[DIFFERS] A replaced resource follows the UpdateReplacePolicy of the new template",
		"LastUpdatedTime\n    assumed:  nothing; any answer is handled\n    observed: yes",
		"Nothing is left.")
	a.expectAsBefore()
}

func TestWeakReferencesPassWithTheOtherAnswers(t *testing.T) {
	a := newAccount(t, awssim.Options{})
	a.Driver.RollbackReadsOutputs, a.Driver.OnlyNewOutputsAreRead = true, true
	a.start("ONLY=WeakReference").expectSuccess("--- PASS: TestWeakReferenceOutlastsAReplacement", rollbackReads+"yes",
		"another resource reads Fn::GetStackOutput again\n    assumed:  nothing; any answer is handled\n    observed: no")
	a.expectAsBefore()
}

func TestProbesMeasureReadLag(t *testing.T) {
	a := newAccount(t, awssim.Options{ReadLag: exports.ReadLag + time.Second})
	a.start("ONLY=FactsOfReadLag").expectFailure("[DIFFERS] How long reads of a parameter trailed", "[DIFFERS] How long reads of a parameter's tags trailed")
	a.expectAsBefore()
}

func TestWrongSettingsCreateNothing(t *testing.T) {
	a := newAccount(t, awssim.Options{})
	for setting, want := range map[string]string{
		"ACCOUNT=":             "ACCOUNT must be the 12 digits",
		"ACCOUNT=111122223333": "the credentials belong to account " + awssim.Account,
		"REGIONS=" + home:      "REGIONS must be two different regions",
		"CLUSTER=missing":      "CLUSTER must be a cluster in " + home,
		"CLEAN=cfnh-test":      "CLEAN must be the name that a run printed",
		"ONLY=Fargate":         "Fargate needs CLUSTER",
	} {
		a.start(setting).expectFailure("Nothing was created", want)
	}
	for _, call := range a.Cloud.Calls() {
		if call.Action != "GetCallerIdentity" && call.Action != "DescribeCluster" {
			t.Errorf("%s was called", call.Action)
		}
	}
}

func TestCtrlCLeavesNothing(t *testing.T) {
	a := newAccount(t, awssim.Options{})
	run := a.start("CLUSTER="+cluster, "ONLY=Fargate|WriterIsUndone")
	run.signalAt("CreateFargateProfile", syscall.SIGINT)
	run.expectFailure("Stopped early", "Nothing is left.")
	a.expectAsBefore()
}

var cleanSetting = regexp.MustCompile(`CLEAN=\S+`)

func TestThePrintedCommandCleansUpAfterAKilledRun(t *testing.T) {
	a := newAccount(t, awssim.Options{})
	run := a.start("CLUSTER="+cluster, "ONLY=Fargate|ExportInUse")
	run.signalAt("CreateFargateProfile", syscall.SIGKILL)
	output := run.expectFailure("If it is killed")
	if slices.Equal(a.contents(), a.before) {
		t.Fatal("the killed run left nothing to clean up")
	}
	a.start("CLUSTER="+cluster, cleanSetting.FindString(output)).expectSuccess("Nothing is left.")
	a.expectAsBefore()
}
