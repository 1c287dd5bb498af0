package keep

import (
	"context"
	"strconv"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/fakecdk"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

func TestStepsThatNeverSettleEndInAnError(t *testing.T) {
	for want, restless := range map[string]step{
		"still editing only at Description after 220 rounds": func(_ context.Context, s *situation, plan *Plan) ([]Edit, error) {
			return editsOf(s.now.Stacks[0].Root(), template.Change{Path: []string{"Description"}, Value: template.NewString(strconv.Itoa(len(plan.Edits)))}), nil
		},
		"still deciding after 220 rounds": func(_ context.Context, s *situation, plan *Plan) ([]Edit, error) {
			plan.hold(&forecast.Export{Link: model.Link{Name: strconv.Itoa(len(plan.Kept))}, Producer: s.now.Stacks[0]}, nil)
			return nil, nil
		},
	} {
		dir := t.TempDir()
		if err := (fakecdk.App{Stacks: []fakecdk.Stack{{Name: "only", Region: testbed.East}}}).Synth(dir); err != nil {
			t.Fatal(err)
		}
		app, err := assembly.Load(dir)
		if err != nil {
			t.Fatal(err)
		}
		testbed.Run(t, awssim.Options{}, func(b *testbed.Bed) {
			s, err := survey(context.Background(), app, deployed.InAccount(awsclient.Tune(b.Config(testbed.East)), nil), Options{})
			if err == nil {
				err = settle(context.Background(), []step{restless}, s, newPlan(app))
			}
			if err == nil || !strings.Contains(err.Error(), want) {
				b.T.Errorf("the error is %v, want it to say %q", err, want)
			}
		})
	}
}
