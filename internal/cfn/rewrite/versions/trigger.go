package versions

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// The keys of a Trigger that the pass writes. A later pass finds its own work by the first.
const (
	textKey   = "FunctionText"
	inputsKey = "Inputs"
	nonceKey  = "EveryDeploy"
	givenKey  = "Given"
)

// IsAutomatic reports whether the pass wrote this Trigger, which then misses nothing.
func IsAutomatic(trigger *template.Node) bool { return trigger.Get(textKey) != nil }

func writeTrigger(root *template.Node, v *Version, options Options) {
	resource, function := root.Get("Resources", v.LogicalID), root.Get("Resources", v.Function, "Properties")
	properties := resource.Get("Properties")
	// A Trigger's keys and inputs are in a fixed order, so that reordering a template changes nothing.
	text := canonical(function)
	inputs := InputsOf(root, text, options.HiddenParameters...)

	trigger := template.NewMap().Set(textKey, template.NewString(fmt.Sprintf("%x", sha256.Sum256(text.JSON()))))
	switch {
	case len(inputs.Hidden) > 0:
		// No input needs repeating now, and each would show in the stack's events.
		trigger.Set(nonceKey, template.NewString(options.Nonce))
		v.Notes = append(v.Notes, fmt.Sprintf("The Trigger of %s changes at every deploy, because %s reads %s.", v.LogicalID, v.Function, strings.Join(inputs.Hidden, " and ")))
	case len(inputs.Visible) > 0:
		trigger.Set(inputsKey, template.NewList(inputs.Visible...))
	}
	key, given := givenTrigger(properties)
	if given != nil {
		trigger.Set(givenKey, given)
	}
	properties.Set(key, trigger)

	// A version that only spells out its function's name could be published before the function is updated.
	dependsOn := resource.Get("DependsOn")
	if !properties.RefersTo(v.Function) && !slices.Contains(dependsOn.Strings(), v.Function) {
		resource.Append("DependsOn", template.NewString(v.Function))
	}
}

// givenTrigger returns what the template's author wrote, and under which key: the handler takes any case.
func givenTrigger(properties *template.Node) (key string, given *template.Node) {
	for key, value := range properties.All() {
		if !strings.EqualFold(key, "Trigger") {
			continue
		}
		if IsAutomatic(value) {
			return key, value.Get(givenKey)
		}
		return key, value
	}
	return "Trigger", nil
}

// canonical returns a copy as CloudFormation compares it, with keys in order and every scalar a string.
func canonical(n *template.Node) *template.Node {
	if n == nil {
		return nil
	}
	if n.IsScalar() {
		return template.NewString(n.Text)
	}
	out := &template.Node{Kind: n.Kind}
	for _, item := range n.Items {
		out.Items = append(out.Items, canonical(item))
	}
	for key, value := range n.All() {
		out.Fields = append(out.Fields, template.Field{Key: key, Value: canonical(value)})
	}
	slices.SortFunc(out.Fields, func(a, b template.Field) int { return strings.Compare(a.Key, b.Key) })
	return out
}
