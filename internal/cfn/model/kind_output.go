package model

import (
	"regexp"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// Output is any output of a top-level stack and Fn::GetStackOutput, which CDK calls a weak reference. Its names are STACK/KEY.
var Output = &Kind{Name: "output", Evidence: Memory, Syntax: weak{}}

const getStackOutput = "Fn::GetStackOutput"

// Output returns the stack and the key that the link of an [Output] names.
func (l Link) Output() (producer stacks.Ref, key string) {
	name, key, _ := strings.Cut(l.Name, "/")
	return stacks.Ref{Name: name, Region: l.Region, Account: l.Account}, key
}

type weak struct{ inOutput }

func (weak) read(t *Template) {
	for key, declared := range t.presentOutputs() {
		for _, stackName := range []string{t.Stack.Ref.Name, t.Stack.Alias} {
			if t.Parent == nil && stackName != "" && !kept.IsOwnOutput(key) {
				t.exportOutput(t.link(Output, template.NewString(stackName+"/"+key), t.Stack.Ref.Region), key, declared)
			}
		}
	}
}

func (weak) importOf(t *Template, n *template.Node) (Link, bool) {
	function, argument, _ := n.Intrinsic()
	if function != getStackOutput {
		return Link{}, false
	}
	producer, producerKnown := t.Text(argument.Get("StackName"))
	key, keyKnown := t.Text(argument.Get("OutputName"))
	name := argument
	if producerKnown && keyKnown {
		name = template.NewString(stacks.ParseID(producer).Name + "/" + key)
	}
	l := t.link(Output, name, t.Stack.Ref.Region)
	if region := t.Chosen(argument.Get("Region")); region != nil {
		l.Region, _ = t.Text(region)
	}
	if t.Chosen(argument.Get("RoleArn")) != nil {
		l.Account, _ = t.roleOf(n)
	}
	return l, true
}

var roleARN = regexp.MustCompile(`:iam::(\d{12}):(?:role/(?:.*/)?([\w+=,.@-]+)$)?`)

// roleOf returns the account and the name of the role through which an expression reads an output, as far as they show.
func (t *Template) roleOf(call *template.Node) (account, name string) {
	role := call.Get(getStackOutput, "RoleArn")
	if role == nil {
		return "", ""
	}
	// The partition is often unknown, and doesn't matter.
	spelt, _ := t.Symbolic(role, nil)
	match := roleARN.FindStringSubmatch(spelt.Value.Str())
	if match == nil {
		return "", ""
	}
	return match[1], match[2]
}

func (weak) SecondName(name string, number int) string {
	stackName, key, _ := strings.Cut(name, "/")
	return stackName + "/" + secondName(key, keyMark, number)
}

func (weak) PutBack(old *Declaration, _ *Template, value *template.Node) []template.Change {
	return outputAgain(old, old.OutputKey, value)
}

func (weak) Repoint(t *Template, from, to Link) []template.Change {
	_, key := to.Output()
	return t.replaceImports(from, func(call *template.Node) *template.Node {
		call = call.Clone()
		call.Get(getStackOutput).Set("OutputName", template.NewString(key))
		return call
	})
}
