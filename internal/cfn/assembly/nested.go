package assembly

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// maxNesting is far beyond any real app's stages or nested stacks.
const maxNesting = 20

// Template is a stack's template, with those of its nested stacks.
type Template struct {
	*File
	// Nested is by logical id. It lacks the stacks whose template isn't in the folder.
	Nested map[string]*Template
	// Twins say the same under another extension.
	Twins []*File
	// Uploaded means that it was read from S3. Its Name is where an edited copy goes.
	Uploaded bool
}

// NestedURL returns where a resource's template is, or nil if the resource is no nested stack.
func NestedURL(resource *template.Node) *template.Node {
	switch resource.Get("Type").Str() {
	case "AWS::CloudFormation::Stack":
		return resource.Get("Properties", "TemplateURL")
	case "AWS::Serverless::Application":
		return resource.Get("Properties", "Location")
	default:
		return nil
	}
}

func (l *loader) template(name string, assets Assets, depth int) (*Template, error) {
	file, err := l.file(name)
	if err != nil {
		return nil, err
	}
	known, seen := l.templates[name]
	resources := file.Root.Get("Resources")
	switch {
	case known != nil:
		return known, nil
	case seen || depth > maxNesting:
		return nil, fmt.Errorf("%s: it is nested within itself, or more than %d stacks deep", file.Location, maxNesting)
	case resources != nil && !resources.Is(template.Map):
		return nil, file.Errorf(resources, "Resources must be a map")
	}
	l.templates[name] = nil

	t := &Template{File: file, Nested: map[string]*Template{}}
	for logicalID, resource := range resources.All() {
		child, err := l.nestedName(file, resource, assets)
		if err == nil && child != "" {
			t.Nested[logicalID], err = l.template(child, assets, depth+1)
		}
		if err != nil {
			return nil, err
		}
	}
	l.templates[name] = t
	return t, nil
}

// nestedName returns the file that holds a nested stack's template, or "".
func (l *loader) nestedName(parent *File, resource *template.Node, assets Assets) (string, error) {
	url := NestedURL(resource)
	if asset := assets.At(url); asset != nil {
		return asset.Manifest.resolve(asset.Entry, "source", "path")
	}
	if url == nil || !l.Bare {
		return "", nil
	}
	// "aws cloudformation package" takes a local path; CDK may note one.
	local := cmp.Or(resource.Get("Metadata", "aws:asset:path").Str(), url.Str())
	if name, inside := parent.sibling(local); inside && local != "" && !strings.Contains(local, "{{") {
		return name, nil
	}
	return "", nil
}
