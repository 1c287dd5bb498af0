package assembly

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/templatefile"
)

// File is a parsed document of an assembly. Edit Root, then take [File.Bytes].
type File struct {
	// Name is the path within the assembly, with slashes; Location is the path to show.
	Name, Location string
	Root           *template.Node
	// Original is the text as it was read.
	Original []byte
}

// Errorf returns an error that names the file and the node's line.
func (f *File) Errorf(at *template.Node, format string, args ...any) error {
	return templatefile.InFile(f.Location, at.Errorf(format, args...))
}

// Bytes returns Root as JSON, indented as the original was.
func (f *File) Bytes() []byte { return templatefile.JSONLike(f.Root, f.Original) }

// Relative returns how this file refers to another name in the assembly.
func (f *File) Relative(name string) string {
	return strings.Repeat("../", strings.Count(f.Name, "/")) + name
}

// resolve turns the path found under keys, which is relative to this file, into a name.
func (f *File) resolve(parent *template.Node, keys ...string) (string, error) {
	node := parent.Get(keys...)
	if node.Str() == "" {
		return "", f.Errorf(parent, "%s is missing", strings.Join(keys, "."))
	}
	name, inside := f.sibling(node.Str())
	if !inside {
		return "", f.Errorf(node, "the path %q leads outside the assembly", node.Str())
	}
	return name, nil
}

func (f *File) sibling(relative string) (name string, inside bool) {
	// An assembly that was made on Windows has backslashes.
	relative = strings.ReplaceAll(relative, `\`, "/")
	name = path.Join(path.Dir(f.Name), relative)
	return name, !path.IsAbs(relative) && !strings.Contains(relative, ":/") && filepath.IsLocal(name)
}

func (l *loader) file(name string) (*File, error) {
	if f := l.files[name]; f != nil {
		return f, nil
	}
	f, err := l.read(name)
	if err == nil {
		err = l.parse(f)
	}
	return f, err
}

func (l *loader) parse(f *File) (err error) {
	f.Root, err = templatefile.Parse(f.Location, f.Original)
	l.files[f.Name] = f
	return err
}

func (l *loader) location(name string) string { return filepath.Join(l.Dir, filepath.FromSlash(name)) }

func (l *loader) read(name string) (*File, error) {
	f := &File{Name: name, Location: l.location(name)}
	info, err := l.root.Stat(name)
	if err != nil {
		return nil, InFile(f.Location, err)
	}
	// Opening a named pipe would block.
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: not a regular file", f.Location)
	}
	opened, err := l.root.Open(name)
	if err == nil {
		f.Original, err = io.ReadAll(io.LimitReader(opened, templatefile.MaxSize+1))
		_ = opened.Close()
	}
	return f, InFile(f.Location, err)
}

// InFile replaces the path in an error of [os.Root], which is relative, by one that the user can follow.
func InFile(location string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", location, err)
}
