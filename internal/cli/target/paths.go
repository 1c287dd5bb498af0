package target

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// localMetadata are the keys of a packaged resource's Metadata that may hold a path.
var localMetadata = []string{"DockerContext", "ContextPath", "ProjectRootDirectory", "WorkingDirectory", "aws:asset:path"}

// notRelative matches a URL, an absolute path of any system, and what is filled in later.
var notRelative = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*:|[/\\])|\{\{|\$\{`)

func isLocal(n *template.Node) bool {
	return n.Is(template.String) && n.Text != "" && !notRelative.MatchString(n.Text)
}

// movePaths makes the relative paths of a template that moves between two folders lead where they did.
func movePaths(root *template.Node, from, to string) error {
	from, fromErr := filepath.Abs(from)
	to, toErr := filepath.Abs(to)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return err
	}
	for _, n := range localPaths(root) {
		moved := filepath.Join(from, filepath.FromSlash(n.Text))
		// No relative path leads to another drive.
		if relative, err := filepath.Rel(to, moved); err == nil {
			moved = relative
		}
		n.Text = filepath.ToSlash(moved)
	}
	return nil
}

// localPaths returns a template's relative paths. It spells out those that are only implied.
func localPaths(root *template.Node) (paths []*template.Node) {
	addProperties := func(resourceType string, properties *template.Node) {
		for _, local := range schema.LocalPaths(resourceType, properties) {
			paths = append(paths, local.Value)
		}
	}
	// A walk reaches the resources within Fn::ForEach too.
	root.Get("Resources").Walk(func(resource *template.Node) {
		if resourceType, url := resource.Get("Type").Str(), assembly.NestedURL(resource); schema.IsPackaged(resourceType) || url != nil {
			spellOutCode(root, resource)
			addProperties(resourceType, resource.Get("Properties"))
			paths = append(paths, url)
			for _, key := range localMetadata {
				paths = append(paths, resource.Get("Metadata", key))
			}
		}
	})
	for kind, properties := range root.Get("Globals").All() {
		addProperties("AWS::Serverless::"+kind, properties)
	}
	application := root.Get("Metadata", "AWS::ServerlessRepo::Application")
	paths = append(paths, application.Get("LicenseUrl"), application.Get("ReadmeUrl"))
	root.Walk(func(n *template.Node) {
		for _, transform := range slices.Concat(n.Get("Fn::Transform").List(), n.Get("Transform").List()) {
			if transform.Get("Name").Str() == "AWS::Include" {
				paths = append(paths, transform.Get("Parameters", "Location"))
			}
		}
	})
	return slices.DeleteFunc(paths, func(n *template.Node) bool { return !isLocal(n) })
}

// spellOutCode gives a function that names no code the template's own folder, which is what would be packaged for it.
func spellOutCode(root, resource *template.Node) {
	properties, globals := resource.Get("Properties"), root.Get("Globals", "Function")
	if !properties.Is(template.Map) || properties.Get("Fn::Transform") != nil || cmp.Or(properties.Get("PackageType"), globals.Get("PackageType")).Str() == "Image" {
		return
	}
	switch resource.Get("Type").Str() {
	case "AWS::Serverless::Function":
		if cmp.Or(properties.Get("CodeUri"), properties.Get("InlineCode"), properties.Get("ImageUri"), globals.Get("CodeUri")) == nil {
			properties.Set("CodeUri", template.NewString("."))
		}
	case "AWS::Lambda::Function":
		if properties.Get("Code") == nil {
			properties.Set("Code", template.NewString("."))
		}
	}
}
