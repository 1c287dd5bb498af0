package gc

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
)

func (c Cleanup) String() string { return fmt.Sprintf("%s %s: %s", c.verb(), c.Key, c.why()) }

func (c Cleanup) verb() string {
	if c.Action == Release {
		return "release"
	}
	return "delete"
}

func (c Cleanup) why() string {
	switch c.Action {
	case DeleteOrphan:
		return "its owner's stack is gone, and no stack holds it"
	case DeleteRetired:
		return "retired, and no stack holds it"
	default:
		var names []string
		for _, h := range c.Stale {
			names = append(names, h.Stack.String())
		}
		return "no longer imported by " + strings.Join(names, " or ")
	}
}

func (r Resource) origin() string {
	return fmt.Sprintf("%s%s/%s in %s", r.Stack.Name, r.Path, r.LogicalID, r.Stack.Region)
}

func (r Resource) String() string {
	name := fmt.Sprintf("%s (%s, retained from %s)", r.PhysicalID, r.Type, r.origin())
	switch r.Fate {
	case Delete, Deleted:
		return "delete " + name + ": no stack uses it"
	case HoldsData:
		return fmt.Sprintf("keep %s: %s; to delete it, pass %s", name, r.Why, display.Command("--delete-data", string(r.PhysicalID)))
	case ByHand:
		if r.Command == nil {
			return fmt.Sprintf("leave %s: %s; delete it in its own service, if you haven't yet", name, r.Why)
		}
		return fmt.Sprintf("leave %s: %s; if you haven't yet, run: %s", name, r.Why, display.Command(r.Command...))
	case NotYet:
		return fmt.Sprintf("not yet %s: %s; run gc again later", name, r.Why)
	case Denied, Failed:
		return fmt.Sprintf("couldn't delete %s: %s", name, r.Why)
	default:
		return fmt.Sprintf("keep %s: %s", name, r.Why)
	}
}

func (s Straggler) String() string {
	updated := "can't be read"
	if !s.Updated.IsZero() {
		updated = "was last updated on " + s.Updated.UTC().Format(time.DateOnly)
	}
	return fmt.Sprintf("stack %s %s, and %s keeps %s for it; deploy it, or delete it if it has left the app",
		s.Stack, updated, s.Producer, strings.Join(s.Exports, ", "))
}

// Preview is the text of a plan that isn't carried out.
func (p Plan) Preview() (lines []string) {
	for _, cleanup := range p.Cleanups {
		lines = append(lines, "would "+cleanup.String())
	}
	for _, r := range p.Resources {
		if r.Fate == Delete {
			lines = append(lines, "would "+r.String())
		}
	}
	var work []string
	if len(p.Cleanups) > 0 {
		work = append(work, "tidy "+display.Count(len(p.Cleanups), "export"))
	}
	if p.Count(Delete) > 0 {
		work = append(work, "delete "+display.Count(p.Count(Delete), "resource"))
	}
	lines = append(lines, p.Left()...)
	if work == nil {
		return append(lines, p.nothing())
	}
	return append(lines, "Nothing was changed; pass --yes to "+strings.Join(work, " and ")+".")
}

// Left has a line for each resource that stays, and for each consumer that keeps something alive.
func (p Plan) Left() (lines []string) {
	for _, r := range p.Resources {
		if r.Fate != Delete && r.Fate != Deleted {
			lines = append(lines, r.String())
		}
	}
	for _, s := range p.Stragglers {
		lines = append(lines, s.String())
	}
	return lines
}

// Summary is the last line about a plan that has been carried out.
func (p Plan) Summary() string {
	var sentences []string
	tidied := len(slices.DeleteFunc(slices.Clone(p.Cleanups), func(c Cleanup) bool { return !c.Done }))
	if tidied < len(p.Cleanups) {
		sentences = append(sentences, fmt.Sprintf("Tidied %s, and left %d that changed meanwhile.", display.Count(tidied, "export"), len(p.Cleanups)-tidied))
	} else if tidied > 0 {
		sentences = append(sentences, fmt.Sprintf("Tidied %s.", display.Count(tidied, "export")))
	}
	if deleted := p.Count(Deleted); deleted < len(p.Resources) {
		sentences = append(sentences, fmt.Sprintf("Deleted %s, and left %d.", display.Count(deleted, "resource"), len(p.Resources)-deleted))
	} else if deleted > 0 {
		sentences = append(sentences, fmt.Sprintf("Deleted %s.", display.Count(deleted, "resource")))
	}
	if sentences == nil {
		return p.nothing()
	}
	return strings.Join(sentences, " ")
}

func (p Plan) nothing() string {
	if len(p.Unread) > 0 {
		return "Nothing to collect in what could be read."
	}
	return "Nothing to collect."
}

// resourceActions are those that the work in Parameter Store does without.
const resourceActions = "ListStacks, ListStackResources, ListImports, DescribeStackEvents, GetResource, DeleteResource and GetResourceRequestStatus"

// Remarks are for standard error: what couldn't be read, and each name in the options that matches nothing.
// Such a name is no error, so that an interrupted command can be run again as it was.
func (p Plan) Remarks() (remarks []string) {
	for _, err := range p.Unread {
		remarks = append(remarks, err.Error())
	}
	if slices.ContainsFunc(p.Unread, awsclient.Denied) {
		remarks = append(remarks, "to collect retained resources, gc needs cloudformation: "+resourceActions)
	}
	for _, id := range p.Options.DeleteData {
		if !slices.ContainsFunc(p.Resources, func(r Resource) bool { return r.isNamed(id) }) {
			remarks = append(remarks, "--delete-data: no retained resource has the physical id "+display.Text(id))
		}
	}
	return remarks
}
