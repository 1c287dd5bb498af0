package schema

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// packaged has the properties that "sam build", "sam package" or "aws cloudformation package" fills from a local path, other
// than a nested stack's template. A * stands for any key. A native type also has those that it keeps when package sam expands SAM's.
var packaged = map[string][]string{
	"AWS::ApiGateway::RestApi":                  {"BodyS3Location", "DefinitionUri"},
	"AWS::ApiGatewayV2::Api":                    {"BodyS3Location", "DefinitionUri"},
	"AWS::AppSync::FunctionConfiguration":       {"RequestMappingTemplateS3Location", "ResponseMappingTemplateS3Location", "CodeS3Location"},
	"AWS::AppSync::GraphQLApi":                  graphQLFiles,
	"AWS::AppSync::GraphQLSchema":               {"DefinitionS3Location"},
	"AWS::AppSync::Resolver":                    {"RequestMappingTemplateS3Location", "ResponseMappingTemplateS3Location", "CodeS3Location"},
	"AWS::CloudFormation::ModuleVersion":        {"ModulePackage"},
	"AWS::CloudFormation::ResourceVersion":      {"SchemaHandlerPackage"},
	"AWS::CloudFormation::StackSet":             {"TemplateURL"},
	"AWS::CodeCommit::Repository":               {"Code.S3"},
	"AWS::ElasticBeanstalk::ApplicationVersion": {"SourceBundle"},
	"AWS::Glue::Job":                            {"Command.ScriptLocation"},
	"AWS::Lambda::Function":                     {"Code", "Code.ImageUri"},
	"AWS::Lambda::LayerVersion":                 {"Content"},
	"AWS::Serverless::Api":                      {"DefinitionUri"},
	"AWS::Serverless::Function":                 {"CodeUri", "ImageUri"},
	"AWS::Serverless::GraphQLApi":               graphQLFiles,
	"AWS::Serverless::HttpApi":                  {"DefinitionUri"},
	"AWS::Serverless::LayerVersion":             {"ContentUri"},
	"AWS::Serverless::StateMachine":             {"DefinitionUri"},
	"AWS::StepFunctions::StateMachine":          {"DefinitionS3Location", "DefinitionUri"},
}

var graphQLFiles = []string{"SchemaUri", "Functions.*.CodeUri", "Resolvers.*.*.CodeUri"}

// imageArchive tells an image in a file from one in a registry.
var imageArchive = regexp.MustCompile(`\.(tar|tgz|tar\.gz)$`)

// IsPackaged reports whether a type may have local paths.
func IsPackaged(resourceType string) bool { return packaged[resourceType] != nil }

// IsLocalPath reports whether the value of a property, such as Code.ImageUri, is a path whose content is uploaded before the deploy.
func IsLocalPath(resourceType, property string, value *template.Node) bool {
	isPath := value.Is(template.String) && !strings.Contains(value.Text, "://") && !strings.Contains(value.Text, template.DynamicReference)
	return isPath && slices.Contains(packaged[resourceType], property) && (!strings.HasSuffix(property, "ImageUri") || imageArchive.MatchString(value.Text))
}

// LocalPath is such a value, with the keys that lead to it from its resource's properties.
type LocalPath struct {
	Keys  []string
	Value *template.Node
}

// LocalPaths finds them among a resource's properties.
func LocalPaths(resourceType string, properties *template.Node) (found []LocalPath) {
	for _, property := range packaged[resourceType] {
		reached := []LocalPath{{Value: properties}}
		for step := range strings.SplitSeq(property, ".") {
			reached = below(reached, step)
		}
		found = append(found, slices.DeleteFunc(reached, func(p LocalPath) bool { return !IsLocalPath(resourceType, property, p.Value) })...)
	}
	return found
}

func below(parents []LocalPath, step string) (children []LocalPath) {
	for _, parent := range parents {
		for key, value := range parent.Value.All() {
			if step == "*" || step == key {
				children = append(children, LocalPath{append(slices.Clone(parent.Keys), key), value})
			}
		}
	}
	return children
}
