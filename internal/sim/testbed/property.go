package testbed

import (
	"flag"
	"testing"

	"pgregory.net/rapid"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

// FixSeed makes rapid draw the same cases in every run; -rapid.seed and -rapid.checks give others, and more.
func FixSeed(t *testing.T) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
}

// FewCases is for a property whose cases are costly. In the tests' short form it draws 5 in place
// of rapid's 20, unless -rapid.checks is given. The test must not be parallel.
func FewCases(t *testing.T) {
	t.Helper()
	if checks := flag.Lookup("rapid.checks"); testing.Short() && checks.Value.String() == checks.DefValue {
		SetFlag(t, "rapid.checks", "25") // rapid runs a fifth
	}
}

// SetFlag lasts until the end of the test, which must not be parallel. Rapid takes its settings in no other way.
func SetFlag(t *testing.T, name, value string) {
	t.Helper()
	set := func(value string) {
		if err := flag.Set(name, value); err != nil {
			t.Error(err)
		}
	}
	before := flag.Lookup(name).Value.String()
	t.Cleanup(func() { set(before) })
	set(value)
}

// Scaled returns n, or a tenth of it in the tests' short form.
func Scaled(n int) int {
	if testing.Short() {
		return n / 10
	}
	return n
}

// Sampled returns a t.Run that, in the tests' short form, runs only the first of every n subtests.
func Sampled(t *testing.T, n int) func(name string, test func(*testing.T)) {
	count := 0
	return func(name string, test func(*testing.T)) {
		if !testing.Short() || count%n == 0 {
			t.Run(name, test)
		}
		count++
	}
}

// Check runs a seeded property on beds whose options it draws.
func Check(t *testing.T, options func(*rapid.T) awssim.Options, property func(*rapid.T, *Bed)) {
	t.Helper()
	FixSeed(t)
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			b := New(t, options(t))
			defer b.Close()
			property(t, b)
		})
	})
}
