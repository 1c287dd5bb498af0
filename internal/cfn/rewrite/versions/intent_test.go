package versions_test

import (
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/versions"
)

const (
	cdkHash        = "17A89ABB66b7f94924777e33cad80a2865b22756"
	currentVersion = "FnCurrentVersion" + cdkHash
	samTag         = "Tags: [{Key: 'lambda:createdBy', Value: SAM}]"
)

// unmarked is [app] with another id for the version, and no line that says what it is for.
func unmarked(id, function, version, rest string) string {
	text := strings.Replace(app(function, version, rest), follows, "", 1)
	return strings.Replace(text, " V:", " "+id+":", 1)
}

// aliased adds an alias called "a-b" to [unmarked].
func aliased(id, aliasID, function string) string {
	return unmarked(id, function, "", "  "+aliasID+": {Type: AWS::Lambda::Alias, Properties: {Name: a-b, FunctionVersion: !GetAtt "+id+".Version}}")
}

func TestOnlyAVersionThatIsMeantToFollowIsConverted(t *testing.T) {
	written := strings.Replace(unmarked("V", "", "Trigger: approved", ""), "AWS::Lambda::Version", "Custom::LambdaVersion", 1)
	saying := func(text, intent string) string {
		return strings.Replace(text, "Version, Properties", "Version, Metadata: {cfnhandlers: "+intent+"}, Properties", 1)
	}
	for name, c := range map[string]struct {
		text string
		want versions.Outcome
	}{
		"CDK's currentVersion":      {unmarked(currentVersion, "", "", ""), versions.Converted},
		"that, with a long path":    {unmarked(strings.Repeat("F", 215)+cdkHash, "", "", ""), versions.Converted},
		"that, with its id fixed":   {unmarked("FnCurrentVersion17A89ABB", "", "", ""), versions.Undecided},
		"that, told to stay":        {saying(unmarked(currentVersion, "", "", ""), "stay"), versions.StaysNative},
		"SAM's AutoPublishAlias":    {aliased("FnVersion0a1b2c3d4e", "FnAliasaDb", ""), versions.Converted},
		"that, with a given digest": {aliased("FnVersionV12", "FnAliasaDb", samTag), versions.Converted},
		"the Serverless Framework's": {strings.ReplaceAll(
			unmarked("ApiLambdaVersion"+strings.Repeat("aB3", 14), "", "CodeSha256: a", ""), "Fn", "ApiLambdaFunction"), versions.Converted},

		"one named after a date":          {aliased("FnVersion2026010101", "Prod", ""), versions.Undecided},
		"one named as SAM might":          {aliased("FnVersion1", "FnAliasaDb", ""), versions.Undecided},
		"one by hand of a SAM function":   {aliased("FnVersion1", "FnAliasProd", samTag), versions.Undecided},
		"one that can't be converted":     {unmarked("V", "", "RuntimePolicy: {}", ""), versions.StaysNative},
		"that, told to follow":            {app("", "RuntimePolicy: {}", ""), versions.Refused},
		"one of two":                      {unmarked("V", "", "", "  W: {Type: AWS::Lambda::Version, Properties: {FunctionName: !Ref Fn}}"), versions.StaysNative},
		"one with a misspelt line":        {saying(unmarked("V", "", "", ""), "{follow: true}"), versions.Refused},
		"ours, with a constant Trigger":   {written, versions.LeftAsWritten},
		"that, told to follow after all":  {saying(written, "follow"), versions.Completed},
		"ours, with a Trigger that reads": {strings.Replace(written, "approved", "!Ref Commit", 1), versions.Completed},
		"ours, told to stay":              {saying(strings.Replace(written, "approved", "!Ref Release", 1), "stay"), versions.LeftAsWritten},
	} {
		root := parse(t, c.text)
		got := versions.Apply(root, installed())[0]
		if edited := c.want == versions.Converted || c.want == versions.Completed; got.Outcome != c.want || root.Equal(parse(t, c.text)) == edited {
			t.Errorf("%s: the pass reports %+v, want the outcome %d, and leaves %s", name, got, c.want, root.JSON())
		}
	}
}

func TestAVersionFollowsBesideOneThatStays(t *testing.T) {
	text := unmarked(currentVersion, "", "", `
  Release: {Type: AWS::Lambda::Version, Properties: {FunctionName: !Ref Fn}}
  Stable: {Type: AWS::Lambda::Alias, Properties: {FunctionVersion: !GetAtt Release.Version}}`)
	root, before := parse(t, text), parse(t, text)
	for range 2 {
		versions.Apply(root, installed())
		expectEqual(t, root.Get("Resources", converted, "DependsOn"), "[Release]")
		for _, id := range []string{"Release", "Stable"} {
			if got := root.Get("Resources", id); !got.Equal(before.Get("Resources", id)) {
				t.Errorf("%s is %s", id, got.JSON())
			}
		}
	}
}
