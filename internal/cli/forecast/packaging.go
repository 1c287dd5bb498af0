package forecast

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/sam"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// LocalFiles returns the paths whose content is uploaded when a stack is packaged.
func LocalFiles(s *model.Stack) (paths []string) {
	for _, t := range s.Templates {
		for logicalID, resource := range t.Resources {
			for property, value := range resource.Get("Properties").All() {
				if model.IsLocalPath(t.TypeOf(logicalID), property, value) {
					paths = append(paths, value.Text)
				}
			}
		}
	}
	return paths
}

// Changes is [model.Stack.Changes], but takes local files to be those that were packaged for the deployed version.
func Changes(s *model.Stack) bool {
	if !s.Changes() {
		return false
	}
	isSource := slices.ContainsFunc(s.Templates, (*model.Template).NamesLocalFiles)
	return !isSource || s.Previous == nil || !slices.EqualFunc(s.Previous.Templates, s.Templates, isPackagedFrom)
}

func isPackagedFrom(deployed, source *model.Template) bool {
	for name, value := range source.Values {
		if old, known := deployed.Values[name]; !known || !deployed.Stack.ReadsAsText(old, value) {
			return false
		}
	}
	// Packaging writes the code of Globals into each function, as SAM's expansion does.
	old, next := asWritten(cmp.Or(deployed.Submitted, deployed.File.Root)), asWritten(source.File.Root)
	for logicalID, resource := range next.Get("Resources").All() {
		for property, value := range resource.Get("Properties").All() {
			kind := resource.Get("Type").Str()
			isNested := source.Nested[logicalID] != nil && value == assembly.NestedURL(resource)
			if !isNested && !model.IsLocalPath(kind, property, value) {
				continue
			}
			if packaged := old.Get("Resources", logicalID, "Properties", property); packaged != nil && !model.IsLocalPath(kind, property, packaged) {
				*value = *packaged
			}
		}
	}
	return deployed.Stack.ReadsAs(old, next)
}

// asWritten returns a copy of a template with SAM's resources in their native form, less what SAM and its CLI add.
func asWritten(root *template.Node) *template.Node {
	root = sam.Expand(root).Clone()
	resources := cmp.Or(root.Get("Resources"), template.NewMap())
	resources.Fields = slices.DeleteFunc(resources.Fields, func(f template.Field) bool { return f.Value.Get("Type").Str() == sam.UnmappedType })
	for _, resource := range resources.All() {
		resource.Fields = slices.DeleteFunc(resource.Fields, func(f template.Field) bool {
			if f.Key == "Metadata" {
				f.Value.Fields = slices.DeleteFunc(f.Value.Fields, func(f template.Field) bool { return f.Key == "SamResourceId" || f.Key == "SamNormalized" })
				return len(f.Value.Fields) == 0
			}
			return f.Key == sam.ReplacedByValue || f.Key == sam.ReplacedByText
		})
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
