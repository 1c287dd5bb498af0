package exports

import (
	"slices"
	"time"
)

// Phase is what a writer's request is for, as far as that is known. It only ever
// chooses between outcomes that are each safe.
type Phase int

// The phases.
const (
	// Deploying is a Create, or an Update that goes forward.
	Deploying Phase = iota
	// RollingBack is an Update or Delete that undoes another request.
	RollingBack
	// Cancelled is a request that undoes its own work.
	Cancelled
	// CleaningUp is a Delete at the end of an update.
	CleaningUp
	// DeletingStack is a Delete of the whole stack.
	DeletingStack
	// UnknownUpdate and UnknownDelete are requests whose stack can't be read.
	UnknownUpdate
	UnknownDelete
)

// Undoes reports whether the request is certainly on the way back, which nothing may refuse.
func (p Phase) Undoes() bool { return p == RollingBack || p == Cancelled }

// Writer is what a request brings to the plan of each of its exports.
type Writer struct {
	Phase Phase
	// Warn lets held exports through.
	Warn bool
	// Me is the mark that the request would write.
	Me       Mark
	IsUpdate bool
	// MadeByCDK means that CDK's handler created the resource, and so its exports carry no mark.
	MadeByCDK bool
	// AlwaysStamps has a rollback stamp also the exports that are still as it wants them.
	AlwaysStamps bool
}

// Step is what to do about one parameter.
type Step struct {
	*Observed
	// Refusal fails the request. Notice is only logged.
	Refusal, Notice Obstacle

	// Create and Overwrite write NewValue.
	Create, Overwrite, Delete bool
	NewValue                  string
	Tag                       map[string]string
	Untag                     []string
}

// Writes reports whether the step changes anything.
func (s Step) Writes() bool {
	return s.Create || s.Overwrite || s.Delete || len(s.Tag)+len(s.Untag) > 0
}

// SwapsMarks reports whether the step retires the export, or takes it out of retirement.
func (s Step) SwapsMarks() bool {
	return s.Tag[RetiredKey] != "" || slices.Contains(s.Untag, RetiredKey)
}

// Plan decides about one parameter. It makes no call and reads no clock.
func (w Writer) Plan(declared Declared, seen *Observed) Step {
	switch {
	case seen.Unreachable != nil:
		return Step{Observed: seen, Notice: OutOfReach}
	case declared.Change != Dropped:
		return w.planValue(declared, seen)
	case !seen.Exists:
		return Step{Observed: seen}
	case w.givesBack(seen):
		return w.planUndo(seen)
	default:
		return w.planDrop(seen)
	}
}

func (w Writer) planValue(declared Declared, seen *Observed) Step {
	step := Step{Observed: seen, NewValue: declared.Value}
	if !seen.Exists {
		step.Create, step.Tag = true, w.ownerTag(declared, Owner{Mark: w.Me, Found: FoundUnmarked})
		return step
	}
	differs := seen.Value != declared.Value
	if !differs && declared.Change == Unchanged && !seen.CreatedUntagged {
		return step
	}

	obstacle := seen.foreign()
	if obstacle == NoObstacle && w.leavesHoldersBehind(declared, seen) {
		if w.Warn || w.MayBeReturning(declared) && seen.PreviousValue == declared.Value {
			step.Notice = HeldChange
		} else {
			obstacle = HeldChange
		}
	}
	switch {
	case obstacle != NoObstacle && w.mayRefuse(declared, obstacle):
		step.Refusal = obstacle
	case obstacle != NoObstacle:
		step.Notice = obstacle
	case !differs && w.Phase.Undoes() && seen.Unmarked() && !seen.LostItsMark():
		// CDK made this one, and the Update that is being undone never got to it.
	default:
		step.Overwrite = differs
		w.claim(declared, &step)
	}
	return step
}

// leavesHoldersBehind reports whether a holder has, or may have, another value than the declared one.
func (w Writer) leavesHoldersBehind(declared Declared, seen *Observed) bool {
	if seen.Value != declared.Value {
		return len(seen.Holders) > 0
	}
	// A reader may have taken hold just before the write, too late for the writer to see it.
	return w.WatchesForLateHolds(seen) && slices.ContainsFunc(seen.Holders, func(h Holder) bool { return h.Version <= seen.VersionBefore })
}

// WatchesForLateHolds reports whether the holders matter although the value is already written.
func (w Writer) WatchesForLateHolds(seen *Observed) bool {
	return w.Phase == Deploying && !w.Warn && seen.VersionBefore > 0
}

// MayBeReturning reports whether the request may be undoing a change of value.
// It may then write a held export, if [Observed.PreviousValue] proves it.
func (w Writer) MayBeReturning(declared Declared) bool {
	return declared.Change != Unchanged && (w.Phase.Undoes() || w.Phase == UnknownUpdate)
}

// mayRefuse keeps to refusals whose mirror image succeeds.
func (w Writer) mayRefuse(declared Declared, obstacle Obstacle) bool {
	switch w.Phase {
	case Deploying:
		return declared.Change != Unchanged
	case UnknownUpdate:
		// A change to someone else's parameter would be refused in both directions.
		return declared.Change == Added || declared.Change == Changed && obstacle == HeldChange
	default:
		return false
	}
}

// claim makes the parameter this writer's, and records which request wrote it.
func (w Writer) claim(declared Declared, step *Step) {
	seen := step.Observed
	if seen.Retirement != nil {
		step.Untag = []string{RetiredKey}
	}
	if mine := seen.Mine; mine != nil {
		// The stamp tells an earlier request that is still running to stop, if its stack can't.
		isNews := step.Overwrite || (!w.Phase.Undoes() || w.AlwaysStamps) && mine.Sent.Before(w.Me.Sent)
		if tag := w.ownerTag(declared, *mine); isNews && tag[mine.Key()] != mine.Value() {
			step.Tag = tag
		}
		return
	}

	owner := Owner{Mark: w.Me, Found: seen.origin(), FoundVersion: seen.Version}
	if seen.CreatedUntagged || seen.SwappedMarks && seen.Unmarked() {
		owner.FoundVersion = 0
	}
	step.Tag = w.ownerTag(declared, owner)
	if seen.Full() {
		step.Untag = seen.markKeys()
		return
	}
	// The last departed owner's tag stays, for a rollback to fall back on.
	for _, departed := range seen.Departed {
		if slices.ContainsFunc(seen.Departed, func(other Owner) bool { return other.Since.After(departed.Since) }) {
			step.Untag = append(step.Untag, departed.Key())
		}
	}
}

func (w Writer) ownerTag(declared Declared, owner Owner) map[string]string {
	switch {
	case w.Phase.Undoes():
		owner.Purpose = ForRollingBack
	case w.IsUpdate && declared.Change == Added:
		owner.Purpose = ForAdding
	default:
		owner.Purpose = ForDeploying
	}
	owner.Sent = slices.MaxFunc([]time.Time{owner.Sent, w.Me.Sent}, time.Time.Compare)
	return map[string]string{owner.Key(): owner.Value()}
}

// Overtaken reports whether the step would overturn the work of a request that was sent after this one.
func (w Writer) Overtaken(step Step) bool {
	if step.Mine != nil && w.isOutdatedBy(*step.Mine) {
		return step.Writes()
	}
	return step.Overwrite && slices.ContainsFunc(step.Siblings, w.isOutdatedBy)
}

// isOutdatedBy reports whether a later request wrote the tag. A cancelled request and its rollback work towards the same end.
func (w Writer) isOutdatedBy(owner Owner) bool {
	return owner.Sent.After(w.Me.Sent) && (w.Phase != Cancelled || owner.Purpose != ForRollingBack)
}
