package deployed

import (
	"cmp"
	"context"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/cloudcontrol"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
)

// Identifier returns Cloud Control's name for what a stack has retained, or "" if it has none.
func Identifier(s *model.Stack, r kept.Retained) string {
	unknown := func(string) string { return "" }
	return cmp.Or(string(r.Identifier), schema.Identifier(r.Type, string(r.PhysicalID), s.Root().Deployed.ID, unknown))
}

// withoutGone leaves out what has certainly been deleted. An entry that can't be looked up stays, and that is no error:
// a role that only deploys need not reach Cloud Control.
func (a *Account) withoutGone(ctx context.Context, s *model.Stack, entries []kept.Retained) (left []kept.Retained, err error) {
	control := a.in(s.Ref.Account).control
	presence := make([]cloudcontrol.Presence, len(entries))
	err = each(ctx, len(entries), readsAtOnce, func(ctx context.Context, i int) error {
		presence[i] = cloudcontrol.Unsupported
		if identifier := Identifier(s, entries[i]); identifier != "" {
			presence[i], _ = control.Find(ctx, cloudcontrol.Resource{Region: s.Ref.Region, Type: entries[i].Type, Identifier: identifier})
		}
		return nil
	})
	var gone []kept.ID
	for i, r := range entries {
		if presence[i] == cloudcontrol.Gone && r.AttachedTo != r.PhysicalID {
			gone = append(gone, r.PhysicalID)
		}
	}
	for i, r := range entries {
		// Such a thing as a queue's policy has no address of its own, and has gone with its queue.
		wentWithOwner := presence[i] != cloudcontrol.Present && slices.Contains(gone, r.AttachedTo)
		if presence[i] != cloudcontrol.Gone && !wentWithOwner {
			left = append(left, r)
		}
	}
	return left, err
}
