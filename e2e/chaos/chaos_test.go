package chaos

import (
	"flag"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
)

// shortPass has one fault for each mechanism that keeps a promise.
const shortPass = `kill-node|kill-order-service|kill-mysql|stop-rabbitmq|lose-replies-redis|wipe-redis|restore-old-redis-dump`

const repositoryRoot = "../.."

// patience is generous because only a run that broke a promise reaches it.
const patience = 45 * time.Second

var (
	faultPattern = flag.String("faults", shortPass, "run the faults whose whole names match this regular expression")
	firstSeed    = flag.Uint64("seed", 1, "the first seed")
	seedCount    = flag.Uint64("seeds", 1, "how many seeds to run each fault with")
	resumeWithin = flag.Duration("resume-within", 0, "fail a run whose selling takes longer to resume; 0 only reports the time")
	page         = flag.String("write", "", "also write the table into the marked section of this file, named from the repository's root")
)

func TestMain(m *testing.M) { harness.Main(m, harness.Options{}) }

func chosenFaults(t *testing.T) []fault {
	t.Helper()
	pattern, err := regexp.Compile("^(" + *faultPattern + ")$")
	require.NoError(t, err, "-faults")
	chosen := slices.DeleteFunc(allFaults(), func(f fault) bool { return !pattern.MatchString(f.name) })
	require.NotEmpty(t, chosen, "-faults matches none of %s", strings.ReplaceAll(trial{faults: allFaults()}.name(), "+", ", "))
	return chosen
}

// runTrials runs each trial as a subtest, on one cluster for each kind of Redis.
func runTrials(t *testing.T, binary string, trials []trial, judge func(*testing.T, trial, result)) (results []result) {
	t.Helper()
	for kind, name := range []string{"one-redis", "sentinel"} {
		withSentinels := kind == 1
		share := slices.DeleteFunc(slices.Clone(trials), func(plan trial) bool { return plan.needsSentinels() != withSentinels })
		if len(share) == 0 {
			continue
		}
		t.Run(name, func(t *testing.T) {
			cluster := startRig(t, binary, withSentinels)
			for _, plan := range share {
				t.Run(fmt.Sprintf("%s/seed-%d", plan.name(), plan.seed), func(t *testing.T) {
					outcome := cluster.run(t, plan)
					results = append(results, outcome)
					judge(t, plan, outcome)
				})
			}
		})
	}
	return results
}

// report prints the table. A failed test leaves the page alone, since the table
// lacks the runs that broke off.
func report(t *testing.T, section string, results []result) {
	t.Helper()
	fmt.Printf("\n%s\n", table(results))
	if *page != "" && !t.Failed() {
		require.NoError(t, writeSection(filepath.Join(repositoryRoot, *page), section, table(results)))
	}
}

func assertPromisesKept(t *testing.T, outcome result) {
	t.Helper()
	for _, f := range outcome.found[:min(len(outcome.found), 10)] {
		t.Errorf("%s: %s", f.breach, f.detail)
	}
	assert.True(t, outcome.audit.OK && outcome.audit.InFlight == 0, "the audit says %+v", outcome.audit)
}

func TestEachFaultAlone(t *testing.T) {
	var trials []trial
	for _, f := range chosenFaults(t) {
		for n := range *seedCount {
			trials = append(trials, trial{faults: []fault{f}, seed: *firstSeed + n, patience: patience})
		}
	}
	results := runTrials(t, harness.Binary(t), trials, func(t *testing.T, _ trial, outcome result) {
		t.Logf("%d wins, resumed after %v", outcome.wins, outcome.resumed.Round(time.Millisecond))
		assertPromisesKept(t, outcome)
		if *resumeWithin > 0 {
			assert.LessOrEqual(t, outcome.resumed, *resumeWithin, "selling resumed late")
		}
	})
	report(t, "faults", results)
}
