package stackdriver

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

// checkMayRead reports why the stack, working as a role of its own if it has one, can't describe
// a producer through roleARN. Of IAM it knows only Allow statements, without conditions.
func (s *stack) checkMayRead(own, roleARN, stackARN string) error {
	d := s.driver
	d.mu.Lock()
	defer d.mu.Unlock()
	i := slices.IndexFunc(d.inventory, func(r *Resource) bool { return r.Type == roleType && r.ARN == roleARN && r.State != Deleted })
	if i < 0 {
		return fmt.Errorf("the role %s does not exist", roleARN)
	}
	role, account := d.inventory[i], s.cloud.AccountID()
	trusted := func(statement *template.Node) bool {
		return slices.ContainsFunc(statement.Get("Principal", "AWS").Strings(), func(principal string) bool {
			wholeAccount := principal == "*" || principal == account || principal == s.cloud.ARN("iam", "", "root")
			return wholeAccount || principal == own || own == "" && awssim.AccountOf(principal) == account
		})
	}
	if !allows(role.Properties.Get("AssumeRolePolicyDocument"), "sts:AssumeRole", trusted) {
		return fmt.Errorf("the role %s does not trust stack %s of account %s", roleARN, s.name, account)
	}

	policies := slices.Clone(role.Properties.Get("Policies").List())
	for slot, held := range d.attached {
		if slot.isOn(role) {
			policies = append(policies, held.properties)
		}
	}
	covers := func(statement *template.Node) bool { return matchesAny(statement.Get("Resource"), stackARN) }
	for _, policy := range policies {
		if allows(policy.Get("PolicyDocument"), "cloudformation:DescribeStacks", covers) {
			return nil
		}
	}
	if slices.ContainsFunc(role.Properties.Get("ManagedPolicyArns").Strings(), describesAllStacks.MatchString) {
		return nil
	}
	return fmt.Errorf("the role %s is not authorized to perform: cloudformation:DescribeStacks", roleARN)
}

var describesAllStacks = regexp.MustCompile(`:aws:policy/(AdministratorAccess|ReadOnlyAccess|AWSCloudFormation(ReadOnly|Full)Access)$`)

func allows(document *template.Node, action string, applies func(statement *template.Node) bool) bool {
	return slices.ContainsFunc(document.Get("Statement").List(), func(statement *template.Node) bool {
		return statement.Get("Effect").Str() == "Allow" && matchesAny(statement.Get("Action"), action) && applies(statement)
	})
}

// matchesAny takes IAM's patterns, in which * stands for any text.
func matchesAny(patterns *template.Node, text string) bool {
	return slices.ContainsFunc(patterns.Strings(), func(pattern string) bool {
		return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(text)
	})
}
