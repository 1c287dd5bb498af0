package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// fixture returns a template of testdata, with its function called "app".
func fixture(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Replace(string(text), "!Sub ${AWS::StackName}-fn", "app", 1)
}

func marked(text, intent string) string {
	return withMacro + strings.Replace(text, "  Stable:\n", "  Stable:\n    Metadata: {cfnhandlers: "+intent+"}\n", 1)
}

func (a account) expectProd(version int) {
	a.T.Helper()
	if got := a.Function(testbed.East, "app").Aliases["prod"]; !slices.Equal(got, []int{version}) {
		a.T.Errorf("prod is on %v, want %d", got, version)
	}
}

func TestAHandWrittenVersionMovesOnlyIfItSaysSo(t *testing.T) {
	run(t, func(a account) {
		approved := fixture(t, "pinned-version.yaml")
		untested := strings.Replace(approved, "# one", "# untested", 1)
		a.ExpectSuccess(a.try(approved))
		a.ExpectSuccess(a.try(untested))

		_, err := a.Driver.Deploy(context.Background(), stackdriver.Deployment{Name: "app", Region: testbed.East, Template: []byte(withMacro + untested)})
		a.ExpectText(fmt.Sprint(err), "Stable", "Metadata: {cfnhandlers: follow}", "Metadata: {cfnhandlers: stay}")
		a.expectProd(1)

		stayed := a.ExpectSuccess(a.try(marked(untested+"  More: {Value: a}\n", "stay")))
		if slices.ContainsFunc(stayed.Events, func(e stackdriver.Event) bool { return e.LogicalID == "Stable" }) {
			t.Errorf("the version that stays was touched: %v", stayed.Events)
		}
		a.expectProd(1)
		a.ExpectSuccess(a.try(marked(untested, "follow")))
		a.expectProd(2)
	})
}

// "follow" gives the resource that a stack has if its version was converted without being asked.
func TestAConvertedVersionThatIsToldToStayLosesNothing(t *testing.T) {
	run(t, func(a account) {
		first := strings.Replace(fixture(t, "pinned-version.yaml"), "    DeletionPolicy: Retain\n", "", 1) + "Metadata: {cfnhandlers: {KeepVersions: 2}}\n"
		second := strings.Replace(first, "# one", "# two", 1)
		a.ExpectSuccess(a.try(marked(first, "follow")))
		a.ExpectSuccess(a.try(marked(second, "follow")))
		a.ExpectSuccess(a.try(marked(second, "stay")))
		a.ExpectSuccess(a.try(marked(strings.Replace(first, "# one", "# untested", 1), "stay")))
		a.ExpectVersions(1, 2, 3)
		a.expectProd(3)
	})
}

func (a account) deployRevisions(text string) {
	a.T.Helper()
	for _, revision := range []string{"a", "b", "c", "d"} {
		a.parameters["Rev"] = revision
		a.ExpectSuccess(a.try(text))
	}
}

func TestPruningSparesAVersionThatASAMStackExportsByNumber(t *testing.T) {
	run(t, func(a account) {
		a.deployRevisions(fixture(t, "prune-by-number.yaml"))
		a.ExpectVersions(1, 3, 4)
	})
}

// SAM writes Retain on every version by itself. Only a policy that the template's author wrote outweighs KeepVersions.
func TestASAMFunctionsOwnRetainStopsPruning(t *testing.T) {
	for line, added := range map[string]string{
		"      AutoPublishAlias: live\n":        "      VersionDeletionPolicy: Retain\n",
		"    Type: AWS::Serverless::Function\n": "    DeletionPolicy: Retain\n",
	} {
		run(t, func(a account) {
			a.deployRevisions(strings.Replace(fixture(t, "prune-by-number.yaml"), line, line+added, 1))
			a.ExpectVersions(1, 2, 3, 4)
		})
	}
}
