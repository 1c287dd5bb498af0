package main

import (
	"fmt"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
	"github.com/cfnhandlers/cfnhandlers/pkg/cfnresponse/cfnresponsetest"
)

func TestTheRulesOfEveryCustomResource(t *testing.T) {
	testbed.Kit{
		Handler: testbed.VersionPublisher,
		Seed: func(b *testbed.Bed) {
			for _, name := range []string{"app", "other"} {
				b.EditFunction(testbed.East, name, func(f *awssim.Function) { f.SetCode(name) })
			}
		},
		Things: func(b *testbed.Bed) map[string]string {
			versions := map[string]string{}
			for _, name := range []string{"app", "other"} {
				for _, number := range b.VersionNumbers(testbed.East, name) {
					versions[fmt.Sprint(name, ":", number)] = "published"
				}
			}
			return versions
		},
	}.Check(t, cfnresponsetest.Spec{
		Create: cfnresponsetest.Properties{"FunctionName": "app", "Trigger": "1"},
		// Any Update that gives another version is a replacement.
		Update:  cfnresponsetest.Properties{"FunctionName": "other", "Trigger": "1"},
		Replace: cfnresponsetest.Properties{"FunctionName": "other", "Trigger": "2"},
		Refused: []cfnresponsetest.Properties{
			{"FunctionName": "app"}, {"FunctionName": "missing", "Trigger": "1"},
			{"FunctionName": "app", "Trigger": "1", "CodeSha256": "of other code"}, {"FunctionName": "app", "Trigger": "1", "KeepVersions": 0},
		},
		Retains: true,
	})
}
