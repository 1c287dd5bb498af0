package fakecdk

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

const listSeparator = "||"

// source is a value as a stack's own template gives it.
type source struct {
	stack      string
	expression *template.Node
	isList     bool
	// key names its export, and publishedAs its weak output.
	key, publishedAs string
}

func joined(value *template.Node, isList bool) *template.Node {
	if isList {
		return template.Call("Fn::Join", text(listSeparator), value)
	}
	return value
}

func split(value *template.Node, isList bool) *template.Node {
	if isList {
		return template.Call("Fn::Split", text(listSeparator), value)
	}
	return value
}

// inPartition is how CDK writes an ARN, given what follows the partition.
func inPartition(rest string) *template.Node {
	return template.Call("Fn::Join", text(""), template.NewList(text("arn:"), call("Ref", "AWS::Partition"), text(rest)))
}

func withHash(name string) string { return name + strings.ToUpper(hashOf(name)[:8]) }

func publishedAs(logicalID, name string) string {
	if name == "" {
		return withHash("PublishOutputRef" + logicalID)
	}
	return withHash("PublishOutputFnGetAtt" + logicalID + strings.ReplaceAll(name, ".", ""))
}

// resolve returns the expression that gives a value in a template, and adds what carries it there.
func (s *synthesis) resolve(in place, v Value) *template.Node {
	switch {
	case v.Import != "":
		return call("Fn::ImportValue", v.Import)
	case v.Resource == "":
		return text(v.Text)
	}
	target := s.Resource(v.Resource)
	at, own := place{target.Stack, target.Nested}, attribute(target.logicalID(), v.Attribute)
	if in == at {
		return own
	}
	key := cmp.Or(v.Attribute, "Ref") + target.logicalID() + at.nested
	from := source{at.stack, own, v.IsList, key, publishedAs(target.logicalID(), v.Attribute)}
	if at.nested != "" {
		s.at(at).Ensure("Outputs", key).Set("Value", joined(own, v.IsList))
		from = source{at.stack, attribute(at.nested, "Outputs."+key), false, key, publishedAs(at.nested, "Outputs."+key)}
	}
	return split(s.carry(from, in, cmp.Or(v.Strength, s.Strength, Strong)), v.IsList && !from.isList)
}

func (s *synthesis) carry(from source, to place, strength Strength) *template.Node {
	producer, consumer := s.Stack(from.stack), s.Stack(to.stack)
	if producer == consumer {
		return s.passDown(from, to, from.expression)
	}
	if producer.account() != consumer.account() {
		if to.nested != "" {
			s.refusal = fmt.Errorf("the nested stack %s can't refer to another account: it has no CloudFormation execution role", to.nested)
		}
		return s.readWeakly(from, s.grant(*producer, *consumer))
	}
	if !slices.Contains(s.needs[to.stack], from.stack) {
		s.needs[to.stack] = append(s.needs[to.stack], from.stack)
	}
	if strength == Weak {
		return s.readWeakly(from, nil)
	}

	name := s.offerStrongly(from, *consumer)
	switch {
	case strength == Both:
		return s.readWeakly(from, nil)
	case producer.Region == consumer.Region:
		return split(call("Fn::ImportValue", name), from.isList)
	}
	reader := s.custom(place{stack: to.stack}, "ExportsReader", catalogue.ExportReaderType).Ensure("ReaderProps")
	reader.Set("region", text(consumer.Region)).Set("prefix", text(to.stack)).Ensure("imports").Set(name, text("{{resolve:ssm:"+name+"}}"))
	return s.passDown(from, to, attribute("ExportsReader", name))
}

// passDown gives a nested stack a value of its parent's as a parameter.
func (s *synthesis) passDown(from source, to place, value *template.Node) *template.Node {
	if to.nested == "" {
		return value
	}
	name := "referenceto" + from.key
	s.at(to).Ensure("Parameters", name).Set("Type", text("String"))
	s.at(place{stack: to.stack}).Ensure("Resources", to.nested, "Properties", "Parameters").Set(name, joined(value, from.isList))
	return split(call("Ref", name), from.isList)
}

// offerStrongly exports a value, or writes it to the consumer's region, and returns its name there.
func (s *synthesis) offerStrongly(from source, consumer Stack) string {
	top, region := place{stack: from.stack}, s.Stack(from.stack).Region
	if region == consumer.Region {
		name := from.stack + ":ExportsOutput" + from.key
		s.export(top, "ExportsOutput"+from.key, name, joined(from.expression, from.isList))
		return name
	}
	name := fmt.Sprintf("/cdk/exports/%s/%s%s%s", consumer.Name, from.stack, strings.ReplaceAll(region, "-", ""), from.key)
	writer := s.custom(top, "ExportsWriter"+strings.ReplaceAll(consumer.Region, "-", ""), catalogue.ExportWriterType)
	writer.Ensure("WriterProps").Set("region", text(consumer.Region)).Ensure("exports").Set(name, from.expression)
	return name
}

// readWeakly publishes a value as an output, which all its consumers share. role may be nil.
func (s *synthesis) readWeakly(from source, role *template.Node) *template.Node {
	s.at(place{stack: from.stack}).Ensure("Outputs", from.publishedAs).Set("Value", joined(from.expression, from.isList))
	argument := template.NewMap().Set("StackName", text(from.stack)).Set("Region", text(s.Stack(from.stack).Region))
	if role != nil {
		argument.Set("RoleArn", role)
	}
	return split(template.NewMap().Set("Fn::GetStackOutput", argument.Set("OutputName", text(from.publishedAs))), from.isList)
}

// The logical ids of what lets other accounts read a stack's outputs.
const (
	ReaderRole   = "PublishGetStackOutputRoleF953C5C7"
	ReaderPolicy = "PublishGetStackOutputPolicy1874DE82"
)

// grant has the producer's one role trust the consumer's execution role, and returns its ARN.
func (s *synthesis) grant(producer, consumer Stack) *template.Node {
	top, name := place{stack: producer.Name}, withHash(producer.Name+"PublishGetStackOutputRole")
	role := s.add(top, ReaderRole, "AWS::IAM::Role")
	if role.Get("RoleName") == nil {
		trust := allow(template.NewList(text("sts:AssumeRole")), "Principal", template.NewMap())
		role.Set("AssumeRolePolicyDocument", trust).Set("RoleName", text(name))
		stack := inPartition(fmt.Sprintf(":cloudformation:%s:%s:stack/%s/*", producer.Region, producer.account(), producer.Name))
		s.add(top, ReaderPolicy, "AWS::IAM::Policy").Set("Roles", template.NewList(call("Ref", ReaderRole))).
			Set("PolicyDocument", allow(text("cloudformation:DescribeStacks"), "Resource", stack)).
			Set("PolicyName", text(withHash(producer.Name+"PublishGetStackOutputPolicy")))
	}
	principal := role.Get("AssumeRolePolicyDocument", "Statement").Items[0].Get("Principal")
	trusted, own := principal.Get("AWS").List(), call("Fn::Sub", consumer.bootstrapRole("cfn-exec"))
	if trusted == nil {
		principal.Set("AWS", own)
	} else if !slices.ContainsFunc(trusted, own.Equal) {
		principal.Set("AWS", template.NewList(append(trusted, own)...))
	}
	return inPartition(":iam::" + producer.account() + ":role/" + name)
}

// allow returns a policy document of one statement, which has one more field.
func allow(action *template.Node, key string, value *template.Node) *template.Node {
	statement := template.NewMap().Set("Effect", text("Allow")).Set("Action", action).Set(key, value)
	return template.NewMap().Set("Version", text("2012-10-17")).Set("Statement", template.NewList(statement))
}
