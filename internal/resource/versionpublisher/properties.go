package versionpublisher

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"unicode/utf8"
)

// Properties are those of Custom::LambdaVersion.
type Properties struct {
	FunctionName string
	// Trigger only makes CloudFormation send an Update. Nothing reads its value.
	Trigger      json.RawMessage
	Description  string
	CodeSha256   string
	KeepVersions *int

	// The native version's other properties are here to be refused.
	ProvisionedConcurrencyConfig, RuntimePolicy, FunctionScalingConfig json.RawMessage
}

// Validate refuses what would otherwise be dropped in silence or fail later.
func (p Properties) Validate() error {
	var problems []error
	refuse := func(wrong bool, problem string) {
		if wrong {
			problems = append(problems, errors.New(problem))
		}
	}
	target, ok := parseAddress(p.FunctionName)
	refuse(!ok, "FunctionName must be the name or ARN of a function")
	refuse(target.qualifier != "", "FunctionName must not end in a version or alias; versions are published from the function itself")
	refuse(utf8.RuneCountInString(p.Description) > longestDescription, fmt.Sprintf("Description can have at most %d characters", longestDescription))
	refuse(p.KeepVersions != nil && *p.KeepVersions < 1, "KeepVersions must be 1 or more; leave it out to keep every version")
	refuse(p.ProvisionedConcurrencyConfig != nil, "ProvisionedConcurrencyConfig isn't supported here; put it on the AWS::Lambda::Alias")
	refuse(p.RuntimePolicy != nil, "RuntimePolicy isn't supported here; set RuntimeManagementConfig on the AWS::Lambda::Function")
	refuse(p.FunctionScalingConfig != nil, "FunctionScalingConfig isn't supported here; put it on the AWS::Lambda::Function")
	return errors.Join(problems...)
}

// CheckTrigger refuses a resource that CloudFormation would never call again. It is no part of
// Validate, because only a request that is known to go forward may be refused for this.
func (p Properties) CheckTrigger() error {
	if len(p.Trigger) > 0 && string(p.Trigger) != "null" {
		return nil
	}
	return errors.New(`Trigger is missing, so new code would never be published; set it to something that changes with the function, ` +
		`such as a commit id ("Trigger: !Ref CommitId"), or to a constant to stay on one version on purpose`)
}

// keep returns KeepVersions, or 0 for all.
func (p Properties) keep() int {
	if p.KeepVersions == nil {
		return 0
	}
	return *p.KeepVersions
}

// address is a function's name or ARN, taken apart.
type address struct {
	// function is the text less its qualifier; region is "" unless that is a whole ARN.
	function, region, qualifier string
}

var addressPattern = regexp.MustCompile(`^((?:(?:arn:[a-z-]+:lambda:([a-z0-9-]+):)?\d{12}:function:)?[\w.-]+)(?::([\w$.-]+))?$`)

func parseAddress(text string) (address, bool) {
	match := addressPattern.FindStringSubmatch(text)
	if match == nil {
		return address{}, false
	}
	return address{function: match[1], region: match[2], qualifier: match[3]}, true
}

// number returns the version that the address names, or 0 for $LATEST, $LATEST.PUBLISHED or an alias.
func (a address) number() int { return versionNumber(a.qualifier) }

func versionNumber(qualifier string) int {
	number, err := strconv.Atoi(qualifier)
	if err != nil {
		return 0
	}
	return max(number, 0)
}
