// Package versions is the template pass behind "cfnh adopt --versions" and the
// macro. It turns each AWS::Lambda::Version that is meant to follow its function into
// Custom::LambdaVersion, and writes a Trigger that changes whenever the function can.
package versions

import (
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

const (
	// NativeType is CloudFormation's own resource for a version.
	NativeType   = "AWS::Lambda::Version"
	functionType = "AWS::Lambda::Function"
)

// Options says how to convert.
type Options struct {
	// ServiceToken is the expression that gives the version publisher's ARN.
	ServiceToken *template.Node
	// KeepVersions is how many versions of each function to keep, or 0 for all.
	KeepVersions int
	// Nonce must differ at every deploy. Only the Trigger of a function with a hidden input gets it.
	Nonce string
	// HiddenParameters are given a secret or a dynamic reference, though the template doesn't show it.
	HiddenParameters []string
}

// Outcome is what the pass did with a version.
type Outcome int

// The outcomes.
const (
	// Converted is a native version that is ours now.
	Converted Outcome = iota
	// Completed is a hand-written Custom::LambdaVersion whose Trigger now sees its function.
	Completed
	// StaysNative is a native version that is meant to stay, or can't be converted faithfully.
	StaysNative
	// LeftAsWritten is a hand-written Custom::LambdaVersion that is meant to stay, or whose function the pass can't see.
	LeftAsWritten
	// Undecided is a native version that could be converted, but may be meant to stay. It is left as it is.
	Undecided
	// Refused is a version whose Metadata asks for what the pass can't do. It is left as it is.
	Refused
)

// Version is a version resource that the pass looked at.
type Version struct {
	// LogicalID is its id after the pass, and FormerID its id before.
	LogicalID, FormerID string
	// Function is the logical id of its function, or "" if the template doesn't have it.
	Function string
	Outcome  Outcome
	// Notes are whole sentences on what its owner might not expect.
	Notes []string
}

// Apply edits the template in place. Applying it to its own output changes nothing but the nonce.
func Apply(root *template.Node, options Options) []Version {
	found := survey(root, options)
	newIDs := map[string]string{}
	for _, v := range found {
		if v.Outcome == Converted {
			v.LogicalID = stableID(v.Function, options.ServiceToken)
			newIDs[v.FormerID] = v.LogicalID
			convert(root, v, options)
		}
	}
	// A function may use another's version. Its text must not hold an id that comes and goes.
	root.RenameResources(newIDs)

	versions := make([]Version, len(found))
	for i, v := range found {
		if v.Outcome == Converted || v.Outcome == Completed {
			writeTrigger(root, v, options)
		}
		versions[i] = *v
	}
	return versions
}

// FunctionOf returns the logical id of the AWS::Lambda::Function that a version
// resource publishes, or "" if the template doesn't have it.
func FunctionOf(root *template.Node, versionID string) string {
	resources := root.Get("Resources")
	version := resources.Get(versionID)
	name := version.Get("Properties").GetFold("FunctionName")
	if ref, ok := soleReference(name); ok && resources.Get(ref.Name, "Type").Str() == functionType {
		return ref.Name
	}
	for id, resource := range resources.All() {
		// The Trigger will read the function's inputs, which may exist only under its condition.
		existsWithVersion := resource.Get("Condition") == nil || resource.Get("Condition").Equal(version.Get("Condition"))
		if resource.Get("Type").Str() == functionType && name != nil && name.Equal(resource.Get("Properties", "FunctionName")) && existsWithVersion {
			return id
		}
	}
	return ""
}

// soleReference reads an expression that is one Ref or GetAtt, however it is spelled.
func soleReference(n *template.Node) (template.Reference, bool) {
	function, argument, _ := n.Intrinsic()
	refs := n.References()
	wholeSub := function == "Fn::Sub" && strings.HasPrefix(argument.Str(), "${") && strings.HasSuffix(argument.Str(), "}")
	if len(refs) == 1 && (function == "Ref" || function == "Fn::GetAtt" || wholeSub) {
		return refs[0], true
	}
	return template.Reference{}, false
}

func convert(root *template.Node, v *Version, options Options) {
	resource := root.Get("Resources", v.FormerID)
	if resource.Get("Type").Str() == NativeType {
		function := root.Get("Resources", v.Function, "Properties")
		function.Set("Description", WithMark(function.Get("Description"), DescriptionMark))
		markGeneratedRetain(root.Get("Resources"), v)
		publishAfterSiblings(root, v)
	}
	properties := template.NewMap().Set("ServiceToken", options.ServiceToken.Clone())
	for key, value := range resource.Get("Properties").All() {
		if slices.Contains(sharedProperties, key) {
			properties.Set(key, value)
		}
	}
	resource.Set("Type", template.NewString(catalogue.LambdaVersionType)).Set("Properties", properties)

	if options.KeepVersions > 0 {
		setKeepVersions(root, v, options.KeepVersions)
	}
}
