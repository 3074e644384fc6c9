package e2e

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
)

func TestAnOrderIsItsShoppersAlone(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	item := harness.Item("shoe", 499, 5)
	item.MaxQuantity = 2
	shop := c.Open(t, harness.Activity(t, item))
	alice, bob := harness.NewID(t), harness.NewID(t)
	id := c.As(t, alice, http.MethodPost, shop.Items[0].ClaimURL, `{"quantity": 2}`).Require(t, http.StatusAccepted).OrderID()
	order := c.Stored(t, id)

	require.NotNil(t, order.PayBy)
	assert.Equal(t, sale.Order{
		ID: id, ActivityID: shop.ID, ItemID: "shoe", ShopperID: alice, Quantity: 2, Amount: 998, Currency: "CNY",
		Status: sale.StatusUnpaid, Live: true, ClaimedAt: order.ClaimedAt, PayBy: order.PayBy,
		Coupons: []sale.OrderCoupon{}, Annotations: sale.Annotations{ActivityTitle: shop.Title, ItemTitle: "shoe"},
	}, order)
	assert.WithinRange(t, *order.PayBy, order.ClaimedAt.Add(900*time.Second), time.Now().Add(900*time.Second))

	reply := c.As(t, alice, http.MethodGet, orderPath(id), nil)
	assert.Equal(t, "no-store", reply.Header.Get("Cache-Control"))
	assert.Subset(t, slices.Collect(maps.Keys(harness.Decode[map[string]json.RawMessage](t, reply))), []string{
		"id", "activity_id", "item_id", "shopper_id", "quantity", "amount", "currency", "status", "live", "claimed_at", "pay_by",
		"payment_id", "confirmed_at", "closed_at", "closed_by", "restocked", "coupon_code", "coupon_value", "coupon_expires_at",
		"redeemed_at", "entry_id", "server_time",
	})
	assert.Equal(t, []sale.Order{order}, harness.List[sale.Order](t, c, "/api/v1/orders", c.Token(alice)))

	assert.Empty(t, harness.List[sale.Order](t, c, "/api/v1/orders?shopper="+alice, c.Token(bob)))
	c.As(t, bob, http.MethodGet, orderPath(id), nil).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
	c.As(t, bob, http.MethodPost, orderPath(id)+"/cancel", nil).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
	c.As(t, alice, http.MethodPost, adminOrderPath(id)+"/cancel", nil).RequireProblem(t, http.StatusUnauthorized, sale.CodeUnauthorized)
	c.Get(t, orderPath(id)).RequireProblem(t, http.StatusUnauthorized, sale.CodeUnauthorized)
	for _, other := range []string{"1", "0" + id.String(), "shoe", "99999999999999999999"} {
		// An unknown id gets 503 while another test's gate is loading.
		c.Insist(t, harness.Request{Method: http.MethodGet, Path: "/api/v1/orders/" + other, Token: c.Token(alice)}).
			RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
	}
	assert.Equal(t, order, c.Stored(t, id))
}

func TestAdminsFilterAndPageOrders(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Item("shoe", 499, 5)))
	name := harness.NewID(t) + " 张&三"
	paid := paidOrder(t, c, shop.Items[0], name)
	unpaid := storedWin(t, c, shop.Items[0], name+" ")

	for query, want := range map[string][]sale.Order{
		"shopper=" + url.QueryEscape(name):                 {paid},
		"shopper=" + url.QueryEscape(name+" "):             {unpaid},
		"payment_id=" + *paid.PaymentID:                    {paid},
		"status=unpaid&activity=" + shop.ID:                {unpaid},
		"status=expired&activity=" + shop.ID:               nil,
		"status=unpaid&payment_id=" + *paid.PaymentID:      nil,
		"activity=other&shopper=" + url.QueryEscape(name):  nil,
		"shopper=&status=&payment_id=&activity=" + shop.ID: {paid, unpaid},
	} {
		assert.ElementsMatch(t, want, harness.List[sale.Order](t, c, "/admin/v1/orders?"+query, c.AdminToken), query)
	}

	path := "/admin/v1/orders?limit=1&activity=" + shop.ID
	first := harness.Decode[sale.Page[sale.Order]](t, c.Admin(t, http.MethodGet, path, nil))
	require.NotNil(t, first.Next)
	second := harness.Decode[sale.Page[sale.Order]](t, c.Admin(t, http.MethodGet, path+"&cursor="+*first.Next, nil))
	assert.Nil(t, second.Next)
	assert.Less(t, first.Data[0].ID, second.Data[0].ID)
	for field, value := range map[string]string{"status": "paid", "limit": "1001", "cursor": "nonsense"} {
		refusal := c.Admin(t, http.MethodGet, "/admin/v1/orders?"+field+"="+value, nil).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid)
		assert.Contains(t, refusal.Detail, field)
	}
}

func TestAQueuedOrderCannotBePaidOrEndedYet(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Item("shoe", 499, 1)))
	alice := harness.NewID(t)
	c.Freeze(t, stack.RabbitMQ)
	id := c.Win(t, shop.Items[0].ClaimURL, alice)

	queued := harness.Decode[sale.Order](t, c.As(t, alice, http.MethodGet, orderPath(id), nil))
	require.Equal(t, sale.StatusQueued, queued.Status)
	assert.True(t, queued.Live)
	assert.Empty(t, harness.List[sale.Order](t, c, "/api/v1/orders", c.Token(alice)))
	c.As(t, "bob", http.MethodGet, orderPath(id), nil).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
	c.As(t, alice, http.MethodPost, orderPath(id)+"/cancel", nil).RequireProblem(t, http.StatusConflict, sale.CodeOrderQueued)
	c.Admin(t, http.MethodPost, adminOrderPath(id)+"/cancel", nil).RequireProblem(t, http.StatusConflict, sale.CodeOrderQueued)
	c.Admin(t, http.MethodPost, adminOrderPath(id)+"/refund", nil).Require(t, http.StatusConflict)
	notice := harness.Payment(queued)
	early := c.Do(t, c.NoticeRequest(t, notice, time.Now()))
	early.RequireProblem(t, http.StatusServiceUnavailable, sale.CodeUnavailable)
	assert.NotEmpty(t, early.Header.Get("Retry-After"))

	thawed := time.Now().Truncate(time.Millisecond)
	c.Thaw(t, stack.RabbitMQ)
	assert.False(t, c.Stored(t, id).PayBy.Before(thawed.Add(900*time.Second)), "the time to pay counts from when the order is stored")
	payment := c.Pay(t, notice)
	assert.Equal(t, sale.OutcomeConfirmed, payment.Outcome)
	assert.False(t, payment.Replayed)
	requireUnits(t, c, shop.ID, sale.Counts{Sold: 1})
}

func TestAShopperClaimsAgainAfterExpiry(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	feed := followFeed(t, c)
	definition := harness.Activity(t, harness.Item("shoe", 499, 1))
	definition.PayWithinSeconds, definition.GraceSeconds = 1, 1
	shop := c.Open(t, definition)
	first := c.Win(t, shop.Items[0].ClaimURL, "alice")
	definition.PayWithinSeconds = 900
	c.Put(t, definition)

	expired := c.AwaitStatus(t, first, sale.StatusExpired)
	assert.False(t, expired.ClosedAt.Before(expired.PayBy.Add(time.Second)), "it expired within its grace")
	assert.Equal(t, new(sale.ClosedByExpiry), expired.ClosedBy)
	assert.True(t, expired.Restocked)
	assert.False(t, expired.Live)
	c.As(t, "alice", http.MethodPost, orderPath(first)+"/cancel", nil).RequireProblem(t, http.StatusConflict, sale.CodeConflict)

	second := winOnceReturned(t, c, shop.Items[0].ClaimURL, "alice")
	assert.NotEqual(t, first, second)
	assert.Equal(t, sale.StatusUnpaid, c.Stored(t, second).Status)
	assert.Equal(t, expired, c.Stored(t, first))
	feed.requireHistory(t, first, "order.unpaid", "order.expired")
	requireUnits(t, c, shop.ID, sale.Counts{Held: 1})
}

func TestTwoCancelsAtOnceReturnTheUnitOnce(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	feed := followFeed(t, c)
	shop := c.Open(t, harness.Activity(t, harness.Item("shoe", 499, 1)))
	claimURL := shop.Items[0].ClaimURL
	order := storedWin(t, c, shop.Items[0], "alice")

	cancels := c.AtOnce(t,
		harness.Request{Method: http.MethodPost, Path: orderPath(order.ID) + "/cancel", Token: c.Token("alice")},
		harness.Request{Method: http.MethodPost, Path: adminOrderPath(order.ID) + "/cancel", Token: c.AdminToken})
	cancelled := harness.Decode[sale.Order](t, cancels[0])
	assert.Equal(t, sale.StatusCancelled, cancelled.Status)
	assert.Equal(t, cancelled, harness.Decode[sale.Order](t, cancels[1]))
	feed.requireHistory(t, order.ID, "order.unpaid", "order.cancelled")
	requireUnits(t, c, shop.ID, sale.Counts{Available: 1})

	winOnceReturned(t, c, claimURL, "bob")
	c.As(t, "alice", http.MethodPost, orderPath(order.ID)+"/cancel", nil).Require(t, http.StatusOK)
	requireUnits(t, c, shop.ID, sale.Counts{Held: 1})
	c.Claim(t, claimURL, "carol").RequireProblem(t, http.StatusConflict, sale.CodeSoldOut)
}

func TestACancelReopensEveryNode(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Item("shoe", 499, 1)))
	shopper := harness.NewID(t)
	id := c.Win(t, shop.Items[0].ClaimURL, shopper)
	for _, node := range c.Nodes(t) {
		c.Stored(t, id)
		awaitRefusal(t, c, shop, sale.StateAllHeld)
		cancelled := harness.Decode[sale.Order](t, c.As(t, shopper, http.MethodPost, orderPath(id)+"/cancel", nil))
		assert.Equal(t, new(sale.ClosedByShopper), cancelled.ClosedBy)
		awaitItemState(t, c, shop.ID, sale.StateOpen)
		id = winOnceReturned(t, c, node+shop.Items[0].ClaimURL, shopper)
	}
	requireUnits(t, c, shop.ID, sale.Counts{Held: 1})
}

func TestAllHeldBecomesSoldOutWithTheLastPayment(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Item("shoe", 499, 2)))
	first := paidOrder(t, c, shop.Items[0], "alice")
	last := storedWin(t, c, shop.Items[0], "bob")
	requireUnits(t, c, shop.ID, sale.Counts{Held: 1, Sold: 1})
	awaitRefusal(t, c, shop, sale.StateAllHeld)

	c.Pay(t, harness.Payment(last))
	awaitRefusal(t, c, shop, sale.StateSoldOut)

	for range 2 {
		refunded := harness.Decode[sale.Order](t, c.Admin(t, http.MethodPost, adminOrderPath(first.ID)+"/refund", nil))
		assert.Equal(t, sale.StatusRefunded, refunded.Status)
		assert.True(t, refunded.Restocked)
	}
	requireUnits(t, c, shop.ID, sale.Counts{Available: 1, Sold: 1})
	winOnceReturned(t, c, shop.Items[0].ClaimURL, "alice")
	awaitRefusal(t, c, shop, sale.StateAllHeld)
}

func TestARefundWithoutRestockKeepsTheUnitsSold(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	feed := followFeed(t, c)
	shop := c.Open(t, harness.Activity(t, harness.Item("shoe", 499, 2)))
	order := paidOrder(t, c, shop.Items[0], "alice")
	refund := adminOrderPath(order.ID) + "/refund"

	c.Admin(t, http.MethodPost, adminOrderPath(order.ID)+"/cancel", nil).RequireProblem(t, http.StatusConflict, sale.CodeConflict)
	for _, mistake := range []string{`{"restock": "no"}`, `restock=false`} {
		c.Admin(t, http.MethodPost, refund, mistake).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid)
	}
	refunded := harness.Decode[sale.Order](t, c.Admin(t, http.MethodPost, refund, `{"restock": false}`))
	assert.Equal(t, sale.StatusRefunded, refunded.Status)
	assert.Equal(t, new(sale.ClosedByAdmin), refunded.ClosedBy)
	assert.False(t, refunded.Restocked)
	assert.Equal(t, refunded, harness.Decode[sale.Order](t, c.Admin(t, http.MethodPost, refund, `{"restock": false}`)))
	c.Admin(t, http.MethodPost, refund, `{"restock": true}`).RequireProblem(t, http.StatusConflict, sale.CodeConflict)
	c.Admin(t, http.MethodPost, refund, nil).RequireProblem(t, http.StatusConflict, sale.CodeConflict)
	feed.requireHistory(t, order.ID, "order.unpaid", "order.confirmed", "order.refunded")
	requireUnits(t, c, shop.ID, sale.Counts{Available: 1, Sold: 1})

	again := storedWin(t, c, shop.Items[0], "alice")
	c.Admin(t, http.MethodPost, adminOrderPath(again.ID)+"/refund", nil).RequireProblem(t, http.StatusConflict, sale.CodeConflict)
}
