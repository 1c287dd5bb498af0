//go:build acceptance

package acceptance

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/dev/checkout"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/recorder"
)

// weakStory has a producer of a parameter, and in another region a consumer that stores the parameter's name.
type weakStory struct {
	t                  *testing.T
	cfnh               string
	producer, consumer testStack
}

func buildCfnh(t *testing.T) string {
	root, err := checkout.Root()
	check(t, err)
	path := filepath.Join(t.TempDir(), "cfnh")
	if output, err := exec.CommandContext(ctx, "go", "build", "-C", root, "-o", path, "./cmd/cfnh").CombinedOutput(); err != nil {
		t.Fatalf("building cfnh: %v\n%s", err, output)
	}
	return path
}

func (s weakStory) consuming() template {
	return template{Resources: resources{"User": ssmParameter(run.path("weak", "user"), outputOf(s.producer, "Name"), "")}}
}

// keeping returns what "cfnh adopt --keep-used" makes of the two templates. A new name replaces the parameter.
func (s weakStory) keeping(name string) (producer, consumer []byte) {
	s.t.Helper()
	source, built := s.t.TempDir(), filepath.Join(s.t.TempDir(), "build")
	for file, written := range map[string]template{
		"producer.json": {Resources: resources{"Shared": ssmParameter(run.path("weak", name), "1", "")}, Outputs: outputs{"Name": {ref("Shared")}}},
		"consumer.json": s.consuming(),
	} {
		check(s.t, os.WriteFile(filepath.Join(source, file), []byte(written.text()), 0o644))
	}
	output, err := exec.CommandContext(ctx, s.cfnh, "adopt", "--keep-used", source, "--output", built,
		"--stack", "producer="+s.producer.name+"@"+s.producer.in.name, "--stack", "consumer="+s.consumer.name+"@"+s.consumer.in.name).CombinedOutput()
	if err != nil {
		s.t.Fatalf("cfnh adopt: %v\n%s", err, output)
	}
	producer, err = os.ReadFile(filepath.Join(built, "producer.json"))
	check(s.t, err)
	consumer, err = os.ReadFile(filepath.Join(built, "consumer.json"))
	check(s.t, err)
	return producer, consumer
}

// deployIfChanged is deploy for a template that may be deployed already.
func (s testStack) deployIfChanged(text string) {
	s.t.Helper()
	status := s.successStatus()
	if refusal := s.start(ctx, text); refusal == nil || !strings.Contains(refusal.Error(), "No updates are to be performed") {
		s.expect(s.ended(refusal), status)
	}
}

func (s weakStory) deployBoth(name string) {
	s.t.Helper()
	producer, consumer := s.keeping(name)
	s.producer.deployIfChanged(string(producer))
	s.consumer.deployIfChanged(string(consumer))
}

// expect takes the parameter that the consumer names, and all that the producer's region has.
func (s weakStory) expect(named, existing string) {
	s.t.Helper()
	if got := pairs(s.producer.in.settledParameters(s.t, run.path("weak"))); got != existing {
		s.t.Fatalf("the producer's region has %q, want %q", got, existing)
	}
	eventually(s.t, "the consumer", "user="+run.path("weak", named), func() string {
		values, err := s.consumer.in.parameters(ctx, run.path("weak"))
		check(s.t, err)
		return pairs(values)
	})
}

func TestWeakReferenceOutlastsAReplacement(t *testing.T) {
	defer begin(t)()
	s := weakStory{t, buildCfnh(t), newStack(t, run.home, "weak-producer"), newStack(t, run.away, "weak-consumer")}
	s.deployBoth("old")
	s.expect("old", "old=1")

	t.Log("The parameter is replaced, and the consumer rolls back.")
	producer, consumer := s.keeping("new")
	s.producer.deployIfChanged(string(producer))
	var failing template
	check(t, json.Unmarshal(consumer, &failing))
	s.consumer.fail(failing.thenFail(s.consumer.in), recorder.FailureReason)
	s.expect("old", "new=1 old=1")

	t.Log("One deploy moves the consumer, and two more tidy up.")
	for range 3 {
		s.deployBoth("new")
		// Deleting what was retained is left to the clean-up, since "cfnh gc" would look at the whole account.
		s.expect("new", "new=1 old=1")
	}
	var settled template
	check(t, json.Unmarshal([]byte(s.consumer.storedTemplate("Original")), &settled))
	if got, want := settled.text(), s.consuming().text(); got != want {
		t.Errorf("the consumer is deployed as %s, want it as it was written: %s", got, want)
	}
	s.consumer.delete()
	s.producer.delete()
}
