package keep

import (
	"context"
	"fmt"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
)

// GuardDestroy returns [Stops] if a stack that stays uses something of the stacks that are about to be deleted.
// The notes say what those would leave behind.
func GuardDestroy(ctx context.Context, app *assembly.Assembly, account *deployed.Account, options Options, doomed func(*assembly.Stack) bool) (notes []string, err error) {
	options.Deploy.SkipClosedAccounts = true
	f, err := forecast.Of(ctx, app, account, forecast.Options{Options: options.Deploy, ChangesOnly: true})
	if err != nil {
		return nil, cannotTell(err)
	}
	going := slices.DeleteFunc(slices.Clone(f.Exports), func(export *forecast.Export) bool { return export.Before == nil || !doomed(export.Producer.Source) })
	if err := f.FindHolders(ctx, going...); err != nil {
		return nil, cannotTell(err)
	}
	isDoomed := func(ref stacks.Ref) bool {
		return slices.ContainsFunc(f.Stacks, func(s *model.Stack) bool { return s.Ref == ref && doomed(s.Source) })
	}
	var stops Stops
	stop := func(producer *model.Stack, holder, name string) {
		stops = appendNew(stops, Stop{Reason: DestroysUsed, Text: fmt.Sprintf(
			"%s uses %s of %s. Destroy it too, or deploy it without that reference first.", holder, name, sourceOf(producer).Path)})
	}
	for _, export := range going {
		for _, holder := range export.Holders {
			if !isDoomed(holder.Ref) {
				stop(export.Producer, holder.Label, export.Name)
			}
		}
	}
	for _, use := range f.EdgeUses() {
		if producer, consumer := use.Token.In.Stack, use.Reader.In.Stack; isDoomed(producer.Ref) && !isDoomed(consumer.Ref) {
			stop(producer, consumer.String(), use.Name)
		}
	}
	for _, s := range f.Stacks {
		if !doomed(s.Source) {
			continue
		}
		if s.Unreadable != nil && slices.ContainsFunc(f.Stacks, func(other *model.Stack) bool { return !doomed(other.Source) }) {
			stops = append(stops, Stop{Reason: CannotTell, Text: s.Unreadable.Error()})
		}
		if record, err := s.Previous.Record(); err == nil && len(record.Retained) > 0 {
			notes = append(notes, fmt.Sprintf("%s has the only record of what it retained. To have that deleted, run this before you destroy it: %s", s.Source.Path, gcCommand(s.Ref.Region)))
		}
	}
	if stops != nil {
		return notes, stops
	}
	return notes, nil
}
