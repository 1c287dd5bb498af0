// Package provider makes the Lambda functions of a CDK app run our handlers.
package provider

import (
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/bundle"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/target"
)

const runtime = "provided.al2023"

// Function is a provider function that runs one of our handlers.
type Function struct {
	// Stack is the path of its stack, followed by the logical ids of any nested stacks.
	Stack, LogicalID, Handler, Architecture string
}

// Installer gives functions the handlers' code.
type Installer struct {
	// Functions are those that it has given code to.
	Functions []Function

	target *target.Assembly
	find   func(handler string) (bundle.Bundle, error)
	zips   map[string]bundle.Bundle
}

// NewInstaller returns an installer that calls find once for each handler that the app needs.
func NewInstaller(to *target.Assembly, find func(handler string) (bundle.Bundle, error)) *Installer {
	return &Installer{target: to, find: find, zips: map[string]bundle.Bundle{}}
}

// RunsOurCode reports whether the function behind a writer or reader has been adopted.
func RunsOurCode(function *template.Node) bool {
	return function.Get("Properties", "Runtime").Str() == runtime
}

// Install makes a function that a pass has added to t run a handler. It adds
// the zip to the stack's assets, and sets Code, Handler, Runtime and Architectures.
func (i *Installer) Install(s *assembly.Stack, t assembly.Placed, logicalID, handler string) error {
	zip, err := i.zip(handler)
	if err != nil {
		return err
	}
	code, err := i.target.AddCode(s, "cfnh-"+handler, zip.Data)
	if err != nil {
		return err
	}
	t.Root.Get("Resources", logicalID, "Properties").Set("Code", code)
	i.setRuntime(s, t, logicalID, handler)
	return nil
}

// replace is Install for a function whose code is an asset already.
func (i *Installer) replace(s *assembly.Stack, t assembly.Placed, logicalID, handler string, asset *assembly.Asset) error {
	zip, err := i.zip(handler)
	if err != nil {
		return err
	}
	i.setRuntime(s, t, logicalID, handler)
	return i.target.ReplaceCode(asset, t.Root.Get("Resources", logicalID), zip.Data)
}

func (i *Installer) zip(handler string) (bundle.Bundle, error) {
	if zip, found := i.zips[handler]; found {
		return zip, nil
	}
	zip, err := i.find(handler)
	if err == nil {
		i.zips[handler] = zip
	}
	return zip, err
}

func (i *Installer) setRuntime(s *assembly.Stack, t assembly.Placed, logicalID, handler string) {
	f := Function{Stack: s.Path + t.Path, LogicalID: logicalID, Handler: handler, Architecture: i.zips[handler].Architecture}
	properties := t.Root.Get("Resources", logicalID, "Properties")
	properties.Set("Handler", template.NewString("bootstrap")).Set("Runtime", template.NewString(runtime))
	properties.Set("Architectures", template.NewList(template.NewString(f.Architecture)))
	i.Functions = append(i.Functions, f)
}
