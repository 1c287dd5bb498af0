package target

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
)

const (
	lockName     = ".cfnh-lock"
	lockInterval = 50 * time.Millisecond
)

// Lock keeps other runs out of a folder until unlock is called, and undoes what a
// killed one left half done. It calls waiting if another run has the folder.
func Lock(ctx context.Context, dir string, waiting func()) (unlock func(), err error) {
	lock, err := acquire(ctx, filepath.Join(dir, lockName), waiting)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return func() {}, nil // a run that has something to write will report this
	}
	if err != nil {
		return nil, assembly.InFile(dir, err)
	}
	unlock = func() {
		// Windows removes no file that is open. Elsewhere it must go while it is still locked.
		stillOpen := os.Remove(lock.Path()) != nil
		_ = lock.Close()
		if stillOpen {
			_ = os.Remove(lock.Path())
		}
	}
	if err := undoKilledRun(dir); err != nil {
		unlock()
		return nil, fmt.Errorf("undoing an interrupted run in %s: %w; delete the folder, and make it again", dir, err)
	}
	return unlock, nil
}

func acquire(ctx context.Context, name string, waiting func()) (*flock.Flock, error) {
	for {
		lock := flock.New(name)
		locked, err := lock.TryLock()
		if err == nil && !locked {
			waiting()
			_, err = lock.TryLockContext(ctx, lockInterval)
		}
		if err != nil {
			return nil, err
		}
		// The run before may have removed the file between our opening and our locking it.
		held, err := lock.Stat()
		if named, _ := os.Stat(name); err != nil || os.SameFile(held, named) {
			return lock, err
		}
		_ = lock.Close()
	}
}

func undoKilledRun(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	text, err := root.ReadFile(journalName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var journal []exchange
	if err == nil {
		err = json.Unmarshal(text, &journal)
	}
	if err != nil {
		return err
	}
	return undo(root, journal)
}
