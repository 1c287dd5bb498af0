package keep

import (
	"cmp"
	"context"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
)

// situation is what the steps and the policies go by. None of them changes it.
type situation struct {
	Options
	app     *assembly.Assembly
	account *deployed.Account

	// now has the templates with the edits so far, and stacks its stacks.
	now    *forecast.Forecast
	stacks map[*assembly.Stack]*model.Stack
	// written has the stacks as the app gave them. Only what they import, and which resources they have, stays true.
	written map[*assembly.Stack]*model.Stack

	// outside has what the producers outside the app export, of those that have a record.
	outside model.Index[*model.Declaration]
	// earlierPins are those of the deployed stacks, also outside the app, whether or not they are still held.
	earlierPins model.Index[*Pin]
	// recorded has what each stack has retained before.
	recorded    map[*assembly.Stack][]recorded
	attachments map[*model.Template]graph.Attachments
	doubts      []string
}

// survey reads what is deployed. While no reference changes, the producers are enough.
func survey(ctx context.Context, app *assembly.Assembly, account *deployed.Account, options Options) (*situation, error) {
	s := &situation{
		Options: options, app: app, account: account,
		earlierPins: model.Index[*Pin]{}, recorded: map[*assembly.Stack][]recorded{}, attachments: map[*model.Template]graph.Attachments{},
	}
	// What a plain template imports often depends on the parameters that it was deployed with.
	s.Deploy.ProducersOnly, s.Deploy.SkipClosedAccounts = !app.Bare, true
	if err := s.lookAgain(ctx); err != nil {
		return nil, err
	}
	if err := checkGuessedNames(ctx, s); err != nil {
		return nil, err
	}
	outsiders, err := s.outsideProducers(ctx)
	if err != nil {
		return nil, err
	}
	if s.Deploy.ProducersOnly && (s.Deploying != nil || len(outsiders) > 0 || consumersMatter(s.now)) {
		s.Deploy.ProducersOnly = false
		if err := s.lookAgain(ctx); err != nil {
			return nil, err
		}
	}
	s.written, s.outside = s.stacks, model.Declarations(outsiders...)
	for _, producer := range slices.Concat(outsiders, deployedStacks(s.now)) {
		if err := s.readRecord(ctx, producer); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *situation) lookAgain(ctx context.Context) (err error) {
	if s.now, err = forecast.Of(ctx, s.app, s.account, forecast.Options{Options: s.Deploy, ChangesOnly: true}); err != nil {
		return cannotTell(err)
	}
	s.stacks = map[*assembly.Stack]*model.Stack{}
	for _, stack := range s.now.Stacks {
		s.stacks[stack.Source] = stack
	}
	return nil
}

func deployedStacks(f *forecast.Forecast) (all []*model.Stack) {
	for _, s := range f.Stacks {
		if s.Previous != nil {
			all = append(all, s.Previous)
		}
	}
	return all
}

// losesReader reports whether the app has a remembered reader stop reading an output. Only its deployed template tells when it has.
func losesReader(f *forecast.Forecast, producer *model.Stack) bool {
	for reader, outputs := range producer.RememberedReaders() {
		i := slices.IndexFunc(f.Stacks, func(consumer *model.Stack) bool { return consumer.PassedOver && consumer.Ref == reader })
		if i >= 0 && slices.ContainsFunc(producer.Exports, func(d *model.Declaration) bool {
			return d.Kind.Evidence == model.Memory && slices.Contains(outputs, d.OutputKey) && !f.Stacks[i].Imports(d.Link)
		}) {
			return true
		}
	}
	return false
}

// consumersMatter reports whether anything that a consumer may read could change, or a consumer may have let go.
func consumersMatter(f *forecast.Forecast) bool {
	return slices.ContainsFunc(f.Exports, (*forecast.Export).IsAtRisk) ||
		slices.ContainsFunc(deployedStacks(f), func(producer *model.Stack) bool { return losesReader(f, producer) }) ||
		slices.ContainsFunc(slices.Concat(f.Stacks, deployedStacks(f)), func(s *model.Stack) bool { return len(forecast.EdgeReaders(s)) > 0 })
}

func (s *situation) deploys(stack *model.Stack) bool {
	return s.Deploying == nil || s.Deploying(sourceOf(stack))
}

// deployedAndDeploying returns the next versions of the stacks that exist and are part of the deploy.
func (s *situation) deployedAndDeploying() []*model.Stack {
	return slices.DeleteFunc(slices.Clone(s.now.Stacks), func(stack *model.Stack) bool { return stack.Previous == nil || !s.deploys(stack) })
}

// holders returns who uses an export's present value. Where nothing refuses
// a change, that is also a consumer which may take the value before its producer is deployed.
func (s *situation) holders(export *forecast.Export) []forecast.Holder {
	holders := slices.Clip(export.Holders)
	for _, consumer := range s.now.Consumers.At(export.Link) {
		isListed := slices.ContainsFunc(holders, func(h forecast.Holder) bool { return h.Next == consumer || h.Ref == consumer.Ref })
		if !export.Kind.Enforced && !isListed && s.deploys(consumer) && placeOf(consumer, export.Producer) != after {
			holders = append(holders, forecast.Holder{Ref: consumer.Ref, Label: consumer.String(), Next: consumer})
		}
	}
	return holders
}

// endangered returns the exports in use that the deploy would give one of these fates.
func (s *situation) endangered(plan *Plan, fates ...forecast.Fate) (found []*forecast.Export) {
	for _, export := range s.now.Exports {
		canKeep := slices.Contains(fates, export.Fate) && !export.Computed && s.deploys(export.Producer)
		if canKeep && (len(s.holders(export)) > 0 || plan.kept(export.Link) != nil) {
			found = append(found, export)
		}
	}
	return found
}

func (s *situation) earlierPin(l model.Link) *Pin { return cmp.Or(s.earlierPins.At(l)...) }

func (s *situation) attachmentsIn(t *model.Template) graph.Attachments {
	if _, known := s.attachments[t]; !known {
		s.attachments[t] = graph.AttachmentsIn(t)
	}
	return s.attachments[t]
}

func (s *situation) physicalID(ctx context.Context, r graph.Resource) (string, error) {
	id, err := s.account.PhysicalID(ctx, r.In, r.LogicalID)
	return id, cannotTell(err)
}

// inStack returns the deployed resource behind a pinned one, if it is still part of a stack that this deploy updates.
func (s *situation) inStack(stack *assembly.Stack, pinned *Pinned) (r graph.Resource, found bool) {
	producer := s.stacks[stack]
	r = graph.Resource{In: producer.Previous.At(pinned.Path), LogicalID: pinned.LogicalID}
	return r, r.Node() != nil && pinned.Standing != Left && s.deploys(producer)
}

// isInApp reports whether the app as written has a resource.
func (s *situation) isInApp(stack *assembly.Stack, path, logicalID string) bool {
	return graph.Resource{In: s.written[stack].At(path), LogicalID: logicalID}.Node() != nil
}

// allows reports whether the user has let the replacement of a resource through.
func (o Options) allows(stack *assembly.Stack, logicalID string) bool {
	return slices.Contains(o.AllowReplace, stack.Path+"/"+logicalID) || slices.Contains(o.AllowReplace, stack.Name+"/"+logicalID)
}
