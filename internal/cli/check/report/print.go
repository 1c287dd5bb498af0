package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
)

// Text returns the report for people.
func (r *Report) Text(palette display.Palette) string {
	var out strings.Builder
	warnings, ignored := 0, 0
	for _, e := range r.Entries() {
		if e.Ignored {
			ignored++
			continue
		}
		if e.Severity == Warning {
			warnings++
		}
		e.print(&out, palette)
	}
	if len(r.Commands) > 0 {
		fmt.Fprintf(&out, "Deploy in this order:\n  %s\n\n", strings.Join(r.Commands, "\n  "))
	}
	counts := fmt.Sprintf("%d of %s would change", r.Changed, display.Count(r.Stacks, "stack"))
	if warnings > 0 && r.Severity() > Warning {
		counts += ", " + display.Count(warnings, "warning")
	}
	if ignored > 0 {
		counts += ", " + display.Count(ignored, "finding") + " ignored"
	}
	fmt.Fprintf(&out, "%s (%s).\n", r.verdict(palette, warnings, ignored), counts)
	return out.String()
}

func (e Entry) print(out *strings.Builder, palette display.Palette) {
	label := e.Severity.String() + ":"
	switch e.Severity {
	case Problem:
		label = palette.Paint(display.Red, label)
	case Unsure, Warning:
		label = palette.Paint(display.Yellow, label)
	}
	fmt.Fprintf(out, "%s %s [%s]\n", label, display.Text(e.Title), e.Code)
	if e.Nested != "" {
		fmt.Fprintln(out, "  In its nested stack", display.Text(e.Nested))
	}
	for _, subject := range e.Subjects {
		fmt.Fprintln(out, "   ", display.Text(subject))
	}
	if e.Effect != "" {
		fmt.Fprintln(out, " ", display.Text(e.Effect))
	}
	if e.Fix != "" {
		fmt.Fprintln(out, "  Fix:", display.Text(e.Fix))
	}
	fmt.Fprintln(out)
}

func (r *Report) verdict(palette display.Palette, warnings, ignored int) string {
	switch {
	case r.NoOrder:
		return palette.Paint(display.Red, "Not safe in any order; take the steps above")
	case r.Severity() == Problem:
		return palette.Paint(display.Red, "Not safe in the ordinary order")
	case r.Severity() == Unsure:
		return palette.Paint(display.Yellow, "Can't tell whether this is safe")
	case warnings > 0:
		return palette.Paint(display.Yellow, "No problem found, but "+display.Count(warnings, "warning"))
	case ignored > 0:
		return palette.Paint(display.Green, "Nothing else found")
	case r.PartlySeen:
		return palette.Paint(display.Green, "No problem found in what could be seen")
	default:
		return palette.Paint(display.Green, "Safe to deploy")
	}
}

// JSON writes the report for programs. Later releases may add members.
func (r *Report) JSON(w io.Writer) error {
	verdict := r.Severity().String()
	if r.Severity() == Note {
		verdict = "safe"
	}
	return display.JSON(w, struct {
		Verdict  string   `json:"verdict"`
		Stacks   int      `json:"stacks"`
		Changed  int      `json:"changed"`
		Findings []Entry  `json:"findings"`
		NoOrder  bool     `json:"noOrder"`
		Commands []string `json:"commands"`
	}{verdict, r.Stacks, r.Changed, r.Entries(), r.NoOrder, append([]string{}, r.Commands...)})
}
