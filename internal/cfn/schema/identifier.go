package schema

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
)

// Identifier returns Cloud Control's name for a resource of a stack, or "" if it has none or that can't be told.
// property gives the value that the resource was deployed with, or "" if that isn't known.
func Identifier(resourceType, physicalID, stackID string, property func(name string) string) string {
	switch resourceType {
	case "AWS::AppSync::GraphQLApi":
		return physicalID[strings.LastIndex(physicalID, "/")+1:]
	case "AWS::Events::Rule":
		return ruleARN(physicalID, stackID)
	case "AWS::Batch::JobDefinition":
		return "" // its identifier is a name that every revision shares, the live one too
	}
	t := types()[resourceType]
	if len(t.PrimaryIdentifier) == 1 || len(t.PrimaryIdentifier) == strings.Count(physicalID, "|")+1 {
		return physicalID
	}
	var parts []string
	for _, name := range t.PrimaryIdentifier {
		if slices.Equal(t.PhysicalID, []string{name}) {
			parts = append(parts, physicalID)
		} else {
			parts = append(parts, property(name))
		}
	}
	if slices.Contains(parts, "") {
		return ""
	}
	return strings.Join(parts, "|")
}

// ruleARN takes NAME, or BUS|NAME for a rule that isn't on the default bus.
func ruleARN(physicalID, stackID string) string {
	rule, err := arn.Parse(stackID)
	if err != nil {
		return ""
	}
	if arn.IsARN(physicalID) && !strings.Contains(physicalID, "|") {
		return physicalID
	}
	if _, afterBusARN, found := strings.Cut(physicalID, ":event-bus/"); found {
		physicalID = afterBusARN
	}
	rule.Service, rule.Resource = "events", "rule/"+strings.ReplaceAll(strings.TrimPrefix(physicalID, "default|"), "|", "/")
	return rule.String()
}
