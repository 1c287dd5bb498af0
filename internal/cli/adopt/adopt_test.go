package adopt_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/adopt"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/bundle"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

const (
	writerFunction = "CustomCrossRegionExportWriterCustomResourceProviderHandlerD8786E8A"
	writerRole     = "CustomCrossRegionExportWriterCustomResourceProviderRoleC951B1E1"
	readerRole     = "CustomCrossRegionExportReaderCustomResourceProviderRole10531BBD"
)

// tree maps names to file contents.
type tree map[string]string

func readTree(t testing.TB, dir string) tree {
	t.Helper()
	found := tree{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		found[name] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func fixture(t testing.TB, name string) tree { return readTree(t, "../../../testdata/cdk/"+name) }

// replace edits every file, and fails the test if there is nothing to replace.
func (files tree) replace(t testing.TB, old, with string) tree {
	t.Helper()
	edited, hits := tree{}, 0
	for name, text := range files {
		edited[name], hits = strings.ReplaceAll(text, old, with), hits+strings.Count(text, old)
	}
	if hits == 0 {
		t.Fatalf("no file has %q", old)
	}
	return edited
}

func (files tree) write(t testing.TB, dir string) string {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func release(version string) adopt.Options {
	return adopt.Options{Zip: func(handler string) (bundle.Bundle, error) {
		return bundle.Bundle{Data: []byte(handler + version), Architecture: "arm64"}, nil
	}}
}

func run(dir string, options adopt.Options) (*adopt.Plan, error) {
	a, err := assembly.Load(dir)
	if err != nil {
		return nil, err
	}
	plan, err := adopt.Prepare(a, options)
	if err != nil {
		return nil, err
	}
	return plan, plan.Apply()
}

func (files tree) adopted(t *testing.T, options adopt.Options) tree {
	t.Helper()
	dir := files.write(t, t.TempDir())
	if _, err := run(dir, options); err != nil {
		t.Fatal(err)
	}
	return readTree(t, dir)
}

func (files tree) parse(t *testing.T, name string) *template.Node {
	t.Helper()
	root, err := template.ParseJSON([]byte(files[name]))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return root
}

// published returns what a publisher would upload, by object key.
func (files tree) published(t *testing.T) tree {
	objects := tree{}
	for name := range files {
		if !strings.HasSuffix(name, ".assets.json") {
			continue
		}
		for _, asset := range files.parse(t, name).Get("files").All() {
			for _, destination := range asset.Get("destinations").All() {
				objects[destination.Get("objectKey").Str()] = files[path.Join(path.Dir(name), asset.Get("source", "path").Str())]
			}
		}
	}
	return objects
}

func keyFor(content, extension string) string {
	return fmt.Sprintf("%x%s", sha256.Sum256([]byte(content)), extension)
}

// outline lists a document's keys, down to a depth.
func outline(n *template.Node, depth int) (keys []string) {
	for key, value := range n.All() {
		if keys = append(keys, key); depth > 1 {
			keys = append(keys, outline(value, depth-1)...)
		}
	}
	return keys
}

func TestEachStackDeploysOurCodeUnderNewKeys(t *testing.T) {
	for _, name := range []string{"exports-two", "exports-two-2.94", "stage", "nested-consumer"} {
		t.Run(name, func(t *testing.T) {
			before := fixture(t, name)
			after := before.adopted(t, release("1"))
			a, err := assembly.Load(after.write(t, t.TempDir()))
			if err != nil {
				t.Fatal(err)
			}
			objects := after.published(t)
			for i, handler := range []string{catalogue.ExportWriter, catalogue.ExportReader} {
				s := a.Stacks[i]
				text := after[s.Template.Name]
				if key := keyFor(text, ".json"); objects[key] != text || path.Base(s.Properties.Get("stackTemplateAssetObjectUrl").Str()) != key {
					t.Errorf("%s isn't published and deployed under the hash of its template", s.Name)
				}
				if key := keyFor(handler+"1", ".zip"); objects[key] != handler+"1" || !strings.Contains(text, `"S3Key": "`+key+`"`) {
					t.Errorf("%s doesn't run the published %s", s.Name, handler)
				}
				expectOnlyProvidersChanged(t, before.parse(t, s.Template.Name), s.Template.Root)
				assets := strings.Replace(s.Template.Name, ".template.", ".assets.", 1)
				if diff := cmp.Diff(outline(before.parse(t, assets), 4), outline(after.parse(t, assets), 4)); diff != "" {
					t.Errorf("ids or their order changed in %s:\n%s", assets, diff)
				}
			}
			if diff := cmp.Diff(after, after.adopted(t, release("1"))); diff != "" {
				t.Errorf("a second run changes something:\n%s", diff)
			}
		})
	}
}

func expectOnlyProvidersChanged(t *testing.T, before, after *template.Node) {
	t.Helper()
	if diff := cmp.Diff(outline(before, 3), outline(after, 3)); diff != "" {
		t.Errorf("logical ids or their order changed:\n%s", diff)
	}
	may := map[string][]string{"AWS::Lambda::Function": {"Code", "Runtime", "Handler", "Architectures", "Environment"}, "AWS::IAM::Role": {"Policies"}}
	for logicalID, resource := range after.Get("Resources").All() {
		for key, value := range resource.Get("Properties").All() {
			if !value.Equal(before.Get("Resources", logicalID, "Properties", key)) && !slices.Contains(may[resource.Get("Type").Str()], key) {
				t.Errorf("%s.%s changed", logicalID, key)
			}
		}
	}
}

func TestTheFunctionAndTheRoles(t *testing.T) {
	options := release("1")
	options.Warn = true
	after := fixture(t, "exports-two").adopted(t, options)
	producer, consumer := after.parse(t, "producer.template.json").Get("Resources"), after.parse(t, "consumer.template.json").Get("Resources")
	function := producer.Get(writerFunction, "Properties")
	got := string(template.NewList(function.Get("Runtime"), function.Get("Handler"), function.Get("Architectures"), function.Get("Environment")).JSON())
	if want := `["provided.al2023","bootstrap",["arm64"],{"Variables":{"ON_IN_USE":"Warn"}}]`; got != want {
		t.Errorf("the function has %s, want %s", got, want)
	}

	const policy = `{"PolicyName":"cfnhandlers","PolicyDocument":{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":` +
		`["ssm:GetParameters","ssm:ListTagsForResource","ssm:AddTagsToResource","ssm:RemoveTagsFromResource","ssm:DeleteParameters"%s],` +
		`"Resource":{"Fn::Sub":"arn:${AWS::Partition}:ssm:*:${AWS::AccountId}:parameter/cdk/exports/%s*"}},{"Effect":"Allow","Action":` +
		`["cloudformation:DescribeStacks","cloudformation:DescribeStackEvents","cloudformation:GetTemplate"],` +
		`"Resource":{"Fn::Sub":"arn:${AWS::Partition}:cloudformation:*:${AWS::AccountId}:stack/*"}}]}}`
	for want, role := range map[string]*template.Node{
		fmt.Sprintf(policy, `,"ssm:PutParameter"`, ""): producer.Get(writerRole), fmt.Sprintf(policy, "", "consumer/"): consumer.Get(readerRole),
	} {
		policies := role.Get("Properties", "Policies").List()
		if len(policies) != 2 || policies[0].Get("PolicyName").Str() != "Inline" || string(policies[1].JSON()) != want {
			t.Errorf("the policies are %s, want CDK's and %s", role.Get("Properties", "Policies").JSON(), want)
		}
	}
}

func TestAnUpgradeEqualsAFreshAdoption(t *testing.T) {
	stock, old := fixture(t, "stage"), release("1")
	old.Warn = true
	upgraded := stock.adopted(t, old).adopted(t, release("2"))
	for name, want := range stock.adopted(t, release("2")) {
		if diff := cmp.Diff(want, upgraded[name]); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestProvidersAreFoundByTypeAndToken(t *testing.T) {
	renamed := fixture(t, "exports-two").replace(t, writerFunction, "Fn").adopted(t, release("1"))
	if runtime := renamed.parse(t, "producer.template.json").Get("Resources", "Fn", "Properties", "Runtime").Str(); runtime != "provided.al2023" {
		t.Errorf("a renamed provider has the runtime %s", runtime)
	}

	others := fixture(t, "exports-two").replace(t, `"Custom::CrossRegionExport`, `"Custom::Other`)
	unasked := adopt.Options{Zip: func(string) (bundle.Bundle, error) { return bundle.Bundle{}, errors.New("no zip is needed") }}
	if diff := cmp.Diff(others, others.adopted(t, unasked)); diff != "" {
		t.Errorf("an app without providers changed:\n%s", diff)
	}
}

func TestAnErrorLeavesTheAssemblyAsItWas(t *testing.T) {
	stock := fixture(t, "exports-two")
	for says, broken := range map[string]tree{
		"consumer.template.json:122: the code of": stock.replace(t, `"objectKey": "72ae`, `"objectKey": "00ae`),
		"doesn't end in a hash":                   stock.replace(t, "2525b48f.zip", ".zip"),
		"no asset of consumer publishes":          stock.replace(t, `"path": "consumer.template.json"`, `"path": "other.json"`),
		"cfnh can't widen them":                   stock.replace(t, `"`+readerRole+`": {`, `"Other": {`),
		"also serves Own":                         stock.replace(t, `"Value": "constant"`, `"ServiceToken": {"Fn::GetAtt": "CustomCrossRegionExportReaderCustomResourceProviderHandler46647B68.Arn"}`),
		"must be a plain map":                     stock.replace(t, `"Timeout": 900`, `"Environment": {"Ref": "X"}`),
		"must be a plain list":                    stock.replace(t, `"Policies": [`, `"Policies": {"Ref": "X"}, "Other": [`),
		"no cloud assembly":                       fixture(t, "exports-one"),
	} {
		dir := broken.write(t, t.TempDir())
		if _, err := run(dir, release("1")); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("the error is %v, want %q", err, says)
		}
		if diff := cmp.Diff(broken, readTree(t, dir)); diff != "" {
			t.Errorf("after %q:\n%s", says, diff)
		}
	}
}

func TestADamagedZipIsStagedAgain(t *testing.T) {
	whole := fixture(t, "exports-two").adopted(t, release("1"))
	damaged := whole.replace(t, catalogue.ExportWriter+"1", catalogue.ExportWriter+"?")
	if diff := cmp.Diff(whole, damaged.adopted(t, release("1"))); diff != "" {
		t.Error(diff)
	}
}
