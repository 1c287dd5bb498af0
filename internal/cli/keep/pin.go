package keep

import (
	"context"
	"regexp"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// pinExports spells out the present value of each export in use that would change, and moves the app's value to a second name.
func pinExports(_ context.Context, s *situation, plan *Plan) (edits []Edit, err error) {
	endangered := s.endangered(plan, forecast.Changed, forecast.MaybeChanged)
	// A name that has only just been given the app's value is judged in the next round.
	settled := map[model.Link]bool{}
	for _, export := range endangered {
		if settled[export.Link] {
			continue
		}
		k := carry(s, plan, export)
		value, err := presentValue(s, plan, k, export)
		if err != nil {
			return nil, err
		}
		if export.After.Written() == nil {
			return nil, cannotKeep(k, "a transform makes it")
		}
		edits = append(edits, editsOf(export.After.Template, template.Change{Path: export.After.Site, Value: value})...)

		// An output has a name for each kind of reference, and all of them get the pin.
		twins := slices.DeleteFunc(slices.Clone(endangered), func(other *forecast.Export) bool { return !slices.Contains(export.After.Twins(), other.After) })
		// An export that the app has dropped has no new value for consumers to move to.
		isDropped := !slices.ContainsFunc(twins, func(twin *forecast.Export) bool { return carry(s, plan, twin).State == Held }) &&
			!isInAppAsWritten(s, export.After)
		for _, twin := range twins {
			settled[twin.Link] = true
			notePin(s, carry(s, plan, twin), twin)
		}
		if !isDropped {
			number := freeNumber(plan, export.After)
			edits = append(edits, moveValue(s, plan, export.After, number)...)
			for _, twin := range export.After.Twins() {
				settled[twin.Second(number)] = true
			}
		}
	}
	return edits, nil
}

// isInAppAsWritten reports whether the app itself has the value at a declaration's site, under any name.
func isInAppAsWritten(s *situation, d *model.Declaration) bool {
	return slices.ContainsFunc(s.written[d.Stack().Source].Exports, func(written *model.Declaration) bool {
		return written.Template.Path == d.Template.Path && slices.Equal(written.Site, d.Site)
	})
}

// masked matches an output that is made from a NoEcho value.
var masked = regexp.MustCompile(`\*{4}`)

func presentValue(s *situation, plan *Plan, k *Kept, export *forecast.Export) (*template.Node, error) {
	isOutput, value := export.Before.OutputKey != "", template.NewString(export.Value)
	if !export.ValueKnown || isOutput && masked.MatchString(export.Value) {
		return nil, cannotKeep(k, "its present value can't be read")
	}
	if isOutput {
		plan.lostTexts = append(plan.lostTexts, recoverTexts(value, "the value of "+export.Name, s.OriginalTexts)...)
	}
	return value, nil
}

// startPin notes what the deployed value depends on, unless an earlier deploy has.
func startPin(k *Kept, export *forecast.Export) {
	if k.Pin == nil {
		k.Pin = &Pin{}
		k.Pin.add(export.Before.Template, export.Before.Value)
	}
}

func notePin(s *situation, k *Kept, export *forecast.Export) {
	startPin(k, export)
	k.State, k.Pin.Current = Frozen, ""
	if k.Pin.Earlier {
		return
	}
	k.Change = &Change{Certain: export.Fate == forecast.Changed, AllowedBy: idsThatAllow(k, export)}
	for _, holder := range k.Holders {
		switch {
		// The consumers of a plain template have pipelines of their own, in which they follow.
		case holder.Next == nil && !s.app.Bare:
			k.Change.LeftBehind = append(k.Change.LeftBehind, holder.Label+", which is outside this assembly")
		case holder.Next.MayImportMore(k.Kind) && !holder.Next.Imports(k.Link):
			k.Change.LeftBehind = append(k.Change.LeftBehind, holder.Label+", whose imports are computed")
		}
	}
}

func idsThatAllow(k *Kept, export *forecast.Export) (ids []string) {
	for _, r := range export.Resources {
		if r.Replaced != compare.Same {
			ids = append(ids, r.LogicalID)
		}
	}
	for _, r := range k.Pin.Resources {
		ids = append(ids, r.LogicalID)
	}
	// That is the writer's logical id, or the output's key.
	return append(ids, export.Before.Site[1])
}

// freeNumber returns the first number under which none of a value's names is pinned.
func freeNumber(plan *Plan, d *model.Declaration) int {
	for number := 2; ; number++ {
		if !slices.ContainsFunc(d.Twins(), func(twin *model.Declaration) bool {
			k := plan.kept(twin.Second(number))
			return k != nil && k.Pin != nil
		}) {
			return number
		}
	}
}

// moveValue exports the app's value under a second name, and has consumers read that.
// If that name turns out to be held with another value, the next round pins it and moves the value on.
func moveValue(s *situation, plan *Plan, d *model.Declaration, number int) []Edit {
	edits := editsOf(d.Template, d.Kind.Declare(d, number, d.Written().Clone()))
	if d.Template.Parent != nil {
		edits = append(edits, editsOf(d.Template.Parent, d.RepointParent(number)...)...)
	}
	for _, twin := range d.Twins() {
		second := twin.Second(number)
		following, leftBehind := follow(s, plan, twin, second)
		edits = append(edits, following...)
		for _, k := range plan.Kept {
			switch {
			case k.Link == second:
				k.State = Held
			case k.Link == twin.Link && k.Pin != nil, k.State == Moved && k.current() == twin.Link:
				k.State, k.Pin.Current = Moved, second.Name
			}
			if k.Link == twin.Link && k.Change != nil {
				k.Change.LeftBehind = append(k.Change.LeftBehind, leftBehind...)
			}
		}
	}
	return edits
}
