package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/versionmacro"
)

const sampleVersion = "GreeterCfnhVersion117B315D"

func parse(t *testing.T, text string) *template.Node {
	t.Helper()
	node, err := template.ParseJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return node
}

// sample returns the event of events/, with the JSON value set at a path.
func sample(t *testing.T, value string, path ...string) *template.Node {
	t.Helper()
	text, err := os.ReadFile("../../events/versionmacro/transform.json")
	if err != nil {
		t.Fatal(err)
	}
	event := parse(t, string(text))
	if last := len(path) - 1; last >= 0 {
		event.Ensure(path[:last]...).Set(path[last], parse(t, value))
	}
	return event
}

// invoke returns the macro's reply, and what it logged.
func invoke(t *testing.T, event *template.Node) (reply *template.Node, logged string) {
	t.Helper()
	core, logs := observer.New(zap.DebugLevel)
	text, err := versionmacro.Handler(zap.New(core)).Invoke(t.Context(), event.JSON())
	if err != nil {
		t.Fatal(err)
	}
	if reply = parse(t, string(text)); !reply.Get("requestId").Equal(event.Get("requestId")) {
		t.Errorf("the reply doesn't echo the request's id: %s", text)
	}
	for _, entry := range logs.All() {
		logged += fmt.Sprintln(entry.Message, entry.ContextMap())
	}
	return reply, logged
}

func transformed(t *testing.T, event *template.Node) *template.Node {
	t.Helper()
	reply, _ := invoke(t, event)
	if reply.Get("status").Str() != "success" {
		t.Fatalf("the reply is %s", reply.JSON())
	}
	return reply.Get("fragment")
}

func TestTheSampleGetsAVersionThatFollowsItsParameter(t *testing.T) {
	fragment := transformed(t, sample(t, ""))
	version := fragment.Get("Resources", sampleVersion, "Properties")
	if string(version.Get("Trigger", "Inputs").JSON()) != `[{"Ref":"Greeting"}]` || version.Get("KeepVersions") != nil || fragment.Get("Metadata") != nil ||
		!strings.Contains(string(fragment.Get("Resources", "Live").JSON()), sampleVersion) {
		t.Errorf("the fragment is %s", fragment.JSON())
	}
	if again := transformed(t, sample(t, `"another"`, "requestId")); !again.Equal(fragment) {
		t.Errorf("a second deploy gets %s", again.JSON())
	}
}

func TestTheTokenIsThatOfTheMacrosOwnStack(t *testing.T) {
	fragment := transformed(t, sample(t, `"123456789012::team-a-Versions"`, "transformId"))
	if text := string(fragment.JSON()); !strings.Contains(text, `"ServiceToken":{"Fn::ImportValue":"team-a-VersionPublisher"}`) {
		t.Errorf("the fragment is %s", text)
	}
}

func TestATemplateWithoutVersionsComesBackAsItWas(t *testing.T) {
	const fragment = `{"Description":"é <&> ✓","Resources":{"Z":{"Type":"A::B::C","Properties":{"Id":123456789012345678901,"Version":1.10,"On":true,"None":null}},"A":{}}}`
	if got := string(transformed(t, sample(t, fragment, "fragment")).JSON()); got != fragment {
		t.Errorf("got  %s\nwant %s", got, fragment)
	}
}

func TestPruningIsAskedForInMetadata(t *testing.T) {
	fragment := transformed(t, sample(t, `"5"`, "fragment", "Metadata", "cfnhandlers", "KeepVersions"))
	if got := fragment.Get("Resources", sampleVersion, "Properties", "KeepVersions").Str(); got != "5" {
		t.Errorf("KeepVersions is %q", got)
	}
}

func TestAParameterThatIsGivenADynamicReferenceIsHidden(t *testing.T) {
	event := sample(t, `"{{resolve:secretsmanager:s3cr3t}}"`, "templateParameterValues", "Greeting")
	reply, logged := invoke(t, event)
	first := reply.Get("fragment", "Resources", sampleVersion, "Properties", "Trigger")
	second := transformed(t, event).Get("Resources", sampleVersion, "Properties", "Trigger")
	if first.Equal(second) || first.Get("Inputs") != nil || strings.Contains(logged+string(reply.JSON()), "s3cr3t") {
		t.Errorf("the Triggers are %s and %s, and the log is %s", first.JSON(), second.JSON(), logged)
	}
}

func TestWhyAVersionStaysNativeIsInTheMetadataAndTheLog(t *testing.T) {
	const why = "Version stays native: Custom::LambdaVersion has no RuntimePolicy"
	event := sample(t, `{}`, "fragment", "Resources", "Version", "Properties", "RuntimePolicy")
	event.Get("fragment", "Resources", "Version").Delete("Metadata")
	reply, logged := invoke(t, event)
	notes := reply.Get("fragment", "Metadata", "cfnhandlers", "Notes").Strings()
	if len(notes) != 1 || !strings.Contains(notes[0], why) || !strings.Contains(logged, why) || !reply.Get("fragment", "Resources").Equal(event.Get("fragment", "Resources")) {
		t.Errorf("the reply is %s, and the log is %s", reply.JSON(), logged)
	}
}

func TestAMistakeFailsTheDeployWithItsRemedy(t *testing.T) {
	for want, event := range map[string]*template.Node{
		"after AWS::Serverless-2016-10-31":  sample(t, `"AWS::Serverless::Function"`, "fragment", "Resources", "Greeter", "Type"),
		"after AWS::LanguageExtensions":     sample(t, `[]`, "fragment", "Resources", "Fn::ForEach::Names"),
		"not in Fn::Transform":              sample(t, `{"Type":"AWS::Lambda::Version"}`, "fragment"),
		"Version can't follow its function": sample(t, `{}`, "fragment", "Resources", "Version", "Properties", "RuntimePolicy"),
		"takes no Parameters":               sample(t, `3`, "params", "KeepVersions"),
		"followed by -Versions":             sample(t, `"123456789012::Mine"`, "transformId"),
		"1 or more":                         sample(t, `0`, "fragment", "Metadata", "cfnhandlers", "KeepVersions"),
		"written as a whole number":         sample(t, `{"Ref":"Keep"}`, "fragment", "Metadata", "cfnhandlers", "KeepVersions"),
		`has "KeepVersion"`:                 sample(t, `3`, "fragment", "Metadata", "cfnhandlers", "KeepVersion"),
		"cfnhandlers must be a map":         sample(t, `3`, "fragment", "Metadata", "cfnhandlers"),
		"fragment is no template":           parse(t, `{"requestId":"1"}`),
	} {
		if reply, _ := invoke(t, event); reply.Get("status").Str() != "failure" || !strings.Contains(reply.Get("errorMessage").Str(), want) {
			t.Errorf("the reply is %s, want a failure with %q", reply.JSON(), want)
		}
	}
}

func TestATemplateThatTheMacroMakesTooLargeFailsWithTheLimit(t *testing.T) {
	padded := func(size int) *template.Node {
		event := sample(t, `""`, "fragment", "Description")
		fragment := event.Get("fragment")
		fragment.Get("Description").Text = strings.Repeat("a", size-len(fragment.JSON()))
		return event
	}
	reply, _ := invoke(t, padded(999_990))
	if why := reply.Get("errorMessage").Str(); !strings.Contains(why, "limit of 1000000") || !strings.Contains(why, "nested stack") {
		t.Errorf("the status is %s, and the error %q", reply.Get("status").Str(), why)
	}
	// The macro isn't told how the template was passed, and from S3 this size is fine.
	if notes := transformed(t, padded(51_190)).Get("Metadata", "cfnhandlers", "Notes").JSON(); !strings.Contains(string(notes), "--s3-bucket") {
		t.Errorf("the notes are %s", notes)
	}
}
