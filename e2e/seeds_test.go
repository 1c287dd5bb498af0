package e2e

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

// checkHistories runs histories on virtual time.
func checkHistories(t *testing.T, history func(*rapid.T)) {
	t.Helper()
	FixSeed(t)
	FewCases(t)
	rapid.Check(t, func(t *rapid.T) { rapid.SyncTest(t, history) })
}

// A seed stands for the same history only while the draws stay as they are, so each also has a story of its own.
func TestHistoriesThatOnceFailed(t *testing.T) {
	seeds := []struct {
		history func(*rapid.T)
		seed    uint64
	}{
		{exportHistory, 31000048206},  // TestAStalledTwinOfAReplacementKeepsTheHoldsOfTheIDThatStays
		{exportHistory, 31000010296},  // TestATwinThatRemovesTheLastMarkPutsOneBack
		{exportHistory, 43000011325},  // TestAmongBareEventsARollbackStopsARepeatThatPassesForIt
		{exportHistory, 46000400960},  // TestAmongBareEventsAReadersRollbackStopsARepeatThatPassesForIt
		{exportHistory, 48000186966},  // TestACleanUpIsKnownThoughItsYoungStackListsNoEventYet
		{exportHistory, 49000000001},  // TestAThrottledTwinDoesNotBringBackWhatTheNextDeployRemoved
		{exportHistory, 50000064620},  // TestAnUndoLeavesTheValueThatTheNextDeployHasWritten
		{profileHistory, 41000067161}, // TestARepeatOfAReplacementDoesNotPassForALaterRollback
		{profileHistory, 44000002016}, // TestTheRetryOfACrashedUndoRemovesItsProfileAfterTheStackHasMovedOn
	}
	run := Sampled(t, len(seeds))
	for _, kept := range seeds {
		run(fmt.Sprint(kept.seed), func(t *testing.T) {
			checks := 1
			if testing.Short() {
				checks = 5 // rapid runs a fifth
			}
			SetFlag(t, "rapid.seed", fmt.Sprint(kept.seed))
			SetFlag(t, "rapid.checks", fmt.Sprint(checks))
			checkHistories(t, kept.history)
		})
	}
}
