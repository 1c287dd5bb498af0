package stacks

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
)

// Description is all that DescribeStacks says about what a stack was deployed with, and what came of it.
type Description struct {
	Stack
	Name, Alias string
	// Parameters leaves out those that NoEcho hides. For an SSM-typed parameter it has the name, and Resolved the value.
	Parameters, Resolved map[string]string
	// Outputs has "?" for each character outside ASCII.
	Outputs map[string]string
}

// Lookup describes one stack. A stack that CloudFormation doesn't know gives the zero value.
func (c *Client) Lookup(ctx context.Context, ref Ref) (Description, error) {
	out, err := c.in(ref.Region).DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: new(cmp.Or(ref.ID, ref.Name))})
	switch {
	case awsclient.Is(err, "ValidationError") && strings.Contains(awsclient.Message(err), "does not exist"):
		return Description{}, nil
	case err != nil:
		return Description{}, explain(err, "DescribeStacks", ref)
	case len(out.Stacks) != 1 || out.Stacks[0].StackStatus == "":
		return Description{}, fmt.Errorf("reading stack %s: CloudFormation's answer has no status", ref)
	}
	return descriptionOf(out.Stacks[0]), nil
}

// List describes every stack of a region, nested ones included.
func (c *Client) List(ctx context.Context, region string) ([]Description, error) {
	var all []Description
	pages := cloudformation.NewDescribeStacksPaginator(c.in(region), &cloudformation.DescribeStacksInput{})
	for pages.HasMorePages() {
		out, err := pages.NextPage(ctx)
		if err != nil {
			return nil, awsclient.Explain(err, "listing the stacks in "+region, "allow cloudformation:DescribeStacks and cloudformation:ListStacks")
		}
		for _, s := range out.Stacks {
			all = append(all, descriptionOf(s))
		}
	}
	return all, nil
}

func descriptionOf(s types.Stack) Description {
	d := Description{
		Stack: Stack{
			ID: aws.ToString(s.StackId), Status: s.StackStatus, RootID: aws.ToString(s.RootId),
			Changed: aws.ToTime(cmp.Or(s.LastUpdatedTime, s.CreationTime)),
			Express: s.DeploymentConfig != nil && s.DeploymentConfig.Mode == types.DeploymentConfigModeExpress,
		},
		Name: aws.ToString(s.StackName), Alias: aws.ToString(s.AliasName),
		Parameters: map[string]string{}, Resolved: map[string]string{}, Outputs: map[string]string{},
	}
	const hidden = "****"
	for _, p := range s.Parameters {
		if value := aws.ToString(p.ParameterValue); value != hidden {
			d.Parameters[aws.ToString(p.ParameterKey)] = value
		}
		if value := p.ResolvedValue; value != nil && *value != hidden {
			d.Resolved[aws.ToString(p.ParameterKey)] = *value
		}
	}
	for _, output := range s.Outputs {
		d.Outputs[aws.ToString(output.OutputKey)] = aws.ToString(output.OutputValue)
	}
	return d
}

// OriginalTemplate returns the stack's template as it was submitted, before any transform.
func (c *Client) OriginalTemplate(ctx context.Context, ref Ref) ([]byte, error) {
	out, err := c.in(ref.Region).GetTemplate(ctx, &cloudformation.GetTemplateInput{
		StackName: new(cmp.Or(ref.ID, ref.Name)), TemplateStage: types.TemplateStageOriginal,
	})
	if err != nil {
		return nil, explain(err, "GetTemplate", ref)
	}
	return []byte(aws.ToString(out.TemplateBody)), nil
}

// Resource is one of a stack's resources.
type Resource struct {
	Type, PhysicalID string
	// Changed is when it was last created, updated or replaced.
	Changed time.Time
}

// Resources returns those of a stack's resources that exist, by logical id.
func (c *Client) Resources(ctx context.Context, stack Ref) (map[string]Resource, error) {
	all := map[string]Resource{}
	pages := cloudformation.NewListStackResourcesPaginator(c.in(stack.Region), &cloudformation.ListStackResourcesInput{StackName: new(cmp.Or(stack.ID, stack.Name))})
	for pages.HasMorePages() {
		out, err := pages.NextPage(ctx)
		if err != nil {
			return nil, explain(err, "ListStackResources", stack)
		}
		for _, r := range out.StackResourceSummaries {
			if r.ResourceStatus != types.ResourceStatusDeleteComplete && r.ResourceStatus != types.ResourceStatusDeleteSkipped {
				all[aws.ToString(r.LogicalResourceId)] = Resource{aws.ToString(r.ResourceType), aws.ToString(r.PhysicalResourceId), aws.ToTime(r.LastUpdatedTimestamp)}
			}
		}
	}
	return all, nil
}

// PhysicalID returns the id of one of a stack's resources, or "" if it hasn't been created.
func (c *Client) PhysicalID(ctx context.Context, stack Ref, logicalID string) (string, error) {
	out, err := c.in(stack.Region).DescribeStackResource(ctx, &cloudformation.DescribeStackResourceInput{
		StackName: new(cmp.Or(stack.ID, stack.Name)), LogicalResourceId: &logicalID,
	})
	switch {
	case awsclient.Is(err, "ValidationError") && strings.Contains(awsclient.Message(err), "does not exist"):
		return "", nil
	case err != nil:
		return "", explain(err, "DescribeStackResource", stack)
	case out.StackResourceDetail == nil:
		return "", fmt.Errorf("reading stack %s: CloudFormation's answer says nothing of %s", stack, logicalID)
	}
	return aws.ToString(out.StackResourceDetail.PhysicalResourceId), nil
}

// Exporters returns the stack behind each native export of a region, by the export's name.
func (c *Client) Exporters(ctx context.Context, region string) (map[string]Ref, error) {
	exporters := map[string]Ref{}
	pages := cloudformation.NewListExportsPaginator(c.in(region), &cloudformation.ListExportsInput{})
	for pages.HasMorePages() {
		out, err := pages.NextPage(ctx)
		if err != nil {
			return nil, awsclient.Explain(err, "listing the exports in "+region, "allow cloudformation:ListExports")
		}
		for _, export := range out.Exports {
			exporters[aws.ToString(export.Name)] = ParseID(aws.ToString(export.ExportingStackId))
		}
	}
	return exporters, nil
}

// Importers returns the stacks that read a native export with Fn::ImportValue.
func (c *Client) Importers(ctx context.Context, region, export string) ([]Ref, error) {
	var importers []Ref
	pages := cloudformation.NewListImportsPaginator(c.in(region), &cloudformation.ListImportsInput{ExportName: &export})
	for pages.HasMorePages() {
		out, err := pages.NextPage(ctx)
		message := awsclient.Message(err)
		if awsclient.Is(err, "ValidationError") && (strings.Contains(message, "not imported") || strings.Contains(message, "does not exist")) {
			break
		}
		if err != nil {
			return nil, awsclient.Explain(err, "listing the importers of "+export, "allow cloudformation:ListImports")
		}
		for _, name := range out.Imports {
			importers = append(importers, Ref{Name: name, Region: region})
		}
	}
	return importers, nil
}
