package forecast

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/sam"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// Changes is [model.Stack.Changes], but takes local files to be those that were packaged for the deployed version.
func Changes(s *model.Stack) bool {
	if !s.Changes() {
		return false
	}
	isSource := slices.ContainsFunc(s.Templates, (*model.Template).NamesLocalFiles)
	return !isSource || s.Previous == nil || !slices.EqualFunc(s.Previous.Templates, s.Templates, isPackagedFrom)
}

func isPackagedFrom(deployed, source *model.Template) bool {
	// Packaging writes the code of Globals into each function, as SAM's expansion does.
	old, next := asWritten(cmp.Or(deployed.Submitted, deployed.File.Root)), asWritten(source.File.Root)
	for logicalID, resource := range next.Get("Resources").All() {
		was, kind := old.Get("Resources", logicalID), resource.Get("Type").Str()
		stillLocal := schema.LocalPaths(kind, was.Get("Properties"))
		for _, local := range schema.LocalPaths(kind, resource.Get("Properties")) {
			if packaged := was.Get("Properties").At(local.Keys); packaged != nil && !slices.ContainsFunc(stillLocal, func(p schema.LocalPath) bool { return p.Value == packaged }) {
				*local.Value = *packaged
			}
		}
		if url := assembly.NestedURL(was); url != nil && source.Nested[logicalID] != nil {
			*assembly.NestedURL(resource) = *url
		}
	}
	return source.KeepsParametersOf(deployed) && deployed.Stack.ReadsAs(old, next)
}

// asWritten returns a copy of a template with SAM's resources in their native form, less what SAM and its CLI add.
func asWritten(root *template.Node) *template.Node {
	root = sam.Expand(root).Clone()
	resources := cmp.Or(root.Get("Resources"), template.NewMap())
	resources.Fields = slices.DeleteFunc(resources.Fields, func(f template.Field) bool { return f.Value.Get("Type").Str() == sam.UnmappedType })
	for _, resource := range resources.All() {
		resource.Delete(sam.ReplacedByValue, sam.ReplacedByText)
		resource.Get("Metadata").Delete("SamResourceId", "SamNormalized")
		if len(resource.Get("Metadata").Keys()) == 0 {
			resource.Delete("Metadata")
		}
	}
	return root
}

// PackageCommand returns the words that upload a stack's local files, and the template that they write.
// Beside its source, that has the same samconfig.
func PackageCommand(s *model.Stack) (words []string, packaged string) {
	source, name := s.Root().File.Location, "packaged.yaml"
	if stem := assembly.StackNameOf(filepath.Base(source)); stem != "template" {
		name = stem + "-" + name
	}
	words, packaged = []string{"sam", "package", "-t", source, "--resolve-s3"}, filepath.Join(filepath.Dir(source), name)
	if s.Ref.Region != "" {
		words = append(words, "--region", s.Ref.Region)
	}
	return append(words, "--output-template-file", packaged), packaged
}
