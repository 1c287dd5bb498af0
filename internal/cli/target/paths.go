package target

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// localProperties may hold a path that is relative to the template, for "sam build", "sam package"
// or "aws cloudformation package". They are by resource type, and * stands for any key.
var localProperties = map[string][]string{
	"AWS::ApiGateway::RestApi":                  {"BodyS3Location"},
	"AWS::ApiGatewayV2::Api":                    {"BodyS3Location"},
	"AWS::AppSync::FunctionConfiguration":       {"RequestMappingTemplateS3Location", "ResponseMappingTemplateS3Location", "CodeS3Location"},
	"AWS::AppSync::GraphQLSchema":               {"DefinitionS3Location"},
	"AWS::AppSync::Resolver":                    {"RequestMappingTemplateS3Location", "ResponseMappingTemplateS3Location", "CodeS3Location"},
	"AWS::CloudFormation::ModuleVersion":        {"ModulePackage"},
	"AWS::CloudFormation::ResourceVersion":      {"SchemaHandlerPackage"},
	"AWS::CloudFormation::Stack":                {"TemplateURL"},
	"AWS::CloudFormation::StackSet":             {"TemplateURL"},
	"AWS::CodeCommit::Repository":               {"Code.S3"},
	"AWS::ElasticBeanstalk::ApplicationVersion": {"SourceBundle"},
	"AWS::Glue::Job":                            {"Command.ScriptLocation"},
	"AWS::Lambda::Function":                     {"Code", "Code.ImageUri"},
	"AWS::Lambda::LayerVersion":                 {"Content"},
	"AWS::Serverless::Api":                      {"DefinitionUri"},
	"AWS::Serverless::Application":              {"Location"},
	"AWS::Serverless::Function":                 {"CodeUri", "ImageUri"},
	"AWS::Serverless::GraphQLApi":               {"SchemaUri", "Functions.*.CodeUri", "Resolvers.*.*.CodeUri"},
	"AWS::Serverless::HttpApi":                  {"DefinitionUri"},
	"AWS::Serverless::LayerVersion":             {"ContentUri"},
	"AWS::Serverless::StateMachine":             {"DefinitionUri"},
	"AWS::StepFunctions::StateMachine":          {"DefinitionS3Location"},
}

// localMetadata are the same for any resource's Metadata.
var localMetadata = []string{"DockerContext", "ContextPath", "ProjectRootDirectory", "WorkingDirectory", "aws:asset:path"}

var (
	// notRelative matches a URL, an absolute path of any system, and what is filled in later.
	notRelative = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*:|[/\\])|\{\{|\$\{`)
	// imageArchive tells an image in a file from one in a registry.
	imageArchive = regexp.MustCompile(`\.(tar|tgz|tar\.gz)$`)
)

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
	var add func(n *template.Node, keys ...string)
	add = func(n *template.Node, keys ...string) {
		if len(keys) == 0 && isLocal(n) {
			paths = append(paths, n)
		}
		for key, value := range n.All() {
			if len(keys) > 0 && (keys[0] == "*" || keys[0] == key) && (key != "ImageUri" || imageArchive.MatchString(value.Str())) {
				add(value, keys[1:]...)
			}
		}
	}
	addProperties := func(resourceType string, properties *template.Node) {
		for _, property := range localProperties[resourceType] {
			add(properties, strings.Split(property, ".")...)
		}
	}
	// A walk reaches the resources within Fn::ForEach too.
	root.Get("Resources").Walk(func(resource *template.Node) {
		if resourceType := resource.Get("Type").Str(); localProperties[resourceType] != nil {
			spellOutCode(root, resource)
			addProperties(resourceType, resource.Get("Properties"))
			for _, key := range localMetadata {
				add(resource, "Metadata", key)
			}
		}
	})
	for kind, properties := range root.Get("Globals").All() {
		addProperties("AWS::Serverless::"+kind, properties)
	}
	for _, key := range []string{"LicenseUrl", "ReadmeUrl"} {
		add(root, "Metadata", "AWS::ServerlessRepo::Application", key)
	}
	root.Walk(func(n *template.Node) {
		for _, transform := range slices.Concat(n.Get("Fn::Transform").List(), n.Get("Transform").List()) {
			if transform.Get("Name").Str() == "AWS::Include" {
				add(transform, "Parameters", "Location")
			}
		}
	})
	return paths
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
