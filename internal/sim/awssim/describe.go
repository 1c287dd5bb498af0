package awssim

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
)

// stackSummary is a stack as ListStacks gives it.
type stackSummary struct {
	ID                     string `xml:"StackId"`
	ParentID               string `xml:"ParentId,omitempty"`
	RootID                 string `xml:"RootId,omitempty"`
	StackName, StackStatus string
	CreationTime           time.Time
	LastUpdatedTime        *time.Time
}

func (s Stack) summary() stackSummary {
	summary := stackSummary{ID: s.ID, ParentID: s.ParentID, RootID: s.RootID, StackName: s.Name, StackStatus: s.Status, CreationTime: s.created.UTC()}
	if !s.updated.IsZero() {
		summary.LastUpdatedTime = new(s.updated.UTC())
	}
	return summary
}

// listStacks includes deleted stacks, unless the filter leaves them out.
func (c *Cloud) listStacks(region string, form url.Values) (reply, *apiError) {
	var wanted []string
	for key := range form {
		if strings.HasPrefix(key, "StackStatusFilter.member.") {
			wanted = append(wanted, form.Get(key))
		}
	}
	var all []stackSummary
	for _, s := range slices.Backward(c.stacks) {
		if s.Region == region && (wanted == nil || slices.Contains(wanted, s.Status)) {
			all = append(all, s.summary())
		}
	}
	all, next := page(all, form.Get("NextToken"), 100)
	return xmlReply("ListStacks", struct {
		Stacks    []stackSummary `xml:"StackSummaries>member"`
		NextToken *string
	}{all, next})
}

// DeploymentConfig is how a stack or a change set shows its mode.
type DeploymentConfig struct {
	Mode            string
	DisableRollback bool
}

// ConfigOf returns the DeploymentConfig of a deployment.
func ConfigOf(express, disableRollback bool) DeploymentConfig {
	if express {
		return DeploymentConfig{"EXPRESS", disableRollback}
	}
	return DeploymentConfig{"STANDARD", disableRollback}
}

type describedParameter struct {
	ParameterKey, ParameterValue string
	ResolvedValue                string `xml:",omitempty"`
}

type describedOutput struct {
	OutputKey, OutputValue string
	ExportName             string `xml:",omitempty"`
}

type describedStack struct {
	stackSummary
	AliasName                                    string `xml:",omitempty"`
	DisableRollback, EnableTerminationProtection bool
	DeploymentConfig                             DeploymentConfig
	Parameters                                   []describedParameter `xml:"Parameters>member"`
	Outputs                                      []describedOutput    `xml:"Outputs>member"`
	// Tags is there even when it is empty, and the SAM CLI relies on that.
	Tags struct {
		Members []ssmTag `xml:"member"`
	}
}

func (s Stack) described() describedStack {
	d := describedStack{
		stackSummary: s.summary(), AliasName: s.Alias, DisableRollback: s.DisableRollback,
		EnableTerminationProtection: s.TerminationProtection, DeploymentConfig: ConfigOf(s.Express, s.DisableRollback),
	}
	for _, key := range slices.Sorted(maps.Keys(s.Parameters)) {
		d.Parameters = append(d.Parameters, describedParameter{key, s.Parameters[key], s.Resolved[key]})
	}
	for _, key := range slices.Sorted(maps.Keys(s.Tags)) {
		d.Tags.Members = append(d.Tags.Members, ssmTag{key, s.Tags[key]})
	}
	exportNames := map[string]string{}
	for name, key := range s.Exports {
		exportNames[key] = name
	}
	for _, key := range slices.Sorted(maps.Keys(s.Outputs)) {
		d.Outputs = append(d.Outputs, describedOutput{key, flatten(s.Outputs[key]), exportNames[key]})
	}
	return d
}

func describeStacks(stacks []Stack, next *string) (reply, *apiError) {
	var members []describedStack
	for _, s := range stacks {
		members = append(members, s.described())
	}
	return xmlReply("DescribeStacks", struct {
		Stacks    []describedStack `xml:"Stacks>member"`
		NextToken *string
	}{members, next})
}

// describedResource serves three calls, of which DescribeStackResources has its own name for the time.
type describedResource struct {
	StackResource
	StackID                         string `xml:"StackId,omitempty"`
	StackName                       string `xml:",omitempty"`
	Timestamp, LastUpdatedTimestamp *time.Time
	MetadataJSON                    string `xml:"Metadata,omitempty"`
}

func (s *Stack) describeResource(action string, r StackResource) describedResource {
	updated := new(cmp.Or(r.Updated, s.created).UTC())
	switch action {
	case "ListStackResources":
		return describedResource{StackResource: r, LastUpdatedTimestamp: updated}
	case "DescribeStackResources":
		return describedResource{StackResource: r, StackID: s.ID, StackName: s.Name, Timestamp: updated}
	default:
		return describedResource{StackResource: r, StackID: s.ID, StackName: s.Name, LastUpdatedTimestamp: updated, MetadataJSON: r.Metadata}
	}
}

func (c *Cloud) describeResources(s *Stack, form url.Values) (reply, *apiError) {
	known := map[string]StackResource{}
	for _, child := range c.liveStacks(s.Region) {
		if child.ParentID == s.ID {
			known[child.LogicalID] = StackResource{PhysicalID: child.ID, LogicalID: child.LogicalID, Type: stackType, Status: child.Status}
		}
	}
	maps.Copy(known, s.Resources)
	var found []describedResource
	action, wanted := form.Get("Action"), form.Get("LogicalResourceId")
	for _, logicalID := range slices.Sorted(maps.Keys(known)) {
		if wanted == "" || wanted == logicalID {
			found = append(found, s.describeResource(action, known[logicalID]))
		}
	}
	switch {
	case action == "ListStackResources":
		found, next := page(found, form.Get("NextToken"), 100)
		return xmlReply(action, struct {
			Resources []describedResource `xml:"StackResourceSummaries>member"`
			NextToken *string
		}{found, next})
	case action == "DescribeStackResources":
		return xmlReply(action, struct {
			Resources []describedResource `xml:"StackResources>member"`
		}{found[:min(len(found), 100)]})
	case len(found) == 1:
		return xmlReply(action, struct{ StackResourceDetail describedResource }{found[0]})
	default:
		return badRequest("ValidationError", "Resource %s does not exist for stack %s", wanted, s.Name)
	}
}
