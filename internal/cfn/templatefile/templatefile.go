// Package templatefile reads and writes CloudFormation templates as people save them:
// JSON or YAML with short tags, in UTF-8 or UTF-16, with any line ending.
package templatefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// MaxSize is well above CloudFormation's 1 MB, to allow for UTF-16 and for manifests.
const MaxSize = 16 << 20

// Load reads and parses a file. Its errors start with the path.
func Load(path string) (*template.Node, error) {
	data, err := Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Read returns enough of a file for [Parse] to tell whether it is too large.
func Read(path string) ([]byte, error) {
	// Opening a named pipe would block.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, MaxSize+1))
}

// Parse parses a document whose top level is a map. Its errors read "name:line: problem".
func Parse(name string, data []byte) (*template.Node, error) {
	root, err := ParseValue(name, data)
	if err == nil && !root.Is(template.Map) {
		return nil, InFile(name, root.Errorf("the top level must be a map"))
	}
	return root, err
}

// ParseValue is [Parse] for a document with any top level.
func ParseValue(name string, data []byte) (*template.Node, error) {
	root, err := parse(data)
	if err != nil {
		return nil, InFile(name, err)
	}
	return root, nil
}

// InFile puts a file's name in front of an error, in the form that editors can follow.
func InFile(name string, err error) error {
	if at, ok := errors.AsType[*template.Error](err); ok {
		return fmt.Errorf("%s:%d: %s", name, max(at.Line, 1), at.Problem)
	}
	return fmt.Errorf("%s: %w", name, err)
}

func parse(data []byte) (*template.Node, error) {
	if len(data) > MaxSize {
		return nil, &template.Error{Problem: fmt.Sprintf("larger than %d MB, and CloudFormation takes templates of up to 1 MB", MaxSize>>20)}
	}
	data, err := Text(data)
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		root, err := parseYAML(data)
		return root, withHint(data, err)
	}
	root, err := template.ParseJSON(data)
	// YAML's flow style also opens with a brace, but rarely quotes its first key.
	if err != nil && !bytes.HasPrefix(bytes.TrimLeft(data, "{ \t\r\n"), []byte(`"`)) {
		if flow, yamlErr := parseYAML(data); yamlErr == nil {
			return flow, nil
		}
	}
	return root, withJSONHint(data, err)
}

// Text decodes the UTF-16 that PowerShell's ">" writes, and drops a byte order mark.
// That includes one at the start of a later line, where a header pasted in front leaves it.
func Text(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return bytes.ReplaceAll(bytes.TrimPrefix(text, []byte("\ufeff")), []byte("\n\ufeff"), []byte("\n")), err
}

var resourceType = regexp.MustCompile(`\bType["']?\s*:\s*["']?\w+::\w+`)

// DeclaresResource reports whether a file of any kind has a resource's Type in it.
func DeclaresResource(data []byte) bool {
	text, _ := Text(data)
	return bytes.Contains(text, []byte("::")) && resourceType.Match(text)
}

var sectionHeading = regexp.MustCompile(`(?m)(^|["'{,]|\r)[\s\x{a0}]*(Resources|AWSTemplateFormatVersion|Transform|Outputs)["']?\s*:`)

// LooksLikeTemplate reports whether a file that can't be parsed has a section of a template in it.
func LooksLikeTemplate(data []byte) bool {
	text, err := Text(data)
	isList := bytes.HasPrefix(bytes.TrimSpace(text), []byte("["))
	return err != nil || !isList && sectionHeading.Match(text)
}
