package awssim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const latest = "$LATEST"

var (
	functionPath    = regexp.MustCompile(`^/2015-03-31/functions/([^/]+)$`)
	versionsPath    = regexp.MustCompile(`^/2015-03-31/functions/([^/]+)/versions$`)
	aliasesPath     = regexp.MustCompile(`^/2015-03-31/functions/([^/]+)/aliases$`)
	aliasPath       = regexp.MustCompile(`^/2015-03-31/functions/([^/]+)/aliases/[^/]+$`)
	policyPath      = regexp.MustCompile(`^/2015-03-31/functions/([^/]+)/policy$`)
	invokePath      = regexp.MustCompile(`^/2015-03-31/functions/([^/]+)/invocations$`)
	provisionedPath = regexp.MustCompile(`^/2019-09-30/functions/([^/]+)/provisioned-concurrency$`)
	mappingsPath    = regexp.MustCompile(`^/2015-03-31/event-source-mappings/?$`)
)

// lambdaCall is a call on one function.
type lambdaCall struct {
	*request
	cloud           *Cloud
	caller          *invocation
	name, qualifier string
	function        *Function
}

func (c *Cloud) parseLambda(r *request, caller *invocation) operation {
	if r.route("ListEventSourceMappings", http.MethodGet, mappingsPath) != nil {
		r.need("lambda:"+r.Action, "*")
		return operation{quota: 15, bucket: "lambda control", run: func() (reply, *apiError) { return c.listMappings(r) }}
	}
	for _, route := range []struct {
		action, method string
		path           *regexp.Regexp
		run            func(*lambdaCall) (reply, *apiError)
	}{
		{"GetFunction", http.MethodGet, functionPath, (*lambdaCall).get},
		{"DeleteFunction", http.MethodDelete, functionPath, (*lambdaCall).delete},
		{"PublishVersion", http.MethodPost, versionsPath, (*lambdaCall).publish},
		{"ListVersionsByFunction", http.MethodGet, versionsPath, (*lambdaCall).listVersions},
		{"ListAliases", http.MethodGet, aliasesPath, (*lambdaCall).listAliases},
		{"GetAlias", http.MethodGet, aliasPath, (*lambdaCall).getAlias},
		{"GetPolicy", http.MethodGet, policyPath, (*lambdaCall).getPolicy},
		{"ListProvisionedConcurrencyConfigs", http.MethodGet, provisionedPath, (*lambdaCall).listProvisioned},
		{"InvokeFunction", http.MethodPost, invokePath, (*lambdaCall).invoke},
	} {
		match := r.route(route.action, route.method, route.path)
		if match == nil {
			continue
		}
		call := &lambdaCall{request: r, cloud: c, caller: caller}
		region, rest := splitFunctionARN(match[1])
		call.name, call.qualifier, _ = strings.Cut(rest, ":")
		call.qualifier = cmp.Or(r.query("Qualifier"), call.qualifier)
		r.need("lambda:"+r.Action, call.arn(call.qualifier))

		op := operation{quota: 15, bucket: "lambda control", run: func() (reply, *apiError) {
			call.function = c.functions[place{r.Region, call.name}]
			if call.function == nil || region != "" && region != r.Region {
				return call.notFound()
			}
			return route.run(call)
		}}
		switch r.Action {
		case "GetFunction":
			op.quota, op.bucket = 100, "lambda get"
		case "GetPolicy":
			op.bucket = "lambda policy"
		case "InvokeFunction":
			op.quota = 0
		}
		return op
	}
	return c.unknownOperation(r)
}

// splitFunctionARN takes a name, partial ARN or ARN.
func splitFunctionARN(text string) (region, nameAndQualifier string) {
	before, after, isARN := strings.Cut(text, ":function:")
	if !isARN {
		return "", text
	}
	if parts := strings.Split(before, ":"); len(parts) == 5 {
		region = parts[3]
	}
	return region, after
}

func (l *lambdaCall) arn(qualifier string) string {
	return strings.TrimSuffix(l.cloud.ARN("lambda", l.Region, "function:"+l.name+":"+qualifier), ":")
}

func (l *lambdaCall) notFound() (reply, *apiError) {
	return fail(http.StatusNotFound, "ResourceNotFoundException", "Function not found: %s", l.arn(l.qualifier))
}

func (l *lambdaCall) version() *Version {
	number, _ := strconv.Atoi(l.qualifier)
	return l.function.Version(number)
}

// listed is a configuration as listings show it, without its state. A nil version is $LATEST.
func (l *lambdaCall) listed(v *Version) object {
	f := l.function
	config, name, modified, revision := f.Config, latest, f.modified, "revision-"+strconv.Itoa(f.revision)
	if v != nil {
		config, name, modified, revision = v.Config, strconv.Itoa(v.Number), v.modified, "version-"+strconv.Itoa(v.Number)
	}
	out := maps.Clone(config)
	maps.Copy(out, object{
		"FunctionName": l.name, "FunctionArn": l.arn(name), "Version": name, "RevisionId": revision,
		"LastModified": modified.UTC().Format("2006-01-02T15:04:05.000-0700"),
	})
	if f.EnvironmentError != "" {
		out["Environment"] = object{"Error": object{"ErrorCode": "KMSAccessDeniedException", "Message": f.EnvironmentError}}
	}
	return out
}

func (l *lambdaCall) described(v *Version) object {
	f, out, now := l.function, l.listed(v), time.Now()
	out["State"], out["LastUpdateStatus"] = "Active", "Successful"
	// The runtime is patched behind the user's back, here once a minute.
	out["RuntimeVersionConfig"] = object{"RuntimeVersionArn": "arn:aws:lambda:::runtime:" + now.Format("1504")}
	switch {
	case v != nil && v.State != "":
		out["State"] = v.State
	case v == nil && f.State != "":
		out["State"] = f.State
	case v != nil && now.Before(v.pendingUntil), v == nil && now.Before(f.PendingUntil):
		out["State"] = "Pending"
	case v != nil && v.failure != "":
		out["State"], out["StateReason"] = "Failed", v.failure
	case v == nil && now.Before(f.UpdatingUntil):
		out["LastUpdateStatus"] = "InProgress"
	case v == nil && f.UpdateFailure != "":
		out["LastUpdateStatus"], out["LastUpdateStatusReason"] = "Failed", f.UpdateFailure
	}
	return out
}

func (l *lambdaCall) get() (reply, *apiError) {
	v, code := l.version(), object{"RepositoryType": "S3", "Location": "https://code.example/" + l.cloud.newID()}
	targets := l.function.Aliases[l.qualifier]
	if len(targets) > 0 {
		v = l.function.Version(targets[0])
	}
	if v != nil {
		config := l.described(v)
		config["FunctionArn"] = l.arn(l.qualifier)
		maps.Copy(code, v.code)
		return ok(object{"Configuration": config, "Code": codeOrError(code, v.CodeError)})
	}
	if l.qualifier != "" && l.qualifier != latest && len(targets) == 0 {
		return l.notFound()
	}
	config := l.described(nil)
	config["FunctionArn"] = l.arn(l.qualifier)
	maps.Copy(code, l.function.Code)
	return ok(object{"Configuration": config, "Code": codeOrError(code, l.function.CodeError), "Tags": object{"read": l.cloud.newID()}})
}

func codeOrError(code object, message string) object {
	if message == "" {
		return code
	}
	return object{"Error": object{"ErrorCode": "AccessDeniedException", "Message": message}}
}

func (l *lambdaCall) publish() (reply, *apiError) {
	var in struct {
		CodeSha256  string
		RevisionID  string `json:"RevisionId"`
		Description *string
	}
	f, current := l.function, l.described(nil)
	switch {
	case json.Unmarshal(l.body, &in) != nil, in.Description != nil && len([]rune(*in.Description)) > 256:
		return badRequest("ValidationException", "description must have length less than or equal to 256")
	case current["State"] == "Pending":
		return fail(http.StatusConflict, "ResourceConflictException", "The operation cannot be performed at this time. The function is currently in the following state: Pending")
	case current["LastUpdateStatus"] == "InProgress":
		return fail(http.StatusConflict, "ResourceConflictException", "The operation cannot be performed at this time. An update is in progress for resource: %s", l.arn(""))
	case in.CodeSha256 != "" && in.CodeSha256 != f.Config["CodeSha256"]:
		return badRequest("InvalidParameterValueException", "CodeSHA256 (%s) is different from current CodeSHA256 in $LATEST (%s). Please try again with the CodeSHA256 in $LATEST.", in.CodeSha256, f.Config["CodeSha256"])
	case in.RevisionID != "" && in.RevisionID != current["RevisionId"]:
		return fail(http.StatusPreconditionFailed, "PreconditionFailedException", "The Revision Id provided does not match the latest Revision Id.")
	}
	return jsonReply(http.StatusCreated, l.described(f.Publish(in.Description)))
}

func (l *lambdaCall) listVersions() (reply, *apiError) {
	versions, next := page(append([]*Version{nil}, l.function.Versions...), l.query("Marker"), 50)
	var listed []object
	for _, v := range versions {
		listed = append(listed, l.listed(v))
	}
	return ok(object{"Versions": listed, "NextMarker": next})
}

func (l *lambdaCall) delete() (reply, *apiError) {
	f, v := l.function, l.version()
	for _, each := range f.Versions {
		if each.Replicated && (each == v || l.qualifier == "") {
			return badRequest("InvalidParameterValueException", "Lambda was unable to delete %s because it is a replicated function.", l.arn(strconv.Itoa(each.Number)))
		}
	}
	if l.qualifier == "" {
		delete(l.cloud.functions, place{l.Region, l.name})
	}
	if v != nil {
		if err := f.DeleteVersion(v.Number); err != nil {
			return fail(http.StatusConflict, "ResourceConflictException", "%v", err)
		}
	}
	return reply{status: http.StatusNoContent}, nil
}

func (l *lambdaCall) describedAlias(name string) object {
	targets := l.function.Aliases[name]
	alias := object{"Name": name, "AliasArn": l.arn(name), "FunctionVersion": latest}
	if targets[0] > 0 {
		alias["FunctionVersion"] = strconv.Itoa(targets[0])
	}
	if len(targets) > 1 {
		alias["RoutingConfig"] = object{"AdditionalVersionWeights": object{strconv.Itoa(targets[1]): 0.1}}
	}
	return alias
}

func (l *lambdaCall) getAlias() (reply, *apiError) {
	name := path.Base(l.http.URL.Path)
	if len(l.function.Aliases[name]) == 0 {
		return fail(http.StatusNotFound, "ResourceNotFoundException", "Alias not found: %s", l.arn(name))
	}
	return ok(l.describedAlias(name))
}

func (l *lambdaCall) listAliases() (reply, *apiError) {
	var aliases []object
	for _, name := range slices.Sorted(maps.Keys(l.function.Aliases)) {
		aliases = append(aliases, l.describedAlias(name))
	}
	aliases, next := page(aliases, l.query("Marker"), 50)
	return ok(object{"Aliases": aliases, "NextMarker": next})
}

// getPolicy knows only the policies of versions.
func (l *lambdaCall) getPolicy() (reply, *apiError) {
	if v := l.version(); v == nil || !v.Policy {
		return fail(http.StatusNotFound, "ResourceNotFoundException", "The resource you requested does not exist.")
	}
	const policy = `{"Version":"2012-10-17","Id":"default","Statement":[{"Effect":"Allow","Action":"lambda:InvokeFunction","Resource":%q}]}`
	return ok(object{"Policy": fmt.Sprintf(policy, l.arn(l.qualifier)), "RevisionId": "policy-" + l.qualifier})
}

func (l *lambdaCall) listProvisioned() (reply, *apiError) {
	var configs []object
	for _, v := range l.function.Versions {
		if v.Provisioned {
			configs = append(configs, object{"FunctionArn": l.arn(strconv.Itoa(v.Number)), "Status": "READY"})
		}
	}
	configs, next := page(configs, l.query("Marker"), 50)
	return ok(object{"ProvisionedConcurrencyConfigs": configs, "NextMarker": next})
}

// listMappings, given a function, matches its qualifier exactly.
func (c *Cloud) listMappings(r *request) (reply, *apiError) {
	_, wanted := splitFunctionARN(r.query("FunctionName"))
	var targets []string
	for at, f := range c.functions {
		for _, v := range f.Versions {
			target := at.name + ":" + strconv.Itoa(v.Number)
			if at.region == r.Region && v.EventSource && (wanted == "" || wanted == target) {
				targets = append(targets, target)
			}
		}
	}
	slices.Sort(targets)
	targets, next := page(targets, r.query("Marker"), 100)
	mappings := []object{}
	for _, target := range targets {
		mappings = append(mappings, object{"FunctionArn": c.ARN("lambda", r.Region, "function:"+target)})
	}
	return ok(object{"EventSourceMappings": mappings, "NextMarker": next})
}
