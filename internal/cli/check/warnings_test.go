package check_test

import (
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/cli/check"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
)

const fromSSM = "Parameters: {Arn: {Type: 'AWS::SSM::Parameter::Value<String>', Default: /certificate/current}}\n"

func TestWhatCantBeSeenIsSaidWhereItMatters(t *testing.T) {
	for name, test := range map[string]struct {
		producer, says string
		parameters     map[string]string
	}{
		"an SSM-typed parameter": {producer: fromSSM + writer("/x: !Ref Arn"), says: "/x: the SSM-typed parameter /certificate/current"},
		"a dynamic reference":    {producer: writer("/x: !Ref Queue") + queue("QueueName: '{{resolve:ssm:/name}}'"), says: "/x: {{resolve:ssm:/name}}"},
		"a macro":                {producer: "Transform: Mine\n" + writer("/x: one"), says: "/x: the macro Mine"},
		"local files":            {producer: writer("/x: !Ref Libs") + resource("Libs", "AWS::Serverless::LayerVersion", "ContentUri: libs/"), says: "/x: the files in libs/"},
		"a parameter with no default": {
			producer: "Parameters: {Name: {Type: String}}\n" + writer("/x: !Ref Name"), parameters: map[string]string{"Name": "a"}, says: "/x: the parameter Name",
		},
	} {
		edited := files{"producer.yaml": test.producer + "Description: new\n"}
		options := check.Options{Parameters: test.parameters}
		tell(t, map[string]story{
			name + ", held":   {deployed: files{"producer.yaml": test.producer, "consumer.yaml": reader("X: /x")}, changes: edited, options: options, outcome: warned, says: test.says},
			name + ", unheld": {deployed: files{"producer.yaml": test.producer}, changes: edited, options: options, outcome: safe},
		})
	}
	const include = "Fn::Transform: {Name: AWS::Include, Parameters: {Location: 's3://snippets/part.yaml'}}"
	output := writer("/x: !GetAtt Child.Outputs.Arn")
	untouched := func(producer, outcome, says string) story {
		child := "Transform: Mine\n" + empty + "Outputs: {Arn: {Value: !Ref Topic}}"
		return story{deployed: files{"producer.yaml": producer, "part.nested.yaml": child, "consumer.yaml": reader("X: /x")}, outcome: outcome, says: says}
	}
	// A deploy runs macros and fetches nested templates even if the stack's own text is the same.
	tell(t, map[string]story{
		"an untouched macro":          untouched("Transform: Mine\n"+writer("/x: one"), warned, "/x: the macro Mine"),
		"included properties":         untouched(writer("/x: !Ref Queue")+queue(include), warned, "/x: the macro AWS::Include"),
		"included resources":          untouched(writer("/x: !Ref Queue")+"  "+include, warned, "/x: the macro AWS::Include"),
		"included mappings":           untouched("Mappings: {"+include+"}\n"+writer("/x: !FindInMap [M, a, b]"), warned, "/x: the macro AWS::Include"),
		"a macro in a nested stack":   untouched(output+nested("part.nested.yaml", ""), warned, "/x: the macro Mine"),
		"a nested template elsewhere": untouched(output+nested("../lib/part.yaml", ""), warned, "/x: the template of the nested stack Child"),
		"one that is named by a hash": untouched(output+nested("'https://bucket/"+strings.Repeat("a", 64)+".json'", ""), safe, ""),
		"an untouched dynamic lookup": untouched(writer("/x: '{{resolve:ssm:/name}}'"), safe, ""),
		"one of AWS's other macros":   untouched("Transform: AWS::LanguageExtensions\n"+writer("/x: one"), safe, ""),
	})
	pinned := writer("/x: '{{resolve:ssm:/name:3}}'")
	tell(t, map[string]story{
		"a reference with a version": {deployed: files{"producer.yaml": pinned, "consumer.yaml": reader("X: /x")}, changes: files{"producer.yaml": pinned + "Description: new"}, outcome: safe},
		"a native export": {
			deployed: files{"producer.yaml": fromSSM + empty + nativeExport("n", "!Ref Arn"), "consumer.yaml": nativeImport("n")}, outcome: warned, says: "[unseen-input]",
		},
	})
}

func TestWhatDecidesThatAnExportExistsCountsToo(t *testing.T) {
	const (
		switched    = fromSSM + "Conditions: {On: !Equals [!Ref Arn, a]}\n"
		conditional = "Outputs: {Out: {Condition: On, Value: a, Export: {Name: shared}}}"
		unseen      = "the SSM-typed parameter /certificate/current"
	)
	app := func(producer, consumer string) files {
		return files{"producer.yaml": producer, "part.nested.yaml": empty + nativeExport("nested", "a"), "consumer.yaml": consumer}
	}
	underCondition := func(text, kind string) string {
		return switched + strings.Replace(text, "Type: "+kind, "Condition: On\n    Type: "+kind, 1)
	}
	child := empty + "  Child:\n    Type: AWS::CloudFormation::Stack\n    Properties: {TemplateURL: part.nested.yaml}\n"
	namedAfterQueue := func(name string) string {
		return empty + queue("QueueName: "+name) + nativeExport("!GetAtt Queue.QueueName", "a")
	}
	namedByDefault := func(name string) string {
		return "Parameters: {Name: {Type: String, Default: " + name + "}}\n" + empty + nativeExport("!Ref Name", "a")
	}
	tell(t, map[string]story{
		"an output's condition":      {deployed: app(switched+empty+conditional, nativeImport("shared")), outcome: warned, says: unseen},
		"one that nobody depends on": {deployed: app(switched+empty+conditional, empty), outcome: safe},
		"a writer's condition":       {deployed: app(underCondition(writer("/x: a"), "Custom::"), reader("X: /x")), outcome: warned, says: unseen},
		"a nested stack's condition": {deployed: app(underCondition(child, "AWS::CloudFormation"), nativeImport("nested")), outcome: warned, says: unseen},
		"a name from SSM":            {deployed: app(fromSSM+empty+nativeExport("!Ref Arn", "a"), empty), outcome: warned, says: "may be in use"},
		"a computed name that stays": {deployed: app(namedAfterQueue("a"), empty), outcome: safe},
		"a name from a resource that is replaced": {
			deployed: app(namedAfterQueue("a"), empty), changes: files{"producer.yaml": namedAfterQueue("b")}, outcome: unsure, says: "may rename",
		},
		"a name whose default changes": {
			deployed: app(namedByDefault("a"), nativeImport("a")), changes: files{"producer.yaml": namedByDefault("b")}, outcome: unsure, says: "may remove",
		},
	})
}

func TestWeakReferences(t *testing.T) {
	output := func(value string) string { return empty + "Outputs: {Out: {Value: " + value + "}}\n" }
	consumer := empty + queue("KmsMasterKeyId: {Fn::GetStackOutput: {StackName: producer, OutputName: Out}}")
	app := files{"producer.yaml": output("one"), "consumer.yaml": consumer}
	redeployed := files{"producer.yaml": output("two"), "consumer.yaml": consumer + resource("Another", "AWS::SNS::Topic", "")}
	described := files{"producer.yaml": output("two"), "consumer.yaml": consumer + "Description: new\n"}
	tell(t, map[string]story{
		"changes under an idle consumer":    {deployed: app, changes: files{"producer.yaml": output("two")}, outcome: warned, says: "isn't redeployed"},
		"a description updates nothing":     {deployed: app, changes: described, outcome: warned, says: "[weak-reference]"},
		"changes, and both are deployed":    {deployed: app, changes: redeployed, outcome: safe},
		"changes, and only the producer is": {deployed: app, changes: redeployed, options: check.Options{Only: []string{"producer"}}, outcome: warned, says: "[weak-reference]"},
		"vanishes under an idle consumer":   {deployed: app, changes: files{"producer.yaml": empty}, outcome: warned, says: "its next update fails"},
		"vanishes with its reference":       {deployed: app, changes: files{"producer.yaml": empty, "consumer.yaml": empty}, outcome: warned},
		"stays":                             {deployed: app, changes: files{"producer.yaml": output("one") + "Description: new\n"}, outcome: safe},
	})
}

func TestAnImportThatIsWrittenAnotherWay(t *testing.T) {
	const strong, weak = "!ImportValue n", "{Fn::GetStackOutput: {StackName: producer, OutputName: Out}}"
	respelt := func(property, outcome, says string) story {
		return story{
			deployed: files{"producer.yaml": empty + nativeExport("n", "!Ref Topic"), "consumer.yaml": empty + queue(property+": "+strong)},
			changes:  files{"consumer.yaml": empty + queue(property+": "+weak)}, outcome: outcome, says: says,
		}
	}
	tell(t, map[string]story{
		"in a replacing property": respelt("QueueName", warned, "Queue.QueueName (AWS::SQS::Queue)"),
		"in another":              respelt("KmsMasterKeyId", safe, ""),
	})
}

func TestLosingAdoption(t *testing.T) {
	theirs := stock("/x: one")
	ours := strings.Replace(theirs, "nodejs24.x", "provided.al2023", 1)
	tell(t, map[string]story{
		"going back": {deployed: files{"a.yaml": ours}, changes: files{"a.yaml": theirs}, outcome: warned, says: "[adoption-lost]\n    Writer\n"},
		"adopting":   {deployed: files{"a.yaml": theirs}, changes: files{"a.yaml": ours}, outcome: safe},
	})
}

func TestANativeVersionMissesAChangedParameter(t *testing.T) {
	app := func(version string) files {
		return files{"app.yaml": "Parameters: {Level: {Type: String, Default: a}, Team: {Type: String, Default: a}}\n" + empty +
			resource("Fn", "AWS::Lambda::Function", "Environment: {Variables: {LEVEL: !Ref Level}}, Tags: [!Ref Team]") +
			resource(version, "AWS::Lambda::Version", "FunctionName: !Ref Fn")}
	}
	ofSAM := files{"app.yaml": "Parameters: {Level: {Type: String, Default: a}}\n" + empty +
		resource("Fn", "AWS::Serverless::Function", "CodeUri: s3://code/a.zip, AutoPublishAlias: live, Environment: {Variables: {LEVEL: !Ref Level}}")}
	passing := func(name string) check.Options { return check.Options{Parameters: map[string]string{name: "b"}} }
	tell(t, map[string]story{
		"that the version captures": {deployed: app("V1"), options: passing("Level"), outcome: warned, says: "[native-version]\n    Level\n"},
		"under AutoPublishAlias":    {deployed: ofSAM, options: passing("Level"), outcome: warned, says: "[native-version]"},
		"that only tags read":       {deployed: app("V1"), options: passing("Team"), outcome: safe},
		"with a new version":        {deployed: app("V1"), changes: app("V2"), options: passing("Level"), outcome: safe},
	})
}

func TestATriggerThatCantSeeItsFunction(t *testing.T) {
	app := func(function, version string) files {
		return files{"app.yaml": "Parameters: {Commit: {Type: String}}\n" + empty + resource("Fn", "AWS::Serverless::Function", function) +
			resource("Version", "Custom::LambdaVersion", "FunctionName: !Ref Fn, "+version)}
	}
	const dynamic = "CodeUri: s3://code/a.zip, Environment: {Variables: {A: '{{resolve:ssm:/a}}'}}"
	withMacro := files{"app.yaml": "Transform: [AWS::Serverless-2016-10-31, cfnhandlers-Versions]\n" + app("CodeUri: s3://code/a.zip", "")["app.yaml"]}
	tell(t, map[string]story{
		"there is none":       {deployed: app("CodeUri: src/", ""), outcome: warned, says: "Version has no Trigger"},
		"local code":          {deployed: app("CodeUri: src/", "Trigger: !Ref Topic"), outcome: warned, says: "the code in src/"},
		"a dynamic reference": {deployed: app(dynamic, "Trigger: !Ref Topic"), outcome: warned, says: "dynamic reference"},
		"a commit id":         {deployed: app("CodeUri: src/", "Trigger: !Ref Commit"), outcome: safe},
		"the macro writes it": {deployed: withMacro, outcome: safe},
	})
}

func TestTheLastLineCountsWarnings(t *testing.T) {
	warning := func(title string) report.Finding { return report.Finding{Severity: report.Warning, Title: title} }
	for want, findings := range map[string][]report.Finding{
		"Safe to deploy (0 of 0 stacks would change).":                             {{Severity: report.Note}},
		"No problem found, but 2 warnings (0 of 0 stacks would change).":           {warning("a"), warning("b")},
		"Not safe in the ordinary order (0 of 0 stacks would change, 1 warning).":  {warning("a"), {Severity: report.Problem}},
		"Nothing else found (0 of 0 stacks would change, 1 finding ignored).":      {{Severity: report.Problem, Ignored: true}},
		"Can't tell whether this is safe (0 of 0 stacks would change, 1 warning).": {warning("a"), {Severity: report.Unsure}},
	} {
		var r report.Report
		for _, finding := range findings {
			r.Add(finding)
		}
		if text := "\n" + r.Text(false); !strings.HasSuffix(text, "\n"+want+"\n") {
			t.Errorf("%q doesn't end:\n%s", want, text)
		}
	}
}
