package versions

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

// Inputs is what can change the value of some template text while the text stays the same.
type Inputs struct {
	// Visible are expressions that a Trigger can repeat, each once.
	Visible []*template.Node
	// Hidden describes the inputs that it can't repeat, because they are secret or are looked up later.
	Hidden []string
}

// InputsOf returns the inputs of n, which is a part of the template root.
// hiddenParameters are treated like those with NoEcho.
func InputsOf(root, n *template.Node, hiddenParameters ...string) Inputs {
	c := &collector{root: root, hiddenParameters: hiddenParameters, hiddenIn: map[template.Reference][]string{}}
	return c.inputsOf(n)
}

type collector struct {
	Inputs
	root             *template.Node
	hiddenParameters []string
	// hiddenIn has the hidden inputs of each resource's property that has been looked at.
	hiddenIn map[template.Reference][]string
}

// inputsOf collects the inputs of n apart from those found so far.
func (c *collector) inputsOf(n *template.Node) Inputs {
	apart := &collector{root: c.root, hiddenParameters: c.hiddenParameters, hiddenIn: c.hiddenIn}
	apart.collect(n)
	return apart.Inputs
}

// calculations give the same result for the same arguments.
var calculations = []string{"Fn::Join", "Fn::Split", "Fn::Select", "Fn::Base64", "Fn::Cidr", "Fn::ToJsonString", "Fn::Length"}

// secretAttribute matches such attributes of AWS's own types as SecretAccessKey and ClientSecret, and not SecretArn.
var secretAttribute = regexp.MustCompile(`(?i)(secret|secretaccesskey|secretstring|password|token|privatekey|apikey)$`)

func (c *collector) collect(n *template.Node) {
	function, argument, computed := n.Intrinsic()
	args := argument.List()
	switch {
	case n == nil:
	case !computed:
		c.collectLiteral(n)
	case function == "Fn::If" && len(args) == 3:
		c.collectChoice(args[0], args[1], args[2])
	case function == "Fn::Sub" && len(args) > 0:
		c.collectSubstitution(args[0], args[1:])
	case function == "Ref" && argument.IsScalar():
		c.collectRef(argument.Str())
	case function == "Fn::GetAtt" && len(args) > 0:
		c.collectAttribute(n, args)
	case function == "Fn::FindInMap" && len(args) > 0 && c.mapHasDynamicReference(args[0]):
		c.hide("a dynamic reference in Mappings")
	case function == "Fn::FindInMap", function == "Fn::ImportValue", function == "Fn::GetStackOutput", function == "Fn::GetAZs":
		c.collectLookup(n, argument)
	case slices.Contains(calculations, function):
		c.collect(argument)
	default:
		c.hide("the result of " + function)
	}
}

func (c *collector) collectLiteral(n *template.Node) {
	if IsDynamic(n.Text) {
		c.hide("a dynamic reference")
	}
	for _, item := range n.Items {
		c.collect(item)
	}
	for key, value := range n.All() {
		if strings.HasPrefix(key, "Fn::") {
			c.hide("the result of " + key)
		} else {
			c.collect(value)
		}
	}
}

// collectChoice keeps each branch's inputs under the condition, since they may exist only there.
func (c *collector) collectChoice(condition, ifTrue, ifFalse *template.Node) {
	branch := func(label string, value *template.Node) *template.Node {
		inputs := c.inputsOf(value)
		c.hide(inputs.Hidden...)
		return template.NewList(append([]*template.Node{template.NewString(label)}, inputs.Visible...)...)
	}
	c.show(template.Call("Fn::If", condition, branch("yes", ifTrue), branch("no", ifFalse)))
}

func (c *collector) collectSubstitution(text *template.Node, variables []*template.Node) {
	c.collect(text)
	names := template.NewMap()
	for _, given := range variables {
		for name, value := range given.All() {
			names.Set(name, template.NewString(""))
			c.collect(value)
		}
	}
	for _, ref := range template.Call("Fn::Sub", text, names).References() {
		if ref.Attribute == "" {
			c.collectRef(ref.Name)
		} else {
			c.collect(template.GetAtt(ref.Name, ref.Attribute))
		}
	}
}

func (c *collector) collectRef(name string) {
	parameter := c.root.Get("Parameters", name)
	switch {
	case strings.HasPrefix(name, "AWS::") && name != "AWS::NotificationARNs":
		// The other pseudo parameters never change in a stack's life.
	case strings.EqualFold(parameter.Get("NoEcho").Str(), "true"):
		c.hide("the NoEcho parameter " + name)
	case slices.Contains(c.hiddenParameters, name), IsDynamic(parameter.Get("Default").Str()):
		c.hide("the parameter " + name + ", which holds a secret or a dynamic reference")
	default:
		c.show(template.Ref(name))
	}
}

func (c *collector) collectAttribute(n *template.Node, args []*template.Node) {
	path := strings.Join(template.NewList(args...).Strings(), ".")
	resource, attribute, _ := strings.Cut(path, ".")
	if mayAnswerSecrets(c.root.Get("Resources", resource, "Type").Str()) {
		c.hide("the custom resource's attribute " + path + ", which may be secret")
		return
	}
	if secretAttribute.MatchString(path) {
		c.hide("the secret " + path)
		return
	}
	// An attribute named like a property gives it back, as the Value of an SSM parameter does.
	if hidden := c.hiddenInProperty(resource, attribute); len(hidden) > 0 {
		c.hide(hidden...)
		return
	}
	c.collectLookup(n, template.NewList(args...))
}

// mayAnswerSecrets reports whether the type is that of a custom resource whose handler may answer with NoEcho.
// A version's never does, and nor does an export reader's, ours or CDK's.
func mayAnswerSecrets(kind string) bool {
	if kind == catalogue.LambdaVersionType || kind == catalogue.ExportReaderType {
		return false
	}
	return kind == "AWS::CloudFormation::CustomResource" || strings.HasPrefix(kind, "Custom::")
}

func (c *collector) hiddenInProperty(resource, property string) []string {
	key := template.Reference{Name: resource, Attribute: property}
	if _, seen := c.hiddenIn[key]; !seen {
		c.hiddenIn[key] = nil // this ends a circle of references, which CloudFormation will refuse
		c.hiddenIn[key] = c.inputsOf(c.root.Get("Resources", resource, "Properties", property)).Hidden
	}
	return c.hiddenIn[key]
}

// collectLookup repeats a lookup whole, unless that would repeat a secret among its arguments.
func (c *collector) collectLookup(n, argument *template.Node) {
	if hidden := c.inputsOf(argument).Hidden; len(hidden) > 0 {
		c.hide(hidden...)
		return
	}
	c.show(n)
}

func (c *collector) mapHasDynamicReference(name *template.Node) bool {
	candidates := c.root.Get("Mappings")
	if name.IsScalar() {
		candidates = candidates.Get(name.Str())
	}
	return IsDynamic(string(candidates.JSON()))
}

func (c *collector) show(input *template.Node) {
	if !slices.ContainsFunc(c.Visible, input.Equal) {
		c.Visible = append(c.Visible, input)
	}
}

func (c *collector) hide(descriptions ...string) {
	for _, description := range descriptions {
		if !slices.Contains(c.Hidden, description) {
			c.Hidden = append(c.Hidden, description)
		}
	}
}

// IsDynamic reports whether text has a dynamic reference, or the start of one that Fn::Join completes.
func IsDynamic(text string) bool { return strings.Contains(text, template.DynamicReference) }
