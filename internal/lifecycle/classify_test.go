package lifecycle

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
)

// sent is when every request here was signed.
var sent = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

const created = "-900 stack CREATE_IN_PROGRESS; -899 CREATE_IN_PROGRESS 1; -898 CREATE_COMPLETE 1; -897 stack CREATE_COMPLETE; "

// events reads "<seconds from sent> stack <status>" and "<seconds from sent> <status>[@<physical id>] [<value of the property>]".
func events(t *testing.T, text string) Evidence {
	var evidence Evidence
	for line := range strings.SplitSeq(text, ";") {
		fields := strings.Fields(line)
		seconds, err := strconv.Atoi(fields[0])
		if err != nil {
			t.Fatal(err)
		}
		status, id, _ := strings.Cut(fields[1], "@")
		event := stacks.Event{Time: sent.Add(time.Duration(seconds) * time.Second), LogicalID: "Thing", PhysicalID: cmp.Or(id, "thing-1"), Status: status}
		if fields[1] == "stack" {
			event = stacks.Event{Time: event.Time, Status: fields[2]}
		} else if len(fields) > 2 {
			event.Properties = `{"Value":"` + fields[2] + `"}`
		}
		evidence.Events = append(evidence.Events, event)
	}
	return evidence
}

// status is the evidence of a stack whose events can't be read, and that was last updated so long after sent.
func status(name types.StackStatus, changed time.Duration) Evidence {
	return Evidence{Stack: stacks.Stack{Status: name, Changed: sent.Add(changed)}}
}

func nestedIn(root types.StackStatus, evidence Evidence) Evidence {
	evidence.Root.Status = root
	return evidence
}

func delivery(requestType RequestType, value string) Delivery {
	return Delivery{
		Type: requestType, StackID: "arn:aws:cloudformation:us-east-1:111111111111:stack/app/1", LogicalID: "Thing", PhysicalID: "thing-1",
		Sent: sent, Arrived: sent, Properties: []byte(`{"Value":"` + value + `"}`),
	}
}

func TestClassify(t *testing.T) {
	const (
		updating    = created + "-1 stack UPDATE_IN_PROGRESS; 0 UPDATE_IN_PROGRESS 2"
		rollingBack = created + "-3 stack UPDATE_IN_PROGRESS; -2 UPDATE_IN_PROGRESS 2; -1 UPDATE_FAILED 2; -1 stack UPDATE_ROLLBACK_IN_PROGRESS; 0 UPDATE_IN_PROGRESS 1"
		deleting    = created + "-1 stack DELETE_IN_PROGRESS; 0 DELETE_IN_PROGRESS"
	)
	create, update, mirror, remove := delivery(Create, "1"), delivery(Update, "2"), delivery(Update, "1"), delivery(Delete, "1")
	writing := update
	writing.Earlier, writing.Wrote = Verdict{Kind: Forward, Standing: Awaited, Basis: OwnEvent, Began: sent}, true
	lateMirror := mirror
	lateMirror.Arrived = sent.Add(time.Minute)
	afterFailure, afterSilence := remove, remove
	afterFailure.FailedCreate, afterSilence.PhysicalID = true, "app-Thing-1A2B3C"

	// What the engine does with a verdict.
	const acts, looksAgain, onlyReads = "acts", "looks again", "only reads"
	for _, row := range []struct {
		story    string
		request  Delivery
		evidence Evidence
		kind     Kind
		then     string
	}{
		{"a Create", create, events(t, "-1 stack CREATE_IN_PROGRESS; 0 CREATE_IN_PROGRESS 1"), Forward, acts},
		{"an Update", update, events(t, updating), Forward, acts},
		{"an Update signed 10 s before its operation began", update, events(t, created+"10 stack UPDATE_IN_PROGRESS; 10 UPDATE_IN_PROGRESS 2"), Forward, acts},
		{"an Update signed 10 s after its event", update, events(t, created+"-11 stack UPDATE_IN_PROGRESS; -10 UPDATE_IN_PROGRESS 2"), Forward, acts},
		{"an Update whose event lacks its properties", update, events(t, created+"-1 stack UPDATE_IN_PROGRESS; 0 UPDATE_IN_PROGRESS"), Forward, looksAgain},
		{"an Update that the events don't show yet", update, events(t, strings.TrimSuffix(created, "; ")), Unknown, looksAgain},

		{"a rollback that starts at once", mirror, events(t, rollingBack), Rollback, acts},
		{"a mirror image with rollback off", mirror, events(t, created+"-3 stack UPDATE_IN_PROGRESS; -2 UPDATE_IN_PROGRESS 2; -1 UPDATE_FAILED 2; 0 UPDATE_IN_PROGRESS 1"), Rollback, acts},
		{"the same, logged as the resource's own rollback", mirror, events(t, created+"-3 stack UPDATE_IN_PROGRESS; -2 UPDATE_IN_PROGRESS 2; -1 UPDATE_FAILED 2; 0 UPDATE_ROLLBACK_IN_PROGRESS 1"), Rollback, acts},
		{"the same, with no event for the failure", mirror, events(t, created+"-3 stack UPDATE_IN_PROGRESS; -2 UPDATE_IN_PROGRESS 2; 0 UPDATE_ROLLBACK_IN_PROGRESS 1"), Rollback, acts},
		{"the same, in the stack's rollback", mirror, events(t, created+"-3 stack UPDATE_IN_PROGRESS; -2 UPDATE_IN_PROGRESS 2; -1 UPDATE_COMPLETE 2; "+
			"-1 stack UPDATE_ROLLBACK_IN_PROGRESS; 0 UPDATE_ROLLBACK_IN_PROGRESS 1"), Rollback, acts},
		{"a repeat of the resource's own rollback, which has its answer", mirror, events(t, created+"-3 stack UPDATE_IN_PROGRESS; -2 UPDATE_IN_PROGRESS 2; -1 UPDATE_FAILED 2; "+
			"0 UPDATE_ROLLBACK_IN_PROGRESS 1; 1 UPDATE_ROLLBACK_COMPLETE 1"), Rollback, looksAgain},
		{"a repeat of one that failed", mirror, events(t, created+"-3 stack UPDATE_IN_PROGRESS; -2 UPDATE_IN_PROGRESS 2; -1 UPDATE_FAILED 2; "+
			"0 UPDATE_ROLLBACK_IN_PROGRESS 1; 1 UPDATE_ROLLBACK_FAILED 1"), Rollback, looksAgain},

		{"an Update that wrote and was cancelled", writing, events(t, updating+"; 20 UPDATE_FAILED 2; 21 stack UPDATE_ROLLBACK_IN_PROGRESS"), Cancelled, acts},
		{"the same, once a later deploy has the resource", writing, events(t, updating+"; 20 UPDATE_FAILED 2; 21 stack UPDATE_ROLLBACK_IN_PROGRESS; "+
			"30 stack UPDATE_ROLLBACK_COMPLETE; 40 stack UPDATE_IN_PROGRESS; 41 UPDATE_IN_PROGRESS 3"), Cancelled, onlyReads},
		{"an Update that arrives beside its own rollback", update, events(t, rollingBack), Cancelled, looksAgain},
		{"an Update that is cancelled at once, among events without properties", update, events(t, created+"-1 stack UPDATE_IN_PROGRESS; 0 UPDATE_IN_PROGRESS; "+
			"3 UPDATE_FAILED; 3 stack UPDATE_ROLLBACK_IN_PROGRESS; 3 UPDATE_IN_PROGRESS"), LateRepeat, looksAgain},

		{"a repeat of an Update that has its answer", update, events(t, updating+"; 1 UPDATE_COMPLETE 2"), Forward, looksAgain},
		{"a repeat during the next deploy", update, events(t, updating+"; 1 UPDATE_COMPLETE 2; 2 stack UPDATE_COMPLETE; 3 stack UPDATE_IN_PROGRESS; 4 UPDATE_IN_PROGRESS 3"), LateRepeat, looksAgain},
		{"a repeat of a rollback, among events without properties", lateMirror, events(t, created+"-1 stack UPDATE_ROLLBACK_IN_PROGRESS; 0 UPDATE_IN_PROGRESS; 1 UPDATE_COMPLETE; "+
			"2 stack UPDATE_ROLLBACK_COMPLETE; 4 stack UPDATE_IN_PROGRESS; 5 UPDATE_IN_PROGRESS; 6 UPDATE_FAILED; 6 stack UPDATE_ROLLBACK_IN_PROGRESS"), LateRepeat, looksAgain},
		{"a repeat from before the events that are listed", update, events(t, "600 stack UPDATE_IN_PROGRESS"), LateRepeat, onlyReads},

		{"a clean-up", remove, events(t, created+"-9 stack UPDATE_IN_PROGRESS; -1 stack UPDATE_COMPLETE_CLEANUP_IN_PROGRESS; 0 DELETE_IN_PROGRESS"), CleanUpDelete, acts},
		{"a Delete whose event names another id", remove, events(t, created+"-1 stack UPDATE_COMPLETE_CLEANUP_IN_PROGRESS; 0 DELETE_IN_PROGRESS@thing-0"), CleanUpDelete, looksAgain},
		{"a rollback's clean-up", remove, events(t, created+"-1 stack UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS; 0 DELETE_IN_PROGRESS"), RollbackDelete, acts},
		{"a stack's deletion", remove, events(t, deleting), StackDelete, acts},
		{"a nested stack in its root's clean-up", remove, nestedIn("UPDATE_COMPLETE_CLEANUP_IN_PROGRESS", events(t, deleting)), CleanUpDelete, acts},
		{"a nested stack in its root's rollback", remove, nestedIn("ROLLBACK_IN_PROGRESS", events(t, deleting)), RollbackDelete, acts},
		{"a Delete after a failed Create", afterFailure, events(t, deleting), FailedCreateDelete, acts},
		{"a Delete after a Create that never answered", afterSilence, events(t, deleting+"@app-Thing-1A2B3C"), UnansweredCreateDelete, acts},

		{"a status that goes forward", update, status("UPDATE_IN_PROGRESS", 0), Forward, looksAgain},
		{"a status that rolls back", mirror, status("UPDATE_ROLLBACK_IN_PROGRESS", -time.Minute), Rollback, looksAgain},
		{"a status of a later deploy", update, status("UPDATE_IN_PROGRESS", time.Minute), LateRepeat, looksAgain},
		{"a status of a later import that failed", writing, status("IMPORT_ROLLBACK_COMPLETE", time.Minute), LateRepeat, looksAgain},
		{"a Create whose stack can't be read", create, Evidence{}, Forward, acts},
		{"an Update whose stack can't be read", update, Evidence{}, Unknown, acts},
		{"a Delete whose stack can't be read", remove, Evidence{}, Unknown, acts},
	} {
		verdict, then := Classify(row.request, row.evidence), acts
		if row.request.mayBeStale(verdict) {
			then = looksAgain
		} else if !verdict.Standing.mayWrite() {
			then = onlyReads
		}
		if verdict.Kind != row.kind || then != row.then {
			t.Errorf("%s: %s, and it %s; want %s, and it %s", row.story, verdict.Kind, then, row.kind, row.then)
		}
	}
}

func TestARetryLearnsWhatAFailedAttemptMayHaveLeft(t *testing.T) {
	evidence := events(t, "-99 stack CREATE_IN_PROGRESS; -98 CREATE_IN_PROGRESS 1; -90 CREATE_FAILED 1; -89 stack CREATE_FAILED; -1 stack UPDATE_IN_PROGRESS; 0 CREATE_IN_PROGRESS 1")
	abandoned := Classify(delivery(Create, "1"), evidence).Abandoned
	if !abandoned.Covers(sent.Add(-95*time.Second), "any") || abandoned.Covers(sent.Add(-200*time.Second), "any") {
		t.Errorf("what was marked since %v counts as abandoned", abandoned.Since)
	}

	evidence.Events[2].Reason = "refused " + changedNothing
	if abandoned := Classify(delivery(Create, "1"), evidence).Abandoned; !abandoned.Since.IsZero() {
		t.Errorf("an attempt that changed nothing is taken to have left something since %v", abandoned.Since)
	}
}

// The request is an Update of thing-1 that has written, while another delivery of it has answered.
func TestADeleteSpeaksOnlyForTheIDThatItNames(t *testing.T) {
	const (
		updated    = created + "-1 stack UPDATE_IN_PROGRESS; 0 UPDATE_IN_PROGRESS 2; 1 UPDATE_COMPLETE 2; 2 stack UPDATE_COMPLETE; "
		replacing  = created + "-1 stack UPDATE_IN_PROGRESS; 0 UPDATE_IN_PROGRESS 2; 1 UPDATE_COMPLETE@thing-2 2; "
		replaced   = replacing + "2 stack UPDATE_COMPLETE_CLEANUP_IN_PROGRESS; 2 DELETE_IN_PROGRESS; 3 DELETE_COMPLETE; 3 stack UPDATE_COMPLETE; "
		goingBack  = replacing + "2 stack UPDATE_ROLLBACK_IN_PROGRESS; 2 stack UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS; 2 DELETE_IN_PROGRESS@thing-2; "
		rolledBack = goingBack + "3 DELETE_COMPLETE@thing-2; 3 stack UPDATE_ROLLBACK_COMPLETE; "
		deleting   = "4 stack DELETE_IN_PROGRESS; 4 DELETE_IN_PROGRESS; "
	)
	twin := delivery(Update, "2")
	twin.Earlier, twin.Wrote = Verdict{Kind: Forward, Standing: Awaited, Basis: OwnEvent, Began: sent}, true
	for _, row := range []struct {
		story, events string
		kind          Kind
		standing      Standing
	}{
		{"the rollback is deleting the new id", goingBack, Cancelled, GivenUp},
		{"the rollback has deleted the new id", rolledBack, Cancelled, GivenUp},
		{"and then the old id is being deleted", rolledBack + deleting, Cancelled, Over},
		{"and then the old id is gone", rolledBack + deleting + "5 DELETE_COMPLETE", Cancelled, Deleted},
		{"the clean-up has deleted the old id", replaced, Forward, Over},
		{"and then the new id is gone", replaced + "4 stack DELETE_IN_PROGRESS; 4 DELETE_IN_PROGRESS@thing-2; 5 DELETE_COMPLETE@thing-2", Cancelled, Deleted},
		{"the only id is gone", updated + deleting + "5 DELETE_COMPLETE", Cancelled, Deleted},
		{"a later deploy has replaced the only id", updated + "4 stack UPDATE_IN_PROGRESS; 4 UPDATE_IN_PROGRESS 3; 5 UPDATE_COMPLETE@thing-3 3; " +
			"6 stack UPDATE_COMPLETE_CLEANUP_IN_PROGRESS; 6 DELETE_IN_PROGRESS; 7 DELETE_COMPLETE", Cancelled, Superseded},
	} {
		if v := Classify(twin, events(t, strings.TrimSuffix(row.events, "; "))); v.Kind != row.kind || v.Standing != row.standing {
			t.Errorf("%s: %s and %s, want %s and %s", row.story, v.Kind, v.Standing, row.kind, row.standing)
		}
	}
}

func TestAStatusDoesNotTakeBackWhatTheEventsShowed(t *testing.T) {
	for _, standing := range []Standing{Over, Deleted, Superseded} {
		undoing := delivery(Update, "2")
		undoing.Earlier, undoing.Wrote = Verdict{Kind: Cancelled, Standing: standing, Basis: OwnEvent, Began: sent}, true
		if v := Classify(undoing, status("UPDATE_ROLLBACK_COMPLETE", time.Minute)); v.Standing != standing {
			t.Errorf("a request that was %s is now %s", standing, v.Standing)
		}
	}
}

func TestAStackIsAtRestAfterAnImport(t *testing.T) {
	for _, end := range []string{"IMPORT_COMPLETE", "IMPORT_ROLLBACK_COMPLETE"} {
		evidence := events(t, "-200 stack IMPORT_IN_PROGRESS; -100 stack "+end+"; -1 stack UPDATE_IN_PROGRESS; 0 UPDATE_IN_PROGRESS 2")
		slices.Reverse(evidence.Events)
		if !delivery(Update, "2").enoughEvents(evidence.Events) {
			t.Errorf("the events are read on past %s", end)
		}
	}
}
