package provider

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

// PolicyName is that of our entry in a role's Policies. A separate
// AWS::IAM::Policy could be deleted before the last Delete arrives.
const PolicyName = "cfnhandlers"

var (
	parameterActions = []string{"ssm:GetParameters", "ssm:ListTagsForResource", "ssm:AddTagsToResource", "ssm:RemoveTagsFromResource", "ssm:DeleteParameters"}
	stackActions     = []string{"cloudformation:DescribeStacks", "cloudformation:DescribeStackEvents", "cloudformation:GetTemplate"}
)

// role returns nil if the function's role is made outside the template.
func (p *provider) role() *template.Node {
	role := p.in.Root.Get("Resources", assembly.ARNOf(p.function.Get("Properties", "Role")))
	if role.Get("Type").Str() != "AWS::IAM::Role" {
		return nil
	}
	return role
}

func (p *provider) widenRole() error {
	role := p.role()
	if role == nil {
		return nil
	}
	properties := role.Get("Properties")
	policies := properties.Get("Policies")
	if !properties.Is(template.Map) || policies != nil && !policies.Is(template.List) {
		return p.in.Errorf(role, "the Policies of the role of %s must be a plain list, for ours to be added", p.logicalID)
	}
	ours := NamedPolicy(PolicyName, p.statements(template.Sub)...)
	others := slices.DeleteFunc(policies.List(), func(policy *template.Node) bool { return policy.Get("PolicyName").Str() == PolicyName })
	properties.Set("Policies", template.NewList(append(others, ours)...))
	return nil
}

// NamedPolicy returns an entry of a role's Policies.
func NamedPolicy(name string, statements ...*template.Node) *template.Node {
	document := template.NewMap().Set("Version", template.NewString("2012-10-17")).Set("Statement", template.NewList(statements...))
	return template.NewMap().Set("PolicyName", template.NewString(name)).Set("PolicyDocument", document)
}

// Allow returns a statement of a policy.
func Allow(actions []string, resource *template.Node) *template.Node {
	return template.NewMap().Set("Effect", template.NewString("Allow")).Set("Action", template.NewStrings(actions...)).Set("Resource", resource)
}

// statements allow no self-invocation: a role can't name the function that depends on it.
func (p *provider) statements(resource func(arn string) *template.Node) []*template.Node {
	// A consumer's region leaves CDK's policy in the very update that deletes its exports,
	// so ours covers every region.
	actions, path := append(slices.Clone(parameterActions), "ssm:PutParameter"), exports.CDKPath
	if p.handler == catalogue.ExportReader {
		actions, path = parameterActions, p.readerPath()
	}
	return []*template.Node{
		Allow(actions, resource("arn:${AWS::Partition}:ssm:*:${AWS::AccountId}:parameter"+path+"*")),
		Allow(stackActions, resource("arn:${AWS::Partition}:cloudformation:*:${AWS::AccountId}:stack/*")),
	}
}

var stackName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$`)

// readerPath is the consumer's own path if all of its imports are under that.
func (p *provider) readerPath() string {
	prefix := p.served[0].Get("Properties", catalogue.ReaderProps, "prefix").Str()
	path := exports.CDKPath + prefix + "/"
	for _, resource := range p.served {
		for name := range resource.Get("Properties", catalogue.ReaderProps, catalogue.Imports).All() {
			if !strings.HasPrefix(name, path) {
				return exports.CDKPath
			}
		}
	}
	if !stackName.MatchString(prefix) {
		return exports.CDKPath
	}
	return path
}

func (p *provider) describeForeignRole(label string) string {
	role := p.function.Get("Properties", "Role")
	name := assembly.LastText(role).Str()
	if name = name[strings.LastIndex(name, ":")+1:]; name == "" {
		name = string(role.JSON())
	}
	placeholders := strings.NewReplacer("${AWS::Partition}", "(PARTITION)", "${AWS::AccountId}", "(ACCOUNT)")
	policy := NamedPolicy(PolicyName, p.statements(func(arn string) *template.Node { return template.NewString(placeholders.Replace(arn)) })...)
	var text bytes.Buffer
	_ = json.Indent(&text, policy.Get("PolicyDocument").JSON(), "", "  ") // a node is always valid JSON
	return fmt.Sprintf("%s, for the %s of %s:\n%s", name, p.handler, label, &text)
}

func foreignRolesError(roles []string) error {
	if len(roles) == 0 {
		return nil
	}
	return errors.New("these roles are made outside the app, so cfnh can't widen them. Add the policy to each, then pass --roles-ready.\n\n" + strings.Join(roles, "\n\n"))
}
