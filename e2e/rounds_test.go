package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
)

// newShoppers returns the claims of that many shoppers, spread over the nodes.
func newShoppers(t *testing.T, c *harness.Cluster, claimURL string, count int) []harness.Request {
	claims, nodes, prefix := make([]harness.Request, count), c.Nodes(t), harness.NewID(t)
	for n := range claims {
		claims[n] = c.ClaimRequest(nodes[n%len(nodes)]+claimURL, fmt.Sprint(prefix, n))
	}
	return claims
}

func TestARoundOpensOnTimeWithOnlyRedisAndTheBrokerLeft(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	away := []string{sale.RoleCouponSync, stack.ZooKeeper, stack.MySQL}
	var first sale.ShopActivity
	var wins []sale.OrderID
	var at time.Time
	// On a busy machine the release may come before all is set, and then it is tried with more time.
	for lead := 2 * time.Second; ; lead *= 2 {
		d := harness.Activity(t, harness.Coupon("c", 12))
		at = time.Now().Add(lead).UTC().Truncate(time.Millisecond)
		d.Items[0].Releases = []sale.Release{{At: at, Units: 4}, {At: d.EndsAt.Add(-time.Minute), Units: 5}}
		first = c.Open(t, d)
		wins = harness.Wins(c.AtOnce(t, newShoppers(t, c, first.Items[0].ClaimURL, 2)...))
		for _, name := range away {
			c.Freeze(t, name)
		}
		if time.Now().Before(at) {
			break
		}
		for _, name := range away {
			c.Thaw(t, name)
		}
	}
	require.Len(t, wins, 2)
	assert.Equal(t, &at, first.Items[0].NextReleaseAt)

	second := c.AwaitNodes(t, first.ID, func(listed sale.ShopActivity) bool {
		released := !listed.ServerTime.Before(at)
		require.Equal(t, released, listed.Items[0].ClaimURL != first.Items[0].ClaimURL, "at %v", listed.ServerTime)
		return released && listed.Items[0].Remaining == 5
	})
	c.Claim(t, first.Items[0].ClaimURL, "stale").RequireProblem(t, http.StatusForbidden, sale.CodeWrongCode)
	replies := c.AtOnce(t, newShoppers(t, c, second.Items[0].ClaimURL, 40)...)
	assert.Equal(t, map[sale.Code]int{harness.Won: 5, sale.CodeSoldOut: 35}, harness.Outcomes(replies))
	awaitRefusal(t, c, second, sale.StateBetweenReleases)

	c.Freeze(t, stack.Redis)
	awaitRefusal(t, c, second, sale.StateBetweenReleases)
	for _, name := range append(away, stack.Redis) {
		c.Thaw(t, name)
	}
	c.RequireOrders(t, first.ID, append(wins, harness.Wins(replies)...)...)
}

func TestReleasesAreEditedLiveAndSurviveARebuild(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	d := harness.Activity(t, harness.Item("shoe", 100, 4))
	later := d.EndsAt.Add(-time.Minute)
	d.Items[0].Releases = []sale.Release{{At: later, Units: 3}}
	shop := c.Open(t, d)
	order := storedWin(t, c, shop.Items[0], "ann")
	awaitRefusal(t, c, shop, sale.StateBetweenReleases)

	c.As(t, "ann", http.MethodPost, orderPath(order.ID)+"/cancel", nil).Require(t, http.StatusOK)
	winOnceReturned(t, c, shop.Items[0].ClaimURL, "bo")
	control(t, c, d.ID, "rebuild")
	awaitRefusal(t, c, shop, sale.StateBetweenReleases)
	item := c.Activity(t, d.ID).Items[0]
	assert.Equal(t, []any{sale.StateBetweenReleases, sale.Counts{Held: 1}, &later}, []any{item.State, item.Counts, item.NextReleaseAt})

	d.Items[0].Releases = []sale.Release{{At: d.StartsAt.Add(time.Second), Units: 2}, {At: later, Units: 1}}
	c.Put(t, d)
	next := c.AwaitNodes(t, d.ID, func(listed sale.ShopActivity) bool { return listed.Items[0].Remaining == 2 })
	assert.NotEqual(t, shop.Items[0].ClaimURL, next.Items[0].ClaimURL)
	assert.Len(t, harness.Wins(c.AtOnce(t, newShoppers(t, c, next.Items[0].ClaimURL, 20)...)), 2)

	d.Items[0].Releases[1].Units = 2 // Now fewer are released than are taken, which takes nothing back.
	assert.Equal(t, sale.Counts{Held: 3}, c.Put(t, d).Items[0].Counts)
	c.RequireCleanAudit(t, d.ID)
}
