package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/templatefile"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/cdkcli"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
)

// appGrace is how long an interrupted app may take to stop.
const appGrace = 5 * time.Second

// adoptApp runs a CDK app, and adopts the assembly that it writes.
func (a *app) adoptApp(ctx context.Context, command []string, flags adoptFlags) error {
	cdk := cdkcli.Running()
	if cdk.Hotswaps && flags.versions.enabled {
		return fmt.Errorf("%s would hotswap: update a function, publish no version, and leave its alias on the old code. "+
			"Pass --hotswap-fallback in place of --hotswap, also to \"cdk watch\": it deploys a function with a version through CloudFormation", cdk)
	}
	a.profile = cmp.Or(a.profile, cdk.Profile)
	a.region = cmp.Or(a.region, os.Getenv("CDK_DEFAULT_REGION"))

	dir := cmp.Or(os.Getenv("CDK_OUTDIR"), "cdk.out")
	child := exec.CommandContext(ctx, command[0], command[1:]...)
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, a.out, a.err
	child.Env = append(os.Environ(), "CDK_OUTDIR="+dir)
	child.Cancel = func() error { return child.Process.Signal(os.Interrupt) }
	child.WaitDelay = appGrace

	written := watchFile(filepath.Join(dir, "manifest.json"))
	err := child.Run()
	wroteAssembly := written()
	if exited, ok := errors.AsType[*exec.ExitError](err); ok && exited.ExitCode() > 0 {
		return exitCode(exited.ExitCode())
	}
	if err != nil {
		return fmt.Errorf("running the app: %w", err)
	}
	if !wroteAssembly {
		return fmt.Errorf("%s wrote no cloud assembly to %s, so nothing was adopted. Put \"cfnh adopt --\" in front of the command that runs the app, after any &&. In cdk.json:\n  \"app\": %s",
			display.Command(command...), dir, template.NewString(workingAppLine()).JSON())
	}
	// Standard output is the app's: "cdk synth" prints the template there.
	a.out = a.err
	unlock, err := a.lock(ctx, dir)
	if err != nil {
		return err
	}
	defer unlock()
	return a.adoptSynthesized(ctx, dir, flags, cdk)
}

// watchFile returns a function that reports whether the file has been written since.
func watchFile(name string) (written func() bool) {
	before, err := os.Stat(name)
	if err != nil {
		return func() bool {
			_, err := os.Stat(name)
			return err == nil
		}
	}
	// Some file systems keep times to the second or two, so a quick rewrite would look like none.
	_ = os.Chtimes(name, time.Time{}, before.ModTime().Add(-time.Minute))
	marked, markErr := os.Stat(name)
	return func() bool {
		after, err := os.Stat(name)
		if err == nil && markErr == nil && after.ModTime().Equal(marked.ModTime()) {
			_ = os.Chtimes(name, time.Time{}, before.ModTime())
			return false
		}
		return err == nil
	}
}

// workingAppLine returns the app of cdk.json with adopt moved in front of its last command.
// If that isn't what is wrong, it returns the line for a project that "cdk init" made.
func workingAppLine() string {
	const separator = "&&"
	settings, _ := templatefile.Load("cdk.json")
	steps := strings.Split(settings.Get("app").Str(), separator)
	last := len(steps) - 1
	for i, step := range steps[:last] {
		if wrapper, wrapped, ok := strings.Cut(step, " -- "); ok && strings.Contains(wrapper, " adopt") {
			steps[i] = " " + wrapped
			steps[last] = " " + strings.TrimSpace(wrapper) + " -- " + strings.TrimSpace(steps[last])
			return strings.TrimSpace(strings.Join(steps, separator))
		}
	}
	return "npx tsc && cfnh adopt -- npx tsx bin/app.ts"
}
