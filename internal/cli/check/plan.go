package check

import (
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
)

// writersStep asks the writer's own rules what it would do to an export that these stacks still hold at its turn.
// A value that may change is taken to change.
func writersStep(d *deploy, e *forecast.Export, holders []forecast.Holder) exports.Step {
	seen := observe(d, e)
	for _, h := range holders {
		seen.Holders = append(seen.Holders, exports.Holder{Stack: h.Ref})
	}
	rules := exports.Writer{Phase: exports.Deploying, Warn: e.Writer.Warns, IsUpdate: true, MadeByCDK: seen.Unmarked()}
	if e.CleanUp {
		rules.Phase, rules.IsUpdate = exports.CleaningUp, false
	}
	declared := exports.Declared{Key: seen.Key, Change: declaredChange(e), Value: seen.Value}
	if e.Change.Difference != compare.Same {
		// The plan only asks whether the values differ, and the new one may not be known yet.
		declared.Value = "not " + seen.Value
	}
	return rules.Plan(declared, seen)
}

// declaredChange says how the writer's new properties differ from its old ones about the export.
func declaredChange(e *forecast.Export) exports.Change {
	switch {
	case e.After == nil:
		return exports.Dropped
	case e.Before == nil || e.Before.Writer.LogicalID != e.Writer.LogicalID:
		return exports.Added
	case e.Drifted:
		return exports.Unchanged
	default:
		return exports.Changed
	}
}

// observe returns the parameter as its writer would find it, less its holders.
func observe(d *deploy, e *forecast.Export) *exports.Observed {
	if e.Stored == nil {
		// Without a live check, it is taken to be as the older template would have left it.
		own := exports.Export{Key: exports.Key{Region: e.Region, Name: e.Name}, Exists: e.Before != nil, Value: e.Value}
		own.Owners = []exports.Owner{{}}
		return &exports.Observed{Export: &own, Mine: &own.Owners[0]}
	}
	seen := &exports.Observed{Export: e.Stored}
	var others []exports.Owner
	for _, owner := range e.Stored.Owners {
		switch {
		case d.HolderAt(owner.Stack, e.Link).Next == e.Producer:
			seen.Mine = &owner
		case slices.Contains(e.Claims.Owners, owner.Stack):
			others = append(others, owner)
		}
	}
	// A stack that has lost a name to the producer leaves its tag behind.
	if seen.Mine == nil {
		seen.Rivals = others
	}
	return seen
}
