package deployed

import (
	"cmp"
	"context"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
)

// Producer returns the stack behind an export if it may have a second name for it, and else nil.
func (a *Account) Producer(ctx context.Context, l model.Link) (*model.Stack, error) {
	ref, err := a.producerOf(ctx, l)
	if ref.Name == "" || err != nil {
		return nil, err
	}
	ref = stacks.Ref{Name: ref.Name, Region: ref.Region, Account: l.Account}
	if known := a.deployments[ref]; known == nil {
		if err := a.enter(ctx, ref, lookupRole{}); err != nil {
			return nil, err
		}
		described, err := a.in(ref.Account).stacks.Lookup(ctx, ref)
		if described.RootID != "" {
			ref.Name = stacks.ParseID(described.RootID).Name
			described, err = a.in(ref.Account).stacks.Lookup(ctx, ref)
		}
		if err != nil || !hasRecord(described) {
			return nil, err
		}
	}
	return a.Stack(ctx, ref)
}

// hasRecord goes by a stack's outputs. With version 1 of the record only a second name shows.
func hasRecord(d stacks.Description) bool {
	for key := range d.Outputs {
		if key == kept.Output || key != model.FirstName(key) {
			return true
		}
	}
	return false
}

func (a *Account) producerOf(ctx context.Context, l model.Link) (stacks.Ref, error) {
	if !awsclient.IsRegion(l.Region) {
		return stacks.Ref{}, nil
	}
	switch l.Kind.Evidence {
	case model.ImportList:
		exporters, err := a.NativeExports(ctx, &model.Stack{Ref: stacks.Ref{Region: l.Region, Account: l.Account}})
		return exporters[l.Name], err
	case model.Tags:
		claims, err := a.Claims(ctx, []model.Link{l})
		return cmp.Or(claims[l].Owners...), err
	default:
		ref, _ := l.Output()
		return ref, nil
	}
}
