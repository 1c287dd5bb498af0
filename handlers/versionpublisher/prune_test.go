package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

func keeping(trigger, n int) Resources { return version(trigger, fmt.Sprintf(`"KeepVersions":%d`, n)) }

// publish deploys n new contents, and keeps them all.
func publish(b *Bed, stack Stack, n int) {
	for i := range n {
		setCode(b, fmt.Sprint(stack.Name, i))
		stack.Deploy(version(i))
	}
}

func TestPruningSparesWhatIsInUse(t *testing.T) {
	withFunction(t, func(b *Bed, stack Stack) {
		publish(b, b.Stack("other", East), 1)
		publish(b, stack, 10)
		edit(b, func(f *awssim.Function) {
			for i := range 60 { // a page of other aliases comes first
				f.Aliases[fmt.Sprint("a", i)] = []int{1}
			}
			f.Aliases["live"] = []int{3, 4}
			f.Version(5).Provisioned, f.Version(6).EventSource, f.Version(7).Replicated, f.Version(8).Policy = true, true, true, true
		})
		setCode(b, "new")
		stack.Deploy(keeping(20, 1))
		b.ExpectVersions(1, 3, 4, 5, 6, 7, 8, 11, 12)

		edit(b, func(f *awssim.Function) { f.Version(7).Replicated = false })
		stack.Deploy(keeping(21, 1))
		b.ExpectVersions(1, 3, 4, 5, 6, 7, 8, 11, 12) // nothing changed, so nothing is pruned
		setCode(b, "newer")
		stack.Deploy(keeping(22, 1))
		b.ExpectVersions(1, 3, 4, 5, 6, 8, 12, 13)
	})
}

func TestPruningKeepsTheNewestAndTheCurrent(t *testing.T) {
	withFunction(t, func(b *Bed, stack Stack) {
		publish(b, stack, 6)
		setCode(b, "service1")
		expectOn(b, stack.Deploy(version(10)), 2)
		stack.Deploy(keeping(10, 3))
		b.ExpectVersions(2, 4, 5, 6)
	})
}

func TestPruningNeverFailsADeployment(t *testing.T) {
	run := Sampled(t, 5)
	for _, action := range []string{"ListAliases", "ListProvisionedConcurrencyConfigs", "ListEventSourceMappings", "GetPolicy", "GetTemplate", "DeleteFunction", "DescribeStacks DescribeStackEvents"} {
		for _, fault := range []awssim.Fault{awssim.Deny, awssim.ServerError, awssim.Hang} {
			run(action+"/"+string(fault), func(t *testing.T) {
				withFunction(t, func(b *Bed, stack Stack) {
					publish(b, stack, 3)
					b.Break(fault, strings.Fields(action)...)
					stack.Deploy(keeping(9, 1))
					b.ExpectVersions(1, 2, 3)
					b.ExpectLog("pruning stopped")
				})
			})
		}
	}
}

func TestALateRepeatPrunesAndPublishesNothing(t *testing.T) {
	withFunction(t, func(b *Bed, stack Stack) {
		stack.Deploy(keeping(0, 1))
		publish(b, stack, 4)
		setCode(b, "not deployed")
		for _, past := range b.Exchanges()[:3] {
			b.Redeliver(past)
			b.ExpectVersions(1, 2, 3, 4, 5)
		}
	})
}

func TestPruningNeverRemovesASparedVersion(t *testing.T) {
	FewCases(t)
	Check(t, func(*rapid.T) awssim.Options { return awssim.Options{} }, func(t *rapid.T, b *Bed) {
		stack, spared, live := b.Stack("service", East), map[int]bool{}, 0
		for i := range rapid.IntRange(1, 10).Draw(t, "deploys") {
			setCode(b, fmt.Sprint(rapid.IntRange(0, 6).Draw(t, "code")))
			use := rapid.SampledFrom([]string{"", "", "alias", "weight", "provisioned", "mapping", "policy", "replica", "foreign"}).Draw(t, "use")
			edit(b, func(f *awssim.Function) {
				if use == "foreign" {
					spared[f.Publish(nil).Number] = true
				} else if use != "" && len(f.Versions) > 0 {
					spared[putToUse(f, f.Versions[rapid.IntRange(0, len(f.Versions)-1).Draw(t, "version")], use)] = true
				}
			})

			before, next := live, keeping(i, rapid.IntRange(1, 3).Draw(t, "keep"))
			if live > 0 && rapid.Bool().Draw(t, "fails") {
				expectOn(b, stack.RollBack(next.ThenFail()), live)
			} else {
				id := stack.Deploy(next).PhysicalIDs["Version"]
				live, _ = strconv.Atoi(id[strings.LastIndex(id, ":")+1:])
			}
			for _, number := range append(slices.Collect(maps.Keys(spared)), live, cmp.Or(before, live)) {
				if !slices.Contains(b.VersionNumbers(East, "app"), number) {
					t.Fatalf("version %d was pruned", number)
				}
			}
		}
	})
}

func putToUse(f *awssim.Function, v *awssim.Version, use string) int {
	switch alias := fmt.Sprint("alias", len(f.Aliases)); use {
	case "alias":
		f.Aliases[alias] = []int{v.Number}
	case "weight":
		f.Aliases[alias] = []int{0, v.Number}
	case "policy":
		v.Policy = true
	default:
		v.Provisioned, v.EventSource, v.Replicated = v.Provisioned || use == "provisioned", v.EventSource || use == "mapping", v.Replicated || use == "replica"
	}
	return v.Number
}
