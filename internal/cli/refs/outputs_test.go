package refs_test

import (
	"context"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/refs"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

func TestNestedStacksOtherAccountsAndGoneProducers(t *testing.T) {
	const lookupRole = "arn:aws:iam::222222222222:role/lookup"
	use := func(value string) string {
		return "Resources: {Use: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: " + value + "}}}\n"
	}
	testbed.Run(t, awssim.Options{}, func(b *testbed.Bed) {
		deploy := func(name, text string) { b.ExpectSuccess(b.Stack(name, testbed.East).TryTemplate([]byte(text))) }
		nest := func(name, text string) {
			b.Driver.Fetch = func(string) ([]byte, error) { return []byte(text), nil }
			deploy(name, "Resources: {Part: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: https://s3.amazonaws.com/templates/part}}}")
		}
		nest("network", use("text")+"Outputs: {Vpc: {Value: vpc-1, Export: {Name: vpc}}}")
		nest("api", use("!ImportValue vpc"))
		deploy("former", use("text")+"Outputs: {Key: {Value: v}}")
		deploy("stale", use("{Fn::GetStackOutput: {StackName: former, OutputName: Key}}"))
		b.Stack("former", testbed.East).Delete()
		deploy("certs", use("text")+`Outputs: {Arn: {Value: v}}
Metadata: {"cfnh:kept": {version: 2, readers: [{stack: site, region: us-west-2, account: "222222222222", lookupRole: "`+lookupRole+`", outputs: [Arn]}]}}`)
		b.DenyRole(lookupRole, true)

		account := deployed.InAccount(awsclient.Tune(b.Config(testbed.East)), nil)
		outputs, unread := refs.Outputs(context.Background(), account, []string{testbed.East}, model.Kinds)
		var table strings.Builder
		if err := (refs.Listing{Outputs: outputs}).Table(&table, true); err != nil || len(unread) > 0 {
			b.T.Fatalf("%v %v", err, unread)
		}
		const want = `REGION     NAME        KIND    STATE    OWNER                      HOLDERS                                      VALUE
us-east-1  certs/Arn   output  held     certs (us-east-1)          site (us-west-2 222222222222) [unconfirmed]  v
us-east-1  former/Key  output  missing  former (us-east-1) [gone]  stale (us-east-1)                            -
us-east-1  vpc         export  held     network (us-east-1)        api (us-east-1)                              vpc-1
`
		if diff := cmp.Diff(want, table.String()); diff != "" {
			b.T.Errorf("(-want +got):\n%s", diff)
		}
	})
}
