package exports

import (
	"context"
	"slices"
	"strings"
	"time"
)

// Observed is a parameter together with what its tags were found to mean to one writer.
type Observed struct {
	*Export
	// Mine is the writer's own owner tag, if it has one.
	Mine *Owner
	// Siblings are other writers of its stack, Rivals those of other live
	// stacks, and Departed those of stacks that are gone.
	Siblings, Rivals, Departed []Owner
	// Holders leaves out the stale ones.
	Holders []Holder

	// The rest is needed only where a [Writer] method says so.

	// VersionBefore is the version that this very request overwrote, if it has.
	VersionBefore int64
	// CreatedUntagged means that this request's overwrite found the parameter gone, and so made a new one.
	CreatedUntagged bool
	// SwappedMarks means that this request, now cancelled, had retired the export or taken it
	// back. Its removal of the one mark may have landed after the rollback's removal of the other.
	SwappedMarks bool
	// FoundValue is the value at [Writer.VersionToRestore], and PreviousValue the one before the present.
	FoundValue, PreviousValue string
}

// SortOwners says what each of an export's owners is to the writer me. Of the tags that isMine accepts, the latest counts.
func (v *Verifier) SortOwners(ctx context.Context, export *Export, me Mark, isMine func(Mark) bool) *Observed {
	seen := &Observed{Export: export}
	for _, owner := range export.Owners {
		if isMine(owner.Mark) && (seen.Mine == nil || owner.Since.After(seen.Mine.Since)) {
			seen.Mine = &owner
		}
	}
	for _, owner := range export.Owners {
		switch {
		case seen.Mine != nil && owner.Same(seen.Mine.Mark):
		case owner.Stack == me.Stack:
			seen.Siblings = append(seen.Siblings, owner)
		// An owner from before this writer's own claim was found gone then.
		case seen.Mine != nil && owner.Since.Before(seen.Mine.Since), v.OwnerGone(ctx, owner, export):
			seen.Departed = append(seen.Departed, owner)
		default:
			seen.Rivals = append(seen.Rivals, owner)
		}
	}
	return seen
}

// foreign says why the parameter isn't this writer's to write.
func (o *Observed) foreign() Obstacle {
	switch {
	case o.Secure():
		return SecureString
	case len(o.Rivals) > 0:
		return OwnedElsewhere
	case o.Unmarked() && !o.LostItsMark() && !strings.HasPrefix(o.Name, CDKPath):
		return NotAnExport
	default:
		return NoObstacle
	}
}

// LostItsMark reports whether a parameter without a writer's tag is an export
// all the same. One whose tags are full must give up one mark before it can take
// the next, and the request may have been cut off in between.
func (o *Observed) LostItsMark() bool {
	return o.Unmarked() && (o.CreatedUntagged || o.SwappedMarks || len(o.Holds) > 0 && o.Count >= maxTags-1)
}

// takenSince reports whether another writer claimed the parameter after t.
func (o *Observed) takenSince(t time.Time) bool {
	return slices.ContainsFunc(slices.Concat(o.Siblings, o.Rivals), func(owner Owner) bool { return owner.Since.After(t) })
}

// mayHaveTakenMyValue reports whether a holder may have read the parameter since the writer claimed it.
func (o *Observed) mayHaveTakenMyValue(holder Holder) bool {
	return o.Mine == nil || holder.Version == 0 || holder.Version > o.Mine.FoundVersion
}

// isBorrowed reports whether undoing the writer's claim gives the parameter back to someone, rather than to nobody.
func (o *Observed) isBorrowed() bool {
	return o.Mine.FoundVersion > 0 && (o.Mine.Found != FoundOwned || len(o.Owners) > 1)
}

// origin is what a new owner records as found. Where there are owners already, that is what they found.
func (o *Observed) origin() Found {
	if o.Retired() {
		return FoundRetired
	}
	found := FoundUnmarked
	for _, owner := range o.Owners {
		if owner.FoundVersion == 0 || owner.Found == FoundOwned {
			return FoundOwned
		}
		found = owner.Found
	}
	return found
}

// markKeys returns the keys of the owners' tags and of the retired tag.
func (o *Observed) markKeys() []string {
	var keys []string
	for _, owner := range o.Owners {
		keys = append(keys, owner.Key())
	}
	if o.Retirement != nil {
		keys = append(keys, RetiredKey)
	}
	return keys
}
