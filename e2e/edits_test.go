package e2e

import (
	"net/http"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

// edited returns a copy of the definition with a change.
func edited(definition sale.Definition, change func(*sale.Definition)) sale.Definition {
	definition.Items = slices.Clone(definition.Items)
	change(&definition)
	return definition
}

func withStock(definition sale.Definition, stock int64) sale.Definition {
	return edited(definition, func(d *sale.Definition) { d.Items[0].Stock = sale.OwnStock(stock) })
}

func TestARaisedPriceRefusesAClaimAtTheOldOne(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Item("shoe", 500, 5))
	definition.Items[0].Coupon = &sale.CouponTerms{Value: 100}
	shop := c.Open(t, definition)
	early := storedWin(t, c, shop.Items[0], "alice")

	c.Put(t, edited(definition, func(d *sale.Definition) { d.Items[0].Price, d.Items[0].Coupon = 600, &sale.CouponTerms{Value: 200} }))
	claimAt := func(price string) *harness.Reply {
		return c.As(t, "bob", http.MethodPost, shop.Items[0].ClaimURL, `{"price": `+price+`}`)
	}
	claimAt("500").RequireProblem(t, http.StatusConflict, sale.CodePriceChanged)
	requireUnits(t, c, shop.ID, sale.Counts{Available: 4, Held: 1})
	c.AwaitNodes(t, shop.ID, func(listed sale.ShopActivity) bool { return listed.Items[0].Price == 600 })
	late := c.Stored(t, claimAt("600").Require(t, http.StatusAccepted).OrderID())

	for order, want := range map[*sale.Order][2]int64{&early: {500, 100}, &late: {600, 200}} {
		require.Equal(t, sale.OutcomeConfirmed, c.Pay(t, harness.Payment(*order)).Outcome)
		paid := c.Stored(t, order.ID)
		assert.Equal(t, want, [2]int64{paid.Amount, *paid.CouponValue})
	}
}

func TestStockGoesDownToWhatIsTakenAndUpAgain(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Item("shoe", 499, 5))
	shop := c.Open(t, definition)
	paidOrder(t, c, shop.Items[0], "alice")
	storedWin(t, c, shop.Items[0], "bob")

	tooLow := withStock(definition, 1)
	tooLow.Title = "Must not stay"
	putActivity(t, c, tooLow).RequireProblem(t, http.StatusConflict, sale.CodeStockBelowTaken)
	assert.Equal(t, definition, c.Activity(t, shop.ID).Definition())

	c.Put(t, withStock(definition, 2))
	awaitRefusal(t, c, shop, sale.StateAllHeld)
	c.Put(t, withStock(definition, 3))
	awaitItemState(t, c, shop.ID, sale.StateOpen)
	c.Claim(t, shop.Items[0].ClaimURL, "bob").RequireProblem(t, http.StatusConflict, sale.CodeAlreadyClaimed)
	c.Win(t, shop.Items[0].ClaimURL, "carol")
	requireUnits(t, c, shop.ID, sale.Counts{Held: 2, Sold: 1})
}

func TestItemsComeAndGoDuringASale(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Coupon("kept", 5), harness.Coupon("dropped", 5))
	before := c.Open(t, definition)
	c.Win(t, before.Items[0].ClaimURL, "alice")

	definition.Items[1] = harness.Coupon("added", 1)
	c.Put(t, definition)
	c.Claim(t, before.Items[1].ClaimURL, "alice").RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
	after := c.AwaitNodes(t, before.ID, func(listed sale.ShopActivity) bool { return listed.Items[1].ID == "added" })
	assert.Equal(t, before.Items[0].ClaimURL, after.Items[0].ClaimURL)
	c.Win(t, after.Items[1].ClaimURL, "alice")
	requireUnits(t, c, before.ID, sale.Counts{Available: 4, Sold: 1})
}

func TestTheWindowMovesDuringASale(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Coupon("c", 5))
	shop := c.Open(t, definition)
	claimURL := shop.Items[0].ClaimURL
	c.Win(t, claimURL, "alice")

	c.Put(t, edited(definition, func(d *sale.Definition) { d.StartsAt = d.EndsAt.Add(-time.Minute) }))
	c.Claim(t, claimURL, "bob").RequireProblem(t, http.StatusConflict, sale.CodeNotStarted)
	c.AwaitNodes(t, shop.ID, func(listed sale.ShopActivity) bool { return listed.Items[0].ClaimURL == "" })

	c.Put(t, edited(definition, func(d *sale.Definition) { d.EndsAt = d.StartsAt.Add(time.Second) }))
	awaitItemState(t, c, shop.ID, sale.StateEnded)
	c.Claim(t, claimURL, "bob").RequireProblem(t, http.StatusConflict, sale.CodeEnded)

	c.Put(t, definition)
	awaitItemState(t, c, shop.ID, sale.StateOpen)
	c.Win(t, claimURL, "bob")
	requireUnits(t, c, shop.ID, sale.Counts{Available: 3, Sold: 2})
}

func TestScopeAndCurrencyChangeWhileThereAreNoOrders(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Item("a", 1, 5), harness.Item("b", 1, 5))
	shop := c.Open(t, definition)
	definition.LimitScope, definition.Currency = sale.ScopeActivity, "JPY"
	c.Put(t, definition)
	assert.Equal(t, "JPY", storedWin(t, c, shop.Items[0], "alice").Currency)
	c.Claim(t, shop.Items[1].ClaimURL, "alice").RequireProblem(t, http.StatusConflict, sale.CodeAlreadyClaimed)
	c.RequireCleanAudit(t, shop.ID)
}

func TestEditsThatWouldBreakQueuedStoredOrEndedOrdersConflict(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Item("shoe", 499, 5), harness.Coupon("c", 5))
	shop := c.Open(t, definition)
	requireConflicts := func(want sale.Definition) {
		t.Helper()
		for _, change := range []func(*sale.Definition){
			func(d *sale.Definition) { d.Items = d.Items[1:] },
			func(d *sale.Definition) { d.LimitScope = sale.ScopeActivity },
			func(d *sale.Definition) { d.Currency = "USD" },
		} {
			putActivity(t, c, edited(want, change)).RequireProblem(t, http.StatusConflict, sale.CodeConflict)
		}
		c.Admin(t, http.MethodDelete, activityPath(shop.ID), nil).RequireProblem(t, http.StatusConflict, sale.CodeConflict)
		require.Equal(t, want, c.Activity(t, shop.ID).Definition())
	}

	c.Down(t, sale.RoleOrderService, syscall.SIGTERM)
	id := c.Win(t, shop.Items[0].ClaimURL, "alice")
	requireConflicts(definition)
	putActivity(t, c, withStock(definition, 0)).RequireProblem(t, http.StatusConflict, sale.CodeStockBelowTaken)
	definition.Items[0].Price, definition.Items[0].Stock = 999, 1
	c.Put(t, definition)

	c.Resume(t, sale.RoleOrderService)
	order := c.AwaitStatus(t, id, sale.StatusUnpaid)
	assert.EqualValues(t, 499, order.Amount, "a queued order keeps the price that it was won at")
	requireConflicts(definition)

	c.As(t, "alice", http.MethodPost, orderPath(id)+"/cancel", nil).Require(t, http.StatusOK)
	requireUnits(t, c, shop.ID, sale.Counts{Available: 1})
	requireConflicts(definition)
}
