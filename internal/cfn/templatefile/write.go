package templatefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// Marshal writes a document in the format of the text that it was read from. YAML
// keeps its short tags and the spelling of its scalars, and loses its comments and anchors.
func Marshal(root *template.Node, original []byte) ([]byte, error) {
	original, err := Text(original)
	if err != nil {
		return nil, err
	}
	if json.Valid(original) {
		return append(JSONLike(root, original), '\n'), nil
	}
	text, err := yaml.Dump(toYAML(root), yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	if err != nil {
		return nil, err
	}
	// YAML has corners enough that what is deployed shouldn't rest on the encoder alone.
	if again, err := parse(text); err != nil || !bytes.Equal(again.JSON(), root.JSON()) {
		return nil, errors.New("it can't be written as YAML with the same meaning; convert it to JSON")
	}
	return text, nil
}

var firstIndent = regexp.MustCompile(`^[^\n]*\n([ \t]*)`)

// JSONLike returns a document as JSON, indented as the original was.
func JSONLike(root *template.Node, original []byte) []byte {
	compact := root.JSON()
	match := firstIndent.FindSubmatch(bytes.TrimSpace(original))
	var indented bytes.Buffer
	if match == nil || json.Indent(&indented, compact, "", string(match[1])) != nil {
		return compact
	}
	return indented.Bytes()
}

func toYAML(n *template.Node) *yaml.Node {
	switch {
	case n == nil || n.Kind == template.Null:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	case n.Kind == template.List:
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range n.Items {
			list.Content = append(list.Content, toYAML(item))
		}
		return list
	case n.Kind != template.Map:
		return scalarToYAML(n.Kind, n.Text, n.Spelling)
	case takesShortTag(n):
		return withShortTag(n.Spelling, n.Fields[0].Value)
	}
	object := &yaml.Node{Kind: yaml.MappingNode}
	for key, value := range n.All() {
		spelling := ""
		if value != nil {
			spelling = value.KeySpelling
		}
		object.Content = append(object.Content, scalarToYAML(template.String, key, spelling), toYAML(value))
	}
	return object
}

// takesShortTag reports whether a call was written with a tag, and still can be: a node has only one.
func takesShortTag(n *template.Node) bool {
	if !n.Is(template.Map) || n.Spelling == "" || len(n.Fields) != 1 || n.Fields[0].Key != functionOf(n.Spelling) {
		return false
	}
	argument := n.Fields[0].Value
	return argument.Is(template.String) || argument.Is(template.List) || argument.Is(template.Map) && !takesShortTag(argument)
}

func withShortTag(tag string, argument *template.Node) *yaml.Node {
	parts := argument.Items
	if tag == "!GetAtt" && len(parts) == 2 && parts[0].Is(template.String) && parts[1].Is(template.String) && !strings.Contains(parts[0].Text, ".") {
		argument = template.NewString(parts[0].Text + "." + parts[1].Text)
	}
	tagged := toYAML(argument)
	tagged.Tag = tag
	return tagged
}

var (
	// plainWord begins as no number, date, null or boolean does in any version of YAML, unless it is a reservedWord.
	plainWord    = regexp.MustCompile(`^([A-Za-z/$]|\.\.?/)`)
	reservedWord = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null)$`)
	// plainLines can be a block without indicators for its indentation or its end.
	plainLines = regexp.MustCompile(`^\S[^\r\x{85}\x{2028}\x{2029}]*\n[^\r\x{85}\x{2028}\x{2029}]*$`)
)

func scalarToYAML(kind template.Kind, text, spelling string) *yaml.Node {
	scalar := &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	switch {
	case spelling != "" && (spelling == text || template.BooleanOf(spelling) == text && text != ""):
		scalar.Value = spelling
	case kind != template.String:
	case plainLines.MatchString(text):
		scalar.Style = yaml.LiteralStyle
	case !plainWord.MatchString(text) || reservedWord.MatchString(text) || strings.Contains(text, "\n"):
		scalar.Style = yaml.DoubleQuotedStyle
	}
	return scalar
}
