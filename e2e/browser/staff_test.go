package browser

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
)

func (p *tab) signInWith(token string) {
	p.t.Helper()
	p.fill("token", token)
	p.click("[type=submit]", "Sign in")
}

func (p *tab) textsOf(selector string) []string {
	p.t.Helper()
	return evaluate[[]string](p, call("Array.from(document.querySelectorAll", selector)+", (element) => element.textContent)")
}

func TestEachRoleIsOfferedWhatItMayDo(t *testing.T) {
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c", 5)))
	order := c.Stored(t, c.Win(t, shop.Items[0].ClaimURL, "ann"))
	stray := harness.Payment(sale.Order{ID: 405, Amount: 100, Currency: "CNY"})
	c.Pay(t, stray)
	publishDeadLetter(t, c)
	editors, support, owners := []staff.Role{staff.Editor, staff.Owner}, []staff.Role{staff.Support, staff.Owner}, []staff.Role{staff.Owner}
	screens := []struct {
		route, loaded string
		offers        map[string][]staff.Role
	}{
		{"", ".chart", map[string][]staff.Role{"Send a simulated crowd": editors, "Import": editors, "Staff": owners, "Log": owners}},
		{"sales", `[data-sale="` + shop.ID + `"]`, map[string][]staff.Role{"New sale": editors, "Edit": editors, "Pause": editors, "Coupons": editors}},
		{"orders?activity=" + shop.ID, ".order-id", map[string][]staff.Role{"Refund": support, *order.CouponCode: support, "Erase a shopper": owners}},
		{"refunds", `[data-row="` + stray.PaymentID + `"]`, map[string][]staff.Role{"Mark as settled": support}},
		{"blocks", ".filters + .reply", map[string][]staff.Role{"Block": support}},
		{"dead-letters", "td.number + td.number", map[string][]staff.Role{"Replay": owners, "Discard": owners}},
		{"cluster", ".webhook .badge", map[string][]staff.Role{"Move": owners}},
	}
	harness.Await(t, c, "/admin/v1/dead-letters", c.AdminToken, func(page sale.Page[sale.DeadLetter]) bool { return len(page.Data) > 0 })

	// The tab fails the test if a page asks for anything that its role is refused.
	p := newTab(t, deskWidth)
	p.open(c.URL + "/console/")
	p.signInWith(c.NewKey(t, staff.Checkout).Token)
	p.see(".notice", "not for the console")
	for _, role := range []staff.Role{staff.Viewer, staff.Editor, staff.Support, staff.Owner} {
		key := c.NewKey(t, role)
		p.signInWith(key.Token)
		assert.Contains(t, strings.ToLower(p.see(".who", key.Name)), "\n"+string(role))
		for _, screen := range screens {
			p.goTo("#/" + screen.route)
			p.see(screen.loaded, "")
			for offer, roles := range screen.offers {
				if slices.Contains(roles, role) {
					p.see("a, button, code", offer) // It may need a read of its own.
				}
			}
			shown := p.textsOf("a, button, code")
			for offer, roles := range screen.offers {
				assert.Equal(t, slices.Contains(roles, role), slices.Contains(shown, offer), "%s for %s", offer, role)
			}
		}
		for route, roles := range map[string][]staff.Role{"edit/" + shop.ID: editors, "staff": owners, "log": owners} {
			p.goTo("#/" + route)
			if slices.Contains(roles, role) {
				p.see("main h1", "")
			} else {
				p.see(".empty", "not for your role")
			}
		}
		p.click("button", "Sign out")
	}
}

func TestAKeyIsMadeShownOnceUsedAndRevoked(t *testing.T) {
	c, name := harness.Shared(t), harness.NewID(t)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c", 1)))
	c.Stored(t, c.Win(t, shop.Items[0].ClaimURL, "ann"))
	owner := openConsole(t, c)
	owner.expectStatus(http.StatusBadRequest)
	owner.click("nav a", "Staff")
	owner.click("button", "New key")
	owner.fill("name", name, "expires_at", "2001-01-01T00:00")
	owner.click("[value=support]", "")
	owner.click("[type=submit]", "Create")
	owner.see("dialog .notice", "Expiry: must be in the future")
	owner.fill("expires_at", "2097-01-01T00:00")
	owner.checkAccessibility()
	owner.click("[type=submit]", "Create")
	token := owner.see(".token", staff.TokenPrefix)
	assert.NotContains(t, evaluate[string](owner, "JSON.stringify([sessionStorage, localStorage])"), token)
	const leavesUnasked = `dispatchEvent(new Event("beforeunload", {cancelable: true}))`
	assert.False(t, evaluate[bool](owner, leavesUnasked))
	owner.click("button", "I have saved it")
	assert.True(t, evaluate[bool](owner, leavesUnasked))
	assert.Regexp(t, "(?s)Support.*2097", owner.see("tr", name))
	assert.NotContains(t, owner.see("main", ""), token)

	p := newTab(t, deskWidth)
	p.expectStatus(http.StatusUnauthorized)
	p.open(c.URL + "/console/#token=" + token)
	p.see(".who", name)
	p.goTo("#/orders?activity=" + shop.ID)
	p.click("td button", "Refund")
	me := harness.Decode[staff.Actor](t, c.Bearing(t, token, http.MethodGet, "/admin/v1/me", nil))
	owner.click(fmt.Sprintf(`[data-row="%d"] button`, me.KeyID), "Revoke")
	owner.expectStatus(http.StatusNotFound)
	c.Admin(t, http.MethodDelete, fmt.Sprint("/admin/v1/keys/", me.KeyID), nil).Require(t, http.StatusOK) // A colleague is faster.
	owner.click("[type=submit]", "Revoke")
	owner.see(".toast .success", "Revoked")
	p.see(".gate .notice", "This key has been revoked")
	p.signInWith(c.AdminToken)
	p.see("h1", "Orders") // The next person does not inherit the open dialog.
}

func TestTheLogSaysWhoCutAPrice(t *testing.T) {
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Item("rug", 6000, 5))
	path, editor, support := "/admin/v1/activities/"+definition.ID, c.NewKey(t, staff.Editor), c.NewKey(t, staff.Support)
	order := c.Stored(t, c.Win(t, c.Open(t, definition).Items[0].ClaimURL, "ann"))
	c.Pay(t, harness.Payment(order))
	definition.Items[0].Price = 100
	c.Bearing(t, editor.Token, http.MethodPut, path, definition).Require(t, http.StatusOK)
	c.Bearing(t, editor.Token, http.MethodPost, path+"/pause?item=rug", nil).Require(t, http.StatusOK)

	p := openConsole(t, c)
	p.goTo("#/orders?activity=" + definition.ID)
	p.click("td button", "Refund")
	refund := map[string]any{"restock": true, "reason": "wrong <b>size</b>"}
	c.Bearing(t, support.Token, http.MethodPost, "/admin/v1/orders/"+order.ID.String()+"/refund", refund).Require(t, http.StatusOK)
	p.click("[type=submit]", "Refund")
	p.see(".toast .warning", "Already done, by "+support.Name)

	p.click("nav a", "Sales")
	p.click(`[data-sale="`+definition.ID+`"] a`, "Log")
	assert.Contains(t, p.see("tr", "Item rug · Price: CN¥60.00 → CN¥1.00"), editor.Name)
	assert.Equal(t, []string{"Refunded the order", "Paused", "Edited the sale", "Created the sale"}, p.textsOf(".log b"))
	p.see("tr:last-child", "Item rug: Title: rug · Price: CN¥60.00")
	assert.NotContains(t, p.textsOf(".log tr:last-child .wide")[1], "→", "a new sale had no terms before")
	p.see("tr", "Reason: wrong <b>size</b>")
	p.click("td a", editor.Name)
	p.see("tr:first-child", "Paused rug")
	p.reload()
	assert.Equal(t, editor.Name, p.valueOf("actor"))
	p.see("tr:nth-child(2):last-child", "Edited the sale")
}

func TestTheLogKeepsTheCurrencyOfItsTime(t *testing.T) {
	c := harness.Shared(t)
	definition, editor := harness.Activity(t, harness.Item("rug", 6000, 5)), c.NewKey(t, staff.Editor)
	definition.Currency = "USD"
	c.Put(t, definition)
	definition.Items[0].Price = 1999
	c.Bearing(t, editor.Token, http.MethodPut, "/admin/v1/activities/"+definition.ID, definition).Require(t, http.StatusOK)
	definition.Currency = "JPY"
	c.Put(t, definition)
	p := openConsole(t, c)
	p.goTo("#/log?actor=" + editor.Name)
	p.see("tr", "$60.00 → $19.99")
}

func TestErasingAShopperIsConfirmedAndItsRefusalExplained(t *testing.T) {
	c, shopper, blocked := harness.Shared(t), harness.NewID(t), harness.NewID(t)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c", 1)))
	c.Stored(t, c.Win(t, shop.Items[0].ClaimURL, shopper))
	for _, path := range []string{"/admin/v1/blocks", "/admin/v1/blocks/remove"} {
		c.Admin(t, http.MethodPost, path, map[string][]string{"shopper_ids": {blocked}}).Require(t, http.StatusOK)
	}
	p := openConsole(t, c)
	p.expectStatus(http.StatusConflict)
	p.goTo("#/orders?q=" + shopper)
	p.see("td", shopper)
	p.click("button", "Erase a shopper")
	assert.Equal(t, shopper, p.valueOf("shopper_id"))
	p.click("[type=submit]", "Erase for good")
	p.see("[name=sure]:user-invalid", "")
	p.click("[name=sure]", "")
	p.click("[type=submit]", "Erase for good")
	assert.Contains(t, p.see("dialog .notice", "would reset their limit"), shop.ID)

	p.fill("shopper_id", blocked)
	p.click("[type=submit]", "Erase for good")
	p.see(".toast .success", "Erased "+blocked)
	p.click("button", "Erase a shopper")
	p.fill("shopper_id", blocked)
	p.click("[name=sure]", "")
	p.click("[type=submit]", "Erase for good")
	p.see(".toast .warning", "was erased already")
	p.click("nav a", "Log")
	p.see("tr", "Erased a shopper, who is now")
	assert.NotContains(t, p.see(".log", "Unblocked"), blocked)
}
