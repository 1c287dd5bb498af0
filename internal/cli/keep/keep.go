// Package keep adds to an app's templates what makes their deploy safe in the
// ordinary order, producers first. An export that a deployed stack still holds is
//
//   - put back, with all that it depends on, if the app removes it;
//   - pinned to its present value if the app changes it. The new value goes
//     under a second name, which the app's consumers then read.
//
// What was added falls away once nothing holds it, which leaves the app as synthesized.
package keep

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
)

// Options says what is known of the deploy.
type Options struct {
	Deploy deployed.Options
	// AllowReplace names resources as STACK/LOGICAL-ID.
	AllowReplace []string
	// OriginalTexts are the true forms of deployed texts that CloudFormation returns with a "?".
	OriginalTexts []string
	// Deploying, if set, says which stacks the deploy is limited to.
	Deploying func(*assembly.Stack) bool
}

// A step says how the templates should be, and notes in the plan what it has decided. It edits nothing itself.
type step func(context.Context, *situation, *Plan) ([]Edit, error)

// steps are taken in order. Once the edits of one have changed a template, they begin again
// with a new forecast: a consumer that takes a new value may export something made from it.
var steps = []step{
	orderConsumers,       // Who comes after a producer decides who can follow it.
	followEarlierPins,    // A consumer that doesn't wait for its producer reads what is deployed.
	carryHeldPins,        // What an earlier pin depends on shows in no template.
	keepEdgeFunctions,    // They are shared without an export.
	putBackExports,       // Before any pin, since a value looks changed while a part of it is missing.
	avoidRevivals,        // An old version can be put back only while SAM leaves its logical id free.
	putBackPinned,        // Before any pin, too.
	keepAccess,           // A reader in another account needs its role, also to roll back.
	pinExports,           // What still changes now really does.
	retainReplaced,       // Once consumers have moved, it is known what their new values replace.
	keepAttachments,      // They stay with what is retained or put back.
	retainRenamedData,    // What was put back would be deleted in the next deploy.
	detachEmptiers,       // Those that an earlier deploy left on a retained resource.
	publishNewValues,     // A new version may be an export, to be pinned in turn.
	redeployAPIs,         // So may a deployment.
	holdSourcesOfOldPins, // Last, since only now is it known which pins end.
}

// closingSteps change nothing that another step goes by.
var closingSteps = []step{shieldNewEmptiers, letVersionsPublish, markReleases, writeRecords}

// Each stack in a chain of references takes a few rounds, and a chain of retained resources two for each of its links.
const (
	roundsPerStack = 20
	spareRounds    = 200
)

// Decide works out what to keep, and edits the app's templates in memory. If the
// deploy can't be made safe, the error is of type [Stops], and the templates are of no use.
func Decide(ctx context.Context, app *assembly.Assembly, account *deployed.Account, options Options) (*Plan, error) {
	s, err := survey(ctx, app, account, options)
	if err != nil {
		return nil, err
	}
	plan := newPlan(app)
	if stops := judge(preconditions, s, plan); stops != nil {
		return plan, stops
	}
	if err := settle(ctx, steps, s, plan); err != nil {
		return plan, err
	}
	for _, closing := range closingSteps {
		if _, err := take(ctx, closing, s, plan); err != nil {
			return plan, err
		}
	}
	conclude(s, plan)
	if stops := judge(policies, s, plan); stops != nil {
		return plan, stops
	}
	return plan, nil
}

// settle takes the steps until none has anything left to do.
func settle(ctx context.Context, steps []step, s *situation, plan *Plan) error {
	bound := spareRounds + roundsPerStack*len(s.now.Stacks)
	for range bound {
		held, edited := plan.size(), false
		for i := 0; i < len(steps) && !edited; i++ {
			var err error
			if edited, err = take(ctx, steps[i], s, plan); err != nil {
				return err
			}
		}
		if !edited && plan.size() == held {
			return nil
		}
		if err := s.lookAgain(ctx); err != nil {
			return err
		}
	}
	doing := "deciding"
	if len(plan.Edits) > 0 {
		last := plan.Edits[len(plan.Edits)-1]
		doing = fmt.Sprintf("editing %s%s at %s", last.Stack.Path, last.Template, strings.Join(last.Path, "."))
	}
	return fmt.Errorf("--keep-used was still %s after %d rounds, which is a fault in cfnh. Nothing was changed. To get a change to an export through, %s", doing, bound, twoDeploys)
}

func take(ctx context.Context, next step, s *situation, plan *Plan) (edited bool, err error) {
	edits, err := next(ctx, s, plan)
	if err != nil {
		return false, err
	}
	made, err := apply(s.stacks, edits, s.OriginalTexts)
	plan.Edits = slices.Concat(plan.Edits, made)
	return len(made) > 0, err
}
