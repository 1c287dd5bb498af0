package deployed

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
)

// Everything returns, by region and name, the top-level stacks of some regions in the caller's account that haven't been read yet.
// unread has, for each region where some are missing, the first reason.
func (a *Account) Everything(ctx context.Context, regions []string) (all []*model.Stack, unread []error) {
	if len(regions) == 0 {
		return nil, nil
	}
	if err := a.askCaller(ctx, regions[0]); err != nil {
		return nil, []error{err}
	}
	found, errs := make([][]*deployment, len(regions)), make([]error, len(regions))
	stopped := each(ctx, len(regions), len(regions), func(ctx context.Context, i int) error {
		found[i], errs[i] = a.readAll(ctx, stacks.Ref{Region: regions[i], Account: a.caller.AccountID})
		return nil
	})
	for _, d := range slices.Concat(found...) {
		a.remember(d.stack.Ref, d)
		all = append(all, d.stack)
	}
	return all, slices.DeleteFunc(append(errs, stopped), func(err error) bool { return err == nil })
}

// Again returns an account that asks AWS anew. In [Account.Everything] it skips only the stacks that haven't changed.
func (a *Account) Again() *Account {
	again := InAccount(a.cfg, a.progress)
	again.caller, again.clients, again.earlier = a.caller, a.clients, a.deployments
	return again
}

// readAll reads as many as it can of a region's top-level stacks that have resources and haven't been read.
func (a *Account) readAll(ctx context.Context, environment stacks.Ref) ([]*deployment, error) {
	a.progress("Listing the stacks in " + environment.Region)
	r := region{client: a.in(environment.Account).stacks}
	listed, err := r.list(ctx, environment.Region)
	if err != nil {
		return nil, err
	}
	refOf := func(d stacks.Description) stacks.Ref {
		return stacks.Ref{Name: d.Name, Region: environment.Region, Account: environment.Account}
	}
	listed = slices.DeleteFunc(listed, func(d stacks.Description) bool { return d.RootID != "" || a.deployments[refOf(d)] != nil })
	slices.SortFunc(listed, func(a, b stacks.Description) int { return strings.Compare(a.Name, b.Name) })
	found, errs := make([]*deployment, len(listed)), make([]error, len(listed))
	var done atomic.Int64
	stopped := each(ctx, len(listed), readsAtOnce, func(ctx context.Context, i int) error {
		ref := refOf(listed[i])
		if found[i] = a.earlier[ref]; !r.showsUnchanged(found[i]) {
			found[i], errs[i] = r.deployment(ctx, request{ref: ref})
		}
		if errs[i] != nil {
			found[i] = nil
		}
		a.progress(fmt.Sprintf("%s: stack %d of %d", ref.Region, done.Add(1), len(listed)))
		return nil
	})
	return slices.DeleteFunc(found, func(d *deployment) bool { return d == nil || d.stack == nil }), cmp.Or(append(errs, stopped)...)
}

func (r *region) showsUnchanged(d *deployment) bool {
	if d == nil || !d.AtRest() {
		return false
	}
	for _, m := range d.members {
		if r.listed[m.ID].Stack != m.Stack {
			return false
		}
	}
	return true
}
