package assembly

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	queue = "Parameters: {Name: {Type: String}}\nResources: {Queue: {Type: AWS::SQS::Queue}}"
	topic = "Resources: {Topic: {Type: AWS::SNS::Topic}}"
)

func configOf(name string) string {
	return "[default.deploy.parameters]\nstack_name = '" + name + "'\nregion = 'eu-west-1'\nparameter_overrides = 'Name=b Undeclared=c'\n"
}

func TestProjectsAsPeopleKeepThem(t *testing.T) {
	layout := files{
		"shared/template.yaml": queue, "shared/packaged.yaml": queue + "\n# packaged", "shared/samconfig.toml": configOf("orders-shared"),
		"services/app/template.yml": topic, "services/app/requirements.txt": "boto3", "services/app/node_modules/x/template.yaml": topic,
		"build/" + OutputMark: "", "build/shared/packaged.yaml": queue,
	}
	twoInOne := files{"template.yaml": queue, "out.yaml": queue, "consumer.yaml": topic, "samconfig.toml": configOf("q"), ".aws-sam/build/template.yaml": queue}
	serverless := files{
		"shop/serverless.yml": "resources: {Resources: {T: {Type: AWS::SNS::Topic}}}", "shop/part.yml": topic,
		"shop/.serverless/cloudformation-template-create-stack.json": plain, "shop/.serverless/" + serverlessTemplate: plain,
		"shop/.serverless/" + ServerlessState: `{"service": {"service": "shop", "provider": {"stage": "prod", "region": "eu-west-2"}}}`,
	}
	for name, test := range map[string]struct {
		files
		paths string
		// want has each stack's file, path, name, region and parameters.
		want, passedOver []string
	}{
		"the parent folder": {layout, ".", []string{"services/app/template.yml services/app app", "shared/template.yaml shared orders-shared eu-west-1 map[Name:b]"}, []string{"shared/packaged.yaml"}},
		"several paths":     {layout, "shared/packaged.yaml services/app", []string{"shared/packaged.yaml shared orders-shared eu-west-1 map[Name:b]", "services/app/template.yml services/app app"}, nil},
		"a path twice":      {layout, "services/app services/app/template.yml", []string{"template.yml template template"}, nil},
		"one project":       {layout, "shared", []string{"template.yaml orders-shared orders-shared eu-west-1 map[Name:b]"}, []string{"shared/packaged.yaml"}},

		"a samconfig is for one template": {twoInOne, "template.yaml consumer.yaml", []string{"template.yaml q q eu-west-1 map[Name:b]", "consumer.yaml consumer consumer"}, nil},
		"packaged under any name":         {twoInOne, "out.yaml", []string{"out.yaml q q eu-west-1 map[Name:b]"}, nil},
		"built by SAM":                    {twoInOne, ".aws-sam/build", []string{"template.yaml q q eu-west-1 map[Name:b]"}, nil},
		"named by the samconfig": {
			files{"infra/main.yaml": queue, "samconfig.toml": configOf("q") + "template_file = 'infra/main.yaml'"}, ".", []string{"infra/main.yaml q q eu-west-1 map[Name:b]"}, nil,
		},

		"a Serverless package": {serverless, "shop/.serverless", []string{serverlessTemplate + " shop-prod shop-prod eu-west-2"}, nil},
		"its project":          {serverless, ".", []string{"shop/.serverless/" + serverlessTemplate + " shop shop-prod eu-west-2"}, []string{"shop/part.yml"}},

		"other names and places": {
			files{"a.txt": topic, "notes.txt": "Outputs: [", "b.cform": topic, "old/c.yaml": topic, "d.yaml": "resources: {T: {Type: AWS::SNS::Topic}}"}, ".",
			[]string{"a.txt a a"}, []string{"b.cform", "d.yaml", "old/c.yaml"},
		},
		"a nested stack's folder": {
			files{"template.yaml": "Resources: {N: {Type: AWS::Serverless::Application, Properties: {Location: part/template.yaml}}}", "part/template.yaml": topic}, ".",
			[]string{"template.yaml template template"}, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(test.write(t))
			a, err := Open(strings.Fields(test.paths), Options{})
			if err != nil {
				t.Fatal(err)
			}
			var got, passedOver []string
			for _, s := range a.Stacks {
				got = append(got, strings.TrimSpace(strings.TrimSuffix(fmt.Sprintln(s.Template.Name, s.Path, s.Name, s.Region, s.Parameters), "map[]\n")))
			}
			for _, reason := range a.PassedOver {
				location, _, _ := strings.Cut(reason, ":")
				passedOver = append(passedOver, filepath.ToSlash(location))
			}
			if diff := cmp.Diff(test.want, got) + cmp.Diff(test.passedOver, passedOver); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestACloudAssemblyIsNotMixedWithTemplates(t *testing.T) {
	t.Chdir(files{"a.yaml": topic, "cdk.out/manifest.json": manifestOf()}.write(t))
	if _, err := Open([]string{"a.yaml", "cdk.out"}, Options{}); err == nil || !strings.Contains(err.Error(), "cdk.out is a cloud assembly") {
		t.Errorf("the error is %v", err)
	}
}
