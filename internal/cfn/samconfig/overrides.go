package samconfig

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// maxIncludes ends a file that includes itself.
const maxIncludes = 10

const (
	keyPattern   = `([A-Za-z0-9"']+)`
	valuePattern = `("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|(?:[^ "\\]|\\.)+)`
)

// pairForms are the two ways to write pairs in one string. SAM takes the first that it finds.
var pairForms = []*regexp.Regexp{
	regexp.MustCompile(`ParameterKey=` + keyPattern + `,ParameterValue=` + valuePattern),
	regexp.MustCompile(` ` + keyPattern + `=` + valuePattern),
}

// addOverrides reads a string of pairs, a map, a file:// that holds either, or a list of those. The last value counts.
func addOverrides(into map[string]string, overrides *template.Node, dir string, depth int) error {
	for _, item := range overrides.List() {
		var err error
		switch file, isFile := strings.CutPrefix(item.Str(), "file://"); {
		case item.Is(template.List):
			err = addOverrides(into, item, dir, depth)
		case item.Is(template.Map):
			err = addMap(into, item, dir, depth)
		case isFile:
			err = addFile(into, file, dir, depth)
		case strings.TrimSpace(item.Str()) != "":
			err = addPairs(into, item.Str())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func addMap(into map[string]string, values *template.Node, dir string, depth int) error {
	for key, value := range values.All() {
		if key == "$include" {
			if err := addOverrides(into, value, dir, depth); err != nil {
				return err
			}
			continue
		}
		var items []string
		for _, item := range value.List() {
			items = append(items, textOf(item))
		}
		if value.Is(template.List) {
			for i := range items {
				items[i] = strings.TrimSpace(items[i])
			}
			items = slices.DeleteFunc(items, func(item string) bool { return item == "" })
		}
		into[key] = unquote(strings.Join(items, ","))
	}
	return nil
}

func addFile(into map[string]string, name, dir string, depth int) error {
	if depth >= maxIncludes {
		return fmt.Errorf("%s includes itself, or is included more than %d files deep", name, maxIncludes)
	}
	// SAM looks in the folder that it is run in, which is the samconfig's or else ours.
	if _, err := os.Stat(filepath.Join(dir, name)); !filepath.IsAbs(name) && (err == nil || depth > 0) {
		name = filepath.Join(dir, name)
	}
	included, err := read(name)
	if err != nil {
		return err
	}
	return addOverrides(into, included, filepath.Dir(name), depth+1)
}

func addPairs(into map[string]string, text string) error {
	for _, form := range pairForms {
		pairs := form.FindAllStringSubmatch(" "+strings.TrimSpace(text), -1)
		for _, pair := range pairs {
			into[unquote(pair[1])] = unquote(pair[2])
		}
		if len(pairs) > 0 {
			return nil
		}
	}
	// The text isn't repeated, since it may hold a secret.
	return errors.New("write KEY=VALUE, or ParameterKey=KEY,ParameterValue=VALUE")
}

var escapes = strings.NewReplacer(`\ `, " ", `\"`, `"`, `\'`, "'")

func unquote(text string) string {
	if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
		text = text[1:last]
	}
	return escapes.Replace(text)
}

// textOf returns a scalar as SAM passes it on. It reads YAML 1.2, in which
// "no" is a word, and spells a boolean as Python does.
func textOf(n *template.Node) string {
	switch {
	case !n.Is(template.Bool):
		return n.Str()
	case strings.EqualFold(cmp.Or(n.Spelling, n.Text), n.Text):
		return strings.ToUpper(n.Text[:1]) + n.Text[1:]
	default:
		return n.Spelling
	}
}
