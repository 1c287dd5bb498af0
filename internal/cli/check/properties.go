package check

import (
	"reflect"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/fargateprofile"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/versionpublisher"
	"github.com/cfnhandlers/cfnhandlers/pkg/cfnresponse"
)

// validators has, by the name of each handler, the decoding and validation that it runs on a request.
var validators = map[string]func(*model.Template, *template.Node) error{
	catalogue.ExportWriter:     validate[exports.WriterProperties],
	catalogue.ExportReader:     validate[exports.ReaderProperties],
	catalogue.FargateProfile:   validate[fargateprofile.Properties],
	catalogue.VersionPublisher: validate[versionpublisher.Properties],
}

func validate[P any](t *model.Template, properties *template.Node) (err error) {
	if sent, foreseeable := t.AsSent(properties, reflect.TypeFor[P]()); foreseeable {
		_, err = cfnresponse.DecodeProperties[P](sent.JSON())
	}
	return err
}

// invalidProperties has each handler validate the resources that it serves.
func invalidProperties(_ *deploy, t *model.Template) (found []finding) {
	for logicalID, resource := range t.Root.Get("Resources").All() {
		handler, properties := t.HandlerOf(logicalID), resource.Get("Properties")
		if writer := t.Writers[logicalID]; writer != nil && writer.Stock {
			handler, properties = catalogue.ExportWriter, boundForParameterStore(t, properties)
		}
		if handler == "" {
			continue
		}
		err := validators[handler](t, properties)
		if err == nil {
			continue
		}
		f := finding{in: t, title: t.Stack.String() + " has resources whose properties would be refused"}
		if t.Stack.FromCDK() && exports.GeneratedByCDK(logicalID) {
			f.fix = `Change the value that the app passes between the stacks. If it is a list, synthesize with "cfnh adopt", which carries lists across regions.`
		}
		for problem := range strings.SplitSeq(strings.TrimPrefix(err.Error(), "invalid properties: "), "\n") {
			f.subjects = append(f.subjects, t.File.Errorf(resource, "%s: %s", logicalID, problem).Error())
		}
		found = append(found, f)
	}
	return found
}

// boundForParameterStore returns the part of a stock writer's properties that our rules apply to as well,
// since they are Parameter Store's own. Whatever else CDK passes is between CDK and its handler.
func boundForParameterStore(t *model.Template, properties *template.Node) *template.Node {
	given, kept := t.Chosen(properties.GetFold(catalogue.WriterProps)), template.NewMap().Set(catalogue.Exports, template.NewMap())
	for _, key := range []string{catalogue.Region, catalogue.Exports} {
		if value := given.GetFold(key); value != nil {
			kept.Set(key, value)
		}
	}
	return template.NewMap().Set(catalogue.WriterProps, kept)
}

// adoptionLost warns where CDK's own handler would take the place of ours.
func adoptionLost(_ *deploy, t *model.Template) []finding {
	old := t.Stack.Previous.At(t.Path)
	if old == nil {
		return nil
	}
	var lost []string
	for logicalID, w := range t.Writers {
		if was := old.Writers[logicalID]; w.Stock && was != nil && !was.Stock {
			lost = append(lost, logicalID)
		}
	}
	for _, r := range t.Readers {
		if was := old.Reader(r.LogicalID); r.Stock && was != nil && !was.Stock {
			lost = append(lost, r.LogicalID)
		}
	}
	return ifAny(lost, finding{
		in: t, title: t.Stack.String() + " would go back to CDK's own handlers",
		effect: "It is deployed with ours, and this assembly isn't adopted.",
		fix:    `Run the app through "cfnh adopt", unless you mean to go back; then run "cfnh gc" first.`,
	})
}
