package target

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// written loads a path of the files, edits it, and returns what is then in the folder "build".
func written(t *testing.T, files tree, path string, edit func(*assembly.Stack)) (tree, error) {
	t.Helper()
	t.Chdir(files.write(t, t.TempDir()))
	app, err := assembly.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	out := ToFolder(app, "build")
	edit(app.Stacks[0])
	changes, err := out.Changes()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll("build", 0o755); err != nil {
		t.Fatal(err)
	}
	err = changes.Apply()
	found := readTree(t, "build")
	delete(found, assembly.OutputMark)
	return found, err
}

func expectWritten(t *testing.T, files tree, path string, edit func(*assembly.Stack), want tree) {
	t.Helper()
	got, err := written(t, files, path, edit)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("the error is %v\n%s", err, diff)
	}
}

func describe(t *assembly.Template) { t.Root.Set("Description", template.NewString("edited")) }

func TestRelativePathsStillResolve(t *testing.T) {
	// @ marks each path that has to move.
	const text = `Globals:
  Api:
    DefinitionUri: @api.yaml
Resources:
  Function:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: @src
      Handler: app.handler
  Image:
    Type: AWS::Serverless::Function
    Metadata:
      DockerContext: @image
      Dockerfile: Dockerfile
    Properties:
      PackageType: Image
      ImageUri: team/image
  Packaged:
    Type: AWS::Serverless::LayerVersion
    Properties:
      ContentUri: s3://bucket/key
  Absolute:
    Type: AWS::Lambda::LayerVersion
    Properties:
      Content: /opt/layer
  Graph:
    Type: AWS::Serverless::GraphQLApi
    Properties:
      Resolvers:
        Query:
          get:
            CodeUri: @get.js
  Fn::ForEach::Jobs:
    - Name
    - - a
    - Job${Name}:
        Type: AWS::Glue::Job
        Properties:
          Command:
            ScriptLocation: @job.py
  Fn::Transform:
    Name: AWS::Include
    Parameters:
      Location: @more.yaml
  Implied:
    Type: AWS::Serverless::Function
    Properties:
      Handler: app.handler
`
	expectWritten(t, tree{"shop/template.yaml": strings.ReplaceAll(text, "@", "")}, "shop", func(*assembly.Stack) {},
		tree{"template.yaml": strings.ReplaceAll(text, "@", "../shop/") + "      CodeUri: ../shop\n"})
}

func TestNestedTemplatesAndTwinsAreWrittenToo(t *testing.T) {
	const (
		parent = "# as it is\nResources: {Part: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: ./parts/part.yaml}}}\n"
		part   = "Resources:\n  Layer:\n    Type: AWS::Lambda::LayerVersion\n    Properties:\n      Content: "
	)
	expectWritten(t, tree{"shop/main.yaml": parent, "shop/parts/part.yaml": part + "../layer"}, "shop",
		func(s *assembly.Stack) { describe(s.Template.Nested["Part"]) },
		tree{"main.yaml": parent, "parts/part.yaml": part + "../../shop/layer\nDescription: edited\n"})

	expectWritten(t, tree{"shop/a.json": `{"Resources":{}}`, "shop/a.yaml": "Resources: {}"}, "shop",
		func(s *assembly.Stack) { describe(s.Template) },
		tree{"a.json": `{"Resources":{},"Description":"edited"}` + "\n", "a.yaml": "Resources: {}\nDescription: edited\n"})
}

func TestANestedStackThatIsPutBackGetsAFile(t *testing.T) {
	files := tree{"main.yaml": "Resources: {Part: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: 'https://bucket/key'}}}"}
	got, err := written(t, files, "main.yaml", func(s *assembly.Stack) {
		deployed := &assembly.Template{File: &assembly.File{Root: template.NewMap()}}
		nested, err := s.Nest(s.Template, "/Part", deployed)
		if err != nil {
			t.Fatal(err)
		}
		describe(nested)
	})
	_, url, _ := strings.Cut(strings.TrimSpace(got["main.yaml"]), "TemplateURL: ")
	if err != nil || got[url] != "Description: edited\n" {
		t.Errorf("the error is %v, and it wrote %q", err, got)
	}
}

func TestAServerlessPackageCanBeDeployedFromItsCopy(t *testing.T) {
	const (
		update, edited = "cloudformation-template-update-stack.json", `{"Resources":{},"Description":"edited"}`
		state          = `{"service":{"service":"shop","provider":{"compiledCloudFormationTemplate":`
	)
	files := tree{".serverless/" + update: `{"Resources":{}}`, ".serverless/shop.zip": "code", ".serverless/" + assembly.ServerlessState: state + "{}}}}"}
	expectWritten(t, files, ".serverless", func(s *assembly.Stack) { describe(s.Template) },
		tree{update: edited + "\n", "shop.zip": "code", assembly.ServerlessState: state + edited + "}}}\n"})
}

func TestAnotherProjectIsNotWrittenOver(t *testing.T) {
	_, err := written(t, tree{"shop/template.yaml": "Resources: {}", "build/template.yaml": "mine"}, "shop", func(*assembly.Stack) {})
	if err == nil || !strings.Contains(err.Error(), "which cfnh didn't write") {
		t.Errorf("the error is %v", err)
	}
}
