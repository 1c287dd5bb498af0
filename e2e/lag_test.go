package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/exports"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

func TestLaggingReadsAndQuickRecreation(t *testing.T) {
	run := Sampled(t, 13)
	for _, lag := range []time.Duration{0, time.Second, exports.ReadLag} {
		for _, recreation := range []awssim.Recreation{awssim.RecreationWorks, awssim.RecreationRefused, awssim.RecreationLost} {
			for _, s := range exportStories(awssim.Options{ReadLag: lag, Recreation: recreation}) {
				run(fmt.Sprint(s.name, "/", lag, "/", recreation), func(t *testing.T) {
					s.tell(t, len(s.steps), func(b *Bed) { expectOneOutcomeEach(b, step{}, b.Exchanges()) })
				})
			}
		}
	}
}

func TestFaultsWhileReadsLag(t *testing.T) {
	sweepPassing(t, exportStories(awssim.Options{ReadLag: 2 * time.Second}), anyCall, awssim.LoseReply, awssim.Die)
}

func TestACleanUpSeesWhatItsSuccessorHasJustWritten(t *testing.T) {
	const name = "/cdk/exports/consumer/a"
	Run(t, awssim.Options{ReadLag: exports.ReadLag}, func(b *Bed) {
		producer, consumer := b.Stack("producer", East), b.Stack("consumer", West)
		b.CreateAsCDK(producer, ExportWriter, writing(Values{name: "1"}))
		b.SetParameter(awssim.Parameter{Region: West, Name: name, Values: []string{"1"}})
		producer.Deploy(Resources{"Renamed": Writer(West, Values{name: "1"}, Warn)})
		expectWorld(b, name+"=1 owner:producer; ")

		reader := CDKReader(West, "consumer", name)
		consumer.Deploy(Resources{"First": reader})
		consumer.Deploy(Resources{"Second": reader})
		expectWorld(b, name+"=1 owner:producer hold:consumer cdk:consumer; ")

		producer.Delete()
		consumer.Deploy(Resources{"Third": Reader(West, name)})
		consumer.Deploy(Resources{"Fourth": Reader(West, name)})
		expectWorld(b, name+"=1 hold:consumer retired; ")
	})
}

func TestANameThatComesStraightBackIsReallyThere(t *testing.T) {
	for _, recreation := range []awssim.Recreation{awssim.RecreationRefused, awssim.RecreationLost} {
		Run(t, awssim.Options{Recreation: recreation, ReadLag: 3 * time.Second}, func(b *Bed) {
			b.Driver.Pause = 2 * time.Second
			producer := b.Stack("producer", East)
			for _, values := range []Values{{a: "1"}, {}, {a: "1"}} {
				producer.Deploy(writing(values))
			}
			expectWorld(b, "/app/a=1 owner:producer; ")
		})
	}
}
