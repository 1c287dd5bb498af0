package awssim

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"time"

	"golang.org/x/time/rate"
)

// Call is one request to the cloud.
type Call struct {
	Time time.Time
	// Service is "s3" for the upload of an answer.
	Service, Action, Region string
	// Account is the caller's, in which the call is served.
	Account string
	// Function is the name of the function that called, if one did.
	Function string
	// Role is the role that it had assumed, if any.
	Role string
	// Needs are the permissions that IAM would check.
	Needs []Permission
	// Error is the code that it was answered with.
	Error string
}

// Permission is an IAM action on a resource.
type Permission struct{ Action, Resource string }

// request is a call being served.
type request struct {
	Call
	http *http.Request
	body []byte
	// session is the zero value unless the caller has assumed a role.
	session session
	// stale makes a read of a stack trail by one status.
	stale bool
}

func (r *request) need(action string, resources ...string) {
	for _, resource := range resources {
		r.Needs = append(r.Needs, Permission{action, resource})
	}
}

// operation is a parsed call. Parsing changes nothing; run does, under the lock.
type operation struct {
	// quota is the calls a second that the named bucket allows; 0 is unlimited.
	quota  float64
	bucket string
	run    func() (reply, *apiError)
}

var credentialScope = regexp.MustCompile(`Credential=([^/]+)/\d+/([^/]+)/([^/]+)/`)

// ServeHTTP implements [http.Handler].
func (c *Cloud) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if !c.serve(w, req) {
		panic(http.ErrAbortHandler) // drops the connection
	}
}

// RoundTrip implements [http.RoundTripper].
func (c *Cloud) RoundTrip(req *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	if !c.serve(recorder, req) {
		return nil, cmp.Or(req.Context().Err(), io.ErrUnexpectedEOF)
	}
	return recorder.Result(), nil
}

// serve reports whether the caller gets a reply.
func (c *Cloud) serve(w http.ResponseWriter, req *http.Request) bool {
	var body bytes.Buffer
	if req.Body != nil {
		_, err := body.ReadFrom(req.Body)
		_ = req.Body.Close()
		if err != nil {
			return false
		}
	}
	if !c.pause(req.Context(), c.options.Latency) {
		return false
	}
	r := &request{Call: Call{Time: time.Now(), Service: "s3"}, http: req, body: body.Bytes()}
	c = c.authenticate(r)
	op, caller := c.parse(r)
	if caller != nil && caller.ctx.Err() != nil {
		return false // the process is dead
	}

	fault := c.faultFor(r.Call)
	r.stale = fault == Stale
	out, refusal := c.execute(r, op, fault)
	switch fault {
	case Hang:
		c.pause(req.Context(), time.Hour)
		return false
	case Die:
		if caller != nil {
			caller.kill()
		}
		return false
	case LoseReply:
		return false
	default:
		if refusal != nil {
			out = refusal.reply(r.Service)
		}
		out.write(w)
		return true
	}
}

// authenticate reads the request's signature, and returns the caller's account.
func (c *Cloud) authenticate(r *request) *Cloud {
	defer c.lock()()
	if scope := credentialScope.FindStringSubmatch(r.http.Header.Get("Authorization")); scope != nil {
		key := scope[1]
		r.Region, r.Service, r.session = scope[2], scope[3], c.sessions[key]
		r.Role, r.Account = r.session.role, cmp.Or(AccountOf(r.session.role), accountID.FindString(key))
	}
	own := c.account(r.Account)
	r.Account = own.id
	return own
}

func (c *Cloud) parse(r *request) (operation, *invocation) {
	defer c.lock()()
	caller := c.invocations[r.http.Header.Get(TraceHeader)]
	if caller != nil {
		r.Function = caller.function
	}
	if r.Role != "" && time.Now().After(r.session.expires) {
		return refuse(http.StatusForbidden, "ExpiredTokenException", "The security token included in the request is expired"), caller
	}
	switch r.Service {
	case "ssm":
		return c.parseSSM(r), caller
	case "eks":
		return c.parseEKS(r), caller
	case "lambda":
		return c.parseLambda(r, caller), caller
	case "sts":
		return c.parseSTS(r), caller
	case "cloudformation":
		return c.parseCloudFormation(r), caller
	case cloudControlService:
		return c.parseCloudControl(r), caller
	case "s3":
		return c.parseS3(r), caller
	default:
		// The JSON protocols name the action in a header, and the query protocols in a form.
		r.Action = cmp.Or(r.http.Header.Get("X-Amz-Target"), r.form().Get("Action"))
		return c.unknownOperation(r), caller
	}
}

func (c *Cloud) execute(r *request, op operation, fault Fault) (out reply, refusal *apiError) {
	defer c.lock()()
	refusal = fault.refusal(r)
	if refusal == nil && !c.withinQuota(r.Region, op) {
		refusal = Throttle.refusal(r)
	}
	if refusal == nil {
		out, refusal = op.run()
	}
	if refusal != nil {
		r.Error = refusal.code
	}
	c.calls = append(c.calls, r.Call)
	return out, refusal
}

func (c *Cloud) withinQuota(region string, op operation) bool {
	if op.quota == 0 || c.options.NoQuotas {
		return true
	}
	key := place{region, op.bucket}
	if c.quotas[key] == nil {
		c.quotas[key] = rate.NewLimiter(rate.Limit(op.quota), int(op.quota))
	}
	return c.quotas[key].Allow()
}

// pause reports whether the whole time passed before ctx ended or the cloud closed.
func (c *Cloud) pause(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		case <-c.ctx.Done():
		}
	}
	return ctx.Err() == nil && c.ctx.Err() == nil
}
