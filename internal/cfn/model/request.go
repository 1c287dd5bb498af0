package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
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

// AsSent returns the properties that CloudFormation would send to a handler that decodes them into the given type.
// A value that only the deploy will tell gets a legal stand-in. foreseeable is false if a whole map is such a value.
func (t *Template) AsSent(properties *template.Node, into reflect.Type) (sent *template.Node, foreseeable bool) {
	r := request{template: t, foreseeable: true}
	return cmp.Or(r.evaluate(slot{into: into}, properties), template.NewMap()), r.foreseeable
}

// slot is where a handler puts a value. Its name is "" unless it is a property.
type slot struct {
	name string
	into reflect.Type
}

// anything is the slot of a value that the handler doesn't know, or takes as it comes.
var anything = slot{into: reflect.TypeFor[string]()}

func slotOf(name string, into reflect.Type) slot {
	switch {
	case into == reflect.TypeFor[json.RawMessage]():
		return anything
	case into.Kind() == reflect.Pointer:
		return slot{name, into.Elem()}
	default:
		return slot{name, into}
	}
}

func (s slot) item() slot {
	if s.into.Kind() == reflect.Slice || s.into.Kind() == reflect.Map {
		return slotOf("", s.into.Elem())
	}
	return anything
}

func (s slot) member(key string) slot {
	if s.into.Kind() == reflect.Struct {
		for _, field := range reflect.VisibleFields(s.into) {
			tag, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name := cmp.Or(tag, field.Name); strings.EqualFold(name, key) {
				return slotOf(name, field.Type)
			}
		}
	}
	return s.item()
}

// holdsMaps reports whether the slot takes a map or a list of them. Nothing can stand in for those.
func (s slot) holdsMaps() bool {
	kind := s.into.Kind()
	return kind == reflect.Struct || kind == reflect.Map || kind == reflect.Slice && s.item().holdsMaps()
}

type request struct {
	template    *Template
	foreseeable bool
	unknowns    int
}

// evaluate returns the value for a slot, or nil if it is left out.
func (r *request) evaluate(s slot, n *template.Node) *template.Node {
	n = r.template.Chosen(n)
	if n == nil || n.Is(template.Null) {
		return nil
	}
	if !n.Is(template.List) && IsComputedMap(n) {
		value, err := r.template.Known().Eval(n)
		if err == nil && (value == nil || !strings.Contains(string(value.JSON()), template.DynamicReference)) {
			return value
		}
		return r.standIn(s, n)
	}
	evaluated := &template.Node{Kind: n.Kind}
	for _, item := range n.Items {
		if value := r.evaluate(s.item(), item); value != nil {
			evaluated.Items = append(evaluated.Items, value)
		}
	}
	for key, given := range n.All() {
		if value := r.evaluate(s.member(key), given); value != nil {
			evaluated.Fields = append(evaluated.Fields, template.Field{Key: key, Value: value})
		}
	}
	return evaluated
}

func (r *request) standIn(s slot, n *template.Node) *template.Node {
	switch {
	case s.holdsMaps():
		r.foreseeable = false
		return nil
	case mayBeLeftOut(n):
		return nil
	case s.into.Kind() == reflect.Slice || schema.IsList(r.template.Root, n):
		return template.NewList()
	case s.into.Kind() == reflect.Int:
		return template.NewString("1")
	case s.name == catalogue.Region, s.name == catalogue.OnInUse:
		return nil // each has a default
	case strings.HasSuffix(s.name, "RoleArn"):
		return template.NewString("arn:aws:iam::123456789012:role/unknown")
	}
	// Each is different, since a handler may refuse a key that is given twice.
	r.unknowns++
	return template.NewString(fmt.Sprintf("unknown%d", r.unknowns))
}

func mayBeLeftOut(call *template.Node) bool {
	return slices.ContainsFunc(call.Get("Fn::If").List(), func(branch *template.Node) bool { return branch.Get("Ref").Str() == "AWS::NoValue" })
}
