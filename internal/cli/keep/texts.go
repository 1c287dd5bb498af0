package keep

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
)

// lostText is a deployed text with a "?". GetTemplate gives that for each character outside ASCII, so it may be wrong.
type lostText struct {
	// subject is what has to be put back, and property the keys that lead to the text.
	subject, property, text string
}

// recoverTexts gives the texts and keys in a copy of something deployed their original forms, and returns those that have none.
func recoverTexts(copied *template.Node, subject string, originals []string) (lost []lostText) {
	original := func(text string, path []string) string {
		if !strings.Contains(text, "?") {
			return text
		}
		matches := slices.DeleteFunc(slices.Clone(originals), func(o string) bool { return template.Flatten(o) != template.Flatten(text) })
		if matches = slices.Compact(matches); len(matches) != 1 {
			lost = append(lost, lostText{subject, strings.Join(path, "."), text})
			return text
		}
		return matches[0]
	}
	var visit func(*template.Node, []string)
	visit = func(n *template.Node, path []string) {
		n.Text = original(n.Text, path)
		for _, item := range n.Items {
			visit(item, path)
		}
		for i, field := range n.Fields {
			n.Fields[i].Key = original(field.Key, path)
			visit(field.Value, append(path, field.Key))
		}
	}
	if copied != nil {
		visit(copied, nil)
	}
	return lost
}

func stopsForLostTexts(all []lostText) (stops Stops) {
	for _, lost := range all {
		stops = appendNew(stops, Stop{Reason: LostText, Text: fmt.Sprintf(
			`%s has to be put back, but CloudFormation returns %s with a "?", which may stand for a character outside ASCII.`+"\n"+
				`    Give that text as you wrote it, for one deploy and for any more that keep it. If each "?" is one, that is: %s`,
			lost.subject, cmp.Or(lost.property, "it"), display.Command("--original-text", lost.text))})
	}
	return stops
}
