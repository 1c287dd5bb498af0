package compare

import (
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// Resource is a deployed resource that stands behind a value.
type Resource struct {
	// Before is the template that it is in. After is nil if that is of a nested stack which goes.
	Before, After   *model.Template
	LogicalID, Type string
	// Direct means that the value names it. Otherwise another resource behind the value refers to it.
	Direct  bool
	Removed bool
	// Replaced is Same for a resource that is removed.
	Replaced Difference
}

// Deleted says whether the deploy deletes the resource, which a Retain policy prevents.
func (r Resource) Deleted() Difference {
	switch {
	case r.Removed && retains(r.Before.Resources[r.LogicalID].Get("DeletionPolicy")):
		return Same
	case r.Removed:
		return Different
	case retains(r.After.Resources[r.LogicalID].Get("UpdateReplacePolicy")):
		return Same
	default:
		return r.Replaced
	}
}

// retains is true for Retain and RetainExceptOnCreate.
func retains(policy *template.Node) bool { return strings.HasPrefix(policy.Str(), "Retain") }

// Behind lists the resources behind a value in one of the older stack's templates, those that it names first.
func (a *App) Behind(t *model.Template, value *template.Node) []Resource {
	s := search{app: a, seen: map[visit]bool{}}
	s.follow(t, value.References(), true)
	// The list grows while it is walked.
	for i := 0; i < len(s.found); i++ {
		r := s.found[i]
		s.follow(r.Before, r.Before.Resources[r.LogicalID].Get("Properties").References(), false)
	}
	return s.found
}

type search struct {
	app   *App
	seen  map[visit]bool
	found []Resource
}

type visit struct {
	in *model.Template
	template.Reference
}

func (s *search) follow(t *model.Template, refs []template.Reference, direct bool) {
	for _, ref := range refs {
		key, isOutput := strings.CutPrefix(ref.Attribute, "Outputs.")
		child := t.Nested[ref.Name]
		if child == nil || !isOutput {
			ref.Attribute, child = "", nil
		}
		if s.seen[visit{t, ref}] {
			continue
		}
		s.seen[visit{t, ref}] = true
		switch {
		case child != nil:
			s.follow(child, child.Root.Get("Outputs", key, "Value").References(), direct)
		case t.Resources[ref.Name] != nil:
			s.add(t, ref.Name, direct)
		case t.Parent != nil:
			s.follow(t.Parent, t.Given.Get(ref.Name).References(), direct)
		}
	}
}

func (s *search) add(t *model.Template, logicalID string, direct bool) {
	r := Resource{Before: t, After: t.Stack.Next.At(t.Path), LogicalID: logicalID, Type: t.TypeOf(logicalID), Direct: direct}
	r.Removed = r.After == nil || r.After.Resources[logicalID] == nil
	if !r.Removed {
		r.Replaced = s.app.Templates(t, r.After).Replaces(logicalID)
	}
	s.found = append(s.found, r)
}
