package keep_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cfnhandlers/cfnhandlers/internal/cli/keep"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/fakecdk"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

var update = flag.Bool("update", false, "write the golden files anew")

// row is what a plan says of one export.
type row struct {
	Name, Current string
	State         keep.State
	Restored      []string
	Leaving       []string
}

// outline is a plan without what differs between runs.
type outline struct {
	Kept             []row
	Retained, Unused []string
	Stops            []keep.Reason
}

func outlineOf(plan *keep.Plan, err error) (o outline) {
	for _, k := range plan.Kept {
		r := row{Name: k.Name, State: k.State}
		for _, restored := range k.Restored {
			r.Restored = append(r.Restored, restored.LogicalID)
		}
		if k.Pin != nil {
			r.Current = k.Pin.Current
			for _, pinned := range k.Pin.Resources {
				if pinned.Standing == keep.Leaving {
					r.Leaving = append(r.Leaving, pinned.LogicalID)
				}
			}
		}
		o.Kept = append(o.Kept, r)
	}
	for _, r := range plan.Retained {
		o.Retained = append(o.Retained, r.LogicalID)
	}
	for _, r := range plan.Unused {
		o.Unused = append(o.Unused, r.LogicalID)
	}
	stops, _ := errors.AsType[keep.Stops](err)
	for _, stop := range stops {
		o.Stops = append(o.Stops, stop.Reason)
	}
	return o
}

// generated matches the part of a physical id that the simulator makes up.
var generated = regexp.MustCompile(`-[0-9A-F]{8}\b`)

func TestPlans(t *testing.T) {
	const (
		export = "producer:ExportsOutputRefCert"
		output = "producer/PublishOutputRefCertBA65B769"
	)
	replace := func(p *project) { p.replaceCert("example.org") }
	drop := func(p *project) { p.remove("Use", "Cert") }
	cases := []struct {
		name   string
		app    fakecdk.App
		change func(*project)
		want   outline
	}{
		{"no change", pair(testbed.East), func(*project) {}, outline{}},
		{"dropped", pair(testbed.East), drop, outline{Kept: []row{{Name: export, State: keep.PutBack, Restored: []string{"Cert"}}}}},
		{"replaced", pair(testbed.East), replace, outline{
			Kept: []row{{Name: export, Current: export + "-cfnh2", State: keep.Moved, Leaving: []string{"Cert"}}}, Retained: []string{"Cert"},
		}},
		{"the deploy after a replacement", pair(testbed.East), func(p *project) { replace(p); p.deploy() }, outline{
			Kept: []row{{Name: export + "-cfnh2", State: keep.PutBack}}, Unused: []string{"Cert"},
		}},
		{"replaced as its reference is dropped", pair(testbed.East), func(p *project) { replace(p); p.remove("Use") }, outline{
			Kept: []row{{Name: export, State: keep.Frozen, Leaving: []string{"Cert"}}}, Retained: []string{"Cert"},
		}},
		{"replaced, with a weak reference", weakPair(testbed.West), replace, outline{
			Kept: []row{{Name: output, Current: output + "Cfnh2", State: keep.Moved, Leaving: []string{"Cert"}}}, Retained: []string{"Cert"},
		}},
		{"dropped, between accounts", pairOfAccounts(), drop, outline{
			Kept: []row{{Name: output, State: keep.PutBack, Restored: []string{"Cert", fakecdk.ReaderRole, fakecdk.ReaderPolicy}}},
		}},
		{"a queue with a new id", sharing("AWS::SQS::Queue"), func(p *project) { p.rename("Shared", "Other") }, outline{
			Kept:  []row{{Name: "producer:ExportsOutputRefShared", State: keep.PutBack, Restored: []string{"Shared", "SharedPolicy"}}},
			Stops: []keep.Reason{keep.ReplacesData},
		}},
		{"replaced, with a holder outside the app", pair(testbed.East), func(p *project) {
			replace(p)
			p.remove("Use")
			p.app.Stacks = p.app.Stacks[:1]
		}, outline{
			Kept: []row{{Name: export, State: keep.Frozen, Leaving: []string{"Cert"}}}, Retained: []string{"Cert"}, Stops: []keep.Reason{keep.LeavesBehind},
		}},
	}
	var wording strings.Builder
	for _, c := range cases {
		start(t, c.app, func(p *project) {
			c.change(p)
			err := p.synth(nil)
			if diff := cmp.Diff(c.want, outlineOf(p.plan, err)); diff != "" {
				t.Errorf("%s (-want +got):\n%s", c.name, diff)
			}
			said := p.notes
			if err != nil {
				said = err.Error()
			}
			fmt.Fprintf(&wording, "# %s\n%s\n\n", c.name, generated.ReplaceAllString(said, "-0A1B2C3D"))
		})
	}

	const golden = "testdata/wording.txt"
	if *update {
		if err := os.WriteFile(golden, []byte(wording.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(golden)
	if diff := cmp.Diff(string(want), wording.String()); err != nil || diff != "" {
		t.Errorf("the wording differs from %s (%v); -update writes it anew:\n%s", golden, err, diff)
	}
}
