// Package target writes edited templates: back into their cloud assembly, or
// as plain files into another folder. Either way all are written, or none.
package target

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
)

const (
	stagedSuffix = ".cfnh-new"
	backupSuffix = ".cfnh-old"
	// journalName is there only while files are being exchanged.
	journalName = ".cfnh-journal"
)

// snapshot has each file's content before any edit, as compact JSON.
type snapshot map[*assembly.File]string

func takeSnapshot(app *assembly.Assembly) snapshot {
	s := snapshot{}
	for _, f := range app.Files() {
		s[f] = string(f.Root.JSON())
	}
	return s
}

func (s snapshot) differs(f *assembly.File) bool { return s[f] != string(f.Root.JSON()) }

// Changes are the files to write in a folder.
type Changes struct {
	Dir    string
	Writes []Write
}

// Write is the new content of a file, by its name within the folder.
type Write struct {
	Name string
	Data []byte
	// Mode is for a file that is new, and 0 means the usual one. A file that exists keeps its own.
	Mode fs.FileMode
}

// exchange is an entry of the journal.
type exchange struct {
	Name string `json:"name"`
	// Existed means that the file had other content before.
	Existed bool `json:"existed"`
	// Hash is that of the new content.
	Hash string `json:"hash"`
}

// disk is the part of [os.Root] that a test can spoil.
type disk interface {
	ReadFile(name string) ([]byte, error)
	WriteFile(name string, data []byte, perm fs.FileMode) error
	MkdirAll(name string, perm fs.FileMode) error
	Chmod(name string, mode fs.FileMode) error
	Lstat(name string) (fs.FileInfo, error)
	Rename(from, to string) error
	Remove(name string) error
}

// Apply makes all of the writes or none. If it is killed, the next [Lock] undoes it.
func (c Changes) Apply() error {
	if len(c.Writes) == 0 {
		return nil
	}
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	return c.apply(root)
}

func (c Changes) apply(d disk) error {
	var journal []exchange
	for _, w := range c.Writes {
		_, err := d.Lstat(w.Name)
		journal = append(journal, exchange{Name: w.Name, Existed: err == nil, Hash: hashOf(w.Data)})
		// An undo must not take an earlier run's backup for this one's.
		_ = d.Remove(w.Name + backupSuffix)
	}
	if err := c.exchange(d, journal); err != nil {
		return errors.Join(err, assembly.InFile(c.Dir, undo(d, journal)))
	}
	for _, w := range c.Writes {
		_ = d.Remove(w.Name + backupSuffix)
	}
	return nil
}

func (c Changes) exchange(d disk, journal []exchange) error {
	text, _ := json.Marshal(journal) // strings and booleans always encode
	if err := stage(d, Write{Name: journalName, Data: text}); err != nil {
		return assembly.InFile(c.Dir, err)
	}
	if err := d.Rename(journalName+stagedSuffix, journalName); err != nil {
		return assembly.InFile(c.Dir, err)
	}
	for _, w := range c.Writes {
		if err := stage(d, w); err != nil {
			return assembly.InFile(filepath.Join(c.Dir, w.Name), err)
		}
	}
	// Every old file leaves before the first new one arrives, so nobody can deploy a mixture of the two.
	for _, x := range journal {
		if !x.Existed {
			continue
		}
		if err := d.Rename(x.Name, x.Name+backupSuffix); err != nil {
			return assembly.InFile(filepath.Join(c.Dir, x.Name), err)
		}
	}
	for _, x := range journal {
		if err := d.Rename(x.Name+stagedSuffix, x.Name); err != nil {
			return assembly.InFile(filepath.Join(c.Dir, x.Name), err)
		}
	}
	return assembly.InFile(c.Dir, d.Remove(journalName))
}

// stage writes once and then measures. Some container file systems report
// success for a copy that wrote nothing, and a retry would loop for ever.
func stage(d disk, w Write) error {
	name := w.Name + stagedSuffix
	_ = d.Remove(name) // a leftover could be a pipe or a link
	old, _ := d.Lstat(w.Name)
	if old != nil && old.IsDir() {
		return errors.New("a folder has this name")
	}
	if old != nil && old.Mode().IsRegular() {
		w.Mode = old.Mode().Perm()
	}
	if err := d.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	if err := d.WriteFile(name, w.Data, cmp.Or(w.Mode, 0o644)); err != nil {
		return err
	}
	info, err := d.Lstat(name)
	switch {
	case err != nil:
		return err
	case info.Size() != int64(len(w.Data)):
		return fmt.Errorf("only %d of %d bytes were written; check the file system and its free space", info.Size(), len(w.Data))
	case w.Mode != 0 && w.Mode != info.Mode().Perm():
		return d.Chmod(name, w.Mode) // the umask has narrowed it
	default:
		return nil
	}
}

// undo puts back the files of an unfinished exchange. One that
// something else has written since, as a new synthesis does, stays as it is.
func undo(d disk, journal []exchange) error {
	// Here too, the new files all leave before an old one returns.
	for _, x := range journal {
		_, noBackup := d.Lstat(x.Name + backupSuffix)
		if data, err := d.ReadFile(x.Name); err == nil && hashOf(data) == x.Hash && (!x.Existed || noBackup == nil) {
			if err := d.Remove(x.Name); err != nil {
				return err
			}
		}
	}
	for _, x := range journal {
		if _, err := d.Lstat(x.Name); err != nil && x.Existed {
			if err := d.Rename(x.Name+backupSuffix, x.Name); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		_ = d.Remove(x.Name + backupSuffix)
		_ = d.Remove(x.Name + stagedSuffix)
	}
	_ = d.Remove(journalName + stagedSuffix)
	_ = d.Remove(journalName)
	return nil
}

// has reports whether a file of the folder already holds exactly this data.
func has(dir string, w Write) bool {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false
	}
	defer func() { _ = root.Close() }()
	if info, err := root.Lstat(w.Name); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(w.Data)) {
		return false
	}
	data, err := root.ReadFile(w.Name)
	return err == nil && slices.Equal(data, w.Data)
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
