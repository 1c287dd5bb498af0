package assembly

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// Placed is a template, and where in its stack it is used.
type Placed struct {
	*Template
	// Path is "" for the stack's own template, and like "/Child/Grandchild" for a nested one.
	Path string
}

// Templates lists a stack's templates, each before those nested in it.
// One that is nested in several places is listed once.
func (s *Stack) Templates() []Placed {
	var childrenFirst []Placed
	seen := map[*Template]bool{}
	var visit func(Placed)
	visit = func(t Placed) {
		if seen[t.Template] {
			return
		}
		seen[t.Template] = true
		for _, logicalID := range slices.Backward(slices.Sorted(maps.Keys(t.Nested))) {
			visit(Placed{t.Nested[logicalID], t.Path + "/" + logicalID})
		}
		childrenFirst = append(childrenFirst, t)
	}
	visit(Placed{Template: s.Template})
	slices.Reverse(childrenFirst)
	return childrenFirst
}

// InAssembly reports whether the file is part of an assembly. A template that was read from AWS is not.
func (f *File) InAssembly() bool { return f.Name != "" }

// Files lists the manifests, asset manifests and templates of the stacks, by name.
func (a *Assembly) Files() []*File {
	byName := map[string]*File{}
	for _, s := range a.Stacks {
		files := append([]*File{s.Manifest}, s.Assets.manifests...)
		for _, t := range s.Templates() {
			files = append(files, t.File)
		}
		for _, f := range files {
			if f != nil && f.InAssembly() {
				byName[f.Name] = f
			}
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *File) int { return strings.Compare(a.Name, b.Name) })
}

// SetSource makes the asset publish a file of the assembly as it is.
func (a *Asset) SetSource(name string) {
	source := template.NewMap().Set("path", template.NewString(a.Manifest.Relative(name)))
	a.Entry.Set("source", source.Set("packaging", template.NewString("file")))
}

// AddAsset publishes a file of the assembly wherever the stack's template is
// published, under key and the bucket's prefix. It replaces an asset of the same id.
func (s *Stack) AddAsset(id, name, key string) (*Asset, error) {
	templateAsset := s.Assets.From(s.Template.File)
	if templateAsset == nil || len(templateAsset.Entry.Get("destinations").Keys()) == 0 {
		return nil, s.Manifest.Errorf(s.artifact, "no asset publishes the template of %s, so there is no bucket for another; the stack needs DefaultStackSynthesizer or one like it", s.Path)
	}
	asset := &Asset{Manifest: templateAsset.Manifest, Entry: template.NewMap()}
	asset.SetSource(name)
	destinations := templateAsset.Entry.Get("destinations").Clone()
	for _, destination := range destinations.All() {
		objectKey := destination.Get("objectKey")
		prefixLength := max(len(objectKey.Text)-len(path.Ext(objectKey.Text))-hashLength, 0)
		objectKey.Text = objectKey.Text[:prefixLength] + key
		s.Assets.byKey[path.Base(objectKey.Text)] = asset
	}
	templateAsset.Manifest.Root.Get("files").Set(id, asset.Entry.Set("destinations", destinations))
	s.Assets.bySource[name] = asset
	return asset, nil
}

// hashLength is that of the SHA-256 that CDK ends an object key with.
const hashLength = 64

// Uses counts the places in the stack where a template is nested.
func (s *Stack) Uses(t *Template) int {
	count := 0
	for _, parent := range s.Templates() {
		for _, child := range parent.Nested {
			if child == t {
				count++
			}
		}
	}
	return count
}

// Nest copies a template into a new file and asset, and makes that the template of
// the nested stack at a path, such as /Child. The target points the nested stack at it.
func (s *Stack) Nest(parent *Template, at string, from *Template) (*Template, error) {
	id := fmt.Sprintf("cfnh-%.8x", sha256.Sum256([]byte(at)))
	name := strings.TrimSuffix(s.Template.Name, ".template.json") + "." + id + ".nested.template.json"
	if s.Manifest == nil {
		name = StackNameOf(s.Template.Name) + "." + id + ".nested" + path.Ext(s.Template.Name)
	} else if _, err := s.AddAsset(id, name, strings.Repeat("0", hashLength)+".json"); err != nil {
		return nil, err
	}
	t := &Template{File: &File{Name: name, Location: from.Location, Root: from.Root.Clone(), Original: s.Template.Original}, Nested: map[string]*Template{}}
	for logicalID, child := range from.Nested {
		if child.InAssembly() {
			t.Nested[logicalID] = child
		}
	}
	parent.Nested[path.Base(at)] = t
	return t, nil
}

// DeployAfter has another stack deployed before this one, if it
// isn't already. It reports false if that can't be: the other is in another stage, or needs this one.
func (s *Stack) DeployAfter(other *Stack) bool {
	if s.needs(other, map[*Stack]bool{}) {
		return true
	}
	if s == other || s.Manifest != other.Manifest || other.needs(s, map[*Stack]bool{}) {
		return false
	}
	s.Needs = append(s.Needs, other)
	if s.artifact != nil {
		s.artifact.Append("dependencies", template.NewString(other.id))
	}
	return true
}

// Bar gives a stack of a cloud assembly an error, for which the CDK CLI refuses to deploy it. It can still be listed and destroyed.
func (s *Stack) Bar(reason string) {
	entry := template.NewMap().Set("type", template.NewString("aws:cdk:error")).Set("data", template.NewString(reason))
	if s.artifact.Is(template.Map) {
		s.artifact.Ensure("metadata").Set(s.barPath(), template.NewList(entry))
	}
}

// Unbar undoes [Stack.Bar].
func (s *Stack) Unbar() {
	if metadata := s.artifact.Get("metadata"); metadata.Get(s.barPath()) != nil {
		if metadata.Delete(s.barPath()); len(metadata.Fields) == 0 {
			s.artifact.Delete("metadata")
		}
	}
}

func (s *Stack) barPath() string { return "/" + s.Path + "/cfnh:adopt" }

// IsAfter reports whether the other stack is deployed before this one.
func (s *Stack) IsAfter(other *Stack) bool { return s.needs(other, map[*Stack]bool{}) }

func (s *Stack) needs(other *Stack, seen map[*Stack]bool) bool {
	if seen[s] {
		return false
	}
	seen[s] = true
	return slices.ContainsFunc(s.Needs, func(need *Stack) bool { return need == other || need.needs(other, seen) })
}
