package target

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// tree maps names to file contents.
type tree map[string]string

func (files tree) write(t *testing.T, dir string) string {
	t.Helper()
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func readTree(t *testing.T, dir string) tree {
	t.Helper()
	found := tree{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		found[name] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// faultyDisk spoils one of the writes and renames, by number, or ends the run there as a kill would.
type faultyDisk struct {
	*os.Root
	countdown int
	kills     bool
}

func (d *faultyDisk) due() bool {
	d.countdown--
	if d.countdown == 0 && d.kills {
		runtime.Goexit()
	}
	return d.countdown == 0
}

func (d *faultyDisk) WriteFile(name string, data []byte, perm fs.FileMode) error {
	if d.due() {
		data = data[:1]
	}
	return d.Root.WriteFile(name, data, perm)
}

func (d *faultyDisk) Rename(from, to string) error {
	if d.due() {
		return errors.New("the disk is gone")
	}
	return d.Root.Rename(from, to)
}

var (
	before, after = tree{"a": "old a", "b": "old b"}, tree{"a": "new a", "b": "new b", "zip": "new"}
	writes        = []Write{{Name: "zip", Data: []byte("new")}, {Name: "a", Data: []byte("new a")}, {Name: "b", Data: []byte("new b")}}
	// steps has the error of each write and rename.
	steps = []string{"only 1 of", "gone", "zip: only 1 of 3 bytes", "a: only 1 of 5 bytes", "b: only 1 of 5 bytes", "gone", "gone", "gone", "gone", "gone"}
)

func applySpoilt(t *testing.T, step int, kills bool) (dir string, err error) {
	t.Helper()
	dir = before.write(t, t.TempDir())
	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = root.Close() }()
	done := make(chan struct{})
	go func() {
		defer close(done)
		err = Changes{dir, writes}.apply(&faultyDisk{root, step, kills})
	}()
	<-done
	return dir, err
}

func lockAndUnlock(t *testing.T, dir string) {
	t.Helper()
	unlock, err := Lock(t.Context(), dir, func() { t.Error("it waits, and nobody has the lock") })
	if err != nil {
		t.Fatal(err)
	}
	unlock()
}

func TestApplyWritesAllOrNothing(t *testing.T) {
	for i, fragment := range append(steps, "") {
		dir, err := applySpoilt(t, i+1, false)
		want := before
		if fragment == "" {
			want = after
		}
		if (err == nil) != (fragment == "") || err != nil && !strings.Contains(err.Error(), fragment) {
			t.Errorf("with step %d spoilt, the error is %v, want %q", i+1, err, fragment)
		}
		if diff := cmp.Diff(want, readTree(t, dir)); diff != "" {
			t.Errorf("with step %d spoilt:\n%s", i+1, diff)
		}
	}
}

func TestTheNextRunUndoesAKilledOne(t *testing.T) {
	for step := 3; step <= len(steps); step++ {
		dir, _ := applySpoilt(t, step, true)
		if left := readTree(t, dir); left["a"] == after["a"] && left["b"] == before["b"] {
			t.Errorf("a kill at step %d leaves a mixture", step)
		}
		lockAndUnlock(t, dir)
		if diff := cmp.Diff(before, readTree(t, dir)); diff != "" {
			t.Errorf("after a kill at step %d:\n%s", step, diff)
		}

		dir, _ = applySpoilt(t, step, true)
		synthesized := tree{"a": "newer a", "b": "newer b"}
		lockAndUnlock(t, synthesized.write(t, dir))
		if diff := cmp.Diff(synthesized, readTree(t, dir)); diff != "" {
			t.Errorf("after a kill at step %d and a new synthesis:\n%s", step, diff)
		}
	}
}

func TestModesAreKept(t *testing.T) {
	dir := before.write(t, t.TempDir())
	modes := map[string]fs.FileMode{"a": 0o600, "b": 0o666}
	for name, mode := range modes {
		if err := os.Chmod(filepath.Join(dir, name), mode); err != nil {
			t.Fatal(err)
		}
	}
	if err := (Changes{dir, writes}).Apply(); err != nil {
		t.Fatal(err)
	}
	for name, mode := range modes {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode() != mode {
			t.Errorf("%s is %v (%v), want the mode %v", name, info, err, mode)
		}
	}
}

func TestASecondRunWaitsForTheFirst(t *testing.T) {
	dir := t.TempDir()
	unlockFirst, err := Lock(t.Context(), dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	interrupted, interrupt := context.WithCancel(t.Context())
	if _, err := Lock(interrupted, dir, interrupt); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted wait gives %v", err)
	}
	waited := false
	unlock, err := Lock(t.Context(), dir, func() {
		waited = true
		unlockFirst()
	})
	if err != nil || !waited {
		t.Fatalf("it waited: %t, and the error is %v", waited, err)
	}
	unlock()
	if left := readTree(t, dir); len(left) > 0 {
		t.Errorf("it leaves %v", left)
	}
}
