package graph

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// SpeltOut has the values that a stack gives as text. A resource that one of them names is a dependency which no reference shows.
type SpeltOut []string

// SpeltOutIn gathers them from a stack's properties, mappings, parameters and deployed outputs.
func SpeltOutIn(s *model.Stack) (texts SpeltOut) {
	for _, t := range s.Templates {
		for _, resource := range t.Resources {
			texts = append(texts, textsOf(resource.Get("Properties"))...)
		}
		texts = append(texts, textsOf(t.Root.Get("Mappings"))...)
		texts = slices.AppendSeq(texts, maps.Values(t.Values))
		texts = slices.AppendSeq(texts, maps.Values(t.Outputs))
	}
	for i, text := range texts {
		texts[i] = template.Flatten(text)
	}
	return texts
}

// Names reports whether any of them names a resource. Both sides are compared as GetTemplate would give them.
func (s SpeltOut) Names(physicalID string) bool {
	physicalID = template.Flatten(physicalID)
	return slices.ContainsFunc(s, func(text string) bool { return mentions(text, physicalID) })
}

// longestWord is the length up to which a physical id may be an everyday word, and not a generated one.
const longestWord = 16

// computed matches what Fn::Sub or [textsOf] leaves in place of an ARN's partition, region or account.
const computed = `\$\{[^}]+\}|\*`

// mentions reports whether a value names the resource with a physical id.
func mentions(text, physicalID string) bool {
	if queue := queueURL.FindStringSubmatch(physicalID); queue != nil {
		return containsWhole(text, physicalID) || mentionsARN(text, arn.ARN{Service: "sqs", Region: queue[1], AccountID: queue[2], Resource: queue[3]})
	}
	if address, err := arn.Parse(physicalID); err == nil {
		return mentionsARN(text, address)
	}
	if !containsWhole(text, physicalID) {
		return false
	}
	// A word counts only as a whole value, or within an address.
	return len(physicalID) > longestWord || isAddress.MatchString(text) ||
		slices.ContainsFunc(strings.Split(text, ","), func(value string) bool { return strings.TrimSpace(value) == physicalID })
}

var (
	queueURL  = regexp.MustCompile(`^https://sqs\.([\w-]+)\.[^/]+/(\d+)/(.+)$`)
	isAddress = regexp.MustCompile(`arn:|://|\.amazonaws\.`)
)

func mentionsARN(text string, address arn.ARN) bool {
	if !strings.Contains(text, address.Resource) {
		return false
	}
	part := func(value string) string { return ":(?:" + regexp.QuoteMeta(value) + "|" + computed + ")" }
	pattern := ":" + regexp.QuoteMeta(address.Service) + part(address.Region) + part(address.AccountID) + ":" + regexp.QuoteMeta(address.Resource)
	return regexp.MustCompile(pattern + `(?:$|[^\w-])`).MatchString(text)
}

// containsWhole doesn't find the name "api" in "old-api" or "api2".
func containsWhole(text, name string) bool {
	return strings.Contains(text, name) && regexp.MustCompile(`(?:^|[^\w-])`+regexp.QuoteMeta(name)+`(?:$|[^\w-])`).MatchString(text)
}

// textsOf returns the values that a part of a template spells out. The pieces of an Fn::Join
// come joined too, with a * for each that is computed, since CDK writes ARNs that way.
func textsOf(n *template.Node) (texts []string) {
	n.Walk(func(n *template.Node) {
		if n.Is(template.String) {
			texts = append(texts, n.Text)
		}
		if function, argument, _ := n.Intrinsic(); function == "Fn::Join" && len(argument.List()) == 2 {
			var pieces []string
			for _, piece := range argument.List()[1].List() {
				if piece.IsScalar() {
					pieces = append(pieces, piece.Text)
				} else {
					pieces = append(pieces, "*")
				}
			}
			texts = append(texts, strings.Join(pieces, argument.List()[0].Str()))
		}
	})
	return texts
}
