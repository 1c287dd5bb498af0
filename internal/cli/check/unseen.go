package check

import (
	"fmt"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// The rules in this file say what a check can't see, or can't trust.

func stackBusy(_ *deploy, s *model.Stack) []finding {
	if s.Previous == nil || s.Status.Gone() || s.Status.AtRest() {
		return nil
	}
	return []finding{{
		in: s.Root(), title: fmt.Sprintf("%s is %s, so its template may not match its resources", s, s.Status.Status),
		fix: "Wait for the operation to end, or finish its rollback, and check again.",
	}}
}

func stackNotFound(_ *deploy, s *model.Stack) []finding {
	if !s.Status.Gone() || !s.NamedByFile {
		return nil
	}
	return []finding{{
		in: s.Root(), title: "no stack is deployed under the name of this file", fix: "Give its stack as --stack FILE=NAME@REGION, also if it is new.",
		subjects: []string{fmt.Sprintf("%s: looked for %s", s.Source.Template.Location, s)},
	}}
}

func unreadablePart(d *deploy, s *model.Stack) []finding {
	switch {
	case s.Previous != nil && d.changing[s]:
		return ifAny(slices.Concat(s.Previous.BlindSpots, s.BlindSpots), finding{
			in: s.Root(), title: s.String() + " changes, and has parts that can't be read",
			fix: "Pass --parameter and --region for what the template leaves open, or compare those parts yourself.",
		})
	case s.Previous != nil && s.MayExportMore:
		return ifAny(s.BlindSpots, finding{
			in: s.Root(), severity: report.Note, title: s.String() + " has parts that can't be read",
			effect: "Its own text is the same, so they are taken as unchanged.",
		})
	default:
		return nil
	}
}

// computedName reports a change to an export whose holders can't be looked up.
func computedName(_ *deploy, e *forecast.Export) []finding {
	change := verb(e)
	if e.Fate == forecast.Unchanged && e.Presence.Difference != compare.Same {
		change = "may rename"
	} else if !e.Computed || !e.IsAtRisk() {
		return nil
	}
	return aboutExport(e, finding{
		title: fmt.Sprintf("%s %s an export whose name is computed", e.Producer, change),
		fix:   "Pass --parameter and --region for what the name depends on, or make sure that no stack imports it.",
	})
}

// takenOnTrust returns the unseen inputs of an export that seems unchanged and may be held, and the start of a title about them.
func takenOnTrust(e *forecast.Export) (inputs []compare.Unseen, title string) {
	switch {
	case e.Fate != forecast.Unchanged || e.Presence.Difference != compare.Same:
		return nil, ""
	case e.Computed:
		return e.Unseen(), fmt.Sprintf("exports of %s that may be in use depend on ", e.Producer)
	case len(e.Holders) > 0:
		return e.Unseen(), fmt.Sprintf("exports of %s that are in use depend on ", e.Producer)
	default:
		return nil, ""
	}
}

var unseenInputs = map[compare.UnseenKind]string{
	compare.SSMParameter:     "the SSM-typed parameter %s; check live, with ssm:GetParameters, to have it looked up",
	compare.AssumedParameter: "the parameter %s, whose deployed value only a live check knows",
	compare.DynamicReference: "%s",
	compare.LocalFiles:       "the files in %s, whose code can't be seen",
	compare.Macro:            "the macro %s",
	compare.NestedTemplate:   "the template of the nested stack %s, which is not in the folder",
}

func unseenInput(d *deploy, e *forecast.Export) (found []finding) {
	inputs, title := takenOnTrust(e)
	for _, input := range inputs {
		// Only an update of the stack looks a dynamic reference up again. The other inputs can cause one.
		if input.Kind == compare.FlattenedText || input.Kind == compare.DynamicReference && !d.changing[e.Producer] {
			continue
		}
		f := finding{
			in: e.After.Template, title: title + "inputs which this check can't see",
			subjects: []string{e.String() + ": " + fmt.Sprintf(unseenInputs[input.Kind], input.Name)},
			effect:   "If one has changed since the last deploy, the export may change or go with it.",
		}
		if input.Kind == compare.LocalFiles {
			f.fix = checkPackaged(e.Producer)
		}
		found = append(found, f)
	}
	return found
}

func flattenedText(_ *deploy, e *forecast.Export) (found []finding) {
	inputs, title := takenOnTrust(e)
	for _, input := range inputs {
		if input.Kind == compare.FlattenedText {
			found = append(found, finding{
				in: e.After.Template, title: title + "text outside ASCII", subjects: []string{fmt.Sprintf("%s: %.60q", e, input.Name)},
				effect: `CloudFormation shows each such character as "?", so they are taken as unchanged.`,
			})
		}
	}
	return found
}

func checkPackaged(s *model.Stack) string {
	words, _ := forecast.PackageCommand(s)
	return "Check the packaged template instead: " + display.Command(words...)
}

func unpackagedCode(d *deploy, s *model.Stack) []finding {
	if d.changing[s] {
		return nil
	}
	var files []string
	for _, t := range s.Templates {
		files = append(files, t.LocalFiles()...)
	}
	return ifAny(files, finding{
		in: s.Root(), title: s.String() + " isn't packaged, so its code can't be seen",
		effect: "All else is as deployed, so it isn't counted as a change.", fix: checkPackaged(s),
	})
}

func duplicateKey(_ *deploy, t *model.Template) []finding {
	// A nested stack that keeps its deployed template has no file for the user to mend.
	if t.File.Name == "" {
		return nil
	}
	var places []string
	t.File.Root.Walk(func(node *template.Node) {
		for key, value := range node.All() {
			if value.RepeatedAt > 0 {
				places = append(places, fmt.Sprintf("%s:%d: %s", t.File.Location, value.RepeatedAt, key))
			}
		}
	})
	return ifAny(places, finding{
		in: t, title: fmt.Sprintf("a template of %s gives keys twice", t.Stack),
		effect: "The last of each is taken to count.", fix: "Remove the one that isn't meant.",
	})
}

// filePassedOver names the files that weren't checked, since one could be a template that was emptied by mistake.
func filePassedOver(d *deploy) []finding {
	return ifAny(d.passedOver, finding{title: "these files don't look like templates, and were passed over"})
}
