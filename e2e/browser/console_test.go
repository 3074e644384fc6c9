package browser

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func openConsole(t *testing.T, c *harness.Cluster) *tab {
	t.Helper()
	p := newTab(t, deskWidth)
	p.open(c.URL + "/console/#token=" + url.QueryEscape(c.AdminToken))
	p.see("h1", "Live")
	return p
}

func TestPausingMovesNoSaleAndADoubleClickPausesOnce(t *testing.T) {
	c := harness.Shared(t)
	hidden := harness.Activity(t, harness.Coupon("c", 1))
	hidden.VisibleFrom = new(hidden.EndsAt.Add(-time.Second))
	c.Put(t, hidden)
	id := c.Put(t, harness.Activity(t, harness.Coupon("c", 1))).ID
	p := openConsole(t, c)
	p.click("nav a", "Sales")
	assert.NotContains(t, p.see(`[data-sale="`+hidden.ID+`"] .actions`, "Hidden until"), "On sale")
	const listed = `[...document.querySelectorAll("[data-sale]")].map((card) => card.dataset.sale)`
	before, card := evaluate[[]string](p, listed), `[data-sale="`+id+`"] `
	p.tapRepeatedly(card+"button", "Pause", 2)
	p.see(card+".badge", "Paused")
	p.click(card+"button", "End sale")
	assert.True(t, c.Activity(t, id).Paused)
	p.click("[type=submit]", "End sale")
	p.see(card, "ended early")
	assert.Equal(t, before, evaluate[[]string](p, listed))
	p.click(card+"button", "Delete")
	p.click("[type=submit]", "Delete")
	p.see(".toast", "Deleted")
	c.Admin(t, http.MethodGet, "/admin/v1/activities/"+id, nil).Require(t, http.StatusNotFound)
}

func TestNoButtonMovesWhenAShopperWinsOrAColleagueDeletesASale(t *testing.T) {
	c := harness.Shared(t)
	upper, lower := harness.Activity(t, harness.Coupon("c", 1)), harness.Activity(t, harness.Coupon("c", 1))
	lower.StartsAt = upper.StartsAt.Add(-time.Second)
	c.Put(t, upper)
	shop := c.Open(t, lower)
	p, card := openConsole(t, c), `[data-sale="`+lower.ID+`"] `
	p.goTo("#/sales")
	place := func() []float64 {
		return await[[]float64](p, `(({x, y}) => [x, y + scrollY])(`+call("findShown", card+"button", "Pause")+`.getBoundingClientRect())`)
	}
	before := place()
	c.Admin(t, http.MethodDelete, "/admin/v1/activities/"+upper.ID, nil).Require(t, http.StatusOK)
	c.Stored(t, c.Win(t, shop.Items[0].ClaimURL, "ann"))
	p.see(`[data-sale="`+upper.ID+`"][inert]`, "Deleted")
	p.see(card+"button:disabled", "Delete")
	assert.Equal(t, before, place())

	p.holdReply("/copy")
	p.expectStatus(http.StatusConflict)
	p.click(card+"button", "Duplicate")
	p.click("[type=submit]", "Duplicate")
	p.loseReply()
	p.see("dialog", "The server did not answer")
	copyID := p.valueOf("id")
	p.fill("id", c.Put(t, harness.Activity(t, harness.Coupon("c", 1))).ID)
	p.click("[type=submit]", "Duplicate")
	p.see("dialog", "exists already")
	p.fill("id", copyID)
	p.click("[type=submit]", "Duplicate")
	p.see(".toast .success", "Copied")
}

func TestAColleaguesEditPutsNothingElseUnderAPauseButton(t *testing.T) {
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Coupon("a", 1), harness.Coupon("b", 1), harness.Coupon("c", 1))
	c.Put(t, definition)
	p, card := openConsole(t, c), `[data-sale="`+definition.ID+`"] `
	p.open(c.URL + "/console/?again#/sales")
	p.see(card, "")
	definition.Items = []sale.Item{harness.Coupon("new", 1), definition.Items[2], definition.Items[1]}
	c.Put(t, definition)
	p.see(card+`[data-row="a"]:has(button:disabled)`, "Removed")
	assert.Equal(t, []string{"a", "b", "c"}, p.textsOf(card+"td.wide b"))
	p.click(card+"button", "Show all 3 items")
	p.see(card+`[data-row="c"] + [data-row="new"]`, "")

	p.click("nav a", "Live")
	p.fill("watched", definition.ID)
	p.expectStatus(http.StatusNotFound)
	c.Admin(t, http.MethodDelete, "/admin/v1/activities/"+definition.ID, nil).Require(t, http.StatusOK)
	p.see(".controls .actions:has(button:disabled)", "Deleted")
	assert.Equal(t, definition.ID, p.valueOf("watched"))
}

func TestBlockingAndUnblocking(t *testing.T) {
	c, bot := harness.Shared(t), harness.NewID(t)
	p := openConsole(t, c)
	p.click("nav a", "Blocks")
	p.fill("shoppers", "a1, b2")
	p.click("[type=submit]", "Block")
	p.see(".toast", `"a1, b2" looks like several ids`)
	p.fill("shoppers", " "+bot+" \n\n"+bot+"-2\n"+bot, "reason", "a script")
	p.reload()
	p.click("[type=submit]", "Block")
	p.see(".toast", "Newly blocked: 2.")
	p.see(`[data-row="`+bot+`-2"]`, "a script")
	p.inspect("en", "console-blocks-full")
	p.fill("q", bot)
	p.click("button", "Search")
	p.click(`[data-row="`+bot+`"]:only-child button`, "Unblock")
	p.click("dialog [type=submit]", "Unblock")
	p.see(".empty", "That shopper is not blocked")
	c.Admin(t, http.MethodPost, "/admin/v1/blocks/remove", map[string][]string{"shopper_ids": {bot + "-2"}}).Require(t, http.StatusOK)
}

func TestUnblockingThePagesLastShopperTurnsBack(t *testing.T) {
	c := harness.Shared(t)
	var request sale.BlockRequest
	for n := range 51 {
		request.ShopperIDs = append(request.ShopperIDs, fmt.Sprint(harness.NewID(t), n))
	}
	c.Admin(t, http.MethodPost, "/admin/v1/blocks", request).Require(t, http.StatusOK)
	t.Cleanup(func() { c.Admin(t, http.MethodPost, "/admin/v1/blocks/remove", request).Require(t, http.StatusOK) })
	p := openConsole(t, c)
	p.goTo("#/blocks")
	p.click("button", "Next")
	p.click("tr:only-child button", "Unblock")
	p.click("dialog [type=submit]", "Unblock")
	p.see(".card", "Blocked shoppers: 50")
}
