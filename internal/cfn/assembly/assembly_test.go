package assembly

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type files map[string]string

// write returns a new folder with the files, beside a template that no assembly may reach.
func (f files) write(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "out")
	err := errors.Join(os.Mkdir(dir, 0o755), os.WriteFile(filepath.Join(dir, "..", "outside.json"), []byte(plain), 0o644))
	for name, text := range f {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			err = errors.Join(err, os.Symlink(target, path))
		} else {
			err = errors.Join(err, os.WriteFile(path, []byte(text), 0o644))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

const plain = `{"Resources":{}}`

func manifestOf(artifacts ...string) string {
	return "{\"version\":\"1\",\"artifacts\":{\n" + strings.Join(artifacts, ",\n") + "}}"
}

func stackAt(path string) string {
	return `"s":{"type":"aws:cloudformation:stack","properties":{"templateFile":"` + path + `"},"dependencies":["assets"]}`
}

func stageAt(path string) string {
	return `"stage":{"type":"cdk:cloud-assembly","properties":{"directoryName":"` + path + `"}}`
}

func assetsAt(path string) string {
	return `"assets":{"type":"cdk:asset-manifest","properties":{"file":"` + path + `"}}`
}

func nestedAt(path string) files {
	return files{
		manifestName: manifestOf(stackAt("t.json"), assetsAt("a.json")),
		"t.json":     `{"Resources":{"N":{"Type":"AWS::CloudFormation::Stack","Properties":{"TemplateURL":{"Fn::Sub":"https://${Bucket}/k.json"}}}}}`,
		"a.json":     `{"files":{"id":{"source":{"path":"` + path + `"},"destinations":{"d":{"objectKey":"k.json"}}}}}`,
	}
}

func TestStagesAndNestedStacks(t *testing.T) {
	staged, err := Load("../../../testdata/cdk/stage")
	if err != nil {
		t.Fatal(err)
	}
	producer, consumer := staged.Stacks[0], staged.Stacks[1]
	got := []string{consumer.Name, consumer.Path, consumer.Account, consumer.Region, consumer.Manifest.Relative("asset.zip")}
	if diff := cmp.Diff([]string{"Prod-consumer", "Prod/consumer", "123456789012", "us-west-2", "../asset.zip"}, got); diff != "" {
		t.Error(diff)
	}
	if !slices.Equal(consumer.Needs, []*Stack{producer}) {
		t.Errorf("the consumer needs %v", consumer.Needs)
	}

	parent, err := Load("../../../testdata/cdk/nested-consumer")
	if err != nil {
		t.Fatal(err)
	}
	top := parent.Stacks[1].Template
	child := top.Nested["Level1NestedStackLevel1NestedStackResourceCCE46FD6"]
	if child == nil || child.Name != "consumerLevel18E5FB06F.nested.template.json" {
		t.Fatalf("the nested templates are %v", top.Nested)
	}
	for _, f := range []*File{top.File, child.File, parent.Stacks[1].Manifest} {
		if want := strings.TrimSpace(string(f.Original)); string(f.Bytes()) != want {
			t.Errorf("%s isn't written back as CDK wrote it", f.Name)
		}
	}
}

func TestABareFolder(t *testing.T) {
	a, err := Load(files{
		"a.template.json": "{}", "B.YML": "Resources: {N: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: ./child.yaml}}}",
		"child.yaml": plain, "x.nested.template.json": plain, "a.assets.json": `{"files":{}}`, "parameters.json": "\ufeff[]",
		"README.md": "text", "._a.template.json": "\x00\x05", "sub/c.json": plain,
	}.write(t))
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, s := range a.Stacks {
		names = append(names, s.Name)
	}
	if !slices.Equal(names, []string{"B", "a"}) || a.Stacks[0].Template.Nested["N"] == nil {
		t.Errorf("the stacks are %q, the first with %v", names, a.Stacks[0].Template.Nested)
	}
}

func TestBadFoldersAreRefusedByFileAndLine(t *testing.T) {
	manifest := func(artifacts ...string) files { return files{manifestName: manifestOf(artifacts...), "t.json": plain} }
	for name, test := range map[string]struct {
		files
		says string
	}{
		"a template above":         {manifest(stackAt("../outside.json")), `manifest.json:2: the path "../outside.json" leads outside`},
		"the same on Windows":      {manifest(stackAt(`..\\outside.json`)), "leads outside"},
		"an absolute template":     {manifest(stackAt("/t.json")), "leads outside"},
		"a drive":                  {manifest(stackAt(`C:\\t.json`)), "leads outside"},
		"a stage above":            {manifest(stageAt("..")), "leads outside"},
		"an asset manifest above":  {manifest(stackAt("t.json"), assetsAt("../outside.json")), "manifest.json:3: the path"},
		"a nested template above":  {nestedAt("../outside.json"), "a.json:1: the path"},
		"a link that leads out":    {files{manifestName: manifestOf(stackAt("t.json")), "t.json": "-> ../outside.json"}, "t.json: path escapes"},
		"a stage in itself":        {manifest(stageAt(".")), "included more than once"},
		"a stage linked to itself": {files{manifestName: manifestOf(stageAt("loop")), "loop": "-> ."}, "loop"},
		"a stack nested in itself": {nestedAt("t.json"), "nested within itself"},
		"a missing template":       {manifest(stackAt("gone.json")), "gone.json: no such file"},
		"no template":              {manifest(stackAt("")), "properties.templateFile is missing"},
		"a folder for a template":  {files{manifestName: manifestOf(stackAt("t")), "t/x": ""}, "not a regular file"},
		"some other manifest":      {files{manifestName: `{"icons":"web app"}`}, "not the manifest of a cloud assembly"},
		"a cut manifest":           {files{manifestName: manifestOf(stackAt("t.json"))[:40]}, "manifest.json:2:"},
		"a cut template":           {files{"t.json": "{\n\"Descr"}, "t.json:"},
		"an empty template":        {files{"a.json": plain, "t.template.yaml": ""}, "t.template.yaml:1: the file is empty"},
		"a deep template":          {files{"t.json": `{"Resources":` + strings.Repeat("[", 1e6)}, "t.json:1: nested more than"},
		"a huge template":          {files{"t.json": plain + strings.Repeat(" ", 17<<20)}, "larger than"},
		"resources in a list":      {files{"t.template.yaml": "\nResources: [a]"}, "t.template.yaml:2: Resources must be a map"},
		"nothing":                  {files{"notes.txt": ""}, "no manifest.json and no template"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := Load(test.write(t)); err == nil || !strings.Contains(err.Error(), test.says) {
				t.Errorf("the error is %v, want %q", err, test.says)
			}
		})
	}
}
