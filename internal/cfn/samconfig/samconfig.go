// Package samconfig reads what a samconfig file tells "sam deploy" about a stack.
package samconfig

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/templatefile"
)

// names are in the order in which SAM prefers them.
var names = []string{"samconfig.toml", "samconfig.yaml", "samconfig.yml"}

// Config is one environment of a file. What the file doesn't say is "".
type Config struct {
	Location                   string
	StackName, Region, Profile string
	// Template is what is deployed, and Packaged is where "sam package" writes. Both are relative to the file.
	Template, Packaged string
	Parameters         map[string]string
}

// Find returns the samconfig file in a folder, or "".
func Find(dir string) string {
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// Load reads an environment of a file; "" is the default one, which the file needn't have.
func Load(location, environment string) (*Config, error) {
	root, err := read(location)
	if err != nil {
		return nil, err
	}
	commands := root.Get(cmp.Or(environment, "default"))
	if commands == nil && environment != "" {
		return nil, fmt.Errorf("%s has no environment %q", location, environment)
	}
	setting := func(command, key string) *template.Node {
		return cmp.Or(commands.Get(command, "parameters", key), commands.Get("global", "parameters", key))
	}
	c := &Config{
		Location:   location,
		StackName:  textOf(setting("deploy", "stack_name")),
		Region:     textOf(setting("deploy", "region")),
		Profile:    textOf(setting("deploy", "profile")),
		Template:   cmp.Or(setting("deploy", "template_file"), setting("deploy", "template")).Str(),
		Packaged:   setting("package", "output_template_file").Str(),
		Parameters: map[string]string{},
	}
	if err := addOverrides(c.Parameters, setting("deploy", "parameter_overrides"), filepath.Dir(location), 0); err != nil {
		return nil, fmt.Errorf("%s: parameter_overrides: %w", location, err)
	}
	return c, nil
}

func read(location string) (*template.Node, error) {
	data, err := templatefile.Read(location)
	if err != nil {
		return nil, err
	}
	if filepath.Ext(location) != ".toml" {
		return templatefile.ParseValue(location, data)
	}
	var document map[string]any
	if data, err = templatefile.Text(data); err == nil {
		err = toml.Unmarshal(data, &document)
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		err = &template.Error{Line: line, Problem: bad.Error()}
	}
	if err == nil {
		data, err = json.Marshal(document)
	}
	if err != nil {
		return nil, templatefile.InFile(location, err)
	}
	return templatefile.ParseValue(location, data)
}
