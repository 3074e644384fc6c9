package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
)

func TestZooKeeperAloneSpreadsASellOutAndARestock(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	var nodes []string
	for range 3 {
		nodes = append(nodes, c.StartService(t, sale.RoleNode, "--refresh-interval", "0").URL)
	}
	definition := harness.Activity(t, harness.Coupon("c", 1))
	awaitState := func(state sale.State) {
		for _, node := range nodes {
			harness.Await(t, c, node+"/api/v1/activities/"+definition.ID, "", func(listed sale.ShopActivity) bool { return listed.Items[0].State == state })
		}
	}
	claimURL := c.Open(t, definition).Items[0].ClaimURL
	awaitState(sale.StateOpen)

	wins := []sale.OrderID{c.Win(t, nodes[0]+claimURL, "first")}
	c.Freeze(t, stack.Redis)
	awaitState(sale.StateSoldOut)
	for _, node := range nodes {
		problem := c.Claim(t, node+claimURL, "late").RequireProblem(t, http.StatusConflict, sale.CodeSoldOut)
		assert.Equal(t, sale.StateSoldOut, problem.State)
	}
	c.Thaw(t, stack.Redis)

	definition.Items[0].Stock += sale.OwnStock(len(nodes))
	c.Put(t, definition)
	awaitState(sale.StateOpen)
	for n, node := range nodes {
		reply := c.Insist(t, c.ClaimRequest(node+claimURL, fmt.Sprint("shopper-", n)))
		wins = append(wins, reply.Require(t, http.StatusAccepted).OrderID())
	}
	c.RequireOrders(t, definition.ID, wins...)
}

func TestOneMoreUnitReopensEveryNodeForOneMoreWin(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Coupon("c", 1))
	claimURL, nodes := c.Open(t, definition).Items[0].ClaimURL, c.Nodes(t)
	first := c.Win(t, claimURL, "a")
	c.AwaitNodes(t, definition.ID, func(listed sale.ShopActivity) bool { return listed.Items[0].State == sale.StateSoldOut })

	definition.Items[0].Stock++
	c.Put(t, definition)
	c.AwaitNodes(t, definition.ID, func(listed sale.ShopActivity) bool {
		return listed.Items[0].State == sale.StateOpen && listed.Items[0].Remaining == 1
	})
	replies := c.AtOnce(t, c.ClaimRequest(nodes[1]+claimURL, "b"), c.ClaimRequest(nodes[2]+claimURL, "c"))

	require.Equal(t, map[sale.Code]int{harness.Won: 1, sale.CodeSoldOut: 1}, harness.Outcomes(replies))
	c.RequireOrders(t, definition.ID, append(harness.Wins(replies), first)...)
}
