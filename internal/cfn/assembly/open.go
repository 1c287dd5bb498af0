package assembly

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
)

// Options says how to read plain templates.
type Options struct {
	// ConfigEnv is the environment of each samconfig file; "" is the default one.
	ConfigEnv string
	// Skip is a folder that isn't searched, even if it lies within one that is.
	Skip string
}

// Load reads an assembly, a folder of templates that has no manifest, or one template.
func Load(location string) (*Assembly, error) { return Open([]string{location}, Options{}) }

// Open is [Load] for one or more paths. Of several, each must be a template or a folder of them.
func Open(locations []string, options Options) (*Assembly, error) {
	dir, inputs, err := locate(locations)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()

	l := &loader{Assembly: &Assembly{Dir: dir}, Options: options, root: root, files: map[string]*File{}, templates: map[string]*Template{}}
	for _, in := range inputs {
		if in.isFolder && l.hasManifest(in.name) || path.Base(in.name) == manifestName {
			if len(inputs) > 1 {
				return nil, fmt.Errorf("%s is a cloud assembly, which must be the only path", l.location(in.name))
			}
			if err := l.manifest(manifestName, 0); err != nil {
				return nil, err
			}
			return l.Assembly, nil
		}
	}
	if err := l.bare(inputs); err != nil {
		return nil, err
	}
	return l.Assembly, nil
}

// input is a path that was given, by its name within the assembly.
type input struct {
	name     string
	isFolder bool
}

// locate finds the deepest folder that holds all of the paths.
func locate(locations []string) (dir string, inputs []input, err error) {
	var absolute []string
	for _, location := range locations {
		info, err := os.Stat(location)
		if err != nil {
			return "", nil, fmt.Errorf("%s is not a folder or a file; give a cloud assembly, such as cdk.out, a folder of templates, or a template", location)
		}
		folder, file := location, "."
		if !info.IsDir() {
			folder, file = filepath.Dir(location), filepath.Base(location)
		}
		if len(locations) == 1 {
			return folder, []input{{file, info.IsDir()}}, nil
		}
		// A link on the way would count as leading outside.
		if folder, err = realPath(folder); err != nil {
			return "", nil, err
		}
		if dir = sharedFolder(dir, folder); dir == "" {
			return "", nil, fmt.Errorf("%s and %s are on different drives", locations[0], location)
		}
		absolute = append(absolute, filepath.Join(folder, file))
		inputs = append(inputs, input{isFolder: info.IsDir()})
	}
	for i := range inputs {
		name, _ := filepath.Rel(dir, absolute[i]) // it lies within dir
		inputs[i].name = filepath.ToSlash(name)
	}
	if here, err := realPath("."); err == nil && !filepath.IsAbs(locations[0]) {
		if relative, err := filepath.Rel(here, dir); err == nil {
			dir = relative
		}
	}
	return dir, inputs, nil
}

func realPath(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(name)
}

// sharedFolder returns the deepest folder that is or holds both, or "" if none does. The first may be "".
func sharedFolder(first, second string) string {
	if first == "" {
		return second
	}
	for dir := first; ; dir = filepath.Dir(dir) {
		within, err := filepath.Rel(dir, second)
		if err != nil {
			return ""
		}
		if filepath.IsLocal(within) {
			return dir
		}
	}
}
