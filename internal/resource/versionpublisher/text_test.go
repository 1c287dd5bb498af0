package versionpublisher

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestTheVersionsThatATemplateNames(t *testing.T) {
	for want, texts := range map[int][]string{
		7: {
			`Arn: arn:aws:lambda:us-east-1:123456789012:function:app:7`,
			`Uri: !Sub arn:aws:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/${Fn.Arn}:7/invocations`,
			`FunctionName: !Sub "${Fn}:${Pin}"`, `FunctionName: !Sub ${AWS::StackName}-fn:7`, `Arn: !Ref PinnedArn`,
			`{"Fn::Join":["",[{"Fn::GetAtt":["Fn","Arn"]},":7"]]}`, `{"Fn::Join":["",[{"Ref":"Fn"},":7"]]}`,
			`{"Fn::Join": ["", [{"Ref": "Fn"}, ":", {"Ref": "Pin"}]]}`, `{"Fn::Join":[":",[{"Ref":"Fn"},"7"]]}`,
			"Fn::Join:\r\n  - ':'\r\n  - - !GetAtt Fn.Arn\r\n    - Ref: Pin\r\n", `!Join [":", [!Ref Fn, 7]]`,
			`FunctionVersion: "7"`, `{"Qualifier":7}`, `Qualifier: !Ref 'Pin'`, `PINNED_VERSION: 7`, `"{\"Qualifier\": \"7\"}"`,
			`!Sub ["${Fn.Arn}:${N}", {N: 7}]`, "Pins: {prod: {n: 7}}\nFunctionVersion: !FindInMap [Pins, prod, n]",
		},
		0: {
			`{"Timeout":7,"MemorySize":"128","Retries" : 2}`, "KeepVersions: 7\nTimeout: !Ref Pin\nVersion: 2012-10-17", `EngineVersion: 7.1`,
			`Arn: !Sub "${Fn.Arn}:7up"`, "Arn: !Sub ${Fn.Arn}:${V.Version}\nTimeout: 7", "Arn: !Sub ${Fn.Arn}:${Stage}\nTimeout: 7",
			`Role: arn:aws:iam::123456789012:role/r`,
		},
	} {
		for _, text := range texts {
			named := versionSet{0: true}
			named.addNamedInTemplate(text, map[string]string{"Pin": "7", "Stage": "live", "PinnedArn": "arn:aws:lambda:us-east-1:123456789012:function:app:7"})
			if got := slices.Sorted(maps.Keys(named)); !slices.Equal(got, slices.Compact([]int{0, want})) {
				t.Errorf("found %v, want %d, in %s", got[1:], want, text)
			}
		}
	}
}

func TestWhetherAYAMLTemplateRetainsTheVersion(t *testing.T) {
	const (
		table   = "Resources:\n  Table: &kept\n    DeletionPolicy: Retain\n"
		version = "  V:\n    Properties:\n      ServiceToken: a\n"
		bucket  = "  Bucket:\n    DeletionPolicy: Retain\n"
	)
	for text, want := range map[string]bool{
		table + version + bucket:                                          false,
		table + version + "    DeletionPolicy: 'Delete'\n":                false,
		table + version + "    # DeletionPolicy: Retain\n":                false,
		table + version + "\n# why\n    UpdateReplacePolicy: Retain\n":    true,
		table + version + "    DeletionPolicy: !If [A, Retain, Delete]":   true,
		table + version + "    <<: *kept\n":                               true,
		"Resources: {V: {DeletionPolicy: Retain}}\nOutputs:\n  V: {a: b}": true,
	} {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			if got := keeps(anyPolicy, yamlEntry(strings.ReplaceAll(text, "\n", lineEnd), "V")); got != want {
				t.Errorf("retained is %t in\n%s", got, text)
			}
		}
	}
}
