package model_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/keep"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

const (
	offering = `{"Resources": {"Topic": {"Type": "AWS::SNS::Topic"}}, "Outputs": {"Size": {"Value": "small", "Offer": true}}}`
	taking   = `{"Resources": {"Use": {"Type": "AWS::SSM::Parameter", "Properties": {"Value": {"Fn::Take": "Size"}}}}}`
)

func TestAFurtherKindIsCheckedAndKept(t *testing.T) {
	model.AddFurtherKind(t)
	for finding, c := range map[string]struct{ producer, producerGets, consumerGets string }{
		"[held-export-removed]": {`{"Resources": {"Topic": {"Type": "AWS::SNS::Topic"}}}`, `"Size":{"Value":"small","Offer":"true"}`, `{"Fn::Take":"Size"}`},
		"[held-export-changed]": {
			strings.Replace(offering, "small", "large", 1),
			`"Size":{"Value":"small","Offer":true},"SizeCfnh2":{"Value":"large","Offer":true}`, `{"Fn::Take":"SizeCfnh2"}`,
		},
	} {
		dir := t.TempDir()
		testbed.Run(t, awssim.Options{}, func(b *testbed.Bed) {
			must := func(err error) {
				if err != nil {
					b.T.Fatalf("%s: %v", finding, err)
				}
			}
			// The simulator can't deploy these, so it is only shown them.
			for name, text := range map[string]string{"producer": offering, "consumer": taking} {
				b.EditStack(b.NewStack(testbed.East, name), func(s *awssim.Stack) {
					s.Status, s.Template, s.Outputs = "CREATE_COMPLETE", text, map[string]string{"Size": "small"}
				})
			}
			must(errors.Join(os.WriteFile(filepath.Join(dir, "producer.json"), []byte(c.producer), 0o644), os.WriteFile(filepath.Join(dir, "consumer.json"), []byte(taking), 0o644)))
			app, err := assembly.Load(dir)
			must(err)
			account := deployed.InAccount(awsclient.Tune(b.Config(testbed.East)), nil)
			checked := func() string {
				found, err := check.Run(context.Background(), app, account, check.Options{})
				must(err)
				return found.Text(false)
			}

			b.ExpectText(checked(), finding)
			_, err = keep.Decide(context.Background(), app, account, keep.Options{})
			must(err)
			b.ExpectText(string(app.Stacks[0].Template.Root.JSON()), c.consumerGets)
			b.ExpectText(string(app.Stacks[1].Template.Root.JSON()), c.producerGets)
			b.ExpectText(checked(), "Safe to deploy")
		})
	}
}
