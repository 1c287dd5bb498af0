package main

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cfnhandlers/cfnhandlers/internal/cli/bundle"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/bundle/bundletest"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/lambdaproc"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"cfnh": main}) }

type bedKey struct{}

// TestScripts gives each script a simulated account, with our providers in it, and zips in $WORK/zips.
func TestScripts(t *testing.T) {
	fixtures, err := filepath.Abs("../../testdata/cdk")
	if err != nil {
		t.Fatal(err)
	}
	var scripts sync.WaitGroup
	defer scripts.Wait()
	testscript.RunT(allAtOnce{t, &scripts}, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true, Cmds: commands,
		Setup: func(env *testscript.Env) error {
			bed := testbed.New(t, awssim.Options{})
			bed.Driver.Pause = 0
			bed.Driver.ServeCloudControl()
			server := httptest.NewServer(bed.Cloud)
			env.Defer(server.Close)
			env.Defer(bed.Cloud.Close)
			env.Values[bedKey{}] = bed
			env.Vars = append(append(env.Vars, "CDK="+fixtures), lambdaproc.Environment(server.URL, testbed.East)...)
			return writeZips(filepath.Join(env.WorkDir, "zips"))
		},
	})
}

// allAtOnce runs every script at once, where t.Parallel would run one for each core.
// They spend most of their time waiting, since cfnh tries a denied call again after a pause.
type allAtOnce struct {
	*testing.T
	scripts *sync.WaitGroup
}

func (a allAtOnce) Run(name string, script func(testscript.T)) {
	a.scripts.Go(func() {
		a.T.Run(name, func(t *testing.T) { script(allAtOnce{t, a.scripts}) })
	})
}

func (allAtOnce) Parallel() {}

func (allAtOnce) Verbose() bool { return testing.Verbose() }

func writeZips(dir string) error {
	err := os.MkdirAll(dir, 0o755)
	for _, handler := range []string{"exportwriter", "exportreader"} {
		data, zipErr := bundle.Zip(bundletest.Program(elf.EM_X86_64, handler))
		err = errors.Join(err, zipErr, os.WriteFile(filepath.Join(dir, handler+".zip"), data, 0o644))
	}
	return err
}

func withBed(do func(ts *testscript.TestScript, bed *testbed.Bed, args []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, args []string) {
		do(ts, ts.Value(bedKey{}).(*testbed.Bed), args)
	}
}

var commands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	// exits CODE COMMAND...
	"exits": func(ts *testscript.TestScript, _ bool, args []string) {
		code, err := 0, ts.Exec(args[1], args[2:]...)
		if exited, ok := errors.AsType[*exec.ExitError](err); ok {
			code, err = exited.ExitCode(), nil
		}
		if ts.Check(err); strconv.Itoa(code) != args[0] {
			ts.Fatalf("the exit status is %d, want %s", code, args[0])
		}
	},
	// copydir FROM TO
	"copydir": func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(os.CopyFS(ts.MkAbs(args[1]), os.DirFS(ts.MkAbs(args[0]))))
	},
	// [!] deploy STACK REGION TEMPLATE
	"deploy": func(ts *testscript.TestScript, negated bool, args []string) {
		outcome := ts.Value(bedKey{}).(*testbed.Bed).Stack(args[0], args[1]).TryTemplate([]byte(ts.ReadFile(args[2])))
		if testbed.Succeeded(outcome) == negated {
			ts.Fatalf("the stack is %s: %s", outcome.Status, outcome.Failures())
		}
	},
	// destroy STACK REGION [RESOURCES TO RETAIN]
	"destroy": withBed(func(ts *testscript.TestScript, bed *testbed.Bed, args []string) {
		_, err := bed.Driver.Delete(context.Background(), args[1], args[0], args[2:]...)
		ts.Check(err)
	}),
	// parameter REGION NAME VALUE [TAG KEYS]
	"parameter": withBed(func(_ *testscript.TestScript, bed *testbed.Bed, args []string) {
		tags := map[string]string{}
		for _, key := range args[3:] {
			tags[key] = "true"
		}
		bed.SetParameter(awssim.Parameter{Region: args[0], Name: args[1], Values: args[2:3], Tags: tags})
	}),
	// upload BUCKET/KEY FILE
	"upload": withBed(func(ts *testscript.TestScript, bed *testbed.Bed, args []string) {
		bed.Driver.Fetch = nil
		bed.SetObject(args[0], []byte(ts.ReadFile(args[1])))
	}),
	// deny REGION-OR-ACTION
	"deny": withBed(func(_ *testscript.TestScript, bed *testbed.Bed, args []string) {
		bed.Inject(func(call awssim.Call) awssim.Fault {
			if call.Region == args[0] || call.Action == args[0] {
				return awssim.Deny
			}
			return awssim.NoFault
		})
	}),
	// lack PERMISSION
	"lack": withBed(func(_ *testscript.TestScript, bed *testbed.Bed, args []string) {
		bed.Inject(func(call awssim.Call) awssim.Fault {
			if slices.ContainsFunc(call.Needs, func(need awssim.Permission) bool { return need.Action == args[0] }) {
				return awssim.Deny
			}
			return awssim.NoFault
		})
	}),
	// marks prints each parameter with its tags.
	"marks": withBed(func(ts *testscript.TestScript, bed *testbed.Bed, _ []string) {
		for _, p := range bed.Parameters() {
			_, _ = fmt.Fprintln(ts.Stdout(), strings.TrimSpace(p.Name+" "+bed.Marks(p.Region, p.Name)))
		}
	}),
	// calls prints how many calls AWS has had.
	"calls": withBed(func(ts *testscript.TestScript, bed *testbed.Bed, _ []string) {
		_, _ = fmt.Fprintln(ts.Stdout(), len(bed.Calls()), "calls")
	}),
}
