package refs

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
)

// arrow leads from an owner to a holder, and stands for all references between them that are alike.
type arrow struct {
	from, to int
	// dotted arrows are for references that no longer work.
	dotted       bool
	prefix, noun string
}

type diagram struct {
	text   strings.Builder
	nodes  map[string]int
	arrows []arrow
	counts map[arrow]int
}

func (d *diagram) node(label string) int {
	if d.nodes[label] == 0 {
		d.nodes[label] = len(d.nodes) + 1
		fmt.Fprintf(&d.text, "  s%d[\"%s\"]\n", d.nodes[label], escapeLabel(label))
	}
	return d.nodes[label]
}

func (d *diagram) add(a arrow) {
	if d.counts[a] == 0 {
		d.arrows = append(d.arrows, a)
	}
	d.counts[a]++
}

func (d *diagram) addParameter(r Ref) {
	owner := "no known owner"
	if r.Retired() {
		owner = r.Retirement.Stack.String()
	}
	from := d.node(cmp.Or(r.ownerLabel(), owner))
	for _, h := range r.Holders {
		a := arrow{from: from, to: d.node(h.Name()), noun: "export"}
		if h.Stale {
			a.dotted, a.noun = true, "stale hold"
		} else if h.Behind {
			a.prefix = "behind on "
		}
		d.add(a)
	}
}

func (d *diagram) addOutput(o Output) {
	a := arrow{from: d.node(o.ownerLabel()), noun: "weak reference"}
	if o.Kind.Enforced {
		a.noun = "native export"
	} else if o.State == Missing {
		a.dotted, a.noun = true, "missing output"
	}
	for _, h := range o.Holders {
		a.to = d.node(label(h.Stack))
		d.add(a)
	}
}

// Mermaid writes a graph of stacks, with arrows from each owner to its holders.
func (l Listing) Mermaid(out io.Writer) error {
	d := diagram{nodes: map[string]int{}, counts: map[arrow]int{}}
	d.text.WriteString("flowchart LR\n")
	for _, r := range l.Parameters {
		d.addParameter(r)
	}
	for _, o := range l.Outputs {
		d.addOutput(o)
	}
	for _, a := range d.arrows {
		line := "-->"
		if a.dotted {
			line = "-.->"
		}
		fmt.Fprintf(&d.text, "  s%d %s|%s%s| s%d\n", a.from, line, a.prefix, display.Count(d.counts[a], a.noun), a.to)
	}
	_, err := io.WriteString(out, d.text.String())
	return err
}

var markup = regexp.MustCompile(`[^\pL\pN ()\[\]._/-]`)

// escapeLabel uses Mermaid's entity codes, since a label is otherwise read as HTML and Markdown.
func escapeLabel(label string) string {
	return markup.ReplaceAllStringFunc(label, func(char string) string { return fmt.Sprintf("#%d;", []rune(char)[0]) })
}
