package awsclient

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
)

// Is reports whether err is an answer from AWS with one of the given codes.
func Is(err error, codes ...string) bool {
	api, ok := errors.AsType[smithy.APIError](err)
	return ok && slices.Contains(codes, api.ErrorCode())
}

// Message returns AWS's own words for err, if it is an answer from AWS.
func Message(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return api.ErrorMessage()
	}
	return ""
}

// Brief names a failed call and its error code, for logs: AWS's messages quote property values.
func Brief(err error) string {
	call, isCall := errors.AsType[*smithy.OperationError](err)
	if !isCall {
		return err.Error()
	}
	outcome := "no answer"
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		outcome = api.ErrorCode()
	}
	return call.ServiceID + " " + call.OperationName + ": " + outcome
}

// Throttled reports whether AWS refused the call for its rate.
func Throttled(err error) bool {
	return err != nil && retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err) == aws.TrueTernary
}

// Exhausted reports whether a call ran out of retries, and might work later.
func Exhausted(err error) bool {
	_, exhausted := errors.AsType[*retry.MaxAttemptsError](err)
	return exhausted
}

var denialCodes = []string{"AccessDenied", "AccessDeniedException"}

// Denied reports whether IAM refused the call.
func Denied(err error) bool { return Is(err, denialCodes...) }

// OutOfReach reports whether the call could never have worked for this caller:
// it is denied, or its region doesn't exist or isn't enabled.
func OutOfReach(err error) bool {
	dns, lookedUp := errors.AsType[*net.DNSError](err)
	return Denied(err) || Is(err, "UnrecognizedClientException", "InvalidClientTokenId") || (lookedUp && dns.IsNotFound)
}

// Explain says what was being done and what AWS answered, without the SDK's
// layers of wrapping. If IAM refused, it adds ifDenied. It keeps nil as nil.
func Explain(err error, doing, ifDenied string) error {
	if err == nil {
		return nil
	}
	text := fmt.Sprintf("%s: %v", doing, err)
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		text = fmt.Sprintf("%s: %s: %s", doing, api.ErrorCode(), api.ErrorMessage())
	}
	if Denied(err) {
		text += "; " + remedyFor(err, ifDenied)
	}
	return &explained{text, err}
}

const handlersRole = "the handler's role"

// Allow is the remedy for a denied action, naming the parameter of template.yaml that scopes it.
func Allow(action, parameter string) string {
	return fmt.Sprintf("allow %s %s on it (with the provider stack, set its %s parameter)", handlersRole, action, parameter)
}

type explained struct {
	text  string
	cause error
}

func (e *explained) Error() string { return e.text }
func (e *explained) Unwrap() error { return e.cause }

var regionPattern = regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+){1,3}-[0-9]{1,2}$`)

// IsRegion reports whether name has the shape of a region in any partition.
func IsRegion(name string) bool { return regionPattern.MatchString(name) }
