package keep_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cfnhandlers/cfnhandlers/internal/cli/keep"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// shape is a way in which people write a shared resource. ID, REVISION, its HASH and INPUT stand for what a [part] gives.
type shape struct {
	// resources has a line for each, whose last brace is left open.
	resources []string
	values    []string
}

const samFunctionShape = "ID: {Type: AWS::Serverless::Function, Properties: {CodeUri: 's3://code/REVISION', Runtime: python3.13, Handler: a.b, " +
	"AutoPublishAlias: live, Environment: {Variables: {VALUE: INPUT}}"

var shapes = map[string]shape{
	"parameter":   {[]string{"ID: {Type: AWS::SSM::Parameter, Properties: {Type: String, Description: REVISION, Value: INPUT}"}, []string{"!GetAtt ID.Value"}},
	"certificate": {[]string{"ID: {Type: AWS::CertificateManager::Certificate, Properties: {DomainName: REVISION, SubjectAlternativeNames: [INPUT]}"}, []string{"!Ref ID", "!Sub '${ID}'"}},
	"role": {[]string{
		"ID: {Type: AWS::IAM::Role, Properties: {Path: /REVISION/, Description: INPUT}",
		"IDPolicy: {Type: AWS::IAM::Policy, Properties: {PolicyName: own, Roles: [!Ref ID]}",
	}, []string{"!GetAtt ID.Arn", "!Ref ID"}},
	"queue": {[]string{
		"ID: {Type: AWS::SQS::Queue, Properties: {FifoQueue: REVISION, DelaySeconds: INPUT}",
		"IDPolicy: {Type: AWS::SQS::QueuePolicy, Properties: {Queues: [!Ref ID], PolicyDocument: {Statement: [{Resource: !Sub '${ID.Arn}'}]}}",
	}, []string{"!GetAtt ID.Arn", "!Ref ID"}},
	"function with a layer": {[]string{strings.Replace(samFunctionShape, "Environment: {Variables: {VALUE: INPUT}}", "Layers: [INPUT]", 1) + "}"}, []string{"!Ref ID.Version", "!Ref ID.Alias"}},
	"function as CDK writes it": {[]string{
		"ID: {Type: AWS::Lambda::Function, Properties: {Code: {ZipFile: REVISION}, Environment: {Variables: {VALUE: INPUT}}}",
		"IDCurrentVersionHASH: {Type: AWS::Lambda::Version, Properties: {FunctionName: !Ref ID}",
		"IDLive: {Type: AWS::Lambda::Alias, Properties: {Name: live, FunctionName: !Ref ID, FunctionVersion: !GetAtt IDCurrentVersionHASH.Version}",
	}, []string{"!Ref IDCurrentVersionHASH", "!Ref IDLive"}},
	"layer":            {[]string{"ID: {Type: AWS::Serverless::LayerVersion, Properties: {ContentUri: 's3://code/REVISION', RetentionPolicy: Delete}"}, []string{"!Ref ID"}},
	"retained layer":   {[]string{"ID: {Type: AWS::Serverless::LayerVersion, Properties: {ContentUri: 's3://code/REVISION'}"}, []string{"!Ref ID"}},
	"function":         {[]string{samFunctionShape + "}"}, []string{"!Ref ID.Version", "!Ref ID.Alias", "!GetAtt ID.Arn"}},
	"pruning function": {[]string{samFunctionShape + ", VersionDeletionPolicy: Delete}"}, []string{"!Ref ID.Version"}},
}

// part is a resource of a hand-written template, which it shares under a name.
type part struct {
	stack               int
	id, shape, revision string
	// value is one of its shape's. It is an output's, or a writer's if inWriter is set.
	name, value string
	inWriter    bool
	// reads is a part of an earlier stack, or else text is the input.
	reads  *part
	text   string
	weakly bool
	// switchedOff means that it is still written out, under a condition that is false.
	switchedOff bool
}

func stackName(n int) string { return fmt.Sprint("stack", n) }

func (p *part) fill(text string) string {
	return strings.NewReplacer("HASH", fmt.Sprintf("0A1B2C3D%.16x", sha256.Sum256([]byte(p.revision))), "ID", p.id, "REVISION", p.revision, "INPUT", p.input()).Replace(text)
}

func (p *part) input() string {
	switch from := p.reads; {
	case from == nil:
		return p.text
	case from.inWriter:
		return "!GetAtt Reader." + from.name
	case p.weakly:
		return fmt.Sprintf("{'Fn::GetStackOutput': {StackName: %s, OutputName: %s}}", stackName(from.stack), from.name)
	default:
		return fmt.Sprintf("!ImportValue %s-%s", stackName(from.stack), from.name)
	}
}

// plainHistory draws hand-written templates and edits to them, and deploys them together or from pipelines of their own.
type plainHistory struct {
	*repository
	t      *rapid.T
	stacks []string
	parts  []*part
	serial int
	// offered has the names that each stack's source had when it was last deployed.
	offered map[int][]string
}

func (h *plainHistory) fresh(prefix string) string {
	h.serial++
	return fmt.Sprint(prefix, h.serial)
}

func (h *plainHistory) present() []*part {
	return slices.DeleteFunc(slices.Clone(h.parts), func(p *part) bool { return p.switchedOff })
}

func (h *plainHistory) text(stack int, fails bool) string {
	var resources, outputs string
	var written, read []string
	for _, p := range h.parts {
		if p.stack != stack {
			continue
		}
		end := map[bool]string{false: "}\n", true: ", Condition: Never}\n"}[p.switchedOff]
		for _, line := range shapes[p.shape].resources {
			resources += "  " + p.fill(line) + end
		}
		value := p.fill(p.value)
		outputs += fmt.Sprintf("  Now%s: {Value: %s%s", p.name, value, end)
		if !p.inWriter {
			outputs += fmt.Sprintf("  %s: {Value: %s, Export: {Name: !Sub '${AWS::StackName}-%[1]s'}%[3]s", p.name, value, end)
		} else if !p.switchedOff {
			written = append(written, fmt.Sprintf("/shared/%s: %s", p.name, value))
		}
		if p.reads != nil && p.reads.inWriter {
			read = append(read, fmt.Sprintf("%s: /shared/%[1]s", p.reads.name))
		}
	}
	if len(written) > 0 {
		resources += "  Writer: {Type: Custom::CrossRegionExportWriter, Properties: {ServiceToken: !ImportValue cfnhandlers-ExportWriter, " +
			"WriterProps: {region: us-east-1, exports: {" + strings.Join(written, ", ") + "}}}}\n"
	}
	if read = slices.Compact(slices.Sorted(slices.Values(read))); len(read) > 0 {
		resources += "  Reader: {Type: Custom::CrossRegionExportReader, Properties: {ServiceToken: !ImportValue cfnhandlers-ExportReader, " +
			"ReaderProps: {region: us-east-1, attributes: {" + strings.Join(read, ", ") + "}}}}\n"
	}
	if fails {
		resources += "  Fails: {Type: Test::Failure, Properties: {AfterSeconds: 600}}\n"
	}
	return samHeader + "Conditions: {Never: !Equals [a, b]}\n" + ownTopic + resources + "Outputs:\n  Own: {Value: !Ref Own}\n" + outputs
}

func (h *plainHistory) drawInput(p *part) {
	earlier := slices.DeleteFunc(h.present(), func(other *part) bool { return other.stack >= p.stack })
	p.reads, p.text, p.weakly = nil, h.fresh("text"), rapid.Bool().Draw(h.t, "weakly")
	if i := rapid.IntRange(0, len(earlier)).Draw(h.t, "reads"); i < len(earlier) && strings.Contains(shapes[p.shape].resources[0], "INPUT") {
		p.reads = earlier[i]
	}
}

func (h *plainHistory) add(stack int) {
	p := &part{stack: stack, id: h.fresh("Thing"), name: h.fresh("Name"), revision: h.fresh("rev"), inWriter: rapid.IntRange(0, 3).Draw(h.t, "writer") == 3}
	p.shape = rapid.SampledFrom(slices.Sorted(maps.Keys(shapes))).Draw(h.t, "shape")
	p.value = rapid.SampledFrom(shapes[p.shape].values).Draw(h.t, "value")
	h.drawInput(p)
	h.parts = append(h.parts, p)
}

// editAndPublish gives new code to each function whose input the edit itself has respelt, unless SAM then publishes a version anyway.
func (h *plainHistory) editAndPublish() {
	before := map[*part]string{}
	for _, p := range h.parts {
		before[p] = p.input()
	}
	h.edit()
	for _, p := range h.parts {
		if strings.HasPrefix(p.shape, "function ") && p.input() != before[p] {
			p.revision = h.fresh("rev")
		}
	}
}

func (h *plainHistory) edit() {
	edit := rapid.SampledFrom([]string{"revision", "input", "new id", "remove", "switch off", "new name", "value", "add"}).Draw(h.t, "edit")
	if edit == "add" || len(h.present()) == 0 {
		h.add(rapid.IntRange(0, len(h.stacks)-1).Draw(h.t, "stack"))
		return
	}
	p := h.present()[rapid.IntRange(0, len(h.present())-1).Draw(h.t, "part")]
	switch edit {
	case "revision":
		p.revision = h.fresh("rev")
	case "input":
		h.drawInput(p)
	case "new id":
		p.id = h.fresh("Thing")
	case "new name":
		p.name = h.fresh("Name")
	case "value":
		p.value = rapid.SampledFrom(shapes[p.shape].values).Draw(h.t, "value")
	default:
		p.switchedOff, p.reads = true, nil
		for _, other := range h.parts {
			if other.reads == p {
				other.reads = nil
			}
		}
		h.parts = slices.DeleteFunc(h.parts, func(other *part) bool { return other == p && edit == "remove" })
	}
}

// canRunAlone is false for a stack that reads a name which its producer's pipeline has yet to deploy.
func (h *plainHistory) canRunAlone(stack int) bool {
	return !slices.ContainsFunc(h.parts, func(p *part) bool {
		return p.stack == stack && p.reads != nil && !slices.Contains(h.offered[p.reads.stack], p.reads.name)
	})
}

// deploy takes some stacks through adopt together. If one of them is failing, the round ends with that one's rollback.
func (h *plainHistory) deploy(failing string, stacks ...string) (keeps bool) {
	for n, name := range h.stacks {
		h.must(os.WriteFile(filepath.Join(h.dir, name+".yaml"), []byte(h.text(n, name == failing)), 0o644))
	}
	h.options.AllowReplace = nil
	_, _, _, err := h.adopt(stacks...)
	stops, _ := errors.AsType[keep.Stops](err)
	for _, stop := range stops {
		if stop.Stack != nil {
			h.options.AllowReplace = append(h.options.AllowReplace, stop.Stack.Path+"/"+stop.LogicalID)
			h.mayDetach = h.mayDetach || stop.Reason == keep.LosesAttachment
		}
	}
	h.t.Logf("deploying %v, failing in %q, allowing %v", stacks, failing, h.options.AllowReplace)
	keeps = h.round(stacks...)
	for _, name := range h.deployed {
		n := slices.Index(h.stacks, name)
		h.offered[n] = nil
		for _, p := range h.present() {
			h.offered[n] = append(h.offered[n], p.name)
		}
	}
	return keeps
}

func (h *plainHistory) expectCurrentValues() {
	for _, p := range h.present() {
		if stale := staleAliases(h.Bed, p.id); stale != nil {
			h.t.Fatalf("%s", stale)
		}
		if p.reads == nil || p.shape != "parameter" {
			continue
		}
		if got, want := h.outputs[stackName(p.stack)]["Now"+p.name], h.outputs[stackName(p.reads.stack)]["Now"+p.reads.name]; got != want {
			h.t.Fatalf("%s has %q, want %q", p.id, got, want)
		}
	}
}

func (h *plainHistory) collect() {
	h.Idle()
	h.must(collectAll(h.Bed, awssim.Account))
	h.expectIntact("gc")
}

func TestRandomEditsToPlainTemplatesGoThrough(t *testing.T) {
	setChecks(t, "6", "60")
	scratch := t.TempDir()
	testbed.Check(t, func(*rapid.T) awssim.Options { return awssim.Options{} }, func(t *rapid.T, b *testbed.Bed) {
		dir, err := os.MkdirTemp(scratch, "")
		h := &plainHistory{repository: newRepository(b, dir), t: t, offered: map[int][]string{}}
		h.must(err)
		b.Driver.RollbackReadsOutputs, b.Driver.OnlyNewOutputsAreRead = rapid.Bool().Draw(t, "rollback reads"), rapid.Bool().Draw(t, "only new")
		for n := range rapid.IntRange(2, 3).Draw(t, "stacks") {
			h.stacks = append(h.stacks, stackName(n))
			for range rapid.IntRange(1, 2).Draw(t, "parts") {
				h.add(n)
			}
		}
		h.deploy("", h.stacks...)
		for range rapid.IntRange(1, 6).Draw(t, "steps") {
			for range rapid.IntRange(0, 3).Draw(t, "edits") {
				h.editAndPublish()
			}
			n := rapid.IntRange(0, len(h.stacks)-1).Draw(t, "stack")
			failing := rapid.SampledFrom([]string{"", "", h.stacks[n]}).Draw(t, "failing")
			if rapid.Bool().Draw(t, "alone") && h.canRunAlone(n) {
				h.deploy(failing, h.stacks[n])
			} else if h.deploy(failing, h.stacks...); failing == "" {
				h.expectCurrentValues()
			}
			if rapid.IntRange(0, 2).Draw(t, "gc") == 0 {
				h.collect()
			}
		}

		// Each stack in the middle of a chain adds a deploy.
		for range 1 + len(h.stacks) {
			h.deploy("", h.stacks...)
			h.expectCurrentValues()
		}
		if h.deploy("", h.stacks...) {
			t.Fatalf("something is still kept")
		}
		h.collect()
		for _, r := range b.Driver.Existing("") {
			// SAM retains layers and versions by itself.
			if r.State == stackdriver.Retained && !strings.HasPrefix(r.Type, "AWS::Lambda::") {
				t.Errorf("%s of %s (%s) is left after gc", r.LogicalID, r.Stack, r.PhysicalID)
			}
		}
	})
}
