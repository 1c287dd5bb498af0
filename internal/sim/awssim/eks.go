package awssim

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	clusterPath      = regexp.MustCompile(`^/clusters/([^/]+)$`)
	profilesPath     = regexp.MustCompile(`^/clusters/([^/]+)/fargate-profiles$`)
	profilePath      = regexp.MustCompile(`^/clusters/([^/]+)/fargate-profiles/([^/]+)$`)
	profileTagsPath  = regexp.MustCompile(`^/tags/arn:.*:fargateprofile/([^/]+)/([^/]+)/`)
	legalProfileName = regexp.MustCompile(`^[0-9A-Za-z][A-Za-z0-9_-]{0,62}$`)
)

// eksCall is a call with its cluster, and its profile if it names one.
type eksCall struct {
	*request
	cloud       *Cloud
	clusterName string
	profileName string
	cluster     *Cluster
	profile     *Profile
	in          Profile
}

func (c *Cloud) parseEKS(r *request) operation {
	for _, route := range []struct {
		action, method string
		path           *regexp.Regexp
		run            func(*eksCall) (reply, *apiError)
	}{
		{"DescribeCluster", http.MethodGet, clusterPath, (*eksCall).describeCluster},
		{"CreateFargateProfile", http.MethodPost, profilesPath, (*eksCall).create},
		{"ListFargateProfiles", http.MethodGet, profilesPath, (*eksCall).list},
		{"DescribeFargateProfile", http.MethodGet, profilePath, (*eksCall).describe},
		{"DeleteFargateProfile", http.MethodDelete, profilePath, (*eksCall).delete},
		{"TagResource", http.MethodPost, profileTagsPath, (*eksCall).retag},
		{"UntagResource", http.MethodDelete, profileTagsPath, (*eksCall).retag},
	} {
		match := r.route(route.action, route.method, route.path)
		if match == nil {
			continue
		}
		call := &eksCall{request: r, cloud: c, clusterName: match[1]}
		if len(r.body) > 0 && json.Unmarshal(r.body, &call.in) != nil {
			return refuse(http.StatusBadRequest, "SerializationException", "malformed body")
		}
		resource := c.ARN("eks", r.Region, "cluster/"+call.clusterName)
		if len(match) > 2 {
			call.profileName = match[2]
			resource = c.ARN("eks", r.Region, "fargateprofile/"+call.clusterName+"/"+call.profileName+"/id")
		}
		r.need("eks:"+r.Action, resource)
		if r.Action == "CreateFargateProfile" && len(call.in.Tags) > 0 {
			r.need("eks:TagResource", resource)
		}
		return operation{run: func() (reply, *apiError) {
			if err := call.find(); err != nil {
				return reply{}, err
			}
			return route.run(call)
		}}
	}
	return c.unknownOperation(r)
}

// find looks up the call's cluster, and its profile if it names one.
func (e *eksCall) find() *apiError {
	notFound := "ResourceNotFoundException"
	if e.Action == "TagResource" || e.Action == "UntagResource" {
		notFound = "NotFoundException"
	}
	e.cluster = e.cloud.cluster(e.Region, e.clusterName)
	if e.cluster == nil {
		return newError(http.StatusNotFound, notFound, "No cluster found for name: %s.", e.clusterName)
	}
	if e.profileName == "" {
		return nil
	}
	e.profile = e.cluster.profile(e.profileName)
	if e.profile == nil {
		return newError(http.StatusNotFound, notFound, "No Fargate Profile found with name: %s.", e.profileName)
	}
	return nil
}

func (e *eksCall) describeCluster() (reply, *apiError) {
	status := "ACTIVE"
	if time.Now().Before(e.cluster.CreatingUntil) {
		status = "CREATING"
	} else if time.Now().Before(e.cluster.UpdatingUntil) {
		status = "UPDATING"
	}
	return ok(object{"cluster": object{"name": e.clusterName, "status": status}})
}

func (e *eksCall) checkInput() *apiError {
	const invalid = "InvalidParameterException"
	in := e.in
	switch {
	case !legalProfileName.MatchString(in.Name):
		return newError(http.StatusBadRequest, invalid, "The fargate profile name is not valid.")
	case strings.HasPrefix(in.Name, "eks-"):
		return newError(http.StatusBadRequest, invalid, "The fargate profile name starts with the reserved prefix: 'eks-'.")
	case len(in.Selectors) == 0 || len(in.Selectors) > 5 ||
		slices.ContainsFunc(in.Selectors, func(s Selector) bool { return s.Namespace == "" || len(s.Labels) > 5 }):
		return newError(http.StatusBadRequest, invalid, "A profile needs 1 to 5 selectors, each with a namespace and at most 5 labels.")
	case in.Tags != nil && !legalEKSTags(in.Tags):
		return newError(http.StatusBadRequest, invalid, "The tags are not valid.")
	case time.Now().Before(e.cluster.RolesUnknownUntil):
		return newError(http.StatusBadRequest, invalid, "Misconfigured PodExecutionRole Trust Policy; Please add the eks-fargate-pods.amazonaws.com Service Principal")
	}
	for _, subnet := range in.Subnets {
		if strings.Contains(subnet, "public") {
			return newError(http.StatusBadRequest, invalid, "Subnet %s provided in Fargate Profile is not a private subnet", subnet)
		}
	}
	return nil
}

func legalEKSTags(tags map[string]string) bool {
	for key, value := range tags {
		if !legalTag(key, value) {
			return false
		}
	}
	return len(tags) > 0 && len(tags) <= maxTags
}

func (e *eksCall) create() (reply, *apiError) {
	if err := e.checkInput(); err != nil {
		return reply{}, err
	}
	busy := e.cluster.busy()
	switch {
	case time.Now().Before(e.cluster.CreatingUntil):
		return badRequest("InvalidRequestException", "Cluster '%s' is not in ACTIVE status", e.clusterName)
	case e.cluster.profile(e.in.Name) != nil && (busy == "" || !e.cloud.options.BusyBeforeTaken):
		return fail(http.StatusConflict, "ResourceInUseException", "A Fargate Profile already exists with this name in this cluster.")
	case busy != "":
		return fail(http.StatusConflict, "ResourceInUseException", "Cannot create Fargate Profile %s because cluster %s currently has %s", e.in.Name, e.clusterName, busy)
	case len(e.cluster.Profiles) >= cmp.Or(e.cluster.MaxProfiles, 10):
		return badRequest("ResourceLimitExceededException", "The cluster has reached its quota of Fargate profiles.")
	}
	p := e.in
	p.id, p.issue, p.Status = e.cloud.newID(), e.cluster.CreateIssue, "CREATING"
	p.Created, p.Until = time.Now(), time.Now().Add(e.cloud.options.ProfileTime)
	if len(p.Subnets) == 0 {
		p.Subnets = []string{"subnet-default-a", "subnet-default-b"}
	}
	e.cluster.Profiles, e.profile = append(e.cluster.Profiles, &p), &p
	return e.describe()
}

func (e *eksCall) list() (reply, *apiError) {
	var names []string
	for _, p := range e.cluster.Profiles {
		names = append(names, p.Name)
	}
	// Pages may be short, and a short one shows up a caller that doesn't page.
	names, next := page(names, e.query("nextToken"), 3)
	return ok(object{"fargateProfileNames": names, "nextToken": next})
}

// describe reverses the lists, since AWS doesn't promise their order.
func (e *eksCall) describe() (reply, *apiError) {
	p, issues := e.profile, []object{}
	if strings.HasSuffix(p.Status, "_FAILED") {
		issues = append(issues, object{"code": "InternalFailure", "message": p.issue})
	}
	subnets, selectors := slices.Clone(p.Subnets), slices.Clone(p.Selectors)
	slices.Reverse(subnets)
	slices.Reverse(selectors)
	return ok(object{"fargateProfile": object{
		"fargateProfileName": p.Name, "clusterName": e.clusterName, "status": p.Status, "createdAt": epoch(p.Created),
		"fargateProfileArn":   e.cloud.ARN("eks", e.Region, "fargateprofile/"+e.clusterName+"/"+p.Name+"/"+cmp.Or(p.id, "seeded")),
		"podExecutionRoleArn": p.Role, "subnets": subnets, "selectors": selectors, "tags": p.Tags, "health": object{"issues": issues},
	}})
}

func (e *eksCall) delete() (reply, *apiError) {
	if busy := e.cluster.busy(); busy != "" {
		status, code := http.StatusConflict, "ResourceInUseException"
		if e.cloud.options.DeleteBesideCreateInvalid && strings.HasSuffix(busy, "CREATING") {
			status, code = http.StatusBadRequest, "InvalidRequestException"
		}
		return fail(status, code, "Cannot Delete Fargate Profile %s because cluster %s currently has %s", e.profile.Name, e.clusterName, busy)
	}
	e.profile.Status, e.profile.issue, e.profile.Until = "DELETING", e.cluster.DeleteIssue, time.Now().Add(e.cloud.options.ProfileTime)
	return e.describe()
}

func (e *eksCall) retag() (reply, *apiError) {
	tags := map[string]string{}
	maps.Copy(tags, e.profile.Tags)
	maps.Copy(tags, e.in.Tags)
	keys := e.http.URL.Query()["tagKeys"]
	if len(keys) == 0 && (!legalEKSTags(e.in.Tags) || len(tags) > maxTags) {
		return badRequest("BadRequestException", "The tags are not valid.")
	}
	for _, key := range keys {
		delete(tags, key)
	}
	e.profile.Tags = tags
	return ok(object{})
}
