package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"flashsale/e2e/harness"
	"flashsale/e2e/link"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
)

// raceUntilStopped has new shoppers claim on every node. stop returns their wins.
func raceUntilStopped(t *testing.T, c *harness.Cluster, claimURL string) (stop func() []sale.OrderID) {
	t.Helper()
	var racers errgroup.Group
	var stopped atomic.Bool
	nodes := c.Nodes(t)
	wins := make([][]sale.OrderID, 2*len(nodes))
	for racer := range wins {
		racers.Go(func() error {
			for n := 0; !stopped.Load(); n++ {
				reply, err := c.Try(t.Context(), c.ClaimRequest(nodes[racer%len(nodes)]+claimURL, fmt.Sprint(racer, "-", n)))
				switch {
				case err != nil:
					return err
				case reply.Status == http.StatusAccepted:
					wins[racer] = append(wins[racer], reply.OrderID())
				case reply.Code() != sale.CodeSoldOut:
					return errors.New(reply.String())
				}
			}
			return nil
		})
	}
	return func() (all []sale.OrderID) {
		stopped.Store(true)
		require.NoError(t, racers.Wait())
		for _, won := range wins {
			all = append(all, won...)
		}
		return all
	}
}

func TestStockRaisedAndLoweredAgainAndAgainDuringARace(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Coupon("c", 10))
	shop := c.Open(t, definition)
	stop := raceUntilStopped(t, c, shop.Items[0].ClaimURL)

	var stock, taken, lowered, refused int64
	for round := int64(0); round < 15 || refused == 0 || stock > taken+100; round++ {
		require.Less(t, round, int64(500), "%d cuts were accepted and %d refused", lowered, refused)
		item := c.Put(t, withStock(definition, taken+1000)).Items[0]
		// The cut aims near what is taken, where it races with the claims.
		cut := max(0, int64(item.Stock)-item.Available-1+round%5*15)
		reply := putActivity(t, c, withStock(definition, cut))
		if reply.Status == http.StatusOK {
			stock, lowered = cut, lowered+1
		} else {
			reply.RequireProblem(t, http.StatusConflict, sale.CodeStockBelowTaken)
			stock, refused = int64(item.Stock), refused+1
		}
		item = c.Activity(t, shop.ID).Items[0]
		require.Equal(t, stock, int64(item.Stock))
		require.GreaterOrEqual(t, item.Held+item.Sold, taken)
		taken = item.Held + item.Sold
		require.LessOrEqual(t, taken, stock)
	}
	awaitItemState(t, c, shop.ID, sale.StateSoldOut)
	wins := stop()

	require.Len(t, wins, int(stock))
	require.Positive(t, lowered)
	c.RequireOrders(t, shop.ID, wins...)
	requireUnits(t, c, shop.ID, sale.Counts{Sold: stock})
}

func awaitGateRevision(t *testing.T, c *harness.Cluster, id string, want int64) {
	t.Helper()
	redis := c.Redis(t)
	require.Eventually(t, func() bool {
		revision, err := redis.HGet(t.Context(), "fs:{"+id+"}:gate", "revision").Int64()
		return err == nil && revision == want
	}, harness.Patience, harness.Tick)
}

func TestAnEditOutlivesTheCouponSyncThatTookIt(t *testing.T) {
	harness.Alone(t)
	for name, inRedis := range map[string]bool{"before Redis has it": false, "after Redis has it": true} {
		t.Run(name, func(t *testing.T) {
			c := harness.Shared(t)
			definition := harness.Activity(t, harness.Coupon("c", 1))
			shop := c.Open(t, definition)
			storedWin(t, c, shop.Items[0], "alice")
			c.AtRest(t, shop.ID)
			redis := c.Process(t, stack.Redis)
			toRedis := link.New(t, redis.Addr)
			doomed := c.Replace(t, sale.RoleCouponSync, "--redis-url", strings.Replace(redis.URL, redis.Addr, toRedis.Addr, 1))
			revision := c.Activity(t, shop.ID).Revision

			if inRedis {
				toRedis.Delay(t, link.Replies, 500*time.Millisecond)
			} else {
				toRedis.Drop(t, link.Requests)
			}
			var sending errgroup.Group
			sending.Go(func() error {
				reply, err := c.Try(t.Context(), putIfMatch(c, withStock(definition, 2), "*"))
				if err == nil && reply.Status != http.StatusOK && reply.Code() != sale.CodeUnavailable {
					return errors.New(reply.String())
				}
				return err
			})
			if inRedis {
				awaitGateRevision(t, c, shop.ID, revision+1)
			} else {
				harness.Await(t, c, "/admin/v1/audit?activity="+shop.ID, c.AdminToken, func(audit sale.Audit) bool { return audit.InFlight > 0 })
			}
			doomed.Kill()
			require.NoError(t, sending.Wait())

			if inRedis { // The new unit is sold while the ledger still has the edit as pending.
				c.AwaitStatus(t, winOnceReturned(t, c, shop.Items[0].ClaimURL, "bob"), sale.StatusConfirmed)
			}
			c.Resume(t, sale.RoleCouponSync)
			if !inRedis {
				winOnceReturned(t, c, shop.Items[0].ClaimURL, "bob")
			}
			requireUnits(t, c, shop.ID, sale.Counts{Sold: 2})
			assert.Equal(t, withStock(definition, 2), c.Activity(t, shop.ID).Definition())
			c.AwaitNodes(t, shop.ID, func(listed sale.ShopActivity) bool { return listed.Items[0].Stock == 2 })
		})
	}
}
