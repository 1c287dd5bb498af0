package transport

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/readers"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// A reader whose answer turns out too long fails the deploy, so these err on the long side.
const (
	unknownBytes = 100
	// arnBytes is an ARN or URL less the resource's name, and less the region.
	arnBytes = 40
	// suffixBytes is what CloudFormation adds to the stack's name and the logical id to name a resource.
	suffixBytes = 15
	// Services cut a generated name short, most of them well before maxNameBytes.
	maxNameBytes = 100
	idBytes      = 36
	listItems    = 4
)

// valueFormats has what apps share most, by type and attribute, so that a reader is split only when it is really full.
var valueFormats = map[string]string{
	"AWS::CertificateManager::Certificate.Ref": "arn:PARTITION:acm:REGION:ACCOUNT:certificate/UUID",
	"AWS::DynamoDB::Table.Arn":                 "arn:PARTITION:dynamodb:REGION:ACCOUNT:table/NAME",
	"AWS::DynamoDB::Table.Ref":                 "NAME",
	"AWS::IAM::Role.Ref":                       "NAME",
	"AWS::KMS::Key.Arn":                        "arn:PARTITION:kms:REGION:ACCOUNT:key/UUID",
	"AWS::Lambda::Function.Arn":                "arn:PARTITION:lambda:REGION:ACCOUNT:function:NAME",
	"AWS::Lambda::Function.Ref":                "NAME",
	"AWS::S3::Bucket.Arn":                      "arn:PARTITION:s3:::NAME",
	"AWS::S3::Bucket.Ref":                      "NAME",
	"AWS::SNS::Topic.Ref":                      "arn:PARTITION:sns:REGION:ACCOUNT:NAME",
	"AWS::SQS::Queue.Arn":                      "arn:PARTITION:sqs:REGION:ACCOUNT:NAME",
	"AWS::SSM::Parameter.Ref":                  "NAME",
}

var (
	idAttribute   = regexp.MustCompile(`(Id|Ip|Port|CidrBlock)$`)
	nameAttribute = regexp.MustCompile(`^(Queue|Topic|Bucket|Table|Function|Role|Cluster)?Name$`)
	// otherPartition matches the regions whose ARNs begin with more than "arn:aws:".
	otherPartition = regexp.MustCompile(`^(cn|eusc)-|-(gov|iso)`)
)

// likelyBytes estimates the length of the value, which only the deploy will tell.
func (x declaredExport) likelyBytes() int {
	if x.value == nil {
		return unknownBytes
	}
	return x.bytesOf(x.in, x.stack.Name, x.value)
}

func (x declaredExport) bytesOf(t *assembly.Template, stackName string, value *template.Node) int {
	function, argument, _ := value.Intrinsic()
	args := argument.List()
	switch {
	case value.IsScalar():
		return readers.TextBytes(value.Text)
	case function == "Fn::Join" && len(args) == 2 && args[1].Is(template.List):
		total := 0
		for _, item := range args[1].Items {
			total += x.bytesOf(t, stackName, item) + len(args[0].Str())
		}
		return total
	case function == "Fn::Join":
		return listItems * idBytes
	case (function == "Ref" || function == "Fn::GetAtt") && len(value.References()) > 0:
		return x.attributeBytes(t, stackName, value.References()[0])
	default:
		return unknownBytes
	}
}

func (x declaredExport) attributeBytes(t *assembly.Template, stackName string, ref template.Reference) int {
	generatedName := stackName + ref.Name + strings.Repeat("-", suffixBytes)
	if nested := t.Nested[ref.Name]; nested != nil {
		return x.bytesOf(nested, generatedName, nested.Root.Get("Outputs", strings.TrimPrefix(ref.Attribute, "Outputs."), "Value"))
	}
	resource := t.Root.Get("Resources", ref.Name)
	resourceType := resource.Get("Type").Str()
	nameBytes := min(len(generatedName), maxNameBytes)
	if chosen := chosenName(resource); chosen.IsScalar() {
		nameBytes = len(chosen.Text)
	} else if chosen != nil {
		nameBytes = maxNameBytes
	}

	switch format := valueFormats[resourceType+"."+cmp.Or(ref.Attribute, "Ref")]; {
	case format != "":
		return x.formatBytes(format, nameBytes)
	case strings.HasPrefix(ref.Name, "AWS::"), idAttribute.MatchString(ref.Attribute), ref.Attribute == "" && strings.HasPrefix(resourceType, "AWS::EC2::"):
		return idBytes
	case resourceType == "":
		return unknownBytes
	case nameAttribute.MatchString(ref.Attribute):
		return nameBytes
	default:
		// Many ARNs end in an id, so a short name is no reason to expect a short one.
		return max(nameBytes, min(len(generatedName), maxNameBytes)) + arnBytes + len(x.stack.Region)
	}
}

// chosenName returns the physical name that a template gives a resource, such as a queue's QueueName.
func chosenName(resource *template.Node) *template.Node {
	resourceType := resource.Get("Type").Str()
	kind := resourceType[strings.LastIndex(resourceType, ":")+1:]
	return cmp.Or(resource.Get("Properties", kind+"Name"), resource.Get("Properties", "Name"))
}

func (x declaredExport) formatBytes(format string, nameBytes int) int {
	partition := "aws"
	if otherPartition.MatchString(x.stack.Region) {
		partition = "aws-us-gov" // the longest
	}
	return len(strings.NewReplacer(
		"PARTITION", partition, "REGION", x.stack.Region, "ACCOUNT", "123456789012",
		"UUID", strings.Repeat("0", idBytes), "NAME", strings.Repeat("n", nameBytes),
	).Replace(format))
}
