package keep_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/fakecdk"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// shareSettings makes the app share five values, whose length adopt can't tell from the templates.
func (p *project) shareSettings(value string) {
	p.app.Resources = nil
	for n := range 5 {
		id := fmt.Sprint("Setting", n)
		p.app.Resources = append(p.app.Resources, user("producer", id, fakecdk.Text(value)), user("consumer", "Use"+id, fakecdk.Value{Resource: id, Attribute: "Value"}))
	}
}

// expectTooLong deploys the app, whose reader must refuse with the advice to use --keep-used.
func (p *project) expectTooLong() {
	p.T.Helper()
	p.must(p.synth(nil))
	p.ExpectText(fmt.Sprint(fakecdk.Deployment{}.Run(context.Background(), p.Driver, p.dir)), "4096", "cfnh adopt --keep-used")
}

func TestAReaderThatProvesTooFullIsSplitInTheNextDeploy(t *testing.T) {
	earlierValues := map[string]string{"new references": ""}
	if !testing.Short() {
		earlierValues["values that grow"] = "short"
	}
	for name, earlier := range earlierValues {
		t.Run(name, func(t *testing.T) {
			start(t, pair(testbed.West), func(p *project) {
				if earlier != "" {
					p.shareSettings(earlier)
					p.deploy()
				}
				p.shareSettings(strings.Repeat(`"long"`, 150))
				p.expectTooLong()
				for range 3 {
					p.deploy()
					p.ExpectText(p.notes, "has no room for 2 of its imports")
				}
				p.ExpectText(p.notes, "Nothing that is in use needs keeping")

				p.shareSettings("short again")
				p.settle(4)
				p.expectCount(stackdriver.Live, "ExportsReader", 1)
			})
		})
	}
}
