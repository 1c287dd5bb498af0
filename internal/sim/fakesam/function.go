package fakesam

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// samOnlyProperties are those of a SAM function that a native one doesn't have.
var samOnlyProperties = []string{
	"CodeUri", "InlineCode", "ImageUri", "AutoPublishAlias", "AutoPublishAliasAllProperties", "AutoPublishCodeSha256", "VersionDescription",
	"VersionDeletionPolicy", "ProvisionedConcurrencyConfig", "DeploymentPreference", "Events", "Policies", "PermissionsBoundary",
	"EventInvokeConfig", "FunctionUrlConfig", "Tracing", "DeadLetterQueue",
}

func (s source) function() {
	native := without(s.properties, samOnlyProperties...).Set("Code", s.code()).Set("Tags", functionTags(s.properties.Get("Tags")))
	if mode := s.properties.Get("Tracing"); mode != nil && s.withParameters(mode).Str() != "Disabled" {
		native.Ensure("TracingConfig").Set("Mode", mode)
	}
	if queue := s.properties.Get("DeadLetterQueue"); queue != nil {
		native.Set("DeadLetterConfig", only(queue, "TargetArn"))
	}
	if native.Get("Role") == nil {
		native.Set("Role", s.role())
	}
	s.become("AWS::Lambda::Function", native)

	target := ref(s.logicalID)
	if s.properties.Get("AutoPublishAlias") != nil {
		target = s.alias(s.version(native))
	}
	if config := s.properties.Get("FunctionUrlConfig"); config != nil {
		s.generate("Url", "AWS::Lambda::Url", config.Set("TargetFunctionArn", target.Clone()))
	}
	if config := s.properties.Get("EventInvokeConfig"); config != nil {
		s.generate("EventInvokeConfig", "AWS::Lambda::EventInvokeConfig", config.Set("FunctionName", ref(s.logicalID)))
	}
	for name, event := range s.properties.Get("Events").All() {
		s.event(name, event, target.Clone())
	}
}

func (s source) code() *template.Node {
	switch {
	case s.properties.Get("InlineCode") != nil:
		return template.NewMap().Set("ZipFile", s.properties.Get("InlineCode"))
	case s.properties.Get("ImageUri") != nil:
		return only(s.properties, "ImageUri")
	default:
		return s3Location(s.properties.Get("CodeUri"))
	}
}

// s3Location also takes a local folder, which SAM refuses, so that the sandbox can deploy the checkout's own template.
func s3Location(uri *template.Node) *template.Node {
	location := template.NewMap()
	if uri.Get("Bucket") != nil && uri.Get("Key") != nil {
		return set(location.Set("S3Bucket", uri.Get("Bucket")).Set("S3Key", uri.Get("Key")), "S3ObjectVersion", uri.Get("Version"))
	}
	address, version, versioned := strings.Cut(strings.TrimPrefix(uri.Str(), "s3://"), "?versionId=")
	bucket, key, _ := strings.Cut(address, "/")
	location.Set("S3Bucket", text(bucket)).Set("S3Key", text(key))
	if versioned {
		location.Set("S3ObjectVersion", text(version))
	}
	return location
}

func functionTags(own *template.Node) *template.Node {
	tags := template.NewList(template.NewMap().Set("Key", text("lambda:createdBy")).Set("Value", text("SAM")))
	for key, value := range own.All() {
		tags.Items = append(tags.Items, template.NewMap().Set("Key", text(key)).Set("Value", value))
	}
	return tags
}

// role keeps each policy as it was written, so that the stack imports what the policies name. It returns the role's ARN.
func (s source) role() *template.Node {
	properties := only(s.properties, "PermissionsBoundary")
	for i, policy := range s.properties.Get("Policies").List() {
		key := "ManagedPolicyArns"
		if _, _, computed := policy.Intrinsic(); policy.Is(template.Map) && !computed {
			key = "Policies"
			policy = template.NewMap().Set("PolicyName", text(s.logicalID+"RolePolicy"+strconv.Itoa(i))).Set("PolicyDocument", policy)
		}
		properties.Set(key, template.NewList(append(properties.Get(key).List(), policy)...))
	}
	s.generate("Role", "AWS::IAM::Role", properties)
	return getAtt(s.logicalID+"Role", "Arn")
}

// version returns the logical id of the version that it adds.
func (s source) version(native *template.Node) string {
	native.Set("Code", s.withParameters(native.Get("Code")))
	suffix := "Version" + hashOf(s.versionedPart(native))
	if given := s.withParameters(s.properties.Get("AutoPublishCodeSha256")).Str(); given != "" {
		suffix = "Version" + given[:min(len(given), hashLength)]
		// That makes the function change whenever the given hash does.
		description := text(given)
		if own := native.Get("Description"); own != nil {
			description = template.Call("Fn::Join", text(" "), template.NewList(own, description))
		}
		native.Set("Description", description)
	}
	properties := set(template.NewMap().Set("FunctionName", ref(s.logicalID)), "Description", s.properties.Get("VersionDescription"))
	version := s.generate(suffix, "AWS::Lambda::Version", properties)
	version.Set("DeletionPolicy", cmp.Or(version.Get("DeletionPolicy"), s.properties.Get("VersionDeletionPolicy"), text("Retain")))
	s.shorthands[s.logicalID+".Version"] = s.logicalID + suffix
	return s.logicalID + suffix
}

// versionedPart is what gives the version a new logical id when its text changes.
func (s source) versionedPart(native *template.Node) *template.Node {
	if s.properties.Get("AutoPublishAliasAllProperties").Str() == "true" {
		// SAM adds the role that it generates only afterwards.
		all := set(without(native, "Role"), "Role", s.properties.Get("Role"))
		for _, layer := range native.Get("Layers").List() {
			logicalID := layer.Get("Ref").Str()
			if properties := s.original.Get(logicalID, "Properties"); properties.Get("PublishLambdaVersion").Str() == "true" {
				all.Set(logicalID, properties)
			}
		}
		return all
	}
	part := set(native.Get("Code").Clone(), "MemorySize", native.Get("MemorySize"))
	for key, value := range native.Get("Environment").All() {
		part.Set(key, value)
	}
	if applyOn := native.Get("SnapStart", "ApplyOn"); applyOn != nil && applyOn.Str() != "None" {
		part.Set("SnapStart", native.Get("SnapStart"))
	}
	return part
}

// alias returns a reference to the alias that it adds.
func (s source) alias(versionID string) *template.Node {
	name := s.withParameters(s.properties.Get("AutoPublishAlias"))
	suffix := "Alias" + strings.NewReplacer("-", "D", "_", "U").Replace(name.Str())
	properties := only(s.properties, "ProvisionedConcurrencyConfig")
	s.generate(suffix, "AWS::Lambda::Alias", properties.Set("Name", name).Set("FunctionName", ref(s.logicalID)).Set("FunctionVersion", getAtt(versionID, "Version")))
	s.shorthands[s.logicalID+".Alias"] = s.logicalID + suffix
	return ref(s.logicalID + suffix)
}

// event adds one resource with the event's properties, so that the stack imports what those name.
func (s source) event(name string, event, target *template.Node) {
	kind, properties := event.Get("Type").Str(), without(event.Get("Properties"))
	switch kind {
	case "SQS", "Kinesis", "DynamoDB", "MSK":
		queue := cmp.Or(properties.Get("Queue"), properties.Get("Stream"))
		s.generate(name, "AWS::Lambda::EventSourceMapping", set(without(properties, "Queue", "Stream"), "EventSourceArn", queue).Set("FunctionName", target))
	case "SNS":
		s.generate(name, "AWS::SNS::Subscription", set(without(properties, "Topic"), "TopicArn", properties.Get("Topic")).Set("Endpoint", target))
	case "Schedule", "CloudWatchEvent", "EventBridgeRule":
		s.generate(name, "AWS::Events::Rule", properties.Set("Targets", template.NewList(template.NewMap().Set("Arn", target))))
	default:
		s.generate(name+"Permission", "AWS::Lambda::Permission", properties.Set("FunctionName", target))
	}
	switch {
	case kind == "Api" && properties.Get("RestApiId") == nil:
		s.implicit("ServerlessRestApi", "Prod").restAPI()
	case kind == "HttpApi" && properties.Get("ApiId") == nil:
		s.implicit("ServerlessHttpApi", defaultStage).httpAPI()
	}
}
