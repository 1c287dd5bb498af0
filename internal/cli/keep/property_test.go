package keep_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/cfnhandlers/cfnhandlers/internal/cli/keep"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/fakecdk"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// kind is a resource type with a property that replaces it and one that doesn't.
type kind struct {
	resourceType, replacing, inPlace string
	// attribute is what consumers read, besides its Ref.
	attribute string
}

var kinds = []kind{
	{certificateType, "DomainName", "CertificateTransparencyLoggingPreference", "Arn"},
	{tableType, "ImportSourceSpecification", "TableClass", "Arn"},
	{"AWS::IAM::Role", "Path", "Description", "Arn"},
	{"AWS::SQS::Queue", "FifoQueue", "DelaySeconds", "Arn"},
	{"AWS::S3::Bucket", "BucketNamespace", "AccessControl", "Arn"},
	// Its attribute passes on whatever it is given, and may or may not change with an update.
	{parameterType, "", "Value", "Value"},
}

func kindOf(r *fakecdk.Resource) kind {
	return kinds[slices.IndexFunc(kinds, func(k kind) bool { return k.resourceType == r.Type })]
}

// history draws an app and edits to it. References lead only to earlier stacks, and to earlier resources of the same template.
type history struct {
	*project
	t      *rapid.T
	serial int
	// moved has the last stack's earlier regions, where it is still deployed.
	moved map[string]bool
	// producers has, for each stack, those that it has referred to at any time.
	producers map[string][]string
}

func pick[T any](h *history, label string, from ...T) T {
	return rapid.SampledFrom(from).Draw(h.t, label)
}

func (h *history) fresh(prefix string) string {
	h.serial++
	return fmt.Sprint(prefix, h.serial)
}

func (h *history) position(stack string) int {
	return slices.IndexFunc(h.app.Stacks, func(s fakecdk.Stack) bool { return s.Name == stack })
}

// value draws something that a resource can refer to.
func (h *history) value(user fakecdk.Resource) fakecdk.Value {
	var choices []fakecdk.Value
	earlier := true
	for _, r := range h.app.Resources {
		earlier = earlier && r.ID != user.ID
		// Values go into the nested stack of every other stack, and come out of the rest. Both would make a circle.
		intoNested := h.position(r.Stack)%2 == 1
		sameStack := r.Stack == user.Stack && earlier && (r.Nested == user.Nested || intoNested == (r.Nested == ""))
		// CDK can't take a value from another account into a nested stack.
		canReach := user.Nested == "" || h.sameAccount(r.Stack, user.Stack)
		if h.position(r.Stack) < h.position(user.Stack) && canReach || sameStack {
			choices = append(choices, fakecdk.Ref(r.ID), fakecdk.Value{Resource: r.ID, Attribute: kindOf(&r).attribute})
		}
	}
	for _, o := range h.app.Outputs {
		// The last stack moves between regions, and an import by name can't.
		if h.position(o.Stack) < h.position(user.Stack) && h.app.Stack(o.Stack).Region == h.app.Stack(user.Stack).Region && h.sameAccount(o.Stack, user.Stack) && !h.isLast(user.Stack) {
			choices = append(choices, fakecdk.Value{Import: o.Export}, fakecdk.Value{Import: o.Export})
		}
	}
	return pick(h, "value", append(choices, fakecdk.Text(h.fresh("text")))...).As(pick(h, "strength", "", "", fakecdk.Strong, fakecdk.Weak, fakecdk.Both))
}

func (h *history) sameAccount(a, b string) bool {
	return h.app.Stack(a).Account == h.app.Stack(b).Account
}

func (h *history) isLast(stack string) bool { return h.position(stack) == len(h.app.Stacks)-1 }

func (h *history) add(stack string) {
	k := pick(h, "kind", kinds...)
	r := fakecdk.Resource{Stack: stack, ID: h.fresh("Thing"), Type: k.resourceType, Nested: pick(h, "nested", "", "", "Part"), Properties: map[string]fakecdk.Value{}}
	_, r.Attached = attached[k.resourceType]
	for _, property := range []string{k.replacing, k.inPlace} {
		if property != "" && (k.resourceType == parameterType || rapid.Bool().Draw(h.t, "set")) {
			r.Properties[property] = h.value(r)
		}
	}
	h.app.Resources = append(h.app.Resources, r)
}

func (h *history) edit() {
	edit := pick(h, "edit", "replace", "update", "remove", "new id", "add", "region", "output", "remove nested", "move", "strength")
	if len(h.app.Resources) == 0 || edit == "add" {
		h.add(pick(h, "stack", h.app.Stacks...).Name)
		return
	}
	r := h.app.Resource(pick(h, "resource", h.app.Resources...).ID)
	drop := func(id string) {
		h.repoint(id, func(fakecdk.Value) fakecdk.Value { return fakecdk.Text(h.fresh("text")) })
		h.remove(id)
	}
	switch k := kindOf(r); {
	case edit == "replace" && k.replacing != "":
		r.Properties[k.replacing] = h.value(*r)
	case edit == "replace", edit == "update":
		r.Properties[k.inPlace] = h.value(*r)
	case edit == "remove":
		drop(r.ID)
	case edit == "remove nested":
		stack := r.Stack
		for _, other := range slices.Clone(h.app.Resources) {
			if other.Nested != "" && other.Stack == stack {
				drop(other.ID)
			}
		}
	case edit == "new id":
		h.rename(r.ID, h.fresh("Thing"))
	case edit == "move" && h.position(r.Stack) > 0:
		// It moves to an earlier stack and refers to nothing, so no circle can form.
		if to := pick(h, "stack", h.app.Stacks[:h.position(r.Stack)]...).Name; h.sameAccount(to, r.Stack) {
			r.Stack, r.Nested = to, pick(h, "nested", "", "Part")
			r.Properties = map[string]fakecdk.Value{k.inPlace: fakecdk.Text(h.fresh("text"))}
		}
	case edit == "strength":
		h.app.Strength = pick(h, "strength", fakecdk.Strong, fakecdk.Weak)
	case edit == "region":
		last := &h.app.Stacks[len(h.app.Stacks)-1]
		h.moved[last.Region] = true
		last.Region = pick(h, "region", testbed.East, testbed.West, testbed.EU)
	case edit == "output":
		h.app.Outputs[0].Value = h.value(fakecdk.Resource{Stack: h.app.Outputs[0].Stack})
	}
}

func (h *history) drawApp() {
	h.Driver.RollbackReadsOutputs, h.Driver.OnlyNewOutputsAreRead = rapid.Bool().Draw(h.t, "rollback reads"), rapid.Bool().Draw(h.t, "only new")
	h.Driver.EmptyInUpdate = rapid.Bool().Draw(h.t, "empties in update")
	h.app.Strength = pick(h, "strength", fakecdk.Strong, fakecdk.Weak)
	h.app.Stage = pick(h, "stage", "", "Prod")
	for i := range rapid.IntRange(2, 4).Draw(h.t, "stacks") {
		h.app.Stacks = append(h.app.Stacks, fakecdk.Stack{Name: fmt.Sprint("stack", i), Region: pick(h, "region", testbed.East, testbed.West)})
		if i > 0 {
			h.app.Stacks[i].Account = pick(h, "account", "", "", otherAccount)
		}
		if i > 0 && h.app.Stacks[i].Account == "" {
			h.app.Stacks[i].After = []string{"stack0"}
		}
	}
	h.app.Outputs = []fakecdk.Output{{Stack: "stack0", Key: "Shared", Export: "shared", Value: fakecdk.Text("first")}}
	for _, s := range h.app.Stacks {
		for range rapid.IntRange(1, 3).Draw(h.t, "resources") {
			h.add(s.Name)
		}
	}
}

// decide overrules the stops that are the user's to overrule, and reports whether the deploy can go ahead. Any other refusal fails the test.
func (h *history) decide(only []string) bool {
	h.options.AllowReplace = nil
	err := h.synth(only)
	stops, isStopped := errors.AsType[keep.Stops](err)
	if !isStopped {
		h.must(err)
	}
	for _, stop := range stops {
		switch stop.Reason {
		case keep.UnknownReader:
			return false
		case keep.LosesAttachment:
			h.mayDetach = true
		case keep.ReplacesData, keep.LeavesBehind:
		default:
			h.must(err)
		}
		h.options.AllowReplace = append(h.options.AllowReplace, stop.Stack.Path+"/"+stop.LogicalID)
	}
	return true
}

func (h *history) noteReferences() {
	for _, r := range h.app.Resources {
		for _, v := range r.Properties {
			if v.Import != "" {
				h.producers[r.Stack] = append(h.producers[r.Stack], h.app.Outputs[0].Stack)
			} else if v.Resource != "" && h.app.Resource(v.Resource).Stack != r.Stack {
				h.producers[r.Stack] = append(h.producers[r.Stack], h.app.Resource(v.Resource).Stack)
			}
		}
	}
}

// stacksInTheMiddle counts those that are both consumer and producer in the longest chain of references.
func (h *history) stacksInTheMiddle() int {
	links, longest := map[string]int{}, 1
	for _, s := range h.app.Stacks {
		for _, producer := range h.producers[s.Name] {
			links[s.Name] = max(links[s.Name], links[producer]+1)
		}
		longest = max(longest, links[s.Name])
	}
	return longest - 1
}

func (h *history) deploySomehow() {
	h.noteReferences()
	stack := h.app.Stacks[rapid.IntRange(0, len(h.app.Stacks)-1).Draw(h.t, "stack")].Name
	var upTo []string
	for _, s := range h.app.Stacks[:h.position(stack)+1] {
		upTo = append(upTo, s.Name)
	}
	switch pick(h, "deploy", "all", "fails", "some", "exclusively", "all") {
	case "all":
		h.decide(nil)
		h.deploy()
		h.expectUnused()
	case "fails":
		h.decide(nil)
		h.deployPartly(fakecdk.Deployment{FailIn: stack})
	case "exclusively":
		if h.decide([]string{stack}) {
			h.deployPartly(fakecdk.Deployment{Only: []string{stack}, MayLackImports: true})
		}
	case "some":
		// "cdk deploy STACK" deploys what the stack needs too, and doesn't tell the app.
		h.decide(nil)
		h.must(h.synth(nil))
		h.must(fakecdk.Deployment{Only: upTo, MayDetach: h.mayDetach}.Run(h.t.Context(), h.Driver, h.dir))
	}
}

// setChecks says how many histories a test draws, unless -rapid.checks does.
func setChecks(t *testing.T, short, long string) {
	if checks := flag.Lookup("rapid.checks"); checks.Value.String() == checks.DefValue {
		testbed.SetFlag(t, "rapid.checks", map[bool]string{true: short, false: long}[testing.Short()])
	}
}

func TestRandomEditsGoThrough(t *testing.T) {
	setChecks(t, "6", "80")
	scratch := t.TempDir()
	testbed.Check(t, func(*rapid.T) awssim.Options { return awssim.Options{} }, func(t *rapid.T, b *testbed.Bed) {
		h := &history{project: newProject(b, scratch, fakecdk.App{}), t: t, moved: map[string]bool{}, producers: map[string][]string{}}
		h.drawApp()
		h.noteReferences()
		h.deploy()
		for range rapid.IntRange(1, 6).Draw(t, "steps") {
			for range rapid.IntRange(0, 3).Draw(t, "edits") {
				h.edit()
			}
			t.Logf("the app is %+v", h.app)
			h.deploySomehow()
			t.Log(h.notes)
			if rapid.IntRange(0, 2).Draw(t, "gc") == 0 {
				h.collect()
			}
		}

		last := h.app.Stacks[len(h.app.Stacks)-1]
		for _, region := range slices.Sorted(maps.Keys(h.moved)) {
			if region != last.Region {
				_, err := b.Driver.In(last.Account, region).Delete(t.Context(), last.Name)
				h.must(err)
			}
		}
		h.decide(nil)
		h.deploy()
		h.options.AllowReplace = nil
		// What a stack in the middle keeps can need its own producer's, which then goes a deploy later.
		for range 2 + h.stacksInTheMiddle() {
			h.deployAgain()
		}
		// The auto-deletion of a replaced bucket comes back in two steps.
		if slices.ContainsFunc(h.app.Resources, func(r fakecdk.Resource) bool { return r.Type == "AWS::S3::Bucket" }) {
			h.deployAgain()
		}
		h.expectSettled()

		// The templates are those of a fresh deploy, so all else that exists is left over.
		h.collect()
		for _, r := range slices.Concat(b.Driver.Existing(awssim.Account), b.Driver.Existing(otherAccount)) {
			if r.State == stackdriver.Retained {
				t.Errorf("%s of %s (%s) is left after gc", r.LogicalID, r.Stack, r.PhysicalID)
			}
		}
		h.deploy()
		for _, s := range h.app.Stacks {
			if left := h.record(s.Name).Retained; len(left) > 0 {
				t.Errorf("%s still has %+v on record", s.Name, left)
			}
		}
	})
}
