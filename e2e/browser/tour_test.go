package browser

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

// inspect checks what is shown on a phone and on a desk. With
// FLASHSALE_SCREENSHOTS set to a folder, it leaves pictures there.
func (p *tab) inspect(language, name string) {
	p.t.Helper()
	for _, width := range []int64{phoneWidth, deskWidth} {
		p.resize(width)
		assert.Zero(p.t, evaluate[int](p, "document.documentElement.scrollWidth - document.documentElement.clientWidth"), "%s is too wide for %d px", name, width)
		// Each language at one width keeps the test short.
		if (language == "zh") == (width == phoneWidth) {
			assert.Empty(p.t, p.accessibilityFindings(), "%s at %d px", name, width)
		}
		if folder := os.Getenv("FLASHSALE_SCREENSHOTS"); folder != "" {
			evaluate[chromedp.Void](p, "new Promise((painted) => requestAnimationFrame(() => requestAnimationFrame(painted)))")
			path := filepath.Join(folder, fmt.Sprintf("%s-%s-%d.png", name, language, width))
			require.NoError(p.t, os.WriteFile(path, run(p, chromedp.CaptureScreenshot()), 0o600))
		}
	}
}

// inspectInBothLanguages starts and ends in English. Switching loads the page anew, so it waits for the selector.
func (p *tab) inspectInBothLanguages(name, selector string) {
	p.t.Helper()
	for _, language := range []string{"zh", "en"} {
		p.click("button[lang]", "")
		p.see(`html[lang^="`+language+`"] `+selector, "")
		p.inspect(language, name)
	}
}

func showcase(t *testing.T) sale.Definition {
	item := func(item sale.Item, title, description string) sale.Item {
		item.Title, item.Description = title, description
		return item
	}
	definition := captchaSale(t,
		item(harness.Item("headphones", 89900, 40), "Studio headphones 降噪耳机", "Over-ear, with 40 hours of battery."),
		item(harness.Coupon("c10", 5000), "10 off everything 全场立减", ""),
		item(harness.Item("beans", 5900, 300), "Coffee beans, 500 g", ""),
		item(harness.Item("lamp", 12900, 0), "Desk lamp 台灯", ""))
	definition.Items[2].MaxQuantity = 3
	definition.Title, definition.Description = "Winter drop 冬季特卖", "A few favourites at half price, for one hour."
	return definition
}

func TestEveryPageFitsAndIsAccessibleInBothLanguages(t *testing.T) {
	c := harness.Shared(t)
	shop := c.Open(t, showcase(t))
	upcoming := showcase(t)
	upcoming.Items, upcoming.StartsAt, upcoming.EndsAt = upcoming.Items[1:3], time.Now().Add(50*time.Hour), time.Now().Add(51*time.Hour)
	c.Open(t, upcoming)
	publishDeadLetter(t, c)
	c.Pay(t, harness.Payment(sale.Order{ID: 404, Amount: 49900, Currency: "CNY"}))

	for language, signIn := range map[string]string{"en": "Sign in", "zh": "登录"} {
		t.Run(language, func(t *testing.T) {
			p := newTab(t, phoneWidth)
			p.open(c.URL + "/?lang=" + map[string]string{"en": "zh", "zh": "en"}[language] + "#/sales/" + upcoming.ID)
			p.click("header button[lang]", "")
			p.see(".account", signIn)
			tourShop(p, c, language, shop.ID)
			p.open(c.URL + "/console/")
			p.see("h1", signIn)
			tourConsole(p, c, language, shop.ID)
		})
	}
}

func tourShop(p *tab, c *harness.Cluster, language, saleID string) {
	p.see(".banner.upcoming", "")
	p.inspect(language, "shop-upcoming")
	p.click(".account", "")
	p.inspect(language, "shop-sign-in")
	p.closeDialog()
	p.goTo("#token=" + c.Token(harness.NewID(p.t)))
	p.see(".account", "EveryPage")
	p.goTo("#/orders")
	p.see(".empty a", "")
	p.inspect(language, "shop-no-orders")
	p.showSale(saleID)
	p.inspect(language, "shop-sale")
	for _, item := range []string{"c10", "headphones"} {
		p.claim(item)
		captchaID := p.awaitCaptcha("")
		if item == "headphones" {
			p.inspect(language, "shop-captcha")
		}
		p.fill("answer", solve(p.t, c, saleID, captchaID))
		p.click("[type=submit]", "")
		p.see("dialog .order", "")
		if item == "headphones" {
			p.inspect(language, "shop-won")
		}
		p.closeDialog()
	}
	for name, shown := range map[string]string{"orders": ".deadline", "coupons": ".coupon"} {
		p.goTo("#/" + name)
		p.see(shown, "")
		p.inspect(language, "shop-"+name)
	}
}

func tourConsole(p *tab, c *harness.Cluster, language, saleID string) {
	p.inspect(language, "console-sign-in")
	p.goTo("#token=" + url.QueryEscape(c.AdminToken))
	p.see(".controls", "")
	p.inspect(language, "console-live")
	for _, stop := range []struct {
		name, route, shown string
		prepare            func()
	}{
		{"sales", "sales", "[data-sale]", nil},
		{"edit", "edit/" + saleID, "[name=title]", nil},
		{"new", "new", "[name=id]:not([readonly])", nil},
		{"import", "import", "[data-change]", func() { p.upload(sheet("spring-fair", "coupon_value", "10")) }},
		{"orders", "orders", ".order-id", nil},
		{"report", "report/" + saleID, ".report", nil},
		{"blocks", "blocks", ".reply", nil},
		{"refunds", "refunds", `[data-row^="pay-"]`, nil},
		{"dead-letters", "dead-letters", "td.number + td.number", nil},
		{"audit", "audit", ".promise", func() { p.click(".control-row [type=submit]", "") }},
		{"cluster", "cluster", ".figures ~ .card td", nil},
		{"log", "log", ".log td", nil},
		{"staff", "staff", ".heading + .reply", nil},
	} {
		p.goTo("#/" + stop.route)
		if stop.prepare != nil {
			stop.prepare()
		}
		p.see(stop.shown, "")
		p.inspect(language, "console-"+stop.name)
	}
}
