package assembly

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/templatefile"
)

var templateSuffix = regexp.MustCompile(`(?i)(\.template)?\.(json|ya?ml|template|cfn)$`)

// StackNameOf returns the name that a bare template gets from its file.
func StackNameOf(file string) string { return templateSuffix.ReplaceAllString(file, "") }

// bareFolder takes each template in the folder for a stack named after the file.
func (l *loader) bareFolder() error {
	l.Bare = true
	entries, err := fs.ReadDir(l.root.FS(), ".")
	if err != nil {
		return InFile(l.Dir, err)
	}
	for _, entry := range entries {
		name := StackNameOf(entry.Name())
		if name == entry.Name() || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || strings.HasSuffix(name, ".nested") {
			continue
		}
		t, err := l.bareTemplate(entry.Name())
		if err != nil {
			return err
		}
		if t != nil {
			l.Stacks = append(l.Stacks, &Stack{Name: name, Path: name, Template: t})
		}
	}

	l.Stacks = l.topLevel(l.Stacks)
	if len(l.Stacks) == 0 {
		return fmt.Errorf("%s has no manifest.json and no template (a .json or .yaml file with Resources); run \"cdk synth\" first%s",
			l.Dir, strings.Join(slices.Concat([]string{""}, l.PassedOver), "\npassed over "))
	}
	return nil
}

// topLevel leaves out the templates of nested stacks, and the second of two that say the same under one name, as JSON and YAML.
func (l *loader) topLevel(all []*Stack) (stacks []*Stack) {
	taken := map[string][]*Template{}
	for _, t := range l.templates {
		for _, child := range t.Nested {
			taken[StackNameOf(child.Name)] = append(taken[StackNameOf(child.Name)], child)
		}
	}
	for _, s := range all {
		if !slices.ContainsFunc(taken[s.Name], func(t *Template) bool { return saySame(t.Root, s.Template.Root) }) {
			stacks = append(stacks, s)
			taken[s.Name] = append(taken[s.Name], s.Template)
		}
	}
	return stacks
}

// saySame compares two templates, whichever way each spells Fn::GetAtt.
func saySame(a, b *template.Node) bool {
	respelt := func(root *template.Node) *template.Node {
		root = root.Clone()
		root.Walk(func(n *template.Node) {
			if read, literal := n.Attribute(); literal {
				n.Set("Fn::GetAtt", template.NewString(read.Name+"."+read.Attribute))
			}
		})
		return root
	}
	return a == b || respelt(a).Equal(respelt(b))
}

// loneTemplate takes one file of the folder for a stack.
func (l *loader) loneTemplate(name string) error {
	l.Bare, l.Lone = true, true
	t, err := l.template(name, Assets{}, 0)
	if err != nil {
		return err
	}
	if !isTemplate(t.File) {
		return fmt.Errorf("%s: not a template, since it has no Resources", t.Location)
	}
	l.Stacks = []*Stack{{Name: StackNameOf(name), Path: StackNameOf(name), Template: t}}
	return nil
}

// bareTemplate returns nil for another kind of file, such as a list of parameters or a Kubernetes manifest.
func (l *loader) bareTemplate(name string) (*Template, error) {
	if l.files[name] == nil {
		file, err := l.read(name)
		if err != nil {
			return nil, err
		}
		if err := l.parse(file); err != nil {
			if isNamedAsTemplate(name) || templatefile.LooksLikeTemplate(file.Original) {
				return nil, err
			}
			delete(l.files, name)
			l.PassedOver = append(l.PassedOver, err.Error())
			return nil, nil
		}
	}
	if !isTemplate(l.files[name]) {
		return nil, nil
	}
	return l.template(name, Assets{}, 0)
}

func isNamedAsTemplate(name string) bool {
	return strings.Contains(name, ".template") || strings.EqualFold(StackNameOf(name), "template")
}

// isTemplate is true for a stack that has lost its last resource too. In CodeDeploy's appspec, and in events, Resources is a list.
func isTemplate(f *File) bool {
	resources := f.Root.Get("Resources")
	return strings.Contains(f.Name, ".template") || resources != nil && !resources.Is(template.List) ||
		f.Root.Get("Outputs").Is(template.Map) || f.Root.Get("AWSTemplateFormatVersion") != nil || f.Root.Get("Transform") != nil
}
