package target

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/templatefile"
)

const markText = "cfnh adopt writes this folder. Edit the templates that it was made from.\n"

// Files is the target that writes plain templates into another folder, changed or not, each under its own name.
type Files struct {
	app    *assembly.Assembly
	dir    string
	loaded snapshot
}

// ToFolder returns the target for plain templates that haven't been edited yet.
func ToFolder(app *assembly.Assembly, dir string) *Files {
	return &Files{app: app, dir: dir, loaded: takeSnapshot(app)}
}

// Location returns where a stack's template is written.
func (f *Files) Location(s *assembly.Stack) string {
	return filepath.Join(f.dir, filepath.FromSlash(s.Template.Name))
}

// Edited reports whether a pass has changed any of a stack's templates.
func (f *Files) Edited(s *assembly.Stack) bool { return f.edited(s.Template) }

// edited counts the templates nested in it too.
func (f *Files) edited(t *assembly.Template) bool {
	return t.InAssembly() && (f.loaded.differs(t.File) || slices.ContainsFunc(slices.Collect(maps.Values(t.Nested)), f.edited))
}

// NeedsPackaging reports whether a stack's copy nests a local file where its source has a URL.
func (f *Files) NeedsPackaging(s *assembly.Stack) bool {
	for logicalID, child := range s.Template.Nested {
		if f.edited(child) && !isLocal(assembly.NestedURL(s.Template.Root.Get("Resources", logicalID))) {
			return true
		}
	}
	return false
}

// Changes lists the files to write. It refuses to write over a source.
func (f *Files) Changes() (Changes, error) {
	writes := []Write{{Name: assembly.OutputMark, Data: []byte(markText)}}
	for _, s := range f.app.Stacks {
		for _, t := range s.Templates() {
			if !t.InAssembly() || t.Uploaded && !f.edited(t.Template) {
				continue
			}
			for _, file := range append([]*assembly.File{t.File}, t.Twins...) {
				w, err := f.template(t.Template, file)
				if err != nil {
					return Changes{}, templatefile.InFile(file.Location, err)
				}
				writes = append(writes, w)
			}
		}
		for _, location := range s.Companions {
			w, err := f.companion(s, location)
			if err != nil {
				return Changes{}, err
			}
			writes = append(writes, w)
		}
	}
	if err := f.checkSourcesSpared(writes); err != nil {
		return Changes{}, err
	}
	// Several stacks may nest one template.
	slices.SortStableFunc(writes, func(a, b Write) int { return strings.Compare(a.Name, b.Name) })
	return Changes{Dir: f.dir, Writes: slices.CompactFunc(writes, func(a, b Write) bool { return a.Name == b.Name })}, nil
}

// template keeps the very bytes of a file in which nothing has to change.
func (f *Files) template(t *assembly.Template, file *assembly.File) (w Write, err error) {
	w = Write{Name: file.Name, Data: file.Original, Mode: modeOf(file.Location)}
	root := t.Root.Clone()
	dir := filepath.FromSlash(path.Dir(file.Name))
	if err := movePaths(root, filepath.Join(f.app.Dir, dir), filepath.Join(f.dir, dir)); err != nil {
		return w, err
	}
	// A nested stack's template is written too, and that is the one to deploy.
	for logicalID, child := range t.Nested {
		url := assembly.NestedURL(root.Get("Resources", logicalID))
		if url == nil || !child.InAssembly() {
			continue
		}
		written := assembly.NestedURL(t.Root.Get("Resources", logicalID))
		if path.Join(path.Dir(t.Name), written.Str()) == child.Name {
			*url = *written
		} else if relative, err := filepath.Rel(dir, filepath.FromSlash(child.Name)); err == nil && (isLocal(written) || f.edited(child)) {
			*url = *template.NewString(filepath.ToSlash(relative))
		}
	}
	if string(root.JSON()) != f.loaded[t.File] {
		w.Data, err = templatefile.Marshal(root, file.Original)
	}
	return w, err
}

// companion copies a file that the deploy tool looks for beside the template.
func (f *Files) companion(s *assembly.Stack, location string) (w Write, err error) {
	w = Write{Name: path.Join(path.Dir(s.Template.Name), filepath.Base(location)), Mode: modeOf(location)}
	if w.Data, err = os.ReadFile(location); err != nil || filepath.Base(location) != assembly.ServerlessState || !f.Edited(s) {
		return w, err
	}
	state, err := templatefile.Parse(location, w.Data)
	if err != nil {
		return w, err
	}
	state.Ensure("service", "provider").Set("compiledCloudFormationTemplate", s.Template.Root)
	w.Data, err = templatefile.Marshal(state, w.Data)
	return w, err
}

// modeOf keeps a copy as private as its source, and lets its owner write it.
func modeOf(location string) os.FileMode {
	if info, err := os.Stat(location); err == nil {
		return info.Mode().Perm() | 0o600
	}
	return 0
}

// checkSourcesSpared refuses to replace an input, or any file of a folder that is another project.
func (f *Files) checkSourcesSpared(writes []Write) error {
	var sources []os.FileInfo
	add := func(location string) {
		if info, err := os.Stat(location); err == nil {
			sources = append(sources, info)
		}
	}
	for file := range f.loaded {
		add(file.Location)
	}
	_, unmarked := os.Stat(filepath.Join(f.dir, assembly.OutputMark))
	for _, w := range writes {
		location := filepath.Join(f.dir, filepath.FromSlash(w.Name))
		old, err := os.Stat(location)
		switch {
		case err != nil:
		case slices.ContainsFunc(sources, func(source os.FileInfo) bool { return os.SameFile(source, old) }):
			return fmt.Errorf("--output %s would write over %s, which is a source; give a folder of its own, such as build", f.dir, location)
		case unmarked != nil && !has(f.dir, w):
			return fmt.Errorf("--output %s would write over %s, which cfnh didn't write; delete that, or give a folder of its own", f.dir, location)
		}
	}
	return nil
}

// Order lists the stacks so that each comes after those that it needs, and otherwise as they were given.
func Order(app *assembly.Assembly) (ordered []*assembly.Stack) {
	seen := map[*assembly.Stack]bool{}
	var visit func(all []*assembly.Stack)
	visit = func(all []*assembly.Stack) {
		for _, s := range all {
			if !seen[s] {
				seen[s] = true
				visit(s.Needs)
				ordered = append(ordered, s)
			}
		}
	}
	visit(app.Stacks)
	return ordered
}
