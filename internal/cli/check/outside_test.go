package check_test

import (
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/cli/check"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

func TestNewNativeNamesAreLookedUpOutsideTheApp(t *testing.T) {
	const open = "Parameters: {Env: {Type: String}}\nConditions: {Prod: !Equals [!Ref Env, prod]}\n"
	for name, test := range map[string]struct{ next, outcome, says string }{
		"a free name":                    {empty + nativeExport("ours", "one"), safe, ""},
		"a name that is taken":           {empty + nativeExport("theirs", "one"), stuck, "belong to network (us-east-1) [name-taken]\n    theirs"},
		"an import that exists":          {nativeImport("theirs"), safe, ""},
		"an import that doesn't":         {nativeImport("typo"), stuck, "[import-missing]\n    typo"},
		"one that may not be made":       {open + empty + "Outputs: {In: {Value: !If [Prod, !ImportValue typo, none]}}", unsure, "[import-missing]"},
		"an export that may not be made": {open + empty + "Outputs: {Out: {Condition: Prod, Value: a, Export: {Name: theirs}}}", unsure, "[name-taken]"},
	} {
		t.Run(name, func(t *testing.T) {
			next := files{"app.yaml": test.next}.load(t)
			testbed.Run(t, awssim.Options{}, func(b *testbed.Bed) {
				deploy(b, "network", testbed.East, empty+nativeExport("theirs", "one"))
				deploy(b, "app", testbed.East, empty)
				r, err := live(b, next, check.Options{})
				expect(t, r, err, test.outcome, test.says)
				if test.outcome == unsure {
					return
				}
				if outcome := b.Stack("app", testbed.East).TryTemplate([]byte(test.next)); testbed.Succeeded(outcome) != (test.outcome == safe) {
					t.Errorf("the deploy ends in %s %s", outcome.Status, outcome.Failures())
				}
			})
		})
	}
}

func TestACheckThatMayNotListExportsSaysSo(t *testing.T) {
	next := files{"app.yaml": nativeImport("theirs")}.load(t)
	testbed.Run(t, awssim.Options{}, func(b *testbed.Bed) {
		deploy(b, "app", testbed.East, empty)
		b.Break(awssim.Deny, "ListExports")
		r, err := live(b, next, check.Options{})
		expect(t, r, err, warned, "[exports-not-listed]\n    theirs")
	})
}
