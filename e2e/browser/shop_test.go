package browser

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/token"
)

const password = "correct horse"

// openShop opens the shop on a phone, signed in if there is a token.
func openShop(t *testing.T, baseURL, shopperToken string) *tab {
	t.Helper()
	p := newTab(t, phoneWidth)
	if shopperToken == "" {
		p.open(baseURL)
		p.see(".account", "Sign in")
	} else {
		p.open(baseURL + "/#token=" + shopperToken)
		p.see(".account", shopperPrefix)
	}
	return p
}

const shopperPrefix = "shopper-"

// visitSale opens a sale as a new shopper.
func visitSale(t *testing.T, c *harness.Cluster, baseURL, saleID string) *tab {
	t.Helper()
	p := openShop(t, baseURL, c.Token(shopperPrefix+harness.NewID(t)))
	p.showSale(saleID)
	return p
}

func (p *tab) showSale(id string) {
	p.t.Helper()
	p.goTo("#/sales/" + id)
	p.see(`main > [data-sale="`+id+`"]:only-of-type`, "")
}

func (p *tab) claim(itemID string) {
	p.t.Helper()
	p.click(`[data-item="`+itemID+`"] .claim`, "")
}

func (p *tab) closeDialog() {
	p.t.Helper()
	p.click(".dialog-head button", "")
}

func (p *tab) signUp(username string) {
	p.t.Helper()
	p.click("button", "New here?")
	p.fill("username", username, "password", password)
	p.click("[type=submit]", "Create account")
}

func (p *tab) signOut(name string) {
	p.t.Helper()
	p.expectStatus(http.StatusUnauthorized) // For reads that leave just after the cookie has gone.
	p.click(".account", name)
	p.click("button", "Sign out")
}

// interceptClaims returns the URL of a proxy that hands each claim to the test.
func interceptClaims(t *testing.T, c *harness.Cluster, claim func(w http.ResponseWriter, forward func(http.ResponseWriter))) string {
	t.Helper()
	target, err := url.Parse(c.URL)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && strings.Contains(r.URL.Path, "/claims/") {
			claim(w, func(to http.ResponseWriter) { proxy.ServeHTTP(to, r) })
		} else {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// beforeFirstClaim returns the URL of a proxy that holds the first claim while
// the test does something, so that the page cannot learn of it first.
func beforeFirstClaim(t *testing.T, c *harness.Cluster) (baseURL string, meanwhile func(func())) {
	t.Helper()
	var arrived atomic.Bool
	release := make(chan struct{})
	baseURL = interceptClaims(t, c, func(w http.ResponseWriter, forward func(http.ResponseWriter)) {
		arrived.Store(true)
		select {
		case <-release:
			forward(w)
		case <-t.Context().Done():
		}
	})
	return baseURL, func(do func()) {
		require.Eventually(t, arrived.Load, harness.Patience, harness.Tick)
		do()
		close(release)
	}
}

func TestFromSignUpThroughCountdownToTheCoupon(t *testing.T) {
	c := harness.Shared(t)
	username := harness.NewID(t)
	p := openShop(t, c.URL, "")
	p.click(".account", "Sign in")
	p.checkAccessibility()
	p.signUp(username)
	p.see(".account", username)
	assert.Empty(t, evaluate[string](p, "document.cookie"), "scripts cannot read the login")

	voucher := harness.Item("voucher", 1990, 5)
	voucher.MaxQuantity, voucher.Coupon = 3, &sale.CouponTerms{Value: 5000}
	definition := harness.Activity(t, voucher)
	definition.StartsAt = time.Now().Add(time.Hour - time.Minute)
	c.Open(t, definition)
	p.reload()
	p.showSale(definition.ID)
	p.see(".countdown", "Starts in")
	p.see(".claim:disabled", "Starts soon")
	p.click(`[aria-label="One more"]`, "")
	definition.StartsAt = time.Now().Add(2 * time.Second)
	c.Put(t, definition)

	p.claim("voucher")
	p.see("dialog", "You got it!")
	assert.Regexp(t, `1[45]:\d\d`, p.see(".deadline", "Time left to pay"))
	p.checkAccessibility()
	p.click("button", "Pay CN¥39.80")
	p.see("dialog", "It’s yours!")
	p.closeDialog()
	p.see(`[data-item="voucher"]`, "3 left")
	p.click("nav a", "My coupons")
	p.see(".coupon", "CN¥50")
	p.see(".coupon", "Ready to use")

	orders := c.Orders(t, definition.ID)
	require.Len(t, orders, 1)
	assert.Equal(t, "local:"+username, orders[0].ShopperID)
	assert.Equal(t, sale.StatusConfirmed, orders[0].Status)
	assert.Equal(t, *orders[0].CouponCode, sale.NormalizeCouponCode(p.see(".coupon code", "")))

	p.signOut(username)
	assert.NotContains(t, p.see("main", "You’re not signed in"), "CN¥50")
	assert.Empty(t, command(p, network.GetCookies, network.GetCookiesParams{}).Cookies)
}

func TestAFastClockInAnotherZoneOpensAtTheRealStart(t *testing.T) {
	c := harness.Shared(t)
	p := newTab(t, phoneWidth)
	command(p, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Pacific/Chatham"})
	p.addScript(`
		globalThis.realNow = Date.now;
		globalThis.Date = class extends Date {
			constructor(...given) { super(...(given.length ? given : [realNow() + 300000])) }
			static now() { return realNow() + 300000 }
		};
		new MutationObserver(() => {
			if (document.querySelector(".claim:enabled")) globalThis.openedAt ??= realNow();
		}).observe(document, {subtree: true, childList: true, attributes: true});`)
	definition := harness.Activity(t, harness.Coupon("c", 1))
	definition.StartsAt = time.Now().Add(4 * time.Minute)
	c.Open(t, definition)
	p.open(c.URL + "/#/sales/" + definition.ID)
	assert.Regexp(t, `^00\s+hrs\s+0[234]\s+min`, p.see(".dials", ""), "by the device's clock the start has passed")
	p.see(".claim:disabled", "Starts soon")

	definition.StartsAt = time.Now().Add(3 * time.Second).Truncate(time.Millisecond)
	c.Put(t, definition)
	p.reload()
	p.see(".claim:enabled", "Claim now")
	assert.GreaterOrEqual(t, evaluate[int64](p, "openedAt"), definition.StartsAt.UnixMilli())
}

func TestSoldOut(t *testing.T) {
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("last", 1), harness.Item("shoe", 49900, 1)))
	baseURL, meanwhile := beforeFirstClaim(t, c)
	p := visitSale(t, c, baseURL, shop.ID)
	p.expectStatus(http.StatusConflict)
	p.claim("last")
	meanwhile(func() {
		c.Stored(t, c.Win(t, shop.Items[0].ClaimURL, "faster"))
		c.AwaitNodes(t, shop.ID, func(a sale.ShopActivity) bool { return a.Items[0].State == sale.StateSoldOut })
	})
	p.see("dialog", "Sorry, this item has sold out.")
	p.checkAccessibility()
	p.click("button", "Keep shopping")
	p.see(`[data-item="last"] .claim:disabled`, "Sold out")

	held := c.Stored(t, c.Win(t, shop.Items[1].ClaimURL, "faster"))
	p.see(`[data-item="shoe"]`, "Unpaid ones may come back soon.")
	p.checkAccessibility()
	c.As(t, "faster", http.MethodPost, "/api/v1/orders/"+held.ID.String()+"/cancel", nil).Require(t, http.StatusOK)
	p.see(`[data-item="shoe"] .claim:enabled`, "Claim now")
}

func TestCancelAndExpiry(t *testing.T) {
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Item("shoe", 49900, 1))
	c.Open(t, definition)
	p := visitSale(t, c, c.URL, definition.ID)
	p.claim("shoe")
	p.click("button", "Cancel order")
	p.click("[type=submit]", "Cancel order")
	p.see("dialog", "This order was cancelled.")
	p.closeDialog()

	definition.PayWithinSeconds = 1
	c.Put(t, definition)
	p.see(".terms", "Pay within 1 s")
	p.claim("shoe")
	p.see("dialog", "This order wasn’t paid in time.")
	p.closeDialog()
	p.click("nav a", "My orders")
	p.see(".order:first-child", "Expired")
	p.see(".order:last-child", "Cancelled")
}

func TestAnExpiredLoginAsksAgainAndTheClaimGoesOn(t *testing.T) {
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c", 2)))
	username := harness.NewID(t)
	p := openShop(t, c.URL, "")
	p.click(".account", "Sign in")
	p.signUp(username)
	p.see(".account", username)
	p.showSale(shop.ID)

	p.expectStatus(http.StatusUnauthorized)
	expired := token.Sign(c.JWTSecret, "local:"+username, time.Now().Add(-time.Hour))
	command(p, network.SetCookie, network.SetCookieParams{Name: token.CookieName, Value: expired, URL: c.URL, Path: "/"})
	p.claim("c")
	p.see("dialog", "Your login has expired.")
	p.fill("username", username, "password", "not the password")
	p.click("[type=submit]", "Sign in")
	p.see("dialog", "The username or password is wrong.")
	p.checkAccessibility()
	p.fill("password", password)
	p.click("[type=submit]", "Sign in")
	p.see("dialog", "It’s yours!")
	assert.Len(t, c.Orders(t, shop.ID), 1)
}

func TestALostAnswerIsRecovered(t *testing.T) {
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c", 2)))
	var arrives atomic.Bool
	p := visitSale(t, c, interceptClaims(t, c, func(w http.ResponseWriter, forward func(http.ResponseWriter)) {
		if arrives.Load() {
			forward(httptest.NewRecorder())
		}
		w.WriteHeader(http.StatusBadGateway)
	}), shop.ID)
	p.expectStatus(http.StatusBadGateway)

	p.claim("c")
	p.see("dialog", "Checking your claim…")
	p.see("dialog", "Your claim didn’t go through")
	assert.Empty(t, c.Orders(t, shop.ID))

	arrives.Store(true)
	p.click("button", "Try again")
	p.see("dialog", "It’s yours!")
	assert.Len(t, c.Orders(t, shop.ID), 1)
}

func TestAReloadBeforeTheAnswerFindsTheQueuedOrder(t *testing.T) {
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c", 1)))
	var taken atomic.Bool
	p := visitSale(t, c, interceptClaims(t, c, func(_ http.ResponseWriter, forward func(http.ResponseWriter)) {
		forward(httptest.NewRecorder())
		taken.Store(true)
		<-t.Context().Done()
	}), shop.ID)
	for _, status := range []int{http.StatusBadGateway, http.StatusServiceUnavailable} {
		p.expectStatus(status)
	}
	c.Down(t, "order-service", syscall.SIGTERM)

	p.claim("c")
	require.Eventually(t, taken.Load, harness.Patience, harness.Tick)
	p.reload()
	p.see("dialog", "Your order is in the queue")
	p.checkAccessibility()
	c.Resume(t, "order-service")
	p.see("dialog", "It’s yours!")
	assert.Len(t, c.Orders(t, shop.ID), 1)
}

func TestTextsStayText(t *testing.T) {
	c := harness.Shared(t)
	const markup = `<img src=x onerror=alert(1)>&amp;`
	item := harness.Coupon("c", 1)
	item.Title, item.Description, item.ImageURL = markup, markup, c.URL+"/assets/any/shared/logo.svg"
	missing := harness.Item("missing", 100, 1)
	missing.ImageURL = c.URL + "/no-such-picture.png"
	definition := harness.Activity(t, item, missing)
	definition.Title = markup
	c.Open(t, definition)

	p := newTab(t, phoneWidth)
	p.expectStatus(http.StatusNotFound)
	p.open(c.URL + "/#token=" + c.Token(markup))
	p.see(".account", markup)
	p.showSale(definition.ID)
	p.see("h2", markup)
	p.see(`[data-item="c"] img`, "")
	p.see(`[data-item="missing"] .motif`, "")
	p.claim("c")
	p.see(".order h3", markup)

	p.open(c.URL + "/console/#token=" + url.QueryEscape(c.AdminToken))
	p.click("nav a", "Orders")
	p.fill("activity", definition.ID)
	p.see("td", markup)

	definition.Items[1].ImageURL = "javascript:alert(1)"
	c.Admin(t, http.MethodPut, "/admin/v1/activities/"+definition.ID, definition).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid)
	definition.Items[1].ImageURL = "" // Other tests' front pages would log the missing picture.
	c.Open(t, definition)
}

func TestAShopsOwnBrandLoginAndCheckout(t *testing.T) {
	c := harness.Shared(t)
	shoe := harness.Item("shoe", 49900, 5)
	shoe.MaxQuantity = 3
	shop := c.Open(t, harness.Activity(t, shoe))
	login := httptest.NewServer(http.RedirectHandler(c.URL+"/#token="+c.Token("customer-17"), http.StatusSeeOther))
	t.Cleanup(login.Close)
	checkout := httptest.NewServer(http.RedirectHandler(c.URL+"/?paid#/orders", http.StatusSeeOther))
	t.Cleanup(checkout.Close)
	logos := httptest.NewServer(http.FileServer(http.Dir("../../web/assets/shared"))) // Another origin, as a shop's own would be.
	t.Cleanup(logos.Close)
	c.Replace(t, "order-service", "--demo=false", "--login-url", login.URL, "--pay-url", checkout.URL+"/pay?from=sale",
		"--shop-name", "Shoe Barn", "--shop-logo-url", logos.URL+"/logo.svg")

	p := newTab(t, phoneWidth)
	p.open(c.URL + "/#/sales/" + shop.ID + "?utm_source=mail")
	p.see(".brand:has(img)", "Shoe Barn")
	assert.True(t, evaluate[bool](p, call("findShown", ".brand img", "")+".decode().then(() => true)"))
	p.click(`[aria-label="One more"]`, "")
	p.claim("shoe")
	assert.NotContains(t, p.see("dialog", "your usual shop account"), "Password")
	p.click("button", "Continue to the shop’s login")
	link := await[string](p, call("findShown", "dialog a", "Pay CN¥998.00")+".href")
	assert.Equal(t, c.URL+"/#/sales/"+shop.ID+"?utm_source=mail", evaluate[string](p, "location.href"), "back at the sale, with no token in the address")
	order := c.Orders(t, shop.ID)[0]
	assert.Equal(t, "customer-17", order.ShopperID)
	assert.Equal(t, checkout.URL+"/pay?from=sale&order_id="+order.ID.String(), link)

	p.click("dialog a", "Pay")
	p.see("h1", "My orders")
	assert.NotRegexp(t, "Pay CN|Cancel order", p.see(".order", "Waiting for your payment"), "the notice may come after the shopper")
	evaluate[bool](p, "!sessionStorage.clear()") // As in a new tab, where a bank's app may return.
	p.reload()
	p.see(".order", "Waiting for your payment")
	c.Pay(t, harness.Payment(order))
	p.see(".order", "Confirmed")

	// The shop's login may instead set the cookie, which the page cannot read.
	p.signOut("customer-17")
	p.see(".account", "Sign in")
	command(p, network.SetCookie, network.SetCookieParams{Name: token.CookieName, Value: c.Token("customer-18"), URL: c.URL, Path: "/", HTTPOnly: new(true)})
	p.reload()
	p.signOut("customer-18")
	p.see(".account", "Sign in")
	assert.Empty(t, command(p, network.GetCookies, network.GetCookiesParams{}).Cookies)
}

func TestSigningOutIsNotTakenForAnExpiredLogin(t *testing.T) {
	c := harness.Shared(t)
	p, username := openShop(t, c.URL, ""), harness.NewID(t)
	p.click(".account", "Sign in")
	p.signUp(username)
	p.holdReply("/api/v1/logout")
	p.signOut(username)
	await[bool](p, "!!(globalThis.logout = held).release")

	p.holdReply("/api/v1/shop")
	evaluate[bool](p, `document.dispatchEvent(new Event("visibilitychange"))`)
	p.releaseReply()
	await[bool](p, "!logout.release()")
	p.see(".account", "Sign in")
	assert.NotContains(t, p.see("body", ""), "Your login has expired.")
}

func TestAClaimThatWaitsForALoginKeepsThePriceThatWasSeen(t *testing.T) {
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Item("shoe", 1000, 1))
	c.Open(t, definition)
	p := newTab(t, phoneWidth)
	p.expectStatus(http.StatusUnauthorized)
	p.expectStatus(http.StatusConflict)
	p.open(c.URL + "/#token=" + token.Sign(c.JWTSecret, "ann", time.Now().Add(-time.Hour)))
	p.see("dialog", "Your login has expired.")
	p.closeDialog()
	p.showSale(definition.ID)
	p.claim("shoe")
	definition.Items[0].Price = 5000
	c.Put(t, definition)
	c.AwaitNodes(t, definition.ID, func(a sale.ShopActivity) bool { return a.Items[0].Price == 5000 })
	p.signUp(harness.NewID(t))
	assert.Contains(t, p.see("dialog", "The price has just changed."), "CN¥50.00")
	assert.Empty(t, c.Orders(t, definition.ID))
}

func TestAnOverbookedItemSaysWhoGetsItAndWhatIsOwed(t *testing.T) {
	c := harness.Shared(t)
	phone := harness.Item(strings.Repeat("x", 64), 1_299_900_000, 1)
	phone.Overbook = 2
	definition := harness.Activity(t, phone)
	definition.Currency, definition.PayWithinSeconds = "IDR", 86400
	shop := c.Open(t, definition)
	p := visitSale(t, c, c.URL, shop.ID)
	p.resize(narrowWidth)
	p.see(".terms", "Pay within 1 day")
	assert.Contains(t, p.see(".item", "the first to pay get it"), "1 left", "no more can be bought")
	p.claim(phone.ID)
	p.see("dialog .notice", "the first to pay get it")
	assert.Zero(t, evaluate[int](p, `["html", "dialog"].map((name) => document.querySelector(name)).reduce((sum, box) => sum + box.scrollWidth - box.clientWidth, 0)`))

	own := c.Orders(t, shop.ID)[0]
	c.Pay(t, harness.Payment(c.Stored(t, c.Win(t, shop.Items[0].ClaimURL, "faster"))))
	c.Pay(t, harness.Payment(own))
	p.goTo("#/orders")
	p.reload()
	assert.Regexp(t, `(?s)Other shoppers paid first.*owes you a refund of IDR.12,999,000`, p.see(".order", "owes you"))
}

func TestASaleThatStartsKeepsItsPlaceAndOpensBehindAStalledRead(t *testing.T) {
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Coupon("c", 1))
	definition.StartsAt = time.Now().Add(55 * time.Second)
	c.Open(t, definition)
	p := openShop(t, c.URL, "")
	section := `[data-sale="` + definition.ID + `"] `
	p.see(section, "Starts")
	const listed = `[...document.querySelectorAll("[data-sale]")].map((section) => section.dataset.sale)`
	before := evaluate[[]string](p, listed)

	// The second read that finds the start near never ends.
	evaluate[bool](p, call(`((saleId) => {
		const send = fetch;
		let nearReads = 0;
		globalThis.fetch = async (...request) => {
			const reply = await send(...request);
			const sale = (await reply.clone().json()).data?.find(({ id }) => id === saleId);
			const left = Date.parse(sale?.starts_at) - Date.parse(sale?.server_time);
			return left > 500 && left < 6000 && ++nearReads === 2 ? new Promise(() => {}) : reply;
		};
		return true;
	})`, definition.ID))
	definition.StartsAt = time.Now().Add(6 * time.Second)
	c.Put(t, definition)
	p.see(section+".claim:enabled", "Claim now")
	assert.Equal(t, before, evaluate[[]string](p, listed))
}
