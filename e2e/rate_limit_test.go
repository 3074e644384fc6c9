package e2e

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

const defaultClaimRate = 5

func TestTheRateLimitHoldsOverAllNodesAndForOneShopperOnly(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	drop, other := c.Open(t, harness.Activity(t, harness.Coupon("c", 500))), c.Open(t, harness.Activity(t, harness.Coupon("c", 5)))
	claimURL := drop.Items[0].ClaimURL
	var burst []harness.Request
	for _, node := range slices.Repeat(c.Nodes(t), 30) {
		burst = append(burst, c.ClaimRequest(node+claimURL, "eager"))
	}

	began := time.Now()
	replies := c.AtOnce(t, burst...)
	refilled := int(time.Since(began).Seconds() * defaultClaimRate)

	outcomes := harness.Outcomes(replies)
	passed := outcomes[harness.Won] + outcomes[sale.CodeAlreadyClaimed]
	assert.Equal(t, 1, outcomes[harness.Won])
	assert.GreaterOrEqual(t, passed, defaultClaimRate, "a burst passes")
	assert.LessOrEqual(t, passed, defaultClaimRate+refilled)
	require.Equal(t, len(burst)-passed, outcomes[sale.CodeRateLimited], outcomes)
	for _, reply := range replies {
		if reply.Code() == sale.CodeRateLimited {
			assert.Equal(t, "1", reply.Require(t, http.StatusTooManyRequests).Header.Get("Retry-After"))
		}
	}

	c.Win(t, other.Items[0].ClaimURL, "eager")
	neighbours := c.AtOnce(t, crowdFor(c, 200, claimURL, c.URL)...)
	assert.Equal(t, map[sale.Code]int{harness.Won: 200}, harness.Outcomes(neighbours), "shoppers behind the same address")
	c.Insist(t, burst[0]).RequireProblem(t, http.StatusConflict, sale.CodeAlreadyClaimed)
	c.RequireOrders(t, drop.ID, harness.Wins(append(replies, neighbours...))...)
}

func TestRefusalsThatAreTheSameForEverybodyDoNotCount(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	drop := c.Open(t, harness.Activity(t, harness.Coupon("gone", 0), harness.Coupon("c", 5)))

	replies := c.AtOnce(t, slices.Repeat([]harness.Request{c.ClaimRequest(drop.Items[0].ClaimURL, "a")}, 30)...)

	assert.Equal(t, map[sale.Code]int{sale.CodeSoldOut: 30}, harness.Outcomes(replies))
	c.RequireOrders(t, drop.ID, c.Win(t, drop.Items[1].ClaimURL, "a"))
}
