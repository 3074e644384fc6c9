package chaos

import (
	"context"
	"crypto/rand"
	"hash/fnv"
	mathrand "math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack/stacktest"
)

// longOutage outlasts a claim's deadline, a loader's lease and a ZooKeeper session.
const longOutage = 8 * time.Second

// trial is one run: a fault or a pair of them, and a seed.
type trial struct {
	faults []fault
	seed   uint64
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

func (t trial) has(trait func(fault) bool) bool { return slices.ContainsFunc(t.faults, trait) }

func (t trial) needsSentinels() bool { return t.has(func(f fault) bool { return f.needsSentinels }) }

// knownLimit reports whether the faults together may lose a win.
func (t trial) knownLimit() bool {
	return t.has(func(f fault) bool { return f.losesRedisData }) && t.has(func(f fault) bool { return f.losesUnstoredClaims })
}

// result is what came of a trial.
type result struct {
	name           string
	wins, payments int
	found          findings
	// resumed is the time from the fault's end until every entrance had granted a claim.
	resumed time.Duration
	// audit is the product's own verdict, and alarmed says that an alert would fire.
	audit   sale.Audit
	alarmed bool
}

// run holds a sale on a fresh activity, with the trial's faults in its middle.
func (r *rig) run(t *testing.T, plan trial) result {
	t.Helper()
	name := fnv.New64()
	_, _ = name.Write([]byte(plan.name()))
	s := &scene{rig: r, t: t, random: mathrand.New(mathrand.NewPCG(plan.seed, name.Sum64())), activityID: "chaos-" + rand.Text()[:10]}
	s.leader = r.waitWhole(t)
	rebuilds := r.rebuilds(t)
	nodes := r.Nodes(t)
	terms := newTerms(s.activityID, plan.seed)
	w := &workload{shop: newShop(t, r.Cluster, r.Open(t, terms)), admin: r.admin, seed: plan.seed, terms: terms}
	t.Log("activity", s.activityID, "from", time.Now().Format(time.TimeOnly+".000"))

	stopWorkload := w.start(t.Context())
	t.Cleanup(stopWorkload)
	s.play(plan)
	outcome := result{name: plan.name(), resumed: timeToSell(t, w.shop, append([]string{r.URL}, nodes...))}
	hold(t, 400*time.Millisecond)
	stopping := time.Now()
	stopWorkload()
	told := w.shop.history()
	outcome.payments = len(told.payments)
	for _, c := range told.claims {
		if c.answer == won {
			outcome.wins++
		}
	}

	var err error
	outcome.found, err = (&reckoning{workload: w, db: r.db, nodes: nodes, patience: plan.patience}).reckon(t.Context())
	require.NoError(t, err)
	within(t.Context(), plan.patience, func() bool {
		outcome.audit, err = r.admin.Audit(t.Context(), s.activityID)
		return err == nil && outcome.audit.InFlight == 0
	})
	require.NoError(t, err)
	t.Log("reckoned in", time.Since(stopping).Round(time.Millisecond))
	outcome.alarmed = r.rebuilds(t) > rebuilds
	stacktest.WaitFor(t, "the sale to end", func(ctx context.Context) error {
		_, err := r.admin.End(ctx, s.activityID)
		return err
	})
	return outcome
}

// play starts the faults one after the other, and ends them in reverse.
func (s *scene) play(plan trial) {
	hold(s.t, between(s.random, 400*time.Millisecond, 800*time.Millisecond))
	var mends []func()
	for _, f := range plan.faults {
		mends = append(mends, f.strike(s))
	}
	outage := between(s.random, 100*time.Millisecond, 1200*time.Millisecond)
	if plan.seed%5 == 0 && plan.has(func(f fault) bool { return f.silent }) {
		outage = longOutage
	}
	hold(s.t, outage)
	slices.Reverse(mends)
	all(mends...)()
}

// timeToSell returns how long it takes until each entrance has granted a new claim.
func timeToSell(t *testing.T, s *shop, entrances []string) time.Duration {
	t.Helper()
	start := time.Now()
	selling := make([]bool, len(entrances))
	var trying sync.WaitGroup
	for n, entrance := range entrances {
		trying.Go(func() {
			selling[n] = within(t.Context(), stacktest.Patience, func() bool {
				return s.claim(t.Context(), entrance, s.stranger(), ample, 1).answer == won
			})
		})
	}
	trying.Wait()
	require.NotContains(t, selling, false, "selling did not resume at all of %v", entrances)
	return time.Since(start)
}

// rebuilds sums the counter behind the shipped alert FlashsaleGateRebuilt.
func (r *rig) rebuilds(t *testing.T) (sum float64) {
	t.Helper()
	for _, name := range couponSyncNames {
		sum += r.Metric(t, r.At(t, name), "flashsale_rebuilds_total")
	}
	return sum
}
