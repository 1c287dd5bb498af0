package main

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cfnhandlers/cfnhandlers/conformance/internal/cdkapp"
	"github.com/cfnhandlers/cfnhandlers/conformance/internal/shipped"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/dev/checkout"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/lambdaproc"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
)

const (
	ownRegion    = "us-east-1"
	exportRegion = "us-west-2"
	// noQuota is a write quota that nothing here can reach.
	noQuota = 1e6
)

// rig has the two export writers. A session gives them their endpoint.
type rig struct {
	root, scratch string
	ours, cdk     lambdaproc.Program
}

func newRig(ctx context.Context, scratch string) (*rig, error) {
	root, err := checkout.Root()
	if err != nil {
		return nil, err
	}
	bootstrap, err := shipped.Unpack(ctx, "exportwriter", scratch)
	if err != nil {
		return nil, err
	}
	assembly, err := cdkapp.Synth(ctx, cdkapp.Latest, 1, filepath.Join(scratch, "cdk.out"))
	if err != nil {
		return nil, err
	}
	cdk, err := assembly.Handler("producer", "")
	return &rig{root, scratch, lambdaproc.Program{Command: []string{bootstrap}}, cdk}, err
}

// session is one writer resource in a simulator of its own.
type session struct {
	cloud   *awssim.Cloud
	stop    func()
	program lambdaproc.Program
	under   conditions
	last    stackdriver.Request
}

// conditions are those under which a request is measured.
type conditions struct {
	// writesPerSecond is Parameter Store's quota.
	writesPerSecond float64
	// meterCPU holds the process up while its CPU time is read, so that run isn't timed.
	meterCPU bool
}

func (r *rig) newSession(program lambdaproc.Program, under conditions) (*session, error) {
	cloud := awssim.New(awssim.Options{WritesPerSecond: under.writesPerSecond})
	server := httptest.NewUnstartedServer(cloud)
	s := &session{cloud: cloud, program: program, under: under, stop: func() {
		cloud.Close()
		server.Close()
	}}
	s.last = stackdriver.Request{StackID: cloud.NewStack(ownRegion, "producer"), LogicalID: "Exports", ResourceType: "Custom::CrossRegionExportWriter"}

	server.StartTLS()
	trust, err := r.trustBesideSystemRoots(server.Certificate())
	s.program.Env, s.program.Endpoint = slices.Concat(program.Env, trust), server.URL
	cloud.SetEndpoint(server.URL)
	return s, err
}

// systemBundles are where Debian and Amazon Linux keep their root certificates.
var systemBundles = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"}

// trustBesideSystemRoots returns variables under which each program trusts the simulator and all that it usually does.
// Go gets the system's bundle with one root more, and still has the system's folder. Node.js has its roots built in.
func (r *rig) trustBesideSystemRoots(simulator *x509.Certificate) (variables []string, err error) {
	var system []byte
	for _, file := range systemBundles {
		if system, err = os.ReadFile(file); err == nil {
			break
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the system's root certificates are needed, in %s: %w", strings.Join(systemBundles, " or "), err)
	}
	// Sessions run side by side, so each has files of its own.
	dir, err := os.MkdirTemp(r.scratch, "roots-")
	if err != nil {
		return nil, err
	}
	own := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: simulator.Raw})
	ownFile, bundleFile := filepath.Join(dir, "simulator.pem"), filepath.Join(dir, "bundle.pem")
	err = errors.Join(os.WriteFile(ownFile, own, 0o600), os.WriteFile(bundleFile, slices.Concat(system, []byte("\n"), own), 0o600))
	return []string{"SSL_CERT_FILE=" + bundleFile, "NODE_EXTRA_CA_CERTS=" + ownFile}, err
}

// sample is what one request cost.
type sample struct {
	succeeded bool
	reason    string
	// took runs from just before the process starts until its answer is stored.
	took time.Duration
	usage
	calls, throttled int
	// stored counts the exports that have their value afterwards.
	stored int
}

func (s sample) complete(want int) error {
	if !s.succeeded || s.stored != want {
		return fmt.Errorf("the writer stored %d of %d exports and answered %.300q", s.stored, want, s.reason)
	}
	return nil
}

func numbered(n int) *template.Node {
	exports := template.NewMap()
	for i := range n {
		exports.Set(fmt.Sprintf("/cdk/exports/consumer/%04d", i), template.NewString(awssim.ARN("sqs", ownRegion, fmt.Sprint("queue-", i))))
	}
	return exports
}

// send makes a cold start: a Create the first time, and an Update after that.
func (s *session) send(ctx context.Context, exports *template.Node) (sample, error) {
	var out sample
	program := s.program
	meter := watchUsage(&program, s.under.meterCPU)

	req := s.last
	req.ServiceToken = s.cloud.EditFunction(ownRegion, "writer", func(f *awssim.Function) { f.Run = program.Run })
	req.RequestType, req.OldResourceProperties = "Create", s.last.ResourceProperties
	req.ResourceProperties = template.NewMap().Set("WriterProps", template.NewMap().Set("region", template.NewString(exportRegion)).Set("exports", exports))
	if req.PhysicalID != "" {
		req.RequestType = "Update"
		s.cloud.SetStatus(req.StackID, "CREATE_COMPLETE")
		s.cloud.SetStatus(req.StackID, "UPDATE_IN_PROGRESS")
	}
	properties, err := json.Marshal(req.ResourceProperties)
	if err != nil {
		return sample{}, err
	}
	s.cloud.Report(req.StackID, awssim.StackResource{
		LogicalID: req.LogicalID, PhysicalID: req.PhysicalID, Type: req.ResourceType,
		Status: strings.ToUpper(req.RequestType) + "_IN_PROGRESS", Properties: string(properties),
	})

	earlier, began := len(s.cloud.Calls()), time.Now()
	answer, err := (&stackdriver.Driver{Cloud: s.cloud}).Send(ctx, req)
	took := time.Since(began)
	if err != nil {
		return sample{}, err
	}
	s.cloud.Idle()
	s.last, s.last.PhysicalID = req, answer.PhysicalID

	calls := slices.DeleteFunc(s.cloud.Calls()[earlier:], func(c awssim.Call) bool { return c.Service == "s3" })
	out.succeeded, out.reason, out.took, out.calls = answer.Status == "SUCCESS", answer.Reason, took, len(calls)
	out.throttled = len(slices.DeleteFunc(calls, func(c awssim.Call) bool { return c.Error != "ThrottlingException" }))
	for _, p := range s.cloud.Parameters() {
		if p.Value() == exports.Get(p.Name).Str() {
			out.stored++
		}
	}
	out.usage, err = meter.result()
	return out, err
}

// create sends one Create to a fresh simulator.
func (r *rig) create(ctx context.Context, program lambdaproc.Program, exports int, under conditions) (sample, error) {
	s, err := r.newSession(program, under)
	defer s.stop()
	if err != nil {
		return sample{}, err
	}
	return s.send(ctx, numbered(exports))
}
