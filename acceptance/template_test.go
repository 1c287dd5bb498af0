//go:build acceptance

package acceptance

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/recorder"
)

const nestedStackType = "AWS::CloudFormation::Stack"

// object is a piece of a template's JSON.
type object = map[string]any

type template struct {
	Transform  []string          `json:",omitempty"`
	Parameters map[string]object `json:",omitempty"`
	Resources  resources
	Outputs    outputs `json:",omitempty"`
}

type (
	resources map[string]resource
	outputs   map[string]output
	output    struct{ Value any }
)

type resource struct {
	Type                string
	Properties          object
	DependsOn           []string `json:",omitempty"`
	UpdateReplacePolicy string   `json:",omitempty"`
}

func (t template) text() string {
	text, err := json.Marshal(t)
	if err != nil {
		panic(err) // the tests' templates hold only plain values
	}
	return string(text)
}

// with returns a copy that has one more resource.
func (t template) with(logicalID string, r resource) template {
	t.Resources = maps.Clone(t.Resources)
	t.Resources[logicalID] = r
	return t
}

// thenFail returns a copy that fails once all its resources have succeeded.
func (t template) thenFail(in *region) template {
	failure := in.recorder(object{"Answer": recorder.Fail})
	failure.DependsOn = sortedKeys(t.Resources)
	return t.with("Failure", failure)
}

// recorder takes the fields of [recorder.Properties].
func (in *region) recorder(properties object) resource {
	properties["ServiceToken"] = in.support["Recorder"]
	return resource{Type: "Custom::Recorder", Properties: properties}
}

// handled returns a resource of one of our handlers, as a user would write it.
func handled(name string, properties object) resource {
	all := catalogue.Handlers()
	handler := all[slices.IndexFunc(all, func(h catalogue.Handler) bool { return h.Name == name })]
	properties["ServiceToken"] = object{"Fn::ImportValue": run.named(providerStack) + "-" + handler.LogicalID}
	return resource{Type: handler.Type, Properties: properties}
}

// ssmParameter takes a name and a value that are text or expressions. A new name replaces it.
func ssmParameter(name, value any, replacePolicy string) resource {
	return resource{Type: "AWS::SSM::Parameter", UpdateReplacePolicy: replacePolicy, Properties: object{"Name": name, "Type": "String", "Value": value}}
}

func ref(logicalID string) object { return object{"Ref": logicalID} }

func sub(text string) object { return object{"Fn::Sub": text} }

func getAtt(logicalID, attribute string) object {
	return object{"Fn::GetAtt": []string{logicalID, attribute}}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
