package cdkcli

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
)

// Selection returns the stacks that the command names, without those that the CLI adds.
// It isn't sure of a pattern with parentheses or a range, which only the CLI's own matcher knows.
func (c Command) Selection(app *assembly.Assembly) (chosen map[*assembly.Stack]bool, sure bool) {
	if slices.ContainsFunc(c.Patterns, func(pattern string) bool {
		return strings.ContainsAny(pattern, "()|") || strings.Contains(pattern, "..")
	}) {
		return nil, false
	}
	chosen = map[*assembly.Stack]bool{}
	for _, s := range app.Stacks {
		inStage := path.Dir(s.Manifest.Name) != "."
		if c.All && !inStage || !c.All && selects(c.Patterns, s.Path) {
			chosen[s] = true
		}
	}
	return chosen, true
}

// selects is true if any plain pattern matches, or there is none, and no pattern with a "!" does.
func selects(patterns []string, stack string) bool {
	anyPlain, matched := false, false
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		matches, _ := doublestar.Match(pattern, stack)
		matches = matches || pattern == stack
		if negated && matches {
			return false
		}
		anyPlain, matched = anyPlain || !negated, matched || !negated && matches
	}
	return matched || !anyPlain
}

// Doomed returns the stacks that a destroy deletes: those that it names, and unless it is exclusive, all that need them.
func (c Command) Doomed(app *assembly.Assembly) (doomed map[*assembly.Stack]bool, sure bool) {
	doomed, sure = c.Selection(app)
	for count := 0; sure && !c.Exclusively && count < len(doomed); {
		count = len(doomed)
		for _, s := range app.Stacks {
			if slices.ContainsFunc(s.Needs, func(need *assembly.Stack) bool { return doomed[need] }) {
				doomed[s] = true
			}
		}
	}
	return doomed, sure
}

// ParametersOf returns those of the Parameters that a template of the app declares. The CLI drops the rest.
func (c Command) ParametersOf(app *assembly.Assembly) map[string]string {
	declared := map[string]string{}
	for key := range c.Parameters {
		stack, name, scoped := strings.Cut(key, ":")
		for _, s := range app.Stacks {
			if !scoped && s.Template.Root.Get("Parameters", key) != nil || scoped && s.Name == stack && s.Template.Root.Get("Parameters", name) != nil {
				declared[key] = c.Parameters[key]
			}
		}
	}
	return declared
}
