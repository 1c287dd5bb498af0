package deployed

import (
	"cmp"
	"context"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
)

// Retained returns what a deployed stack has recorded as retained, followed by the copies that its rollbacks have left behind.
// What is gone is left out. Some may still be part of the stack, as [Account.IsLive] tells. If only its events can't be read, the record comes with the error.
func (a *Account) Retained(ctx context.Context, s *model.Stack) ([]kept.Retained, error) {
	record, err := s.Record()
	if err != nil {
		return nil, err
	}
	stranded, err := a.stranded(ctx, s)
	for _, r := range stranded {
		if !slices.ContainsFunc(record.Retained, r.Is) {
			record.Retained = append(record.Retained, r)
		}
	}
	left, stopped := a.withoutGone(ctx, s, record.Retained)
	return left, cmp.Or(stopped, err)
}

// IsLive reports whether a recorded resource is still part of the deployed stack.
func (a *Account) IsLive(ctx context.Context, s *model.Stack, r kept.Retained) (bool, error) {
	t := s.At(r.Path)
	if t == nil || t.Resources[r.LogicalID] == nil {
		return false, nil
	}
	current, err := a.PhysicalID(ctx, t, r.LogicalID)
	return current == string(r.PhysicalID), err
}

// Describe returns the record's entry for a deployed resource. Its PhysicalID is "" if it hasn't been created.
func (a *Account) Describe(ctx context.Context, r graph.Resource) (kept.Retained, error) {
	return describe(r, func(other graph.Resource) (string, error) { return a.PhysicalID(ctx, other.In, other.LogicalID) })
}

func describe(r graph.Resource, physicalID func(graph.Resource) (string, error)) (kept.Retained, error) {
	id, err := physicalID(r)
	if err != nil {
		return kept.Retained{}, err
	}
	entry := kept.Retained{Path: r.In.Path, LogicalID: r.LogicalID, Type: r.Type(), PhysicalID: kept.ID(id)}
	named := map[string]string{}
	for _, need := range graph.Named(r.In, r.Inputs()).Resources {
		needID, err := physicalID(need)
		if err != nil {
			return entry, err
		}
		if needID != "" {
			entry.Needs = append(entry.Needs, kept.ID(needID))
		}
		if need.In == r.In {
			named[need.LogicalID] = needID
		}
	}
	// A property that names a resource is taken for its physical id.
	property := func(name string) string {
		value := r.Node().Get("Properties", name)
		if refs := value.References(); len(refs) == 1 && named[refs[0].Name] != "" {
			return named[refs[0].Name]
		}
		text, _ := r.In.Text(value)
		return text
	}
	if attachment, is := schema.AttachmentOf(entry.Type); is {
		entry.AttachedTo = kept.ID(property(attachment.Through[0]))
	}
	// Cloud Control knows a resource by its properties as they were given.
	asGiven := func(name string) string {
		if read, _ := r.Node().Get("Properties", name).Attribute(); read.Attribute == "Arn" && named[read.Name] != "" {
			return cmp.Or(schema.ARN(r.In.TypeOf(read.Name), named[read.Name], r.In.Stack.Home), named[read.Name])
		}
		return property(name)
	}
	if identifier := schema.Identifier(entry.Type, id, r.In.Deployed.ID, asGiven); identifier != id {
		entry.Identifier = kept.ID(identifier)
	}
	return entry, nil
}
