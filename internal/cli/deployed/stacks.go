package deployed

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
)

// Stacks implements [Source].
func (a *Account) Stacks(ctx context.Context, next *assembly.Assembly, options Options) (before, after []*model.Stack, err error) {
	options.Region, a.searches = cmp.Or(options.Region, a.cfg.Region), next.Bare
	_, after, err = options.place(&assembly.Assembly{}, next)
	if err != nil {
		return nil, nil, err
	}
	if err := a.connect(ctx, after, options.SkipClosedAccounts); err != nil {
		return nil, nil, err
	}
	readable := slices.DeleteFunc(slices.Clone(after), func(s *model.Stack) bool { return s.Unreadable != nil })
	var wanted []request
	for _, s := range readable {
		wanted = append(wanted, request{ref: s.Ref})
		if options.ProducersOnly && !mayExport(s.Source.Template) {
			wanted[len(wanted)-1].consumer = s.Source.Template
		}
	}
	err = a.fetch(ctx, wanted)
	if awsclient.Denied(err) && a.useOwnLookupRole(ctx, readable) {
		err = a.fetch(ctx, wanted)
	}
	if err != nil {
		return nil, nil, err
	}
	homes := map[string]arn.ARN{a.caller.AccountID: a.caller}
	for _, s := range readable {
		d := a.deployments[s.Ref]
		s.Status, s.Alias, s.PassedOver = d.Stack, d.Alias, d.passedOver
		// The app may know the stack by its alias. Holds, imports and AWS::StackName have its name.
		s.Ref.Name = cmp.Or(d.Name, s.Ref.Name)
		s.Follow(d.stack)
		if d.stack != nil {
			before, homes[s.Ref.Account] = append(before, d.stack), d.stack.Home
		}
	}
	for _, s := range after {
		s.Home = homes[s.Ref.Account]
	}
	return before, after, checkDistinct(after)
}

// Stack returns a deployed top-level stack, or nil if it has no resources. One of
// another account can be read only if an app or a record has named that account's lookup role.
func (a *Account) Stack(ctx context.Context, ref stacks.Ref) (*model.Stack, error) {
	ref.ID = ""
	if err := a.enter(ctx, ref, lookupRole{}); err != nil {
		return nil, err
	}
	if err := a.fetch(ctx, []request{{ref: ref}}); err != nil {
		return nil, err
	}
	return a.deployments[ref].stack, nil
}

// fetch reads the stacks that haven't been read yet. Each region of each account has its own quota, so all go at once.
func (a *Account) fetch(ctx context.Context, all []request) error {
	wanted, total := map[stacks.Ref][]request{}, 0
	for _, r := range all {
		if known := a.deployments[r.ref]; known == nil || known.passedOver && r.consumer == nil {
			wanted[environmentOf(r.ref)] = append(wanted[environmentOf(r.ref)], r)
			total++
		}
	}
	groups := slices.Collect(maps.Values(wanted))
	found := make([][]*deployment, len(groups))
	var done atomic.Int64
	err := each(ctx, len(groups), len(groups), func(ctx context.Context, i int) (err error) {
		r := region{client: a.in(groups[i][0].ref.Account).stacks}
		found[i], err = r.fetch(ctx, groups[i], func() { a.progress(fmt.Sprintf("Reading stack %d of %d", done.Add(1), total)) })
		return err
	})
	if err != nil {
		return err
	}
	for i, group := range groups {
		for j, r := range group {
			a.remember(r.ref, found[i][j])
		}
	}
	return nil
}

func environmentOf(ref stacks.Ref) stacks.Ref {
	return stacks.Ref{Region: ref.Region, Account: ref.Account}
}

func (a *Account) remember(ref stacks.Ref, d *deployment) {
	a.deployments[ref] = d
	for _, m := range d.members {
		a.members[m.ID] = m
	}
	if d.stack != nil {
		a.deployments[d.stack.Ref] = d
		for _, l := range d.stack.Uses {
			a.importers.Add(l, d.stack)
		}
		record, _ := d.stack.Record() // a damaged record is reported where its own stack is deployed
		for _, pin := range record.Pins {
			for _, source := range pin.Imports {
				a.pinners.Add(d.stack.RecordedLink(source), d.stack)
			}
		}
	}
}
