package gc

import (
	"context"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cli/refs"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
)

// Cleanup is what gc does to one export in Parameter Store.
type Cleanup struct {
	exports.Key
	Action Action
	// Stale are the holds that go.
	Stale []exports.Holder
	Done  bool
}

// Action is a kind of cleanup.
type Action int

// The actions.
const (
	// Release removes the stale holds, and leaves the export.
	Release Action = iota
	// DeleteRetired is for an export that its owner has dropped.
	DeleteRetired
	// DeleteOrphan is for one whose owners are all gone.
	DeleteOrphan
)

// cleanupOf says what can go. An export with no tag never can: it may have weak consumers.
func cleanupOf(r refs.Ref, orphans bool) (c Cleanup, needed bool) {
	c = Cleanup{Key: r.Key, Stale: slices.DeleteFunc(slices.Clone(r.Holders), func(h exports.Holder) bool { return !h.Stale })}
	switch held := len(c.Stale) < len(r.Holders); {
	case !held && orphans && r.Orphaned:
		c.Action = DeleteOrphan
	case !held && r.Retired():
		c.Action = DeleteRetired
	}
	return c, c.Action != Release || len(c.Stale) > 0
}

// tidy does the cleanups that are still due, and puts what it did in their place.
// Parameter Store has no conditional write, so each batch is judged again just beforehand.
func (c *Collector) tidy(ctx context.Context, cleanups []Cleanup, report func(Cleanup)) error {
	for len(cleanups) > 0 {
		var keys []exports.Key
		for _, cleanup := range cleanups {
			if len(keys) == exports.BatchSize || cleanup.Region != cleanups[0].Region {
				break
			}
			keys = append(keys, cleanup.Key)
		}
		now, err := c.scanner.Read(ctx, keys)
		if err != nil {
			return err
		}
		// A batch that has begun is finished and reported, even after Ctrl-C.
		if err := c.tidyBatch(context.WithoutCancel(ctx), cleanups[:len(keys)], now, report); err != nil {
			return err
		}
		cleanups = cleanups[len(keys):]
	}
	return nil
}

func (c *Collector) tidyBatch(ctx context.Context, batch []Cleanup, now []refs.Ref, report func(Cleanup)) error {
	var deletions []*Cleanup
	var doomed []*exports.Export
	for _, r := range now {
		planned := &batch[slices.IndexFunc(batch, func(other Cleanup) bool { return other.Key == r.Key })]
		due, needed := cleanupOf(r, planned.Action == DeleteOrphan)
		if !needed {
			continue
		}
		*planned = due
		if due.Action != Release {
			deletions, doomed = append(deletions, planned), append(doomed, r.Export)
			continue
		}
		var tags []string
		for _, h := range due.Stale {
			tags = append(tags, h.TagKeys...)
		}
		if err := c.store.Untag(ctx, r.Export, tags); err != nil {
			return err
		}
		planned.Done = true
		report(*planned)
	}
	if err := c.store.Delete(ctx, doomed); err != nil {
		return err
	}
	for _, deletion := range deletions {
		deletion.Done = true
		report(*deletion)
	}
	return nil
}
