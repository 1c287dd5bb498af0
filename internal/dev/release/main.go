// Command release writes dist/ for `make build` and `make dist`: the handlers'
// zips and, given os/arch arguments, an archive for each and one npm package for all.
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cli/bundle"
	"github.com/cfnhandlers/cfnhandlers/internal/dev/checkout"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

var (
	versionPattern  = regexp.MustCompile(`^\w[\w.+-]*$`)
	platformPattern = regexp.MustCompile(`^(linux|darwin|windows)/(amd64|arm64)$`)
)

type release struct {
	root, out     string
	arch, version string
	platforms     []string
}

func main() {
	var r release
	flag.StringVar(&r.arch, "arch", "arm64", "the handlers' architecture: arm64 or x86_64")
	flag.StringVar(&r.version, "version", "dev", "cfnh's version")
	flag.StringVar(&r.out, "out", "dist", "the folder to write to")
	flag.Parse()
	r.platforms = flag.Args()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := r.run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (r *release) validate() error {
	if !versionPattern.MatchString(r.version) {
		return fmt.Errorf("the version %q can't be part of a file name; use letters, digits and ._+-", r.version)
	}
	for _, platform := range r.platforms {
		if !platformPattern.MatchString(platform) {
			return fmt.Errorf("unknown platform %q; it must be linux, darwin or windows, then /amd64 or /arm64", platform)
		}
	}
	return nil
}

func (r *release) run(ctx context.Context) error {
	goarch, err := bundle.GOARCH(r.arch)
	if err != nil {
		return err
	}
	if err := r.validate(); err != nil {
		return err
	}
	if r.root, err = checkout.Root(); err != nil {
		return err
	}
	// All are built before any is written, so that a failure leaves no mix of architectures.
	var zips []file
	for _, handler := range catalogue.Functions() {
		data, err := bundle.Build(ctx, r.root, handler.Name, goarch)
		if err != nil {
			return err
		}
		zips = append(zips, file{handler.Name + ".zip", 0o644, data})
	}
	if err := r.write(zips...); err != nil {
		return err
	}
	if len(r.platforms) == 0 {
		return nil
	}

	documents, err := r.documents(ctx)
	if err != nil {
		return err
	}
	packages, err := r.packages(ctx, append(zips, documents...))
	if err != nil {
		return err
	}
	checksums := file{name: "SHA256SUMS", mode: 0o644}
	for _, p := range packages {
		checksums.data = fmt.Appendf(checksums.data, "%x  %s\n", sha256.Sum256(p.data), p.name)
	}
	return r.write(append(packages, checksums)...)
}

// documents returns the text files that every package holds.
func (r *release) documents(ctx context.Context) ([]file, error) {
	licence, licenceErr := os.ReadFile(filepath.Join(r.root, "LICENSE"))
	source, sourceErr := os.ReadFile(filepath.Join(r.root, "template.yaml"))
	// Each system links modules that the others don't.
	linux, linuxErr := linkedPackages(ctx, r.root, "linux")
	darwin, darwinErr := linkedPackages(ctx, r.root, "darwin")
	windows, windowsErr := linkedPackages(ctx, r.root, "windows")
	if err := errors.Join(licenceErr, sourceErr, linuxErr, darwinErr, windowsErr); err != nil {
		return nil, err
	}
	template, templateErr := prebuiltTemplate(source, r.arch)
	thirdParty, noticesErr := notices(slices.Concat(linux, darwin, windows))
	if err := errors.Join(templateErr, noticesErr); err != nil {
		return nil, err
	}
	return []file{{"template.yaml", 0o644, template}, {"LICENSE", 0o644, licence}, {"THIRD-PARTY-NOTICES", 0o644, thirdParty}}, nil
}

// packages returns an archive for each platform and the npm package, all with the shared files beside cfnh.
func (r *release) packages(ctx context.Context, shared []file) ([]file, error) {
	var archives, programs []file
	for _, platform := range r.platforms {
		goos, goarch, _ := strings.Cut(platform, "/")
		exe, pack, extension := "", packTarGz, ".tar.gz"
		if goos == "windows" {
			exe, pack, extension = ".exe", packZip, ".zip"
		}
		cfnh, err := r.buildCLI(ctx, goos, goarch)
		if err != nil {
			return nil, err
		}
		folder := fmt.Sprintf("cfnh_%s_%s_%s", r.version, goos, goarch)
		data, err := pack(folder, append([]file{{"cfnh" + exe, 0o755, cfnh}}, shared...))
		if err != nil {
			return nil, err
		}
		archives = append(archives, file{folder + extension, 0o644, data})
		programs = append(programs, file{fmt.Sprintf("cfnh_%s_%s%s", goos, goarch, exe), 0o755, cfnh})
	}
	npm, err := npmPackage(r.version, programs, shared)
	return append(archives, npm), err
}

func (r *release) buildCLI(ctx context.Context, goos, goarch string) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "cfnhandlers-release-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	executable := filepath.Join(scratch, "cfnh")
	build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false",
		"-ldflags", "-s -w -X main.version="+r.version, "-o", executable, "./cmd/cfnh")
	build.Dir = r.root
	build.Env = append(build.Environ(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building cfnh for %s/%s: %w\n%s", goos, goarch, err, output)
	}
	return os.ReadFile(executable)
}

func (r *release) write(files ...file) error {
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return err
	}
	for _, f := range files {
		path := filepath.Join(r.out, f.name)
		if err := os.WriteFile(path, f.data, f.mode); err != nil {
			return err
		}
		fmt.Println(path)
	}
	return nil
}
