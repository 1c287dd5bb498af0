package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

// HandlerOf returns the name of our handler that serves a resource, or "" if none does.
func (t *Template) HandlerOf(logicalID string) string {
	if writer := t.Writers[logicalID]; writer != nil && !writer.Stock {
		return catalogue.ExportWriter
	}
	if reader := t.Reader(logicalID); reader != nil && !reader.Stock {
		return catalogue.ExportReader
	}
	// Other people's providers use the other two type names as well, so the token has to show that it is ours.
	properties := t.Resources[logicalID].Get("Properties")
	function, stock := t.provider(properties)
	imported := t.Chosen(properties.Get("ServiceToken")).Get("Fn::ImportValue")
	for _, handler := range catalogue.Handlers() {
		isOurs := function != nil && !stock || imported != nil && strings.Contains(string(imported.JSON()), "-"+handler.LogicalID+`"`)
		if handler.Type == t.TypeOf(logicalID) && isOurs {
			return handler.Name
		}
	}
	return ""
}

const someRole = "arn:aws:iam::123456789012:role/unknown"

var (
	// standIns has a legal value for each property, in lower case, that doesn't take just any word.
	standIns = map[string]string{
		"region": "us-east-1", "oninuse": "Fail", "keepversions": "1", "assumerolearn": someRole, "podexecutionrolearn": someRole,
	}
	// structures are the properties that take maps. Nothing can stand in for one of those.
	structures = slices.Concat([]string{"properties", "writerprops", "readerprops", "config", "selectors"}, namedByUser)
	// namedByUser are the maps whose keys aren't properties, whatever they are called.
	namedByUser = []string{"exports", "imports", "attributes", "labels", "tags"}
)

// AsSent returns the properties that CloudFormation would send to one of our handlers. A value that only
// the deploy will tell gets a legal stand-in. foreseeable is false if a whole map is such a value.
func (t *Template) AsSent(properties *template.Node) (sent *template.Node, foreseeable bool) {
	r := request{template: t, foreseeable: true}
	sent = r.evaluate("properties", properties)
	if sent == nil {
		sent = template.NewMap()
	}
	return sent, r.foreseeable
}

type request struct {
	template    *Template
	foreseeable bool
	unknowns    int
}

// evaluate returns the value of a property, or nil if it is left out.
func (r *request) evaluate(property string, n *template.Node) *template.Node {
	n = r.template.Chosen(n)
	switch {
	// A Trigger may hold anything, and no handler reads it.
	case n == nil || n.Is(template.Null) || property == "trigger":
		return nil
	case n.Is(template.List):
		return r.evaluateList(property, n)
	case !IsComputedMap(n):
		return r.evaluateMap(property, n)
	}
	value, err := r.template.Known().Eval(n)
	if err == nil && (value == nil || !strings.Contains(string(value.JSON()), DynamicReference)) {
		return value
	}
	return r.standIn(property, n)
}

func (r *request) evaluateList(property string, n *template.Node) *template.Node {
	if property == "subnets" {
		property = "subnet"
	}
	list := template.NewList()
	for _, item := range n.Items {
		if value := r.evaluate(property, item); value != nil {
			list.Items = append(list.Items, value)
		}
	}
	return list
}

func (r *request) evaluateMap(property string, n *template.Node) *template.Node {
	evaluated := template.NewMap()
	for key, given := range n.All() {
		member := strings.ToLower(key)
		if slices.Contains(namedByUser, property) {
			member = ""
		}
		if value := r.evaluate(member, given); value != nil {
			evaluated.Fields = append(evaluated.Fields, template.Field{Key: key, Value: value})
		}
	}
	return evaluated
}

func (r *request) standIn(property string, n *template.Node) *template.Node {
	switch {
	case slices.Contains(structures, property):
		r.foreseeable = false
		return nil
	case mayBeLeftOut(n):
		return nil
	case property == "subnets" || r.template.givesList(n):
		return template.NewList()
	case standIns[property] != "":
		return template.NewString(standIns[property])
	}
	// Each is different, since a handler may refuse a key that is given twice.
	r.unknowns++
	return template.NewString(fmt.Sprintf("unknown%d", r.unknowns))
}

func mayBeLeftOut(call *template.Node) bool {
	return slices.ContainsFunc(call.Get("Fn::If").List(), func(branch *template.Node) bool { return branch.Get("Ref").Str() == "AWS::NoValue" })
}

// givesList reports whether a function's result is certainly a list.
func (t *Template) givesList(call *template.Node) bool {
	function, _, _ := call.Intrinsic()
	switch refs := call.References(); {
	case function == "Fn::GetAtt" && len(refs) == 1:
		kind, _ := schema.Of(t.TypeOf(refs[0].Name))
		return slices.Contains(kind.ListAttributes, refs[0].Attribute)
	case function == "Ref" && len(refs) == 1:
		return strings.Contains(t.Root.Get("Parameters", refs[0].Name, "Type").Str(), "List")
	default:
		return function == "Fn::Split" || function == "Fn::GetAZs" || function == "Fn::Cidr"
	}
}
