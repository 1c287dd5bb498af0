// Package sandbox gives a test an account of its own, on loopback, to which the
// real CDK CLI and the SDK can deploy. Functions run the very zips that were
// published for them: ours, and CDK's own writer and reader. Their roles are enforced.
package sandbox

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cfnhandlers/cfnhandlers/conformance/internal/iamjudge"
	"github.com/cfnhandlers/cfnhandlers/conformance/internal/tools"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/deployapi"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/lambdaproc"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
)

// Sandbox is a simulated account. Its test fails if an operation leaves a dangling or broken reference.
type Sandbox struct {
	Cloud    *awssim.Cloud
	Driver   *stackdriver.Driver
	API      *deployapi.API
	Endpoint string
	// AllowDangling is for a story that causes such a reference on purpose.
	AllowDangling bool

	t           *testing.T
	judge       *iamjudge.Judge
	mu          sync.Mutex
	outcomes    []stackdriver.Outcome
	reported    int
	logs        bytes.Buffer
	permissions map[awssim.Permission]bool
}

// Start serves an empty account until the test ends.
func Start(t *testing.T, options awssim.Options) *Sandbox {
	t.Helper()
	Release(t)
	s := &Sandbox{t: t, judge: iamjudge.Start(t), permissions: map[awssim.Permission]bool{}}
	var stop func()
	s.Cloud, s.Endpoint, stop = lambdaproc.Serve(options)
	s.Cloud.Inject(s.Authorize)
	s.Driver = &stackdriver.Driver{Cloud: s.Cloud, Code: s.code}
	s.API = deployapi.New(t.Context(), s.Driver)
	s.API.Linger, s.API.Finished = time.Minute, func(outcome stackdriver.Outcome) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.outcomes = append(s.outcomes, outcome)
	}
	t.Cleanup(func() {
		s.API.Wait()
		stop()
		for _, outcome := range s.outcomes {
			if len(outcome.Dangling)+len(outcome.Broken) > 0 && !s.AllowDangling {
				t.Errorf("after %s ended in %s: %v %v", outcome.StackID, outcome.Status, outcome.Dangling, outcome.Broken)
			}
		}
		if logs := s.logs.Bytes(); t.Failed() {
			t.Logf("denied: %v\nthe functions' last logs:\n%s", s.Denied(), logs[max(len(logs)-4000, 0):])
		}
	})
	return s
}

// Provide gives regions the provider stack "cfnhandlers": its tokens and its macro, with no limit on what they may call.
func (s *Sandbox) Provide(regions ...string) {
	for _, region := range regions {
		lambdaproc.Provide(s.Cloud, region, func(handler string) awssim.Runner {
			data, err := os.ReadFile(filepath.Join(Release(s.t), handler+".zip"))
			if err != nil {
				s.t.Fatal(err)
			}
			return s.runner(handler, data, nil)
		})
	}
}

// Outcomes waits for the operations that clients have started, and returns those that it hasn't returned before.
func (s *Sandbox) Outcomes() []stackdriver.Outcome {
	s.API.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	fresh := slices.Clone(s.outcomes[s.reported:])
	s.reported = len(s.outcomes)
	return fresh
}

// Env returns the variables that point a client at the sandbox.
func (s *Sandbox) Env() []string { return lambdaproc.ClientEnvironment(s.Endpoint, "us-east-1") }

func (s *Sandbox) code(logicalID string, function *template.Node) awssim.Runner {
	code := function.Get("Code")
	cdks := strings.HasPrefix(logicalID, "CustomCrossRegionExportWriter") || strings.HasPrefix(logicalID, "CustomCrossRegionExportReader")
	if code.Get("S3Key") == nil || !cdks && !strings.HasPrefix(function.Get("Runtime").Str(), "provided") {
		return nil
	}
	data, found := s.Cloud.Object(code.Get("S3Bucket").Str() + "/" + code.Get("S3Key").Str())
	if !found {
		s.t.Errorf("the code of %s was never published: %s", logicalID, code.JSON())
		return nil
	}
	return s.runner(logicalID, data, function)
}

func (s *Sandbox) runner(name string, data []byte, function *template.Node) awssim.Runner {
	dir, err := unpack(data)
	if err != nil {
		s.t.Errorf("the code of %s: %v", name, err)
		return nil
	}
	program := lambdaproc.Program{
		Command: []string{filepath.Join(dir, "bootstrap")}, Endpoint: s.Endpoint, Env: lambdaproc.Variables(function), Log: logWriter{s},
	}
	if strings.HasPrefix(function.Get("Runtime").Str(), "nodejs") {
		program.Command = []string{"node", tools.Path(s.t, "conformance/internal/cdkapp/runtime.js"), dir}
		program.Env = append(program.Env, "NODE_PATH="+tools.NodeModules(s.t), "NODE_NO_WARNINGS=1")
	}
	return program.Run
}

type logWriter struct{ *Sandbox }

func (w logWriter) Write(text []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.logs.Write(text)
}
