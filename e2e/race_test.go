package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
)

// crowdFor returns a claim for each of that many shoppers, at the base URLs in turn.
func crowdFor(c *harness.Cluster, shoppers int, claimURL string, bases ...string) []harness.Request {
	requests := make([]harness.Request, shoppers)
	for n := range requests {
		requests[n] = c.ClaimRequest(bases[n%len(bases)]+claimURL, fmt.Sprint("shopper-", n))
	}
	return requests
}

func TestTwoThousandShoppersWinExactlyTheStock(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	drop := c.Open(t, harness.Activity(t, harness.Coupon("c", 200)))

	replies := c.AtOnce(t, crowdFor(c, 2000, drop.Items[0].ClaimURL, c.Nodes(t)...)...)

	require.Equal(t, map[sale.Code]int{harness.Won: 200, sale.CodeSoldOut: 1800}, harness.Outcomes(replies))
	c.RequireOrders(t, drop.ID, harness.Wins(replies)...)
	winners, coupons := map[sale.OrderID]string{}, map[string]bool{}
	for n, reply := range replies {
		winners[reply.OrderID()] = fmt.Sprint("shopper-", n)
	}
	for _, order := range c.Orders(t, drop.ID) {
		assert.Equal(t, winners[order.ID], order.ShopperID)
		assert.Equal(t, sale.StatusConfirmed, order.Status)
		require.NotNil(t, order.CouponCode)
		coupons[*order.CouponCode] = true
	}
	assert.Len(t, coupons, 200)
	assert.Equal(t, sale.Counts{Sold: 200}, c.Activity(t, drop.ID).Items[0].Counts)
}

func TestOneShopperOnThreeNodesAtOnceWinsOnce(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	drop := c.Open(t, harness.Activity(t, harness.Coupon("c", 100)))
	var wins []sale.OrderID
	for round := range 20 {
		var requests []harness.Request
		for _, node := range c.Nodes(t) {
			requests = append(requests, c.ClaimRequest(node+drop.Items[0].ClaimURL, fmt.Sprint("shopper-", round)))
		}
		replies := c.AtOnce(t, requests...)
		require.Equal(t, map[sale.Code]int{harness.Won: 1, sale.CodeAlreadyClaimed: 2}, harness.Outcomes(replies))
		wins = append(wins, harness.Wins(replies)...)
		for _, reply := range replies {
			assert.Equal(t, wins[round], reply.OrderID())
		}
	}
	c.RequireOrders(t, drop.ID, wins...)
}

func TestTwoClaimsForTheWholeStockGiveOneWin(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	shoe := harness.Item("shoe", 499, 2)
	shoe.MaxQuantity = 2
	drop := c.Open(t, harness.Activity(t, shoe))
	requests := crowdFor(c, 2, drop.Items[0].ClaimURL, c.Nodes(t)...)
	requests[0].Body, requests[1].Body = `{"quantity": 2}`, `{"quantity": 2}`

	replies := c.AtOnce(t, requests...)

	require.Equal(t, map[sale.Code]int{harness.Won: 1, sale.CodeSoldOut: 1}, harness.Outcomes(replies))
	c.RequireOrders(t, drop.ID, harness.Wins(replies)...)
	assert.Equal(t, sale.Counts{Held: 2}, c.Activity(t, drop.ID).Items[0].Counts)
}

func TestANodeKilledMidSaleLosesAndDoublesNothing(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	// The node dies when Redis has granted this shopper's batch, and nobody else knows.
	const unlucky = "shopper-whose-node-dies"
	var pid atomic.Int64
	server := c.Process(t, stack.Redis)
	addr, lost := loseOneReply(t, server.Addr, unlucky, func() { _ = syscall.Kill(int(pid.Load()), syscall.SIGKILL) })
	node := c.Replace(t, "node-2", "--redis-url", strings.Replace(server.URL, server.Addr, addr, 1))
	pid.Store(int64(node.PID()))
	const shoppers = 1200
	drop := c.Open(t, harness.Activity(t, harness.Coupon("c", shoppers+2))) // Never sold out, so a second try always gets a final answer.
	claimURL := drop.Items[0].ClaimURL

	var sent atomic.Int64
	replies, err := harness.Crowd(crowdFor(c, shoppers, claimURL, c.URL), func(ctx context.Context, request harness.Request) (*harness.Reply, error) {
		if sent.Add(1) == shoppers/4 {
			for patient := time.Now().Add(harness.Patience); !lost.Load() && time.Now().Before(patient); {
				_, _ = c.Try(ctx, c.ClaimRequest(node.URL+claimURL, unlucky)) // An overloaded node turns it away unasked.
			}
		}
		return c.TryInsist(ctx, request)
	})
	require.NoError(t, err)
	require.True(t, lost.Load())
	node.Kill()
	node.Start(t)

	untold := c.Insist(t, c.ClaimRequest(claimURL, unlucky))
	untold.RequireProblem(t, http.StatusConflict, sale.CodeAlreadyClaimed)
	told := []sale.OrderID{untold.OrderID()}
	for _, reply := range replies {
		require.True(t, reply.Status == http.StatusAccepted || reply.Code() == sale.CodeAlreadyClaimed, "%s", reply)
		told = append(told, reply.OrderID())
	}
	c.RequireOrders(t, drop.ID, told...)
	assert.Equal(t, sale.Counts{Available: 1, Sold: shoppers + 1}, c.Activity(t, drop.ID).Items[0].Counts)
}
