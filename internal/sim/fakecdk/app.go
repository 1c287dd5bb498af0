// Package fakecdk writes cloud assemblies in the shape that CDK gives them, and
// deploys them as its CLI does. It serves tests that need thousands of apps;
// conformance has the real CDK.
package fakecdk

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

// Strength is how a reference crosses from one stack to another. Between accounts it is always Weak.
type Strength string

// The strengths.
const (
	Strong Strength = "strong"
	Weak   Strength = "weak"
	// Both writes what a strong reference reads, and reads weakly.
	Both Strength = "both"
)

// App is stacks and what is in them.
type App struct {
	// Stage, if set, puts all stacks in a nested assembly.
	Stage string
	// Strength is that of the references which have none of their own. The default is Strong.
	Strength  Strength
	Stacks    []Stack
	Resources []Resource
	Outputs   []Output
}

// Stack is a top-level stack.
type Stack struct {
	Name, Region string
	// Account defaults to [awssim.Account].
	Account string
	// After names stacks to deploy first, besides those that it refers to.
	After []string
}

func (s Stack) account() string { return cmp.Or(s.Account, awssim.Account) }

// bootstrapRole returns the ARN, still to be substituted, of one of the roles of "cdk bootstrap".
func (s Stack) bootstrapRole(purpose string) string {
	return "arn:${AWS::Partition}:iam::" + s.account() + ":role/cdk-hnb659fds-" + purpose + "-role-" + s.account() + "-" + s.Region
}

// LookupRole returns the ARN of the role through which the stack's environment is read.
func (s Stack) LookupRole() string { return inAWS(s.bootstrapRole("lookup")) }

func inAWS(arn string) string { return strings.ReplaceAll(arn, "${AWS::Partition}", "aws") }

// Resource has an id that is unique in the app.
type Resource struct {
	Stack, ID, Type string
	// Nested, if set, is the logical id of the nested stack that it is in.
	Nested     string
	Properties map[string]Value
	DependsOn  []string
	// LogicalID, if set, is its id in the template, as after a change of construct id. The app still calls it ID.
	LogicalID string
	// Policy, if set, is its DeletionPolicy and UpdateReplacePolicy.
	Policy string
	// Attached adds what CDK's constructs attach: a policy to a role, queue or topic; a policy and
	// Custom::S3AutoDeleteObjects to a bucket; a route to a route table; and to a subnet all of a route table.
	Attached bool
}

func (r Resource) logicalID() string { return cmp.Or(r.LogicalID, r.ID) }

// Output is a CfnOutput with an export name of the user's.
type Output struct {
	Stack, Key, Export string
	Value              Value
}

// Value is one of: text, an attribute of any resource in the app ("" for its Ref), or an import by name.
type Value struct {
	Text                string
	Resource, Attribute string
	Import              string
	// IsList means that the attribute is a list, such as a hosted zone's NameServers.
	IsList bool
	// Strength, if set, takes the place of the app's.
	Strength Strength
}

// As returns the reference with a strength of its own.
func (v Value) As(strength Strength) Value {
	v.Strength = strength
	return v
}

// List returns an attribute that is a list.
func List(id, attribute string) Value { return Value{Resource: id, Attribute: attribute, IsList: true} }

// Text returns a literal.
func Text(text string) Value { return Value{Text: text} }

// Ref returns a resource's Ref.
func Ref(id string) Value { return Value{Resource: id} }

// ARN returns a resource's Arn attribute.
func ARN(id string) Value { return Value{Resource: id, Attribute: "Arn"} }

// Clone returns a copy to edit.
func (a App) Clone() App {
	a.Stacks, a.Resources, a.Outputs = slices.Clone(a.Stacks), slices.Clone(a.Resources), slices.Clone(a.Outputs)
	for i := range a.Resources {
		a.Resources[i].Properties = maps.Clone(a.Resources[i].Properties)
	}
	return a
}

// Resource returns the resource with an id, or nil.
func (a App) Resource(id string) *Resource {
	if i := slices.IndexFunc(a.Resources, func(r Resource) bool { return r.ID == id }); i >= 0 {
		return &a.Resources[i]
	}
	return nil
}

// Stack returns the stack with a name, or nil.
func (a App) Stack(name string) *Stack {
	if i := slices.IndexFunc(a.Stacks, func(s Stack) bool { return s.Name == name }); i >= 0 {
		return &a.Stacks[i]
	}
	return nil
}
