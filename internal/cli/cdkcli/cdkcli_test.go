package cdkcli_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/cdkcli"
)

// parse takes a line that may begin with variables.
func parse(line string) (cdkcli.Command, bool) {
	words, env := strings.Fields(line), map[string]string{}
	for strings.HasPrefix(words[0], "CDK_") {
		key, value, _ := strings.Cut(words[0], "=")
		env[key], words = value, words[1:]
	}
	return cdkcli.Parse(words, func(key string) string { return env[key] })
}

func TestCommandLines(t *testing.T) {
	for line, want := range map[string]cdkcli.Command{
		"node /app/node_modules/.bin/cdk --profile destroy -c a=b deploy --require-approval never a b": {Name: "deploy", Profile: "destroy", Patterns: []string{"a", "b"}},
		`node.exe C:\app\aws-cdk\bin\cdk destroy -fe a --profile=prod`:                                 {Name: "destroy", Purpose: cdkcli.Destroys, Patterns: []string{"a"}, Exclusively: true, Profile: "prod"},
		"cdk destroy --exclusively false --all --force":                                                {Name: "destroy", Purpose: cdkcli.Destroys, All: true},
		"CDK_PROFILE=prod cdk ls": {Name: "ls", Purpose: cdkcli.DeploysNothing, Profile: "prod"},
		"CDK_PROFILE=prod cdk refactor --unstable=refactor --profile dev":    {Name: "refactor", Purpose: cdkcli.Refactors, Profile: "dev"},
		"cdk import -m map.json a":                                           {Name: "import", Purpose: cdkcli.Imports, Patterns: []string{"a"}},
		"cdk deploy --parameters a:K=x=y --parameters=L=1 --parameters M= a": {Name: "deploy", Patterns: []string{"a"}, Parameters: map[string]string{"a:K": "x=y", "L": "1"}},
	} {
		got, found := parse(line)
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); !found || diff != "" {
			t.Errorf("%s is found: %t\n%s", line, found, diff)
		}
	}
	for _, line := range []string{"npm run cdk", "make -C cdk app", "node bin/app.js deploy", "cdk --version"} {
		if _, found := parse(line); found {
			t.Errorf("%s is taken for the CDK CLI", line)
		}
	}
}

func TestHotswaps(t *testing.T) {
	for line, want := range map[string]bool{
		"cdk deploy --hotswap a": true, "cdk watch": true, "cdk deploy --watch": true, "CDK_HOTSWAP=true cdk deploy": true,
		"cdk deploy": false, "cdk deploy --hotswap-fallback": false, "cdk watch --hotswapFallback": false, "cdk watch --no-hotswap": false,
		"cdk watch --hotswap=false": false, "cdk synth --watch": false, "CDK_HOTSWAP=true cdk diff": false,
	} {
		if c, _ := parse(line); c.Hotswaps != want {
			t.Errorf("%s hotswaps: %t", line, c.Hotswaps)
		}
	}
}

func TestWhatADestroyDeletes(t *testing.T) {
	main, stage := &assembly.File{Name: "manifest.json"}, &assembly.File{Name: "assembly-Prod/manifest.json"}
	db := &assembly.Stack{Path: "db", Manifest: main}
	api := &assembly.Stack{Path: "api", Manifest: main, Needs: []*assembly.Stack{db}}
	app := &assembly.Assembly{Stacks: []*assembly.Stack{{Path: "site", Manifest: main, Needs: []*assembly.Stack{api}}, api, db, {Path: "Prod/db", Manifest: stage}}}
	for arguments, want := range map[string]string{
		"db": "site api db", "-e db": "db", "--all": "site api db", "**": "site api db Prod/db", "-e *": "site api db", "-e Prod/*": "Prod/db",
		"-e {db,site}": "site db", "-e !db !Prod/**": "site api", "-e * !a*": "site db", "gone": "", "-e @(db|api)": "unsure",
	} {
		c, _ := parse("cdk destroy " + arguments)
		doomed, sure := c.Doomed(app)
		var got []string
		for _, s := range slices.DeleteFunc(slices.Clone(app.Stacks), func(s *assembly.Stack) bool { return !doomed[s] }) {
			got = append(got, s.Path)
		}
		if !sure {
			got = []string{"unsure"}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s deletes %q, want %s", arguments, got, want)
		}
	}
}
