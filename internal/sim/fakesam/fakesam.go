// Package fakesam imitates SAM's transform as far as references between stacks and
// versions go. Layers, versions and aliases get the logical ids that the real translator
// gives them, and conformance holds the two together. Properties aren't validated, and of
// what SAM generates around an API or a deployment preference there is only the stage.
package fakesam

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

const typePrefix = "AWS::Serverless::"

// Translate returns the template with native resources in place of SAM's. It leaves root as it is.
func Translate(root, parameters *template.Node) *template.Node {
	root = root.Clone()
	t := &translation{original: root.Get("Resources"), parameters: parameters, resources: template.NewMap(), shorthands: map[string]string{}, newIDs: map[string]string{}}
	for logicalID, definition := range t.original.All() {
		kind, isSAM := strings.CutPrefix(definition.Get("Type").Str(), typePrefix)
		if translate := translators[kind]; isSAM && translate != nil {
			translate(source{t, logicalID, definition, withGlobals(root.Get("Globals", kind), definition)})
		} else {
			t.resources.Set(logicalID, definition)
		}
	}
	root.Delete("Globals")
	root.Set("Resources", t.resources)
	root.Walk(t.spellOut)
	root.RenameResources(t.newIDs)
	return root
}

var translators = map[string]func(source){
	"Function": source.function, "LayerVersion": source.layer, "SimpleTable": source.table,
	"StateMachine": source.stateMachine, "Application": source.application, "Api": source.restAPI, "HttpApi": source.httpAPI,
}

type translation struct {
	original, parameters, resources *template.Node
	// shorthands maps SAM's names, such as Api.Version, to the logical ids that it makes.
	shorthands map[string]string
	// newIDs has the hashed logical id of each layer.
	newIDs map[string]string
}

// source is one of SAM's resources. Its properties have the globals in them.
type source struct {
	*translation
	logicalID              string
	definition, properties *template.Node
}

// become gives the resource a native type, under its own logical id.
func (s source) become(typeName string, properties *template.Node) *template.Node {
	native := without(s.definition, "Connectors", "IgnoreGlobals").Set("Type", text(typeName)).Set("Properties", properties)
	s.resources.Set(s.logicalID, native)
	return native
}

// generate adds a resource, with the attributes that SAM passes on.
func (s source) generate(suffix, typeName string, properties *template.Node) *template.Node {
	added := only(s.definition, "Condition", "DeletionPolicy", "UpdateReplacePolicy").Set("Type", text(typeName)).Set("Properties", properties)
	s.resources.Set(s.logicalID+suffix, added)
	return added
}

// spellOut points a reference to one of SAM's names at the resource that was made for it.
func (t *translation) spellOut(n *template.Node) {
	function, argument, _ := n.Intrinsic()
	if len(argument.List()) == 0 {
		return
	}
	target := argument.List()[0]
	for name, logicalID := range t.shorthands {
		switch function {
		case "Fn::Sub":
			target.Text = strings.NewReplacer("${"+name+"}", "${"+logicalID+"}", "${"+name+".", "${"+logicalID+".").Replace(target.Text)
		case "Ref":
			if target.Text == name {
				target.Text = logicalID
			}
		case "Fn::GetAtt":
			if attribute, found := strings.CutPrefix(strings.Join(argument.Strings(), "."), name+"."); found {
				n.Fields = getAtt(logicalID, attribute).Fields
			}
		}
	}
}

func withGlobals(globals, definition *template.Node) *template.Node {
	ignored := definition.Get("IgnoreGlobals").Strings()
	if slices.Contains(ignored, "*") {
		globals = nil
	}
	return merge(without(globals, ignored...), definition.Get("Properties"))
}

// merge lays a resource's properties over the globals: maps are merged, and lists joined.
func merge(global, own *template.Node) *template.Node {
	_, _, globalComputed := global.Intrinsic()
	_, _, ownComputed := own.Intrinsic()
	switch {
	case global.Is(template.List) && own.Is(template.List):
		return template.NewList(slices.Concat(global.Items, own.Items)...)
	case global.Is(template.Map) && own.Is(template.Map) && !globalComputed && !ownComputed:
		for key, value := range own.All() {
			global.Set(key, merge(global.Get(key), value))
		}
		return global
	default:
		return cmp.Or(own, global)
	}
}

// without returns a copy of a map, less some keys.
func without(n *template.Node, keys ...string) *template.Node {
	rest := template.NewMap()
	for key, value := range n.All() {
		if !slices.Contains(keys, key) {
			rest.Set(key, value.Clone())
		}
	}
	return rest
}

// only returns a copy of a map, with no other keys than these.
func only(n *template.Node, keys ...string) *template.Node {
	chosen := template.NewMap()
	for _, key := range keys {
		set(chosen, key, n.Get(key).Clone())
	}
	return chosen
}

// set is [template.Node.Set] for a value that may be missing.
func set(n *template.Node, key string, value *template.Node) *template.Node {
	if value != nil {
		n.Set(key, value)
	}
	return n
}

func text(value string) *template.Node { return template.NewString(value) }

func ref(logicalID string) *template.Node { return template.NewMap().Set("Ref", text(logicalID)) }

func getAtt(logicalID, attribute string) *template.Node {
	return template.Call("Fn::GetAtt", text(logicalID), text(attribute))
}
