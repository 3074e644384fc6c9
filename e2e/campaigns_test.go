package e2e

import (
	"fmt"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/formats/activityfile"
)

// campaign is a file of examples/activities under a new id.
type campaign struct {
	cluster    *harness.Cluster
	definition sale.Definition
	shop       sale.ShopActivity
}

func newCampaign(t *testing.T, name string) *campaign {
	t.Helper()
	content, err := os.ReadFile("../examples/activities/" + name)
	require.NoError(t, err)
	activities, err := activityfile.Read(name, activityfile.YAML, content, harness.NewID(t))
	require.NoError(t, err)
	return &campaign{cluster: harness.Shared(t), definition: activities[0].Definition}
}

// goTo moves all the campaign's times, so that it is as far past its start as given.
func (c *campaign) goTo(t *testing.T, sinceStart time.Duration) {
	t.Helper()
	moved, err := c.definition.Copy(c.definition.ID, time.Now().Add(-sinceStart).Truncate(time.Second))
	require.NoError(t, err)
	require.Empty(t, harness.Decode[sale.PutResult](t, putActivity(t, c.cluster, moved)).Warnings)
	c.shop = c.cluster.AwaitNodes(t, moved.ID, func(listed sale.ShopActivity) bool {
		return listed.StartsAt.Equal(moved.StartsAt) && listed.Items[0].Remaining > 0
	})
}

// race sends the claims at once, spread over the nodes, and counts their outcomes.
func (c *campaign) race(t *testing.T, claims []harness.Request) map[sale.Code]int {
	t.Helper()
	nodes := c.cluster.Nodes(t)
	for n := range claims {
		claims[n].Path = nodes[n%len(nodes)] + claims[n].Path
	}
	replies, err := harness.Crowd(claims, c.cluster.TryInsist)
	require.NoError(t, err)
	return harness.Outcomes(replies)
}

// mostOfAnyShopper requires a clean audit, and sums each shopper's orders.
func (c *campaign) mostOfAnyShopper(t *testing.T) (most int64) {
	t.Helper()
	c.cluster.RequireCleanAudit(t, c.shop.ID)
	units := map[string]int64{}
	for _, order := range c.cluster.Orders(t, c.shop.ID) {
		units[order.ShopperID] += order.Quantity
		most = max(most, units[order.ShopperID])
	}
	return most
}

func keyedClaim(item sale.ShopItem, token, key string, quantity int64) harness.Request {
	return harness.Request{Method: http.MethodPost, Path: item.ClaimURL, Token: token,
		Header: http.Header{"Idempotency-Key": {key}}, Body: map[string]int64{"quantity": quantity}}
}

func TestTheConcertSellsItsHallOnceAndFourAPerson(t *testing.T) {
	t.Parallel()
	concert := newCampaign(t, "concert.yaml")
	c := concert.cluster
	concert.goTo(t, -20*time.Minute)
	assert.Regexp(t, concert.shop.ID+` .* early_access .* 2 +1000 +0 +0\n`, c.CLI(t, "activity", "list").Output(t))
	var claims []harness.Request
	for n := range 20 {
		for _, key := range []string{"first", "second", "third"} {
			claims = append(claims, keyedClaim(concert.shop.Items[0], c.TokenWith(fmt.Sprint("member-", n), "tier", "member"), key, 2))
		}
		claims = append(claims, keyedClaim(concert.shop.Items[1], c.Token(fmt.Sprint("fan-", n)), "first", 1))
	}
	assert.Equal(t, map[sale.Code]int{harness.Won: 40, sale.CodeLimitReached: 20, sale.CodeNotStarted: 20}, concert.race(t, claims))

	concert.goTo(t, time.Minute)
	claims = nil
	for n := range 250 { // Each wants four seats, at either price.
		for _, item := range concert.shop.Items {
			claims = append(claims, keyedClaim(item, c.Token(fmt.Sprint("fan-", n)), "first", 4))
		}
	}
	assert.Equal(t, (1000-80)/4, concert.race(t, claims)[harness.Won])
	assert.EqualValues(t, 4, concert.mostOfAnyShopper(t))
	after := c.Activity(t, concert.shop.ID)
	assert.Equal(t, sale.Counts{Held: 1000}, after.Pools[0].Counts)
	assert.LessOrEqual(t, after.Items[1].Held, int64(300))
	assert.Regexp(t, `(?s)Early access .*tier=member \(Members\).*4 units per shopper.*Pool hall +1000 units: 0 available.*300 of pool hall`,
		c.CLI(t, "activity", "show", after.ID).Output(t))
}

func TestTheCouponWeekGivesEachRoundAndThreeAPerson(t *testing.T) {
	t.Parallel()
	week := newCampaign(t, "coupon-week.yaml")
	c := week.cluster
	// wishes has each shopper claim every kind, and one more, under keys that are new in each round.
	wishes := func(shoppers int, round string) (claims []harness.Request) {
		for n := range 4 * shoppers {
			claims = append(claims, keyedClaim(week.shop.Items[n%3], c.Token(fmt.Sprint("shopper-", n/4)), fmt.Sprint(round, n), 1))
		}
		return claims
	}
	week.goTo(t, time.Minute)
	assert.Equal(t, 150, week.race(t, wishes(75, "morning"))[harness.Won])
	awaitRefusal(t, c, week.shop, sale.StateBetweenReleases)
	assert.Equal(t, new(week.shop.StartsAt.Add(4*time.Hour)), week.shop.Items[0].NextReleaseAt)
	assert.Contains(t, c.CLI(t, "activity", "show", week.shop.ID).Output(t), "20 of 21 to come, with 1,000 units: 50 at ")

	week.goTo(t, 6*24*time.Hour+11*time.Hour)
	assert.EqualValues(t, 1000, week.shop.Items[0].Remaining, "what nobody took has rolled over")
	assert.Equal(t, map[sale.Code]int{harness.Won: 3*75 - 150, sale.CodeLimitReached: 150 + 75}, week.race(t, wishes(75, "last")))
	assert.EqualValues(t, 3, week.mostOfAnyShopper(t))

	codes := map[string][]string{}
	for _, order := range c.Orders(t, week.shop.ID) {
		require.Equal(t, new(order.ConfirmedAt.Add(7*24*time.Hour)), order.CouponExpiresAt)
		codes[order.ItemID] = append(codes[order.ItemID], *order.CouponCode)
	}
	for n, cart := range []struct {
		item            string
		total, discount int64
	}{{"twenty", 19900, 2000}, {"fifteen", 9999, 1499}, {"fifteen", 40000, 5000}, {"shipping", 3000, 0}} {
		reply := c.Admin(t, http.MethodPost, "/admin/v1/coupons/redeem", map[string]any{"code": codes[cart.item][n], "reference": "cart", "order_total": cart.total})
		assert.Equal(t, &cart.discount, harness.Decode[sale.Coupon](t, reply).Discount, cart.item)
	}
	report := reportOf(t, c, week.shop.ID)
	assert.Equal(t, sale.Sums{UnitsSold: 225, CouponsIssued: 225, CouponsRedeemed: 4, DiscountGiven: 8499, RedeemedOrderTotal: 72899}, report.Total.Sums)
	assert.Equal(t, report.Total.Sums, exportedSums(t, c, week.shop.ID))
	for _, item := range report.Items {
		assert.Len(t, codes[item.ID], int(item.CouponsIssued), item.ID)
	}
}
