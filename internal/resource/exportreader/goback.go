package exportreader

import (
	"cmp"
	"context"
	"slices"

	"go.uber.org/zap"

	"github.com/cfnhandlers/cfnhandlers/internal/exports"
	"github.com/cfnhandlers/cfnhandlers/internal/lifecycle"
	"github.com/cfnhandlers/cfnhandlers/pkg/cfnresponse"
)

// goBack undoes the request that went from before to after, whose properties have
// the fingerprint undone. It returns the exports of before, as they then are.
func (r *reader) goBack(ctx context.Context, req *request, before, after exports.Claim, undone string) ([]*exports.Export, error) {
	id := req.ResourceID(idPrefix)
	me, successor := markOf(req, id), markOf(req, successorID(id, after))
	keys := slices.Clone(before.Keys)
	for _, key := range after.Keys {
		if !before.Has(key) {
			keys = append(keys, key)
		}
	}

	hasLaterStamp := func(export *exports.Export) bool {
		hold := holdOf(me, export)
		return hold != nil && hold.Sent.After(req.Sent)
	}
	read := func() ([]*exports.Export, error) {
		found, err := r.store.Tolerant().ReadTagsThenValues(ctx, keys)
		if req.MayBeMimicked && slices.ContainsFunc(found, hasLaterStamp) {
			return nil, lifecycle.ErrLateRepeat
		}
		return found, err
	}
	found, err := r.retag(ctx, req, read, func(export *exports.Export) change {
		wasHeld := before.Has(export.Key)
		rel := release{prefix: after.Prefix, leavesWhatItFound: true, isMine: func(m exports.Mark) bool {
			return m.Same(successor) || m.Same(me) && !wasHeld
		}}
		var c change
		switch hold := holdOf(me, export); {
		case !wasHeld:
		case hold != nil && hold.ChangedBy == undone:
			hold.Version, hold.ChangedBy, hold.PreviousVersion = hold.PreviousVersion, "", 0
			c = renew(req, *hold, before.Prefix, export)
		case hold != nil && req.MayBeMimicked:
			c = renew(req, *hold, before.Prefix, export)
		case hold == nil && req.Kind != lifecycle.Cancelled && !after.Has(export.Key) && isUnguarded(export, before.Prefix):
			// If this is no rollback after all, the name must not be left without a hold.
			c = renew(req, newHold(me, before.Prefix, export), before.Prefix, export)
		}
		c.untag = rel.tagsToRemove(req.Progress, export)
		return c
	})
	if err != nil {
		return nil, err
	}
	return found[:len(before.Keys)], nil
}

func isUnguarded(export *exports.Export, prefix string) bool {
	return export.Exists && export.Unreachable == nil && !export.Secure() && !export.Full() && !slices.Contains(export.CDKHolds, prefix)
}

// answerAsBefore returns the values whose versions the holds record. Where one
// records none, an import is as it was given, and an attribute is the live value.
func (r *reader) answerAsBefore(ctx context.Context, req *request, found []*exports.Export) (cfnresponse.Result, error) {
	me, values := markOf(req, req.PhysicalID), map[string]string{}
	var unrecorded []*exports.Export
	for _, export := range found {
		var value string
		if hold := holdOf(me, export); hold != nil && hold.Version > 0 && export.Exists && !export.Secure() {
			var err error
			if value, err = r.store.ValueAt(ctx, export, hold.Version); err != nil {
				return cfnresponse.Result{}, err
			}
		}
		_, given := req.Properties.ReaderProps.Imports[export.Name]
		switch {
		case value != "":
			values[canonical(export.Name)] = value
		case export.Exists && !export.Secure():
			unrecorded = append(unrecorded, export)
			if !given {
				values[canonical(export.Name)] = export.Value
			}
		case export.Unreachable != nil && !given:
			return cfnresponse.Result{}, export.Unreachable
		case export.Unreachable == nil:
			req.Log.Warn("export is gone, so the rollback can't hold it", zap.String("export", export.Name))
		}
	}

	// What no longer fits has grown since the reader took it.
	slices.SortFunc(unrecorded, func(a, b *exports.Export) int { return cmp.Compare(len(b.Value), len(a.Value)) })
	for _, export := range unrecorded {
		if req.Fits(answer(req, req.PhysicalID, values)) == nil {
			break
		}
		previous, err := r.store.PreviousValue(ctx, export)
		if err != nil {
			return cfnresponse.Result{}, err
		}
		if previous != "" && len(previous) < len(export.Value) {
			values[canonical(export.Name)] = previous
		}
	}
	return answer(req, req.PhysicalID, values), nil
}
