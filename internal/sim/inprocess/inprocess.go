// Package inprocess runs the handlers as the simulator's functions, inside the
// calling process. That needs no Linux binary and no network, and works on virtual time.
package inprocess

import (
	"context"
	"net/http"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-lambda-go/lambdacontext"
	"github.com/aws/aws-sdk-go-v2/aws"
	"go.uber.org/zap"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/lifecycle"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/exportreader"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/exportwriter"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/fargateprofile"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/versionmacro"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/versionpublisher"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

// Main does what a function's main does: it makes the handler that Lambda calls.
type Main func(lifecycle.Env) lambda.Handler

// MainOf returns the Main of a handler in the catalogue, or nil.
func MainOf(handler string) Main {
	return map[string]Main{
		catalogue.ExportWriter:     exportwriter.Handler,
		catalogue.ExportReader:     exportreader.Handler,
		catalogue.FargateProfile:   fargateprofile.Handler,
		catalogue.VersionPublisher: versionpublisher.Handler,
		catalogue.VersionMacro:     func(env lifecycle.Env) lambda.Handler { return versionmacro.Handler(env.Logger) },
	}[handler]
}

// Function is a handler with its surroundings.
type Function struct {
	Main      Main
	Cloud     *awssim.Cloud
	Variables map[string]string
	Logger    *zap.Logger
}

// Runner keeps handlers warm between invocations, and like Lambda never gives one two events at once.
func (f Function) Runner() awssim.Runner {
	warm := make(chan lambda.Handler, 4)
	return func(ctx context.Context, in awssim.Invocation) error {
		var handler lambda.Handler
		select {
		case handler = <-warm:
		default:
			handler = f.Main(f.env(in))
		}
		ctx = context.WithValue(ctx, traceKey{}, in.TraceID)
		ctx = lambdacontext.NewContext(ctx, &lambdacontext.LambdaContext{AwsRequestID: in.ID, InvokedFunctionArn: in.FunctionARN})
		result, err := handler.Invoke(ctx, in.Payload)
		if err == nil && in.Respond != nil {
			in.Respond(append([]byte(nil), result...)) // the handler reuses its buffer
		}
		if ctx.Err() == nil {
			select {
			case warm <- handler:
			default:
			}
		}
		return err
	}
}

func (f Function) env(in awssim.Invocation) lifecycle.Env {
	cfg := f.Cloud.Account(in.Account).Config(in.Region)
	cfg.HTTPClient = &http.Client{Transport: transport{f.Cloud}}
	return lifecycle.Env{
		AWS:       func(context.Context) (aws.Config, error) { return awsclient.Tune(cfg), nil },
		Getenv:    func(name string) string { return f.Variables[name] },
		Transport: transport{f.Cloud},
		Logger:    f.Logger,
	}
}

type traceKey struct{}

// transport tells the simulator which invocation is calling. In Lambda the SDK reads
// that from an environment variable, which invocations in one process can't share.
type transport struct{ cloud *awssim.Cloud }

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	traceID, _ := req.Context().Value(traceKey{}).(string)
	req = req.Clone(req.Context())
	req.Header.Set(awssim.TraceHeader, traceID)
	return t.cloud.RoundTrip(req)
}
