package chaos

import (
	"context"
	"crypto/rand"
	"errors"
	"hash/fnv"
	mathrand "math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack/stacktest"
)

// longOutage outlasts a claim's deadline, a loader's lease and a ZooKeeper session.
const longOutage = 8 * time.Second

// result is what came of a trial.
type result struct {
	name           string
	wins, payments int
	found          findings
	// resumed is the time from the fault's end until every entrance had granted a claim.
	resumed time.Duration
	// audits are the product's own verdicts, on the sale and the draw.
	audits []sale.Audit
	failed bool
}

// run holds a sale on a fresh activity, with the trial's faults in its middle.
func (r *rig) run(t *testing.T, plan trial) result {
	t.Helper()
	name := fnv.New64()
	_, _ = name.Write([]byte(plan.name()))
	s := &scene{rig: r, t: t, random: mathrand.New(mathrand.NewPCG(plan.seed, name.Sum64())), activityID: "chaos-" + rand.Text()[:10]}
	s.leader, s.alone = r.waitWhole(t), len(plan.faults) == 1
	nodes := r.Nodes(t)
	stacktest.WaitFor(t, "a shopper to be blocked", func(ctx context.Context) error {
		_, err := r.admin.Block(ctx, sale.BlockRequest{ShopperIDs: []string{blockedShopper}})
		return err
	})
	terms := newTerms(s.activityID, plan.seed)
	w := &workload{shop: newShop(t, r.Cluster, r.Open(t, terms)), admin: r.admin, seed: plan.seed, terms: terms, nodes: nodes, crowded: plan.crowded}
	_, err := r.admin.UploadCodes(t.Context(), s.activityID, coded, ownCodesOf(s.activityID), func(int) {})
	require.NoError(t, err)
	drawTerms := newDrawTerms(s.activityID+"-draw", mathrand.New(mathrand.NewPCG(name.Sum64(), plan.seed)))
	s.workload, w.lottery = w, &lottery{shop: newShop(t, r.Cluster, r.Open(t, drawTerms)), terms: drawTerms}
	t.Log("activity", s.activityID, "from", time.Now().Format(time.TimeOnly+".000"))

	stopWorkload := w.start(t.Context())
	t.Cleanup(stopWorkload)
	s.play(plan)
	outcome := result{name: plan.row(), resumed: timeToSell(t, w.shop, append([]string{r.URL}, nodes...))}
	hold(t, 300*time.Millisecond)
	stopping := time.Now()
	stopWorkload()
	told := w.shop.history()
	outcome.payments = len(told.payments)
	for _, c := range told.claims {
		if c.answer == won {
			outcome.wins++
		}
	}

	var ofLine findings
	var drawing errgroup.Group
	drawing.Go(func() (err error) {
		ofLine, err = w.lottery.reckon(t.Context(), r.admin, r.db, plan.patience)
		return err
	})
	ofSale, err := (&reckoning{workload: w, db: r.db, patience: plan.patience}).reckon(t.Context())
	require.NoError(t, errors.Join(err, drawing.Wait()))
	outcome.found = slices.Concat(ofSale, ofLine)
	outcome.audits = []sale.Audit{r.auditAndEnd(t, s.activityID, plan.patience), r.auditAndEnd(t, drawTerms.ID, plan.patience)}
	t.Log("reckoned in", time.Since(stopping).Round(time.Millisecond))
	return outcome
}

func (r *rig) auditAndEnd(t *testing.T, activityID string, patience time.Duration) (audit sale.Audit) {
	t.Helper()
	var err error
	within(t.Context(), patience, func() bool {
		audit, err = r.admin.Audit(t.Context(), activityID)
		return err == nil && audit.InFlight == 0
	})
	require.NoError(t, err)
	stacktest.WaitFor(t, "the sale to end", func(ctx context.Context) error {
		_, err := r.admin.End(ctx, activityID)
		return err
	})
	return audit
}

// play starts the faults one after the other. The last to end outlasts the others by the outage.
func (s *scene) play(plan trial) {
	hold(s.t, between(s.random, 300*time.Millisecond, 700*time.Millisecond))
	starts, ends := plan.schedule()
	mends := map[string]func(){}
	for _, f := range starts {
		mends[f.name] = f.strike(s)
	}
	for n, f := range ends {
		outage := between(s.random, 100*time.Millisecond, 1200*time.Millisecond)
		if n < len(ends)-1 {
			outage /= 4
		} else if plan.seed%5 == 0 && f.silent {
			outage = longOutage
		}
		hold(s.t, outage)
		mends[f.name]()
	}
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
				return s.claimAsStranger(t.Context(), entrance, ample, 1).answer == won
			})
		})
	}
	trying.Wait()
	require.NotContains(t, selling, false, "selling did not resume at all of %v", entrances)
	return time.Since(start)
}
