package versions

import (
	"fmt"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

// survey decides on every version before anything is edited.
func survey(root *template.Node, options Options) []*Version {
	var found []*Version
	resources := root.Get("Resources")
	for id, resource := range resources.All() {
		kind := resource.Get("Type").Str()
		if kind != NativeType && kind != catalogue.LambdaVersionType {
			continue
		}
		v := &Version{LogicalID: id, FormerID: id, Function: FunctionOf(root, id)}
		_, understood := statedIntent(resource)
		switch {
		case IsConverted(root, id):
			v.Outcome = Converted
		case !understood:
			v.decide(Refused, "The Metadata of %s must be %s or %s.", id, follow.line(), stay.line())
		case kind != NativeType:
			surveyHandWritten(root, v)
		case hasConverted(resources, v.Function) && intentOf(resources, id, v.Function) == follow:
			continue // --keep-used has put it back for a stack that still uses it
		default:
			surveyNative(root, v, options)
		}
		found = append(found, v)
	}
	return found
}

func (v *Version) decide(outcome Outcome, note string, args ...any) {
	v.Outcome, v.Notes = outcome, []string{fmt.Sprintf(note, args...)}
}

func surveyNative(root *template.Node, v *Version, options Options) {
	resources, id := root.Get("Resources"), v.FormerID
	stated, _ := statedIntent(resources.Get(id))
	wanted, obstacle := intentOf(resources, id, v.Function), whyNative(root, v, options)
	switch {
	case wanted == stay:
		v.Outcome = StaysNative
	case obstacle != "" && stated == follow:
		v.decide(Refused, "%s can't follow its function: %s.", id, obstacle)
	case obstacle != "":
		v.decide(StaysNative, "%s stays native: %s.", id, obstacle)
	case wanted == follow:
		v.Outcome = Converted
	case len(siblingsOf(root, v)) > 0 || hasConverted(resources, v.Function):
		v.decide(StaysNative, "%s stays native, on the code that it was published with: %s has another version too.", id, v.Function)
	default:
		v.decide(Undecided, "%s doesn't say whether it is to follow %s. Beside its Type, write %s to move it and its aliases to each new code, or %s to leave it where it is.",
			id, v.Function, follow.line(), stay.line())
	}
}

func surveyHandWritten(root *template.Node, v *Version) {
	resource, id := root.Get("Resources", v.FormerID), v.FormerID
	stated, _ := statedIntent(resource)
	trigger := resource.Get("Properties").GetFold("Trigger")
	switch {
	case v.Function == "":
		v.decide(LeftAsWritten, "The Trigger of %s is left as written: its function is no %s of this template.", id, functionType)
	case stated == stay:
		v.Outcome = LeftAsWritten
	case stated == unstated && isConstant(root, trigger):
		v.decide(LeftAsWritten, "The Trigger of %s is a constant, so it stays on its version until that changes. To follow %s, give it %s.", id, v.Function, follow.line())
	default:
		v.Outcome = Completed
	}
	v.Notes = append(v.Notes, warnOfOwnPruning(root, id)...)
}

// isConstant reports whether a Trigger that someone wrote changes only when they edit it.
func isConstant(root, trigger *template.Node) bool {
	if trigger == nil || trigger.Is(template.Null) || IsAutomatic(trigger) {
		return false
	}
	inputs := InputsOf(root, trigger)
	return len(inputs.Visible) == 0 && len(inputs.Hidden) == 0
}

// siblingsOf returns the ids of the function's other native versions.
func siblingsOf(root *template.Node, v *Version) (ids []string) {
	for id, resource := range root.Get("Resources").All() {
		if resource.Get("Type").Str() == NativeType && id != v.FormerID && FunctionOf(root, id) == v.Function {
			ids = append(ids, id)
		}
	}
	return ids
}

// publishAfterSiblings lets a new native version of the same function go first. It fails if the content
// has a version already, whereas ours takes that version.
func publishAfterSiblings(root *template.Node, v *Version) {
	resource := root.Get("Resources", v.FormerID)
	for _, id := range siblingsOf(root, v) {
		sibling, needs := root.Get("Resources", id), resource.Get("DependsOn")
		exists := sibling.Get("Condition") == nil || sibling.Get("Condition").Equal(resource.Get("Condition"))
		mayWaitForOurs := sibling.Get("DependsOn") != nil || sibling.RefersTo(v.FormerID)
		if exists && !mayWaitForOurs && !slices.Contains(needs.Strings(), id) {
			resource.Append("DependsOn", template.NewString(id))
		}
	}
}
