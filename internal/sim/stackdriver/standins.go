package stackdriver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

const (
	failureType           = "Test::Failure"
	functionType          = "AWS::Lambda::Function"
	versionType           = "AWS::Lambda::Version"
	aliasType             = "AWS::Lambda::Alias"
	permissionType        = "AWS::Lambda::Permission"
	mappingType           = "AWS::Lambda::EventSourceMapping"
	clusterType           = "AWS::EKS::Cluster"
	parameterType         = "AWS::SSM::Parameter"
	macroType             = "AWS::CloudFormation::Macro"
	layerType             = "AWS::Lambda::LayerVersion"
	roleType              = "AWS::IAM::Role"
	bucketType            = "AWS::S3::Bucket"
	distributionType      = "AWS::CloudFront::Distribution"
	routeType             = "AWS::EC2::Route"
	gatewayAttachmentType = "AWS::EC2::VPCGatewayAttachment"
)

func failAfter(ctx context.Context, r *resource) error {
	seconds, _ := strconv.ParseFloat(r.properties.Get("AfterSeconds").Str(), 64)
	select {
	case <-time.After(time.Duration(seconds * float64(time.Second))):
	case <-ctx.Done():
	}
	return errors.New("failed, as the template asks")
}

func (r *resource) schema() schema.Type {
	description, _ := schema.Of(r.typeName)
	return description
}

// replacedBy reports whether this change to a property replaces the resource. Where the schema
// says "sometimes" it takes the worse case, except for a resource with a name of its own.
func (r *resource) replacedBy(key string, value, old *template.Node) bool {
	paths := r.schema().Replacing
	if r.customName() == "" && !r.setsName() {
		paths = slices.Concat(paths, r.schema().SometimesReplacing)
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		steps := strings.Split(path, ".")
		return steps[0] == key && !valuesAt(value, steps[1:]).Equal(valuesAt(old, steps[1:]))
	})
}

// valuesAt is Get, but looks into each item of a list on the way.
func valuesAt(n *template.Node, path []string) *template.Node {
	switch {
	case len(path) == 0:
		return n
	case n.Is(template.List):
		found := template.NewList()
		for _, item := range n.Items {
			found.Items = append(found.Items, valuesAt(item, path))
		}
		return found
	default:
		return valuesAt(n.Get(path[0]), path[1:])
	}
}

func (r *resource) replaces(old *resource) bool {
	return slices.ContainsFunc(slices.Concat(r.properties.Fields, old.properties.Fields), func(f template.Field) bool {
		return r.replacedBy(f.Key, r.properties.Get(f.Key), old.properties.Get(f.Key))
	})
}

// applyStandIn leaves r as it was if a new resource can't be made.
func (s *stack) applyStandIn(ctx context.Context, r, old *resource) error {
	if old != nil && !r.replaces(old) {
		return s.writeStandIn(r, old)
	}
	made := *r
	s.identify(&made)
	var err error
	switch {
	case old != nil && s.root.rollbackOff:
		err = errReplacement
	case old != nil && r.schema().DeleteThenCreate:
		err = s.deleteFirst(ctx, old)
	case old != nil && made.id == old.id:
		err = fmt.Errorf("CloudFormation cannot update a stack when a custom-named resource requires replacing. Rename %s and update the stack again.", old.id)
	}
	if err == nil {
		err = s.checkNameFree(&made)
	}
	if err == nil {
		err = s.writeStandIn(&made, nil)
	}
	if err == nil {
		*r = made
	}
	return err
}

// deleteFirst makes room for a replacement, whatever the UpdateReplacePolicy says.
func (s *stack) deleteFirst(ctx context.Context, old *resource) error {
	err := s.remove(ctx, old)
	old.deletedFirst = err == nil
	return err
}

// recreate undoes a replacement that deleted first. The resource gets its old id again, where AWS would give it a new one.
func (s *stack) recreate(ctx context.Context, restored, tried *resource) error {
	if !tried.failed {
		if err := s.deleteFirst(ctx, tried); err != nil {
			return err
		}
	}
	restored.deletedFirst = false
	return s.writeStandIn(restored, nil)
}

// writeStandIn makes the simulator show the resource. old is what it was, unless it is new.
func (s *stack) writeStandIn(r, old *resource) error {
	cloud, props := s.cloud, r.properties
	if err := s.attach(r, old); err != nil {
		return err
	}
	attributes := map[string]string{"Arn": s.arnOf(r)}
	switch r.typeName {
	case versionType:
		if old != nil {
			return nil
		}
		return s.publishVersion(r)
	case aliasType:
		return s.pointAlias(r)
	case functionType:
		attributes["Arn"] = s.writeFunction(r, old)
	case permissionType, mappingType:
		if old != nil {
			s.attachToVersion(old, false)
		}
		s.attachToVersion(r, true)
	case clusterType:
		cloud.EditCluster(s.region, r.id, func(*awssim.Cluster) {})
	case macroType:
		cloud.SetMacro(s.region, r.id, cloud.ARN("lambda", s.region, "function:"+functionName(props.Get("FunctionName").Str())))
	case parameterType:
		attributes["Value"] = props.Get("Value").Str()
		if r.customName() != "" {
			cloud.SetParameter(awssim.Parameter{Region: s.region, Name: r.id, Type: props.Get("Type").Str(), Values: []string{attributes["Value"]}})
		}
	case distributionType:
		s.replicate(r, old)
	case "AWS::EC2::VPC":
		attributes["CidrBlock"] = cmp.Or(props.Get("CidrBlock").Str(), "10.0.0.0/16") // Fn::Cidr needs a real one
	}
	r.attributes = attributes
	return nil
}

func (e Environment) removeStandIn(r *resource) error {
	if err := cmp.Or(e.checkNoReplicas(r), e.checkNoDependents(r)); err != nil {
		return err
	}
	e.detach(r)
	switch cloud := e.cloud; r.typeName {
	case distributionType:
		e.replicate(nil, r)
	case functionType:
		cloud.DeleteFunction(e.region, r.id)
	case versionType, aliasType:
		return e.removeQualifier(r)
	case permissionType, mappingType:
		e.attachToVersion(r, false)
	case clusterType:
		cloud.DeleteCluster(e.region, r.id)
	case macroType:
		cloud.SetMacro(e.region, r.id, "")
	case parameterType:
		cloud.DeleteParameter(e.region, r.id)
	}
	return nil
}
