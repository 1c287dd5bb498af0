//go:build acceptance

package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
)

func TestFactsOfReadingStacks(t *testing.T) {
	defer begin(t)()
	s, client := newStack(t, run.home, "probe-reading"), run.home.cloudFormation
	text := fmt.Sprintf(`# A comment
Description: café
Resources:
  R: {Type: "Custom::Recorder", Properties: {ServiceToken: %q}}
Outputs:
  Id: {Value: !Ref R, Export: {Name: %s}}
`, s.in.support["Recorder"], s.name)
	s.expect(s.ended(s.start(ctx, text)), "CREATE_COMPLETE")

	body := s.storedTemplate("Original")
	tolerate("GetTemplate keeps characters outside ASCII", yesOrNo(strings.Contains(body, "café")))
	assume(t, "GetTemplate otherwise returns the text as it was submitted", "yes",
		yesOrNo(strings.TrimSpace(strings.Replace(body, "caf?", "café", 1)) == strings.TrimSpace(text)))
	_, err := client.ListImports(ctx, &cloudformation.ListImportsInput{ExportName: &s.name})
	assumeRefusal(t, "ListImports's answer about an export that nobody imports", "ValidationError", "not imported", err)

	failing := template{Resources: resources{"R": s.in.recorder(object{"Note": "rolled back"})}}
	s.fail(failing.thenFail(s.in))
	assume(t, "After a rollback, GetTemplate returns the earlier template", "yes", yesOrNo(s.storedTemplate("Original") == body))

	s.delete()
	check(t, poll(ctx, func() (bool, error) {
		_, err = client.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &s.name})
		return err != nil, nil
	}))
	assumeRefusal(t, "DescribeStacks's answer about a deleted stack's name", "ValidationError", "does not exist", err)
}

// "cfnh adopt --keep-used" and "cfnh check" rely on these. A parameter is replaced when its name changes.
func TestFactsOfReplacingNativeResources(t *testing.T) {
	defer begin(t)()
	s := newStack(t, run.home, "probe-policies")
	naming := func(source, name, replacePolicy string) template {
		return template{Resources: resources{
			source:      s.in.recorder(object{"Note": run.path("policies", name)}),
			"Parameter": ssmParameter(getAtt(source, "Note"), "1", replacePolicy),
		}}
	}
	s.deploy(naming("First", "a", ""))
	// A replacement under the same name would be refused.
	assume(t, "An update in which a replacing property gets a new expression, but keeps its value, ends in", "UPDATE_COMPLETE", s.try(naming("Second", "a", "")).status)

	s.deploy(naming("Second", "b", "Retain"))
	left := s.in.settledParameters(t, run.path("policies"))
	assume(t, "A replaced resource follows the UpdateReplacePolicy of the new template", "yes", yesOrNo(left[run.path("policies", "a")] != ""))
}
