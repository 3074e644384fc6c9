package browser

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

const narrowWidth = 320

// topOf returns how far down the page an element is, once the page has been painted.
func (p *tab) topOf(selector string) float64 {
	p.t.Helper()
	evaluate[float64](p, "new Promise((painted) => requestAnimationFrame(() => requestAnimationFrame(painted)))")
	return await[float64](p, call("findShown", selector, "")+".getBoundingClientRect().top + scrollY")
}

func TestACaptchaIsSolvedBeforeTheStartAndNoButtonMovesAtIt(t *testing.T) {
	c := harness.Shared(t)
	definition := captchaSale(t, harness.Coupon("c", 1))
	definition.StartsAt, definition.EndsAt = time.Now().Add(50*time.Second), time.Now().Add(72*time.Hour)
	definition.Description = strings.Repeat("Warm socks. ", 9)
	c.Open(t, definition)
	p := visitSale(t, c, c.URL, definition.ID)
	p.see(".claim", "Get ready")
	places := func() (tops []float64) {
		for _, width := range []int64{720, deskWidth, narrowWidth} {
			p.resize(width)
			tops = append(tops, p.topOf(".buy"))
		}
		return tops
	}
	before := places()
	p.claim("c")
	p.fill("answer", solve(t, c, definition.ID, p.awaitCaptcha("")))
	p.click("[type=submit]", "Claim when it opens")
	p.see("dialog", "You’re ready")
	definition.StartsAt = time.Now()
	c.Put(t, definition)
	p.see("dialog", "It’s yours!")
	p.closeDialog()
	assert.Equal(t, before, places(), "though the countdown has gained a dial")
}

func TestTheFrontPageHasAnIndexAndKeepsADeletedSalesPlace(t *testing.T) {
	c := harness.Shared(t)
	first, second := harness.Activity(t, harness.Coupon("c", 1)), harness.Activity(t, harness.Coupon("c", 1))
	first.StartsAt, second.Title = second.StartsAt.Add(-time.Hour), second.ID
	c.Open(t, first)
	c.Open(t, second)
	p := openShop(t, c.URL, "")
	buttonOf := func(id string) string { return `[data-sale="` + id + `"] .claim` }
	before := p.topOf(buttonOf(second.ID))
	first.Items = append(first.Items, harness.Coupon("added", 1))
	c.Put(t, first)
	p.see(`[data-sale="`+first.ID+`"] a`, "See all 2 items")
	c.Admin(t, http.MethodDelete, "/admin/v1/activities/"+first.ID, nil).Require(t, http.StatusOK)
	p.see(buttonOf(first.ID)+":disabled", "Ended")
	assert.InDelta(t, before, p.topOf(buttonOf(second.ID)), 1)

	p.click(".sale-index a", second.Title)
	p.see(`main > [data-sale="`+second.ID+`"]:only-of-type`, "")
}

func TestItemsKeepTheirPlacesWhenStaffReorderOrDropThem(t *testing.T) {
	c := harness.Shared(t)
	definition := harness.Activity(t)
	for n := range 10 {
		definition.Items = append(definition.Items, harness.Coupon(fmt.Sprint("c", n), 1))
	}
	c.Open(t, definition)
	front, whole := openShop(t, c.URL, ""), visitSale(t, c, c.URL, definition.ID)
	section := `[data-sale="` + definition.ID + `"] `
	front.see(section+".item", "c7")
	before := whole.textsOf(".item h3")

	slices.Reverse(definition.Items)
	definition.Items = definition.Items[:9]
	c.Put(t, definition)
	whole.see(`[data-item="c0"] .claim:disabled`, "Ended")
	assert.Equal(t, before, whole.textsOf(".item h3"))
	front.see(section+`[data-item="c1"] button`, "View the sale")
	assert.Equal(t, before[:8], front.textsOf(section+".item h3"))
	front.click(section+`[data-item="c1"] button`, "View the sale")
	front.see(`[data-item="c1"] .claim:enabled`, "Claim now")
}

func TestAnItemThatRunsOutMovesNoNeighboursButton(t *testing.T) {
	c := harness.Shared(t)
	definition := showcase(t)
	definition.Challenge, definition.Items[0].Stock = sale.ChallengeNone, 1
	shop := c.Open(t, definition)
	p, admin := visitSale(t, c, c.URL, shop.ID), openConsole(t, c)
	admin.goTo("#/sales")
	card := `[data-sale="` + shop.ID + `"] `
	places := func() (tops []float64) {
		for _, width := range []int64{narrowWidth, phoneWidth, deskWidth} {
			p.resize(width)
			admin.resize(width)
			tops = append(tops, p.topOf(`[data-item="beans"] .buy`), admin.topOf(card+`[data-row="beans"] button`)-admin.topOf(card))
		}
		return tops
	}
	before := places()
	c.Win(t, shop.Items[0].ClaimURL, "ann")
	p.see(".item", "Unpaid ones may come back soon.")
	admin.see(card, "All reserved")
	assert.InDeltaSlice(t, before, places(), 0.5)
}

func TestAStepperIsLargeEnoughForAThumb(t *testing.T) {
	c := harness.Shared(t)
	beans := harness.Item("beans", 100, 9)
	beans.MaxQuantity = 3
	p := visitSale(t, c, c.URL, c.Open(t, harness.Activity(t, beans)).ID)
	p.resize(narrowWidth)
	assert.GreaterOrEqual(t, await[float64](p, `((box) => Math.min(box.width, box.height))(findShown(".stepper button", "").getBoundingClientRect())`), 44.0)
}

func TestReadMoreIsOfferedOnlyWhereTextIsCut(t *testing.T) {
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Coupon("c", 1))
	definition.Description = strings.Repeat("Warm socks. ", 14)
	c.Open(t, definition)
	p := visitSale(t, c, c.URL, definition.ID)
	p.see(".description button", "Read more")
	p.resize(deskWidth)
	p.see(".description:not(:has(button))", "Warm socks.")
	p.resize(narrowWidth)
	folded := p.topOf(".claim")
	p.click(".description button", "Read more")
	p.see(".description button", "Show less")
	assert.Greater(t, p.topOf(".claim"), folded)
}

func TestADrawsCountdownAndCountFitANarrowPhone(t *testing.T) {
	c := harness.Shared(t)
	definition := harness.Draw(t, harness.Item("sneakers", 12900, 2000))
	definition.StartsAt, definition.EndsAt = time.Now().Add(50*time.Hour), time.Now().Add(60*time.Hour)
	p := visitSale(t, c, c.URL, c.Open(t, definition).ID)
	p.resize(narrowWidth)
	p.see(".left", "0 entered · 2,000 to win")
	for _, selector := range []string{".countdown", ".left"} {
		assert.Zero(t, evaluate[int](p, `((box) => box.scrollWidth - box.clientWidth + box.scrollHeight - box.clientHeight)(`+call("findShown", selector, "")+")"), selector)
	}
}

func TestLongAmountsAndCodesStayWholeOnANarrowPhone(t *testing.T) {
	c := harness.Shared(t)
	voucher := harness.Item("voucher", 1_299_900_000, 1)
	voucher.Coupon = &sale.CouponTerms{Value: 1_500_000_000}
	definition := harness.Activity(t, voucher)
	definition.Currency = "IDR"
	c.Open(t, definition)
	p := visitSale(t, c, c.URL, definition.ID)
	p.resize(narrowWidth)
	assertOnOneLine := func(selector string) {
		assert.Equal(t, 1, await[int](p, call(`((selector) => {
			const text = new Range();
			text.selectNodeContents(findShown(selector, ""));
			return text.getClientRects().length;
		})`, selector)), selector)
	}
	assertOnOneLine(".price")
	p.claim("voucher")
	assertOnOneLine(".facts dd")
	p.click("button", "Pay IDR")
	assertOnOneLine("code span:last-child")
	p.closeDialog()
	p.click("nav a", "My coupons")
	assertOnOneLine(".coupon-value")
}
