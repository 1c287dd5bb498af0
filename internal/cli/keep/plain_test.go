package keep_test

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/keep"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/target"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// repository has the packaged templates of the stacks "shared" and "app", and the account that they deploy to.
type repository struct {
	*testbed.Bed
	dir string
	// outputs are those of each stack's last deploy.
	outputs map[string]map[string]string
	// deployed are the stacks that the last round brought up to date.
	deployed []string
	options  keep.Options
	// mayDetach means that the user has let an attachment leave a resource that is in use.
	mayDetach bool
}

func newRepository(b *testbed.Bed, dir string) *repository {
	b.Driver.Pause = 0
	b.Driver.ServeCloudControl()
	return &repository{Bed: b, dir: dir, outputs: map[string]map[string]string{}}
}

func startPlain(t *testing.T, shared, app string, story func(*repository)) {
	t.Helper()
	dir := t.TempDir()
	testbed.Run(t, awssim.Options{}, func(b *testbed.Bed) {
		r := newRepository(b, dir)
		r.write(shared, app)
		r.round("app", "shared")
		story(r)
	})
}

func (r *repository) must(err error) {
	r.T.Helper()
	if err != nil {
		r.T.Fatalf("%v", err)
	}
}

func (r *repository) write(shared, app string) {
	r.must(errors.Join(os.WriteFile(filepath.Join(r.dir, "shared.yaml"), []byte(shared), 0o644), os.WriteFile(filepath.Join(r.dir, "app.yaml"), []byte(app), 0o644)))
}

// adopt returns the text of each stack's template, the order to deploy them in, and whether anything is kept.
func (r *repository) adopt(stacks ...string) (texts map[string][]byte, order []string, keeps bool, err error) {
	var paths []string
	for _, name := range stacks {
		paths = append(paths, filepath.Join(r.dir, name+".yaml"))
	}
	app, err := assembly.Open(paths, assembly.Options{})
	r.must(err)
	out := target.ToFolder(app, filepath.Join(r.dir, "build"))
	r.Idle()
	plan, err := keep.Decide(context.Background(), app, deployed.InAccount(awsclient.Tune(r.Config(testbed.East)), nil), r.options)
	if err != nil {
		return nil, nil, false, err
	}
	changes, err := out.Changes()
	texts = map[string][]byte{}
	for _, w := range changes.Writes {
		texts[assembly.StackNameOf(w.Name)] = w.Data
	}
	for _, s := range target.Order(app) {
		order = append(order, s.Name)
	}
	// The record of readers and of what gc can delete is all that may stay.
	return texts, order, slices.ContainsFunc(plan.Edits, func(e keep.Edit) bool {
		return e.After == nil && !slices.Contains(e.Path, kept.Key) && !slices.Contains(e.Path, kept.Output)
	}), err
}

// round adopts some stacks together and deploys them. Only a stack with a Test::Failure may roll back, which ends the round.
func (r *repository) round(stacks ...string) (keeps bool) {
	r.T.Helper()
	texts, order, keeps, err := r.adopt(stacks...)
	r.must(err)
	r.deployed = nil
	for _, name := range order {
		r.T.Logf("%s is:\n%s", name, texts[name])
		outcome, err := r.Driver.Deploy(context.Background(), stackdriver.Deployment{Name: name, Region: testbed.East, Template: texts[name]})
		fails := strings.Contains(string(texts[name]), "Test::Failure")
		if err != nil || outcome.Failures() != "" && !fails || strings.HasSuffix(outcome.Status, "FAILED") {
			r.T.Fatalf("%s is %s (%v):\n%s", name, outcome.Status, err, outcome.Failures())
		}
		r.outputs[name] = outcome.Outputs
		if r.expectIntact(name); fails {
			break
		}
		r.deployed = append(r.deployed, name)
	}
	return keeps
}

func (r *repository) expectIntact(after string) {
	r.T.Helper()
	if dangling, broken := r.Driver.Dangling(), r.Driver.Broken(); len(dangling) > 0 || len(broken) > 0 && !r.mayDetach {
		r.T.Fatalf("after %s: %v %v", after, dangling, broken)
	}
}

// expectCurrent checks that the consumer has the producer's value, or none if that is gone.
func (r *repository) expectCurrent() {
	r.T.Helper()
	if got, want := r.outputs["app"]["Has"], r.outputs["shared"]["Now"]; got != want {
		r.T.Fatalf("the consumer has %q, want %q", got, want)
	}
}

const (
	samHeader = "Transform: AWS::Serverless-2016-10-31\n"
	ownTopic  = "Resources:\n  Own: {Type: AWS::SNS::Topic}\n"
)

// exporting is a producer that exports one value, under a name of its own choice.
func exporting(header, resources, value string) string {
	return header + ownTopic + "  " + resources + "\nOutputs:\n  Now:\n    Value: " + value +
		"\n  Shared:\n    Export: {Name: !Sub '${AWS::StackName}-Value'}\n    Value: " + value + "\n"
}

// importing is a SAM consumer whose function gets a value through Globals.
func importing(value string) string {
	return samHeader + "Parameters: {From: {Type: String, Default: shared}}\nGlobals: {Function: {Environment: {Variables: {VALUE: " + value + "}}}}\n" + ownTopic +
		"  Api: {Type: AWS::Serverless::Function, Properties: {CodeUri: 's3://code/api', Runtime: python3.13, Handler: a.b, AutoPublishAlias: live}}\n" +
		"  Use: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: " + value + "}}\nOutputs:\n  Has: {Value: !GetAtt Use.Value}\n"
}

func samLayer(key, retention string) string {
	return exporting(samHeader, "Common: {Type: AWS::Serverless::LayerVersion, Properties: {ContentUri: 's3://code/"+key+"', RetentionPolicy: "+retention+"}}", "!Ref Common")
}

func samFunction(globals, logicalID, key, value string) string {
	return exporting(samHeader+"Globals: {Function: {Runtime: python3.13, Handler: a.b, "+globals+"}}\n",
		logicalID+": {Type: AWS::Serverless::Function, Properties: {CodeUri: 's3://code/"+key+"', AutoPublishAlias: live}}", value)
}

func topic(isFIFO string) string {
	return exporting("", "Alerts: {Type: AWS::SNS::Topic, Properties: {FifoTopic: "+isFIFO+"}}", "!Ref Alerts")
}

func setting(logicalID string) string {
	return exporting("", logicalID+": {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: same}}", "!GetAtt "+logicalID+".Value")
}

func handWriter(isFIFO string) string {
	return ownTopic + "  Alerts: {Type: AWS::SNS::Topic, Properties: {FifoTopic: " + isFIFO + "}}\n" +
		"  Writer: {Type: Custom::CrossRegionExportWriter, Properties: {ServiceToken: !ImportValue cfnhandlers-ExportWriter, WriterProps: {region: us-east-1, Exports: {/shared/alerts: !Ref Alerts}}}}\n" +
		"Outputs:\n  Now: {Value: !Ref Alerts}\n"
}

const handReader = ownTopic +
	"  Reader: {Type: Custom::CrossRegionExportReader, Properties: {ServiceToken: !ImportValue cfnhandlers-ExportReader, ReaderProps: {region: us-east-1, attributes: {Alerts: /shared/alerts}}}}\n" +
	"  Use: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: !GetAtt Reader.Alerts}}\nOutputs:\n  Has: {Value: !GetAtt Use.Value}\n"

// plainChange is an edit of the producer. The consumer is keeps only if appAfter is set.
type plainChange struct{ before, after, app, appAfter string }

func plainChanges() map[string]plainChange {
	byName := importing("{'Fn::ImportValue': !Sub '${From}-Value'}")
	weakly := ownTopic + "  Use: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: {'Fn::GetStackOutput': {StackName: shared, OutputName: Shared}}}}\n" +
		"Outputs:\n  Has: {Value: !GetAtt Use.Value}\n"
	const deletes = "VersionDeletionPolicy: Delete"
	return map[string]plainChange{
		"a layer":                       {samLayer("one", "Retain"), samLayer("two", "Retain"), byName, ""},
		"a layer that isn't retained":   {samLayer("one", "Delete"), samLayer("two", "Delete"), byName, ""},
		"a layer that is read weakly":   {samLayer("one", "Delete"), samLayer("two", "Delete"), weakly, ""},
		"a dropped layer":               {samLayer("one", "Delete"), ownTopic, byName, ownTopic},
		"a version":                     {samFunction("", "Fn", "one", "!Ref Fn.Version"), samFunction("", "Fn", "two", "!Ref Fn.Version"), byName, ""},
		"a version's number":            {samFunction("", "Fn", "one", "!GetAtt Fn.Version.Version"), samFunction("", "Fn", "two", "!GetAtt Fn.Version.Version"), byName, ""},
		"a version that is deleted":     {samFunction(deletes, "Fn", "one", "!Ref Fn.Version"), samFunction(deletes, "Fn", "two", "!Ref Fn.Version"), byName, ""},
		"a dropped function's alias":    {samFunction("", "Fn", "one", "!Ref Fn.Alias"), ownTopic, byName, ownTopic},
		"a new id, and other Globals":   {samFunction("Timeout: 5", "Fn", "one", "!Ref Fn.Alias"), samFunction("MemorySize: 256", "New", "one", "!Ref New.Alias"), byName, ""},
		"another resource, same value":  {setting("Old"), setting("New"), byName, ""},
		"a replaced topic":              {topic("false"), topic("true"), byName, ""},
		"a renamed export":              {topic("false"), strings.Replace(topic("false"), "-Value", "-Other", 1), byName, strings.ReplaceAll(byName, "-Value", "-Other")},
		"a hand-written writer":         {handWriter("false"), handWriter("true"), handReader, ""},
		"a dropped hand-written writer": {handWriter("false"), ownTopic, handReader, ownTopic},
	}
}

func (c plainChange) consumer() string {
	if c.appAfter != "" {
		return c.appAfter
	}
	return c.app
}

func TestPlainTemplatesChangeInOneRound(t *testing.T) {
	changes, run := plainChanges(), testbed.Sampled(t, 4)
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		c := changes[name]
		run(name, func(t *testing.T) {
			t.Parallel()
			startPlain(t, c.before, c.app, func(r *repository) {
				// The consumer rolls back once, and the producer goes back and forth.
				r.write(c.after, strings.Replace(c.consumer(), ownTopic, ownTopic+"  Fails: {Type: Test::Failure}\n", 1))
				r.round("app", "shared")
				for _, texts := range [][2]string{{c.before, c.app}, {c.after, c.consumer()}} {
					r.write(texts[0], texts[1])
					r.round("app", "shared")
					r.expectCurrent()
				}
				r.round("app", "shared")
				if r.round("app", "shared") {
					t.Error("two rounds later, something is still kept")
				}
				r.expectCurrent()
			})
		})
	}
}

func TestPlainTemplatesInTwoRepositories(t *testing.T) {
	changes, run := plainChanges(), testbed.Sampled(t, 4)
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		c := changes[name]
		run(name, func(t *testing.T) {
			t.Parallel()
			startPlain(t, c.before, c.app, func(r *repository) {
				r.write(c.after, c.consumer())
				for _, stack := range []string{"shared", "shared", "app"} {
					r.round(stack)
				}
				for _, stack := range []string{"app", "shared", "app", "shared"} {
					r.expectCurrent()
					r.round(stack)
				}
				if slices.Contains([]bool{r.round("app"), r.round("shared")}, true) {
					t.Error("after three runs of each, something is still kept")
				}
				r.expectCurrent()
			})
		})
	}
}

func TestPlainTemplatesStopBeforeHarm(t *testing.T) {
	table := func(key string) string {
		return exporting(samHeader, "Orders: {Type: AWS::Serverless::SimpleTable, Properties: {PrimaryKey: {Name: "+key+", Type: String}}}", "!Ref Orders")
	}
	for reason, c := range map[keep.Reason]plainChange{
		keep.ReplacesData: {before: table("id"), after: table("customer")},
		keep.Unpackaged:   {before: samLayer("one", "Retain"), after: strings.Replace(samLayer("one", "Retain"), "s3://code/one", "layer/", 1)},
	} {
		consumer := importing("!ImportValue shared-Value")
		startPlain(t, c.before, consumer, func(r *repository) {
			r.write(c.after, consumer)
			_, _, _, err := r.adopt("shared")
			if stops, _ := errors.AsType[keep.Stops](err); len(stops) != 1 || stops[0].Reason != reason {
				t.Errorf("the error is %v, want a stop: %s", err, reason)
			}
		})
	}
}

func TestAConsumerAloneStopsBeforeAFurtherValueReplacesItsData(t *testing.T) {
	consumer := ownTopic + "  Orders: {Type: AWS::DynamoDB::Table, Properties: {ImportSourceSpecification: !ImportValue shared-Value}}\n"
	startPlain(t, exporting("", "", "one"), consumer, func(r *repository) {
		for _, value := range []string{"two", "three", "three"} {
			changes := r.outputs["shared"]["Now"] != value
			r.write(exporting("", "", value), consumer)
			r.round("shared")
			r.options.AllowReplace = nil
			_, _, _, err := r.adopt("app")
			if stops, _ := errors.AsType[keep.Stops](err); (len(stops) == 1 && stops[0].Reason == keep.ReplacesData) != changes {
				t.Fatalf("with the value %s, which is new: %t, the error is %v", value, changes, err)
			}
			r.options.AllowReplace = []string{"app/Orders"}
			r.round("app")
		}
	})
}

func TestAnOldValueInAnotherRepositoryKeepsWhatItWasMadeFrom(t *testing.T) {
	const passedOn = "  PassedOn: {Value: !GetAtt Use.Value, Export: {Name: passed-on}}\n"
	for _, c := range []plainChange{
		{before: topic("false"), after: topic("true"), app: importing("!ImportValue shared-Value")},
		{before: strings.Split(handWriter("false"), "Outputs:")[0], after: ownTopic, app: handReader},
	} {
		startPlain(t, c.before, c.app+passedOn, func(r *repository) {
			laggard := r.Stack("laggard", testbed.East)
			r.ExpectSuccess(laggard.TryTemplate([]byte(ownTopic + "Outputs: {Has: {Value: !ImportValue passed-on}}")))
			r.write(c.after, importing("text")+passedOn)
			// Each round fails if the laggard is left with a topic that is gone.
			for _, stack := range []string{"app", "shared", "app", "shared"} {
				r.round(stack)
			}
			laggard.Delete()
			r.round("app")
			r.round("shared")
			if r.round("app", "shared") {
				t.Error("something is still kept")
			}
		})
	}
}

func TestPlainFunctionIsPutBackWithTheGlobalsThatItHad(t *testing.T) {
	c := plainChanges()["a new id, and other Globals"]
	startPlain(t, c.before, c.app, func(r *repository) {
		r.write(c.after, c.app)
		r.round("app", "shared")
		settings := map[string]string{}
		for _, resource := range r.Driver.Inventory() {
			settings[resource.LogicalID] = resource.Properties.Get("Timeout").Str() + "/" + resource.Properties.Get("MemorySize").Str()
		}
		if settings["Fn"] != "5/" || settings["New"] != "/256" {
			t.Errorf("Timeout/MemorySize is %s for the old function, and %s for the new one", settings["Fn"], settings["New"])
		}
	})
}
