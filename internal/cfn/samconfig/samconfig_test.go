package samconfig

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func load(t *testing.T, environment string, files map[string]string) (*Config, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Load(Find(dir), environment)
}

const deploy = "version = 0.1\n[default.deploy.parameters]\n"

func TestEnvironments(t *testing.T) {
	const toml = "\ufeffversion = 0.1\r\n[default.global.parameters]\r\nstack_name = 'shop'\r\nregion = 'us-east-1'\r\n" +
		"[default.deploy.parameters]\r\nregion = 'eu-west-1'\r\n[prod.deploy.parameters]\r\nstack_name = 'shop-prod'\r\nprofile = 'live'\r\n"
	const yaml = "default:\n  global: {parameters: {stack_name: shop, region: us-east-1}}\n  deploy: {parameters: {region: eu-west-1}}\n" +
		"prod:\n  deploy: {parameters: {stack_name: shop-prod, profile: live}}\n"
	for _, files := range []map[string]string{{"samconfig.toml": toml, "samconfig.yaml": "not: used"}, {"samconfig.yaml": yaml}, {"samconfig.yml": yaml}} {
		// An environment inherits nothing from the default one.
		for environment, want := range map[string][3]string{"": {"shop", "eu-west-1", ""}, "prod": {"shop-prod", "", "live"}} {
			c, err := load(t, environment, files)
			if err != nil {
				t.Fatal(err)
			}
			if got := [3]string{c.StackName, c.Region, c.Profile}; got != want {
				t.Errorf("%q of %s is %q, want %q", environment, c.Location, got, want)
			}
		}
	}
}

func TestParameterOverrides(t *testing.T) {
	type values = map[string]string
	for name, test := range map[string]struct{ files, want values }{
		"as --guided writes them": {values{"samconfig.toml": deploy + `parameter_overrides = "A=\"one two\" B=\"\" C=x=y,z"`}, values{"A": "one two", "B": "", "C": "x=y,z"}},
		"the long form":           {values{"samconfig.toml": deploy + `parameter_overrides = 'ParameterKey=A,ParameterValue=1 ParameterKey=B,ParameterValue=a\ b'`}, values{"A": "1", "B": "a b"}},
		"a list":                  {values{"samconfig.toml": deploy + `parameter_overrides = ["A=1", "B='b c'", "A=2"]`}, values{"A": "2", "B": "b c"}},
		"a table":                 {values{"samconfig.toml": deploy + `parameter_overrides = {A = 1, B = ["x", " y"], C = true}`}, values{"A": "1", "B": "x,y", "C": "True"}},
		"files": {
			values{"samconfig.yaml": "default: {deploy: {parameters: {parameter_overrides: ['file://a.yaml', {B: no}]}}}", "a.yaml": "- $include: file://b.toml\n- A: 1\n  B: 2", "b.toml": "C = 'c'"},
			values{"A": "1", "B": "no", "C": "c"},
		},
	} {
		c, err := load(t, "", test.files)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if diff := cmp.Diff(test.want, c.Parameters); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestBadFilesAreNamed(t *testing.T) {
	for says, test := range map[string]struct{ environment, text string }{
		"samconfig.toml:3:":                  {"", deploy + "stack_name = shop"},
		`has no environment "prod"`:          {"prod", deploy},
		"parameter_overrides: write KEY":     {"", deploy + `parameter_overrides = "hunter2"`},
		"gone.yaml: no such file":            {"", deploy + `parameter_overrides = "file://gone.yaml"`},
		"loop.yaml includes itself, or is i": {"", deploy + `parameter_overrides = "file://loop.yaml"`},
	} {
		_, err := load(t, test.environment, map[string]string{"samconfig.toml": test.text, "loop.yaml": "- file://loop.yaml"})
		if err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error is %v, want %q", err, says)
		}
	}
}
