package e2e

import (
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func TestShoppersReadTheirOwnOrdersAndNoOthers(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	drop := c.Open(t, harness.Activity(t, harness.Coupon("c", 5), harness.Item("shoe", 49900, 5)))
	owner, stranger := harness.NewID(t), harness.NewID(t)
	began := time.Now().Truncate(time.Millisecond)
	coupon, shoe := c.Win(t, drop.Items[0].ClaimURL, owner), c.Win(t, drop.Items[1].ClaimURL, owner)
	c.RequireOrders(t, drop.ID, coupon, shoe)
	read := func(id sale.OrderID) sale.Order {
		return harness.Decode[sale.Order](t, c.As(t, owner, http.MethodGet, "/api/v1/orders/"+id.String(), nil))
	}

	unpaid := read(shoe)
	assert.WithinRange(t, unpaid.ClaimedAt, began, time.Now())
	require.NotNil(t, unpaid.PayBy)
	assert.WithinRange(t, unpaid.PayBy.Add(-900*time.Second), began, time.Now())
	assert.Equal(t, sale.Order{
		ID: shoe, ActivityID: drop.ID, ItemID: "shoe", ShopperID: owner, Quantity: 1, Amount: 49900, Currency: "CNY",
		Status: sale.StatusUnpaid, Live: true, ClaimedAt: unpaid.ClaimedAt, PayBy: unpaid.PayBy,
		Coupons: []sale.OrderCoupon{}, Annotations: sale.Annotations{ActivityTitle: drop.Title, ItemTitle: "shoe"},
	}, unpaid)
	confirmed := read(coupon)
	assert.Equal(t, sale.StatusConfirmed, confirmed.Status)
	assert.NotNil(t, confirmed.ConfirmedAt)
	assert.NotNil(t, confirmed.CouponCode)
	assert.Equal(t, new(int64(1000)), confirmed.CouponValue)
	assert.ElementsMatch(t, []sale.Order{confirmed, unpaid}, harness.List[sale.Order](t, c, "/api/v1/orders", c.Token(owner)))

	assert.Empty(t, harness.List[sale.Order](t, c, "/api/v1/orders?shopper="+owner, c.Token(stranger)))
	for _, id := range []string{shoe.String(), "1", "0", "-1", "order", "99999999999999999999"} {
		c.As(t, stranger, http.MethodGet, "/api/v1/orders/"+id, nil).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
	}
	c.Get(t, "/api/v1/orders/"+shoe.String()).RequireProblem(t, http.StatusUnauthorized, sale.CodeUnauthorized)
	c.As(t, owner, http.MethodGet, "/admin/v1/orders/"+shoe.String(), nil).RequireProblem(t, http.StatusUnauthorized, sale.CodeUnauthorized)
}

func TestAdminsPageAndFilterOrders(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	drop := c.Open(t, harness.Activity(t, harness.Coupon("c", 200), harness.Item("shoe", 499, 5)))
	wins := harness.Wins(c.AtOnce(t, crowdFor(c, 119, drop.Items[0].ClaimURL, c.URL)...))
	shoe := c.Win(t, drop.Items[1].ClaimURL, "a&b=c")
	wins = append(wins, shoe)
	c.RequireOrders(t, drop.ID, wins...)
	slices.Sort(wins)
	var ids []string
	for _, id := range wins {
		ids = append(ids, id.String())
	}

	list := "/admin/v1/orders?activity=" + drop.ID + "&"
	claimed := c.Stored(t, shoe).ClaimedAt.In(time.FixedZone("", 8*3600))
	at := func(offset time.Duration) string {
		return url.QueryEscape(claimed.Add(offset).Format(time.RFC3339Nano)) + "&"
	}
	for query, want := range map[string][]string{
		"claimed_from=" + at(0) + "claimed_before=" + at(time.Millisecond): {shoe.String()},
		"claimed_from=" + at(time.Millisecond):                             {},
		"claimed_before=" + at(0):                                          {},
	} {
		assert.Equal(t, [][]string{want}, idsByPage(t, c, list+"q=a%26b%3Dc&"+query, c.AdminToken), query)
	}
	assert.Contains(t, c.Admin(t, http.MethodGet, list+"claimed_from=2027-01-10", nil).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid).Detail, "claimed_from")
	for query, want := range map[string][][]string{
		"":                       {ids[:100], ids[100:]},
		"limit=60&":              {ids[:60], ids[60:]},
		"status=unpaid&":         {{shoe.String()}},
		"shopper=a%26b%3Dc&":     {{shoe.String()}},
		"shopper=%27+OR+1%3D1+&": {{}},
		"status=expired&":        {{}},
	} {
		assert.Equal(t, want, idsByPage(t, c, list+query, c.AdminToken), query)
	}
	assert.Contains(t, c.Admin(t, http.MethodGet, list+"status=paid", nil).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid).Detail, "status")
}
