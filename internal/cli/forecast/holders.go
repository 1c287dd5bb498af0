package forecast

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

// HolderOf returns a deployed stack of the app as a holder.
func HolderOf(deployed *model.Stack) Holder {
	return Holder{Ref: deployed.Ref, Label: deployed.String(), Next: deployed.Next}
}

// Drops reports whether deploying the holder releases the export.
func (h Holder) Drops(l model.Link) bool {
	return h.Next != nil && !h.Next.Imports(l) && !h.Next.MayImportMore(l.Kind) &&
		(h.Next.Previous.Imports(l) || h.Next.Previous.MayImportMore(l.Kind))
}

// addImporters notes the holders that the app's deployed templates show.
func (f *Forecast) addImporters(e *Export) {
	for _, s := range f.importers.At(e.Link) {
		e.addHolder(HolderOf(s))
	}
}

// FindHolders adds the holders that only AWS knows of. [Of] does so where they can matter.
func (f *Forecast) FindHolders(ctx context.Context, wanted ...*Export) error {
	var links []model.Link
	for _, e := range wanted {
		// A parameter can exist, and be held, before its export does.
		if e.Before != nil || e.Kind.Evidence == model.Tags {
			links = append(links, e.Link)
		}
	}
	claims, err := f.Source.Claims(ctx, links)
	if err != nil {
		return err
	}
	for _, e := range wanted {
		e.Claims = claims[e.Link]
		if e.IsAtRisk() && !e.Computed {
			pinners, unsearched := f.Source.PinnedElsewhere(ctx, e.Link)
			e.Claims.Holders = slices.Concat(e.Claims.Holders, pinners)
			// For an output, that is told of already.
			if e.Before.OutputKey == "" {
				e.Claims.Unsearched = unsearched
			}
		}
		f.addImporters(e)
		for _, claim := range e.Claims.Holders {
			h := f.HolderAt(claim.Stack, e.Link)
			h.Unsure, h.Behind = claim.Unsure, claim.Behind
			h.Label = cmp.Or(claim.Label, h.Label)
			// A stack can't import its own native export.
			if !h.Unsure || !e.Kind.Regional || h.Next != e.Producer {
				e.addHolder(h)
			}
		}
	}
	return nil
}

// HolderAt returns the top-level stack that a claim on a link leads to.
func (f *Forecast) HolderAt(ref stacks.Ref, l model.Link) Holder {
	if ref.Account == "" || l.Account == "" {
		ref.Account = l.Account
	}
	ref.ID = ""
	if topLevel := f.topLevels[ref]; topLevel != nil {
		return HolderOf(topLevel)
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
