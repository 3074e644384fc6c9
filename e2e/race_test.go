package e2e

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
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
	c := harness.Shared(t)
	const shoppers = 1200
	drop := c.Open(t, harness.Activity(t, harness.Coupon("c", shoppers+1))) // Never sold out, so a second try always gets a final answer.

	var answered atomic.Int64
	midSale := make(chan struct{})
	var replies []*harness.Reply
	var err error
	var racing sync.WaitGroup
	reachMidSale := sync.OnceFunc(func() { close(midSale) })
	racing.Go(func() {
		defer reachMidSale()
		replies, err = harness.Crowd(crowdFor(c, shoppers, drop.Items[0].ClaimURL, c.URL), func(ctx context.Context, request harness.Request) (*harness.Reply, error) {
			if answered.Add(1) == shoppers/4 {
				reachMidSale()
			}
			return c.TryInsist(ctx, request)
		})
	})
	<-midSale
	c.Kill(t, "node-2")
	racing.Wait()

	require.NoError(t, err)
	var told []sale.OrderID
	for _, reply := range replies {
		require.True(t, reply.Status == http.StatusAccepted || reply.Code() == sale.CodeAlreadyClaimed, "%s", reply)
		told = append(told, reply.OrderID())
	}
	c.RequireOrders(t, drop.ID, told...)
	assert.Equal(t, sale.Counts{Available: 1, Sold: shoppers}, c.Activity(t, drop.ID).Items[0].Counts)
}
