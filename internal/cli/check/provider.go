package check

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/versions"
)

const (
	// functionNames is the provider stack's parameter that lists the functions which that may publish.
	functionNames       = "FunctionNames"
	longestFunctionName = 64
)

func functionNotAllowed(d *deploy, v version) []finding {
	t := v.template
	token, imported := t.ImportOf(t.Chosen(v.properties().Get("ServiceToken")))
	if !imported || !strings.HasSuffix(token.Name, versions.TokenSuffix) || !d.changing[t.Stack] {
		return nil
	}
	provider := d.providers[token]
	for _, declared := range d.Comparison.After.At(token) {
		provider = declared.Stack()
	}
	if provider == nil {
		return nil
	}
	allowed, known := provider.Root().Values[functionNames]
	name, exact := v.functionName()
	if !known || name == "" || slices.ContainsFunc(strings.Split(allowed, ","), func(pattern string) bool {
		matched, _ := path.Match(strings.TrimSpace(pattern), name) // the provider stack takes no malformed pattern
		return matched
	}) {
		return nil
	}
	return []finding{{
		in: t, severity: problemIf(exact), title: fmt.Sprintf("%s publishes functions that the provider stack %s doesn't allow", t.Stack, provider),
		subjects: []string{fmt.Sprintf("%s publishes %s", v.logicalID, name)},
		effect:   fmt.Sprintf("Its %s are %q, so the handler would be denied, and the stack would roll back.", functionNames, allowed),
		fix:      fmt.Sprintf("Add them to the provider stack's %s first. * is a wildcard.", functionNames),
	}}
}

// functionName returns the name of the version's function, or "" if only the deploy will tell.
// One that CloudFormation makes up gets a sample of its random end. That isn't exact if the rest may be cut short.
func (v version) functionName() (name string, exact bool) {
	t := v.template
	given := v.properties().GetFold("FunctionName")
	if v.function != "" {
		if given = t.Chosen(t.Resources[v.function].Get("Properties", "FunctionName")); given == nil {
			name = t.Stack.Ref.Name + strings.ReplaceAll(t.Path, "/", "-") + "-" + v.function + "-XXXXXXXXXXXX"
			return name, t.Parent == nil && len(name) <= longestFunctionName
		}
	}
	name, _ = t.Text(given)
	return name[strings.LastIndex(name, ":")+1:], true
}
