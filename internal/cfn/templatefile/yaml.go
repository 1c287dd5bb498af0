package templatefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// These stop aliases from multiplying a small file into a huge tree.
const (
	maxNodes = 1_000_000
	maxText  = MaxSize
)

// laterVersion is a directive that the parser refuses. CloudFormation reads every template as YAML 1.1.
var laterVersion = regexp.MustCompile(`(?m)^(%YAML[ \t]+1\.)2\b`)

func parseYAML(data []byte) (*template.Node, error) {
	if bytes.Contains(data, []byte("%YAML")) {
		data = laterVersion.ReplaceAll(data, []byte("${1}1"))
	}
	dec := yaml.NewDecoder(bytes.NewReader(data))
	var first, second yaml.Node
	err := dec.Decode(&first)
	if errors.Is(err, io.EOF) || (err == nil && len(first.Content) == 0) {
		return nil, &template.Error{Problem: "the file is empty"}
	}
	if err == nil {
		err = dec.Decode(&second)
	}
	if loadErr, ok := errors.AsType[*yaml.LoadError](err); ok {
		return nil, &template.Error{Line: loadErr.Mark.Line, Problem: loadErr.Message}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(second.Content) > 0 && second.Content[0].ShortTag() != "!!null" {
		return nil, &template.Error{Line: second.Line, Problem: "a second YAML document starts here, and a template has only one"}
	}
	return new(converter).convert(first.Content[0], 0)
}

type converter struct{ nodes, text int }

// count fails as soon as the tree is too large, before anything spells it out.
func (c *converter) count(y *yaml.Node) error {
	c.nodes++
	c.text += len(y.Value) + len(y.Tag)
	switch {
	case c.nodes > maxNodes:
		return &template.Error{Line: y.Line, Problem: fmt.Sprintf("more than %d values once aliases are expanded", maxNodes)}
	case c.text > maxText:
		return &template.Error{Line: y.Line, Problem: fmt.Sprintf("more than %d MB of text once aliases are expanded", maxText>>20)}
	default:
		return nil
	}
}

func (c *converter) convert(y *yaml.Node, depth int) (*template.Node, error) {
	node := &template.Node{Line: y.Line}
	if err := c.count(y); err != nil {
		return nil, err
	}
	if depth > template.MaxDepth {
		return nil, node.Errorf("nested more than %d levels deep", template.MaxDepth)
	}
	switch y.Kind {
	case yaml.AliasNode:
		return c.convert(y.Alias, depth+1)
	case yaml.MappingNode:
		if err := c.mapping(node, y.Content, depth); err != nil {
			return nil, err
		}
	case yaml.SequenceNode:
		node.Kind = template.List
		for _, item := range y.Content {
			value, err := c.convert(item, depth+1)
			if err != nil {
				return nil, err
			}
			node.Items = append(node.Items, value)
		}
	default:
		node.Kind, node.Text = scalar(y)
		node.Spelling = spelling(y)
	}
	node = expandShortTag(y.Tag, node)
	restoreNames(node)
	return node, nil
}

func (c *converter) mapping(node *template.Node, content []*yaml.Node, depth int) error {
	node.Kind = template.Map
	fields := template.NewMapBuilder(node)
	var merged []template.Field
	for i := 0; i+1 < len(content); i += 2 {
		key := content[i]
		value, err := c.convert(content[i+1], depth+1)
		if err != nil {
			return err
		}
		if err := c.count(key); err != nil {
			return err
		}
		switch {
		case key.Kind != yaml.ScalarNode:
			return &template.Error{Line: key.Line, Problem: "a key must be text; quote a value that starts with {{"}
		case key.ShortTag() == "!!merge":
			for _, source := range value.List() {
				merged = append(merged, source.Fields...)
			}
		default:
			value.KeySpelling = spelling(key)
			fields.Add(key.Value, key.Line, value)
		}
	}
	for _, f := range merged {
		if !fields.Has(f.Key) {
			fields.Add(f.Key, f.Value.Line, f.Value)
		}
	}
	return nil
}

// restoreNames turns a word such as Yes back into text where it names a condition or a resource.
func restoreNames(n *template.Node) {
	for key, value := range n.All() {
		var names []*template.Node
		switch key {
		case "Fn::If", "Fn::GetAtt":
			names = value.Items[:min(len(value.Items), 1)]
		case "Ref", "Condition", "DependsOn":
			names = value.List()
		}
		for _, name := range names {
			if name.Is(template.Bool) && name.Spelling != "" {
				name.Kind, name.Text = template.String, name.Spelling
			}
		}
	}
}

// spelling returns the text of a scalar that has neither quotes nor a tag.
func spelling(y *yaml.Node) string {
	if y.Style != 0 {
		return ""
	}
	return y.Value
}

// scalar keeps what JSON can't write the same way, such as 007 or a date, as text.
func scalar(y *yaml.Node) (template.Kind, string) {
	switch tag, lower := y.ShortTag(), strings.ToLower(y.Value); {
	case tag == "!!null":
		return template.Null, ""
	case template.BooleanOf(spelling(y)) != "":
		return template.Bool, template.BooleanOf(y.Value)
	case tag == "!!bool" && (lower == "true" || lower == "false"):
		return template.Bool, lower
	case (tag == "!!int" || tag == "!!float") && isJSONNumber(y.Value):
		return template.Number, y.Value
	default:
		return template.String, y.Value
	}
}

func isJSONNumber(text string) bool {
	_, err := json.Marshal(json.Number(text))
	return text != "" && err == nil
}

// functionOf returns the function that a short tag calls, or "" for any other tag.
func functionOf(tag string) string {
	switch name, short := strings.CutPrefix(tag, "!"); {
	case !short || name == "" || name[0] == '!':
		return ""
	case name == "Ref" || name == "Condition":
		return name
	default:
		return "Fn::" + name
	}
}

// expandShortTag turns "!Sub x" into {"Fn::Sub": "x"}.
func expandShortTag(tag string, node *template.Node) *template.Node {
	function := functionOf(tag)
	if function == "" {
		return node
	}
	if resource, attribute, ok := strings.Cut(node.Text, "."); ok && function == "Fn::GetAtt" {
		node.Kind, node.Text = template.List, ""
		node.Items = []*template.Node{template.NewString(resource), template.NewString(attribute)}
	}
	return (&template.Node{Kind: template.Map, Line: node.Line, Spelling: tag}).Set(function, node)
}
