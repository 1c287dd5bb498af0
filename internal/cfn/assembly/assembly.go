// Package assembly reads and edits CDK cloud assemblies, and reads folders of
// plain templates in the same shape. No path in a file leads it outside the folder.
package assembly

import (
	"cmp"
	"os"
	"path"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

const manifestName = "manifest.json"

// Assembly is every stack under a folder, stages included.
type Assembly struct {
	Dir    string
	Stacks []*Stack
	// Bare means that there is no manifest, so stacks are named after their files or folders, unless they are Named.
	Bare bool
	// Lone means that one file was asked for, and not its folder.
	Lone bool
	// PassedOver says, for each file that may be a template and isn't taken for one, where it is and why not.
	PassedOver []string
	// OtherTexts are the names of the .txt files that show no sign of a template.
	OtherTexts []string
	// MissingContext means that the CDK CLI will look values up and run the app again.
	MissingContext bool
}

// Stack is a top-level stack.
type Stack struct {
	// Name is CloudFormation's name for it; Path is what "cdk deploy" selects it by.
	Name, Path string
	// Account and Region are "" if the app leaves them open.
	Account, Region string
	// Needs are the stacks that the CDK CLI deploys first.
	Needs    []*Stack
	Template *Template
	// Manifest is the file that declares it, with Properties.
	Manifest   *File
	Properties *template.Node
	Assets     Assets

	// Named means that a samconfig or the Serverless Framework gave a plain template its Name.
	Named bool
	// Config is the location of its samconfig. That gives Profile, and the Parameters that the deploy will pass.
	Config, Profile string
	Parameters      map[string]string
	// Companions are the locations of the files that its deploy tool expects beside a plain template.
	Companions []string
	ownsFolder bool

	// id and artifact are its key and entry in the manifest.
	id       string
	artifact *template.Node
}

// hasManifest is false for another tool's manifest.json, such as a web app's. One that can't be read counts, so that it is reported.
func (l *loader) hasManifest(dir string) bool {
	if !l.has(dir, manifestName) {
		return false
	}
	name := path.Join(dir, manifestName)
	manifest, err := l.file(name)
	if err != nil {
		delete(l.files, name)
		return true
	}
	return manifest.Root.Get("name") == nil || manifest.Root.Get("artifacts") != nil
}

type loader struct {
	*Assembly
	Options
	skipped []skippedFile
	root    *os.Root
	files   map[string]*File
	// templates holds nil for one whose nested stacks are being read.
	templates map[string]*Template
}

func (l *loader) manifest(name string, depth int) error {
	manifest, err := l.file(name)
	if err != nil {
		return err
	}
	declared := manifest.Root.Get("artifacts")
	if manifest.Root.Get("version") == nil || declared != nil && !declared.Is(template.Map) {
		return manifest.Errorf(manifest.Root, "not the manifest of a cloud assembly, which has a version and a map of artifacts")
	}
	l.MissingContext = l.MissingContext || len(manifest.Root.Get("missing").List()) > 0

	artifacts, stacks := map[string]*template.Node{}, map[string]*Stack{}
	for id, artifact := range declared.All() {
		artifacts[id] = artifact
	}
	for id, artifact := range declared.All() {
		switch artifact.Get("type").Str() {
		case "cdk:cloud-assembly":
			err = l.stage(manifest, artifact, depth)
		case "aws:cloudformation:stack":
			stacks[id], err = l.stack(manifest, id, artifacts)
			l.Stacks = append(l.Stacks, stacks[id])
		}
		if err != nil {
			return err
		}
	}
	for id, stack := range stacks {
		for _, need := range artifacts[id].Get("dependencies").Strings() {
			if stacks[need] != nil {
				stack.Needs = append(stack.Needs, stacks[need])
			}
		}
	}
	return nil
}

func (l *loader) stage(manifest *File, artifact *template.Node, depth int) error {
	dir, err := manifest.resolve(artifact, "properties", "directoryName")
	if err != nil {
		return err
	}
	name := path.Join(dir, manifestName)
	if l.files[name] != nil || depth >= maxNesting {
		return manifest.Errorf(artifact, "the assembly in %q is included more than once, or nested too deeply", dir)
	}
	return l.manifest(name, depth+1)
}

func (l *loader) stack(manifest *File, id string, artifacts map[string]*template.Node) (*Stack, error) {
	artifact := artifacts[id]
	s := &Stack{
		Name: cmp.Or(artifact.Get("properties", "stackName").Str(), id), Path: cmp.Or(artifact.Get("displayName").Str(), id),
		Manifest: manifest, Properties: artifact.Get("properties"), id: id, artifact: artifact,
	}
	account, region, _ := strings.Cut(strings.TrimPrefix(artifact.Get("environment").Str(), "aws://"), "/")
	if account != "unknown-account" {
		s.Account = account
	}
	if region != "unknown-region" {
		s.Region = region
	}
	for _, need := range artifact.Get("dependencies").Strings() {
		if artifacts[need].Get("type").Str() == "cdk:asset-manifest" {
			if err := l.assets(&s.Assets, manifest, artifacts[need]); err != nil {
				return nil, err
			}
		}
	}
	name, err := manifest.resolve(artifact, "properties", "templateFile")
	if err == nil {
		s.Template, err = l.template(name, s.Assets, 0)
	}
	return s, err
}
