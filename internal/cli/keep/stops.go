package keep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

func unreadableError(err error) error {
	return fmt.Errorf("--keep-used can't tell what is in use, so nothing was changed:\n  %w", err)
}

func (k *keeper) physicalID(ctx context.Context, deployed *model.Template, logicalID string) (string, error) {
	id, err := k.account.PhysicalID(ctx, deployed, logicalID)
	if err != nil {
		return "", unreadableError(err)
	}
	return id, nil
}

func (k *keeper) allowed(s *assembly.Stack, logicalID string) bool {
	return slices.Contains(k.AllowReplace, s.Path+"/"+logicalID) || slices.Contains(k.AllowReplace, s.Name+"/"+logicalID)
}

func (k *keeper) stop(s *assembly.Stack, logicalID, why string) {
	line := why + "\n    To go ahead: " + display.Command("--allow-replace", s.Path+"/"+logicalID)
	if !slices.Contains(k.stops, line) {
		k.stops = append(k.stops, line)
	}
}

func (k *keeper) stopError() error {
	return errors.New("this deploy needs your decision, so nothing was changed:\n  " + strings.Join(k.stops, "\n  "))
}

// checkLeftBehind stops at a change that some holder would never see, unless an earlier deploy has made it.
func (k *keeper) checkLeftBehind(h *heldExport, export *check.Export) {
	for _, holder := range export.Holders {
		switch {
		case holder.Next == nil:
			h.leftBehind = append(h.leftBehind, holder.Label+", which is outside this assembly")
		case holder.Next.MayImportMore(export.Via) && !holder.Next.Imports(export.Link):
			h.leftBehind = append(h.leftBehind, holder.Label+", whose imports are computed")
		}
	}
	ids := idsThatAllow(h, export)
	if len(h.leftBehind) == 0 || h.pinnedEarlier || slices.ContainsFunc(ids, func(id string) bool { return k.allowed(h.producer, id) }) {
		return
	}
	verb := "changes"
	if export.Fate == check.MaybeChanged {
		verb = "may change"
	}
	k.stop(h.producer, ids[0], fmt.Sprintf("%s %s the value of %s. That would leave %s, on the old value, which would be kept for it.",
		h.producer.Path, verb, h.Link, strings.Join(h.leftBehind, ", and ")))
}

// idsThatAllow lists the logical ids with which --allow-replace lets a pinned export's change through, the most telling first.
func idsThatAllow(h *heldExport, export *check.Export) []string {
	var ids []string
	for _, r := range export.Resources {
		if r.Direct && r.Replaced != compare.Same {
			ids = append(ids, r.LogicalID)
		}
	}
	for _, r := range h.pin.Resources {
		ids = append(ids, r.LogicalID)
	}
	if export.Before.Writer != nil {
		return append(ids, export.Before.Writer.LogicalID)
	}
	return append(ids, export.Before.OutputKey)
}

const (
	flattenedCause = `but CloudFormation returns it with a "?", which may stand for a character outside ASCII`
	twoDeploys     = "leave it as it is in the app for one deploy, in which only its consumers let go of it, and change it in the next"
)

func flattenedError(h *heldExport, what string) error {
	return fmt.Errorf("to keep %s for %s, %s has to be put back, %s. Nothing was changed; %s", h.Link, h.heldBy(), what, flattenedCause, twoDeploys)
}

func cannotKeepError(h *heldExport, cause string) error {
	return fmt.Errorf("%s can't keep %s for %s, because %s. Nothing was changed; %s", h.producer.Path, h.Link, h.heldBy(), cause, twoDeploys)
}
