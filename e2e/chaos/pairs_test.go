//go:build chaos

package chaos

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

var pairCount = flag.Uint64("pairs", 20, "how many random pairs of faults to run")

// randomPair depends on the seed alone, so `-seed N -pairs 1` repeats a pair.
func randomPair(faults []fault, seed uint64) trial {
	random := rand.New(rand.NewPCG(seed, 0))
	first := faults[random.IntN(len(faults))]
	others := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return f.target == first.target })
	pair := []fault{first, others[random.IntN(len(others))]}
	// A new leader is seen only in a sound cluster, so that fault must end last.
	if pair[1].target == sale.RoleCouponSync {
		slices.Reverse(pair)
	}
	plan := trial{faults: pair, seed: seed, patience: patience}
	if plan.knownLimit() {
		plan.patience = 15 * time.Second // Here it is expected to run out.
	}
	return plan
}

func TestRandomPairs(t *testing.T) {
	faults := chosenFaults(t)
	require.True(t, slices.ContainsFunc(faults, func(f fault) bool { return f.target != faults[0].target }),
		"a pair needs faults with two targets")
	var trials []trial
	for n := range *pairCount {
		trials = append(trials, randomPair(faults, *firstSeed+n))
	}
	results := runTrials(t, harness.Binary(t), trials, func(t *testing.T, plan trial, outcome result) {
		if wins := outcome.found.count(lost); wins > 0 && plan.knownLimit() {
			t.Logf("%d wins lost, a known limit; audit %+v; alarm %t", wins, outcome.audit, outcome.alarmed)
			assert.True(t, !outcome.audit.OK || outcome.alarmed, "neither the audit nor an alarm reported the loss")
			outcome.found = slices.DeleteFunc(slices.Clone(outcome.found), func(f finding) bool { return f.breach == lost })
			outcome.audit.OK = !slices.ContainsFunc(outcome.audit.Problems, func(p sale.Problem) bool { return p.Promise != sale.WinKept })
		}
		assertPromisesKept(t, outcome)
	})
	report(t, "pairs", results)
}
