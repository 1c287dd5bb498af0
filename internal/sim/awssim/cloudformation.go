package awssim

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Deployer serves the CloudFormation calls that start or prepare an operation.
type Deployer interface {
	Serves(action string) bool
	// Serve returns what the reply's XML holds. An error is a ValidationError, unless it is a [Refusal].
	Serve(ctx context.Context, account, region string, form url.Values) (any, error)
}

// Refusal is an error with a code of its own.
type Refusal struct{ Code, Message string }

func (r Refusal) Error() string { return r.Message }

// SetDeployer lets clients deploy.
func (c *Cloud) SetDeployer(deployer Deployer) {
	defer c.lock()()
	c.deployer = deployer
}

// flatten does to text what GetTemplate and DescribeStacks do.
func flatten(text string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return '?'
		}
		return r
	}, text)
}

func (c *Cloud) parseCloudFormation(r *request) operation {
	form := r.form()
	name := form.Get("StackName")
	resource := "*"
	if s := c.findStack(r.Region, name); s != nil {
		resource = s.ID
	} else if name != "" {
		resource = c.ARN("cloudformation", r.Region, "stack/"+name+"/*")
	}
	r.need("cloudformation:"+r.Action, resource)
	if r.Action == "DescribeStacks" && name == "" {
		r.need("cloudformation:ListStacks", "*") // as its API reference says
	}

	if deployer := c.deployer; deployer != nil && deployer.Serves(r.Action) {
		return operation{run: func() (reply, *apiError) { return c.passToDeployer(deployer, r, form) }}
	}
	return operation{quota: 10, bucket: "cloudformation " + r.Action, run: func() (reply, *apiError) { return c.readStacks(r, form) }}
}

// passToDeployer gives up the lock meanwhile, since a deployment calls back into the cloud.
func (c *Cloud) passToDeployer(deployer Deployer, r *request, form url.Values) (reply, *apiError) {
	c.mu.Unlock()
	defer c.mu.Lock()
	result, err := deployer.Serve(r.http.Context(), c.id, r.Region, form)
	if refusal, ok := errors.AsType[Refusal](err); ok {
		return badRequest(refusal.Code, "%s", refusal.Message)
	}
	if err != nil {
		return badRequest("ValidationError", "%v", err)
	}
	return xmlReply(r.Action, result)
}

func (c *Cloud) readStacks(r *request, form url.Values) (reply, *apiError) {
	name := form.Get("StackName")
	s := c.findStack(r.Region, name)
	if s != nil && r.stale && (r.Action == "DescribeStacks" || r.Action == "DescribeStackEvents") {
		s = s.previous
	}
	switch {
	case r.Action == "ListImports":
		return c.listImports(r.Region, form)
	case r.Action == "ListExports":
		return c.listExports(r.Region, form)
	case r.Action == "ListStacks":
		return c.listStacks(r.Region, form)
	case r.Action == "DescribeStacks" && name == "":
		return describeStacks(page(c.liveStacks(r.Region), form.Get("NextToken"), 100))
	case name == "":
		return c.unknownOperation(r).run()
	case s == nil:
		return badRequest("ValidationError", "Stack with id %s does not exist", name)
	}
	switch r.Action {
	case "DescribeStacks":
		return describeStacks([]Stack{*s}, nil)
	case "DescribeStackResource", "DescribeStackResources", "ListStackResources":
		return c.describeResources(s, form)
	case "GetTemplate":
		text := s.Template
		if form.Get("TemplateStage") != "Original" {
			text = cmp.Or(s.Processed, text)
		}
		return xmlReply(r.Action, struct {
			TemplateBody string
			Stages       []string `xml:"StagesAvailable>member"`
		}{flatten(text), []string{"Original", "Processed"}})
	case "DescribeStackEvents":
		return c.describeEvents(s, form.Get("NextToken"))
	default:
		return c.unknownOperation(r).run()
	}
}

// describeEvents pages from the newest. A token counts the older events, so that new ones don't shift it.
func (c *Cloud) describeEvents(s *Stack, token string) (reply, *apiError) {
	end := len(s.events)
	if older, err := strconv.Atoi(token); err == nil {
		end = min(max(older, 0), end)
	}
	for end > 0 && time.Since(s.events[end-1].Timestamp) < c.options.EventLag {
		end--
	}
	start := max(end-100, 0)
	events := slices.Clone(s.events[start:end])
	slices.Reverse(events)
	var next *string
	if start > 0 {
		next = new(strconv.Itoa(start))
	}
	return xmlReply("DescribeStackEvents", struct {
		Events    []stackEvent `xml:"StackEvents>member"`
		NextToken *string
	}{events, next})
}

func (c *Cloud) listImports(region string, form url.Values) (reply, *apiError) {
	var importers []string
	for _, s := range c.liveStacks(region) {
		if slices.Contains(s.Imports, form.Get("ExportName")) {
			importers = append(importers, s.Name)
		}
	}
	if len(importers) == 0 {
		return badRequest("ValidationError", "Export '%s' is not imported by any stack.", form.Get("ExportName"))
	}
	importers, next := page(importers, form.Get("NextToken"), 100)
	return xmlReply("ListImports", struct {
		Imports   []string `xml:"Imports>member"`
		NextToken *string
	}{importers, next})
}

func (c *Cloud) listExports(region string, form url.Values) (reply, *apiError) {
	type export struct {
		Name, Value string
		StackID     string `xml:"ExportingStackId"`
	}
	var all []export
	for _, s := range c.liveStacks(region) {
		for _, name := range slices.Sorted(maps.Keys(s.Exports)) {
			all = append(all, export{name, flatten(s.Outputs[s.Exports[name]]), s.ID})
		}
	}
	all, next := page(all, form.Get("NextToken"), 100)
	return xmlReply("ListExports", struct {
		Exports   []export `xml:"Exports>member"`
		NextToken *string
	}{all, next})
}
