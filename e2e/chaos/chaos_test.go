package chaos

import (
	"flag"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
)

// shortPass has one trial for each mechanism that keeps a promise.
const shortPass = `kill-node|kill-order-service|kill-mysql|stop-rabbitmq|lose-replies-redis|wipe-redis|restore-old-redis-dump|flush-redis\+kill-node`

const (
	repositoryRoot = "../.."
	page           = "docs/fault-results.md"
)

// patience is generous because only a run that broke a promise reaches it.
const patience = 45 * time.Second

var (
	faultPattern = flag.String("faults", shortPass, "run the faults, and the pairs FIRST+SECOND, whose whole names match this regular expression")
	firstSeed    = flag.Uint64("seed", 1, "the first seed")
	seedCount    = flag.Uint64("seeds", 1, "how many seeds to run each with")
	rigCount     = flag.Int("rigs", 1, "how many clusters to run side by side; a core carries three or four")
	resumeWithin = flag.Duration("resume-within", 0, "fail a run whose selling takes longer to resume; 0 only reports the time")
	write        = flag.Bool("write", false, "merge the rows whose runs all passed into "+page)
)

func TestMain(m *testing.M) { harness.Main(m, harness.Options{}) }

func picked(t *testing.T, name string) bool {
	t.Helper()
	matches, err := regexp.MatchString("^("+*faultPattern+")$", name)
	require.NoError(t, err, "-faults")
	return matches
}

// chosen returns the trials that -faults picks, with each seed.
func chosen(t *testing.T, candidates []trial) (trials []trial) {
	t.Helper()
	for n := range *seedCount {
		for _, plan := range candidates {
			if plan.seed, plan.patience = *firstSeed+n, patience; picked(t, plan.name()) {
				trials = append(trials, plan)
			}
		}
	}
	require.NotEmpty(t, trials, "-faults matches no trial of this test; %s lists them", page)
	return trials
}

// keepPromises runs the trials, and reports them as that section of the page.
func keepPromises(t *testing.T, section string, rigs int, trials []trial) {
	t.Helper()
	report(t, section, runTrials(t, harness.Binary(t), rigs, trials, func(t *testing.T, _ trial, outcome result) {
		t.Logf("%d wins, resumed after %v", outcome.wins, outcome.resumed.Round(time.Millisecond))
		for _, f := range outcome.found[:min(len(outcome.found), 10)] {
			t.Errorf("%s: %s", f.breach, f.detail)
		}
		for _, audit := range outcome.audits {
			assert.True(t, audit.OK && audit.InFlight == 0, "the audit says %+v", audit)
		}
		if *resumeWithin > 0 {
			assert.LessOrEqual(t, outcome.resumed, *resumeWithin, "selling resumed late")
		}
	}))
}

func report(t *testing.T, section string, results []result) {
	t.Helper()
	fmt.Printf("\n%s\n", table(rowsOf(results)))
	if *write {
		require.NoError(t, mergeSection(filepath.Join(repositoryRoot, page), section, results))
	}
}

func TestEachFaultAlone(t *testing.T) {
	var candidates []trial
	for _, f := range allFaults() {
		candidates = append(candidates, trial{faults: []fault{f}, answerAfter: afterBroker})
	}
	trials := chosen(t, candidates)
	for n, plan := range trials {
		// A host that comes back without Redis's data has lost the nodes' copies too.
		if plan.seed%2 == 1 && (plan.faults[0].target != wholeHost || !plan.faults[0].losesRedisData) {
			trials[n].answerAfter = afterRedis
		}
	}
	keepPromises(t, "faults", *rigCount, trials)
}

func losesRedisData(plan trial) bool { return plan.faults[0].losesRedisData }

func TestPairsWithALossOfRedis(t *testing.T) {
	pairs := slices.DeleteFunc(allPairs(), func(plan trial) bool { return !losesRedisData(plan) })
	for _, plan := range pairs {
		if plan.faults[1].name == "wipe-rabbitmq" { // The node's copy is enough here.
			pairs = append(pairs, trial{faults: plan.faults, answerAfter: afterRedis})
		}
	}
	keepPromises(t, "pairs", *rigCount, chosen(t, pairs))
}
