package check

import (
	"fmt"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
)

func (j *judge) checkRepeatedKeys(t *model.Template) {
	// A nested stack that keeps its deployed template has no file for the user to mend.
	if t.File.Name == "" {
		return
	}
	t.File.Root.Walk(func(node *template.Node) {
		for key, value := range node.All() {
			if value.RepeatedAt > 0 {
				j.add(t.Stack, report.Finding{
					Code: report.DuplicateKey, Severity: report.Warning, Title: fmt.Sprintf("a template of %s gives keys twice", t.Stack),
					Effect: "The last of each is taken to count.", Fix: "Remove the one that isn't meant.",
				}, fmt.Sprintf("%s:%d: %s", t.File.Location, value.RepeatedAt, key))
			}
		}
	})
}

// notePassedOver names the files that weren't checked, since one could be a template that was emptied by mistake.
func (j *judge) notePassedOver(reasons []string) {
	if len(reasons) > 0 {
		j.add(&model.Stack{Source: &assembly.Stack{}}, report.Finding{
			Code: report.FilePassedOver, Severity: report.Note, Title: "these files don't look like templates, and were passed over",
		}, reasons...)
	}
}
