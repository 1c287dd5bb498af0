package check_test

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/cli/check"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

func TestTwoResourcesWithOneName(t *testing.T) {
	const open = "Parameters: {Env: {Type: String}}\nConditions: {Prod: !Equals [!Ref Env, prod]}\n"
	alias := func(logicalID, function string) string {
		return empty + resource("Fn", "AWS::Lambda::Function", function) + resource(logicalID, "AWS::Lambda::Alias", "Name: live, FunctionName: !Ref Fn")
	}
	role := func(logicalID, path string) string {
		return resource(logicalID, "AWS::IAM::Role", "RoleName: app, Path: "+path)
	}
	inRegion := check.Options{Region: testbed.East}
	tell(t, map[string]story{
		"an alias gets a new id":     {files{"a.yaml": alias("Live", "")}, files{"a.yaml": alias("Serving", "")}, inRegion, stuck, "Serving (AWS::Lambda::Alias) has the FunctionName and Name of Live in a"},
		"and so does its function":   {files{"a.yaml": alias("Live", "")}, files{"a.yaml": alias("Serving", "FunctionName: new")}, inRegion, safe, ""},
		"a named one is replaced":    {files{"a.yaml": empty + role("R", "/a/")}, files{"a.yaml": empty + role("R", "/b/")}, inRegion, stuck, "is replaced, and keeps its RoleName"},
		"both are new":               {files{"a.yaml": empty}, files{"a.yaml": empty + role("R", "/") + role("S", "/")}, inRegion, stuck, "[name-clash]"},
		"one may never exist":        {files{"a.yaml": empty + role("R", "/")}, files{"a.yaml": open + empty + strings.Replace(role("S", "/"), "{", "{Condition: Prod, ", 1)}, inRegion, safe, ""},
		"both are deployed already":  {files{"dev.yaml": empty + role("R", "/"), "prod.yaml": empty + role("R", "/")}, nil, inRegion, safe, ""},
		"in regions that don't show": {files{"dev.yaml": empty + role("R", "/")}, files{"prod.yaml": empty + role("R", "/")}, check.Options{}, unsure, "[name-clash]"},
		"another stack gives it up":  {files{"a.yaml": empty, "b.yaml": empty + role("R", "/")}, files{"a.yaml": empty + role("R", "/"), "b.yaml": empty}, inRegion, reorder, "order:\n  aws cloudformation deploy --stack-name b"},
		"another stack retains it": {
			files{"a.yaml": empty, "b.yaml": empty + strings.Replace(role("R", "/"), "{", "{DeletionPolicy: Retain, ", 1)},
			files{"a.yaml": empty + role("R", "/"), "b.yaml": empty}, inRegion, stuck, "create-stack-refactor",
		},
		"in a nested stack": {files{"a.yaml": empty + nested("part.yaml", ""), "part.yaml": alias("Live", "")}, files{"part.yaml": alias("Serving", "")}, inRegion, stuck, "[name-clash]\n  In its nested stack Child\n"},
	})
}

func TestAMoveIsNeverGivenAnOrderThatDropsItsData(t *testing.T) {
	table := func(logicalID string) string {
		return resource(logicalID, "AWS::DynamoDB::Table", "KeySchema: [id], SSESpecification: {KMSMasterKeyId: !Ref Topic}")
	}
	plain := files{"a.yaml": empty + table("Table") + nativeExport("table", "!Ref Table"), "b.yaml": nativeImport("table")}
	cdk := maps.Clone(plain)
	maps.Copy(cdk, files{"manifest.json": manifest(map[string]string{"b": `"a"`}), "c.yaml": empty})
	toConsumer := files{"a.yaml": empty, "b.yaml": empty + table("Table")}
	tell(t, map[string]story{
		"in a CDK app":       {deployed: cdk, changes: toConsumer, outcome: stuck, says: `Fix: Move it with "cdk refactor --unstable=refactor"`},
		"in plain templates": {deployed: plain, changes: toConsumer, outcome: stuck, says: "Table (AWS::DynamoDB::Table) becomes Table in b\n"},
		"a new id":           {deployed: files{"a.yaml": empty + table("Old")}, changes: files{"a.yaml": empty + table("New")}, outcome: warned, says: "Keep the logical id Old"},
		"another table":      {deployed: plain, changes: files{"a.yaml": empty, "b.yaml": empty + resource("Table", "AWS::DynamoDB::Table", "KeySchema: [pk]")}, outcome: reorder},
		"what holds no data": {deployed: files{"a.yaml": empty}, changes: files{"a.yaml": strings.Replace(empty, "Topic:", "New:", 1)}, outcome: safe},
	})
}

func TestRemovingAnEdgeFunction(t *testing.T) {
	function := resource("Fn", "AWS::Lambda::Function", "FunctionName: edge, Code: {ZipFile: a}") + resource("V", "AWS::Lambda::Version", "FunctionName: !Ref Fn")
	site := func(version string) string {
		return resource("Cdn", "AWS::CloudFront::Distribution", "DistributionConfig: {DefaultCacheBehavior: {LambdaFunctionAssociations: ["+version+"]}}")
	}
	running := empty + function + site("{LambdaFunctionARN: !Ref V}")
	cdk := files{
		"manifest.json": manifest(nil), "c.yaml": empty,
		"a.yaml": empty + function + resource("Arn", "AWS::SSM::Parameter", "Name: /edge, Value: !Ref V"),
		"b.yaml": empty + resource("Reader", "Custom::CrossRegionStringParameterReader", "ParameterName: /edge") + site("{LambdaFunctionARN: !GetAtt Reader.FunctionArn}"),
	}
	withoutItsStack := strings.NewReplacer(`"a":`, `"other":`, "app/a", "app/other").Replace(manifest(nil))
	tell(t, map[string]story{
		"from another stack": {deployed: cdk, changes: files{"a.yaml": empty, "b.yaml": empty + site("")}, outcome: warned, says: "Fn, which Cdn in b (us-east-1) runs"},
		"with its stack":     {deployed: cdk, changes: files{"manifest.json": withoutItsStack, "a.yaml": empty, "b.yaml": empty + site("")}, outcome: warned, says: "Delete that stack once the replicas are gone"},
		"that stays":         {deployed: cdk, changes: files{"b.yaml": empty + site("")}, outcome: safe},
	})

	// The simulator is the judge of the prediction, and of the order that it gives.
	for _, inOrder := range []bool{false, true} {
		testbed.Run(t, awssim.Options{}, func(b *testbed.Bed) {
			b.Driver.ReplicaTime = time.Hour
			deploy(b, "app", testbed.East, running)
			outcome, says := warned, "[edge-replicas]"
			if inOrder {
				deploy(b, "app", testbed.East, empty+function+site(""))
				time.Sleep(2 * time.Hour)
				outcome, says = safe, ""
			}
			r, err := live(b, files{"app.yaml": empty + site("")}.load(t), check.Options{})
			expect(t, r, err, outcome, says)
			failures := b.Stack("app", testbed.East).TryTemplate([]byte(empty + site(""))).Failures()
			if strings.Contains(failures, "replicated function") == inOrder {
				t.Errorf("the deploy's failures are %q", failures)
			}
			time.Sleep(2 * time.Hour)
		})
	}
}

func TestNestedSiblings(t *testing.T) {
	app := func(more string) files {
		return files{"shared.yaml": empty + nativeExport("n", "a"), "site.yaml": nativeImport("n"), "app.yaml": empty +
			resource("Shared", "AWS::CloudFormation::Stack", "TemplateURL: shared.yaml") + "  Between: {Type: AWS::SNS::Topic, Properties: {DisplayName: !Ref Shared}}\n" +
			"  Site: {Type: AWS::CloudFormation::Stack, " + more + "Properties: {TemplateURL: site.yaml}}\n"}
	}
	none := files{"app.yaml": empty}
	tell(t, map[string]story{
		"a new import":          {deployed: none, changes: app(""), outcome: stuck, says: "[nested-order]\n  In its nested stack Site\n"},
		"one that is deployed":  {deployed: app(""), outcome: warned, says: `Give Site "DependsOn: Shared"`},
		"with DependsOn":        {deployed: none, changes: app("DependsOn: Shared, "), outcome: safe},
		"with one in between":   {deployed: none, changes: app("DependsOn: [Between], "), outcome: safe},
		"a held export's place": {deployed: files{"app.yaml": empty + nested("part.yaml", ""), "part.yaml": empty + nativeExport("n", "a"), "b.yaml": nativeImport("n")}, changes: files{"part.yaml": empty}, outcome: stuck, says: "In its nested stack Child"},
	})
}
