package browser

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"flashsale/e2e/harness"
)

func TestARehearsalIsMarkedInEveryViewOfTheShop(t *testing.T) {
	const mark = "Rehearsal\n"
	c := harness.Shared(t)
	definition, lottery := captchaSale(t, harness.Coupon("c", 1)), harness.Draw(t, harness.Coupon("c", 1))
	definition.Title, definition.Rehearsal = "Socks", true
	lottery.Title, lottery.Rehearsal = "Shoes", true
	c.Open(t, definition)
	c.Open(t, lottery)

	p := visitSale(t, c, c.URL, lottery.ID)
	p.claim("c")
	p.see("[data-entry] .notice", mark)
	p.click("dialog a", "Check this draw")
	p.see(".draw .notice", mark)
	p.goTo("#/orders")
	p.see("main [data-entry] .notice", mark)
	p.goTo("#/")
	p.see(`main:has(.sale):not(:has([data-sale="`+lottery.ID+`"]))`, "") // It stays unlisted.

	p.showSale(definition.ID)
	p.see(".banner .badge", "Rehearsal")
	p.see(".item .badge", "Rehearsal")
	p.claim("c")
	p.see("dialog .notice", mark)
	p.answerCaptcha(solve(t, c, definition.ID, p.awaitCaptcha("")))
	p.see(".order .notice", mark)
	p.closeDialog()
	p.checkAccessibility()
	p.click("nav a", "My coupons")
	assert.Regexp(t, "(?s)Not usable.*coupons can’t be used", p.see(".coupon", mark))

	p.expectStatus(http.StatusNotFound)
	c.AtRest(t, definition.ID)
	c.Admin(t, http.MethodDelete, "/admin/v1/activities/"+definition.ID, nil).Require(t, http.StatusOK)
	evaluate[bool](p, `document.dispatchEvent(new Event("visibilitychange"))`)
	p.see("main", "No coupons yet")
}
