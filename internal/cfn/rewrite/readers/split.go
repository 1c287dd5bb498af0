// Package readers spreads a template's cross-region imports over as many
// readers as CloudFormation's limits need.
//
// It sees no deployed state, so where an import goes depends only on the
// template. A reader keeps the imports that it lists first, since new ones are
// usually added last, and each of the rest has a fixed part, chosen by its name.
package readers

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

const (
	// MaxAnswerBytes is CloudFormation's limit on a custom resource's answer.
	MaxAnswerBytes = 4096
	// MaxDynamicReferences is its limit for one template.
	MaxDynamicReferences = 60

	// parts is part of the stored format: another number would move every use in a part.
	parts = 32

	emptyAnswer = `{"Status":"SUCCESS","PhysicalResourceId":"cfnh-reader-00000000-0000-0000-0000-000000000000",` +
		`"StackId":"arn:aws:cloudformation::000000000000:stack//00000000-0000-0000-0000-000000000000",` +
		`"RequestId":"00000000-0000-0000-0000-000000000000","LogicalResourceId":"","Data":{}}`
)

// Consumer is a template with readers.
type Consumer struct {
	Root              *template.Node
	StackName, Region string
	// ValueBytes estimates the length of an export's value.
	ValueBytes func(name string) int
}

// TextBytes returns the room that a value takes in a reader's answer, which is JSON.
func TextBytes(value string) int { return len(template.NewString(value).JSON()) - len(`""`) }

// Import is one attribute of a reader.
type Import struct {
	// Key is what Fn::GetAtt asks for, and Name is the export that gives its value.
	Key, Name string
}

// Imports lists a reader's attributes, in the template's order.
func Imports(reader *template.Node) []Import {
	var all []Import
	props := reader.Get("Properties", catalogue.ReaderProps)
	for name := range props.Get(catalogue.Imports).All() {
		all = append(all, Import{name, name})
	}
	for key, name := range props.Get(catalogue.Attributes).All() {
		all = append(all, Import{key, name.Str()})
	}
	return all
}

// Fetch makes a reader fetch an export itself, and return it under the key.
func Fetch(reader *template.Node, i Import) {
	props := reader.Get("Properties", catalogue.ReaderProps)
	props.Get(catalogue.Imports).Delete(i.Key)
	props.Ensure(catalogue.Attributes).Set(i.Key, template.NewString(i.Name))
}

// Split makes a reader fit, and returns how many of its imports it moved to other readers.
func (c Consumer) Split(logicalID string) (moved int) {
	reader := c.Root.Get("Resources", logicalID)
	newUses := map[template.Reference]template.Reference{}
	for _, i := range c.overflow(logicalID) {
		props := reader.Get("Properties", catalogue.ReaderProps)
		props.Get(catalogue.Imports).Delete(i.Key)
		props.Get(catalogue.Attributes).Delete(i.Key)
		newUses[template.Reference{Name: logicalID, Attribute: i.Key}] = c.addToPart(logicalID, i)
	}
	c.Root.Walk(func(n *template.Node) {
		old, _ := n.Attribute()
		if use, ok := newUses[old]; ok {
			n.Fields = template.GetAtt(use.Name, use.Attribute).Fields
		}
	})
	c.limitDynamicReferences(reader)
	return len(newUses)
}

// overflow returns the imports that a reader has no room for.
func (c Consumer) overflow(logicalID string) []Import {
	if c.room(logicalID) >= 0 {
		return nil
	}
	all, risks := Imports(c.Root.Get("Resources", logicalID)), risksOfMoving(c.Root, logicalID)
	slices.SortStableFunc(all, func(a, b Import) int { return int(risks[b.Key] - risks[a.Key]) })
	room := c.emptyRoom(logicalID)
	for n, i := range all {
		room -= c.bytes(i)
		if room < 0 && risks[i.Key] != immovable {
			return all[n:]
		}
	}
	return nil
}

// EmptyAnswerBytes returns the length of a reader's answer that has nothing in its Data.
func EmptyAnswerBytes(stackName, region, logicalID string) int {
	return len(emptyAnswer) + len(stackName) + len(region) + len(logicalID)
}

func (c Consumer) emptyRoom(logicalID string) int {
	return MaxAnswerBytes - EmptyAnswerBytes(c.StackName, c.Region, logicalID)
}

func (c Consumer) room(logicalID string) int {
	room := c.emptyRoom(logicalID)
	for _, i := range Imports(c.Root.Get("Resources", logicalID)) {
		room -= c.bytes(i)
	}
	return room
}

func (c Consumer) bytes(i Import) int { return len(i.Key) + c.ValueBytes(i.Name) + len(`"":"",`) }

// addToPart gives an import to one of a reader's parts, under a short key, and returns how to read it there.
func (c Consumer) addToPart(logicalID string, i Import) template.Reference {
	sum := sha256.Sum256([]byte(i.Key))
	i.Key = "v" + hex.EncodeToString(sum[1:7])
	resources := c.Root.Get("Resources")
	// Only unusually long values fill a part. They go on to a further round of parts.
	for number := int(sum[0]) % parts; ; number += parts {
		partID := fmt.Sprintf("%sPart%02d", logicalID, number)
		if resources.Get(partID) == nil {
			resources.Set(partID, emptyCopy(resources.Get(logicalID)))
		} else if resources.Get(partID, "Properties", catalogue.ReaderProps, catalogue.Attributes, i.Key) == nil && c.room(partID) < c.bytes(i) {
			continue
		}
		Fetch(resources.Get(partID), i)
		return template.Reference{Name: partID, Attribute: i.Key}
	}
}

func emptyCopy(reader *template.Node) *template.Node {
	part := reader.Clone()
	part.Delete("Metadata") // CDK's tools expect a construct path to lead to one resource
	part.Get("Properties", catalogue.ReaderProps).Delete(catalogue.Imports, catalogue.Attributes)
	return part
}

// limitDynamicReferences has the reader fetch what CloudFormation may not resolve for it. No use moves.
func (c Consumer) limitDynamicReferences(reader *template.Node) {
	count := c.Root.CountDynamicReferences()
	for _, i := range slices.Backward(Imports(reader)) {
		if count > MaxDynamicReferences && reader.Get("Properties", catalogue.ReaderProps, catalogue.Imports, i.Key).Str() == "{{resolve:ssm:"+i.Name+"}}" {
			Fetch(reader, i)
			count--
		}
	}
}

// risk is what moving an import's uses to another reader could do. The zero value is no harm.
type risk int

const (
	// mayReplace: CloudFormation plans a replacement when the expression of a replacing property changes.
	mayReplace risk = iota + 1
	// immovable: it is read within a Fn::Sub.
	immovable
)

func risksOfMoving(root *template.Node, readerID string) map[string]risk {
	risks := map[string]risk{}
	note := func(n *template.Node, r risk) {
		for _, ref := range n.References() {
			if ref.Name == readerID {
				risks[ref.Attribute] = max(risks[ref.Attribute], r)
			}
		}
	}
	for _, resource := range root.Get("Resources").All() {
		for property, value := range resource.Get("Properties").All() {
			if mayReplaceResource(resource.Get("Type").Str(), property) {
				note(value, mayReplace)
			}
		}
	}
	root.Walk(func(n *template.Node) {
		if function, argument, _ := n.Intrinsic(); function == "Fn::Sub" && len(argument.List()) > 0 {
			note(template.NewMap().Set(function, argument.List()[0]), immovable)
		}
	})
	return risks
}

func mayReplaceResource(resourceType, property string) bool {
	described, known := schema.Of(resourceType)
	// A nested stack may pass a parameter on to anything.
	if !known || resourceType == "AWS::CloudFormation::Stack" {
		return true
	}
	return slices.ContainsFunc(described.MayReplace(), func(path string) bool {
		return path == property || strings.HasPrefix(path, property+".")
	})
}
