package check

import (
	"encoding/json"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/fargateprofile"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/versionpublisher"
	"github.com/cfnhandlers/cfnhandlers/pkg/cfnresponse"
)

// validators has, by the name of each handler, the decoding and validation that it runs on a request.
var validators = map[string]func(json.RawMessage) error{
	catalogue.ExportWriter:     validate[exports.WriterProperties],
	catalogue.ExportReader:     validate[exports.ReaderProperties],
	catalogue.FargateProfile:   validate[fargateprofile.Properties],
	catalogue.VersionPublisher: validate[versionpublisher.Properties],
}

func validate[P any](properties json.RawMessage) error {
	_, err := cfnresponse.DecodeProperties[P](properties)
	return err
}

// checkProperties has each handler validate the resources that it serves.
func (j *judge) checkProperties(t *model.Template) {
	for logicalID, resource := range t.Root.Get("Resources").All() {
		handler, properties := t.HandlerOf(logicalID), resource.Get("Properties")
		if writer := t.Writers[logicalID]; writer != nil && writer.Stock {
			handler, properties = catalogue.ExportWriter, boundForParameterStore(t, properties)
		}
		if handler == "" {
			continue
		}
		sent, foreseeable := t.AsSent(properties)
		if !foreseeable {
			continue
		}
		err := validators[handler](sent.JSON())
		if err == nil {
			continue
		}
		finding := report.Finding{Code: report.InvalidProperties, Title: t.Stack.String() + " has resources whose properties would be refused"}
		if t.Stack.FromCDK() && exports.GeneratedByCDK(logicalID) {
			finding.Fix = `Change the value that the app passes between the stacks. If it is a list, synthesize with "cfnh adopt", which carries lists across regions.`
		}
		for problem := range strings.SplitSeq(strings.TrimPrefix(err.Error(), "invalid properties: "), "\n") {
			j.refuse(t.Stack, finding, t.File.Errorf(resource, "%s: %s", logicalID, problem).Error())
		}
	}
}

// boundForParameterStore returns the part of a stock writer's properties that our rules apply to as well,
// since they are Parameter Store's own. Whatever else CDK passes is between CDK and its handler.
func boundForParameterStore(t *model.Template, properties *template.Node) *template.Node {
	given, kept := t.Chosen(properties.GetFold("WriterProps")), template.NewMap().Set("exports", template.NewMap())
	for _, key := range []string{"region", "exports"} {
		if value := given.GetFold(key); value != nil {
			kept.Set(key, value)
		}
	}
	return template.NewMap().Set("WriterProps", kept)
}
