package e2e

import (
	"encoding/json"
	"regexp"
	"testing"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

var timestamp = regexp.MustCompile(`"2000-01-01T[^"]+"`)

// A payload lives for one request, so its form may change. But the handlers can't
// then be replaced in the middle of a deploy, and CHANGELOG.md has to say so.
func TestTheFormOfAHandOver(t *testing.T) {
	const engine = `"Engine":{"Kind":"forward","Standing":"awaited","Basis":"own event","Began":time,"Arrived":time,"LastLook":time,"Wrote":true}`
	for handler, c := range map[Handler]struct {
		resource Resource
		want     string
	}{
		ExportWriter: {Writer(West, Values{z: "1"}), `{"Reads":{"LastWrite":time,"Rounds":1},"Written":1}`},
		ExportReader: {Reader(West, a), `{"Reads":{"LastWrite":time,"Rounds":1}}`},
		FargateProfile: {
			Profile("web", `"FargateProfileName":"web"`), `{"Creating":"web","Searched":false,"Doomed":null,"Deleting":""}`,
		},
		VersionPublisher: {Version("app", "1"), `{"Hash":"dd8bf2d279a3c3f4d5d0ca59c4105159851242a3b15d69f0a3dc6e7cbf5a38f5","Marker":"","Chosen":1,"Restarts":0}`},
	} {
		t.Run(string(handler), func(t *testing.T) {
			Run(t, awssim.Options{ReadLag: 4 * time.Second, ProfileTime: 5 * time.Second}, func(b *Bed) {
				b.SetParameter(awssim.Parameter{Region: West, Name: a, Values: []string{"1"}})
				b.EditProd(func(*awssim.Cluster) {})
				b.EditFunction(East, "app", func(f *awssim.Function) { f.SnapshotTime = 5 * time.Second })
				b.Configure(handler, East, 4*time.Second, nil)
				b.Stack("app", East).Deploy(Resources{"Resource": c.resource})

				payloads := b.Last("Resource", "Create").Payloads
				var last struct {
					HandOver struct {
						Version  int
						Progress json.RawMessage
					} `json:"CfnResponseHandOver"`
				}
				if err := json.Unmarshal(payloads[len(payloads)-1], &last); err != nil {
					t.Fatal(err)
				}
				expectEqual(b, "the version", last.HandOver.Version, 1)
				expectEqual(b, "the progress", timestamp.ReplaceAllString(string(last.HandOver.Progress), "time"), `{`+engine+`,"Resource":`+c.want+`}`)
			})
		})
	}
}
