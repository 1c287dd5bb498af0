package objects

import "testing"

func TestAddresses(t *testing.T) {
	for text, want := range map[string]address{
		"https://s3.eu-west-1.amazonaws.com/code/app/a.template": {"code", "app/a.template", "eu-west-1", ""},
		"https://s3.amazonaws.com/code/a%20b?versionId=7":        {"code", "a b", "", "7"},
		"https://my.code.s3-us-gov-west-1.amazonaws.com/a":       {"my.code", "a", "us-gov-west-1", ""},
		"https://code.s3.cn-north-1.amazonaws.com.cn/a":          {"code", "a", "cn-north-1", ""},
		"s3://code/a":                  {"code", "a", "", ""},
		"http://127.0.0.1:4566/code/a": {"code", "a", "", ""},
		"https://example.com/code/a":   {},
		"../parts/a.yaml":              {},
	} {
		if got, ok := parse(text, "http://127.0.0.1:4566"); got != want || ok != (want != address{}) {
			t.Errorf("%s is %+v (%t), want %+v", text, got, ok, want)
		}
	}
}
