package assembly

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

const (
	stagedSuffix = ".cfnh-new"
	backupSuffix = ".cfnh-old"
)

// Write is the new content of a file, by its name within the assembly.
type Write struct {
	Name string
	Data []byte
	// Mode is for a file that is new, and 0 means the usual one. A file that exists keeps its own.
	Mode fs.FileMode
}

// disk is the part of [os.Root] that Apply uses.
type disk interface {
	WriteFile(name string, data []byte, perm fs.FileMode) error
	Lstat(name string) (fs.FileInfo, error)
	Rename(from, to string) error
	Remove(name string) error
}

type rename struct{ from, to string }

// Apply makes all of the writes or none.
func (a *Assembly) Apply(writes []Write) error {
	root, err := os.OpenRoot(a.Dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	return a.apply(root, writes)
}

func (a *Assembly) apply(d disk, writes []Write) error {
	defer func() {
		for _, w := range writes {
			_ = d.Remove(w.Name + stagedSuffix)
		}
	}()
	var renames []rename
	for _, w := range writes {
		if err := stage(d, w); err != nil {
			return InFile(filepath.Join(a.Dir, w.Name), err)
		}
		if _, err := d.Lstat(w.Name); err == nil {
			renames = append(renames, rename{from: w.Name, to: w.Name + backupSuffix})
		}
		renames = append(renames, rename{from: w.Name + stagedSuffix, to: w.Name})
	}
	for i, next := range renames {
		if err := d.Rename(next.from, next.to); err != nil {
			for _, done := range slices.Backward(renames[:i]) {
				err = errors.Join(err, d.Rename(done.to, done.from))
			}
			return InFile(a.Dir, err)
		}
	}
	for _, w := range writes {
		_ = d.Remove(w.Name + backupSuffix)
	}
	return nil
}

// stage writes once and then measures. Some container file systems report
// success for a copy that wrote nothing, and a retry would loop for ever.
func stage(d disk, w Write) error {
	name := w.Name + stagedSuffix
	_ = d.Remove(name) // a leftover could be a pipe or a link
	if err := d.WriteFile(name, w.Data, 0o644); err != nil {
		return err
	}
	info, err := d.Lstat(name)
	if err == nil && info.Size() != int64(len(w.Data)) {
		err = fmt.Errorf("only %d of %d bytes were written; check the file system and its free space", info.Size(), len(w.Data))
	}
	return err
}
