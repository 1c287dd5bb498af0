package versionpublisher

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/versions"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/lifecycle"
)

// pruningOwner is the owner in the stamp of a version that the resource may prune.
func pruningOwner(req *request) string { return stacks.Token(req.StackID, req.LogicalID) }

// newOwner returns the owner for a new version's stamp. A retained version gets one that no
// resource prunes, so that it stays after the policy has left the template.
func (p *publisher) newOwner(ctx context.Context, req *request) string {
	ctx, cancel := lifecycle.WithSpareTime(ctx)
	defer cancel()
	_, retained, err := p.readTemplate(ctx, req)
	if awsclient.Is(err, "ValidationError") && strings.Contains(awsclient.Message(err), "does not exist") {
		return pruningOwner(req) // a request that no stack sent, as under "sam local invoke", has no policy
	}
	if err != nil {
		req.Log.Warn("the new version will never be pruned, since it may be retained", zap.String("cause", awsclient.Brief(err)))
	}
	if err != nil || retained {
		return stacks.Token(req.StackID, req.LogicalID, "retained")
	}
	return pruningOwner(req)
}

// readTemplate returns the stack's template, and whether that retains the resource. No request says so.
func (p *publisher) readTemplate(ctx context.Context, req *request) (text string, retained bool, err error) {
	stack := stacks.ParseID(req.StackID)
	processed, err := p.stacks.Template(ctx, stack)
	if err != nil {
		return "", false, err
	}
	root, notJSON := template.ParseJSON(processed)
	if notJSON != nil {
		return string(processed), keeps(anyPolicy, yamlEntry(string(processed), req.LogicalID)), nil
	}
	resource := root.Get("Resources", req.LogicalID)
	if !versions.HasGeneratedRetain(resource) {
		return string(processed), keeps(anyPolicy, string(resource.JSON())), nil
	}
	// Only the template as it was written tells SAM's default from a wish of its author's.
	original, err := p.stacks.OriginalTemplate(ctx, stack)
	return string(processed), keeps(samPolicy, string(original)), err
}

var (
	anyPolicy = regexp.MustCompile(`\b(?:DeletionPolicy|UpdateReplacePolicy)["']?\s*:\s*["']?(\w*)`)
	samPolicy = regexp.MustCompile(`\bVersionDeletionPolicy["']?\s*:\s*["']?(\w*)`)
	yamlAlias = regexp.MustCompile(`(?m)<<\s*:|\A[^:]*:\s*\*`)
)

// keeps reports whether text gives such a policy anything but Delete. A computed one may come to Retain.
func keeps(policy *regexp.Regexp, text string) bool {
	return slices.ContainsFunc(policy.FindAllStringSubmatch(text, -1), func(match []string) bool { return match[1] != "Delete" })
}

// yamlEntry returns the lines of every entry with that key. If they aren't laid out by
// indentation, or take keys from elsewhere, it returns the whole text.
func yamlEntry(text, key string) string {
	start := regexp.MustCompile(`^ +["']?` + regexp.QuoteMeta(key) + `["']?\s*:`)
	var entry strings.Builder
	keyIndent := -1
	for line := range strings.Lines(text) {
		content := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " "))
		switch {
		case content == "" || strings.HasPrefix(content, "#"):
		case keyIndent >= 0 && indent > keyIndent:
			entry.WriteString(line)
		case start.MatchString(line):
			keyIndent = indent
			entry.WriteString(line)
		default:
			keyIndent = -1
		}
	}
	if !strings.Contains(entry.String(), "ServiceToken") || yamlAlias.MatchString(entry.String()) {
		return text
	}
	return entry.String()
}
