package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

func TestTheLargestWriterFitsTheDefaultQuota(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		producer := b.Stack("producer", East)
		producer.RollBack(writing(Numbered("a", 2001)), "2001", "at most 2000")
		producer.Deploy(writing(Numbered("a", Scaled(2000))))
		b.ExpectValues(West, Numbered("a", Scaled(2000)))
		producer.Delete()
		b.ExpectValues(West, nil)
	})
}

func TestWritersShareTheQuotaAcrossHandOvers(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		b.Configure(ExportWriter, East, 12*time.Second, nil)
		var all sync.WaitGroup
		for _, name := range []string{"a", "b", "c", "d"} {
			all.Go(func() { b.Stack(name, East).Deploy(writing(Numbered(name, 30))) })
		}
		all.Wait()
		if n := len(b.Values(West)); n != 120 {
			t.Errorf("%d exports were written, want 120", n)
		}
		b.ExpectLog("HANDED_OVER")
	})
}

func TestTheWriterKeepsUpWithTheQuota(t *testing.T) {
	for _, quota := range []float64{3, 10} {
		for _, n := range slices.Compact([]int{60, Scaled(600)}) {
			Run(t, awssim.Options{WritesPerSecond: quota}, func(b *Bed) {
				calls := b.During(func() { b.Stack("producer", East).Deploy(writing(Numbered("a", n))) })
				create := b.Last("Writer", "Create")
				took, least := create.Answered.Sub(create.Sent).Seconds(), float64(n)/quota
				if throttled := calls.Count("PutParameter") - n; took > 1.1*least || throttled > 15+n/10 {
					t.Errorf("%d exports at %v a second: %.1f simulated seconds and %d throttled calls", n, quota, took, throttled)
				}
			})
		}
	}
}

func TestTooLittleTimeForTheQuotaFailsInTimeAndSaysWhy(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		slow := Custom(ExportWriter, `"ServiceTimeout":60,"WriterProps":{"exports":`+JSON(Numbered("a", 300))+"}")
		b.Stack("producer", East).RollBack(Resources{"Writer": slow}, "ServiceTimeout (60 s)", "Parameter Store's quota")
		b.ExpectValues(East, nil)
	})
}

func TestUnchangedExportsCostOnlyBatchedReads(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		producer, values := b.Stack("producer", East), Numbered("a", 200)
		producer.Deploy(writing(values))
		values["/app/a/0100"] = "changed"
		calls := b.During(func() { producer.Deploy(writing(values)) })
		// The one export's tags are read to plan, right before the write, and to confirm it.
		if len(calls) > 30 || calls.Count("GetParameters") != 21 || calls.Count("ListTagsForResource") != 3 || calls.Count("PutParameter") != 1 {
			t.Errorf("changing one export of 200 took these calls: %+v", calls)
		}
	})
}

func TestBadInputIsRefusedByNameBeforeAnyWrite(t *testing.T) {
	with := func(member string) string { return `{"exports":{"/app/good":"1",` + member + `}}` }
	for props, want := range map[string]string{
		with(`"/app/list":["a"]`):    "/app/list",
		with(`"/app/map":{"a":"b"}`): "/app/map",
		with(`"/app/empty":""`):      `"/app/empty" is empty`,
		with(`"/app/big":"` + Secret + strings.Repeat("é", 2046) + `"`): `"/app/big" is 4098 bytes`,
		with(`"/app/nested":"` + Secret + ` {{x}}"`):                    `"/app/nested" contains {{ }}`,
		with(`"/app/a b":"1"`):                                          `"/app/a b"`,
		with(`"app/relative":"1"`):                                      `"app/relative"`,
		with(`"/app/good:1":"1"`):                                       `"/app/good:1"`,
		with(`"/AWS/x":"1"`):                                            "reserved",
		with(`"` + strings.Repeat("/a", 16) + `":"1"`):                  "15 levels",
		with(`"/` + strings.Repeat("a", 1000) + `":"1"`):                "1001 characters",
		`{"region":"us-west","exports":{"/app/good":"1"}}`:              `"us-west"`,
		`{"onInUse":"Ignore","exports":{"/app/good":"1"}}`:              "Fail or Warn",
		`{"export":{"/app/good":"1"}}`:                                  "exports",
		`{"region":"us-east-1"}`:                                        "WriterProps.exports is required",
	} {
		t.Run(fmt.Sprintf("%.40s", want), func(t *testing.T) {
			Run(t, awssim.Options{}, func(b *Bed) {
				producer, bad := b.Stack("producer", East), Resources{"Writer": Custom(ExportWriter, `"WriterProps":`+props)}
				producer.RollBack(bad, want)
				b.ExpectValues(East, nil)
				producer.Deploy(Resources{"Writer": Writer(East, Values{free: "1"})})
				if calls := b.During(func() { producer.RollBack(bad, want) }); calls.Count(writes...) > 0 {
					t.Errorf("the refusal wrote: %+v", calls)
				}
			})
		})
	}
}

func TestValuesStayAsTyped(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		values := Values{"/app/Case": "007", "/app/case": " <a>&\"\\\n日本 ", "/app/max": strings.Repeat("x", 4096)}
		b.Stack("producer", East).Deploy(writing(values))
		b.ExpectValues(West, values)
	})
}
