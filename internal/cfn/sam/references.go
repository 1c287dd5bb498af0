package sam

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// unmappedShorthands are the other names that SAM gives to what it generates, as in Api.Deployment.
var unmappedShorthands = []string{
	"Deployment", "DomainName", "DomainNameV2", "UsagePlan", "UsagePlanKey", "ApiKey", "DestinationTopic", "DestinationQueue",
}

var subVariable = regexp.MustCompile(`\$\{[^!}][^}]*\}`)

// spellOutShorthands puts logical ids in place of such names as Function.Version.
func (x *expansion) spellOutShorthands(root *template.Node) {
	root.Walk(func(node *template.Node) {
		function, argument, _ := node.Intrinsic()
		switch args := argument.List(); {
		case function == "Ref" && argument.IsScalar():
			argument.Text = x.spellOut(argument.Text)
		case function == "Fn::Sub" && len(args) > 0:
			args[0].Text = subVariable.ReplaceAllStringFunc(args[0].Text, func(variable string) string {
				return "${" + x.spellOut(variable[len("${"):len(variable)-len("}")]) + "}"
			})
		case function == "Fn::GetAtt":
			if read, literal := node.Attribute(); literal && strings.Contains(read.Attribute, ".") {
				logicalID, attribute, _ := strings.Cut(x.spellOut(read.Name+"."+read.Attribute), ".")
				node.Fields = template.GetAtt(logicalID, attribute).Fields
			}
		}
	})
}

// spellOut takes a name with an optional attribute, such as Function.Version.Version.
func (x *expansion) spellOut(name string) string {
	parts := strings.Split(name, ".")
	if len(parts) < 2 || x.sources.Get(parts[0]) == nil {
		return name
	}
	logicalID, mapped := x.shorthands[parts[0]+"."+parts[1]]
	if !mapped && !slices.Contains(unmappedShorthands, parts[1]) {
		return name
	}
	if !mapped {
		logicalID = parts[0] + parts[1] + hashSuffix
	}
	return strings.Join(append([]string{logicalID}, parts[2:]...), ".")
}

// addUnmapped gives a stand-in to each resource that the template refers to and doesn't declare.
func (x *expansion) addUnmapped(root *template.Node) {
	declared := map[string]bool{}
	for _, section := range []string{"Resources", "Parameters"} {
		for name := range root.Get(section).All() {
			declared[name] = true
		}
	}
	for _, read := range root.References() {
		if !declared[read.Name] && !strings.HasPrefix(read.Name, "AWS::") {
			declared[read.Name] = true
			sources := x.sourcesOf(read.Name)
			x.add(read.Name, mapOf("Type", template.NewString(UnmappedType), "Properties", sources).Set(GeneratedBy, template.NewStrings(sources.Keys()...)))
		}
	}
}

// sourcesOf returns the resources that may have generated a logical id, which mostly starts with its source's.
// An API's deployment also comes from the events of every function.
func (x *expansion) sourcesOf(logicalID string) *template.Node {
	sources := template.NewMap()
	for id, source := range x.sources.All() {
		if strings.HasPrefix(logicalID, id) {
			// A resource that is replaced takes along what was generated around it.
			sources.Set(id, template.NewList(source, template.Ref(id)))
		}
	}
	if len(sources.Fields) == 0 || strings.Contains(logicalID, "Deployment") {
		return x.sources
	}
	return sources
}
