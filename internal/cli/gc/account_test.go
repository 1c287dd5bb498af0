package gc_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/gc"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

const east, west = testbed.East, testbed.West

func must(t testbed.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func config(b *testbed.Bed) aws.Config { return awsclient.Tune(b.Config(east)) }

// account has stacks whose templates are written out as "adopt --keep-used" would leave them.
type account struct{ *testbed.Bed }

func inAccount(t *testing.T, options awssim.Options, story func(account)) {
	testbed.Run(t, options, func(b *testbed.Bed) {
		b.Driver.ServeCloudControl()
		story(account{b})
	})
}

func (a account) deploy(name, region, text string) {
	a.T.Helper()
	a.ExpectSuccess(a.Stack(name, region).TryTemplate([]byte(text)))
}

// recorded returns a template with a record in front.
func (a account) recorded(record kept.Record, text string) string {
	metadata, _, err := record.Encode()
	must(a.T, err)
	return fmt.Sprintf("Metadata: {%q: %s}\n%s", kept.Key, metadata.JSON(), text)
}

// entry returns the record's entry for a live resource.
func (a account) entry(logicalID string) kept.Retained {
	a.T.Helper()
	for _, r := range a.Driver.Existing("") {
		if r.LogicalID == logicalID && r.State == stackdriver.Live {
			return kept.Retained{LogicalID: logicalID, Type: r.Type, PhysicalID: kept.ID(r.PhysicalID)}
		}
	}
	a.T.Fatalf("no stack has %s", logicalID)
	return kept.Retained{}
}

// replace deploys a template's revision 1 as the stack "producer", and returns the entries for some of
// its resources, with a function that deploys revision 2. REV stands for the revision in the template.
func (a account) replace(text string, logicalIDs ...string) (entries []kept.Retained, redeploy func(kept.Record)) {
	a.T.Helper()
	a.deploy("producer", east, strings.ReplaceAll(text, "REV", "1"))
	for _, logicalID := range logicalIDs {
		entries = append(entries, a.entry(logicalID))
	}
	return entries, func(record kept.Record) {
		a.T.Helper()
		a.deploy("producer", east, a.recorded(record, strings.ReplaceAll(text, "REV", "2")))
	}
}

func (a account) plan(options gc.Options) (*gc.Collector, gc.Plan) {
	a.T.Helper()
	collector := gc.New(config(a.Bed), func(string) {})
	findings, err := collector.Survey(context.Background(), []string{east, west}, nil)
	must(a.T, err)
	plan, err := gc.Decide(findings, options)
	must(a.T, err)
	return collector, plan
}

// collect runs gc, which must not fail nor leave any stack naming what it deleted.
func (a account) collect(options gc.Options) gc.Plan {
	a.T.Helper()
	plan, err := gc.Run(context.Background(), config(a.Bed), []string{east, west}, options)
	must(a.T, err)
	if dangling := a.Driver.Dangling(); len(dangling) > 0 {
		a.T.Errorf("after gc, %s", dangling[0])
	}
	return plan
}

// fates is by logical id.
type fates map[string]gc.Fate

func expectFates(t testbed.T, plan gc.Plan, want fates) {
	t.Helper()
	got := fates{}
	for _, r := range plan.Resources {
		got[r.LogicalID] = r.Fate
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("the fates differ (-want +got):\n%s\n%s\n%v", diff, strings.Join(plan.Left(), "\n"), plan.Unread)
	}
}

// expectLeft checks the logical ids of what exists in no stack.
func (a account) expectLeft(want ...string) {
	a.T.Helper()
	var got []string
	for _, r := range a.Driver.Existing("") {
		if r.State == stackdriver.Retained {
			got = append(got, r.LogicalID)
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		a.T.Errorf("%q are left behind, want %q", got, want)
	}
}

func (a account) deny(actions ...string) {
	a.Inject(func(call awssim.Call) awssim.Fault {
		if slices.Contains(actions, call.Action) {
			return awssim.Deny
		}
		return awssim.NoFault
	})
}
