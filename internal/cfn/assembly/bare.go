package assembly

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/templatefile"
)

const (
	// OutputMark is the file that marks a folder as written by cfnh, so that its templates aren't taken for further stacks.
	OutputMark = ".cfnh-output"
	// searchDepth reaches a stack's folder in services/orders/infra.
	searchDepth = 3
	// maxUnnamedBytes is CloudFormation's limit, in UTF-16. A larger file is opened only if its name is a template's.
	maxUnnamedBytes = 2 << 20
)

var templateSuffix = regexp.MustCompile(`(?i)(\.template)?\.(json|ya?ml|template|cfn|txt)$`)

// StackNameOf returns the name that a bare template gets from its file.
func StackNameOf(file string) string { return templateSuffix.ReplaceAllString(file, "") }

// bare takes each template among the inputs for a stack.
func (l *loader) bare(inputs []input) error {
	l.Bare, l.Lone = true, len(inputs) == 1 && !inputs[0].isFolder
	for _, in := range inputs {
		if !in.isFolder {
			if err := l.loneTemplate(in.name); err != nil {
				return err
			}
			continue
		}
		found := len(l.Stacks)
		if err := l.search(in.name, 0); err != nil {
			return err
		}
		if len(l.Stacks) == found {
			return fmt.Errorf("%s has no manifest.json and no template (a .json or .yaml file with Resources); run \"cdk synth\" or \"serverless package\" first%s",
				l.location(in.name), strings.Join(slices.Concat([]string{""}, l.passedOver()), "\npassed over "))
		}
	}
	l.Stacks = l.topLevel(l.Stacks)
	l.PassedOver = l.passedOver()
	return nil
}

// search reads a folder that was given, and below it each that holds a stack of its own.
func (l *loader) search(dir string, depth int) error {
	entries, err := fs.ReadDir(l.root.FS(), dir)
	if err != nil && depth > 0 {
		l.passOver(dir, InFile(l.location(dir), err).Error())
		return nil
	}
	if err != nil {
		return InFile(l.location(dir), err)
	}
	packaged := l.serverlessPackage(dir)
	if packaged != "" {
		if err := l.serverlessStack(packaged); err != nil || packaged == dir {
			return err
		}
	}
	// In a Serverless Framework project, a file with Resources is a part that serverless.yml includes.
	holdsStacks := packaged == "" && depth == 0 || l.isProject(dir, entries)
	var templates []*Template
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		var t *Template
		switch named := templateSuffix.MatchString(name); {
		case strings.HasPrefix(entry.Name(), "."), strings.HasSuffix(StackNameOf(name), ".nested"):
		case entry.IsDir() && depth < searchDepth && !l.isSkipped(name):
			err = l.search(name, depth+1)
		case entry.IsDir():
		case named && holdsStacks:
			t, err = l.bareTemplate(name)
		case named:
			l.noteIfTemplate(name, entry, "its folder has no template.yaml or samconfig.toml")
		case holdsStacks:
			l.noteIfTemplate(name, entry, "its name doesn't end in .json, .yaml, .template or .txt")
		}
		if err != nil {
			return err
		}
		if t != nil {
			templates = append(templates, t)
		}
	}
	if !holdsStacks {
		return nil
	}
	return l.addProject(dir, templates)
}

// isSkipped is true for a folder of other people's files, or of copies.
func (l *loader) isSkipped(dir string) bool {
	here, _ := l.root.Stat(dir)
	skipped, _ := os.Stat(l.Skip)
	return path.Base(dir) == "node_modules" || os.SameFile(here, skipped) ||
		l.has(dir, OutputMark) || l.has(dir, "pyvenv.cfg") || l.has(dir, "cdk.out") && l.has(dir, manifestName)
}

func (l *loader) has(dir, name string) bool {
	_, err := l.root.Lstat(path.Join(dir, name))
	return err == nil
}

// skippedFile is one that isn't taken for a stack, though the user may expect that.
type skippedFile struct{ name, reason string }

func (l *loader) passOver(name, reason string) {
	l.skipped = append(l.skipped, skippedFile{name, reason})
}

// passedOver leaves out what has been read after all, as a nested stack or by a path of its own.
func (l *loader) passedOver() (reasons []string) {
	used := map[string]bool{}
	for _, f := range l.Files() {
		used[f.Name] = true
	}
	for _, f := range l.skipped {
		if !used[f.name] && !slices.Contains(reasons, f.reason) {
			reasons = append(reasons, f.reason)
		}
	}
	return reasons
}

func (l *loader) noteIfTemplate(name string, entry fs.DirEntry, why string) {
	if info, err := entry.Info(); err != nil || info.Size() > maxUnnamedBytes {
		return
	}
	f, err := l.read(name)
	if err != nil || !templatefile.DeclaresResource(f.Original) {
		return
	}
	if f.Root, err = templatefile.Parse(f.Location, f.Original); err == nil && isTemplate(f) {
		l.passOver(name, fmt.Sprintf("%s: %s; if it is a stack, give its path", f.Location, why))
	}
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
		name := StackNameOf(s.Template.Name)
		i := slices.IndexFunc(taken[name], func(t *Template) bool { return saySame(t.Root, s.Template.Root) })
		if i < 0 {
			stacks = append(stacks, s)
			taken[name] = append(taken[name], s.Template)
		} else if twin := taken[name][i]; twin != s.Template && !slices.Contains(twin.Twins, s.Template.File) {
			twin.Twins = append(twin.Twins, s.Template.File)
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

// loneTemplate takes one file of a folder for a stack.
func (l *loader) loneTemplate(name string) error {
	if path.Base(name) == serverlessTemplate {
		return l.serverlessStack(path.Dir(name))
	}
	t, err := l.template(name, Assets{}, 0)
	if err != nil {
		return err
	}
	if !isTemplate(t.File) {
		return fmt.Errorf("%s: not a template, since it has no Resources", t.Location)
	}
	return l.addLone(t)
}

// bareTemplate returns nil for another kind of file, such as a list of parameters or a Kubernetes manifest.
func (l *loader) bareTemplate(name string) (*Template, error) {
	if l.files[name] == nil {
		file, err := l.read(name)
		if err != nil {
			return nil, err
		}
		// Most text files are notes, or lists such as requirements.txt.
		if strings.EqualFold(path.Ext(name), ".txt") && !isNamedAsTemplate(name) && !templatefile.DeclaresResource(file.Original) {
			l.OtherTexts = append(l.OtherTexts, name)
			return nil, nil
		}
		if err := l.parse(file); err != nil {
			if isNamedAsTemplate(name) || templatefile.LooksLikeTemplate(file.Original) {
				return nil, err
			}
			delete(l.files, name)
			l.passOver(name, err.Error())
			return nil, nil
		}
	}
	if file := l.files[name]; !isTemplate(file) {
		if templatefile.DeclaresResource(file.Original) && path.Base(name) != serverlessProject {
			l.passOver(name, file.Location+": it declares a resource, but has no section called Resources")
		}
		return nil, nil
	}
	return l.template(name, Assets{}, 0)
}

func isNamedAsTemplate(name string) bool {
	name = path.Base(name)
	return strings.Contains(name, ".template") || strings.EqualFold(StackNameOf(name), "template")
}

// isTemplate is true for a stack that has lost its last resource too. In CodeDeploy's appspec, and in events, Resources is a list.
func isTemplate(f *File) bool {
	resources := f.Root.Get("Resources")
	return strings.Contains(path.Base(f.Name), ".template") || resources != nil && !resources.Is(template.List) ||
		f.Root.Get("Outputs").Is(template.Map) || f.Root.Get("AWSTemplateFormatVersion") != nil || f.Root.Get("Transform") != nil
}
