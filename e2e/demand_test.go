package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
)

func TestTheDemandIsWhatTheCrowdWasToldAcrossRestartsAndArchiving(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("scarce", 20), harness.Coupon("plenty", 500), harness.Coupon("unwanted", 5)))
	nodes, began := c.Nodes(t), time.Now()
	tokens := make([]string, 150)
	for n := range tokens {
		tokens[n] = c.Token(fmt.Sprint("shopper-", n))
	}
	told, total := []map[sale.Code]int64{{}, {}}, map[sale.Code]int64{}
	crowd := func(item int, tokens ...string) {
		var claims []harness.Request
		for n, token := range tokens {
			claims = append(claims, harness.Request{Method: http.MethodPost, Path: nodes[n%len(nodes)] + shop.Items[item].ClaimURL, Token: token})
		}
		for outcome, count := range harness.Outcomes(c.AtOnce(t, claims...)) {
			told[item][outcome] += int64(count)
			total[outcome] += int64(count)
		}
	}
	awaitDemand := func() sale.Demand {
		return harness.Await(t, c, activityPath(shop.ID)+"/demand", c.AdminToken, func(d sale.Demand) bool { return maps.Equal(total, d.Total.Answers) })
	}

	crowd(0, tokens[:100]...)
	crowd(1, tokens[50:]...)
	ranOut := awaitDemand().Items[0].SoldOutAt
	require.NotNil(t, ranOut)
	assert.WithinRange(t, *ranOut, began.Add(-time.Second), time.Now())

	// What Redis held alone is lost with it, and the nodes send it again.
	c.Down(t, sale.RoleCouponSync, syscall.SIGTERM)
	crowd(0, tokens[:100]...)
	redis := c.Redis(t)
	require.Eventually(t, func() bool { return redis.Exists(t.Context(), "fs:{.catalog}:demand").Val() == 1 }, harness.Patience, harness.Tick)
	c.Wipe(t, stack.Redis)
	c.Resume(t, sale.RoleCouponSync)
	awaitDemand()

	// A node that stops hands over its last second.
	crowd(1, "", tokens[50], tokens[51])
	for n := range nodes {
		c.Restart(t, stack.ServiceName(sale.RoleNode, n+1))
	}
	c.Restart(t, sale.RoleOrderService)
	crowd(0, tokens[:10]...)
	control(t, c, shop.ID, "end")
	c.Replace(t, sale.RoleCouponSync, "--archive-after", "0s")
	awaitUnlisted(t, c, shop.ID)

	demand := awaitDemand()
	require.Len(t, demand.Items, 3)
	for n, answers := range told {
		assert.Equal(t, answers, demand.Items[n].Answers)
		assert.InEpsilon(t, 100, demand.Items[n].Visitors, 0.03)
	}
	assert.EqualValues(t, 20, demand.Items[0].Answers[harness.Won])
	assert.InEpsilon(t, 150, demand.Total.Visitors, 0.03)
	assert.Equal(t, ranOut, demand.Items[0].SoldOutAt)
	assert.Nil(t, demand.Items[1].SoldOutAt)
	assert.Equal(t, sale.ItemDemand{ID: "unwanted", Turnout: sale.Turnout{Answers: map[sale.Code]int64{}}}, demand.Items[2])
	assert.Regexp(t, fmt.Sprintf(`scarce +\d+ +%d +20 `, told[0][sale.CodeSoldOut]), c.CLI(t, "activity", "demand", shop.ID).Output(t))
}

func TestTheLastWinSaysWhenAnItemRanOut(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c", 1)))
	order := storedWin(t, c, shop.Items[0], "alice")
	demand := harness.Await(t, c, activityPath(shop.ID)+"/demand", c.AdminToken, func(d sale.Demand) bool { return d.Items[0].SoldOutAt != nil })
	assert.WithinRange(t, *demand.Items[0].SoldOutAt, order.ClaimedAt.Add(-time.Second), time.Now())
}
