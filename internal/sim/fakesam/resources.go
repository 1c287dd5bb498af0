package fakesam

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// layer gets a new logical id with each content, so that its DeletionPolicy decides about the old one.
func (s source) layer() {
	for _, key := range []string{"LayerName", "LicenseInfo", "Description", "RetentionPolicy"} {
		set(s.properties, key, s.withParameters(s.properties.Get(key)))
	}
	hashed := only(s.definition, "Type", "Condition", "DependsOn").Set("Properties", s.properties)
	s.newIDs[s.logicalID] = s.logicalID + hashOf(template.NewMap().Set(s.logicalID, hashed))

	native := without(s.properties, "ContentUri", "RetentionPolicy", "PublishLambdaVersion").Set("Content", s3Location(s.properties.Get("ContentUri")))
	native.Set("LayerName", cmp.Or(native.Get("LayerName"), text(s.logicalID)))
	policy := cmp.Or(s.definition.Get("DeletionPolicy"), text("Retain"))
	for _, option := range []string{"Retain", "Delete"} {
		if strings.EqualFold(s.properties.Get("RetentionPolicy").Str(), option) {
			policy = text(option)
		}
	}
	s.become("AWS::Lambda::LayerVersion", native).Set("DeletionPolicy", policy)
}

func (s source) table() {
	name, kind := cmp.Or(s.properties.Get("PrimaryKey", "Name"), text("id")), cmp.Or(s.properties.Get("PrimaryKey", "Type").Str(), "String")
	key := func(field, value string) *template.Node {
		return template.NewList(template.NewMap().Set("AttributeName", name.Clone()).Set(field, text(value)))
	}
	// DynamoDB's types are the first letters of String, Number and Binary.
	s.become("AWS::DynamoDB::Table", without(s.properties, "PrimaryKey").Set("KeySchema", key("KeyType", "HASH")).Set("AttributeDefinitions", key("AttributeType", kind[:1])))
}

func (s source) stateMachine() {
	native := without(s.properties, "Name", "Type", "Role", "Policies")
	set(native, "StateMachineName", s.properties.Get("Name"))
	set(native, "StateMachineType", s.properties.Get("Type"))
	if set(native, "RoleArn", s.properties.Get("Role")).Get("RoleArn") == nil {
		native.Set("RoleArn", s.role())
	}
	s.become("AWS::StepFunctions::StateMachine", native)
}

// application leaves one from the Serverless Application Repository as it is, which makes it a stand-in.
func (s source) application() {
	if location := s.properties.Get("Location"); location.Get("ApplicationId") == nil {
		s.become("AWS::CloudFormation::Stack", set(without(s.properties, "Location"), "TemplateURL", location))
	} else {
		s.become(typePrefix+"Application", s.properties)
	}
}

const defaultStage = "$default"

// implicit is the API that SAM makes for events which name none. It is retained if one of their functions is.
func (s source) implicit(logicalID, stage string) source {
	policies := only(s.resources.Get(logicalID), "DeletionPolicy", "UpdateReplacePolicy")
	for key, policy := range only(s.definition, "DeletionPolicy", "UpdateReplacePolicy").All() {
		if policies.Get(key).Str() != "Retain" {
			policies.Set(key, policy)
		}
	}
	return source{s.translation, logicalID, policies, template.NewMap().Set("StageName", text(stage))}
}

var alphanumeric = regexp.MustCompile(`^[a-zA-Z0-9]+$`)

func (s source) restAPI() {
	s.become("AWS::ApiGateway::RestApi", s.properties)
	s.stage("AWS::ApiGateway::Stage", "RestApiId", s.properties.Get("StageName"))
}

func (s source) httpAPI() {
	s.become("AWS::ApiGatewayV2::Api", s.properties)
	s.stage("AWS::ApiGatewayV2::Stage", "ApiId", cmp.Or(s.properties.Get("StageName"), text(defaultStage)))
}

func (s source) stage(typeName, parentKey string, name *template.Node) {
	suffix := "Stage"
	switch {
	case name.Str() == defaultStage:
		suffix = "ApiGatewayDefaultStage"
	case alphanumeric.MatchString(name.Str()):
		suffix = name.Str() + "Stage"
	}
	s.generate(suffix, typeName, set(template.NewMap().Set(parentKey, ref(s.logicalID)), "StageName", name.Clone()))
	s.shorthands[s.logicalID+".Stage"] = s.logicalID + suffix
}
