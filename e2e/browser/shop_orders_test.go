package browser

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func TestMyOrdersWarnsOfOverbookingBeyondTheFrontPagesItems(t *testing.T) {
	c := harness.Shared(t)
	items := make([]sale.Item, 9)
	for n := range items {
		items[n] = harness.Item(fmt.Sprint("shoe-", n), 1000, 1)
	}
	items[8].Overbook = 1
	p := visitSale(t, c, c.URL, c.Open(t, harness.Activity(t, items...)).ID)
	p.claim("shoe-8")
	p.see("dialog", "You got it!")
	p.goTo("#/orders")
	p.reload()
	p.see("main .order", "the first to pay get it")
}

func TestNothingCanBePaidAfterTheDeadline(t *testing.T) {
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Item("shoe", 1000, 1))
	definition.PayWithinSeconds, definition.GraceSeconds = 1, 600
	p := visitSale(t, c, c.URL, c.Open(t, definition).ID)
	p.claim("shoe")
	assert.NotContains(t, p.see("dialog:has(.deadline)", "The time to pay is up."), "Pay")
}

func TestACancelThatAPaymentOvertookSaysSo(t *testing.T) {
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Item("shoe", 1000, 1)))
	p := visitSale(t, c, c.URL, shop.ID)
	p.expectStatus(http.StatusConflict)
	p.claim("shoe")
	p.click("button", "Cancel order")
	c.Pay(t, harness.Payment(c.Orders(t, shop.ID)[0]))
	p.click("[type=submit]", "Cancel order")
	assert.NotContains(t, p.see("dialog", "had already been paid"), "It’s yours!")
}

func TestACouponsStatusIsTheServersInBothLists(t *testing.T) {
	c := harness.Shared(t)
	voucher := harness.Coupon("c", 1)
	voucher.Coupon = &sale.CouponTerms{Value: 1000, ValidForSeconds: 3600}
	shop := c.Open(t, harness.Activity(t, voucher))
	p := visitSale(t, c, c.URL, shop.ID)
	p.claim("c")
	p.see("dialog", "It’s yours!")
	p.addScript(`const realNow = Date.now; Date.now = () => realNow() + 3 * 3600000;`)
	p.goTo("#/coupons")
	p.reload()
	p.see(".coupon", "Ready to use")

	use := map[string]string{"code": *c.Orders(t, shop.ID)[0].CouponCode, "reference": "cart-1"}
	c.Admin(t, http.MethodPost, "/admin/v1/coupons/redeem", use).Require(t, http.StatusOK)
	p.reload()
	p.see(".coupon", "Used")
	p.click("nav a", "My orders")
	p.see(".order .coupon-code", "Used")
}

func TestAChosenQuantityOutlastsADipInStock(t *testing.T) {
	c := harness.Shared(t)
	shoe := harness.Item("shoe", 1000, 2)
	shoe.MaxQuantity = 2
	shop := c.Open(t, harness.Activity(t, shoe))
	p := visitSale(t, c, c.URL, shop.ID)
	p.click(`[aria-label="One more"]`, "")
	c.Win(t, shop.Items[0].ClaimURL, "faster")
	p.see(".item-status", "Only 1 left now.")
	assert.Equal(t, "2", p.see(".stepper output", ""))
}
