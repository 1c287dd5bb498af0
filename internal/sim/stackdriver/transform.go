package stackdriver

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/templatefile"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/fakesam"
)

// Template returns the text at an s3:// or https:// address of S3.
func (d *Driver) Template(address string) ([]byte, error) {
	if d.Fetch != nil {
		return d.Fetch(address)
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	path := strings.TrimPrefix(parsed.Path, "/")
	if bucket, _, hosted := strings.Cut(parsed.Host, ".s3"); hosted || parsed.Scheme == "s3" {
		path = bucket + "/" + path
	}
	if text, found := d.Cloud.Object(path); found {
		return text, nil
	}
	return nil, fmt.Errorf("S3 error: %s does not exist", address)
}

// Transform is given a fragment, and the values of the template's parameters with AWS::Region.
type Transform func(fragment, parameters *template.Node) (*template.Node, error)

// transformer runs the macros of one revision.
type transformer struct {
	// scope knows parameters and pseudo parameters, but no resource.
	scope template.Scope
	Environment
	values *template.Node
}

// transform runs each Fn::Transform, innermost first, and then the Transform section in its order.
func (d *Driver) transform(r *revision, in Deployment) error {
	section := r.root.Get("Transform").List()
	if section == nil && !strings.Contains(r.text, "Transform") {
		return nil
	}
	unbuilt := &stack{Environment: d.In(in.Account, in.Region), name: in.Name}
	t := transformer{scope: unbuilt.scope(r), Environment: unbuilt.Environment, values: template.NewMap()}
	for key := range r.root.Get("Parameters").All() {
		t.values.Set(key, r.parameter(key))
	}
	root, err := t.snippets(without(r.root, "Transform"))
	if err != nil {
		return err
	}
	for _, call := range section {
		if root, err = t.call(call, root); err != nil {
			return err
		}
	}
	if root.Equal(r.root) {
		return nil
	}
	r.root, r.processed = root, string(root.JSON())
	return d.bindParameters(r, in)
}

// without returns a map less one key. The values are shared.
func without(n *template.Node, key string) *template.Node {
	out := &template.Node{Kind: template.Map, Fields: slices.Clone(fieldsOf(n))}
	out.Delete(key)
	return out
}

// snippets returns a copy of n with each Fn::Transform applied.
func (t transformer) snippets(n *template.Node) (_ *template.Node, err error) {
	out := *n
	out.Items, out.Fields = slices.Clone(n.Items), slices.Clone(n.Fields)
	for i, item := range n.Items {
		if out.Items[i], err = t.snippets(item); err != nil {
			return nil, err
		}
	}
	for i, field := range n.Fields {
		if out.Fields[i].Value, err = t.snippets(field.Value); err != nil {
			return nil, err
		}
	}
	if call := out.Get("Fn::Transform"); call != nil {
		return t.call(call, without(&out, "Fn::Transform"))
	}
	return &out, nil
}

// call takes a macro's name, or a map with its Name and Parameters.
func (t transformer) call(call, fragment *template.Node) (*template.Node, error) {
	name := cmp.Or(call.Get("Name"), call).Str()
	params, err := t.scope.Eval(cmp.Or(call.Get("Parameters"), template.NewMap()))
	if err == nil {
		fragment, err = t.run(name, params, fragment)
	}
	if err != nil {
		return nil, fmt.Errorf("transform %s failed with: %w", name, err)
	}
	return fragment, nil
}

func (t transformer) run(name string, params, fragment *template.Node) (*template.Node, error) {
	values := t.values.Clone().Set("AWS::Region", template.NewString(t.region))
	if replacement := t.driver.Transforms[name]; replacement != nil {
		return replacement(fragment, values)
	}
	switch name {
	case "AWS::Serverless-2016-10-31":
		return fakesam.Translate(fragment, values), nil
	case "AWS::LanguageExtensions":
		return t.expandLoops(fragment)
	case "AWS::Include":
		return t.include(params.Get("Location").Str(), fragment)
	}
	function := t.cloud.Macro(t.region, name)
	if function == "" {
		return nil, fmt.Errorf("no transform named %s::%s found", t.cloud.AccountID(), name)
	}
	return t.callMacro(function, name, params, fragment)
}

func (t transformer) callMacro(function, name string, params, fragment *template.Node) (*template.Node, error) {
	requestID := t.cloud.NewID()
	payload, err := json.Marshal(map[string]any{
		"region": t.region, "accountId": t.cloud.AccountID(), "transformId": t.cloud.AccountID() + "::" + name, "requestId": requestID,
		"fragment": fragment, "params": params, "templateParameterValues": t.values,
	})
	if err != nil {
		return nil, err
	}
	result, err := t.cloud.Call(function, payload)
	if err != nil {
		return nil, err
	}
	answer, err := template.ParseJSON(result)
	switch {
	case err != nil || answer.Get("requestId").Str() != requestID:
		return nil, fmt.Errorf("received a malformed response from %s", function)
	case !strings.EqualFold(answer.Get("status").Str(), "success") || answer.Get("fragment") == nil:
		return nil, errors.New(cmp.Or(answer.Get("errorMessage").Str(), "no error message"))
	default:
		return answer.Get("fragment"), nil
	}
}

func (t transformer) include(location string, siblings *template.Node) (*template.Node, error) {
	text, err := t.driver.Template(location)
	if err != nil {
		return nil, err
	}
	snippet, err := templatefile.Parse(location, text)
	for key, value := range snippet.All() {
		siblings.Set(key, value)
	}
	return siblings, err
}

// expandLoops unrolls each Fn::ForEach. The other language extensions are evaluated like any function.
func (t transformer) expandLoops(n *template.Node) (*template.Node, error) {
	out := *n
	out.Fields = nil
	for key, value := range n.All() {
		if !strings.HasPrefix(key, "Fn::ForEach::") {
			expanded, err := t.expandLoops(value)
			if err != nil {
				return nil, err
			}
			out.Set(key, expanded)
			continue
		}
		if len(value.List()) != 3 {
			return nil, value.Errorf("%s takes an identifier, a collection and a fragment", key)
		}
		collection, err := t.scope.Eval(value.Items[1])
		if err != nil {
			return nil, err
		}
		for _, item := range collection.Strings() {
			body, err := t.expandLoops(bind(value.Items[2], value.Items[0].Str(), item))
			if err != nil {
				return nil, err
			}
			out.Fields = append(out.Fields, body.Fields...)
		}
	}
	return &out, nil
}

// bind returns a copy of a loop's body with its identifier replaced by an item.
func bind(body *template.Node, identifier, item string) *template.Node {
	if function, argument, _ := body.Intrinsic(); function == "Ref" && argument.Str() == identifier {
		return template.NewString(item)
	}
	replacer := strings.NewReplacer("${"+identifier+"}", item, "&{"+identifier+"}", notAlphanumeric.ReplaceAllString(item, ""))
	out := &template.Node{Kind: body.Kind, Text: replacer.Replace(body.Text), Line: body.Line}
	for _, child := range body.Items {
		out.Items = append(out.Items, bind(child, identifier, item))
	}
	for key, child := range body.All() {
		out.Set(replacer.Replace(key), bind(child, identifier, item))
	}
	return out
}

var notAlphanumeric = regexp.MustCompile(`[^a-zA-Z0-9]`)
