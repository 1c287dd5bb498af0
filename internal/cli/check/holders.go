package check

import (
	"cmp"
	"context"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
)

// Holder is a stack that uses an export.
type Holder struct {
	// Ref is the zero value if a tag leads to no stack.
	Ref stacks.Ref
	// Label says who it is, and any doubt about it.
	Label string
	// Next is its version in the assembly, and nil if it has none.
	Next *model.Stack
	// Unsure means that it may not hold the export at all.
	Unsure bool
	// Behind means that it has an earlier value than the export's.
	Behind bool
}

func holderOf(deployed *model.Stack) Holder {
	return Holder{Ref: deployed.Ref, Label: deployed.String(), Next: deployed.Next}
}

// drops reports whether deploying the holder releases the export.
func (h Holder) drops(l model.Link) bool {
	return h.Next != nil && !h.Next.Imports(l) && !h.Next.MayImportMore(l.Via) &&
		(h.Next.Previous.Imports(l) || h.Next.Previous.MayImportMore(l.Via))
}

func membersOf(deployed []*model.Stack) map[stacks.Ref]*model.Stack {
	members := map[stacks.Ref]*model.Stack{}
	for _, s := range deployed {
		members[s.Ref] = s
		for _, t := range s.Templates[1:] {
			if t.Deployed.Name != "" {
				members[stacks.Ref{Name: t.Deployed.Name, Region: s.Ref.Region, Account: s.Ref.Account}] = s
			}
		}
	}
	return members
}

// FindHolders fills in the Holders of exports. [Analyze] does so for all but
// unchanged native exports, or with ChangesOnly for all that aren't unchanged.
func (a *Analysis) FindHolders(ctx context.Context, wanted ...*Export) error {
	var links []model.Link
	for _, e := range wanted {
		if e.Via == model.Parameter || e.Via == model.Native && e.Before != nil {
			links = append(links, e.Link)
		}
	}
	claims, err := a.source.Claims(ctx, links)
	if err != nil {
		return err
	}
	for _, e := range wanted {
		e.claims, e.Holders = claims[e.Link], nil
		for _, s := range a.importers.At(e.Link) {
			e.addHolder(holderOf(s))
		}
		for _, claim := range e.claims.Holders {
			h := a.holderAt(claim.Stack, e.Link)
			h.Unsure, h.Behind = claim.Unsure, claim.Behind
			h.Label = cmp.Or(claim.Label, h.Label)
			// A stack can't import its own native export.
			if !h.Unsure || e.Via != model.Native || h.Next != e.Producer {
				e.addHolder(h)
			}
		}
	}
	return nil
}

// holderAt returns the top-level stack that a claim on a link leads to.
func (a *Analysis) holderAt(ref stacks.Ref, l model.Link) Holder {
	if ref.Account == "" || l.Account == "" {
		ref.Account = l.Account
	}
	ref.ID = ""
	if topLevel := a.members[ref]; topLevel != nil {
		return holderOf(topLevel)
	}
	if ref.Name == "" {
		return Holder{}
	}
	return Holder{Ref: ref, Label: model.Describe(ref)}
}

func (e *Export) addHolder(h Holder) {
	i := slices.IndexFunc(e.Holders, func(other Holder) bool {
		return other.Label == h.Label || h.Next != nil && other.Next == h.Next
	})
	if i < 0 {
		e.Holders = append(e.Holders, h)
	} else if h.Behind {
		e.Holders[i].Behind = true
	}
}
