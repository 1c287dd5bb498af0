package main

import (
	"cmp"
	"sync"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
)

// cdkStandIns take the place of CDK's own export writer and reader, without which an app that
// isn't adopted couldn't deploy its consumers. They leave the ids, parameters and tags that
// CDK's leave. They never refuse, since what CDK's refuse differs from release to release.
type cdkStandIns struct {
	cloud *awssim.Cloud
	// mu keeps two requests from editing one parameter at once.
	mu sync.Mutex
}

// answer returns the zero Answer for any other resource.
func (c *cdkStandIns) answer(req stackdriver.Request) stackdriver.Answer {
	c.mu.Lock()
	defer c.mu.Unlock()
	old, next := req.OldResourceProperties, req.ResourceProperties
	if req.RequestType == "Delete" {
		old, next = next, nil
	}
	var data map[string]string
	cloud := c.cloud.Account(awssim.AccountOf(req.StackID))
	switch req.ResourceType {
	case "Custom::CrossRegionExportWriter":
		writeAsCDK(cloud, old.Get("WriterProps"), next.Get("WriterProps"))
	case "Custom::CrossRegionExportReader":
		data = readAsCDK(cloud, old.Get("ReaderProps"), next.Get("ReaderProps"))
	default:
		return stackdriver.Answer{}
	}
	return stackdriver.Answer{PhysicalID: cmp.Or(req.PhysicalID, c.cloud.NewID()), Data: data}
}

func writeAsCDK(cloud *awssim.Cloud, old, next *template.Node) {
	for name := range old.Get("exports").All() {
		if next.Get("exports", name) == nil {
			cloud.DeleteParameter(old.Get("region").Str(), name)
		}
	}
	region := next.Get("region").Str()
	for name, value := range next.Get("exports").All() {
		switch p := cloud.Parameter(region, name); {
		case p == nil:
			cloud.SetParameter(awssim.Parameter{Region: region, Name: name, Values: []string{value.Str()}})
		case p.Value() != value.Str():
			p.Values = append(p.Values, value.Str())
			cloud.SetParameter(*p)
		}
	}
}

// readAsCDK returns the imports' values, which CloudFormation has resolved already.
func readAsCDK(cloud *awssim.Cloud, old, next *template.Node) map[string]string {
	editTags(cloud, old, func(tags map[string]string, key string) { delete(tags, key) })
	editTags(cloud, next, func(tags map[string]string, key string) { tags[key] = "true" })
	values := map[string]string{}
	for name, value := range next.Get("imports").All() {
		values[name] = value.Str()
	}
	return values
}

// editTags calls edit for each of a reader's imports, with the key by which CDK marks it as in use.
func editTags(cloud *awssim.Cloud, reader *template.Node, edit func(tags map[string]string, key string)) {
	for name := range reader.Get("imports").All() {
		if p := cloud.Parameter(reader.Get("region").Str(), name); p != nil {
			edit(p.Tags, "aws-cdk:strong-ref:"+reader.Get("prefix").Str())
			cloud.SetParameter(*p)
		}
	}
}
