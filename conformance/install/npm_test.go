//go:build conformance

package install_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/conformance/internal/sandbox"
	"github.com/cfnhandlers/cfnhandlers/conformance/internal/tools"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
)

// newProject returns a terminal in a project made by the real "cdk init", with our npm package in its tools/.
func newProject(t *testing.T, account *sandbox.Sandbox, app string) terminal {
	dir, pinned := filepath.Join(t.TempDir(), "app"), tools.NodeModules(t)
	check(t, os.Mkdir(dir, 0o755))
	project := newTerminal(t, account, dir)
	project.env = append(project.env, "PINNED="+pinned)
	project.run(`"$PINNED/.bin/cdk" init app --language typescript --generate-only`)

	// Links to the pinned packages stand in for the registry. The rest serve only the project's unit tests.
	project.editJSON("package.json", func(root *template.Node) {
		for _, section := range []*template.Node{root.Get("dependencies"), root.Get("devDependencies")} {
			section.Fields = slices.DeleteFunc(section.Fields, func(f template.Field) bool { return f.Key == "jest" || strings.HasPrefix(f.Key, "@swc/") })
			for name, wanted := range section.All() {
				wanted.Text = "file:" + filepath.Join(pinned, name)
			}
		}
	})
	project.run("npm install")

	writeFile(t, readFile(t, "testdata", app), dir, "bin", "app.ts")
	writeFile(t, readFile(t, dist, npmPackage), dir, "tools", npmPackage)
	return project
}

func TestAProjectWithStrongReferencesFollowsTheGuidesWordForWord(t *testing.T) {
	t.Parallel()
	account := sandbox.Start(t, awssim.Options{})
	// AWS lists its regions in Parameter Store, where --all-regions looks.
	for _, region := range []string{east, west} {
		account.Cloud.SetParameter(awssim.Parameter{Region: east, Name: "/aws/service/global-infrastructure/regions/" + region, Values: []string{region}})
	}
	project := newProject(t, account, "app.ts")
	// The references of older projects are strong, and have providers.
	project.editJSON("cdk.json", func(root *template.Node) {
		root.Get("context").Set("@aws-cdk/core:defaultCrossStackReferences", template.NewString("strong"))
	})
	project.run("npx cdk deploy --all")
	expectOurFunctions(t, account, 0)

	project.follow("adoption.md", "Adopt")
	expectOurFunctions(t, account, 2)
	expectText(t, project.follow("deploy.md", "Installing cfnh"), version)
	expectProviderStack(t, filepath.Join(project.dir, "node_modules", "cfnh"))
	expectMisplacedAdoptIsCorrected(t, project)
	lock, err := template.ParseJSON(readFile(t, project.dir, "package-lock.json"))
	check(t, err)
	if entry := lock.Get("packages", "node_modules/cfnh"); entry.Get("integrity") == nil || entry.Get("hasInstallScript") != nil || entry.Get("dependencies") != nil {
		t.Errorf("npm has locked %s, want a pinned package with no script and no dependency", entry.JSON())
	}
	// A pipeline decides by the status, so the launcher must pass it on.
	expectText(t, project.run(`npx cfnh check no-such-folder || echo "status $?"`), "status 2")

	project.follow("versions.md", "In a CDK app")
	expectOurFunctions(t, account, 3)
	expectAlias(t, account, west, "api", 2)

	project.follow("adoption.md", "The way back")
	expectOurFunctions(t, account, 0)
	expectAlias(t, account, west, "api", 3)
}

// expectProviderStack checks that a folder can deploy what the archive's can.
func expectProviderStack(t *testing.T, folder string) {
	t.Helper()
	unpacked, names := unpackArchive(t), []string{"template.yaml", "LICENSE", "THIRD-PARTY-NOTICES"}
	for _, function := range catalogue.Functions() {
		names = append(names, function.Name+".zip")
	}
	for _, name := range names {
		if !bytes.Equal(readFile(t, folder, name), readFile(t, unpacked, name)) {
			t.Errorf("%s in %s differs from the archive's", name, folder)
		}
	}
}

// "cdk init" writes an app of two commands. With adopt before both, it would see only the compiler.
func expectMisplacedAdoptIsCorrected(t *testing.T, project terminal) {
	t.Helper()
	working := readFile(t, project.dir, "cdk.json")
	project.editJSON("cdk.json", func(root *template.Node) {
		root.Set("app", template.NewString("npx cfnh adopt --keep-used -- npx tsc && npx tsx bin/app.ts"))
	})
	expectText(t, project.run("npx cdk synth || true"), `"app": "npx tsc && npx cfnh adopt --keep-used -- npx tsx bin/app.ts"`)
	writeFile(t, working, project.dir, "cdk.json")
}

func expectOurFunctions(t *testing.T, account *sandbox.Sandbox, want int) {
	t.Helper()
	var ours []string
	for _, r := range account.Driver.Inventory() {
		if r.State == stackdriver.Live && r.Properties.Get("Runtime").Str() == "provided.al2023" {
			ours = append(ours, r.LogicalID)
		}
	}
	if len(ours) != want {
		t.Fatalf("%v run our handlers, want %d functions", ours, want)
	}
}

func expectAlias(t *testing.T, account *sandbox.Sandbox, region, function string, want int) {
	t.Helper()
	if got := account.Cloud.Function(region, function).Aliases["live"][0]; got != want {
		t.Fatalf("the alias of %s is on version %d, want %d", function, got, want)
	}
}
