package deployapi

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strconv"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/templatefile"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
)

// largestBody is CloudFormation's limit on a template that is sent inline.
const largestBody = 51200

// list reads a list of strings in the query protocol.
func (c *call) list(name string) (items []string) {
	for i := 1; ; i++ {
		key := fmt.Sprintf("%s.member.%d", name, i)
		if !c.Has(key) {
			return items
		}
		items = append(items, c.Get(key))
	}
}

// members ranges over a list of structures, each of which has the required field.
func (c *call) members(list, required string) iter.Seq[func(field string) string] {
	return func(yield func(func(string) string) bool) {
		for i := 1; c.Has(fmt.Sprintf("%s.member.%d.%s", list, i, required)); i++ {
			if !yield(func(field string) string { return c.Get(fmt.Sprintf("%s.member.%d.%s", list, i, field)) }) {
				return
			}
		}
	}
}

func (c *call) template() ([]byte, error) {
	switch body := c.Get("TemplateBody"); {
	case len(body) > largestBody:
		return nil, fmt.Errorf("TemplateBody must have length less than or equal to %d; upload the template to S3", largestBody)
	case body != "":
		return []byte(body), nil
	case c.Has("TemplateURL"):
		return c.driver.Template(c.Get("TemplateURL"))
	case c.stack.Template != "" && (c.Get("UsePreviousTemplate") == "true" || c.Get("Action") == "GetTemplateSummary"):
		return []byte(c.stack.Template), nil
	default:
		return nil, errors.New("Either Template URL or Template Body must be specified.")
	}
}

func (c *call) parseTemplate() (text []byte, root *template.Node, err error) {
	if text, err = c.template(); err != nil {
		return nil, nil, err
	}
	if root, err = templatefile.Parse("template", text); err != nil {
		return nil, nil, fmt.Errorf("Template format error: %w", err)
	}
	return text, root, nil
}

var legalStackName = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9-]{0,127}$`)

// prepare reads the deployment that the call asks for.
func (c *call) prepare(creating bool) (*stackdriver.ChangeSet, error) {
	switch exists := c.stack.ID != "" && c.stack.Status != "REVIEW_IN_PROGRESS"; {
	case creating && exists:
		return nil, awssim.Refusal{Code: "AlreadyExistsException", Message: fmt.Sprintf("Stack [%s] already exists", c.name)}
	case !creating && !exists && c.Get("ChangeSetType") != "IMPORT":
		return nil, fmt.Errorf("Stack [%s] does not exist", c.name)
	case !legalStackName.MatchString(c.name):
		return nil, fmt.Errorf("Stack name %q must match %s", c.name, legalStackName)
	}
	text, root, err := c.parseTemplate()
	if err != nil {
		return nil, err
	}
	if resources := root.Get("Resources"); !resources.Is(template.Map) || len(resources.Fields) == 0 {
		return nil, errors.New("Template format error: At least one Resources member must be defined.")
	}
	parameters, err := c.parameters(root.Get("Parameters"))
	if err != nil {
		return nil, err
	}
	return c.driver.Prepare(stackdriver.Deployment{
		Name: c.name, Account: c.cloud.AccountID(), Region: c.region, RoleARN: c.Get("RoleARN"),
		Template: text, Parameters: parameters, Tags: c.tags(), Express: c.express(), Import: c.resourcesToImport(),
	})
}

// resourcesToImport is nil unless the call makes a change set for an import.
func (c *call) resourcesToImport() map[string]stackdriver.Identifier {
	if c.Get("ChangeSetType") != "IMPORT" {
		return nil
	}
	wanted := map[string]stackdriver.Identifier{}
	for field := range c.members("ResourcesToImport", "LogicalResourceId") {
		identifier := stackdriver.Identifier{}
		entry := func(i int, half string) string { return field(fmt.Sprintf("ResourceIdentifier.entry.%d.%s", i, half)) }
		for i := 1; entry(i, "key") != ""; i++ {
			identifier[entry(i, "key")] = entry(i, "value")
		}
		wanted[field("LogicalResourceId")] = identifier
	}
	return wanted
}

// tags returns the stack's own unless the call has a list, which may be empty.
func (c *call) tags() map[string]string {
	if !c.Has("Tags") && !c.Has("Tags.member.1.Key") {
		return c.stack.Tags
	}
	tags := map[string]string{}
	for field := range c.members("Tags", "Key") {
		tags[field("Key")] = field("Value")
	}
	return tags
}

// parameters returns the values that the call gives to the declared parameters.
func (c *call) parameters(declared *template.Node) (map[string]string, error) {
	previous, values := c.env.Parameters(c.name), map[string]string{}
	for field := range c.members("Parameters", "ParameterKey") {
		key := field("ParameterKey")
		if declared.Get(key) == nil {
			return nil, fmt.Errorf("Parameters: [%s] do not exist in the template", key)
		}
		if field("UsePreviousValue") != "true" {
			values[key] = field("ParameterValue")
		} else if value, known := previous[key]; known {
			values[key] = value
		}
	}
	return values, nil
}

func (c *call) express() bool { return c.Get("DeploymentConfig.Mode") == "EXPRESS" }

// rollbackOff is the default in express mode.
func (c *call) rollbackOff() bool {
	return cmp.Or(c.Get("DeploymentConfig.DisableRollback"), c.Get("DisableRollback"), strconv.FormatBool(c.express())) == "true" ||
		cmp.Or(c.Get("OnFailure"), c.Get("OnStackFailure")) == "DO_NOTHING"
}
