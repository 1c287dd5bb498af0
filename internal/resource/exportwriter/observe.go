package exportwriter

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
	"github.com/cfnhandlers/cfnhandlers/internal/lifecycle"
)

// observe plans every export that is still watched, and returns the steps that write.
func (p *pass) observe(ctx context.Context) ([]task, error) {
	progress, readAt := p.req.Progress, time.Now()
	found, err := p.read(ctx, progress.watched)
	if err != nil {
		return nil, err
	}
	planned := make([]task, len(found))
	for i, export := range found {
		if planned[i], err = p.plan(ctx, progress.watched[i], export); err != nil {
			return nil, err
		}
		// A parameter that another writer has just created may show before its tags do.
		if t := planned[i]; t.Exists && t.Unmarked() && !t.LostItsMark() && p.declared[t.index].Change != exports.Unchanged && t.Version == 1 {
			if err := exports.AwaitReads(readAt, t.Modified); err != nil {
				return nil, err
			}
		}
	}
	if err := p.refusal(ctx, planned...); err != nil {
		return nil, err
	}

	var tasks []task
	progress.watched = nil
	for _, t := range planned {
		mayYetChange := !progress.Reads.Trusts(readAt) && p.declared[t.index].Change != exports.Unchanged
		if t.Writes() {
			tasks = append(tasks, t)
		}
		if t.Writes() || mayYetChange {
			progress.watched = append(progress.watched, t.index)
		} else {
			p.logNotice(t.Step)
		}
	}
	return tasks, nil
}

// read reads tags only where they can matter.
func (p *pass) read(ctx context.Context, indices []int) ([]*exports.Export, error) {
	prefetched := p.req.Progress.prefetched
	p.req.Progress.prefetched = nil
	if len(prefetched) == len(indices) {
		return prefetched, nil
	}
	keys := make([]exports.Key, len(indices))
	for i, index := range indices {
		keys[i] = p.declared[index].Key
	}
	isDropped := func(index int) bool { return p.declared[index].Change == exports.Dropped }
	if confirming := p.req.Progress.Reads.Rounds > 0; confirming && !slices.ContainsFunc(indices, isDropped) {
		return p.store.ReadWithTags(ctx, keys)
	}
	found, err := p.store.Read(ctx, keys)
	if err != nil {
		return nil, err
	}
	var changing, others []*exports.Export
	for i, export := range found {
		declared := p.declared[indices[i]]
		if declared.Value != export.Value {
			changing = append(changing, export)
		} else if declared.Change != exports.Unchanged || p.req.Progress.createdUntagged[indices[i]] {
			others = append(others, export)
		}
	}
	// Exports tend to share their holders, so those of the first few are looked up while the rest are read.
	split := min(len(changing), exports.BatchSize)
	first, rest := changing[:split], changing[split:]
	if err := p.store.ReadTags(ctx, first); err != nil {
		return nil, err
	}
	err = awsclient.Together(ctx,
		func() error { return p.verifier.Prepare(ctx, first) },
		func() error { return p.store.ReadTags(ctx, slices.Concat(rest, others)) },
	)
	if err != nil {
		return nil, err
	}
	return found, p.verifier.Prepare(ctx, rest)
}

// plan finds out what an export's tags mean, as far as the rules need to know, and asks them.
func (p *pass) plan(ctx context.Context, index int, export *exports.Export) (task, error) {
	declared := p.declared[index]
	// What the stack goes back to must be there, so only what it drops or leaves alone may be out of reach.
	if export.Unreachable != nil && (declared.Change == exports.Added || declared.Change == exports.Changed) {
		return task{}, export.Unreachable
	}
	seen := p.verifier.SortOwners(ctx, export, p.rules.Me, p.isMine)
	p.mu.Lock()
	seen.VersionBefore, seen.CreatedUntagged = p.req.Progress.VersionsBefore[index], p.req.Progress.createdUntagged[index] && export.Unmarked()
	seen.SwappedMarks = p.req.Progress.Undoing && p.req.Progress.swappedMarks[index]
	p.mu.Unlock()

	changes := declared.Value != export.Value || declared.Change == exports.Dropped
	if changes || p.rules.WatchesForLateHolds(seen) {
		seen.Holders = exports.Live(p.verifier.Holders(ctx, export))
	}
	var err error
	if version := p.rules.VersionToRestore(declared, seen); version > 0 {
		if seen.FoundValue, err = p.store.ValueAt(ctx, export, version); err == nil && seen.FoundValue == "" {
			p.req.Log.Warn("the value from before the takeover is no longer kept, so the export keeps the new one", zap.String("export", export.Name))
		}
	} else if changes && len(seen.Holders) > 0 && p.rules.MayBeReturning(declared) {
		seen.PreviousValue, err = p.store.PreviousValue(ctx, export)
	}
	if err == nil {
		err = ctx.Err() // a check that ran out of time would pass for doubt
	}
	return task{Step: p.rules.Plan(declared, seen), index: index, plannedAt: time.Now()}, err
}

// planAgain reads the tasks' tags afresh. It fails if the request is now refused.
func (p *pass) planAgain(ctx context.Context, tasks ...task) ([]task, error) {
	found := make([]*exports.Export, len(tasks))
	for i, t := range tasks {
		found[i] = new(*t.Export)
	}
	if err := p.store.ReadTags(ctx, found); err != nil {
		return nil, err
	}
	fresh := make([]task, len(tasks))
	for i, t := range tasks {
		var err error
		if fresh[i], err = p.plan(ctx, t.index, found[i]); err != nil {
			return nil, err
		}
	}
	return fresh, p.refusal(ctx, fresh...)
}

func (p *pass) isMine(mark exports.Mark) bool {
	if p.req.Kind == lifecycle.UnansweredCreateDelete {
		return mark.Resource == p.rules.Me.Resource && p.req.Abandoned.Covers(mark.Since, mark.Instance)
	}
	return mark.Same(p.rules.Me)
}

// refusal returns why the request must not carry out the tasks, or nil.
func (p *pass) refusal(ctx context.Context, tasks ...task) error {
	steps := make([]exports.Step, len(tasks))
	for i, t := range tasks {
		steps[i] = t.Step
	}
	// The clocks that stamp requests differ, so the stack's events have the last word.
	if slices.ContainsFunc(steps, p.rules.Overtaken) && !p.req.IsLatest(ctx, time.Now()) {
		return lifecycle.ErrLateRepeat
	}
	return exports.Refusal(steps, exports.GeneratedByCDK(p.req.LogicalID))
}
