package sandbox

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"testing"

	"github.com/gofrs/flock"

	"github.com/cfnhandlers/cfnhandlers/internal/cli/bundle"
	"github.com/cfnhandlers/cfnhandlers/internal/dev/checkout"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

// scratch holds what all the tests of a package share.
var scratch string

// Main runs a package's tests. Call it from TestMain.
func Main(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "cfnhandlers-sandbox-"); err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	m.Run()
}

var buildRelease = sync.OnceValues(func() (string, error) {
	root, err := checkout.Root()
	if err != nil || scratch == "" {
		return "", errors.Join(err, errors.New("call sandbox.Main from TestMain, inside the checkout"))
	}
	// "make conformance" names a folder in which the first package builds for all.
	shared := cmp.Or(os.Getenv("CFNH_TEST_BUILDS"), scratch)
	lock := flock.New(filepath.Join(shared, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = lock.Unlock() }()
	dir, done := filepath.Join(shared, "release"), filepath.Join(shared, "built")
	if _, err := os.Stat(done); err == nil {
		return dir, nil
	}
	build := exec.CommandContext(context.Background(), "go", "build", "-trimpath", "-o", filepath.Join(dir, "cfnh"), "./cmd/cfnh")
	build.Dir = root
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building cfnh: %w\n%s", err, output)
	}
	for _, function := range catalogue.Functions() {
		data, err := bundle.Build(context.Background(), root, function.Name, runtime.GOARCH)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, function.Name+".zip"), data, 0o644)
		}
		if err != nil {
			return "", err
		}
	}
	return dir, os.WriteFile(done, nil, 0o644)
})

// Release returns a folder with cfnh and this machine's zips, as in a release archive. It is built once.
func Release(t testing.TB) string {
	t.Helper()
	dir, err := buildRelease()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// unpack returns a folder with a zip's files. Each content is unpacked once.
func unpack(data []byte) (string, error) {
	// A process that forked while a program was open for writing would keep it from being run.
	syscall.ForkLock.Lock()
	defer syscall.ForkLock.Unlock()
	dir := filepath.Join(scratch, fmt.Sprintf("%x", sha256.Sum256(data)))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return "", err
	}
	// CopyFS keeps the execute bits, so a zip without them fails here as it would on Lambda.
	return dir, os.CopyFS(dir, archive)
}
