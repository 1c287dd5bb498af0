package awssim

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

type ssmTag struct{ Key, Value string }

type ssmInput struct {
	Name, Value, Type, Path, NextToken string
	ResourceID                         string `json:"ResourceId"`
	Overwrite, Recursive               bool
	Names, TagKeys                     []string
	Tags                               []ssmTag
}

func (c *Cloud) parameterARN(region, name string) string {
	name, _, _ = strings.Cut(name, ":")
	return c.ARN("ssm", region, "parameter/"+strings.TrimPrefix(name, "/"))
}

func (c *Cloud) parseSSM(r *request) operation {
	r.Action = strings.TrimPrefix(r.http.Header.Get("X-Amz-Target"), "AmazonSSM.")
	var in ssmInput
	if err := json.Unmarshal(r.body, &in); err != nil {
		return refuse(http.StatusBadRequest, "SerializationException", err.Error())
	}
	for _, name := range slices.Concat(in.Names, []string{in.Name, in.ResourceID, in.Path}) {
		if name != "" {
			r.need("ssm:"+r.Action, c.parameterARN(r.Region, name))
		}
	}
	if (r.Action == "GetParameters" || r.Action == "DeleteParameters") && (len(in.Names) < 1 || len(in.Names) > 10) {
		return refuse(http.StatusBadRequest, "ValidationException", "names must have 1 to 10 members")
	}
	with := func(run func(string, ssmInput) (reply, *apiError)) func() (reply, *apiError) {
		return func() (reply, *apiError) { return run(r.Region, in) }
	}
	switch r.Action {
	case "PutParameter":
		if len(in.Tags) > 0 {
			r.need("ssm:AddTagsToResource", c.parameterARN(r.Region, in.Name))
		}
		return operation{quota: cmp.Or(c.options.WritesPerSecond, 3), bucket: "ssm put", run: with(c.putParameter)}
	case "GetParameters":
		return operation{quota: 40, bucket: "ssm get", run: with(c.getParameters)}
	case "GetParameter":
		return operation{quota: 40, bucket: "ssm get", run: with(c.getParameter)}
	case "GetParametersByPath":
		return operation{quota: 40, bucket: "ssm get", run: with(c.getParametersByPath)}
	case "DeleteParameters":
		return operation{quota: 3, bucket: "ssm delete", run: with(c.deleteParameters)}
	case "AddTagsToResource", "RemoveTagsFromResource":
		return operation{run: with(c.retagParameter)}
	case "ListTagsForResource":
		return operation{run: with(c.listParameterTags)}
	default:
		return c.unknownOperation(r)
	}
}

var (
	legalParameterName    = regexp.MustCompile(`^(/[a-zA-Z0-9_.-]+)+$|^[a-zA-Z0-9_.-]+$`)
	reservedParameterName = regexp.MustCompile(`(?i)^/?(aws|ssm)`)
	nestedParameter       = regexp.MustCompile(`(?s){{.*}}`)
)

func (c *Cloud) checkPut(region string, in ssmInput) *apiError {
	switch {
	case !legalParameterName.MatchString(in.Name) || reservedParameterName.MatchString(in.Name) || len(c.parameterARN(region, in.Name)) > 1011:
		return newError(http.StatusBadRequest, "ValidationException", "Parameter name is not valid")
	case strings.Count(in.Name, "/") > 15:
		return newError(http.StatusBadRequest, "HierarchyLevelLimitExceededException", "A hierarchy can have a maximum of 15 levels")
	case in.Value == "" || len(in.Value) > 4096 || nestedParameter.MatchString(in.Value):
		return newError(http.StatusBadRequest, "ValidationException", "Value '%s' failed to satisfy constraint", in.Value)
	case in.Overwrite && len(in.Tags) > 0:
		return newError(http.StatusBadRequest, "ValidationException", "Invalid request: tags and overwrite can't be used together.")
	}
	return nil
}

func (c *Cloud) putParameter(region string, in ssmInput) (reply, *apiError) {
	if err := c.checkPut(region, in); err != nil {
		return reply{}, err
	}
	p := c.parameterAt(region, in.Name, 0)
	history := c.parameters[parameterPlace(region, in.Name)]
	justDeleted := p == nil && len(history) > 0 && time.Since(history[len(history)-1].since) < 30*time.Second
	switch {
	case p != nil && !in.Overwrite, justDeleted && c.options.Recreation == RecreationRefused:
		return badRequest("ParameterAlreadyExists", "The parameter already exists.")
	case justDeleted && c.options.Recreation == RecreationLost:
		return ok(object{"Version": 1, "Tier": "Standard"})
	case p != nil && in.Type != "" && in.Type != p.Type:
		return badRequest("HierarchyTypeMismatchException", "The type of a parameter can't change.")
	case p == nil && in.Type == "":
		return badRequest("ValidationException", "A parameter type is required when you create a parameter.")
	case p == nil:
		p = &Parameter{Region: region, Name: in.Name, Type: in.Type, Tags: map[string]string{}}
	}
	if err := p.addTags(in.Tags); err != nil {
		return reply{}, err
	}
	p.Values, p.Modified = append(p.Values, in.Value), time.Now()
	c.storeParameter(region, in.Name, p)
	return ok(object{"Version": len(p.Values), "Tier": "Standard"})
}

func (p *Parameter) addTags(tags []ssmTag) *apiError {
	for _, tag := range tags {
		if !legalTag(tag.Key, tag.Value) {
			return newError(http.StatusBadRequest, "ValidationException", "Tag %q failed to satisfy constraint", tag.Key)
		}
		p.Tags[tag.Key] = tag.Value
	}
	if len(p.Tags) > maxTags {
		return newError(http.StatusBadRequest, "TooManyTagsError", "Too many tags")
	}
	return nil
}

func (c *Cloud) describeParameter(p Parameter) object {
	return object{
		"Name": p.Name, "Type": p.Type, "Value": p.Value(), "Version": len(p.Values),
		"LastModifiedDate": epoch(p.Modified), "ARN": c.parameterARN(p.Region, p.Name), "DataType": "text",
	}
}

var bootstrapVersion = regexp.MustCompile(`^/cdk-bootstrap/[\w-]+/version$`)

// selectParameter finds a name, or name:version, and returns the parameter as of that version.
func (c *Cloud) selectParameter(region, asked string, lag time.Duration) *Parameter {
	name, selector, selects := strings.Cut(asked, ":")
	p := c.parameterAt(region, name, lag)
	if p == nil && bootstrapVersion.MatchString(name) {
		p = &Parameter{Region: region, Name: name, Type: "String", Values: []string{"99"}, Modified: time.Now()}
	}
	if p == nil || !selects {
		return p
	}
	version, _ := strconv.Atoi(selector)
	if version < 1 || version > len(p.Values) {
		return nil
	}
	p.Values = p.Values[:version]
	return p
}

// Resolve reads a name, or name:version, as CloudFormation does.
func (c *Cloud) Resolve(region, asked string) (value string, found bool) {
	defer c.lock()()
	if p := c.selectParameter(region, asked, 0); p != nil {
		return p.Value(), true
	}
	return "", false
}

func (c *Cloud) getParameter(region string, in ssmInput) (reply, *apiError) {
	p := c.selectParameter(region, in.Name, c.options.ReadLag)
	if p == nil {
		return badRequest("ParameterNotFound", "")
	}
	return ok(object{"Parameter": c.describeParameter(*p)})
}

func (c *Cloud) getParameters(region string, in ssmInput) (reply, *apiError) {
	found, invalid := []object{}, []string{}
	for _, asked := range slices.Sorted(slices.Values(in.Names)) {
		if p := c.selectParameter(region, asked, c.options.ReadLag); p != nil {
			found = append(found, c.describeParameter(*p))
		} else {
			invalid = append(invalid, asked)
		}
	}
	return ok(object{"Parameters": found, "InvalidParameters": invalid})
}

// getParametersByPath filters after paging, so pages can be empty and still have a token.
func (c *Cloud) getParametersByPath(region string, in ssmInput) (reply, *apiError) {
	if !strings.HasPrefix(in.Path, "/") {
		return badRequest("ValidationException", "The parameter path must begin with a forward slash")
	}
	inRegion := slices.DeleteFunc(c.allParameters(c.options.ReadLag), func(p Parameter) bool { return p.Region != region })
	items, next := page(inRegion, in.NextToken, 10)
	found := []object{}
	for _, p := range items {
		rest, under := strings.CutPrefix("/"+strings.TrimPrefix(p.Name, "/"), strings.TrimSuffix(in.Path, "/")+"/")
		if under && (in.Recursive || !strings.Contains(rest, "/")) {
			found = append(found, c.describeParameter(p))
		}
	}
	return ok(object{"Parameters": found, "NextToken": next})
}

func (c *Cloud) deleteParameters(region string, in ssmInput) (reply, *apiError) {
	deleted, invalid := []string{}, []string{}
	for _, name := range in.Names {
		if c.parameterAt(region, name, 0) == nil {
			invalid = append(invalid, name)
			continue
		}
		c.storeParameter(region, name, nil)
		deleted = append(deleted, name)
	}
	return ok(object{"DeletedParameters": deleted, "InvalidParameters": invalid})
}

func (c *Cloud) retagParameter(region string, in ssmInput) (reply, *apiError) {
	p := c.parameterAt(region, in.ResourceID, 0)
	if p == nil || c.parameterAt(region, in.ResourceID, c.options.ReadLag) == nil {
		return badRequest("InvalidResourceId", "")
	}
	for _, key := range in.TagKeys {
		delete(p.Tags, key)
	}
	if err := p.addTags(in.Tags); err != nil {
		return reply{}, err
	}
	c.storeParameter(region, in.ResourceID, p)
	return ok(object{})
}

func (c *Cloud) listParameterTags(region string, in ssmInput) (reply, *apiError) {
	p := c.parameterAt(region, in.ResourceID, c.options.ReadLag)
	if p == nil {
		return badRequest("InvalidResourceId", "")
	}
	list := []ssmTag{}
	for _, key := range slices.Sorted(maps.Keys(p.Tags)) {
		list = append(list, ssmTag{key, p.Tags[key]})
	}
	return ok(object{"TagList": list})
}
