package keep

import (
	"context"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// CDK's EdgeFunction shares its version without an export. The function's stack writes
// the ARN to a plain parameter, and the distribution's stack has this resource to read it.
// Its RefreshToken is the logical id of the native version that it was deployed with.
const edgeReaderType = "Custom::CrossRegionStringParameterReader"

// edgeUse is a deployed EdgeFunction, as one distribution's stack uses it.
type edgeUse struct {
	link     model.Link
	consumer *model.Stack
	// in is the function's deployed template, and parameterID is the logical id of the parameter there, or "".
	in          *model.Template
	parameterID string
	token       string
}

// keepEdgeFunctions keeps the versions that deployed distributions run, and their functions.
func (k *keeper) keepEdgeFunctions(ctx context.Context) error {
	for _, consumer := range k.analysis.Stacks {
		for _, reader := range deployedEdgeReaders(consumer) {
			for _, use := range k.edgeUses(consumer, reader) {
				if err := k.putBackEdgeVersions(use); err != nil {
					return err
				}
				if err := k.retainEdgeFunction(ctx, use); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// deployedEdgeReaders returns their properties.
func deployedEdgeReaders(consumer *model.Stack) (readers []*template.Node) {
	if consumer.Previous == nil {
		return nil
	}
	for _, t := range consumer.Previous.Templates {
		for _, resource := range t.Root.Get("Resources").All() {
			if resource.Get("Type").Str() == edgeReaderType {
				readers = append(readers, resource.Get("Properties"))
			}
		}
	}
	return readers
}

// edgeUses has an entry for each stack of this deploy that may have the reader's function.
func (k *keeper) edgeUses(consumer *model.Stack, reader *template.Node) (uses []edgeUse) {
	link := model.Link{Name: reader.Get("ParameterName").Str(), Region: reader.Get("Region").Str(), Account: consumer.Ref.Account}
	for _, producer := range k.analysis.Stacks {
		if producer.Previous == nil || !k.deploys(producer) || !link.Meets(model.Link{Region: producer.Ref.Region, Account: producer.Ref.Account}) {
			continue
		}
		use := edgeUse{link: link, consumer: consumer, in: producer.Previous.Root(), token: reader.Get("RefreshToken").Str()}
		for logicalID, resource := range use.in.Resources {
			if resource.Get("Type").Str() == "AWS::SSM::Parameter" && resource.Get("Properties", "Name").Str() == link.Name {
				use.parameterID = logicalID
			}
		}
		uses = append(uses, use)
	}
	return uses
}

// latestVersion returns the logical id of the version that the parameter has now.
func (u edgeUse) latestVersion() string {
	return u.in.Resources[u.parameterID].Get("Properties", "Value", "Ref").Str()
}

// nativeVersions returns those that the reader may have read.
func (u edgeUse) nativeVersions() (versions []string) {
	switch {
	case u.in.TypeOf(u.token) != nativeVersionType:
		return nil
	case u.latestVersion() == u.token:
		return []string{u.token}
	}
	// The reader is behind. If it was rolled back, it read the parameter again, and has a later version than its token says.
	function := u.in.Resources[u.token].Get("Properties", "FunctionName")
	for logicalID, resource := range u.in.Root.Get("Resources").All() {
		if u.in.TypeOf(logicalID) == nativeVersionType && resource.Get("Properties", "FunctionName").Equal(function) {
			versions = append(versions, logicalID)
		}
	}
	return versions
}

func (k *keeper) holdEdge(use edgeUse) *heldExport {
	holder := check.Holder{Label: use.consumer.String(), Next: use.consumer}
	h := k.hold(&check.Export{Link: use.link, Producer: use.in.Stack.Next, Holders: []check.Holder{holder}})
	h.putBack = true
	return h
}

func (k *keeper) putBackEdgeVersions(use edgeUse) error {
	needed := use.nativeVersions()
	// The parameter brings its version's function back with it. That is enough for our versions, which last as long.
	if use.parameterID != "" {
		needed = append(needed, use.parameterID)
	}
	for _, logicalID := range needed {
		if use.in.Stack.Next.Root().Resources[logicalID] != nil {
			continue
		}
		r := &restorer{keeper: k, export: k.holdEdge(use)}
		if r.restoreResource(use.in, logicalID); r.err != nil {
			return r.err
		}
	}
	return nil
}

// retainEdgeFunction is for a function that is replaced under its id, which would delete all of its versions.
func (k *keeper) retainEdgeFunction(ctx context.Context, use edgeUse) error {
	before, after := use.in, use.in.Stack.Next.Root()
	function := before.Resources[use.latestVersion()].Get("Properties", "FunctionName", "Ref").Str()
	if before.Resources[function] == nil || after.Resources[function] == nil || k.analysis.Comparison.Templates(before, after).Replaces(function) == compare.Same {
		return nil
	}
	name, err := k.physicalID(ctx, before, function)
	if err != nil {
		return err
	}
	file, err := k.edit(after.Stack, after.Path)
	if err != nil {
		return err
	}
	setRetain(file.Root.Get("Resources", function))
	for _, version := range use.nativeVersions() {
		if err := k.stayWithFunction(ctx, before, version, file.Root.Get("Resources", version)); err != nil {
			return err
		}
	}
	k.holdEdge(use).edgeFunction = &pinnedResource{LogicalID: function, Type: before.TypeOf(function), PhysicalID: name}
	return nil
}
