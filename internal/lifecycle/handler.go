package lifecycle

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"
	lambdaapi "github.com/aws/aws-sdk-go-v2/service/lambda"
	"go.uber.org/zap"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/pkg/cfnresponse"
	"github.com/cfnhandlers/cfnhandlers/pkg/cfnresponse/handover"
)

// Env is what a handler takes from its surroundings.
type Env struct {
	AWS    func(context.Context) (aws.Config, error)
	Getenv func(string) string
	// Transport and Logger default as in [cfnresponse.Options].
	Transport http.RoundTripper
	Logger    *zap.Logger
	// InitPhase says that Lambda is starting the process, and gives it more CPU than it will later.
	InitPhase bool
}

// Process returns the surroundings of a Lambda process.
func Process() Env {
	return Env{Getenv: os.Getenv, InitPhase: true, Transport: awsclient.AnswerTransport(), AWS: func(ctx context.Context) (aws.Config, error) {
		cfg, err := awsclient.LoadInLambda(ctx)
		if err == nil && cfg.Region == "" {
			err = errors.New("AWS_REGION is not set")
		}
		return cfg, err
	}}
}

// Handler returns a handler that builds its resource once and hands long
// requests over by invoking its own function. The values of loggedProperties are
// names of things, which the log doesn't mask.
func Handler[P, S any](env Env, build func(aws.Config, *stacks.Client) (Resource[P, S], error), loggedProperties ...string) lambda.Handler {
	setup := func(ctx context.Context) (cfnresponse.Resource[json.RawMessage, progress[S]], error) {
		cfg, err := env.AWS(ctx)
		if err != nil {
			return nil, err
		}
		cfg = awsclient.AwaitNewRole(cfg)
		e := &engine[P, S]{stacks: stacks.New(cfg), canHandOver: env.canHandOver}
		e.resource, err = build(cfg, e.stacks)
		return e, err
	}
	return cfnresponse.New(setup, cfnresponse.Options{
		HandOver: env.handOver, Transport: env.Transport, Logger: env.Logger, LoggedProperties: loggedProperties,
		SetupDuringInit: env.InitPhase,
	})
}

func (env Env) handOver(ctx context.Context, function string, payload []byte) error {
	cfg, err := env.AWS(ctx)
	if err == nil {
		err = handover.FromConfig(cfg)(ctx, function, payload)
	}
	return awsclient.Explain(err, "invoking itself", "the role lacks that permission")
}

// canHandOver asks Lambda, because the functions that CDK apps adopt may not invoke themselves.
func (env Env) canHandOver(ctx context.Context) bool {
	cfg, err := env.AWS(ctx)
	return err == nil && !awsclient.Denied(handover.DryRun(ctx, lambdaapi.NewFromConfig(cfg)))
}
