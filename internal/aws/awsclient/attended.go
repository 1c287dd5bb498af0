package awsclient

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/smithy-go/middleware"
)

// Attended is for calls that a person makes, with a role of their own. It tells
// throttled of each attempt that has to wait, and makes [Explain] blame a denial on that role.
func Attended(cfg aws.Config, throttled func(service, operation string)) aws.Config {
	watch := middleware.FinalizeMiddlewareFunc("Attended", func(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
		out, metadata, err := next.HandleFinalize(ctx, in)
		if Throttled(err) {
			throttled(awsmiddleware.GetServiceID(ctx), awsmiddleware.GetOperationName(ctx))
		}
		if Denied(err) {
			err = ownDenial{err}
		}
		return out, metadata, err
	})
	cfg.APIOptions = append(slices.Clip(cfg.APIOptions), func(stack *middleware.Stack) error { return stack.Finalize.Add(watch, middleware.After) })
	return cfg
}

// ownDenial is a denial of the user's own credentials, and not of a handler's.
type ownDenial struct{ error }

func (d ownDenial) Unwrap() error { return d.error }

// deniedCaller finds who was refused in IAM's message.
var deniedCaller = regexp.MustCompile(`User: arn:[^:]+:(?:sts|iam)::\d+:(?:assumed-)?(role|user)/(\S+)`)

// remedyFor rewrites a remedy that allows an action, if it is the user's own role that lacks it.
func remedyFor(err error, remedy string) string {
	if _, own := errors.AsType[ownDenial](err); !own || !strings.HasPrefix(remedy, "allow ") {
		return remedy
	}
	remedy, _, _ = strings.Cut(strings.Replace(remedy, handlersRole+" ", "", 1), " (with the provider stack")
	switch caller := deniedCaller.FindStringSubmatch(Message(err)); {
	case caller == nil:
		return remedy + ", for your own role"
	case caller[1] == "role":
		role, _, _ := strings.Cut(caller[2], "/") // the rest is the session
		return remedy + ", for the role " + role
	default:
		return remedy + ", for the user " + caller[2]
	}
}
