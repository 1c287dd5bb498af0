package exportwriter

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
)

const (
	writeQuota = "Parameter Store's quota"
	// fewWrites is how many a request can make slowly and still be done in minutes.
	fewWrites = 10
	// freshPlan is how old a plan may be when its first write is made.
	freshPlan = time.Second
	// takeoverPatience is how long a former owner, or a last holder, may take to miss our claim and delete the name.
	takeoverPatience = 2 * exports.ReadLag
)

// apply writes values before it drops any, so that a move between regions never leaves none.
func (p *pass) apply(ctx context.Context, tasks []task) error {
	var values, drops []task
	deletes := map[string][]task{}
	p.totalWrites = p.req.Progress.Written
	for _, t := range tasks {
		switch {
		case t.Delete:
			deletes[t.Region] = append(deletes[t.Region], t)
		case p.declared[t.index].Change == exports.Dropped:
			drops = append(drops, t)
		default:
			values = append(values, t)
		}
		if t.Create || t.Overwrite || t.Delete && len(deletes[t.Region])%exports.BatchSize == 1 {
			p.totalWrites++
		}
	}

	if p.totalWrites <= fewWrites {
		ctx = awsclient.Yielding(ctx)
	}
	// The first write goes alone, so that a spent quota costs one call to find.
	first := min(len(values), 1)
	for _, group := range [][]task{values[:first], values[first:], drops} {
		if err := awsclient.Each(ctx, group, func(t task) error { return unlessOutdated(p.write(ctx, t)) }); err != nil {
			return err
		}
	}
	return p.deleteAll(ctx, deletes)
}

// deleteAll stops watching the exports whose deletion any read would show by the time it is done.
func (p *pass) deleteAll(ctx context.Context, byRegion map[string][]task) error {
	deletedAt := map[int]time.Time{}
	for _, inRegion := range byRegion {
		for batch := range slices.Chunk(inRegion, exports.BatchSize) {
			err := p.delete(ctx, batch)
			if errors.Is(err, exports.ErrOutdated) {
				continue
			}
			if err != nil {
				return err
			}
			for _, t := range batch {
				deletedAt[t.index] = time.Now()
			}
		}
	}
	progress := p.req.Progress
	progress.watched = slices.DeleteFunc(progress.watched, func(index int) bool {
		at, deleted := deletedAt[index]
		return deleted && progress.Reads.NeedsNoRead(at)
	})
	return nil
}

// unlessOutdated leaves an export that has changed since it was read to the next observation.
func unlessOutdated(err error) error {
	if errors.Is(err, exports.ErrOutdated) {
		return nil
	}
	return err
}

// write carries out a step in an order that any later pass can pick up from.
func (p *pass) write(ctx context.Context, t task) error {
	if t.Create {
		return p.spendQuota(ctx, func(ctx context.Context) error { return p.store.Create(ctx, t.Export, t.NewValue, t.Tag) })
	}
	if time.Since(t.plannedAt) > freshPlan {
		fresh, err := p.planAgain(ctx, t)
		if err != nil {
			return err
		}
		if t = fresh[0]; t.Create || t.Delete {
			return exports.ErrOutdated
		}
	}
	p.logNotice(t.Step)
	p.mu.Lock()
	if t.Mine == nil && !t.Unmarked() && p.declared[t.index].Change != exports.Dropped {
		p.req.Progress.Reads.ExpectWritesUntil(time.Now().Add(takeoverPatience))
	}
	if t.SwapsMarks() && !p.req.Progress.Undoing {
		p.req.Progress.swappedMarks[t.index] = true
	}
	p.mu.Unlock()

	tag := func() error {
		return p.req.Write(ctx, func(ctx context.Context) error { return p.store.Tag(ctx, t.Export, t.Tag) })
	}
	untag := func() error {
		return p.req.Write(ctx, func(ctx context.Context) error { return p.store.Untag(ctx, t.Export, t.Untag) })
	}
	overwrite := func() error { return p.overwrite(ctx, t) }
	order := []func() error{tag, overwrite, untag}
	if t.Full() {
		order = []func() error{untag, tag, overwrite}
	}
	for _, do := range order {
		if err := do(); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) overwrite(ctx context.Context, t task) error {
	if !t.Overwrite {
		return nil
	}
	progress := p.req.Progress
	var created bool
	err := p.spendQuota(ctx,
		func(ctx context.Context) (err error) {
			created, err = p.store.Overwrite(ctx, t.Export, t.NewValue)
			return err
		},
		func() error {
			if err := p.stillPlanned(ctx, func(fresh task) bool { return fresh.Overwrite }, t); err != nil {
				return err
			}
			p.mu.Lock()
			defer p.mu.Unlock()
			if progress.VersionsBefore[t.index] == 0 && !progress.Undoing {
				progress.VersionsBefore[t.index] = t.Version
			}
			return nil
		},
	)
	if created {
		p.mu.Lock()
		defer p.mu.Unlock()
		progress.createdUntagged[t.index] = true
	}
	return err
}

func (p *pass) delete(ctx context.Context, batch []task) error {
	doomed := make([]*exports.Export, len(batch))
	for i, t := range batch {
		doomed[i] = t.Export
	}
	return p.spendQuota(ctx,
		func(ctx context.Context) error { return p.store.Delete(ctx, doomed) },
		func() error { return p.stillPlanned(ctx, func(fresh task) bool { return fresh.Delete }, batch...) },
	)
}

// stillPlanned runs right before each attempt, since a reader may take hold while a write waits for its turn.
func (p *pass) stillPlanned(ctx context.Context, wanted func(task) bool, tasks ...task) error {
	fresh, err := p.planAgain(ctx, tasks...)
	for _, t := range fresh {
		if err == nil && !wanted(t) {
			err = exports.ErrOutdated
		}
	}
	return err
}

// spendQuota makes one of the calls that Parameter Store rations, unless the request can no longer finish in time.
func (p *pass) spendQuota(ctx context.Context, call func(context.Context) error, checks ...func() error) error {
	keepsPace := func() error {
		p.mu.Lock()
		written := p.req.Progress.Written
		p.mu.Unlock()
		return p.req.CheckPace(ctx, written, p.totalWrites, writeQuota)
	}
	err := p.req.Write(ctx, call, append([]func() error{keepsPace}, checks...)...)
	if err == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.req.Progress.Written++
	}
	return err
}
