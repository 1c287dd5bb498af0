package check_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check"
)

type placed = map[string]stacks.Ref

const empty = "Resources:\n  Topic: {Type: AWS::SNS::Topic}\n"

// writer returns a template whose writer has these exports, and then more members of WriterProps.
func writer(exports string, more ...string) string {
	return empty + "  Writer:\n    Type: Custom::CrossRegionExportWriter\n    Properties:\n      ServiceToken: !ImportValue cfnhandlers-ExportWriter\n" +
		"      WriterProps: {" + strings.Join(append(more, "exports: {"+exports+"}"), ", ") + "}\n"
}

// stock is writer with CDK's own handler.
func stock(exports string) string {
	return strings.Replace(writer(exports), "!ImportValue cfnhandlers-ExportWriter", "!GetAtt Fn.Arn", 1) + resource("Fn", "AWS::Lambda::Function", "Runtime: nodejs24.x")
}

func reader(attributes string, more ...string) string {
	return empty + "  Reader:\n    Type: Custom::CrossRegionExportReader\n    Properties:\n      ServiceToken: !ImportValue cfnhandlers-ExportReader\n" +
		"      ReaderProps: {" + strings.Join(append(more, "attributes: {"+attributes+"}"), ", ") + "}\n"
}

func resource(logicalID, kind, properties string) string {
	return "  " + logicalID + ": {Type: " + kind + ", Properties: {" + properties + "}}\n"
}

func queue(properties string) string { return resource("Queue", "AWS::SQS::Queue", properties) }

func nested(file, parameters string) string {
	return resource("Child", "AWS::CloudFormation::Stack", "TemplateURL: "+file+", Parameters: {"+parameters+"}")
}

func nativeExport(name, value string) string {
	return "Outputs:\n  Out: {Value: " + value + ", Export: {Name: " + name + "}}\n"
}

func nativeImport(name string) string {
	return empty + "Outputs:\n  In: {Value: {Fn::ImportValue: " + name + "}}\n"
}

// story is a deployed folder and the files that change in it. An empty text removes a file.
type story struct {
	deployed, changes files
	options           check.Options
	outcome, says     string
}

func tell(t *testing.T, stories map[string]story) {
	for name, s := range stories {
		t.Run(name, func(t *testing.T) {
			next := maps.Clone(s.deployed)
			maps.Copy(next, s.changes)
			maps.DeleteFunc(next, func(_, text string) bool { return text == "" })
			r, err := check.Against(next.load(t), s.deployed.load(t), s.options)
			expect(t, r, err, s.outcome, s.says)
		})
	}
}

func TestWhetherAHeldValueChanges(t *testing.T) {
	arn, name := writer("/x: !GetAtt Queue.Arn"), "Parameters: {Name: {Type: String, Default: a}}\n"
	child := "Parameters: {Name: {Type: String}}\nResources:\n" + queue("QueueName: !Ref Name") + "Outputs: {Arn: {Value: !GetAtt Queue.Arn}}"
	table := func(properties string) string { return resource("Table", "AWS::DynamoDB::Table", properties) }
	open := "Parameters: {Env: {Type: String}}\nConditions: {Prod: !Equals [!Ref Env, prod]}\n"
	stories := map[string]story{}
	for title, test := range map[string]struct{ before, after, outcome string }{
		"a literal":                     {writer("/x: one"), writer("/x: two"), stuck},
		"another spelling":              {writer("/x: !Sub 'q:${Queue.Arn}'") + queue(""), writer("/x: !Join [':', [q, !GetAtt Queue.Arn]]") + queue(""), safe},
		"another suffix":                {writer("/x: !Sub '${Queue}/a'") + queue(""), writer("/x: !Sub '${Queue}/b'") + queue(""), stuck},
		"another resource":              {arn + queue(""), writer("/x: !Ref Topic") + queue(""), stuck},
		"a literal becomes a reference": {writer("/x: one"), arn + queue(""), unsure},
		"an update in place":            {arn + queue("DelaySeconds: 1"), arn + queue("DelaySeconds: 2"), safe},
		"a replacement":                 {arn + queue(""), arn + queue("FifoQueue: true"), stuck},
		"a replacement that spreads": {
			arn + queue("QueueName: !GetAtt Role.RoleId") + resource("Role", "AWS::IAM::Role", "Path: /a/"),
			arn + queue("QueueName: !GetAtt Role.RoleId") + resource("Role", "AWS::IAM::Role", "Path: /b/"), stuck},
		"a conditional replacement":       {writer("/x: !Ref Table") + table("KeySchema: [a]"), writer("/x: !Ref Table") + table("KeySchema: [b]"), unsure},
		"an attribute that may move":      {writer("/x: !GetAtt Table.StreamArn") + table("StreamSpecification: a"), writer("/x: !GetAtt Table.StreamArn") + table("StreamSpecification: b"), unsure},
		"only tags":                       {writer("/x: !GetAtt Table.StreamArn") + table(""), writer("/x: !GetAtt Table.StreamArn") + table("Tags: [a]"), safe},
		"an updated custom resource":      {writer("/x: !Ref Mine") + resource("Mine", "Custom::Mine", "A: 1"), writer("/x: !Ref Mine") + resource("Mine", "Custom::Mine", "A: 2"), unsure},
		"an untouched custom resource":    {writer("/x: !Ref Mine") + resource("Mine", "Custom::Mine", "A: !Base64 a"), writer("/x: !Ref Mine, /y: b") + resource("Mine", "Custom::Mine", "A: !Base64 a"), safe},
		"a new default may not be used":   {name + writer("/x: !Ref Name"), strings.Replace(name, "Default: a", "Default: b", 1) + writer("/x: !Ref Name"), unsure},
		"a mapping":                       {"Mappings: {M: {a: {b: one}}}\n" + writer("/x: !FindInMap [M, a, b]"), "Mappings: {M: {a: {b: two}}}\n" + writer("/x: !FindInMap [M, a, b]"), stuck},
		"an open condition stays":         {open + writer("/x: !If [Prod, a, b]"), open + writer("/x: !If [Prod, a, b], /y: c"), safe},
		"an open condition is redefined":  {open + writer("/x: !If [Prod, a, b]"), strings.Replace(open, "prod]", "live]", 1) + writer("/x: !If [Prod, a, b]"), unsure},
		"through a nested stack":          {writer("/x: !GetAtt Child.Outputs.Arn") + nested("child.nested.yaml", "Name: a"), writer("/x: !GetAtt Child.Outputs.Arn") + nested("child.nested.yaml", "Name: b"), stuck},
		"through an unchanged nested one": {writer("/x: !GetAtt Child.Outputs.Arn") + nested("child.nested.yaml", "Name: !Ref Topic"), writer("/x: !GetAtt Child.Outputs.Arn, /y: b") + nested("child.nested.yaml", "Name: !Ref Topic"), safe},
		"a circular reference":            {arn + queue("QueueName: !Ref Queue"), arn + queue("QueueName: !Ref Queue, DelaySeconds: 1"), safe},
		"under a renamed writer":          {writer("/x: one"), strings.Replace(writer("/x: one"), "  Writer:", "  Renamed:", 1), safe},
		"changed under a renamed writer":  {writer("/x: one"), strings.Replace(writer("/x: two"), "  Writer:", "  Renamed:", 1), stuck},
	} {
		stories[title] = story{
			deployed: files{"producer.yaml": test.before, "consumer.yaml": reader("X: /x"), "child.nested.yaml": child},
			changes:  files{"producer.yaml": test.after}, outcome: test.outcome,
		}
	}
	stories["a parameter that is passed"] = story{
		deployed: files{"producer.yaml": name + writer("/x: !Ref Name"), "consumer.yaml": reader("X: /x")},
		options:  check.Options{Parameters: map[string]string{"Name": "b"}}, outcome: stuck,
	}
	tell(t, stories)
}

func TestHolds(t *testing.T) {
	const warn, held = "onInUse: Warn", "/x: !GetAtt Queue.Arn"
	app := files{"producer.yaml": writer(held) + queue(""), "consumer.yaml": reader("X: /x")}
	retained := files{"producer.yaml": writer(held) + "  Queue: {Type: AWS::SQS::Queue, DeletionPolicy: Retain}\n", "consumer.yaml": reader("X: /x")}
	tell(t, map[string]story{
		"nobody holds it": {deployed: files{"producer.yaml": writer("/x: one")}, changes: files{"producer.yaml": writer("")}, outcome: safe},
		"the consumer lets go": {deployed: app, changes: files{"producer.yaml": writer(""), "consumer.yaml": empty},
			options: check.Options{Region: "eu-west-1", Stacks: placed{"consumer": {Name: "shop"}}}, outcome: reorder, says: "aws cloudformation deploy --stack-name shop --template-file "},
		"the consumer goes on importing": {deployed: app, changes: files{"producer.yaml": writer("")}, outcome: stuck, says: "remove the import from consumer"},
		"the consumer leaves the app":    {deployed: app, changes: files{"producer.yaml": writer(""), "consumer.yaml": ""}, outcome: stuck, says: "still deployed"},
		"a namesake in another region": {deployed: files{"producer.yaml": writer("/x: one", "region: us-east-1"), "consumer.yaml": reader("X: /x", "region: eu-west-1")},
			changes: files{"producer.yaml": writer("", "region: us-east-1")}, outcome: safe},
		"the writer moves to another region": {deployed: files{"producer.yaml": writer("/x: one", "region: us-east-1"), "consumer.yaml": reader("X: /x", "region: us-east-1")},
			changes: files{"producer.yaml": writer("/x: one", "region: eu-west-1")}, outcome: stuck},
		"a name without its slash":      {deployed: files{"producer.yaml": writer("x: one"), "consumer.yaml": reader("X: /x")}, changes: files{"producer.yaml": writer("")}, outcome: stuck},
		"Warn retires it":               {deployed: app, changes: files{"producer.yaml": writer("", warn) + queue("")}, outcome: warned, says: "marked retired"},
		"Warn can't keep the queue":     {deployed: app, changes: files{"producer.yaml": writer("", warn)}, outcome: stuck, says: "would be deleted while in use"},
		"Warn with a retained queue":    {deployed: retained, changes: files{"producer.yaml": writer("", warn)}, outcome: warned},
		"Warn writes a new value":       {deployed: app, changes: files{"producer.yaml": writer("/x: !Ref Topic", warn) + queue("")}, outcome: warned, says: "keep the old value"},
		"a clean-up retires it":         {deployed: app, changes: files{"producer.yaml": empty + queue("")}, outcome: warned},
		"CDK's writer is renamed":       {deployed: files{"producer.yaml": stock("/x: one"), "consumer.yaml": reader("X: /x")}, changes: files{"producer.yaml": strings.Replace(stock("/x: one"), "  Writer:", "  Renamed:", 1)}, outcome: stuck, says: "CDK's own writer"},
		"CDK's writer and a free value": {deployed: files{"producer.yaml": stock("/x: one")}, changes: files{"producer.yaml": stock("/x: two")}, outcome: stuck, says: "leave the old value"},
		"ours and a free value":         {deployed: files{"producer.yaml": stock("/x: one")}, changes: files{"producer.yaml": writer("/x: two")}, outcome: safe},
		"a secret stays out of the commands": {deployed: app, changes: files{"producer.yaml": "Parameters: {Key: {NoEcho: true}}\n" + writer(""), "consumer.yaml": empty},
			options: check.Options{Parameters: map[string]string{"Key": "hunter2"}}, outcome: reorder, says: "'Key=(its value)'"},
		"new imports of each other": {deployed: files{"a.yaml": empty, "b.yaml": empty}, changes: files{
			"a.yaml": nativeImport("b") + "  Out: {Value: v, Export: {Name: a}}", "b.yaml": nativeImport("a") + "  Out: {Value: v, Export: {Name: b}}"}, outcome: stuck},
		"a nested consumer":             {deployed: files{"producer.yaml": writer("/x: one"), "consumer.yaml": empty + nested("part.yaml", ""), "part.yaml": reader("X: /x")}, changes: files{"producer.yaml": writer(""), "part.yaml": empty}, outcome: reorder, says: "--stack-name consumer"},
		"a new import of what goes":     {deployed: files{"producer.yaml": writer("/x: one")}, changes: files{"producer.yaml": writer(""), "consumer.yaml": reader("X: /x")}, outcome: stuck, says: "no stack would export"},
		"a name moves to another stack": {deployed: files{"a.yaml": writer(""), "b.yaml": writer("/x: one")}, changes: files{"a.yaml": writer("/x: one"), "b.yaml": writer("")}, outcome: reorder, says: "belong to b"},
		"a name is taken":               {deployed: files{"b.yaml": writer("/x: one")}, changes: files{"a.yaml": writer("/x: one")}, outcome: stuck},
		"two stacks add one name":       {deployed: files{"a.yaml": empty}, changes: files{"a.yaml": writer("/x: one"), "b.yaml": writer("/x: one")}, outcome: stuck},
		"an empty value":                {deployed: app, changes: files{"other.yaml": writer("/y: ''")}, outcome: stuck, says: `other.yaml:4: Writer: the value of "/y" is empty`},
		"a reserved name":               {deployed: app, changes: files{"other.yaml": writer("/aws/y: a")}, outcome: stuck, says: "reserved"},
	})
}

func TestNativeExports(t *testing.T) {
	app := files{"producer.yaml": empty + nativeExport("!Sub '${AWS::StackName}-x'", "one"), "consumer.yaml": nativeImport("producer-x")}
	tell(t, map[string]story{
		"removed with its import": {deployed: app, changes: files{"producer.yaml": empty, "consumer.yaml": empty}, outcome: reorder, says: "native exports imported by consumer"},
		"changed":                 {deployed: app, changes: files{"producer.yaml": empty + nativeExport("producer-x", "two")}, outcome: stuck, says: "CloudFormation would refuse"},
		"respelt":                 {deployed: app, changes: files{"producer.yaml": empty + nativeExport("producer-x", "one")}, outcome: safe},
		"imported in another region": {deployed: app, changes: files{"producer.yaml": empty}, outcome: safe,
			options: check.Options{Stacks: placed{"producer": {Region: "us-east-1"}, "consumer": {Region: "eu-west-1"}}}},
		"imported only under a false condition": {
			deployed: files{"producer.yaml": app["producer.yaml"], "consumer.yaml": "Conditions: {Never: !Equals [a, b]}\n" + empty + "Outputs: {In: {Value: !If [Never, !ImportValue producer-x, none]}}"},
			changes:  files{"producer.yaml": empty}, outcome: safe},
	})
}

func TestWhatCantBeReadIsNeverSafe(t *testing.T) {
	const open = "Parameters: {Env: {Type: String}}\nConditions: {Prod: !Equals [!Ref Env, prod]}\n"
	producer, gone := writer("/prod/x: one"), files{"producer.yaml": writer("")}
	computed := files{"producer.yaml": producer, "consumer.yaml": open + reader("X: !Sub '/${Env}/x'")}
	remote := empty + nested("'https://example.com/part.yaml'", "")
	tell(t, map[string]story{
		"a computed import":          {deployed: computed, changes: gone, outcome: unsure, says: "consumer [perhaps"},
		"the same, with its value":   {deployed: computed, changes: gone, options: check.Options{Parameters: map[string]string{"Env": "prod"}}, outcome: stuck},
		"the same, with another":     {deployed: computed, changes: gone, options: check.Options{Parameters: map[string]string{"Env": "dev"}}, outcome: safe},
		"a computed export":          {deployed: files{"producer.yaml": open + empty + nativeExport("!Ref Env", "a")}, changes: files{"producer.yaml": empty}, outcome: unsure},
		"a remote nested consumer":   {deployed: files{"producer.yaml": producer, "consumer.yaml": remote}, changes: gone, outcome: unsure},
		"a remote nested producer":   {deployed: files{"producer.yaml": remote}, changes: files{"producer.yaml": empty}, outcome: unsure, says: "producer.yaml:3: the template of the nested stack Child"},
		"a macro":                    {deployed: files{"producer.yaml": empty + "  Fn::ForEach::X: [a]\n"}, changes: files{"producer.yaml": empty}, outcome: unsure},
		"exports under an open If":   {deployed: files{"producer.yaml": open + writer("Fn::If: [Prod, {/x: a}, {/y: b}]")}, changes: gone, outcome: unsure},
		"a writer gains a condition": {deployed: files{"producer.yaml": producer}, changes: files{"producer.yaml": open + producer + "    Condition: Prod\n"}, outcome: unsure},
		"but untouched, it is":       {deployed: files{"producer.yaml": remote, "other.yaml": empty}, changes: files{"other.yaml": writer("/y: b")}, outcome: safe, says: "taken as unchanged"},
		"a plain removal beside one": {deployed: files{"producer.yaml": remote + nativeExport("n", "a"), "consumer.yaml": nativeImport("n")}, changes: files{"producer.yaml": remote}, outcome: stuck},
	})
}

func TestTwoOutputsWithOneExportName(t *testing.T) {
	const open = "Parameters: {Env: {Type: String}}\nConditions: {Prod: !Equals [!Ref Env, prod]}\n"
	one := empty + nativeExport("topic", "!Ref Topic")
	another := func(more string) string { return "  Other: {Value: b, Export: {Name: topic}" + more + "}\n" }
	tell(t, map[string]story{
		"both are new":        {deployed: files{"a.yaml": empty}, changes: files{"a.yaml": one + another("")}, outcome: stuck, says: "gives two outputs one export name"},
		"one is deployed":     {deployed: files{"a.yaml": one}, changes: files{"a.yaml": one + another("")}, outcome: stuck, says: "gives two outputs one export name"},
		"one may never exist": {deployed: files{"a.yaml": one}, changes: files{"a.yaml": open + one + another(", Condition: Prod")}, outcome: unsure, says: "[unreadable-part]"},
	})
}

func TestUnchangedSourceIsNoChangeWhereverItNamesAFile(t *testing.T) {
	stories := map[string]story{}
	for kind, properties := range map[string]string{
		"AWS::Glue::Job":              "Command: {Name: glueetl, ScriptLocation: %s}",
		"AWS::AppSync::Resolver":      "CodeS3Location: %s",
		"AWS::Serverless::Api":        "StageName: a, DefinitionUri: %s",
		"AWS::Serverless::GraphQLApi": "Resolvers: {Query: {get: {CodeUri: %s}}}",
	} {
		at := func(place string) files {
			return files{"a.yaml": empty + resource("It", kind, fmt.Sprintf(properties, place))}
		}
		stories[kind] = story{deployed: at("s3://code/0a1b"), changes: at("src/it"), outcome: safe, says: "No problem found in what could be seen (0 of 1"}
	}
	tell(t, stories)
}
