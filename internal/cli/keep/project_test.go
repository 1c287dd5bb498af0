package keep_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/adopt"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/bundle"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/gc"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/keep"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/fakecdk"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// project is an app whose command is "cfnh adopt --keep-used", and the account that it deploys to.
type project struct {
	*testbed.Bed
	app     fakecdk.App
	options keep.Options
	// patch, if set, edits the templates as synthesized.
	patch func(*assembly.Assembly)
	// mayDetach means that the user has let an attachment leave a resource that is in use.
	mayDetach bool

	scratch string
	// dir has the latest assembly, and notes is what adopt said of it.
	dir, notes string
	plan       *keep.Plan
	// told has all notes so far.
	told string
}

func newProject(b *testbed.Bed, scratch string, app fakecdk.App) *project {
	b.Driver.Fetch, b.Driver.Pause = nil, 0
	b.Driver.ServeCloudControl()
	return &project{Bed: b, app: app, scratch: scratch}
}

// start runs a story on an app that is deployed.
func start(t *testing.T, app fakecdk.App, story func(*project)) {
	t.Helper()
	scratch := t.TempDir()
	testbed.Run(t, awssim.Options{}, func(b *testbed.Bed) {
		p := newProject(b, scratch, app.Clone())
		p.deploy()
		story(p)
	})
}

func (p *project) must(err error) {
	p.T.Helper()
	if err != nil {
		p.T.Fatalf("%v\nadopt had said:\n%s", err, p.notes)
	}
}

func (p *project) load(dir string) *assembly.Assembly {
	a, err := assembly.Load(dir)
	p.must(err)
	return a
}

// synthStock writes the app as CDK would, to a new folder.
func (p *project) synthStock() string {
	dir, err := os.MkdirTemp(p.scratch, "")
	p.must(errors.Join(err, p.app.Synth(dir)))
	if p.patch != nil {
		_, err := adoptDir(dir, func(e *adopt.Editor) error {
			p.patch(e.Assembly)
			return nil
		})
		p.must(err)
	}
	return dir
}

func adoptDir(dir string, passes ...adopt.Pass) (*adopt.Plan, error) {
	a, err := assembly.Load(dir)
	if err != nil {
		return nil, err
	}
	plan, err := adopt.Prepare(a, adopt.Options{Passes: passes, Zip: func(handler string) (bundle.Bundle, error) {
		return bundle.Bundle{Data: []byte(handler), Architecture: "arm64"}, nil
	}})
	if err != nil {
		return nil, err
	}
	return plan, plan.Apply()
}

func (p *project) pass(only []string) adopt.Pass {
	options := p.options
	if only != nil {
		options.Deploying = func(s *assembly.Stack) bool { return slices.Contains(only, s.Name) }
	}
	return func(e *adopt.Editor) (err error) {
		if p.plan, err = keep.Decide(context.Background(), e.Assembly, p.account(), options); err != nil {
			return err
		}
		for _, line := range p.plan.Lines() {
			e.Note("%s", line)
		}
		for _, measured := range p.plan.ValueBytes {
			e.SetValueBytes(measured.Producer, measured.Export, measured.Bytes)
		}
		return nil
	}
}

func (p *project) account() *deployed.Account {
	return deployed.InAccount(awsclient.Tune(p.Config(testbed.East)), nil)
}

func (p *project) synth(only []string) error {
	p.dir, p.notes = p.synthStock(), ""
	p.Idle()
	earlierCalls := len(p.Calls())
	plan, err := adoptDir(p.dir, p.pass(only))
	p.expectDocumented(p.Calls()[earlierCalls:])
	if err == nil {
		p.notes = strings.Join(plan.Notes, "\n")
		p.told += p.notes + "\n"
	}
	return err
}

var adoptionGuide = sync.OnceValues(func() ([]byte, error) { return os.ReadFile("../../../docs/adoption.md") })

// expectDocumented checks that the guide's synth step for a pipeline allows the calls.
func (p *project) expectDocumented(calls []awssim.Call) {
	guide, err := adoptionGuide()
	p.must(err)
	for _, call := range calls {
		// Anyone may ask who they are, and the bootstrap of another account says who may look there.
		if call.Action != "GetCallerIdentity" && call.Action != "AssumeRole" && !bytes.Contains(guide, []byte(":"+call.Action+`"`)) {
			p.must(fmt.Errorf("adopt calls %s, which docs/adoption.md doesn't grant", call.Action))
		}
	}
}

// deploy is one ordinary "cdk deploy --all", which must go through and leave every consumer on current values.
func (p *project) deploy() {
	p.T.Helper()
	p.must(p.synth(nil))
	p.expectCheckPasses()
	p.must(fakecdk.Deployment{MayDetach: p.mayDetach}.Run(context.Background(), p.Driver, p.dir))
	p.expectCurrentValues()
	p.expectReadable()
}

// expectReadable checks that each deployed weak reference could be read again, as a rollback may do.
func (p *project) expectReadable() {
	p.T.Helper()
	if unreadable := p.Driver.Unreadable(); len(unreadable) > 0 {
		p.must(fmt.Errorf("a rollback would fail: %v", unreadable))
	}
}

// collect is "cfnh gc --yes" in each account, with all data named. It must harm nothing.
func (p *project) collect() {
	p.T.Helper()
	p.Idle()
	for _, account := range []string{otherAccount, awssim.Account} {
		p.must(collectAll(p.Bed, account))
	}
	if dangling, broken := p.Driver.Dangling(), p.Driver.Broken(); len(dangling) > 0 || len(broken) > 0 && !p.mayDetach {
		p.must(fmt.Errorf("after gc: %v %v", dangling, broken))
	}
}

func collectAll(b *testbed.Bed, account string) error {
	var options gc.Options
	for _, r := range b.Driver.Existing(account) {
		if r.State == stackdriver.Retained && schema.HoldsData(r.Type) {
			options.DeleteData = append(options.DeleteData, r.PhysicalID)
		}
	}
	_, err := gc.Run(context.Background(), awsclient.Tune(b.Account(account).Config(testbed.East)), []string{testbed.East, testbed.West, testbed.EU}, options)
	return err
}

// keptExports returns the exports that the notes list under a heading with a fragment.
func keptExports(notes, fragment string) (names []string) {
	var heading string
	for line := range strings.Lines(notes) {
		switch {
		case !strings.HasPrefix(line, " "):
			heading = line
		case strings.Contains(heading, fragment) && !strings.HasPrefix(line, "   "):
			names = append(names, strings.Fields(line)[0])
		}
	}
	return names
}

// deployAgain deploys the same app, in which all must go that adopt has said would go.
func (p *project) deployAgain() {
	earlier := p.notes
	p.deploy()
	p.expectUnused()
	for _, name := range keptExports(earlier, "until the next deploy") {
		if slices.Contains(keptExports(p.notes, " keeps for "), name) {
			p.must(fmt.Errorf("%s is still kept, though the deploy before said:\n%s", name, earlier))
		}
	}
}

func (p *project) deployPartly(d fakecdk.Deployment) {
	p.T.Helper()
	p.must(p.synth(d.Only))
	d.MayDetach = p.mayDetach
	p.must(d.Run(context.Background(), p.Driver, p.dir))
	p.Idle()
	p.expectReadable()
}

func (p *project) expectCheckPasses() {
	p.T.Helper()
	found, err := check.Live(context.Background(), p.load(p.dir), awsclient.Tune(p.Config(testbed.East)), check.Options{})
	p.must(err)
	if found.Severity() > report.Warning {
		p.must(fmt.Errorf("check objects to the assembly:\n%s", found.Text(false)))
	}
}

// expectStop runs adopt, which must stop for a reason with all the fragments and leave the assembly as it was.
func (p *project) expectStop(fragments ...string) {
	p.T.Helper()
	stock := p.files(p.synthStock())
	err := p.synth(nil)
	if err == nil {
		p.T.Fatalf("adopt went ahead, and said:\n%s", p.notes)
	}
	p.ExpectText(err.Error(), fragments...)
	if diff := cmp.Diff(stock, p.files(p.dir)); diff != "" {
		p.T.Errorf("the assembly changed:\n%s", diff)
	}
}

func (p *project) files(dir string) map[string]string {
	files := map[string]string{}
	for _, f := range p.load(dir).Files() {
		files[f.Name] = string(f.Original)
	}
	return files
}

// settle deploys that many more times, after which the last assembly must be that of a plain adopt.
func (p *project) settle(deploys int) {
	p.T.Helper()
	for range deploys {
		p.deploy()
	}
	p.expectSettled()
}

func (p *project) expectSettled() {
	p.T.Helper()
	plain := p.synthStock()
	_, err := adoptDir(plain, func(e *adopt.Editor) error { return keep.Order(e.Assembly, keep.Options{}) })
	p.must(err)
	if diff := cmp.Diff(p.withoutRecords(plain), p.withoutRecords(p.dir)); diff != "" {
		p.must(fmt.Errorf("the templates haven't settled (-plain +kept):\n%s", diff))
	}
}

// withoutRecords returns an assembly's templates and order, less what a record keeps for good: readers, and retained resources until gc.
func (p *project) withoutRecords(dir string) map[string]string {
	texts := map[string]string{}
	for _, s := range p.load(dir).Stacks {
		root := s.Template.Root
		record, err := kept.Read(root)
		p.must(err)
		if len(record.Pins)+len(record.PutBack) == 0 {
			for section, key := range map[string]string{"Metadata": kept.Key, "Outputs": kept.Output} {
				if root.Ensure(section).Delete(key); len(root.Get(section).Fields) == 0 {
					root.Delete(section)
				}
			}
		}
		for _, t := range s.Templates() {
			var indented bytes.Buffer
			p.must(json.Indent(&indented, t.Root.JSON(), "", " "))
			texts[s.Path+t.Path] = indented.String()
		}
		for _, need := range s.Needs {
			texts[s.Path+" after "+need.Path] = ""
		}
	}
	return texts
}

// inState returns the resources with a logical id that are in a state.
func (p *project) inState(state stackdriver.State, logicalID string) []stackdriver.Resource {
	return slices.DeleteFunc(p.Driver.Inventory(), func(r stackdriver.Resource) bool { return r.State != state || r.LogicalID != logicalID })
}

func (p *project) expectCount(state stackdriver.State, logicalID string, want int) {
	p.T.Helper()
	if got := len(p.inState(state, logicalID)); got != want {
		p.must(fmt.Errorf("%d of %s are %s, want %d", got, logicalID, state, want))
	}
}

// live returns what a resource of the app has been deployed as.
func (p *project) live(id string) stackdriver.Resource {
	p.T.Helper()
	declared := p.app.Resource(id)
	for _, r := range slices.Backward(p.inState(stackdriver.Live, id)) {
		inItsStack := r.Stack == declared.Stack && declared.Nested == "" || strings.HasPrefix(r.Stack, declared.Stack+"-"+declared.Nested+"-")
		if inItsStack && r.Region == p.app.Stack(declared.Stack).Region {
			return r
		}
	}
	p.T.Fatalf("%s is not deployed", id)
	return stackdriver.Resource{}
}

// currentValue works a value out from the app and the live resources, with no regard to exports.
func (p *project) currentValue(v fakecdk.Value) string {
	switch {
	case v.Import != "":
		return p.currentValue(p.app.Outputs[slices.IndexFunc(p.app.Outputs, func(o fakecdk.Output) bool { return o.Export == v.Import })].Value)
	case v.Resource == "":
		return v.Text
	case v.Attribute == "Arn":
		return p.live(v.Resource).ARN
	case v.Attribute == "Value":
		return p.live(v.Resource).Properties.Get("Value").Str()
	default:
		return p.live(v.Resource).PhysicalID
	}
}

func (p *project) expectCurrentValues() {
	p.T.Helper()
	for _, r := range p.app.Resources {
		for name, v := range r.Properties {
			if got := p.live(r.ID).Properties.Get(name); !got.Is(template.List) && got.Str() != p.currentValue(v) {
				p.must(fmt.Errorf("%s of %s is %q, want %q", name, r.ID, got.Str(), p.currentValue(v)))
			}
		}
	}
}

// expectUnused checks that nothing live names a resource which adopt has just said to delete.
func (p *project) expectUnused() {
	p.T.Helper()
	all := p.Driver.Inventory()
	for _, r := range all {
		if !saysToDelete(p.notes, r) {
			continue
		}
		if r.State != stackdriver.Retained {
			p.must(fmt.Errorf("adopt says to delete %s, which is %s", r.PhysicalID, r.State))
		}
		for _, other := range all {
			if other.State == stackdriver.Live && strings.Contains(string(other.Properties.JSON()), r.PhysicalID) {
				p.must(fmt.Errorf("adopt says to delete %s, which %s of %s names", r.PhysicalID, other.LogicalID, other.Stack))
			}
		}
	}
}

func saysToDelete(notes string, r stackdriver.Resource) bool {
	return slices.ContainsFunc(strings.Split(notes, "\n"), func(line string) bool {
		return strings.Contains(line, "no stack uses it any more") && slices.Contains(strings.Fields(strings.TrimSuffix(line, ". It still holds its data.")), r.PhysicalID)
	})
}

func (p *project) template(stack string) *template.Node {
	all := p.load(p.dir).Stacks
	return all[slices.IndexFunc(all, func(s *assembly.Stack) bool { return s.Name == stack })].Template.Root
}

// deployedText returns a deployed stack's template.
func (p *project) deployedText(stack string) string {
	found, _ := p.FindStack(p.app.Stack(stack).Region, stack)
	return found.Template
}

func (p *project) editDeployed(stack string, edit func(*awssim.Stack)) {
	found, _ := p.FindStack(p.app.Stack(stack).Region, stack)
	p.EditStack(found.ID, edit)
}

// rename gives a resource a new logical id, as a new construct id does.
func (p *project) rename(id, newID string) {
	p.repoint(id, func(v fakecdk.Value) fakecdk.Value {
		v.Resource = newID
		return v
	})
	p.app.Resource(id).ID = newID
}

// repoint changes every use of a resource.
func (p *project) repoint(id string, to func(fakecdk.Value) fakecdk.Value) {
	for _, r := range p.app.Resources {
		for _, name := range slices.Sorted(maps.Keys(r.Properties)) {
			if r.Properties[name].Resource == id {
				r.Properties[name] = to(r.Properties[name])
			}
		}
	}
	for i, o := range p.app.Outputs {
		if o.Value.Resource == id {
			p.app.Outputs[i].Value = to(o.Value)
		}
	}
}

func (p *project) set(id, property string, v fakecdk.Value) {
	p.app.Resource(id).Properties[property] = v
}

func (p *project) remove(ids ...string) {
	p.app.Resources = slices.DeleteFunc(p.app.Resources, func(r fakecdk.Resource) bool { return slices.Contains(ids, r.ID) })
}
