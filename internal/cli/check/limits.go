package check

import (
	"cmp"
	"fmt"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/readers"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
)

const (
	mostReferences = readers.MaxDynamicReferences
	mostBytes      = readers.MaxAnswerBytes
	// nearPercent of a limit is worth a warning.
	nearPercent = 80
	// typicalValue stands for a value that only the deploy will tell, usually an ARN.
	typicalValue = 80
)

// fewerImports says how a template gets clear of the limits on its readers.
func fewerImports(t *model.Template) string {
	switch {
	case !t.Stack.FromCDK():
		return "Split the imports between several readers, and list them under attributes, which takes short names and no dynamic reference."
	case t.Readers[0].Stock:
		return `Synthesize with "cfnh adopt", which spreads the imports over as many readers as they need.`
	default:
		return `"cfnh adopt" adds readers as they are needed, and with --keep-used it knows the values' real sizes. Or make the largest a weak reference.`
	}
}

// overLimit returns a finding whose title says how a stack stands to a limit, such as "is near".
func overLimit(t *model.Template, severity report.Severity, stands, limit, subject string) finding {
	return finding{in: t, severity: severity, title: fmt.Sprintf("%s %s the limit of %s", t.Stack, stands, limit), fix: fewerImports(t), subjects: []string{subject}}
}

func isNear(amount, limit int) bool { return amount*100 >= limit*nearPercent }

func dynamicReferences(_ *deploy, t *model.Template) []finding {
	if len(t.Readers) == 0 {
		return nil
	}
	references := t.File.Root.CountDynamicReferences()
	limit := fmt.Sprintf("%d dynamic references in a template", mostReferences)
	subject := fmt.Sprintf("%s: %d dynamic references", t.File.Location, references)
	switch {
	case references > mostReferences:
		return []finding{overLimit(t, report.Problem, "is past", limit, subject)}
	case isNear(references, mostReferences):
		return []finding{overLimit(t, report.Warning, "is near", limit, subject)}
	default:
		return nil
	}
}

func readerSize(d *deploy, t *model.Template) (found []finding) {
	limit := fmt.Sprintf("%d bytes in a reader's answer", mostBytes)
	for _, r := range t.Readers {
		size, unknown := answerSize(d, t, r)
		// No value is empty, so each takes at least a byte.
		least, likely := size+unknown, size+unknown*typicalValue
		subject := fmt.Sprintf("%s: %d bytes", r.LogicalID, likely)
		if unknown > 0 {
			subject = fmt.Sprintf("%s: about %d bytes, at %d for each value not yet known", r.LogicalID, likely, typicalValue)
		}
		switch {
		case least > mostBytes:
			found = append(found, overLimit(t, report.Problem, "is past", limit, subject))
		case likely > mostBytes && d.changing[t.Stack]:
			found = append(found, overLimit(t, report.Unsure, "is probably past", limit, subject))
		case likely > mostBytes:
			// This deploy leaves the stack alone, so the estimate can't make it fail.
			found = append(found, overLimit(t, report.Warning, "may be past", limit, subject))
		case isNear(likely, mostBytes):
			found = append(found, overLimit(t, report.Warning, "is near", limit, subject))
		}
	}
	return found
}

// answerSize returns the bytes of a reader's answer without the values that aren't known yet, and how many of those there are.
func answerSize(d *deploy, t *model.Template, r *model.Reader) (size, unknown int) {
	data := template.NewMap()
	for key, l := range r.Attributes {
		value, known := importedValue(d, l)
		if !known {
			unknown++
		}
		data.Fields = append(data.Fields, template.Field{Key: key, Value: template.NewString(value)})
	}
	// A nested stack is named after its parent and its logical id.
	empty := readers.EmptyAnswerBytes(t.Stack.Ref.Name+t.Path, cmp.Or(t.Stack.Ref.Region, "us-east-1"), r.LogicalID)
	return empty + len(data.JSON()) - len("{}"), unknown
}

func importedValue(d *deploy, l model.Link) (value string, known bool) {
	for _, declared := range d.Comparison.After.At(l) {
		if value, known = declared.Template.Text(declared.Value); known {
			return value, true
		}
	}
	if found := d.parameters[l]; found != nil && found.Exists {
		return found.Value, true
	}
	return "", false
}
