package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// checkUnseen says what an export that is held, and seems unchanged, was taken on trust with.
func (j *judge) checkUnseen(e *forecast.Export) {
	inUse := "are in use"
	if e.Computed {
		inUse = "may be in use"
	} else if len(e.Holders) == 0 {
		return
	}
	for _, unseen := range e.Unseen() {
		finding := report.Finding{
			Code: report.UnseenInput, Severity: report.Warning,
			Title:  fmt.Sprintf("exports of %s that %s depend on inputs which this check can't see", e.Producer, inUse),
			Effect: "If one has changed since the last deploy, the export may change or go with it.",
		}
		if unseen.Kind == compare.FlattenedText {
			finding.Code, finding.Severity = report.FlattenedText, report.Note
			finding.Title = fmt.Sprintf("exports of %s that %s depend on text outside ASCII", e.Producer, inUse)
			finding.Effect = `CloudFormation shows each such character as "?", so they are taken as unchanged.`
		}
		// Only an update of the stack looks a dynamic reference up again. The other inputs can cause one.
		if unseen.Kind != compare.DynamicReference || j.changing[e.Producer] {
			j.add(e.Producer, finding, e.String()+": "+describeUnseen(unseen))
		}
	}
}

func describeUnseen(unseen compare.Unseen) string {
	switch unseen.Kind {
	case compare.SSMParameter:
		return "the SSM-typed parameter " + unseen.Name + "; check live, with ssm:GetParameters, to have it looked up"
	case compare.AssumedParameter:
		return "the parameter " + unseen.Name + ", whose deployed value only a live check knows"
	case compare.LocalFiles:
		return "the files in " + unseen.Name + "; check the packaged template instead"
	case compare.Macro:
		return "the macro " + unseen.Name
	case compare.NestedTemplate:
		return "the template of the nested stack " + unseen.Name + ", which is not in the folder"
	case compare.FlattenedText:
		return fmt.Sprintf("%.60q", unseen.Name)
	default:
		return unseen.Name
	}
}

// checkWeakReference warns of consumers that read an output with Fn::GetStackOutput, and wouldn't follow it.
func (j *judge) checkWeakReference(e *forecast.Export) {
	for _, h := range e.Holders {
		redeployed := h.Next != nil && !j.skipped[h.Next] && h.Next.IsUpdated()
		finding := report.Finding{
			Code: report.WeakReference, Severity: report.Warning,
			Title:  fmt.Sprintf("%s %s outputs that %s reads through weak references", e.Producer, verb(e), h.Label),
			Effect: "Nothing stops the deploy, but that stack isn't redeployed, so it keeps a value that may name a deleted resource.",
			Fix:    "Update that stack right after this one. It is only updated if one of its resources changes, so give one a new tag, for example.",
		}
		if e.After == nil {
			finding.Effect = "Nothing stops the deploy, but that stack keeps the old value, and its next update fails while it reads them."
			finding.Fix = "Keep the outputs, or deploy that stack without the references."
		}
		if !redeployed || e.After == nil && h.Next.Imports(e.Link) {
			j.add(e.Producer, finding, e.String())
		}
	}
}

// checkReplacingExpressions warns where an import is spelt anew in a property that replaces its resource.
// CloudFormation plans the replacement from the text, before it knows that the value is the same.
func (j *judge) checkReplacingExpressions(t *model.Template) {
	if !j.changing[t.Stack] {
		return
	}
	for _, r := range j.RespeltImports(t) {
		j.add(t.Stack, report.Finding{
			Code: report.ReplacingExpression, Severity: report.Warning,
			Title:  fmt.Sprintf("in %s, resources may be replaced because an import is written another way", t.Stack),
			Effect: "CloudFormation plans a replacement when such a property's expression changes, even if its value turns out the same.",
			Fix:    "Look at the change set, and make sure that those resources can be replaced, before you execute it.",
		}, fmt.Sprintf("%s.%s (%s)", strings.TrimPrefix(t.Path+"/"+r.LogicalID, "/"), r.Property, r.Type()))
	}
}

// checkAdoption warns where CDK's own handler would take the place of ours.
func (j *judge) checkAdoption(t *model.Template) {
	old := t.Stack.Previous.At(t.Path)
	if old == nil {
		return
	}
	var lost []string
	for _, logicalID := range slices.Sorted(maps.Keys(t.Writers)) {
		if was := old.Writers[logicalID]; t.Writers[logicalID].Stock && was != nil && !was.Stock {
			lost = append(lost, logicalID)
		}
	}
	for _, r := range t.Readers {
		if was := old.Reader(r.LogicalID); r.Stock && was != nil && !was.Stock {
			lost = append(lost, r.LogicalID)
		}
	}
	if len(lost) > 0 {
		j.add(t.Stack, report.Finding{
			Code: report.AdoptionLost, Severity: report.Warning, Title: t.Stack.String() + " would go back to CDK's own handlers",
			Effect: "It is deployed with ours, and this assembly isn't adopted.",
			Fix:    `Run the app through "cfnh adopt", unless you mean to go back; then run "cfnh gc" first.`,
		}, lost...)
	}
}
