// Package refs lists the references between stacks, with their producers and holders. Those
// in Parameter Store are judged as the writer judges them, and the others read from CloudFormation.
package refs

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
)

// State sums an export up.
type State string

// The states.
const (
	Held State = "held"
	Free State = "free"
	// StaleHold means that it has holds, and all of them are stale.
	StaleHold State = "stale hold"
	// Retired means that its writer dropped it while it was held.
	Retired State = "retired"
	// Missing means that a stack reads an output which its producer doesn't have.
	Missing State = "missing"
)

// Ref is an export with what its tags were found to mean.
type Ref struct {
	*exports.Export
	// Owner is nil if no writer of ours has the export.
	Owner     *stacks.Ref
	OwnerGone bool
	// Orphaned means that it has owners, and the stack of every one is gone.
	Orphaned bool
	Holders  []exports.Holder
	// HistoryDenied is set if earlier values may not be read.
	// A holder then counts as behind whenever it took an earlier version.
	HistoryDenied error
}

// State returns the export's state.
func (r Ref) State() State {
	switch {
	case r.Retired():
		return Retired
	case len(exports.Live(r.Holders)) > 0:
		return Held
	case len(r.Holders) > 0:
		return StaleHold
	default:
		return Free
	}
}

// Scanner reads one account.
type Scanner struct {
	store    exports.Store
	stacks   *stacks.Client
	region   string
	progress func(string)
}

// NewScanner returns a scanner that tells progress what it is doing.
func NewScanner(cfg aws.Config, progress func(string)) *Scanner {
	return &Scanner{store: exports.NewStore(cfg), stacks: stacks.New(cfg), region: cfg.Region, progress: progress}
}

// ClosedRegion is the error for a region that isn't enabled, or where even listing is denied.
type ClosedRegion struct{ Cause error }

func (c ClosedRegion) Error() string { return c.Cause.Error() }

// Scan returns the exports under the paths in a region, by name.
func (s *Scanner) Scan(ctx context.Context, region string, paths []string) ([]Ref, error) {
	var found []*exports.Export
	for _, path := range paths {
		listed, err := s.store.List(ctx, region, path, func(n int) { s.progress(fmt.Sprintf("%s: %d parameters", region, len(found)+n)) })
		if awsclient.OutOfReach(err) && len(found) == 0 {
			return nil, ClosedRegion{err}
		}
		if err != nil {
			return nil, err
		}
		found = append(found, listed...)
	}
	slices.SortFunc(found, func(a, b *exports.Export) int { return a.Compare(b.Key) })
	found = slices.CompactFunc(found, func(a, b *exports.Export) bool { return a.Key == b.Key })
	return s.verify(ctx, slices.DeleteFunc(found, (*exports.Export).Secure))
}

// Read returns those of some exports that exist, judged afresh.
func (s *Scanner) Read(ctx context.Context, keys []exports.Key) ([]Ref, error) {
	found, err := s.store.Read(ctx, keys)
	if err != nil {
		return nil, err
	}
	return s.verify(ctx, found)
}

// FindBehind marks the holders that took another value than their export has now.
func (s *Scanner) FindBehind(ctx context.Context, all []Ref) error {
	for i, r := range all {
		err := s.store.FindBehind(ctx, r.Export, r.Holders)
		if err == nil {
			continue
		}
		// Only this read needs ssm:GetParameters, so a listing works without that permission.
		if !awsclient.Denied(err) {
			return err
		}
		all[i].HistoryDenied = err
		for j, h := range r.Holders {
			r.Holders[j].Behind = !h.Stale && h.Version != 0 && h.Version != r.Version
		}
	}
	return nil
}

// tagsAtOnce is how many tag reads pass between reports of progress.
const tagsAtOnce = 40

// verify reads all tags first, so that one look at a stack settles all of its holds.
func (s *Scanner) verify(ctx context.Context, found []*exports.Export) ([]Ref, error) {
	read := 0
	for batch := range slices.Chunk(found, tagsAtOnce) {
		if err := s.store.ReadTags(ctx, batch); err != nil {
			return nil, err
		}
		read += len(batch)
		s.progress(fmt.Sprintf("%s: tags of %d of %d", batch[0].Region, read, len(found)))
	}
	var all []Ref
	verifier := exports.NewVerifier(s.stacks)
	for i, export := range found {
		s.progress(fmt.Sprintf("%s: holders of %d of %d", export.Region, i+1, len(found)))
		r := Ref{Export: export, Holders: verifier.Holders(ctx, export)}
		slices.SortStableFunc(r.Holders, func(a, b exports.Holder) int { return strings.Compare(a.Name(), b.Name()) })
		if len(export.Owners) > 0 {
			owner := slices.MaxFunc(export.Owners, func(a, b exports.Owner) int { return a.Since.Compare(b.Since) })
			r.Owner, r.OwnerGone = &owner.Stack, verifier.OwnerGone(ctx, owner, export)
			r.Orphaned = !slices.ContainsFunc(export.Owners, func(o exports.Owner) bool { return !verifier.OwnerGone(ctx, o, export) })
		}
		// Outside CDK's path, a parameter with none of our tags is somebody's own.
		if export.Exists && (strings.HasPrefix(export.Name, exports.CDKPath) || !export.Unmarked() || len(r.Holders) > 0) {
			all = append(all, r)
		}
	}
	// An interrupted verifier takes every hold for live.
	return all, ctx.Err()
}
