package awssim

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"time"
)

type session struct {
	role, name string
	expires    time.Time
}

func (r *request) form() url.Values {
	form, _ := url.ParseQuery(string(r.body))
	r.Action = form.Get("Action")
	return form
}

func (c *Cloud) parseSTS(r *request) operation {
	form := r.form()
	switch r.Action {
	case "GetCallerIdentity":
		return operation{run: func() (reply, *apiError) {
			return xmlReply(r.Action, struct{ Account, Arn string }{c.id, r.callerARN()})
		}}
	case "AssumeRole":
		r.need("sts:AssumeRole", form.Get("RoleArn"))
		return operation{run: func() (reply, *apiError) { return c.assumeRole(r, form) }}
	default:
		return c.unknownOperation(r)
	}
}

func (c *Cloud) assumeRole(r *request, form url.Values) (reply, *apiError) {
	seconds, _ := strconv.Atoi(cmp.Or(form.Get("DurationSeconds"), "3600"))
	// A function's own credentials are a role's, so this is role chaining.
	if name := form.Get("RoleSessionName"); seconds < 900 || seconds > 3600 || len(name) < 2 || len(name) > 64 || len(form.Get("RoleArn")) < 20 {
		return badRequest("ValidationError", "RoleArn, DurationSeconds or RoleSessionName is out of range")
	}
	if role := form.Get("RoleArn"); c.deniedRoles[role] {
		return fail(http.StatusForbidden, "AccessDenied", "User: %s is not authorized to perform: sts:AssumeRole on resource: %s", r.callerARN(), role)
	}
	key, expires := "ASIA"+c.newID(), time.Now().Add(cmp.Or(c.options.SessionTime, time.Duration(seconds)*time.Second))
	c.sessions[key] = session{role: form.Get("RoleArn"), name: form.Get("RoleSessionName"), expires: expires}
	type issued struct {
		AccessKeyID                   string `xml:"AccessKeyId"`
		SecretAccessKey, SessionToken string
		Expiration                    time.Time
	}
	return xmlReply("AssumeRole", struct{ Credentials issued }{issued{key, "test", "test", expires.UTC()}})
}

// DenyRole says whether AssumeRole refuses a role from now on. Any other can be assumed, whether or not it exists.
func (c *Cloud) DenyRole(arn string, denied bool) {
	defer c.lock()()
	c.deniedRoles[arn] = denied
}

func (r *request) callerARN() string {
	if r.Role == "" {
		return arnIn(r.Account, "iam", "", "user/test")
	}
	return arnIn(r.Account, "sts", "", "assumed-role/"+path.Base(r.Role)+"/"+r.session.name)
}
