package cfnresponse

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"go.uber.org/zap"

	"github.com/cfnhandlers/cfnhandlers/pkg/cfnresponse/internal/redirect"
)

// Options configures [New]. The zero value works.
type Options struct {
	// HandOver invokes the function with the given ARN asynchronously
	// (InvocationType Event); the handover subpackage has one ready. Without
	// it, a request that outlasts one invocation is FAILED.
	HandOver func(ctx context.Context, functionARN string, payload []byte) error
	// Transport uploads answers. The default is [http.DefaultTransport].
	Transport http.RoundTripper
	// Logger replaces the default logger, and LOG_LEVEL with it.
	Logger *zap.Logger
	// LoggedProperties names the properties, at any depth and in any case, whose
	// values aren't masked in the log: names of things, and never secrets.
	LoggedProperties []string
	// SetupDuringInit makes [New] run the set-up and load the system's root
	// certificates before it returns. Called from main, that is in Lambda's init
	// phase, when a function with little memory isn't yet short of CPU. If the
	// set-up fails, panics or takes over 2 seconds, its context ends and requests
	// run it again, as they do without this option. The certificates aren't
	// loaded for a Transport that has a DialTLSContext.
	SetupDuringInit bool
}

// forInvocation returns the options as they are, unless cfnresponsetest is the caller.
func (o Options) forInvocation(ctx context.Context) Options {
	outputs, redirected := redirect.From(ctx)
	if !redirected {
		return o
	}
	o.Transport, o.Logger = outputs.Transport, outputs.Logger
	// A handler that can't hand over in Lambda must not be able to in a test.
	if o.HandOver != nil {
		o.HandOver = outputs.HandOver
	}
	return o
}

// New returns the handler to pass to lambda.Start.
//
// Put all start-up work that can fail into setup. It runs within the first
// request, and again in the next if it failed, so that CloudFormation hears of
// the failure instead of waiting an hour for a function that died.
func New[P, S any](setup func(context.Context) (Resource[P, S], error), options Options) lambda.Handler {
	if options.Transport == nil {
		options.Transport = http.DefaultTransport
	}
	if options.Logger == nil {
		options.Logger = newLogger()
	}
	h := &handler[P, S]{setup: setup, options: options}
	if options.SetupDuringInit {
		h.setUpDuringInit()
	}
	return h
}

type handler[P, S any] struct {
	setup    func(context.Context) (Resource[P, S], error)
	options  Options
	resource atomic.Pointer[Resource[P, S]]
}

// Invoke implements [lambda.Handler].
func (h *handler[P, S]) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	began := time.Now()
	ev, eventErr := parseEvent(payload)
	options := h.options.forInvocation(ctx)
	log := options.Logger.With(
		zap.String("requestId", ev.RequestID), zap.String("requestType", ev.RequestType),
		zap.String("stack", ev.StackID), zap.String("logicalId", ev.LogicalID))
	finish := func(level func(string, ...zap.Field), outcome string, fields ...zap.Field) {
		level("finished", append(fields, zap.String("outcome", outcome), zap.Duration("duration", time.Since(began)))...)
	}

	target, err := responseTarget(ev.ResponseURL)
	if err != nil {
		err = errors.Join(eventErr, err)
		finish(log.Error, "UNDELIVERED", zap.Error(err))
		return nil, err
	}

	r := newRun(ctx, h, options, ev, log)
	var result Result
	if eventErr != nil {
		err = eventErr
	} else {
		result, err = r.perform(ctx)
	}
	if errors.Is(err, errHandedOver) {
		finish(log.Info, "HANDED_OVER", zap.Int("invocation", r.invocation))
		return []byte(`{"Status":"HANDED_OVER"}`), nil
	}

	ans, failure := r.answer(result, err)
	level, reason := log.Info, zap.Skip()
	if failure != nil {
		level, reason = log.Error, zap.String("reason", r.describeForLog(failure, result))
	}
	if target != nil {
		if err := upload(ctx, options.Transport, target, ans.encode()); err != nil {
			finish(log.Error, "UNDELIVERED", zap.String("status", ans.Status), reason, zap.Error(err))
			return nil, err
		}
	}
	finish(level, ans.Status, reason)
	return ans.masked().encode(), nil
}
