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

func TestACouponKeepsItsTermsFromTheClaimToTheCheckout(t *testing.T) {
	t.Parallel()
	c, shopper := harness.Shared(t), harness.NewID(t)
	item := harness.Item("fifteen", 100, 10)
	terms := sale.CouponTerms{Percent: 15, MaxValue: 5000, MinSpend: 9900, ValidForSeconds: 604800, Per: sale.PerUnit}
	item.MaxQuantity, item.Coupon = 2, &terms
	definition := harness.Activity(t, item)
	shop := c.Open(t, definition)
	assert.Equal(t, &terms, shop.Items[0].Coupon)

	order := c.Stored(t, c.As(t, shopper, http.MethodPost, shop.Items[0].ClaimURL, `{"quantity": 2}`).Require(t, http.StatusAccepted).OrderID())
	assert.Equal(t, &terms, order.CouponTerms)
	definition.Items[0].Coupon = &sale.CouponTerms{FreeShipping: true}
	c.Put(t, definition)
	c.Pay(t, harness.Payment(order))
	order = c.Stored(t, order.ID)

	path := "/admin/v1/coupons?limit=1&shopper=" + shopper
	first := harness.Decode[sale.Page[sale.Coupon]](t, c.Admin(t, http.MethodGet, path, nil))
	require.NotNil(t, first.Next)
	second := harness.Decode[sale.Page[sale.Coupon]](t, c.Admin(t, http.MethodGet, path+"&cursor="+*first.Next, nil))
	require.Len(t, order.Coupons, 2)
	code := order.Coupons[1].Code
	assert.Equal(t, sale.Page[sale.Coupon]{Data: []sale.Coupon{{
		Code: code, OrderID: order.ID, ActivityID: shop.ID, ItemID: "fifteen", ShopperID: shopper, Kind: sale.KindPercent, Percent: 15,
		MaxValue: 5000, MinSpend: 9900, Currency: "CNY", ExpiresAt: new(order.ConfirmedAt.Add(7 * 24 * time.Hour)), Status: sale.CouponActive,
	}}}, second)

	lookUp := func(total string) *harness.Reply {
		return c.Admin(t, http.MethodGet, "/admin/v1/coupons/"+code+"?order_total="+total, nil)
	}
	redeem := func(more string) *harness.Reply {
		return c.Admin(t, http.MethodPost, "/admin/v1/coupons/redeem", `{"reference": "cart", "code": "`+code+`"`+more+`}`)
	}
	assert.Equal(t, new(int64(1499)), harness.Decode[sale.Coupon](t, lookUp("9999")).Discount)
	lookUp("9899").RequireProblem(t, http.StatusConflict, sale.CodeBelowMinSpend)
	redeem(`, "order_total": 9899`).RequireProblem(t, http.StatusConflict, sale.CodeBelowMinSpend)
	for _, refused := range []*harness.Reply{lookUp("99.00"), lookUp("-1"), redeem(""), redeem(`, "order_total": 99.5`), redeem(`, "order_total": -1`)} {
		assert.Contains(t, refused.RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid).Detail, "order_total")
	}
	assert.Equal(t, new(int64(5000)), harness.Decode[sale.Coupon](t, redeem(`, "order_total": 50000`)).Discount)
	c.RequireCleanAudit(t, shop.ID)
}

func TestStaffExtendAndVoidIssuedCoupons(t *testing.T) {
	t.Parallel()
	item := harness.Coupon("c10", 2)
	item.Coupon.ValidForSeconds = 3600
	d := newCouponDesk(t, item)
	id, later := d.order.ActivityID, time.Now().UTC().Truncate(time.Second).Add(48*time.Hour)
	path := "/admin/v1/activities/" + id + "/items/c10/coupons/"
	for _, body := range []string{"", `{"expires_at": "2020-01-01T00:00:00Z"}`, `{"expires_at": "2099-01-01"}`} {
		assert.Contains(t, d.Admin(t, http.MethodPost, path+"extend", body).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid).Detail, "expires_at")
	}
	assert.Equal(t, 3, d.CLI(t, "coupons", "void", id, "c11").ExitCode)

	assert.Equal(t, "Coupons extended: 1\n", d.CLI(t, "coupons", "extend", id, "c10", "--expires-at", later.Format(time.RFC3339)).Output(t))
	assert.Equal(t, &later, d.lookUp(t).ExpiresAt)
	assert.Equal(t, "Coupons voided: 1\n", d.CLI(t, "coupons", "void", id, "c10").Output(t))
	d.use(t, "redeem", "cart-1").RequireProblem(t, http.StatusConflict, sale.CodeCouponVoid)

	changes := slices.DeleteFunc(slices.Clone(d.feed.all(t)), func(e sale.Event) bool { return e.ActivityID != id })
	require.Len(t, changes, 2)
	assert.Equal(t, sale.Event{ID: changes[0].ID, At: changes[0].At, Type: "coupons.extended", ActivityID: id, ItemID: "c10", ExpiresAt: &later}, changes[0])
	assert.Equal(t, sale.EventCouponsVoided, changes[1].Type)
	assert.Equal(t, d.order, *d.feed.of(t, d.order.ID)[0].Order, "the order's event is as it was")
	requireUnits(t, d.Cluster, id, sale.Counts{Available: 1, Sold: 1})
}
