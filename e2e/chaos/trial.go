package chaos

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
)

// The values of --answer-after.
const (
	afterRedis  = "redis"
	afterBroker = "broker"
)

// trial is one run: a fault or a pair of them, and a seed.
type trial struct {
	faults      []fault
	answerAfter string
	// crowded adds as many claims as the cluster can answer.
	crowded bool
	seed    uint64
	// patience is how long the ledger gets to catch up before a promise counts as broken.
	patience time.Duration
}

func (t trial) name() string {
	var names []string
	for _, f := range t.faults {
		names = append(names, f.name)
	}
	return strings.Join(names, "+")
}

// row names the trial in a table. The seeds of a fault alone take both settings in turn.
func (t trial) row() string {
	if len(t.faults) > 1 && t.answerAfter == afterRedis {
		return t.name() + " (redis)"
	}
	return t.name()
}

// command returns what repeats the trial, which is a subtest of that test.
func (t trial) command(subtest *testing.T) string {
	test, _, _ := strings.Cut(subtest.Name(), "/")
	return fmt.Sprintf("go test -tags chaos -v ./e2e/chaos -run %s -faults '%s' -seed %d", test, regexp.QuoteMeta(t.name()), t.seed)
}

func (t trial) layout() layout {
	l := layout{answerAfter: t.answerAfter}
	for _, f := range t.faults {
		if f.needs != nil {
			f.needs(&l)
		}
	}
	return l
}

// trialOf returns the trial with that name.
func trialOf(name string) trial {
	plan, faults := trial{answerAfter: afterBroker}, allFaults()
	for part := range strings.SplitSeq(name, "+") {
		plan.faults = append(plan.faults, faults[slices.IndexFunc(faults, func(f fault) bool { return f.name == part })])
	}
	return plan
}

// allPairs lists each pair of faults that can be staged, with a loss of Redis's data first.
func allPairs() (pairs []trial) {
	faults := allFaults()
	for n, a := range faults {
		for _, b := range faults[n+1:] {
			pair := []fault{a, b}
			if b.losesRedisData && !a.losesRedisData {
				slices.Reverse(pair)
			}
			if combine(pair[0], pair[1]) {
				pairs = append(pairs, trial{faults: pair, answerAfter: afterBroker})
			}
		}
	}
	return pairs
}

func combine(first, second fault) bool {
	switch {
	case first.target == wholeHost || second.target == wholeHost:
		return false
	case first.target != second.target:
		return true
	default:
		// A plain Redis can lose its data while its links fail. After a flush, its process can also be hit again.
		return first.losesRedisData && first.needs == nil && second.needs == nil && (second.onLinks || first.name == "flush-redis")
	}
}

// schedule returns the order in which the faults start, and that in which they end.
//
// Which starts first goes by the seed. Mostly Redis is back first, so that the
// gate is rebuilt while the other fault lasts.
func (t trial) schedule() (starts, ends []fault) {
	starts, ends = slices.Clone(t.faults), slices.Clone(t.faults)
	if len(t.faults) == 1 {
		return starts, ends
	}
	oneProcess := ends[0].target == stack.Redis && ends[1].target == stack.Redis && !ends[1].onLinks
	if t.seed%2 == 1 && !oneProcess {
		slices.Reverse(starts)
	}
	if t.seed%5 == 3 {
		slices.Reverse(ends)
	}
	// A leader is caught at work, and a new one is seen, only in a sound cluster.
	if starts[1].name == deposedLeader {
		slices.Reverse(starts)
	}
	if ends[0].target == sale.RoleCouponSync {
		slices.Reverse(ends)
	}
	return starts, ends
}
