package exports

import "slices"

// givesBack reports whether dropping the export is to undo the writer's claim on it.
// Where the phase is unknown, it is whenever the owner tag allows for that.
func (w Writer) givesBack(seen *Observed) bool {
	switch w.Phase {
	case RollingBack, Cancelled:
		return true
	case UnknownUpdate:
		return seen.Mine != nil && seen.Mine.Purpose == ForAdding
	case UnknownDelete:
		return seen.Mine != nil && seen.isBorrowed() && !w.MadeByCDK && !seen.takenSince(seen.Mine.Since)
	default:
		return false
	}
}

// VersionToRestore returns the version whose value a dropped export goes back to, or 0.
func (w Writer) VersionToRestore(declared Declared, seen *Observed) int64 {
	switch {
	case declared.Change != Dropped || !seen.Exists || seen.Secure() || !w.givesBack(seen):
		return 0
	case w.Phase == Cancelled && slices.ContainsFunc(slices.Concat(seen.Siblings, seen.Rivals), w.isOutdatedBy):
		// The value is another writer's by now, even if it is the one that this request wrote.
		return 0
	case !w.Phase.Undoes() && slices.ContainsFunc(seen.Holders, seen.mayHaveTakenMyValue):
		return 0
	case seen.Mine != nil && !seen.takenSince(seen.Mine.Since):
		return seen.Mine.FoundVersion
	case seen.Mine == nil && seen.Value == declared.OldValue:
		// The rollback removed the owner tag before this request's write landed.
		return seen.VersionBefore
	default:
		return 0
	}
}

// planUndo takes back what a request did to a name that it added.
func (w Writer) planUndo(seen *Observed) Step {
	step := Step{Observed: seen, NewValue: seen.FoundValue, Overwrite: seen.FoundValue != "" && seen.FoundValue != seen.Value}
	mine := seen.Mine
	switch {
	case mine == nil && !seen.LostItsMark():
	case mine != nil && (seen.isBorrowed() || len(seen.Rivals) > 0 || seen.takenSince(mine.Since)):
		step.Untag = []string{mine.Key()}
		if mine.Found == FoundRetired && len(seen.Owners) == 1 {
			step.Tag = w.retiredTag()
		}
		if !w.Phase.Undoes() {
			step.Notice = InDoubt
		}
		if w.Phase == UnknownDelete && step.Overwrite && len(seen.Siblings) > 0 {
			// A repeat of the Create can't read the stack either. The time in this tag tells it that it is late.
			step.Tag = w.ownerTag(Declared{}, seen.Siblings[0])
		}
	case mine != nil && mine.Found == FoundOwned && seen.Full():
		// The tag took the place of the former owner's, and now stands in for it.
	case len(seen.Holders) > 0:
		w.retire(&step)
	default:
		step.Overwrite, step.Delete = false, true
	}
	return step
}

func (w Writer) planDrop(seen *Observed) Step {
	step := Step{Observed: seen}
	foreign := seen.foreign()
	switch {
	case seen.Mine != nil && (foreign != NoObstacle || w.sharesWithSibling(seen)):
		step.Notice, step.Untag = foreign, []string{seen.Mine.Key()}
	case foreign != NoObstacle:
		step.Notice = foreign
	case seen.Mine == nil && !w.ownsWithoutTag(seen):
		if seen.Unmarked() {
			step.Notice = InDoubt
		}
	case len(seen.Holders) == 0:
		step.Delete = true
	case w.Warn || w.Phase == CleaningUp:
		w.retire(&step)
	case w.IsUpdate:
		step.Refusal = HeldRemoval
	default:
		step.Refusal = HeldDeletion
	}
	return step
}

// ownsWithoutTag reports whether the writer may delete a parameter that lacks its owner tag.
func (w Writer) ownsWithoutTag(seen *Observed) bool {
	if !seen.Unmarked() {
		return w.Phase == DeletingStack && len(seen.Siblings) > 0
	}
	// An Update may be the mirror image of one that listed the name and was refused.
	return seen.LostItsMark() || w.MadeByCDK && w.Phase != UnknownUpdate
}

// sharesWithSibling reports whether another writer of this stack goes on exporting the name.
func (w Writer) sharesWithSibling(seen *Observed) bool {
	return w.Phase != DeletingStack && slices.ContainsFunc(seen.Siblings, func(sibling Owner) bool {
		// An earlier resource of this very logical id was retained, and is no writer any more.
		return sibling.Resource != w.Me.Resource || sibling.Since.After(seen.Mine.Since)
	})
}

func (w Writer) retire(step *Step) {
	step.Notice, step.Tag = HeldRemoval, w.retiredTag()
	for _, owner := range step.Owners {
		step.Untag = append(step.Untag, owner.Key())
	}
}

func (w Writer) retiredTag() map[string]string {
	return map[string]string{RetiredKey: w.Me.RetiredValue()}
}
