// Package lambdaproc runs compiled handlers as Lambda does: as processes that
// fetch their event from the Runtime API. Every invocation is a cold start.
package lambdaproc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

const module = "github.com/cfnhandlers/cfnhandlers"

// Build compiles the handlers and cfnh for this machine into dir, each under its own name.
// It must run inside the module.
func Build(ctx context.Context, dir string) error {
	cmd := exec.CommandContext(ctx, "go", "build", "-o", dir+string(filepath.Separator), module+"/handlers/...", module+"/cmd/cfnh")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building the handlers: %w\n%s", err, out)
	}
	return nil
}

// Program is a Lambda runtime to start.
type Program struct {
	Command []string
	// Endpoint is the URL that stands in for all of AWS.
	Endpoint string
	// Env holds further variables, as NAME=value.
	Env []string
	// Log receives the process's output; nil discards it.
	Log io.Writer
	// Ready, if set, is called when the process first asks for an event, which ends its init phase.
	Ready func(*os.Process)
	// Finished, if set, is called with the live process once it has reported its result.
	Finished func(*os.Process)
}

// Environment returns variables that keep the SDK, in any language, away from real AWS.
func Environment(endpoint, region string) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + endpoint, "AWS_REGION=" + region, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}

// ClientEnvironment adds to [Environment] what the AWS, SAM and CDK command lines need.
func ClientEnvironment(endpoint, region string) []string {
	return append(Environment(endpoint, region), "AWS_ENDPOINT_URL_S3="+endpoint, "AWS_DEFAULT_REGION="+region,
		"CDK_DISABLE_CLI_TELEMETRY=true", "CDK_DISABLE_VERSION_CHECK=1")
}

// Variables returns those that a template gives a function, for [Program].Env.
// Variables of AWS's own are left out, so that no template can point a function away from the simulator.
func Variables(function *template.Node) (env []string) {
	for name, value := range function.Get("Environment", "Variables").All() {
		if !strings.HasPrefix(strings.ToUpper(name), "AWS_") {
			env = append(env, name+"="+value.Str())
		}
	}
	return env
}

// Run is an [awssim.Runner]. ctx must have a deadline.
func (p Program) Run(ctx context.Context, in awssim.Invocation) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()

	cmd := exec.CommandContext(ctx, p.Command[0], p.Command[1:]...)
	cmd.Stdout, cmd.Stderr = p.Log, p.Log
	cmd.Env = append(Environment(p.Endpoint, in.Region),
		"AWS_LAMBDA_RUNTIME_API="+listener.Addr().String(), "AWS_LAMBDA_FUNCTION_NAME="+in.FunctionName,
		"AWS_LAMBDA_LOG_STREAM_NAME="+in.FunctionName+"/"+in.ID, "SYSTEMROOT="+os.Getenv("SYSTEMROOT"))
	if in.Account != "" {
		cmd.Env = append(cmd.Env, "AWS_ACCESS_KEY_ID="+in.Account)
	}
	cmd.Env = append(cmd.Env, p.Env...)
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()

	outcome := make(chan error, 2)
	ready := func() {
		if p.Ready != nil {
			p.Ready(cmd.Process)
		}
	}
	server := &http.Server{Handler: runtimeAPI(ctx, in, ready, outcome), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	defer func() { _ = server.Close() }()

	select {
	case err = <-outcome:
		if p.Finished != nil {
			p.Finished(cmd.Process)
		}
		_ = cmd.Process.Kill()
		<-exited
		return err
	case err = <-exited:
		return errors.Join(errors.New("the runtime exited without a result"), err)
	}
}

// runtimeAPI serves one event, and leaves the request for the next one waiting.
func runtimeAPI(ctx context.Context, in awssim.Invocation, ready func(), outcome chan<- error) http.Handler {
	var served atomic.Bool
	mux := http.NewServeMux()
	mux.HandleFunc("GET /2018-06-01/runtime/invocation/next", func(w http.ResponseWriter, r *http.Request) {
		if served.Swap(true) {
			<-r.Context().Done()
			return
		}
		ready()
		deadline, _ := ctx.Deadline()
		w.Header().Set("Lambda-Runtime-Aws-Request-Id", in.ID)
		w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(deadline.UnixMilli(), 10))
		w.Header().Set("Lambda-Runtime-Invoked-Function-Arn", in.FunctionARN)
		w.Header().Set("Lambda-Runtime-Trace-Id", in.TraceID)
		_, _ = w.Write(in.Payload)
	})
	mux.HandleFunc("POST /2018-06-01/runtime/invocation/{id}/{kind}", func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if r.PathValue("kind") != "response" {
			err = fmt.Errorf("the function failed: %s", body)
		} else if in.Respond != nil {
			in.Respond(body)
		}
		w.WriteHeader(http.StatusAccepted)
		outcome <- err
	})
	return mux
}
