package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/gate"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack/stacktest"
)

// control pauses, resumes or ends an activity, and requires success.
func control(t testing.TB, c *harness.Cluster, id, action string) sale.AdminActivity {
	t.Helper()
	return harness.Decode[sale.AdminActivity](t, c.Admin(t, http.MethodPost, activityPath(id)+"/"+action, nil))
}

func TestAPauseHoldsThroughEditsUntilItIsResumed(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Item("shoe", 499, 5))
	shop := c.Open(t, definition)
	order := storedWin(t, c, shop.Items[0], "alice")

	for range 2 {
		assert.Equal(t, sale.StatePaused, control(t, c, shop.ID, "pause").State)
		c.Claim(t, shop.Items[0].ClaimURL, "bob").RequireProblem(t, http.StatusConflict, sale.CodePaused)
	}
	assert.Equal(t, sale.StatePaused, c.Put(t, withStock(definition, 6)).State)
	sentBack := c.Activity(t, shop.ID)
	sentBack.Paused, sentBack.State = false, sale.StateOpen
	assert.True(t, harness.Decode[sale.AdminActivity](t, c.Admin(t, http.MethodPut, activityPath(shop.ID), sentBack)).Paused)
	awaitItemState(t, c, shop.ID, sale.StatePaused)
	assert.Equal(t, sale.OutcomeConfirmed, c.Pay(t, harness.Payment(order)).Outcome)

	assert.Equal(t, sale.StateOpen, control(t, c, shop.ID, "resume").State)
	awaitItemState(t, c, shop.ID, sale.StateOpen)
	c.Win(t, shop.Items[0].ClaimURL, "bob")
	requireUnits(t, c, shop.ID, sale.Counts{Available: 4, Held: 1, Sold: 1})
}

func TestAPausedItemDoesNotSellItsReturnedUnit(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Item("paused", 499, 1), harness.Coupon("other", 5))
	definition.PayWithinSeconds = 2
	shop := c.Open(t, definition)
	id := c.Win(t, shop.Items[0].ClaimURL, "alice")
	control(t, c, shop.ID, "pause?item=paused")
	c.Admin(t, http.MethodPost, activityPath(shop.ID)+"/pause?item=unknown", nil).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)

	c.AwaitStatus(t, id, sale.StatusExpired)
	requireUnits(t, c, shop.ID, sale.Counts{Available: 1})
	awaitItemState(t, c, shop.ID, sale.StatePaused)
	for _, node := range c.Nodes(t) {
		c.Claim(t, node+shop.Items[0].ClaimURL, node).RequireProblem(t, http.StatusConflict, sale.CodePaused)
		c.Win(t, node+shop.Items[1].ClaimURL, node)
	}

	control(t, c, shop.ID, "resume?item=paused")
	awaitItemState(t, c, shop.ID, sale.StateOpen)
	c.Win(t, shop.Items[0].ClaimURL, "bob")
}

func TestAnEndIsForGoodAndOrdersCarryOn(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Item("shoe", 499, 5))
	shop := c.Open(t, definition)
	order := storedWin(t, c, shop.Items[0], "alice")

	ended := control(t, c, shop.ID, "end")
	require.NotNil(t, ended.EndedAt)
	c.Claim(t, shop.Items[0].ClaimURL, "bob").RequireProblem(t, http.StatusConflict, sale.CodeEnded)
	assert.Equal(t, ended.EndedAt, control(t, c, shop.ID, "end").EndedAt)
	assert.Equal(t, sale.StateEnded, c.Put(t, withStock(definition, 6)).State)
	c.Admin(t, http.MethodPost, activityPath(shop.ID)+"/resume", nil)
	awaitItemState(t, c, shop.ID, sale.StateEnded)
	c.Claim(t, shop.Items[0].ClaimURL, "bob").RequireProblem(t, http.StatusConflict, sale.CodeEnded)

	assert.Equal(t, sale.OutcomeConfirmed, c.Pay(t, harness.Payment(order)).Outcome)
	requireUnits(t, c, shop.ID, sale.Counts{Available: 5, Sold: 1})
}

func TestADeletedActivityLeavesNothingAndItsIDIsFree(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Coupon("c", 5))
	old := c.Open(t, definition)
	control(t, c, old.ID, "pause")

	c.Admin(t, http.MethodDelete, activityPath(old.ID), nil).Require(t, http.StatusOK)
	c.Admin(t, http.MethodGet, activityPath(old.ID), nil).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
	awaitUnlisted(t, c, old.ID)
	awaitNoTrace(t, c, old.ID)

	putActivity(t, c, withStock(definition, 1)).Require(t, http.StatusCreated)
	anew := c.AwaitNodes(t, old.ID, func(listed sale.ShopActivity) bool { return listed.Items[0].State == sale.StateOpen })
	c.Win(t, anew.Items[0].ClaimURL, "alice")
	requireUnits(t, c, old.ID, sale.Counts{Sold: 1})
}

func TestADeleteAndAClaimNeverBothSucceed(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	// The deletion has found no order in the ledger, and waits to be recorded.
	beginDeletion := func(t *testing.T) (shop sale.ShopActivity, goOn func(), deletion func() *harness.Reply) {
		shop = c.Open(t, harness.Activity(t, harness.Coupon("c", 5)))
		held, letGo := c.HoldActivity(t, shop.ID)
		held()
		deletion = c.Begin(t, harness.Request{Method: http.MethodDelete, Path: activityPath(shop.ID), Token: c.AdminToken})
		c.AwaitWaiters(t, shop.ID, 1)
		return shop, letGo, deletion
	}

	t.Run("the claim reaches the gate first", func(t *testing.T) {
		shop, goOn, deletion := beginDeletion(t)
		c.Win(t, shop.Items[0].ClaimURL, "alice")
		goOn()
		deletion().RequireProblem(t, http.StatusConflict, sale.CodeConflict)
		requireUnits(t, c, shop.ID, sale.Counts{Available: 4, Sold: 1})
	})
	t.Run("the deletion does", func(t *testing.T) {
		shop, goOn, deletion := beginDeletion(t)
		// Next in line, this lock stops the deletion between the gate and the nodes.
		_, finish := c.HoldActivity(t, shop.ID)
		c.AwaitWaiters(t, shop.ID, 2)
		goOn()
		gates := gate.New(c.Redis(t))
		stacktest.Eventually(t, "the gate to take the deletion", func() bool { return gates.Inspect(t.Context(), shop.ID)[0].Revision == 2 })

		node := c.At(t, "node-1")
		c.Claim(t, node+shop.Items[0].ClaimURL, "alice").RequireProblem(t, http.StatusConflict, sale.CodeEnded)
		c.Get(t, node+"/api/v1/activities/"+shop.ID).Require(t, http.StatusOK) // So it was the gate that refused.
		finish()
		deletion().Require(t, http.StatusOK)
		assert.Empty(t, c.Orders(t, shop.ID))
	})
}
