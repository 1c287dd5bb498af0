package sandbox

import (
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
)

// Authorize denies a deployed function each call that its role doesn't allow, as the
// independent evaluator judges it. Managed policies are left out. The sandbox starts
// with it injected; a test that injects faults of its own can fall back on it.
func (s *Sandbox) Authorize(call awssim.Call) awssim.Fault {
	if call.Function == "" {
		return awssim.NoFault
	}
	policies, deployed := policiesOf(call.Function, s.Driver.Inventory())
	if !deployed {
		return awssim.NoFault
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, need := range call.Needs {
		if !s.judge.Allows(policies, need.Action, need.Resource) {
			s.permissions[need] = false
			return awssim.Deny
		}
		if _, seen := s.permissions[need]; !seen {
			s.permissions[need] = true
		}
	}
	return awssim.NoFault
}

// RoleAllows reports whether the role of a deployed function, given by its name, allows an action now.
func (s *Sandbox) RoleAllows(function, action, resource string) bool {
	s.t.Helper()
	policies, deployed := policiesOf(function, s.Driver.Inventory())
	if !deployed {
		s.t.Fatalf("no stack has the function %s", function)
	}
	return s.judge.Allows(policies, action, resource)
}

// Allowed returns the permissions that roles have always granted so far.
func (s *Sandbox) Allowed() []awssim.Permission { return s.judged(true) }

// Denied returns the permissions that a role has lacked so far.
func (s *Sandbox) Denied() []awssim.Permission { return s.judged(false) }

func (s *Sandbox) judged(want bool) (found []awssim.Permission) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for need, allowed := range s.permissions {
		if allowed == want {
			found = append(found, need)
		}
	}
	return found
}

func policiesOf(function string, all []stackdriver.Resource) (policies *template.Node, deployed bool) {
	all = slices.DeleteFunc(all, func(r stackdriver.Resource) bool { return r.State == stackdriver.Deleted })
	var roles []string
	for _, r := range all {
		if r.Type == "AWS::Lambda::Function" && r.PhysicalID == function {
			roles = append(roles, r.Properties.Get("Role").Str())
		}
	}
	attached := func(name string) bool {
		return slices.ContainsFunc(roles, func(arn string) bool { return strings.HasSuffix(arn, ":role/"+name) })
	}
	policies = template.NewList()
	for _, r := range all {
		if r.Type == "AWS::IAM::Role" && attached(r.PhysicalID) {
			policies.Items = append(policies.Items, r.Properties.Get("Policies").List()...)
		} else if r.Type == "AWS::IAM::Policy" && slices.ContainsFunc(r.Properties.Get("Roles").Strings(), attached) {
			policies.Items = append(policies.Items, r.Properties)
		}
	}
	return policies, roles != nil
}
