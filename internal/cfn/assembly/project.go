package assembly

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/samconfig"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/templatefile"
)

// A project is a folder with one stack of its own, which is named after the folder or by its samconfig.
// That stack's file may be there twice: as it is written, and as it is packaged.
var (
	sourceName   = regexp.MustCompile(`^template\.(yaml|yml|json)$`)
	packagedName = regexp.MustCompile(`^(packaged([-._]template)?|template[-._]packaged)\.(yaml|yml|json)$`)
)

// buildFolder is where "sam build" leaves a project's template.
const buildFolder = ".aws-sam/build"

func (l *loader) isProject(dir string, entries []fs.DirEntry) bool {
	return samconfig.Find(l.location(dir)) != "" || slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return sourceName.MatchString(entry.Name()) || packagedName.MatchString(entry.Name())
	})
}

// addProject adds a stack for each template of a folder, and one for all forms of the folder's own.
func (l *loader) addProject(dir string, templates []*Template) error {
	config, err := l.config(dir)
	if err != nil {
		return err
	}
	deployed := path.Join(dir, filepath.ToSlash(config.Template))
	if config.Template != "" && path.Dir(deployed) != dir && l.has(".", deployed) {
		t, err := l.template(deployed, Assets{}, 0)
		if err != nil {
			return err
		}
		templates = append(templates, t)
	}
	// A packaged file may be out of date, so it counts only if it is asked for, or alone.
	var own *Template
	for _, suits := range []func(t *Template) bool{
		func(t *Template) bool { return t.Name == deployed },
		func(t *Template) bool { return sourceName.MatchString(path.Base(t.Name)) },
		func(t *Template) bool { return isPackaged(t, config) },
		func(t *Template) bool {
			return config.Location != "" && len(l.topLevel(stacksOf(templates...))) == 1 && !l.isNested(t)
		},
	} {
		if i := slices.IndexFunc(templates, suits); i >= 0 && own == nil {
			own = templates[i]
		}
	}
	for _, s := range stacksOf(templates...) {
		switch t := s.Template; {
		case own == nil || dir == "." && config.Location == "":
		case StackNameOf(t.Name) == StackNameOf(own.Name):
			s.belongTo(dir, config)
		case sourceName.MatchString(path.Base(t.Name)) || isPackaged(t, config):
			l.passOver(t.Name, fmt.Sprintf("%s: it is the same stack as %s; to take it instead, give its path", t.Location, own.Location))
			continue
		}
		l.Stacks = append(l.Stacks, s)
	}
	return nil
}

func (l *loader) isNested(t *Template) bool {
	for _, parent := range l.templates {
		for _, child := range parent.Nested {
			if child == t {
				return true
			}
		}
	}
	return false
}

// addLone adds a template that was given by its own path. The samconfig beside it may be another template's.
func (l *loader) addLone(t *Template) error {
	dir := path.Dir(t.Name)
	config, err := l.config(dir)
	if err != nil {
		return err
	}
	s, base := stacksOf(t)[0], path.Base(t.Name)
	if sourceName.MatchString(base) || isPackaged(t, config) || config.Location != "" && l.isDescribed(t, config) {
		s.belongTo(dir, config)
	}
	l.Stacks = append(l.Stacks, s)
	return nil
}

// isDescribed reports whether a template with a name of its own is the one that a samconfig deploys:
// the folder has no other by default, or this is that one packaged, which has the same resources.
func (l *loader) isDescribed(t *Template, config *samconfig.Config) bool {
	names := []string{"template.yaml", "template.yml", "template.json"}
	if config.Template != "" {
		names = []string{config.Template}
	}
	for _, name := range names {
		if source, err := templatefile.Load(filepath.Join(filepath.Dir(config.Location), name)); err == nil {
			return slices.Equal(logicalIDs(source), logicalIDs(t.Root))
		}
	}
	return true
}

func logicalIDs(root *template.Node) []string {
	return slices.Sorted(slices.Values(root.Get("Resources").Keys()))
}

func isPackaged(t *Template, config *samconfig.Config) bool {
	return packagedName.MatchString(path.Base(t.Name)) || path.Base(t.Name) == filepath.Base(config.Packaged)
}

// config returns an empty one if the folder has no samconfig.
func (l *loader) config(dir string) (*samconfig.Config, error) {
	folder := l.location(dir)
	if absolute, _ := filepath.Abs(folder); strings.HasSuffix(filepath.ToSlash(absolute), "/"+buildFolder) {
		folder = filepath.Join(folder, "..", "..")
	}
	location := cmp.Or(samconfig.Find(l.location(dir)), samconfig.Find(folder))
	if location == "" {
		return &samconfig.Config{}, nil
	}
	return samconfig.Load(location, l.ConfigEnv)
}

// stacksOf names each stack after its file.
func stacksOf(templates ...*Template) (stacks []*Stack) {
	for _, t := range templates {
		stacks = append(stacks, &Stack{Name: path.Base(StackNameOf(t.Name)), Path: StackNameOf(t.Name), Template: t})
	}
	return stacks
}

// belongTo makes a stack the own one of a project's folder.
func (s *Stack) belongTo(dir string, config *samconfig.Config) {
	s.ownsFolder = true
	s.Region, s.Profile, s.Named = config.Region, config.Profile, config.StackName != ""
	if project := path.Clean(strings.TrimSuffix("/"+dir, "/"+buildFolder)); project != "/" && project != "." {
		s.Name, s.Path = cmp.Or(config.StackName, path.Base(project)), project[1:]
	} else if s.Named {
		s.Name, s.Path = config.StackName, config.StackName
	}
	if s.Config = config.Location; s.Config != "" {
		s.Companions = []string{config.Location}
	}
	// SAM passes on only what the template declares.
	s.Parameters = map[string]string{}
	for name, value := range config.Parameters {
		if s.Template.Root.Get("Parameters", name) != nil {
			s.Parameters[name] = value
		}
	}
}

// KnownAs reports whether a user could mean a plain template by a word: its path
// or its file's name, with or without the extension, or its folder's if it is that folder's own.
func (s *Stack) KnownAs(word string) bool {
	word = StackNameOf(filepath.ToSlash(filepath.Clean(word)))
	location := filepath.ToSlash(s.Template.Location)
	words := []string{s.Path, StackNameOf(s.Template.Name), StackNameOf(location), StackNameOf(path.Base(location))}
	if s.ownsFolder || sourceName.MatchString(path.Base(location)) || packagedName.MatchString(path.Base(location)) {
		folder, _ := filepath.Abs(filepath.Dir(s.Template.Location))
		words = append(words, path.Dir(location), filepath.Base(folder), path.Base(s.Path))
	}
	return slices.Contains(words, word)
}
