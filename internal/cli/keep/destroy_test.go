package keep_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/keep"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/fakecdk"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

func (p *project) guardDestroy(names ...string) ([]string, error) {
	doomed := func(s *assembly.Stack) bool { return slices.Contains(names, s.Name) }
	return keep.GuardDestroy(context.Background(), p.load(p.synthStock()), p.account(), keep.Options{}, doomed)
}

func TestAProducerInUseIsNotDestroyed(t *testing.T) {
	inEachShape(t, func(p *project) {
		_, err := p.guardDestroy("producer")
		p.ExpectText(fmt.Sprint(err), "nothing was deleted", "consumer (", "RefCert")
		_, err = p.guardDestroy("consumer")
		p.must(err)

		p.replaceCert("example.org")
		p.deploy()
		notes, err := p.guardDestroy("producer", "consumer")
		p.must(err)
		p.ExpectText(strings.Join(notes, "\n"), "cfnh gc --regions us-east-1")
		p.must(fakecdk.Deployment{}.Destroy(context.Background(), p.Driver, p.dir))
	})
}

func TestAWholeAppIsNotDestroyedUnderAReaderOutsideIt(t *testing.T) {
	start(t, weakPair(testbed.West), func(p *project) {
		p.app.Stack("consumer").Region = testbed.EU
		p.deploy()
		_, err := p.guardDestroy("producer", "consumer")
		p.ExpectText(fmt.Sprint(err), "consumer (us-west-2) uses")
	})
}
