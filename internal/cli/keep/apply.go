package keep

import (
	"fmt"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
)

// apply makes edits to the app's templates in memory, and returns those that changed something.
func apply(stacks map[*assembly.Stack]*model.Stack, edits []Edit, originalTexts []string) (made []Edit, err error) {
	for _, edit := range edits {
		if edit.After != nil {
			if needs := len(edit.Stack.Needs); edit.Stack.DeployAfter(edit.After) && len(edit.Stack.Needs) > needs {
				made = append(made, edit)
			}
			continue
		}
		if edit.IsMade(nextFile(stacks[edit.Stack], edit.Template).Root) {
			continue
		}
		file, err := ownFile(stacks[edit.Stack], edit.Template, originalTexts)
		if err != nil {
			return made, err
		}
		edit.Apply(file.Root)
		made = append(made, edit)
	}
	return made, nil
}

// nextFile returns the next version of a template, to read. A nested stack that the app has removed has its deployed one.
func nextFile(s *model.Stack, path string) *assembly.Template {
	t := s.Source.Template
	for _, logicalID := range strings.Split(path, "/")[1:] {
		if t = t.Nested[logicalID]; t == nil {
			break
		}
	}
	switch {
	case t != nil:
		return t
	case s.Previous.At(path) != nil:
		return s.Previous.At(path).File
	default:
		return &assembly.Template{File: &assembly.File{}}
	}
}

// ownFile returns the next version of a template, to change. A nested stack gets a
// file of its own if it has none, or shares one with a twin.
func ownFile(s *model.Stack, path string, originalTexts []string) (*assembly.Template, error) {
	t, at := s.Source.Template, ""
	for _, logicalID := range strings.Split(path, "/")[1:] {
		at += "/" + logicalID
		child := nextFile(s, at)
		if child.Root == nil {
			return nil, fmt.Errorf("the template of %s%s is not in the assembly, so --keep-used can't edit it", s, at)
		}
		if child.InAssembly() && s.Source.Uses(child) <= 1 {
			t = child
			continue
		}
		copied, err := s.Source.Nest(t, at, child)
		if err != nil {
			return nil, err
		}
		if !child.InAssembly() {
			if lost := recoverTexts(copied.Root, "the nested stack "+s.String()+at, originalTexts); len(lost) > 0 {
				return nil, stopsForLostTexts(lost)
			}
		}
		t = copied
	}
	return t, nil
}
