package e2e

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

// couponDesk is a shop's checkout, with alice's coupon in hand.
type couponDesk struct {
	*harness.Cluster
	feed  *eventFeed
	order sale.Order
	code  string
}

func newCouponDesk(t *testing.T, item sale.Item) couponDesk {
	t.Helper()
	c := harness.Shared(t)
	feed := followFeed(t, c)
	order := storedWin(t, c, c.Open(t, harness.Activity(t, item)).Items[0], "alice")
	require.NotNil(t, order.CouponCode)
	return couponDesk{Cluster: c, feed: feed, order: order, code: *order.CouponCode}
}

func (d couponDesk) request(action string, body map[string]string) harness.Request {
	return harness.Request{Method: http.MethodPost, Path: "/admin/v1/coupons/" + action, Token: d.CheckoutToken, Body: body}
}

func (d couponDesk) use(t *testing.T, action, reference string) *harness.Reply {
	t.Helper()
	return d.Do(t, d.request(action, map[string]string{"code": d.code, "reference": reference}))
}

func (d couponDesk) lookUp(t *testing.T) sale.Coupon {
	t.Helper()
	request := harness.Request{Method: http.MethodGet, Path: "/admin/v1/coupons/" + url.PathEscape(d.code), Token: d.CheckoutToken}
	return harness.Decode[sale.Coupon](t, d.Do(t, request))
}

func TestTwoCartsSpendACouponOnce(t *testing.T) {
	t.Parallel()
	d := newCouponDesk(t, harness.Coupon("c10", 1))
	assert.Equal(t, sale.Coupon{
		Code: d.code, OrderID: d.order.ID, ActivityID: d.order.ActivityID, ItemID: "c10", ShopperID: "alice",
		Kind: sale.KindAmount, Value: 1000, Currency: "CNY", Status: sale.CouponActive,
	}, d.lookUp(t))

	carts := []string{"cart-1", "cart-2"}
	replies := d.AtOnce(t,
		d.request("redeem", map[string]string{"code": d.code, "reference": carts[0]}),
		d.request("redeem", map[string]string{"code": d.code, "reference": carts[1]}))
	if replies[0].Status != http.StatusOK {
		slices.Reverse(carts)
		slices.Reverse(replies)
	}
	spent := harness.Decode[sale.Coupon](t, replies[0])
	replies[1].RequireProblem(t, http.StatusConflict, sale.CodeAlreadyRedeemed)
	assert.Equal(t, sale.CouponRedeemed, spent.Status)
	assert.Equal(t, &carts[0], spent.Reference)
	require.NotNil(t, spent.RedeemedAt)

	assert.Equal(t, spent, harness.Decode[sale.Coupon](t, d.use(t, "redeem", carts[0])))
	assert.Equal(t, spent, d.lookUp(t))
	assert.Equal(t, spent.RedeemedAt, d.Stored(t, d.order.ID).RedeemedAt)
	d.feed.requireHistory(t, d.order.ID, "order.confirmed", sale.EventCouponRedeemed)
	assert.Equal(t, &spent, d.feed.of(t, d.order.ID)[1].Coupon)
}

func TestAnOldReleaseDoesNotFreeACouponSpentAgain(t *testing.T) {
	t.Parallel()
	d := newCouponDesk(t, harness.Coupon("c10", 1))
	fresh := d.lookUp(t)
	d.use(t, "redeem", "cart-1").Require(t, http.StatusOK)
	for range 2 {
		assert.Equal(t, fresh, harness.Decode[sale.Coupon](t, d.use(t, "release", "cart-1")))
	}
	spent := harness.Decode[sale.Coupon](t, d.use(t, "redeem", "cart-2"))

	assert.Equal(t, spent, harness.Decode[sale.Coupon](t, d.use(t, "release", "cart-1")))
	assert.Equal(t, new("cart-2"), d.lookUp(t).Reference)
	d.feed.requireHistory(t, d.order.ID, "order.confirmed", sale.EventCouponRedeemed, sale.EventCouponReleased, sale.EventCouponRedeemed)
	assert.Equal(t, &fresh, d.feed.of(t, d.order.ID)[2].Coupon)
}

func TestACouponCodeSurvivesTyping(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	// Of 60 codes, one lacks a 0 with odds of 0.62, and all do with odds of 4e-13.
	orders := storedWins(t, c, c.Open(t, harness.Activity(t, harness.Coupon("c10", 60))), 60)
	codes := map[string]bool{}
	for _, order := range orders {
		assert.Regexp(t, `^[G-HJKMNP-TV-Z][0-9A-HJKMNP-TV-Z]{15}$`, *order.CouponCode)
		codes[*order.CouponCode] = true
	}
	assert.Len(t, codes, len(orders))
	code := *orders[slices.IndexFunc(orders, func(o sale.Order) bool { return strings.Contains(*o.CouponCode, "0") })].CouponCode

	typed := strings.NewReplacer("0", "O", "1", "l").Replace(strings.ToLower(code))
	d := couponDesk{Cluster: c, code: " " + typed[:4] + "-" + typed[4:8] + " " + typed[8:]}
	assert.Equal(t, code, d.lookUp(t).Code)
	fullWidth := strings.Map(func(r rune) rune { return r - 'A' + 'Ａ' }, code)
	d.code = "「" + fullWidth + "\u200b」"
	assert.Equal(t, code, d.lookUp(t).Code)
	assert.Equal(t, sale.CouponRedeemed, harness.Decode[sale.Coupon](t, d.use(t, "redeem", "cart-1")).Status)
}

func TestRefusedRedemptionsSpendNothing(t *testing.T) {
	t.Parallel()
	d := newCouponDesk(t, harness.Coupon("c10", 1))
	for _, refused := range []struct {
		body map[string]string
		code sale.Code
	}{
		{map[string]string{"code": d.code, "reference": "cart-1", "shopper_id": "bob"}, sale.CodeWrongShopper},
		{map[string]string{"code": d.code}, sale.CodeInvalid},
		{map[string]string{"code": d.code, "reference": strings.Repeat("x", 1000)}, sale.CodeInvalid},
		{map[string]string{"reference": "cart-1"}, sale.CodeInvalid},
		{map[string]string{"code": d.code[:15], "reference": "cart-1"}, sale.CodeNotFound},
	} {
		assert.Equal(t, refused.code, d.Do(t, d.request("redeem", refused.body)).Code(), refused.body)
	}
	assert.Equal(t, sale.CouponActive, d.lookUp(t).Status)
	d.Do(t, d.request("redeem", map[string]string{"code": d.code, "reference": "cart-1", "shopper_id": "alice"})).Require(t, http.StatusOK)
}

func TestAnExpiredCouponIsRefused(t *testing.T) {
	t.Parallel()
	item := harness.Coupon("c10", 1)
	item.Coupon.ValidForSeconds = 1 // An expires_at would race with the claim, as it ends the item's sale too.
	d := newCouponDesk(t, item)
	expired := harness.Await(t, d.Cluster, "/admin/v1/coupons/"+d.code, d.CheckoutToken, func(coupon sale.Coupon) bool {
		return coupon.Status == sale.CouponExpired
	})
	require.Equal(t, new(d.order.ConfirmedAt.Add(time.Second)), expired.ExpiresAt)
	assert.False(t, time.Now().Before(*expired.ExpiresAt))
	d.use(t, "redeem", "cart-1").RequireProblem(t, http.StatusConflict, sale.CodeCouponExpired)
}

func TestARefundVoidsAnUnspentCoupon(t *testing.T) {
	t.Parallel()
	d := newCouponDesk(t, harness.Coupon("c10", 1))
	d.Admin(t, http.MethodPost, adminOrderPath(d.order.ID)+"/refund", nil).Require(t, http.StatusOK)
	assert.Equal(t, sale.CouponVoid, d.lookUp(t).Status)
	d.use(t, "redeem", "cart-1").RequireProblem(t, http.StatusConflict, sale.CodeCouponVoid)
	requireUnits(t, d.Cluster, d.order.ActivityID, sale.Counts{Available: 1})
}

func TestASpentCouponIsRefundedOnlyWithoutRestock(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	item := harness.Coupon("c10", 1)
	item.Price = 100
	shop := c.Open(t, harness.Activity(t, item))
	order := paidOrder(t, c, shop.Items[0], "alice")
	d := couponDesk{Cluster: c, code: *order.CouponCode}
	d.use(t, "redeem", "cart-1").Require(t, http.StatusOK)

	refund := adminOrderPath(order.ID) + "/refund"
	assert.Contains(t, c.Admin(t, http.MethodPost, refund, nil).Require(t, http.StatusConflict).Problem().Detail, "restock")
	assert.Equal(t, sale.StatusRefunded, harness.Decode[sale.Order](t, c.Admin(t, http.MethodPost, refund, `{"restock": false}`)).Status)
	assert.Equal(t, sale.CouponRedeemed, d.lookUp(t).Status)

	d.use(t, "release", "cart-1").Require(t, http.StatusOK)
	d.use(t, "redeem", "cart-2").RequireProblem(t, http.StatusConflict, sale.CodeCouponVoid)
	requireUnits(t, c, shop.ID, sale.Counts{Sold: 1})
}

func TestACheckoutListsOneShoppersCoupons(t *testing.T) {
	t.Parallel()
	c, shopper := harness.Shared(t), harness.NewID(t)
	unpaid := harness.Coupon("unpaid", 1)
	unpaid.Price = 100
	shop := c.Open(t, harness.Activity(t, harness.Coupon("spent", 2), unpaid, harness.Item("gift", 0, 1), harness.Coupon("fresh", 1)))
	storedWin(t, c, shop.Items[0], "someone else")
	var want []sale.Coupon
	for _, item := range shop.Items {
		if code := storedWin(t, c, item, shopper).CouponCode; code != nil {
			d := couponDesk{Cluster: c, code: *code}
			if item.ID == "spent" {
				d.use(t, "redeem", "cart-1").Require(t, http.StatusOK)
			}
			want = append(want, d.lookUp(t))
		}
	}
	require.Len(t, want, 2)

	assert.ElementsMatch(t, want, harness.List[sale.Coupon](t, c, "/admin/v1/coupons?shopper_id="+shopper, c.CheckoutToken))
	path := "/admin/v1/coupons?limit=1&shopper=" + shopper
	first := harness.Decode[sale.Page[sale.Coupon]](t, c.Admin(t, http.MethodGet, path, nil))
	require.NotNil(t, first.Next)
	second := harness.Decode[sale.Page[sale.Coupon]](t, c.Admin(t, http.MethodGet, path+"&cursor="+*first.Next, nil))
	assert.ElementsMatch(t, want, append(first.Data, second.Data...))
	assert.Nil(t, second.Next)
	assert.Empty(t, harness.List[sale.Coupon](t, c, "/admin/v1/coupons?activity_id=other&shopper_id="+shopper, c.CheckoutToken))
	assert.Contains(t, c.Admin(t, http.MethodGet, "/admin/v1/coupons", nil).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid).Detail, "shopper_id")
}

func TestTheCheckoutTokenOpensOnlyWhatACheckoutNeeds(t *testing.T) {
	t.Parallel()
	d := newCouponDesk(t, harness.Coupon("c10", 1))
	status := func(route, bearer string) int {
		method, path, _ := strings.Cut(route, " ")
		return d.Do(t, harness.Request{Method: method, Path: path, Token: bearer}).Status
	}
	for _, route := range []string{"GET /admin/v1/events", "GET /admin/v1/coupons/" + d.code, "GET /admin/v1/coupons?shopper_id=x", "GET " + adminOrderPath(d.order.ID)} {
		assert.Equal(t, http.StatusOK, status(route, d.CheckoutToken), route)
		assert.Equal(t, http.StatusOK, status(route, d.AdminToken), route)
		assert.Equal(t, http.StatusUnauthorized, status(route, d.Token("alice")), route)
		assert.Equal(t, http.StatusUnauthorized, status(route, ""), route)
	}
	assert.Equal(t, http.StatusUnauthorized, status("POST /admin/v1/coupons/redeem", ""))
	assert.Equal(t, http.StatusUnauthorized, status("POST /admin/v1/coupons/release", ""))
	for _, route := range []string{
		"GET /admin/v1/orders", "GET /admin/v1/orders/export", "GET /admin/v1/orders/export/", "POST /admin/v1/refunds-due/settle",
		"POST " + adminOrderPath(d.order.ID) + "/refund", "POST " + adminOrderPath(d.order.ID) + "/cancel",
		"GET /admin/v1/payments", "GET /admin/v1/refunds-due", "POST /admin/v1/refunds-due/x/settle", "GET /admin/v1/audit",
		"GET /admin/v1/dead-letters", "POST /admin/v1/dead-letters/1/replay", "GET /admin/v1/activities", "GET /admin/v1/cluster",
		"GET /api/v1/orders",
	} {
		assert.Equal(t, http.StatusUnauthorized, status(route, d.CheckoutToken), route)
	}
}
