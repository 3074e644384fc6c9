package e2e

import (
	"encoding/json"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func TestListsCanBeReadBackwards(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	c.Open(t, harness.Activity(t, harness.Coupon("c", 1)))
	shop := c.Open(t, harness.Activity(t,
		harness.Coupon("a", 1), harness.Coupon("b", 1), harness.Item("c", 100, 1), harness.Item("d", 100, 1)))
	for _, item := range shop.Items {
		if order := c.Stored(t, c.Win(t, item.ClaimURL, "ann")); order.Amount > 0 {
			short := harness.Payment(order)
			short.Amount--
			c.Pay(t, short)
		}
	}
	type row struct {
		ID        json.RawMessage `json:"id"`
		OrderID   string          `json:"order_id"`
		PaymentID string          `json:"payment_id"`
	}
	ofSale, shopper := "?activity="+shop.ID, c.Token("ann")
	for path, token := range map[string]string{
		"/api/v1/activities?":                          "",
		"/api/v1/activities/" + shop.ID + "/claims?":   shopper,
		"/api/v1/orders" + ofSale:                      shopper,
		"/admin/v1/activities?":                        c.AdminToken,
		"/admin/v1/orders" + ofSale:                    c.AdminToken,
		"/admin/v1/orders" + ofSale + "&status=unpaid": c.AdminToken,
		"/admin/v1/coupons" + ofSale + "&shopper=ann":  c.AdminToken,
		"/admin/v1/refunds-due" + ofSale:               c.AdminToken,
		"/admin/v1/events?":                            c.AdminToken,
	} {
		read := func(query string) sale.Page[row] {
			return harness.Decode[sale.Page[row]](t, c.Do(t, harness.Request{Method: http.MethodGet, Path: path + "&order=desc" + query, Token: token}))
		}
		all := harness.List[row](t, c, path, token)
		slices.Reverse(all)
		assert.Equal(t, all, harness.List[row](t, c, path+"&order=desc", token), path)
		first := read("&limit=1")
		require.NotNil(t, first.Next, path)
		assert.Equal(t, all[:2], append(first.Data, read("&limit=1&cursor="+*first.Next).Data...), path)
	}
	c.Admin(t, http.MethodGet, "/admin/v1/orders?order=newest", nil).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid)
}
