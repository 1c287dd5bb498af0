package refs

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
)

func (r Ref) ownerLabel() string {
	switch {
	case r.Owner == nil:
		return ""
	case r.OwnerGone:
		return r.Owner.String() + " [gone]"
	default:
		return r.Owner.String()
	}
}

func (r Ref) holderLabel(h exports.Holder) string {
	label := h.Name()
	if h.Stale {
		label += " [stale]"
	} else if h.Doubt != nil {
		label += " [unconfirmed]"
	}
	if h.Behind && r.HistoryDenied != nil {
		label += " [perhaps behind]"
	} else if h.Behind {
		label += " [behind]"
	}
	return label
}

// Listing is all that was found.
type Listing struct {
	Parameters []Ref
	Outputs    []Output
}

// label adds the account of a stack that is in another.
func label(stack stacks.Ref) string {
	if stack.Account == "" {
		return stack.String()
	}
	return fmt.Sprintf("%s (%s %s)", stack.Name, stack.Region, stack.Account)
}

func (o Output) ownerLabel() string {
	if o.OwnerGone {
		return label(o.Owner) + " [gone]"
	}
	return label(o.Owner)
}

func (h Reader) label() string {
	if h.Doubt != "" {
		return label(h.Stack) + " [unconfirmed]"
	}
	return label(h.Stack)
}

// Table writes a line for each parameter and, in a table of their own, for each of the others.
func (l Listing) Table(out io.Writer, values bool) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(value string, cells ...string) {
		if values {
			cells = append(cells, value)
		}
		for i, cell := range cells {
			cells[i] = display.Text(cmp.Or(cell, "-"))
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) // Flush reports the error
	}
	if len(l.Parameters) > 0 || len(l.Outputs) == 0 {
		row("VALUE", "REGION", "NAME", "STATE", "OWNER", "HOLDERS")
	}
	for _, r := range l.Parameters {
		var holders []string
		for _, h := range r.Holders {
			holders = append(holders, r.holderLabel(h))
		}
		row(r.Value, r.Region, r.Name, string(r.State()), r.ownerLabel(), strings.Join(holders, ", "))
	}
	if len(l.Parameters) > 0 && len(l.Outputs) > 0 {
		_, _ = fmt.Fprintln(table) // an empty line also ends the columns
	}
	if len(l.Outputs) > 0 {
		row("VALUE", "REGION", "NAME", "KIND", "STATE", "OWNER", "HOLDERS")
	}
	for _, o := range l.Outputs {
		var holders []string
		for _, h := range o.Holders {
			holders = append(holders, h.label())
		}
		row(o.Value, o.Region, o.Name, o.Kind.Name, string(o.State), o.ownerLabel(), strings.Join(holders, ", "))
	}
	return table.Flush()
}

type exportJSON struct {
	Kind    string       `json:"kind"`
	Region  string       `json:"region"`
	Name    string       `json:"name"`
	State   State        `json:"state"`
	Value   string       `json:"value,omitempty"`
	Owner   *ownerJSON   `json:"owner"`
	Holders []holderJSON `json:"holders"`
}

type ownerJSON struct {
	Stack   string `json:"stack"`
	Region  string `json:"region"`
	Account string `json:"account,omitempty"`
	Gone    bool   `json:"gone"`
}

type holderJSON struct {
	Stack   string   `json:"stack,omitempty"`
	Region  string   `json:"region,omitempty"`
	Account string   `json:"account,omitempty"`
	Stale   bool     `json:"stale"`
	Behind  bool     `json:"behind"`
	Doubt   string   `json:"doubt,omitempty"`
	Tags    []string `json:"tags"`
}

// JSON writes an array with an object for each export.
func (l Listing) JSON(out io.Writer, values bool) error {
	list := []exportJSON{}
	for _, r := range l.Parameters {
		list = append(list, r.json())
	}
	for _, o := range l.Outputs {
		list = append(list, o.json())
	}
	if !values {
		for i := range list {
			list[i].Value = ""
		}
	}
	return display.JSON(out, list)
}

func (r Ref) json() exportJSON {
	e := exportJSON{Kind: model.Parameter.Name, Region: r.Region, Name: r.Name, State: r.State(), Value: r.Value, Holders: []holderJSON{}}
	if r.Owner != nil {
		e.Owner = &ownerJSON{Stack: r.Owner.Name, Region: r.Owner.Region, Gone: r.OwnerGone}
	}
	for _, h := range r.Holders {
		holder := holderJSON{Stack: h.Stack.Name, Region: h.Stack.Region, Stale: h.Stale, Behind: h.Behind, Tags: h.TagKeys}
		if h.Doubt != nil {
			holder.Doubt = h.Doubt.Error()
		} else if h.Behind && r.HistoryDenied != nil {
			holder.Doubt = r.HistoryDenied.Error()
		}
		e.Holders = append(e.Holders, holder)
	}
	return e
}

func (o Output) json() exportJSON {
	e := exportJSON{Kind: o.Kind.Name, Region: o.Region, Name: o.Name, State: o.State, Value: o.Value, Holders: []holderJSON{}}
	e.Owner = &ownerJSON{Stack: o.Owner.Name, Region: o.Owner.Region, Account: o.Owner.Account, Gone: o.OwnerGone}
	for _, h := range o.Holders {
		e.Holders = append(e.Holders, holderJSON{Stack: h.Stack.Name, Region: h.Stack.Region, Account: h.Stack.Account, Doubt: h.Doubt, Tags: []string{}})
	}
	return e
}
