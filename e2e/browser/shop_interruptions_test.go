package browser

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/token"
)

func TestAClaimGoesOnThroughTheShopsLoginAndALatePaymentIsOwedBack(t *testing.T) {
	c, customer := harness.Shared(t), shopperPrefix+harness.NewID(t)
	shoe := harness.Item("shoe", 1000, 5)
	shoe.MaxQuantity = 3
	shop := c.Open(t, harness.Activity(t, shoe))
	shopsSite := http.NewServeMux()
	shopsSite.Handle("/login", http.RedirectHandler(c.URL+"/#token="+c.Token(customer), http.StatusSeeOther))
	shopsSite.Handle("/pay", http.RedirectHandler(c.URL+"/?paid#/orders", http.StatusSeeOther))
	site := httptest.NewServer(shopsSite)
	t.Cleanup(site.Close)
	c.Replace(t, "order-service", "--demo=false", "--login-url", site.URL+"/login", "--pay-url", site.URL+"/pay")

	p := newTab(t, phoneWidth)
	p.expectStatus(http.StatusUnauthorized)
	p.open(c.URL + "/?lang=zh#token=" + c.Token(customer))
	p.showSale(shop.ID)
	p.click(".stepper button", "+")
	p.claimWithToken("shoe", token.Sign(c.JWTSecret, customer, time.Now().Add(-time.Hour)))
	p.see("dialog", "登录已过期")
	p.click("dialog .primary", "")
	p.click("dialog a", "支付 ¥20.00")
	p.see("main .order", "正在等待支付结果")

	orders := c.Orders(t, shop.ID)
	require.Len(t, orders, 1)
	c.As(t, customer, http.MethodPost, "/api/v1/orders/"+orders[0].ID.String()+"/cancel", nil).Require(t, http.StatusOK)
	p.see(".order", "如果你已付款")
	c.Pay(t, harness.Payment(orders[0]))
	p.see(".order", "商家应退还你 ¥20.00")
}

// claimWithToken swaps the token of the claim alone, so that no earlier read can meet it.
func (p *tab) claimWithToken(itemID, shopperToken string) {
	p.t.Helper()
	evaluate[bool](p, call(`((token) => {
		const send = fetch;
		globalThis.fetch = (url, options) => {
			if (url.includes("/claims/")) options.headers.Authorization = "Bearer " + token;
			return send(url, options);
		};
		return true;
	})`, shopperToken))
	p.claim(itemID)
}

func TestALinkedShopperClaimsWithOnlyANode(t *testing.T) {
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c", 1)))
	c.Down(t, "order-service", syscall.SIGTERM)
	p := newTab(t, phoneWidth)
	p.expectStatus(http.StatusBadGateway)
	p.expectStatus(http.StatusServiceUnavailable)
	p.open(c.URL + "/#token=" + c.Token(harness.NewID(t)))
	p.goTo("#/orders")
	p.see("main", "We can’t reach the shop")
	p.showSale(shop.ID)
	p.claim("c")
	p.see("dialog", "Your order is in the queue")
	evaluate[bool](p, "!history.back()")
	p.see("main .order", "It’s reserved for you.") // Back has closed the dialog.
	p.see(".news", "may be out of date")
	c.Resume(t, "order-service")
	p.see(".news", "It’s yours!")
}

func TestTheOutcomeOfAClaimIsToldAfterItsDialogWasClosed(t *testing.T) {
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c", 1)))
	closed := make(chan struct{})
	p := visitSale(t, c, interceptClaims(t, c, func(w http.ResponseWriter, _ func(http.ResponseWriter)) {
		select {
		case <-closed:
		case <-t.Context().Done():
		}
		w.WriteHeader(http.StatusBadGateway)
	}), shop.ID)
	p.expectStatus(http.StatusBadGateway)
	p.claim("c")
	p.closeDialog()
	p.see(".mine", "Checking…")
	close(closed)
	p.see(".news", "Your claim didn’t go through")
}

func TestAnOrderFromAnotherDeviceIsNamedAsWhatStandsInTheWay(t *testing.T) {
	c, shopper := harness.Shared(t), shopperPrefix+harness.NewID(t)
	definition := harness.Activity(t, harness.Item("boots", 1000, 1), harness.Item("sandals", 1000, 1))
	definition.LimitScope = sale.ScopeActivity
	shop := c.Open(t, definition)
	baseURL, meanwhile := beforeFirstClaim(t, c)
	p := openShop(t, baseURL, c.Token(shopper))
	p.expectStatus(http.StatusConflict)
	p.showSale(shop.ID)
	p.claim("sandals")
	meanwhile(func() { c.Win(t, shop.Items[0].ClaimURL, shopper) })
	told := p.see("dialog", "You already have this order.")
	assert.Contains(t, told, "boots")
	assert.NotContains(t, told, "sandals")
}

func TestAWinWhoseAnswerWasMissedIsFoundAfterExpiryAndArchiving(t *testing.T) {
	c := harness.Shared(t)
	shoe := harness.Item("shoe", 1000, 1)
	shoe.Title = "Trail shoe"
	definition := harness.Activity(t, shoe)
	definition.PayWithinSeconds, definition.GraceSeconds = 1, 0
	c.Open(t, definition)
	var taken atomic.Bool
	baseURL := interceptClaims(t, c, func(_ http.ResponseWriter, forward func(http.ResponseWriter)) {
		forward(httptest.NewRecorder())
		taken.Store(true)
		<-t.Context().Done()
	})
	p := visitSale(t, c, baseURL, definition.ID)
	p.expectStatus(http.StatusNotFound)
	p.claim("shoe")
	require.Eventually(t, taken.Load, harness.Patience, harness.Tick)
	p.open("about:blank")

	endAndArchive(t, c, definition.ID)
	p.open(baseURL + "/#/orders")
	p.see("dialog", "This order wasn’t paid in time.")
	p.see("dialog .order h3", "Trail shoe")
}

func endAndArchive(t *testing.T, c *harness.Cluster, saleID string) {
	c.Replace(t, sale.RoleCouponSync, "--archive-after", "100ms")
	path := "/admin/v1/activities/" + saleID
	c.Admin(t, http.MethodPost, path+"/end", nil).Require(t, http.StatusOK)
	harness.Await(t, c, path, c.AdminToken, func(a sale.AdminActivity) bool { return a.ArchivedAt != nil })
}

func TestAnEntryWhoseAnswerWasMissedIsFoundAsItsWinAfterArchiving(t *testing.T) {
	c, shopper := harness.Shared(t), shopperPrefix+harness.NewID(t)
	id := c.Open(t, harness.Draw(t, harness.Coupon("c", 1))).ID
	p := openShop(t, c.URL, c.Token(shopper))
	p.expectStatus(http.StatusNotFound)
	p.showSale(id)
	p.holdReply("POST/api/v1/activities")
	p.claim("c")
	await[bool](p, "!!held.release")
	p.open("about:blank")

	c.StartDraw(t, id)
	c.AwaitEntry(t, id, shopper, sale.EntryWon)
	endAndArchive(t, c, id)
	p.open(c.URL + "/#/coupons")
	p.see("dialog", "It’s yours!")
}

func TestEntriesThatCannotBeReadAreNotTakenForNone(t *testing.T) {
	c, shopper := harness.Shared(t), shopperPrefix+harness.NewID(t)
	id := c.Open(t, harness.Draw(t, harness.Coupon("c", 1))).ID
	c.Enter(t, id, "c", shopper, 1)
	p := newTab(t, phoneWidth)
	p.addScript(`{
		const send = fetch;
		globalThis.fetch = (url, options) => (url.includes("/entries") && !globalThis.mended ? Promise.reject(new TypeError()) : send(url, options));
	}`)
	p.open(c.URL + "/#token=" + c.Token(shopper))
	p.click("nav a", "My orders")
	assert.NotContains(t, p.see("main:has(h2 ~ .empty)", "My entries"), "No orders yet")
	evaluate[bool](p, "globalThis.mended = true")
	p.see("main:not(:has(.empty)) [data-entry]", "In the draw")
}

func TestAClaimThatWaitsForALoginKeepsTheCurrencyThatWasSeen(t *testing.T) {
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Item("shoe", 1000, 1))
	c.Open(t, definition)
	p := openShop(t, c.URL, "")
	p.showSale(definition.ID)
	p.claim("shoe")
	definition.Currency = "GBP"
	c.Put(t, definition)
	await[bool](p, `document.querySelector(".item .price").textContent.match(/£/).length > 0`)
	p.signUp(harness.NewID(t))
	assert.Contains(t, p.see("dialog", "The price has just changed."), "£10.00")
	assert.Empty(t, c.Orders(t, definition.ID))
	p.click("button", "Try again")
	p.see("dialog", "Pay £10.00")
}
