package keep

import (
	"context"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
)

// place is when a consumer is deployed, as seen from its producer.
type place int

const (
	after place = iota
	// inAnotherStage is for the user to order, since a manifest can't.
	inAnotherStage
	// before is a consumer that the producer itself waits for.
	before
)

// placeOf is exact once [orderConsumers] has had its turn.
func placeOf(consumer, producer *model.Stack) place {
	switch {
	case consumer.Source.Manifest != producer.Source.Manifest:
		return inAnotherStage
	case consumer.Source.IsAfter(producer.Source):
		return after
	default:
		return before
	}
}

func orderConsumers(_ context.Context, s *situation, _ *Plan) ([]Edit, error) {
	return orderEdits(s.now), nil
}

func orderEdits(f *forecast.Forecast) (edits []Edit) {
	for _, export := range f.Exports {
		if export.After == nil || !needsOrder(export.After) && !export.IsAtRisk() {
			continue
		}
		for _, consumer := range f.Consumers.At(export.Link) {
			edits = append(edits, Edit{Stack: consumer.Source, After: export.Producer.Source})
		}
	}
	return edits
}

// needsOrder reports whether an export's consumers are ordered even while it stays the same.
// CDK orders those of any other, and plain templates have no order at all.
func needsOrder(d *model.Declaration) bool { return !d.Kind.Enforced || d.Stack().Bare }

// Order has consumers come after their producers where CDK doesn't, as between accounts. It makes no AWS call.
func Order(app *assembly.Assembly, options Options) error {
	f, err := forecast.Of(context.Background(), app, deployed.InAssembly(&assembly.Assembly{}), forecast.Options{Options: options.Deploy, ChangesOnly: true})
	if err != nil {
		return err
	}
	_, err = apply(nil, orderEdits(f), nil)
	return err
}
