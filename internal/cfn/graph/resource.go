package graph

import (
	"maps"
	"path"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/sam"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// Resource is a resource of one version of a stack, as the macros that we know leave it.
type Resource struct {
	In        *model.Template
	LogicalID string
}

// Nesting returns the resource that nests a template in its parent.
func Nesting(t *model.Template) Resource { return Resource{t.Parent, path.Base(t.Path)} }

// All lists a template's resources, in the order of their logical ids.
func All(t *model.Template) (all []Resource) {
	for _, logicalID := range slices.Sorted(maps.Keys(t.Resources)) {
		all = append(all, Resource{t, logicalID})
	}
	return all
}

// AllIn lists the resources of a stack, which may be nil, and of those nested in it.
func AllIn(s *model.Stack) (all []Resource) {
	if s != nil {
		for _, t := range s.Templates {
			all = append(all, All(t)...)
		}
	}
	return all
}

// Node returns the resource's entry, or nil if the template, which may be nil, lacks it.
func (r Resource) Node() *template.Node {
	if r.In == nil {
		return nil
	}
	return r.In.Resources[r.LogicalID]
}

// Place identifies a resource in any version of its stack.
type Place struct {
	Stack           stacks.Ref
	Path, LogicalID string
}

// Place returns where the resource is.
func (r Resource) Place() Place { return Place{r.In.Stack.Ref, r.In.Path, r.LogicalID} }

// Type returns the resource's type.
func (r Resource) Type() string { return r.Node().Get("Type").Str() }

// Next returns the same place in the next version of the stack. Its Node is nil if the resource is removed.
func (r Resource) Next() Resource { return Resource{r.In.Stack.Next.At(r.In.Path), r.LogicalID} }

// Previous returns the same place in the deployed version of the stack. Its Node is nil if the resource is new.
func (r Resource) Previous() Resource {
	return Resource{r.In.Stack.Previous.At(r.In.Path), r.LogicalID}
}

// Inputs returns the resource's properties, less the function that serves a custom one.
func (r Resource) Inputs() *template.Node {
	inputs := template.NewMap()
	for key, value := range r.Node().Get("Properties").All() {
		if key != "ServiceToken" {
			inputs.Fields = append(inputs.Fields, template.Field{Key: key, Value: value})
		}
	}
	return inputs
}

// WaitsFor reports whether CloudFormation finishes another resource of the template before it starts on this one.
func (r Resource) WaitsFor(other Resource) bool {
	return slices.Contains(Prerequisites(maps.All(r.In.Resources), r.LogicalID), other.LogicalID)
}

// Generators returns the SAM resources that generate this one. There are none for a resource that is written out.
func (r Resource) Generators() (generators []Resource) {
	for _, logicalID := range r.Node().Get(sam.GeneratedBy).Strings() {
		generators = append(generators, Resource{r.In, logicalID})
	}
	return generators
}

// Contents returns the resources of a nested stack, at any depth, and nothing for any other resource.
func (r Resource) Contents() (contents []Resource) {
	if child := r.In.Nested[r.LogicalID]; child != nil {
		for _, inner := range All(child) {
			contents = append(append(contents, inner), inner.Contents()...)
		}
	}
	return contents
}

// HoldsData reports whether a new copy of the resource would start out empty.
func (r Resource) HoldsData() bool {
	if r.In.Nested[r.LogicalID] != nil {
		return slices.ContainsFunc(All(r.In.Nested[r.LogicalID]), Resource.HoldsData)
	}
	return schema.HoldsData(r.Type())
}

// Attachment is a resource that belongs to another, as a policy does to its role.
type Attachment struct {
	Resource
	Style schema.AttachmentStyle
	// Property names the other resource.
	Property string
}

// Attachments has a template's attachments, by what they name.
type Attachments struct {
	// ByLogicalID has those that refer to a resource, and ByPhysicalID those that spell its id out.
	ByLogicalID, ByPhysicalID map[string][]Attachment
}

// AttachmentsIn finds the attachments of a template.
func AttachmentsIn(t *model.Template) Attachments {
	found := Attachments{map[string][]Attachment{}, map[string][]Attachment{}}
	for _, r := range All(t) {
		described, _ := schema.AttachmentOf(r.Type())
		for _, property := range described.Through {
			a, value := Attachment{r, described.Style, property}, r.Node().Get("Properties", property)
			for _, ref := range value.References() {
				found.ByLogicalID[ref.Name] = append(found.ByLogicalID[ref.Name], a)
			}
			for _, text := range value.Strings() {
				if text != "" {
					found.ByPhysicalID[text] = append(found.ByPhysicalID[text], a)
				}
			}
		}
	}
	return found
}
