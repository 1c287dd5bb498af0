//go:build acceptance

package acceptance

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	cfntemplate "github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/recorder"
)

// probe is a stack with one recorder, R.
type probe struct {
	testStack
	path string
}

func newProbe(t *testing.T, name string) probe {
	return probe{newStack(t, run.home, "probe-"+name), run.path("requests", name)}
}

func (p probe) recording(properties object) template {
	properties["Path"] = p.path
	return template{Resources: resources{"R": p.in.recorder(properties)}}
}

// settledParameters waits until reads no longer trail what has been written.
func (in *region) settledParameters(t *testing.T, path string) map[string]string {
	t.Helper()
	time.Sleep(exports.ReadLag)
	values, err := in.parameters(ctx, path)
	check(t, err)
	return values
}

// requests returns all that R has been sent, oldest first. It stops the test if there are fewer than expected.
func (p probe) requests(atLeast int) (records []recorder.Record) {
	p.t.Helper()
	values := p.in.settledParameters(p.t, p.path)
	seen := map[string]bool{}
	for _, name := range sortedKeys(values) { // the names end in the time
		var record recorder.Record
		check(p.t, json.Unmarshal([]byte(values[name]), &record))
		if !seen[record.RequestID] { // Lambda may deliver a request twice
			seen[record.RequestID] = true
			records = append(records, record)
		}
	}
	if len(records) < atLeast {
		p.t.Fatalf("the resource was sent only: %s", summary(records))
	}
	return records
}

// summary gives each request with its Note, as in "Create 1, Update 1>2, Delete 2".
func summary(records []recorder.Record) string {
	var all []string
	for _, r := range records {
		note := r.Properties.Note
		if r.RequestType == "Update" {
			note = r.OldProperties.Note + ">" + note
		}
		all = append(all, r.RequestType+" "+note)
	}
	return strings.Join(all, ", ")
}

// attempt is what the stack's events say of one request to R.
type attempt struct {
	first, last types.StackEvent
	// stack is the stack's own latest event before the request's first.
	stack types.StackEvent
	// stackEventsDuring counts the stack's own events between first and last.
	stackEventsDuring int
}

// loggedProperties is nil if the event has none, or only a part of them.
func loggedProperties(e types.StackEvent) *cfntemplate.Node {
	logged, _ := cfntemplate.ParseJSON([]byte(aws.ToString(e.ResourceProperties)))
	return logged
}

func (p probe) sentProperties(r recorder.Record) *cfntemplate.Node {
	p.t.Helper()
	sent, err := cfntemplate.ParseJSON(r.RawProperties)
	check(p.t, err)
	return sent
}

// attempts expects one for each request that R was sent, and stops the test otherwise.
func (p probe) attempts(requests int) (attempts []attempt) {
	p.t.Helper()
	var stackEvent types.StackEvent
	for _, e := range p.history {
		latest := len(attempts) - 1
		waiting := latest >= 0 && inProgress(attempts[latest].last)
		switch {
		case e.DetailedStatus == types.DetailedStatusConfigurationComplete: // it only repeats a status
		case aws.ToString(e.PhysicalResourceId) == p.id:
			stackEvent = e
			if waiting {
				attempts[latest].stackEventsDuring++
			}
		case *e.LogicalResourceId != "R":
		case waiting:
			attempts[latest].last = e
		case inProgress(e):
			attempts = append(attempts, attempt{first: e, last: e, stack: stackEvent})
		}
	}
	if len(attempts) != requests {
		judge(p.t, "The requests that the events of "+p.name+" show, each from its IN_PROGRESS event to its end", strconv.Itoa(requests), strconv.Itoa(len(attempts)), false)
		p.t.FailNow()
	}
	return attempts
}

func physicalIDs(attempts []attempt) string {
	var ids []string
	for _, a := range attempts {
		ids = append(ids, aws.ToString(a.last.PhysicalResourceId))
	}
	return strings.Join(ids, " ")
}
