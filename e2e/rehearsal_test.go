package e2e

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/draw"
	"flashsale/internal/core/sale"
)

func rehearsal(t testing.TB, items ...sale.Item) sale.Definition {
	definition := harness.Activity(t, items...)
	definition.Rehearsal = true
	return definition
}

func eventsOfActivity(t testing.TB, feed *eventFeed, id string) []sale.Event {
	t.Helper()
	return slices.DeleteFunc(slices.Clone(feed.all(t)), func(event sale.Event) bool {
		return event.ActivityID != id && (event.Order == nil || event.Order.ActivityID != id)
	})
}

func TestARehearsalSellsButReachesNeitherShoppersNorTheShop(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	feed := followFeed(t, c)
	shop := c.Open(t, rehearsal(t, harness.Coupon("c10", 5), harness.Item("shoe", 500, 5)))
	assert.True(t, shop.Rehearsal)
	for _, listed := range harness.List[sale.ShopActivity](t, c, "/api/v1/activities", "") {
		assert.NotEqual(t, shop.ID, listed.ID)
	}

	won := storedWin(t, c, shop.Items[0], "alice")
	assert.True(t, won.Rehearsal)
	desk := couponDesk{Cluster: c, code: *won.CouponCode}
	assert.Contains(t, desk.use(t, "redeem", "cart-1").RequireProblem(t, http.StatusConflict, sale.CodeCouponVoid).Detail, "rehearsal")
	c.Admin(t, http.MethodGet, "/admin/v1/coupons/"+desk.code+"?order_total=100000", nil).RequireProblem(t, http.StatusConflict, sale.CodeCouponVoid)
	assert.True(t, desk.lookUp(t).Rehearsal)
	c.Admin(t, http.MethodPost, activityPath(shop.ID)+"/items/c10/coupons/void", nil).Require(t, http.StatusOK)

	paid := paidOrder(t, c, shop.Items[1], "bob")
	assert.True(t, harness.Decode[sale.Order](t, c.Admin(t, http.MethodPost, adminOrderPath(paid.ID)+"/refund", `{"restock": true}`)).Rehearsal)
	assert.Empty(t, eventsOfActivity(t, feed, shop.ID))
	assert.Contains(t, c.CLI(t, "report", shop.ID).Output(t), "(rehearsal)")
	c.RequireCleanAudit(t, shop.ID)
}

func TestARehearsedDrawSaysSoToWhoeverChecksIt(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Draw(t, harness.Coupon("c10", 1))
	definition.Rehearsal = true
	id := c.Open(t, definition).ID
	c.Enter(t, id, "c10", "ann", 1)
	c.StartDraw(t, id)
	path := "/api/v1/draws/" + id
	assert.True(t, harness.Await(t, c, path, "", func(r draw.Record) bool { return r.State == draw.Drawn }).Rehearsal)
	assert.Contains(t, harness.Run(t, harness.Command{Args: []string{"draw", "verify", c.URL + path}}).Output(t), "This draw was a rehearsal.")
}

func TestRehearsalCannotChangeButACopyMayDiffer(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	for _, definition := range []sale.Definition{rehearsal(t, harness.Coupon("c10", 5)), harness.Activity(t, harness.Coupon("c10", 5))} {
		c.Put(t, definition)
		definition.Rehearsal = !definition.Rehearsal
		for _, query := range []string{"", "?dry_run=true"} {
			refusal := c.Admin(t, http.MethodPut, activityPath(definition.ID)+query, definition).RequireProblem(t, http.StatusConflict, sale.CodeConflict)
			assert.Contains(t, refusal.Detail, "rehearsal")
		}
		twin, flag := harness.NewID(t), map[bool]string{true: "--rehearsal", false: "--no-rehearsal"}[definition.Rehearsal]
		c.CLI(t, "activity", "copy", definition.ID, twin, "--starts-at", definition.StartsAt.Format(time.RFC3339), flag).Output(t)
		assert.Equal(t, definition.Rehearsal, c.Activity(t, twin).Rehearsal)
	}

	id := harness.NewID(t)
	imported(t, c, inShanghai, "rehearsal,"+importHeader+"yes,"+openRow(id, "tea,Tea,4,1"))
	assert.True(t, c.Activity(t, id).Rehearsal)
}

func TestDeletingARehearsalTakesItsOrdersAndFreesItsID(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := rehearsal(t, harness.Coupon("c10", 5), harness.Item("shoe", 500, 2))
	definition.Waitlist = true
	shop := c.Open(t, definition)
	coupon, paid := storedWin(t, c, shop.Items[0], "alice"), paidOrder(t, c, shop.Items[1], "alice")
	storedWin(t, c, shop.Items[1], "bob")
	c.Enter(t, shop.ID, "shoe", "carol", 1)
	twice := c.Pay(t, harness.Payment(paid))
	require.Equal(t, sale.OutcomeRefundDue, twice.Outcome)
	harness.Await(t, c, "/admin/v1/entries?activity="+shop.ID, c.AdminToken, func(page sale.Page[sale.AdminEntry]) bool { return len(page.Data) > 0 })
	for _, view := range []string{"orders", "entries", "payments", "report", "activities/" + shop.ID, "activities/" + shop.ID + "/demand"} {
		assert.Contains(t, c.Admin(t, http.MethodGet, "/admin/v1/"+view+"?activity="+shop.ID, nil).String(), `"rehearsal":true`, view)
	}

	c.Admin(t, http.MethodDelete, activityPath(shop.ID), nil).Require(t, http.StatusOK)
	assert.Empty(t, c.Orders(t, shop.ID))
	c.Admin(t, http.MethodGet, "/admin/v1/coupons/"+*coupon.CouponCode, nil).Require(t, http.StatusNotFound)
	assert.True(t, slices.ContainsFunc(harness.List[sale.Payment](t, c, "/admin/v1/refunds-due", c.AdminToken),
		func(due sale.Payment) bool { return due.PaymentID == twice.PaymentID }), "money that is due back must stay on the list")

	definition.Rehearsal = false
	c.Put(t, definition)
	live := c.AwaitNodes(t, shop.ID, func(listed sale.ShopActivity) bool { return !listed.Rehearsal })
	order := storedWin(t, c, live.Items[1], "alice")
	assert.False(t, order.Rehearsal)
	c.RequireOrders(t, shop.ID, order.ID)
	assert.Empty(t, c.Entries(t, shop.ID))
	c.RequireCleanAudit(t, shop.ID)
	c.Admin(t, http.MethodDelete, activityPath(shop.ID), nil).RequireProblem(t, http.StatusConflict, sale.CodeConflict)
}
