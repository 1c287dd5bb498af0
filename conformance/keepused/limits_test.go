//go:build conformance

package keepused_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
)

func TestTwoHundredReferences(t *testing.T) {
	p := start(t, options{Consumers: map[string]string{"far": west}, Queues: 40})
	p.Deploy(p.stock()).Expect(1, "too long")

	expectAll := func() {
		for n := 1; n <= p.app.Queues; n++ {
			p.expectUsers("Use", p.live(fmt.Sprintf("Queue%dx", n)).ARN, 1)
		}
	}
	// Growing and shrinking step by step is tested in process.
	p.app.Queues = 200
	p.Deploy(p.adopted()).Expect(0, "further readers take them")
	expectAll()
	p.app.Queues = 10
	p.change()
	expectAll()
	p.deploy()
	p.expectSettled()
	p.expectCount(stackdriver.Live, "ExportsReader", 1)
}

// With a 26th, the answer would fit or not depending on the length of the names that CloudFormation generates.
func TestAReaderThatFitsIsLeftAlone(t *testing.T) {
	p := start(t, options{Consumers: map[string]string{"far": west}, Queues: 25})
	text, err := os.ReadFile(filepath.Join(p.Synth(p.adopted()).Expect(0).Assembly, "far.template.json"))
	if err != nil || strings.Contains(string(text), "attributes") {
		t.Fatalf("the reader was split (%v)", err)
	}
	p.Deploy(p.adopted()).Expect(0)
}

func TestAListCrossesRegionsBetweenNestedStacks(t *testing.T) {
	p := start(t, options{Consumers: map[string]string{"far": west}, Nested: true, Zone: true})
	p.Deploy(p.adopted(), p.all()).Expect(0)
	records := p.inState(stackdriver.Live, "Delegation")
	local, remote := records[0].Properties.Get("ResourceRecords"), records[1].Properties.Get("ResourceRecords")
	if len(local.Items) < 2 || !remote.Equal(local) {
		t.Errorf("the other region has %s, want the list %s", remote.JSON(), local.JSON())
	}
}
