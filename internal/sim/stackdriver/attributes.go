package stackdriver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// attribute returns what Fn::GetAtt gives or, for an empty name, what Ref gives.
func (e Environment) attribute(r *resource, name string) (*template.Node, error) {
	value, known := r.attributes[name]
	switch {
	case name == "":
		return template.NewString(r.id), nil
	case known:
		return template.NewString(value), nil
	case r.isCustom() && !r.standIn, r.child != nil:
		return nil, fmt.Errorf("attribute error: vendor response doesn't contain %s key in object %s", name, r.logicalID)
	case r.isCustom():
		return template.NewString(r.id + "." + name), nil
	case slices.Contains(r.schema().ListAttributes, name):
		return template.Split(fmt.Sprintf("%[1]s.%[2]s.1,%[1]s.%[2]s.2", r.name, name), ","), nil
	default:
		return template.NewString(e.makeUp(r, name)), nil
	}
}

// makeUp gives an attribute the shape that its name suggests.
func (e Environment) makeUp(r *resource, name string) string {
	ends := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(strings.ToLower(name), suffix) })
	}
	own, host := strings.TrimPrefix(name, r.kind()), fmt.Sprintf("%s.%s.%s.amazonaws.com", r.name, r.service(), e.region)
	switch {
	case own == "Arn":
		return e.arnOf(r)
	case own == "Name" && r.properties.Get(name).IsScalar():
		return r.properties.Get(name).Str()
	case own == "Name":
		return r.name
	case strings.EqualFold(name, r.kind()+"Id"), own == "Id", name == "QueueUrl":
		return r.id
	case name == "FunctionUrl":
		return fmt.Sprintf("https://%s.lambda-url.%s.on.aws/", r.name, e.region)
	case name == "RepositoryUri":
		return fmt.Sprintf("%s.dkr.ecr.%s.amazonaws.com/%s", e.cloud.AccountID(), e.region, r.name)
	case ends("arn"):
		return e.arnOf(r) + "/" + name
	case ends("url", "uri", "apiendpoint"), name == "Endpoint" && r.typeName == clusterType:
		return "https://" + host
	case ends("domainname", "dnsname", "endpoint", "endpoint.address"):
		return host
	case strings.HasSuffix(name, "Port"):
		return "443"
	default:
		return r.name + "." + name
	}
}

// evaluate is Eval, whose error says so if a stand-in's attribute may be the cause.
func (s *stack) evaluate(in *revision, n *template.Node) (*template.Node, error) {
	value, err := s.scope(in).Eval(n)
	if err == nil {
		return value, nil
	}
	var madeUp []string
	s.innermostFailure(in, n).Walk(func(n *template.Node) {
		if function, _, _ := n.Intrinsic(); function != "Ref" && function != "Fn::GetAtt" && function != "Fn::Sub" {
			return
		}
		for _, ref := range n.References() {
			r := s.resource(in, ref.Name)
			if r == nil || r.child != nil || r.isCustom() && !r.standIn {
				continue
			}
			given, _ := s.attribute(r, ref.Attribute) // a stand-in has every attribute
			madeUp = append(madeUp, strings.TrimSuffix(ref.Name+"."+ref.Attribute, ".")+" as "+string(given.JSON()))
		}
	})
	if madeUp != nil {
		err = fmt.Errorf("%w. The sandbox is the likely cause: it made up %s, which may lack the real value's shape", err, strings.Join(slices.Compact(madeUp), " and "))
	}
	return nil, err
}

// innermostFailure returns the part of n that can't be evaluated, though all of its own parts can.
func (s *stack) innermostFailure(in *revision, n *template.Node) *template.Node {
	parts := slices.Clone(n.Items)
	for _, field := range n.Fields {
		parts = append(parts, field.Value)
	}
	for _, part := range parts {
		if _, err := s.scope(in).Eval(part); err != nil {
			return s.innermostFailure(in, part)
		}
	}
	return n
}
