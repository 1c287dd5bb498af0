package awssim

import (
	"fmt"
	"net/http"
)

// Fault is something that goes wrong with one call.
type Fault string

// The faults.
const (
	NoFault     Fault = ""
	Throttle    Fault = "throttle"
	ServerError Fault = "server error"
	Deny        Fault = "access denied"
	// Hang neither acts nor replies.
	Hang Fault = "hang"
	// LoseReply acts, then drops the connection.
	LoseReply Fault = "lost reply"
	// Die acts, then kills the calling invocation, which Lambda retries.
	Die Fault = "death"
	// Stale answers DescribeStacks and DescribeStackEvents as they were just before
	// the stack entered its present status. Other calls are served as usual.
	Stale Fault = "stale read"
)

// Faults lists the faults that can befall any call.
func Faults() []Fault { return []Fault{Throttle, ServerError, Deny, Hang, LoseReply, Die} }

// Inject has choose decide the fate of each call before it is served, until it
// is replaced; nil stops that. choose runs outside the cloud's lock, possibly
// for several calls at once, so it may also change the cloud to stage a race.
func (c *Cloud) Inject(choose func(Call) Fault) {
	defer c.lock()()
	c.faults = choose
}

func (c *Cloud) faultFor(call Call) Fault {
	c.mu.Lock()
	choose := c.faults
	c.mu.Unlock()
	if c.options.DenyStackReads && call.Service == "cloudformation" && call.Function != "" {
		return Deny
	}
	if choose == nil {
		return NoFault
	}
	return choose(call)
}

var (
	throttles = map[string]*apiError{
		"ssm":               {http.StatusBadRequest, "ThrottlingException", "Rate exceeded"},
		"eks":               {http.StatusTooManyRequests, "TooManyRequestsException", "Too Many Requests"},
		"lambda":            {http.StatusTooManyRequests, "TooManyRequestsException", "Rate exceeded"},
		"sts":               {http.StatusBadRequest, "Throttling", "Rate exceeded"},
		"cloudformation":    {http.StatusBadRequest, "Throttling", "Rate exceeded"},
		cloudControlService: {http.StatusBadRequest, "ThrottlingException", "Rate exceeded"},
		"s3":                {http.StatusServiceUnavailable, "SlowDown", "Reduce your request rate"},
	}
	serverErrors = map[string]string{
		"ssm": "InternalServerError", "eks": "ServerException", "lambda": "ServiceException",
		"sts": "InternalFailure", "cloudformation": "InternalFailure", "s3": "InternalError", cloudControlService: "InternalFailure",
	}
)

// refusal returns nil if the call goes ahead.
func (f Fault) refusal(r *request) *apiError {
	switch f {
	case Throttle:
		return throttles[r.Service]
	case ServerError, Hang:
		return &apiError{http.StatusInternalServerError, serverErrors[r.Service], "internal error"}
	case Deny:
		service := r.Service
		if service == cloudControlService {
			service = "cloudformation" // IAM knows its actions by that prefix
		}
		denied := &apiError{http.StatusForbidden, "AccessDeniedException", fmt.Sprintf("not authorized to perform: %s:%s", service, r.Action)}
		if speaksXML(r.Service) {
			denied.code = "AccessDenied"
		} else if r.Service == "ssm" {
			denied.status = http.StatusBadRequest
		}
		return denied
	default:
		return nil
	}
}
