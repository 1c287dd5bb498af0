package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/versions"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/versionpublisher"
)

// version is a version resource, with the function of its template that it publishes.
type version struct {
	template            *model.Template
	logicalID, function string
}

// eachVersion applies a rule to the versions of one type.
func eachVersion(resourceType string, rule func(*deploy, version) []finding) func(*deploy) []finding {
	return eachTemplate(func(d *deploy, t *model.Template) (found []finding) {
		for logicalID := range t.Root.Get("Resources").All() {
			if t.TypeOf(logicalID) == resourceType {
				found = append(found, rule(d, version{t, logicalID, versions.FunctionOf(t.Root, logicalID)})...)
			}
		}
		return found
	})
}

func (v version) itsFunction() graph.Resource {
	return graph.Resource{In: v.template, LogicalID: v.function}
}

func (v version) properties() *template.Node {
	return v.template.Resources[v.logicalID].Get("Properties")
}

// automaticTrigger is the way to a Trigger that misses nothing.
func (v version) automaticTrigger() string {
	if v.template.Stack.FromCDK() {
		return `synthesize with "cfnh adopt --versions"`
	}
	return "list the macro cfnhandlers" + catalogue.MacroSuffix + " last under Transform"
}

func (v version) trigger() *template.Node {
	return v.template.Chosen(v.properties().GetFold("Trigger"))
}

func (v version) fingerprintAdvice() string {
	return "Put a commit id in the Trigger, or " + v.automaticTrigger() + "."
}

func triggerMissing(_ *deploy, v version) []finding {
	var properties versionpublisher.Properties
	if trigger := v.trigger(); trigger != nil {
		properties.Trigger = trigger.JSON()
	}
	if properties.CheckTrigger() == nil {
		return nil
	}
	f := finding{
		in: v.template, title: fmt.Sprintf("in %s, %s has no Trigger", v.template.Stack, v.logicalID),
		effect: "New code would never be published, so the handler refuses to create or update it.",
		fix:    v.fingerprintAdvice() + " A constant keeps it on one version on purpose.",
	}
	// Other people's providers use the same type name, with rules of their own.
	if v.template.HandlerOf(v.logicalID) == "" {
		f.severity, f.effect = report.Warning, "CloudFormation calls it only when its own properties change, so new code is never published."
	}
	return []finding{f}
}

// versionTrigger finds versions that CloudFormation wouldn't publish when their function changes.
func versionTrigger(d *deploy, v version) (found []finding) {
	t, trigger := v.template, v.trigger()
	if trigger == nil || versions.IsAutomatic(trigger) || t.Resources[v.function] == nil {
		return nil
	}
	about := func(title, effect, fix string) finding {
		return finding{in: t, title: fmt.Sprintf("in %s, %s", t.Stack, title), effect: effect, fix: fix}
	}
	triggerStays := !triggerChanges(d, v)
	if read := versions.InputsOf(t.Root, trigger); len(read.Visible)+len(read.Hidden) == 0 {
		if !triggerStays {
			return nil
		}
		return []finding{{
			in: t, severity: report.Note, onPurpose: true, title: fmt.Sprintf("in %s, %s has a constant Trigger", t.Stack, v.logicalID),
			effect: "It is taken to be pinned on purpose: no version is published until that changes.",
		}}
	}

	const unnoticed = "When only those change, no version is published and the alias stays behind."
	inputs := versions.InputsOf(t.Root, forecast.Captured(v.itsFunction()))
	found = ifAny(v.missedInputs(inputs), about(fmt.Sprintf("the Trigger of %s misses inputs of %s", v.logicalID, v.function), unnoticed,
		"Add them to the Trigger, unless it already changes with every deploy. Or "+v.automaticTrigger()+"."))
	if v.takesCommitID() || !triggerStays {
		return found
	}
	hidden := slices.DeleteFunc(inputs.Hidden, func(input string) bool { return !strings.Contains(input, "dynamic reference") })
	// Lambda checks this digest against the code, so it has to change with it.
	guardsCode := v.properties().GetFold("CodeSha256") != nil
	if code := t.Resources[v.function].Get("Properties", "Code"); schema.IsLocalPath(t.TypeOf(v.function), "Code", code) && !guardsCode {
		hidden = append(hidden, "the code in "+code.Text)
	}
	found = append(found, ifAny(hidden, about(fmt.Sprintf("the Trigger of %s can't see all that %s is made of", v.logicalID, v.function), unnoticed, v.fingerprintAdvice()))...)
	if functionChange(d, v) == compare.Different {
		found = append(found, about(fmt.Sprintf("%s changes and the Trigger of %s doesn't", v.function, v.logicalID),
			"No version would be published, and the alias would stay on the old code.", v.fingerprintAdvice()))
	}
	return found
}

// missedInputs names the inputs of the function that the version's own properties don't read.
func (v version) missedInputs(inputs versions.Inputs) (missed []string) {
	listed := namesOf(versions.InputsOf(v.template.Root, v.properties()).Visible)
	for _, name := range namesOf(inputs.Visible) {
		// A version reads its function, and so has no need of the role that SAM makes for it.
		generated := name == v.function+"Role.Arn" && v.template.File.Root.Get("Resources", v.function+"Role") == nil
		if !slices.Contains(listed, name) && !generated {
			missed = append(missed, name)
		}
	}
	return missed
}

// namesOf names inputs as a template's author would, however they are spelt.
func namesOf(inputs []*template.Node) (names []string) {
	for _, input := range inputs {
		switch function, argument, _ := input.Intrinsic(); function {
		case "Ref", "Fn::GetAtt":
			names = append(names, strings.Join(argument.Strings(), "."))
		case "Fn::If":
			// Each branch is a label, and then its inputs.
			names = append(names, "the condition "+argument.Items[0].Str())
			names = append(names, namesOf(slices.Concat(argument.Items[1].Items[1:], argument.Items[2].Items[1:]))...)
		default:
			names = append(names, function+" "+string(argument.JSON()))
		}
	}
	return names
}

// takesCommitID reports whether the version reads a parameter that each deploy must pass anew, and the function doesn't.
func (v version) takesCommitID() bool {
	t := v.template
	return slices.ContainsFunc(v.properties().References(), func(ref template.Reference) bool {
		return t.Declares(ref.Name) && t.Root.Get("Parameters", ref.Name, "Default") == nil &&
			!slices.Contains(forecast.Captured(v.itsFunction()).References(), ref)
	})
}

// comparisonOf returns nil unless the version and its function are both deployed already.
func comparisonOf(d *deploy, v version) (*compare.Comparison, *model.Template) {
	old := v.template.Stack.Previous.At(v.template.Path)
	if old == nil || old.TypeOf(v.logicalID) != v.template.TypeOf(v.logicalID) {
		return nil, nil
	}
	if old.Resources[v.function] == nil || v.template.Resources[v.function] == nil {
		return nil, nil
	}
	return d.Comparison.Templates(old, v.template), old
}

func triggerChanges(d *deploy, v version) bool {
	comparison, _ := comparisonOf(d, v)
	return comparison != nil && comparison.Updates(v.logicalID) != compare.Same
}

func functionChange(d *deploy, v version) compare.Difference {
	if comparison, _ := comparisonOf(d, v); comparison != nil {
		return d.FunctionChange(v.itsFunction()).Difference
	}
	return compare.Same
}

// nativeVersion warns when a parameter changes a function and its version stays.
// CDK and SAM hash the template's text into a version's logical id, so a parameter's value never reaches it.
func nativeVersion(d *deploy, v version) []finding {
	comparison, old := comparisonOf(d, v)
	if comparison == nil || comparison.Replaces(v.logicalID) != compare.Same || functionChange(d, v) == compare.Same || v.isSuperseded(old) {
		return nil
	}
	var changed []string
	for _, ref := range forecast.Captured(v.itsFunction()).References() {
		read := template.Ref(ref.Name)
		if old.Declares(ref.Name) && v.template.Declares(ref.Name) && comparison.Values(read, read).Difference != compare.Same {
			changed = append(changed, ref.Name)
		}
	}
	return ifAny(changed, finding{
		in: v.template, title: fmt.Sprintf("in %s, %s would miss a changed parameter of %s", v.template.Stack, v.logicalID, v.function),
		effect: "The function would be updated, but no version published, so its alias would stay on the old value.",
		fix:    "To publish a version whenever the function changes, " + v.automaticTrigger() + ".",
	})
}

// isSuperseded reports whether the deploy publishes another version of the function, so that this one is meant to stay.
func (v version) isSuperseded(old *model.Template) bool {
	for logicalID := range v.template.Resources {
		kind := v.template.TypeOf(logicalID)
		publishes := kind == catalogue.LambdaVersionType || kind == versions.NativeType && old.Resources[logicalID] == nil
		if publishes && versions.FunctionOf(v.template.Root, logicalID) == v.function {
			return true
		}
	}
	return false
}

// versionExists is the opposite case: the text changes, and so the hash in the version's id, but none of the function's values does.
// It isn't sure, since the function may have changed after its last version.
func versionExists(d *deploy, v version) []finding {
	t, old := v.template, v.template.Stack.Previous.At(v.template.Path)
	if old == nil || old.Resources[v.function] == nil || t.Resources[v.function] == nil {
		return nil
	}
	comparison := d.Comparison.Templates(old, t)
	isNew := old.Resources[v.logicalID] == nil || comparison.Replaces(v.logicalID) == compare.Different
	if !isNew || comparison.Replaces(v.function) != compare.Same {
		return nil
	}
	// A deployed version that stays may be pinned to older content. One that gives way is taken to have the present one.
	succeeds := slices.ContainsFunc(graph.All(old), func(r graph.Resource) bool {
		return r.Type() == versions.NativeType && versions.FunctionOf(old.Root, r.LogicalID) == v.function && d.Comparison.Outcome(r).Leaves()
	})
	if change := d.FunctionChange(v.itsFunction()); !succeeds || change.Difference != compare.Same || len(change.Unseen) > 0 {
		return nil
	}
	return []finding{{
		in: t, title: t.Stack.String() + " publishes functions that don't change", subjects: []string{v.function},
		effect: `The deploy fails with "A version for this Lambda function exists" if their last version is up to date.`,
		fix:    "Change their Description too, or " + v.automaticTrigger() + ".",
	}}
}
