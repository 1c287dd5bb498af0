package stackdriver

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/templatefile"
)

// revision is a template with its parameters, and what has been made of them.
type revision struct {
	// processed is the text after transforms, if there are any.
	text, processed string
	root            *template.Node
	// parameters are as given. resolved has the values that the SSM-typed ones stand for.
	parameters, resolved map[string]string
	needs                graph
	tags                 map[string]string
	// role is the one that CloudFormation works as, if it was given one.
	role string

	resources        map[string]*resource
	outputs, exports map[string]string
	imports          []string
	// reads has what each Fn::GetStackOutput gave, and known what some will give without being read.
	reads, known reads
	// isPreview means that it is evaluated for a change set, which reads no output.
	isPreview bool
	// planned is set during a refactor: it has, by stack name, what the stacks will be.
	planned map[string]*revision
}

// saysTheSameAs leaves out the sections of a template whose change alone is no update.
func (r *revision) saysTheSameAs(other *revision) bool {
	significant := func(root *template.Node) *template.Node { return without(without(root, "Metadata"), "Description") }
	return significant(r.root).Equal(significant(other.root)) && r.hasSameInputsAs(other)
}

func (r *revision) hasSameInputsAs(other *revision) bool {
	return maps.Equal(r.parameters, other.parameters) && maps.Equal(r.resolved, other.resolved) && maps.Equal(r.tags, other.tags)
}

func (d *Driver) parseRevision(in Deployment) (*revision, error) {
	root, err := templatefile.Parse(in.Name, in.Template)
	if err != nil {
		return nil, err
	}
	r := &revision{text: string(in.Template), root: root, tags: in.Tags, role: in.RoleARN, needs: graph{}, reads: reads{}, resources: map[string]*resource{}}
	if err := d.bindParameters(r, in); err != nil {
		return nil, err
	}
	if err := d.transform(r, in); err != nil {
		return nil, err
	}
	root = r.root
	if err := errors.Join(r.checkLimits(), d.checkWeakReferences(root)); err != nil {
		return nil, err
	}
	resources := root.Get("Resources")
	for logicalID, declared := range resources.All() {
		needs := declared.Get("DependsOn").Strings()
		if i := slices.IndexFunc(needs, func(need string) bool { return resources.Get(need) == nil }); i >= 0 {
			return nil, fmt.Errorf("%s depends on %s, which is not in the template", logicalID, needs[i])
		}
		for _, ref := range declared.Get("Properties").References() {
			if resources.Get(ref.Name) != nil {
				needs = append(needs, ref.Name)
			}
		}
		r.needs[logicalID] = needs
	}
	return r, r.needs.checkAcyclic()
}

func (s *stack) scope(in *revision) template.Scope {
	return template.Scope{
		Template: in.root,
		Lookup:   func(ref template.Reference) (*template.Node, error) { return s.lookup(in, ref) },
		External: func(function string, argument *template.Node) (*template.Node, error) {
			return s.external(in, function, argument)
		},
		Compute: s.compute,
	}
}

func (s *stack) lookup(in *revision, ref template.Reference) (*template.Node, error) {
	if ref.Name == "AWS::NotificationARNs" {
		return template.NewList(), nil
	}
	pseudo := map[string]string{
		"AWS::Region": s.region, "AWS::AccountId": s.cloud.AccountID(), "AWS::Partition": "aws",
		"AWS::URLSuffix": "amazonaws.com", "AWS::StackName": s.name, "AWS::StackId": s.id,
	}
	if value, ok := pseudo[ref.Name]; ok {
		return template.NewString(value), nil
	}
	if value := in.parameter(ref.Name); value != nil {
		return value, nil
	}
	r := s.resource(in, ref.Name)
	switch {
	case r == nil && in.processed != "" && in.root.Get("Resources", ref.Name) == nil:
		return nil, fmt.Errorf("unresolved reference to %s. If a transform generates it, the sandbox is the cause: it imitates only a part of SAM's", ref.Name)
	case r == nil:
		return nil, fmt.Errorf("unresolved reference to %s", ref.Name)
	}
	return s.attribute(r, ref.Attribute)
}

// external evaluates Fn::ImportValue and Fn::GetStackOutput.
func (s *stack) external(in *revision, function string, argument *template.Node) (*template.Node, error) {
	if function == getStackOutput {
		return s.weakValue(in, parseWeakReference(argument))
	}
	for _, other := range in.asPlanned(s.cloud.LiveStacks(s.region)) {
		if key, ok := other.Exports[argument.Str()]; ok {
			s.mu.Lock()
			in.imports = append(in.imports, argument.Str())
			s.mu.Unlock()
			return template.NewString(other.Outputs[key]), nil
		}
	}
	return nil, fmt.Errorf("%s: nothing found for %s", function, argument.JSON())
}

var dynamicReference = regexp.MustCompile(`\{\{resolve:ssm:([^}]+)\}\}`)

// resolveDynamic returns a copy of evaluated properties with {{resolve:ssm:…}} filled in.
func (s *stack) resolveDynamic(declared *template.Node) (*template.Node, error) {
	resolved := declared.Clone()
	var err error
	resolved.Walk(func(n *template.Node) {
		n.Text = dynamicReference.ReplaceAllStringFunc(n.Text, func(match string) string {
			name := dynamicReference.FindStringSubmatch(match)[1]
			value, found := s.cloud.Resolve(s.region, name)
			if !found {
				err = fmt.Errorf("parameters: [ssm:%s] cannot be found", name)
				return match
			}
			return value
		})
	})
	return resolved, err
}
