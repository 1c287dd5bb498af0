package stackdriver

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// namedByName are the types whose physical name is the property Name.
var namedByName = []string{clusterType, parameterType, macroType, "AWS::Kinesis::Stream", "AWS::Events::Rule", "AWS::Events::EventBus"}

// customName returns the physical name that the template gives the resource, if any.
func (r *resource) customName() string {
	key := r.kind() + "Name"
	if slices.Contains(namedByName, r.typeName) {
		key = "Name"
	}
	if !slices.Contains(r.schema().Replacing, key) {
		return ""
	}
	return r.properties.Get(key).Str()
}

// kind is the last part of the type's name, such as Queue.
func (r *resource) kind() string { return r.typeName[strings.LastIndex(r.typeName, ":")+1:] }

func (r *resource) service() string {
	_, service, _ := strings.Cut(r.typeName, "::")
	service, _, _ = strings.Cut(service, "::")
	return strings.ToLower(service)
}

// arnShapes has the service, and what comes before the name, where an ARN isn't just the type's service and the name.
var arnShapes = map[string]struct{ service, prefix string }{
	roleType:                               {"iam", "role/"},
	"AWS::IAM::ManagedPolicy":              {"iam", "policy/"},
	"AWS::CertificateManager::Certificate": {"acm", "certificate/"},
	"AWS::DynamoDB::Table":                 {"dynamodb", "table/"},
	"AWS::Kinesis::Stream":                 {"kinesis", "stream/"},
	"AWS::KMS::Key":                        {"kms", "key/"},
	"AWS::Events::Rule":                    {"events", "rule/"},
	"AWS::Logs::LogGroup":                  {"logs", "log-group:"},
	"AWS::SecretsManager::Secret":          {"secretsmanager", "secret:"},
	"AWS::StepFunctions::StateMachine":     {"states", "stateMachine:"},
}

// identifiedByARN are the types whose Ref is their ARN.
var identifiedByARN = []string{
	"AWS::SNS::Topic", "AWS::CertificateManager::Certificate", "AWS::IAM::ManagedPolicy", "AWS::SecretsManager::Secret", "AWS::StepFunctions::StateMachine",
}

func (e Environment) arnOf(r *resource) string {
	shape := arnShapes[r.typeName]
	service, region := cmp.Or(shape.service, r.service()), e.region
	switch {
	case r.typeName == layerType:
		return r.id
	case r.typeName == bucketType:
		return "arn:aws:s3:::" + r.name
	case r.isGlobal():
		region = ""
	}
	return e.cloud.ARN(service, region, shape.prefix+r.name)
}

// identify gives a new stand-in its name and its physical id.
func (s *stack) identify(r *resource) {
	r.name = cmp.Or(r.customName(), s.generateName(r))
	switch {
	case r.typeName == layerType:
		r.id = s.nextLayerVersion(cmp.Or(r.properties.Get("LayerName").Str(), r.logicalID))
		r.name = r.id
	case r.typeName == "AWS::SQS::Queue":
		r.id = fmt.Sprintf("https://sqs.%s.amazonaws.com/%s/%s", s.region, s.cloud.AccountID(), r.name)
	case r.typeName == "AWS::CloudFormation::WaitConditionHandle":
		r.id = fmt.Sprintf("https://cloudformation-waitcondition-%[1]s.s3.%[1]s.amazonaws.com/%s", s.region, r.name)
	case r.hasCompoundID():
		r.id = r.compoundID()
	case slices.Contains(identifiedByARN, r.typeName):
		r.id = s.arnOf(r)
	default:
		r.id = r.name
	}
}

func (e Environment) nextLayerVersion(layer string) string {
	d := e.driver
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.layerVersions == nil {
		d.layerVersions = map[regional]int{}
	}
	d.layerVersions[e.at(layer)]++
	return e.cloud.ARN("lambda", e.region, "layer:"+layer+":"+strconv.Itoa(d.layerVersions[e.at(layer)]))
}

// isGlobal reports whether the resource belongs to its account, and to no region.
func (r *resource) isGlobal() bool { return r.service() == "iam" }

// setsName reports whether the template gives all that makes up the resource's name, as its schema has it.
func (r *resource) setsName() bool {
	parts := r.schema().Name
	return parts != nil && !slices.ContainsFunc(parts, func(path string) bool { return r.textAt(path) == "" })
}

// sharesNameWith compares two resources of one type.
func (r *resource) sharesNameWith(other *resource) bool {
	description := r.schema()
	if description.Name == nil {
		return r.customName() != "" && r.id == other.id
	}
	differ := func(path string) bool { return r.textAt(path) != other.textAt(path) }
	return r.setsName() && !slices.ContainsFunc(slices.Concat(description.Name, description.NameScope), differ)
}

// checkNameFree refuses a name that a resource of the same type has, even a retained one.
func (s *stack) checkNameFree(r *resource) error {
	if r.typeName == aliasType {
		name, f := r.properties.Get("Name").Str(), s.cloud.Function(s.region, functionName(r.properties.Get("FunctionName").Str()))
		if f != nil && f.Aliases[name] != nil {
			return fmt.Errorf("Alias already exists: %s:%s", r.properties.Get("FunctionName").Str(), name)
		}
		return nil
	}
	// An attachment's place on its target is checked as it is attached.
	if _, attaches := attachmentTypes[r.typeName]; attaches || r.customName() == "" && !r.setsName() {
		return nil
	}
	for _, other := range s.driver.Inventory() {
		sameAccount := other.Account == s.cloud.AccountID()
		sameSpace := r.typeName == bucketType || sameAccount && (other.Region == s.region || r.isGlobal())
		if sameSpace && other.Type == r.typeName && r.sharesNameWith(other.asStandIn()) && s.driver.exists(other) {
			return fmt.Errorf("%s already exists", other.name)
		}
	}
	return nil
}
