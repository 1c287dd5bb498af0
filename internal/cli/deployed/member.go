package deployed

import (
	"context"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// member is one deployed stack, nested or not. What it is asked, it asks AWS once.
type member struct {
	stacks.Description
	client *stacks.Client
	// submitted is the original of a template that was read as macros left it.
	submitted *template.Node
	processed *template.Node

	resources map[string]stacks.Resource
	// unlisted is why the resources can't be listed. They are then asked for one by one.
	unlisted error
}

func (m *member) ref() stacks.Ref { return stacks.ParseID(m.ID) }

func (m *member) listResources(ctx context.Context) (map[string]stacks.Resource, error) {
	if m.resources == nil && m.unlisted == nil {
		m.resources, m.unlisted = m.client.Resources(ctx, m.ref())
	}
	if m.unlisted != nil {
		return nil, m.unlisted
	}
	return m.resources, nil
}

func (m *member) physicalID(ctx context.Context, logicalID string) (string, error) {
	all, err := m.listResources(ctx)
	if !awsclient.Denied(err) {
		return all[logicalID].PhysicalID, err
	}
	// A role may be allowed DescribeStackResource alone, which is enough, though slower.
	if known, asked := m.resources[logicalID]; asked {
		return known.PhysicalID, nil
	}
	id, err := m.client.PhysicalID(ctx, m.ref(), logicalID)
	if err != nil {
		return "", err
	}
	if m.resources == nil {
		m.resources = map[string]stacks.Resource{}
	}
	m.resources[logicalID] = stacks.Resource{PhysicalID: id}
	return id, nil
}

// Resources returns the resources of a deployed template, by logical id.
func (a *Account) Resources(ctx context.Context, t *model.Template) (map[string]stacks.Resource, error) {
	return a.members[t.Deployed.ID].listResources(ctx)
}

// PhysicalID returns the id of a resource in a deployed template, or "" if it hasn't been created.
func (a *Account) PhysicalID(ctx context.Context, t *model.Template, logicalID string) (string, error) {
	return a.members[t.Deployed.ID].physicalID(ctx, logicalID)
}

// Processed returns a deployed template as its macros really left it.
func (a *Account) Processed(ctx context.Context, t *model.Template) (*template.Node, error) {
	m := a.members[t.Deployed.ID]
	if m.processed == nil {
		file, err := readTemplate(ctx, m.ref(), m.client.Template)
		if err != nil {
			return nil, err
		}
		m.processed = file.Root
	}
	return m.processed, nil
}
