package lifecycle

import (
	"slices"
	"strings"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// outcome is how an attempt ended.
type outcome int

const (
	open outcome = iota
	completed
	failed
)

// attempt is CloudFormation's record of one request to a resource.
type attempt struct {
	// action is the first part of its statuses, such as UPDATE_ROLLBACK.
	action      string
	requestType RequestType
	// goesBack says that it is part of undoing a failure.
	goesBack     bool
	began, ended time.Time
	outcome      outcome
	// stackStatus is the stack's when the attempt began.
	stackStatus string
	// firstPhysicalID is the resource's when the attempt began.
	firstPhysicalID string
	// The rest is from the attempt's latest event.
	physicalID, properties, reason string
	// statusesBefore counts the stack's own events that came before the attempt.
	statusesBefore int
}

// history is what a stack's events say of the stack and one of its resources, oldest first.
type history struct {
	statuses []stacks.Event
	attempts []attempt
	// knownIDs are the physical ids that CloudFormation has accepted for the resource.
	knownIDs []string
}

var requestTypes = map[string]RequestType{"CREATE": Create, "UPDATE": Update, "UPDATE_ROLLBACK": Update, "DELETE": Delete}

func readHistory(events []stacks.Event, logicalID string) history {
	var h history
	for _, event := range events {
		switch event.LogicalID {
		case "":
			// CloudFormation changes a stack's status only once it has stopped waiting for its resources.
			h.giveUpWaiting(event.Time)
			h.statuses = append(h.statuses, event)
		case logicalID:
			h.addResourceEvent(event)
		}
	}
	return h
}

// splitStatus takes a resource's status apart: UPDATE_ROLLBACK_FAILED is the action UPDATE_ROLLBACK in the state FAILED.
func splitStatus(status string) (action, state string) {
	for _, state := range []string{"IN_PROGRESS", "COMPLETE", "FAILED", "SKIPPED"} {
		if action, found := strings.CutSuffix(status, "_"+state); found {
			return action, state
		}
	}
	return status, ""
}

func (h *history) addResourceEvent(event stacks.Event) {
	action, state := splitStatus(event.Status)
	if state == "SKIPPED" || state == "COMPLETE" && action != "DELETE" {
		h.knownIDs = append(h.knownIDs, event.PhysicalID)
	}
	if event.Status == "DELETE_COMPLETE" {
		// A profile's name can be used again.
		h.knownIDs = slices.DeleteFunc(h.knownIDs, func(id string) bool { return id == event.PhysicalID })
	}
	// One attempt may log IN_PROGRESS several times.
	if current := h.openAttempt(); state == "IN_PROGRESS" && (current == nil || current.action != action) {
		h.beginAttempt(action, event)
	}
	current := h.openAttempt()
	if current == nil {
		return
	}
	current.physicalID, current.properties, current.reason = event.PhysicalID, event.Properties, event.Reason
	switch state {
	case "COMPLETE":
		current.outcome, current.ended = completed, event.Time
	case "FAILED":
		current.outcome, current.ended = failed, event.Time
	}
}

func (h *history) beginAttempt(action string, first stacks.Event) {
	h.giveUpWaiting(first.Time)
	a := attempt{
		action: action, requestType: requestTypes[action], began: first.Time,
		firstPhysicalID: first.PhysicalID, stackStatus: h.status(), statusesBefore: len(h.statuses),
	}
	// With rollback off, a failed Update is undone while the stack still goes forward. AWS
	// doesn't say that a custom resource's events always call that a rollback.
	last := len(h.attempts) - 1
	mirrorsFailure := action == "UPDATE" && last >= 0 && h.attempts[last].outcome == failed && h.attempts[last].statusesBefore == a.statusesBefore
	a.goesBack = isRollback(action) || isRollback(a.stackStatus) || mirrorsFailure
	h.attempts = append(h.attempts, a)
}

// giveUpWaiting ends an attempt that has had no answer.
func (h *history) giveUpWaiting(at time.Time) {
	if last := h.openAttempt(); last != nil {
		last.outcome, last.ended = failed, at
	}
}

func (h *history) openAttempt() *attempt {
	if last := len(h.attempts) - 1; last >= 0 && h.attempts[last].outcome == open {
		return &h.attempts[last]
	}
	return nil
}

func (h *history) status() string {
	if len(h.statuses) == 0 {
		return ""
	}
	return h.statuses[len(h.statuses)-1].Status
}

// find returns the index of the attempt that sent the request, or -1. Among several candidates the
// properties decide. Failing that, it is the one that was under way when the request arrived, or else the latest.
func (h *history) find(d Delivery) int {
	if !d.Earlier.Began.IsZero() {
		for i, a := range slices.Backward(h.attempts) {
			if a.requestType == d.Type && a.began.Equal(d.Earlier.Began) {
				return i
			}
		}
		return -1
	}
	found := -1
	for _, i := range slices.Backward(h.candidates(d)) {
		a := h.attempts[i]
		if a.carries(d) {
			return i
		}
		if found < 0 || h.attempts[found].began.After(d.Arrived.Add(time.Second)) && !a.endedBefore(d.Arrived) {
			found = i
		}
	}
	return found
}

// candidates returns the indexes of the attempts that may have sent the request. Clocks differ, so several
// may be near enough in time. A replacing Update and the rollback of the next have even the same properties,
// but begin on different physical ids. AWS doesn't promise that id in an event, so it only chooses among several.
func (h *history) candidates(d Delivery) []int {
	var nearInTime, onItsID []int
	for i, a := range h.attempts {
		if a.requestType != d.Type || a.began.After(d.latestStart()) || a.endedBefore(d.Sent.Add(-stacks.MaxSkew)) {
			continue
		}
		nearInTime = append(nearInTime, i)
		if d.Type != Update || a.firstPhysicalID == d.PhysicalID || a.firstPhysicalID == "" {
			onItsID = append(onItsID, i)
		}
	}
	if len(onItsID) == 0 {
		return nearInTime
	}
	return onItsID
}

func (a attempt) endedBefore(t time.Time) bool { return a.outcome != open && a.ended.Before(t) }

// carries reports whether the attempt's events show what the request holds.
func (a attempt) carries(d Delivery) bool {
	if d.Type == Delete {
		return a.physicalID == d.PhysicalID
	}
	return a.shows(d.Properties)
}

func (a attempt) shows(properties []byte) bool {
	logged, err := template.ParseJSON([]byte(a.properties))
	if err != nil {
		return false
	}
	sent, err := template.ParseJSON(properties)
	return err == nil && sameAsLogged(logged, sent)
}

// sameAsLogged lets a masked value or a dynamic reference stand for anything.
func sameAsLogged(logged, sent *template.Node) bool {
	if logged.IsScalar() {
		return strings.Contains(logged.Text, "****") || strings.Contains(logged.Text, "{{resolve:") || sent.IsScalar() && logged.Text == sent.Text
	}
	if logged.Is(template.List) {
		return sent.Is(template.List) && slices.EqualFunc(logged.Items, sent.Items, sameAsLogged)
	}
	for key, value := range logged.All() {
		if !sameAsLogged(value, sent.Get(key)) {
			return false
		}
	}
	return sent.Is(template.Map) && len(logged.Fields) == len(sent.Fields)
}

// abandonedBefore describes the attempts that failed before the one at index,
// since the stack was last in a finished state.
func (h *history) abandonedBefore(index int) Abandoned {
	var abandoned Abandoned
	for _, a := range slices.Backward(h.attempts[:index]) {
		if slices.ContainsFunc(h.statuses[a.statusesBefore:h.attempts[index].statusesBefore], isFinished) {
			break
		}
		if a.outcome == failed && a.requestType != Delete && !strings.Contains(a.reason, changedNothing) {
			abandoned = Abandoned{Since: a.began.Add(-stacks.MaxSkew), KnownIDs: h.knownIDs}
		}
	}
	return abandoned
}

func isFinished(status stacks.Event) bool {
	return slices.Contains([]string{"CREATE_COMPLETE", "UPDATE_COMPLETE", "UPDATE_ROLLBACK_COMPLETE", "IMPORT_COMPLETE", "IMPORT_ROLLBACK_COMPLETE"}, status.Status)
}

func (h *history) startsOperationAfter(t time.Time) bool {
	return slices.ContainsFunc(h.statuses, func(status stacks.Event) bool { return startsOperation(status) && status.Time.After(t) })
}

func startsOperation(status stacks.Event) bool {
	return slices.Contains([]string{"CREATE_IN_PROGRESS", "UPDATE_IN_PROGRESS", "IMPORT_IN_PROGRESS", "DELETE_IN_PROGRESS"}, status.Status)
}

// isRollback leaves out the rollback of an import, which undoes no request.
func isRollback(status string) bool {
	return strings.HasPrefix(status, "ROLLBACK") || strings.HasPrefix(status, "UPDATE_ROLLBACK")
}

// enoughEvents reports whether the events reach as far back as [Classify] looks.
func (d Delivery) enoughEvents(newestFirst []stacks.Event) bool {
	oldest := newestFirst[len(newestFirst)-1].Time
	if !d.Earlier.Began.IsZero() {
		return oldest.Before(d.Earlier.Began)
	}
	return slices.ContainsFunc(newestFirst, func(event stacks.Event) bool {
		return event.LogicalID == "" && isFinished(event) && event.Time.Before(d.Sent.Add(-stacks.MaxSkew)) && oldest.Before(event.Time.Add(-2*stacks.MaxSkew))
	})
}
