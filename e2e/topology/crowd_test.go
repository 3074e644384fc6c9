//go:build topology

package topology

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

const (
	ampleStock    = 1_000_000
	claimersASale = 4
	claimInterval = 80 * time.Millisecond
)

// crowd keeps claiming through nginx, a new shopper after each win, and
// remembers what the shoppers were told.
type crowd struct {
	cluster *harness.Cluster
	sales   []*runningSale
	enough  chan struct{}
	done    sync.WaitGroup

	mu       sync.Mutex
	failures []string // answers that were not final
}

type runningSale struct {
	definition sale.Definition
	claimURL   string
	wins       map[string]sale.OrderID // by shopper; guarded by crowd.mu
}

func newSale(t *testing.T) sale.Definition {
	return harness.Activity(t, harness.Coupon("c", ampleStock))
}

// startCrowd opens the sales and returns once they are selling.
func startCrowd(t *testing.T, c *harness.Cluster, definitions ...sale.Definition) *crowd {
	t.Helper()
	cr := &crowd{cluster: c, enough: make(chan struct{})}
	for _, definition := range definitions {
		s := &runningSale{definition: definition, claimURL: c.Open(t, definition).Items[0].ClaimURL, wins: map[string]sale.OrderID{}}
		cr.sales = append(cr.sales, s)
		for claimer := range claimersASale {
			cr.done.Go(func() { cr.keepClaiming(t.Context(), s, claimer) })
		}
	}
	t.Cleanup(cr.done.Wait)
	cr.requireSelling(t)
	return cr
}

// keepClaiming repeats a shopper's claim until its answer is final, as clients are told to.
func (cr *crowd) keepClaiming(ctx context.Context, s *runningSale, claimer int) {
	pace := time.NewTicker(claimInterval)
	defer pace.Stop()
	for n := 0; ; {
		select {
		case <-ctx.Done():
			return
		case <-pace.C:
		}
		if !cr.claim(ctx, s, fmt.Sprintf("shopper-%d-%d", claimer, n)) {
			continue
		}
		n++
		select {
		case <-cr.enough:
			return
		default:
		}
	}
}

func (cr *crowd) claim(ctx context.Context, s *runningSale, shopper string) (final bool) {
	reply, err := cr.cluster.Try(ctx, cr.cluster.ClaimRequest(s.claimURL, shopper))
	cr.mu.Lock()
	defer cr.mu.Unlock()
	if err != nil || reply.OrderID() == 0 {
		cr.failures = append(cr.failures, fmt.Sprint(reply, err))
		return false
	}
	s.wins[shopper] = reply.OrderID()
	return true
}

func (cr *crowd) wins(s *runningSale) map[string]sale.OrderID {
	cr.mu.Lock()
	defer cr.mu.Unlock()
	return maps.Clone(s.wins)
}

// requireSelling waits until every sale has new wins, and they are stored.
func (cr *crowd) requireSelling(t *testing.T) {
	t.Helper()
	for _, s := range cr.sales {
		before := cr.wins(s)
		harness.WaitFor(t, "new wins", func(context.Context) error {
			cr.mu.Lock()
			defer cr.mu.Unlock()
			if len(s.wins) < len(before)+5*claimersASale {
				return fmt.Errorf("the last failures are %q", cr.failures[max(0, len(cr.failures)-3):])
			}
			return nil
		})
		for shopper, id := range cr.wins(s) {
			if before[shopper] == 0 {
				require.Equal(t, sale.StatusConfirmed, cr.cluster.Stored(t, id).Status)
			}
		}
	}
}

// finish lets the crowd finish its last claims, requires that the ledger holds
// exactly the wins, and then sells exactly the last few units.
func (cr *crowd) finish(t *testing.T) {
	t.Helper()
	cr.requireSelling(t)
	close(cr.enough)
	cr.done.Wait()
	c := cr.cluster
	for _, s := range cr.sales {
		c.RequireCleanAudit(t, s.definition.ID)
		orders := c.Orders(t, s.definition.ID)
		stored := map[string]sale.OrderID{}
		for _, order := range orders {
			assert.Equal(t, sale.StatusConfirmed, order.Status)
			stored[order.ShopperID] = order.ID
		}
		require.Equal(t, s.wins, stored)
		require.Len(t, orders, len(s.wins))

		const left = 3
		s.definition.Items[0].Stock = sale.OwnStock(len(orders) + left)
		c.Put(t, s.definition)
		for n := range left {
			c.Win(t, s.claimURL, fmt.Sprint("last-", n))
		}
		c.Claim(t, s.claimURL, "late").RequireProblem(t, http.StatusConflict, sale.CodeSoldOut)
		c.RequireCleanAudit(t, s.definition.ID)
		t.Logf("%s: %d wins, all stored once", s.definition.ID, len(orders)+left)
	}
	t.Logf("%d claims had to be repeated", len(cr.failures))
}

// finishUnnoticed is finish for faults that no shopper may notice.
func (cr *crowd) finishUnnoticed(t *testing.T) {
	t.Helper()
	cr.finish(t)
	assert.Empty(t, cr.failures)
}
