package fakecdk

import (
	"maps"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// place is a stack's own template, or that of a stack nested in it.
type place struct{ stack, nested string }

// synthesis is an app on its way to templates.
type synthesis struct {
	App
	templates map[place]*template.Node
	needs     map[string][]string
	// refusal is the reason for which CDK would refuse the app, if any.
	refusal error
}

func synthesize(app App) *synthesis {
	s := &synthesis{App: app, templates: map[place]*template.Node{}, needs: map[string][]string{}}
	for _, stack := range app.Stacks {
		s.needs[stack.Name] = slices.Clone(stack.After)
		s.add(place{stack: stack.Name}, "CDKMetadata", "AWS::CDK::Metadata")
	}
	for _, r := range app.Resources {
		at := place{r.Stack, r.Nested}
		properties := s.add(at, r.logicalID(), r.Type)
		for _, name := range slices.Sorted(maps.Keys(r.Properties)) {
			properties.Set(name, s.resolve(at, r.Properties[name]))
		}
		resource := s.at(at).Get("Resources", r.logicalID())
		for _, need := range r.DependsOn {
			if needed := app.Resource(need); needed != nil {
				need = needed.logicalID()
			}
			dependOn(resource, need)
		}
		if r.Policy != "" {
			resource.Set("UpdateReplacePolicy", text(r.Policy)).Set("DeletionPolicy", text(r.Policy))
		}
		if r.Attached {
			s.attachTo(at, r.logicalID(), r.Type)
		}
	}
	for _, o := range app.Outputs {
		at := place{stack: o.Stack}
		s.export(at, o.Key, o.Export, s.resolve(at, o.Value))
	}
	return s
}

func (s *synthesis) at(p place) *template.Node {
	if s.templates[p] == nil {
		s.templates[p] = template.NewMap().Set("Resources", template.NewMap())
		if p.nested != "" {
			s.add(place{stack: p.stack}, p.nested, "AWS::CloudFormation::Stack")
		}
	}
	return s.templates[p]
}

// add declares a resource unless it is there, and returns its properties.
func (s *synthesis) add(p place, logicalID, resourceType string) *template.Node {
	return s.at(p).Ensure("Resources", logicalID).Set("Type", text(resourceType)).Ensure("Properties")
}

func (s *synthesis) export(p place, key, name string, value *template.Node) {
	s.at(p).Ensure("Outputs", key).Set("Value", value).Ensure("Export").Set("Name", text(name))
}

func dependOn(resource *template.Node, logicalID string) {
	resource.Set("DependsOn", template.NewList(append(resource.Get("DependsOn").List(), text(logicalID))...))
}

func text(value string) *template.Node { return template.NewString(value) }

func call(function, argument string) *template.Node {
	return template.NewMap().Set(function, text(argument))
}

func attribute(logicalID, name string) *template.Node {
	if name == "" {
		return call("Ref", logicalID)
	}
	return template.Call("Fn::GetAtt", text(logicalID), text(name))
}

// custom declares a custom resource with its provider, and returns its properties.
func (s *synthesis) custom(p place, logicalID, resourceType string) *template.Node {
	provider := strings.ReplaceAll(resourceType, "::", "") + "Provider"
	s.add(p, provider+"Role", "AWS::IAM::Role")
	function := s.add(p, provider+"Handler", "AWS::Lambda::Function")
	function.Ensure("Code").Set("S3Bucket", text(bucket)).Set("S3Key", text(hashOf(resourceType)+".zip"))
	function.Set("Timeout", text("900")).Set("Runtime", text("nodejs24.x")).Set("Role", attribute(provider+"Role", "Arn"))
	return s.add(p, logicalID, resourceType).Set("ServiceToken", attribute(provider+"Handler", "Arn"))
}
