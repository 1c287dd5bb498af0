package deployapi

import (
	"context"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

type declaredParameter struct{ ParameterKey, ParameterType string }

// importable says how the template's resources of one type are identified in an import.
type importable struct {
	ResourceType string
	LogicalIDs   []string `xml:"LogicalResourceIds>member"`
	Identifiers  []string `xml:"ResourceIdentifiers>member"`
}

func (c *call) summarize(context.Context) (any, error) {
	_, root, err := c.parseTemplate()
	if err != nil {
		return nil, err
	}
	var parameters []declaredParameter
	for key, declared := range root.Get("Parameters").All() {
		parameters = append(parameters, declaredParameter{key, declared.Get("Type").Str()})
	}
	return struct {
		Parameters []declaredParameter `xml:"Parameters>member"`
		Importable []importable        `xml:"ResourceIdentifierSummaries>member"`
	}{parameters, importableTypes(root)}, nil
}

func importableTypes(root *template.Node) (all []importable) {
	for logicalID, declared := range root.Get("Resources").All() {
		name := declared.Get("Type").Str()
		description, _ := schema.Of(name)
		if i := slices.IndexFunc(all, func(other importable) bool { return other.ResourceType == name }); i >= 0 {
			all[i].LogicalIDs = append(all[i].LogicalIDs, logicalID)
		} else if description.CloudControl {
			all = append(all, importable{name, []string{logicalID}, []string{strings.Join(description.PrimaryIdentifier, ",")}})
		}
	}
	return all
}
