package sam

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

const defaultStage = "$default"

// mappings has the native type that takes each SAM type's logical id. A property keeps its
// SAM name unless it replaces the resource. A connector leaves no resource under its own id.
var mappings = map[string]struct {
	native string
	expand func(*declared)
}{
	"Api":              {"AWS::ApiGateway::RestApi", (*declared).restAPI},
	"Application":      {"AWS::CloudFormation::Stack", func(d *declared) { d.rename("Location", "TemplateURL") }},
	"CapacityProvider": {"AWS::Lambda::CapacityProvider", func(d *declared) { d.rename("OperatorRole", "PermissionsConfig") }},
	"Function":         {"AWS::Lambda::Function", (*declared).function},
	"GraphQLApi":       {"AWS::AppSync::GraphQLApi", func(*declared) {}},
	"HttpApi":          {"AWS::ApiGatewayV2::Api", (*declared).httpAPI},
	"LayerVersion":     {"AWS::Lambda::LayerVersion", (*declared).layer},
	"SimpleTable":      {"AWS::DynamoDB::Table", (*declared).table},
	"StateMachine":     {"AWS::StepFunctions::StateMachine", (*declared).stateMachine},
}

// declared is one of SAM's resources, on its way to becoming a native one.
type declared struct {
	*expansion
	id                   string
	resource, properties *template.Node
}

func (d *declared) rename(from, to string) {
	value := d.properties.Get(from)
	d.properties.Delete(from)
	set(d.properties, to, value)
}

// generate adds a resource, which templates may call ID.shorthand if that isn't "".
func (d *declared) generate(logicalID, shorthand, kind string, properties *template.Node) *template.Node {
	resource := only(d.resource, "Condition", "DeletionPolicy", "UpdateReplacePolicy")
	resource.Set(GeneratedBy, template.NewString(d.id))
	d.add(logicalID, resource.Set("Type", template.NewString(kind)).Set("Properties", properties))
	if shorthand != "" {
		d.shorthands[d.id+"."+shorthand] = logicalID
	}
	return resource
}

// hashed marks a resource whose logical id changes with some text. The old one is then removed, not replaced.
func hashed(resource, text, deletionPolicy *template.Node) {
	resource.Set(ReplacedByText, text).Set("DeletionPolicy", deletionPolicy).Set("UpdateReplacePolicy", deletionPolicy)
}

func (d *declared) role() {
	if d.properties.Get("Role") == nil {
		d.generate(d.id+"Role", "", "AWS::IAM::Role", set(template.NewMap(), "Path", d.properties.Get("RolePath")))
		d.properties.Set("Role", template.GetAtt(d.id+"Role", "Arn"))
	}
}

func (d *declared) function() {
	p := d.properties
	code := cmp.Or(s3Location(p.Get("CodeUri")), d.resource.Get("Metadata", "DockerContext"))
	if p.Get("InlineCode") != nil || p.Get("ImageUri") != nil {
		code = mapOf("ZipFile", p.Get("InlineCode"), "ImageUri", p.Get("ImageUri"))
	}
	p.Delete("CodeUri", "InlineCode", "ImageUri")
	// The SAM CLI packages the template's own folder for a function that names no code.
	p.Set("Code", cmp.Or(code, template.NewString(".")))
	d.role()

	target := d.id
	if name := p.Get("AutoPublishAlias"); name != nil {
		target = d.id + "Alias" + cmp.Or(strings.NewReplacer("-", "D", "_", "U").Replace(name.Str()), "<name>")
		alias := mapOf("Name", name, "FunctionName", template.Ref(d.id)).Set("FunctionVersion", template.GetAtt(d.version(), "Version"))
		d.generate(target, "Alias", "AWS::Lambda::Alias", alias)
	}
	if config := p.Get("FunctionUrlConfig"); config != nil {
		d.generate(d.id+"Url", "", "AWS::Lambda::Url", mapOf("TargetFunctionArn", template.Ref(target), "Config", config))
	}
}

// notOfTheFunction are the properties of a SAM function that only shape the resources around it.
var notOfTheFunction = []string{
	"AssumeRolePolicyDocument", "AutoPublishAlias", "AutoPublishAliasAllProperties", "AutoPublishCodeSha256", "DeploymentPreference",
	"EventInvokeConfig", "Events", "FunctionUrlConfig", "PermissionsBoundary", "Policies", "PropagateTags",
	"ProvisionedConcurrencyConfig", "RolePath", "VersionDeletionPolicy", "VersionDescription",
}

// OfTheFunction returns those of an expanded function's properties that SAM hands to the function itself.
func OfTheFunction(properties *template.Node) *template.Node {
	return without(properties, notOfTheFunction...)
}

// version adds the version that AutoPublishAlias publishes.
func (d *declared) version() (logicalID string) {
	p := d.properties
	logicalID = d.id + "Version" + hashSuffix
	version := d.generate(logicalID, "Version", "AWS::Lambda::Version", mapOf("FunctionName", template.Ref(d.id), "Description", p.Get("VersionDescription")))
	text, values := d.hashedIntoVersion()
	policy := "Retain"
	if p.Get("CapacityProviderConfig") != nil {
		policy = "Delete"
	}
	hashed(version, text, cmp.Or(d.resource.Get("DeletionPolicy"), p.Get("VersionDeletionPolicy"), template.NewString(policy)))
	version.Set(ReplacedByValue, values)
	return logicalID
}

// hashedIntoVersion returns what SAM hashes into a version's logical id: some properties as written, and others by value.
func (d *declared) hashedIntoVersion() (text, values *template.Node) {
	p := d.properties
	// A digest that is given takes the place of SAM's own hash.
	if p.Get("AutoPublishCodeSha256") != nil {
		return template.NewMap(), only(p, "AutoPublishCodeSha256")
	}
	text = only(p, "Environment", "MemorySize")
	if applyOn := p.Get("SnapStart", "ApplyOn"); applyOn != nil && applyOn.Str() != "None" {
		text.Set("SnapStart", applyOn)
	}
	values = only(p, "Code", "SourceKMSKeyArn")
	if strings.EqualFold(p.Get("AutoPublishAliasAllProperties").Str(), "true") {
		text = without(OfTheFunction(p), "Code")
		for _, layer := range p.Get("Layers").References() {
			if properties := d.original.Get(layer.Name, "Properties"); d.publishesVersions(properties) {
				values.Set("Layer"+layer.Name, template.Ref(layer.Name))
			}
		}
	}
	return text, values
}

func (d *declared) publishesVersions(layer *template.Node) bool {
	return strings.EqualFold(cmp.Or(layer.Get("PublishLambdaVersion"), d.globals.Get("LayerVersion", "PublishLambdaVersion")).Str(), "true")
}

var s3URI = regexp.MustCompile(`^s3://([^/]+)/(.+?)(?:\?versionId=(.+))?$`)

// s3Location spells an address in S3 as native resources do. A local path stays as it is.
func s3Location(uri *template.Node) *template.Node {
	if match := s3URI.FindStringSubmatch(uri.Str()); match != nil {
		uri = mapOf("Bucket", template.NewString(match[1]), "Key", template.NewString(match[2]))
		if match[3] != "" {
			uri.Set("Version", template.NewString(match[3]))
		}
	}
	if uri.Get("Bucket") == nil {
		return uri
	}
	return set(mapOf("S3Bucket", uri.Get("Bucket"), "S3Key", uri.Get("Key")), "S3ObjectVersion", uri.Get("Version"))
}

func (d *declared) layer() {
	p := d.properties
	set(p, "Content", s3Location(p.Get("ContentUri")))
	p.Delete("ContentUri")
	policy := cmp.Or(p.Get("RetentionPolicy"), d.resource.Get("DeletionPolicy"), template.NewString("Retain"))
	if strings.EqualFold(policy.Str(), "Retain") {
		policy = template.NewString("Retain")
	}
	text := only(p, "CompatibleArchitectures", "CompatibleRuntimes", "PublishLambdaVersion")
	set(text, "Condition", d.resource.Get("Condition"))
	set(text, "DependsOn", d.resource.Get("DependsOn"))
	hashed(d.resource, text, policy)
	d.resource.Set(ReplacedByValue, only(p, "RetentionPolicy"))
}

func (d *declared) table() {
	key := cmp.Or(d.properties.Get("PrimaryKey"), mapOf("Name", template.NewString("id"), "Type", template.NewString("String")))
	d.properties.Set("KeySchema", template.NewList(mapOf("AttributeName", key.Get("Name"), "KeyType", template.NewString("HASH"))))
	// A native table's key schema only sometimes replaces it. This one has nothing but its primary key.
	d.resource.Set(ReplacedByValue, key)
}

func (d *declared) stateMachine() {
	d.rename("Name", "StateMachineName")
	d.rename("Type", "StateMachineType")
	d.role()
	if name := d.properties.Get("AutoPublishAlias"); name != nil {
		version := d.generate(d.id+"Version", "", "AWS::StepFunctions::StateMachineVersion",
			mapOf("StateMachineArn", template.Ref(d.id), "StateMachineRevisionId", template.GetAtt(d.id, "StateMachineRevisionId")))
		version.Set("UpdateReplacePolicy", cmp.Or(d.resource.Get("UpdateReplacePolicy"), template.NewString("Retain")))
		// An alias's ARN starts with its state machine's.
		alias := d.generate(d.id+"Alias"+name.Str(), "", "AWS::StepFunctions::StateMachineAlias", template.NewMap().Set("Name", name))
		alias.Set(ReplacedByValue, template.NewMap().Set("StateMachine", template.Ref(d.id)))
	}
}

func (d *declared) restAPI() {
	d.stage("AWS::ApiGateway::Stage", "RestApiId", d.properties.Get("StageName"))
	if d.properties.Get("Domain", "EndpointConfiguration").Str() != "PRIVATE" {
		d.domain("AWS::ApiGateway::DomainName")
	}
}

func (d *declared) httpAPI() {
	d.stage("AWS::ApiGatewayV2::Stage", "ApiId", cmp.Or(d.properties.Get("StageName"), template.NewString(defaultStage)))
	d.domain("AWS::ApiGatewayV2::DomainName")
}

var alphanumeric = regexp.MustCompile(`^[a-zA-Z0-9]*$`)

func (d *declared) stage(kind, apiKey string, name *template.Node) {
	logicalID := d.id + "Stage" + hashSuffix
	if name.Str() == defaultStage {
		logicalID = d.id + "ApiGatewayDefaultStage"
	} else if alphanumeric.MatchString(name.Str()) {
		logicalID = d.id + name.Str() + "Stage"
	}
	d.generate(logicalID, "Stage", kind, mapOf(apiKey, template.Ref(d.id), "StageName", name))
}

func (d *declared) domain(kind string) {
	if domain := d.properties.Get("Domain"); domain.Get("DomainName") != nil {
		d.generate(d.id+"DomainName"+hashSuffix, "DomainName", kind, domain)
	}
}
