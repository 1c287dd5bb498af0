package stackdriver

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// bindParameters gives each of the template's parameters its value.
func (d *Driver) bindParameters(r *revision, in Deployment) error {
	r.parameters, r.resolved = map[string]string{}, map[string]string{}
	for key, parameter := range r.root.Get("Parameters").All() {
		value, given := in.Parameters[key]
		if !given {
			if parameter.Get("Default") == nil {
				return fmt.Errorf("parameter %s must have a value", key)
			}
			value = parameter.Get("Default").Str()
		}
		kind, allowed := parameter.Get("Type").Str(), parameter.Get("AllowedValues").Strings()
		if allowed != nil && !strings.Contains(kind, "List") && !slices.Contains(allowed, value) {
			return fmt.Errorf("parameter %s must be one of its AllowedValues", key)
		}
		r.parameters[key] = value
		if strings.HasPrefix(kind, "AWS::SSM::Parameter::Value<") {
			stored, found := d.In(in.Account, in.Region).cloud.Resolve(in.Region, value)
			if !found {
				return fmt.Errorf("unable to fetch parameters [%s] from parameter store for this account", value)
			}
			r.resolved[key] = stored
		}
	}
	return nil
}

// parameter returns what a Ref to a parameter gives, or nil if there is none of that name.
func (r *revision) parameter(name string) *template.Node {
	value, declared := r.parameters[name]
	if stored, ok := r.resolved[name]; ok {
		value = stored
	}
	switch {
	case !declared:
		return nil
	case strings.Contains(r.root.Get("Parameters", name, "Type").Str(), "List"):
		list := template.Split(value, ",")
		for _, item := range list.Items {
			item.Text = strings.TrimSpace(item.Text)
		}
		return list
	default:
		return template.NewString(value)
	}
}

// reportedParameters are the parameters as DescribeStacks shows them.
func (r *revision) reportedParameters() map[string]string {
	shown := maps.Clone(r.parameters)
	for key := range shown {
		if r.root.Get("Parameters", key, "NoEcho").Str() == "true" {
			shown[key] = "****"
		}
	}
	return shown
}

// Parameters returns the parameters, NoEcho ones included, of a stack that is at rest.
func (e Environment) Parameters(name string) map[string]string {
	e.driver.starting.Lock()
	defer e.driver.starting.Unlock()
	if s := e.find(name); s.hasStatus(deployable...) {
		return s.current.parameters
	}
	return nil
}
