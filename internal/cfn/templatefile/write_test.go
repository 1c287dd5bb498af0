package templatefile_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/templatefile"
)

func rewritten(t *testing.T, text string, edit func(*template.Node)) string {
	t.Helper()
	root, err := templatefile.Parse("t", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	root = root.Clone()
	edit(root)
	data, err := templatefile.Marshal(root, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestWhatIsNotEditedKeepsItsSpelling(t *testing.T) {
	for _, text := range []string{`Version: 2010-09-09
Plain:
  - 0755
  - 1e3
  - 1.10
  - 12:30:45
  - no
  - N
  - null
Quoted:
  - "0755"
  - "no"
  - "*"
  - "12:30:45"
  - ""
Keys:
  NO: Norway
  "off": a
  012345678901: b
Tags:
  - !Ref A
  - !GetAtt A.Outputs.B
  - !GetAtt
    - Fn.Version
    - Version
  - !GetAZs ""
  - !Condition C
  - !Rain::Embed x.txt
  - Fn::ImportValue: !Sub ${A}-b
  - Ref: long
  - Fn::Base64: !Sub |
      #!/bin/sh
        echo ${A}
`, "{\n\t\"A\": [\n\t\t1.10,\n\t\t\"<é>\"\n\t]\n}\n"} {
		if diff := cmp.Diff(text, rewritten(t, text, func(*template.Node) {})); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAnEditedValueDropsASpellingThatNoLongerFits(t *testing.T) {
	got := rewritten(t, "A: word\nB: !ImportValue x\nC: !Ref x\n", func(root *template.Node) {
		root.Get("A").Text = "off"
		root.Get("B").Set("Fn::ImportValue", root.Get("C").Clone())
		root.Get("C").Fields[0].Key = "Fn::Sub"
	})
	if diff := cmp.Diff("A: \"off\"\nB:\n  Fn::ImportValue: !Ref x\nC:\n  Fn::Sub: x\n", got); diff != "" {
		t.Error(diff)
	}
}

func TestAnyTextIsWrittenAsText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", " ", "\n", "\t", "\r", ":", "#", "-", "'", `"`, "1", "é", "\u0085", "\u2028", "\ufeff", "~", "<<", "=", "no", "${", "%YAML 1.2", "\x00"})
	rapid.Check(t, func(t *rapid.T) {
		text := ""
		for _, piece := range rapid.SliceOfN(pieces, 0, 6).Draw(t, "pieces") {
			text += piece
		}
		call := &template.Node{Kind: template.Map, Spelling: "!Sub"}
		root := template.NewMap().Set(text, template.NewList(template.NewString(text), call.Set("Fn::Sub", template.NewString(text))))
		data, err := templatefile.Marshal(root, []byte("a: b"))
		if again, _ := templatefile.Parse("t", data); err != nil || !again.Equal(root) {
			t.Fatalf("%q gives %s and the error %v", text, data, err)
		}
	})
}

func TestAMappingAnswersToABooleanHoweverItIsSpelt(t *testing.T) {
	root, err := templatefile.Parse("t", []byte("Mappings: {M: {yes: {NO: found}}}\nV: [!FindInMap [M, yes, no], !FindInMap [M, 'yes', 'NO']]"))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := (&template.Scope{Template: root}).Eval(root.Get("V")); err != nil || string(got.JSON()) != `["found","found"]` {
		t.Errorf("it gives %s and the error %v", got.JSON(), err)
	}
}

func TestSpellingsThatMeanTheSame(t *testing.T) {
	for _, text := range []string{
		"A: no\ntrue: 'no'", "%YAML 1.2\n---\nA: false\ntrue: 'no'", "# header\r\n\ufeffA: Off\r\ntrue: !!str no", "\ufeff\ufeffA: FALSE\n'true': \"no\"",
		"# header\n\ufeff{\"A\": false, \"true\": \"no\"}",
	} {
		if root, err := templatefile.Parse("t", []byte(text)); err != nil || string(root.JSON()) != `{"A":false,"true":"no"}` {
			t.Errorf("%q gives %s and the error %v", text, root.JSON(), err)
		}
	}
}
