package browser

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

// downloadCSV clicks the button for that, and returns the file.
func (p *tab) downloadCSV(name string) string {
	p.t.Helper()
	folder := p.t.TempDir()
	command(p, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: "allow", DownloadPath: folder, BrowserContextID: chromedp.FromContext(p.ctx).BrowserContextID,
	})
	p.click("button", "CSV")
	var content []byte
	harness.WaitFor(p.t, "the download", func(context.Context) (err error) {
		content, err = os.ReadFile(filepath.Join(folder, name))
		return err
	})
	return string(content)
}

func TestOneBoxFindsAnOrderByWhateverIsQuotedAndBackClosesItsDialog(t *testing.T) {
	c, username := harness.Shared(t), harness.NewID(t)
	voucher := harness.Item("voucher", 100, 5)
	voucher.Coupon = &sale.CouponTerms{Value: 500}
	order := c.Stored(t, c.Win(t, c.Open(t, harness.Activity(t, voucher)).Items[0].ClaimURL, signUp(t, c, username).ShopperID))
	first, second := harness.Payment(order), harness.Payment(order)
	second.PaymentID += "-again"
	c.Pay(t, first)
	c.Pay(t, second)
	code := *c.AwaitStatus(t, order.ID, sale.StatusConfirmed).CouponCode

	p, row := openConsole(t, c), `[data-row="`+order.ID.String()+`"]:only-child`
	p.click("nav a", "Orders")
	for _, quoted := range []string{username, strings.ToLower(code), second.PaymentID, "'" + order.ID.String()} {
		p.goTo("#/orders?q=nobody")
		p.see(".empty", "No orders found")
		p.fill("q", quoted)
		p.click("button", "Search")
		assert.Contains(t, p.see(row, first.PaymentID), username)
	}
	p.click(row+" button", "Refund")
	p.see("dialog", username)
	evaluate[bool](p, "!history.back()")
	p.see("body:not(:has(dialog))", "")
}

func TestOrdersRefundsAndTheAudit(t *testing.T) {
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Item("shoe", 49900, 5)))
	paid, unpaid := c.Stored(t, c.Win(t, shop.Items[0].ClaimURL, "a&b=c")), c.Stored(t, c.Win(t, shop.Items[0].ClaimURL, "bob"))
	c.Pay(t, harness.Payment(paid))
	twice := harness.Payment(paid)
	twice.PaymentID = ".." // A browser would resolve it in a path.
	c.Pay(t, twice)

	p := openConsole(t, c)
	p.click("nav a", "Sales")
	p.click(`[data-sale="`+shop.ID+`"] a`, "Report")
	assert.Contains(t, p.see(".figure", "Revenue"), "CN¥499.00")
	assert.Regexp(t, `Claims won 2\s+Orders confirmed 1`, p.see(".legend", ""))
	p.see(`.report [data-row="shoe"]`, "Confirmed\u00a01 · Unpaid\u00a01")
	p.see(".demand", "Claims: 2")
	p.click("nav a", "Orders")
	p.fill("activity", shop.ID)
	p.see(`[data-row="`+unpaid.ID.String()+`"]:first-child + [data-row="`+paid.ID.String()+`"]`, "a&b=c")
	p.see(".card", "Orders: 2 · Total: CN¥998.00")
	p.fill("q", "a&b=c")
	p.click("button", "Search")
	p.reload()
	p.click(`[data-row="`+paid.ID.String()+`"]:only-child button`, "Refund")
	p.see("dialog", "CN¥499.00, ordered by a&b=c")
	p.click("[name=restock]", "")
	p.fill("reason", "wrong size")
	p.click("[type=submit]", "Refund")
	assert.False(t, c.AwaitStatus(t, paid.ID, sale.StatusRefunded).Restocked)
	assert.Contains(t, p.see("td", "Units stay sold"), "wrong size")
	p.fill("q", "#"+unpaid.ID.String())
	p.click("button", "Search")
	p.click(`[data-row="`+unpaid.ID.String()+`"]:only-child button`, "Cancel order")
	p.click("[type=submit]", "Cancel order")
	p.see("td", "Cancelled")

	p.fill("q", "", "status", "refunded")
	exported := p.downloadCSV("orders-" + shop.ID + "-refunded.csv")
	assert.Equal(t, 2, strings.Count(exported, "\n"), "the export has what is on the screen")
	assert.Contains(t, exported, paid.ID.String())

	p.click("nav a:has(.count)", "Refunds due")
	p.see("h1", "Refunds due")
	p.fill("activity", shop.ID)
	p.see(".card", "Payments: 1 · Total: CN¥499.00")
	row := `[data-row="` + twice.PaymentID + `"] `
	assert.Contains(t, p.see(row, "Paid twice"), "a&b=c")
	assert.Contains(t, p.downloadCSV("refunds-due-"+shop.ID+".csv"), `"a&b=c","'`+paid.ID.String()+`"`, "a spreadsheet must not round the id")
	p.click(row+"button", "Mark as settled")
	c.Admin(t, http.MethodPost, "/admin/v1/refunds-due/settle", map[string]string{"payment_id": twice.PaymentID}).Require(t, http.StatusOK)
	p.click("[type=submit]", "Mark as settled")
	p.see(".toast .warning", "Already done, by admin-token on")
	p.fill("settled", "true")
	p.see(row+":not(:has(button))", "CN¥499.00")
	p.click("nav a", "Blocks")
	p.click("nav a", "Refunds due")
	p.see(".heading", "Pay it back")
	assert.Empty(t, p.valueOf("settled"))

	c.RequireCleanAudit(t, shop.ID)
	p.click("nav a", "Audit")
	p.see("h1", "Audit")
	p.fill("activity", shop.ID)
	p.click("button", "Run the audit")
	p.see(".notice", "The audit found no problems.")
	require.NoError(t, c.Redis(t).HSet(t.Context(), "fs:{"+shop.ID+"}:gate", "c:shoe", "4 1 2 0").Err())
	p.click("button", "Run the audit")
	p.see(".promise", "Broken")
	p.checkAccessibility()
	p.click("button", "Rebuild")
	p.click("[type=submit]", "Rebuild")
	p.see(".notice", "The audit found no problems.")
	c.RequireCleanAudit(t, shop.ID)
}

func TestListsAreNarrowedToDaysOfTheBrowsersZone(t *testing.T) {
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Item("shoe", 49900, 5)))
	order := c.Stored(t, c.Win(t, shop.Items[0].ClaimURL, "ann"))
	short := harness.Payment(order)
	short.Amount--
	c.Pay(t, short)
	// In this zone it is about noon, so all of that happened today.
	hours := 12 - time.Now().UTC().Hour()
	day := func(later int) string {
		return time.Now().In(time.FixedZone("", hours*3600)).AddDate(0, 0, later).Format(time.DateOnly)
	}
	p := newTab(t, deskWidth)
	command(p, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: fmt.Sprintf("Etc/GMT%+d", -hours)})
	p.open(c.URL + "/console/#token=" + url.QueryEscape(c.AdminToken))
	p.see("h1", "Live")
	for list, shown := range map[string]string{"orders": "ann", "refunds": "ann", "log": "Created the sale"} {
		p.goTo("#/" + list + "?activity=" + shop.ID)
		p.see("td", shown)
		for _, search := range []struct{ from, to, shown string }{{day(1), "", " found"}, {day(0), day(0), shown}, {"", day(-1), " found"}} {
			p.fill("from", search.from, "to", search.to)
			p.click("button", "Search")
			p.see(".reply", search.shown)
		}
	}
}

func TestASlowReplyIsNotShownUnderALaterSearch(t *testing.T) {
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c", 2)))
	c.Stored(t, c.Win(t, shop.Items[0].ClaimURL, "slow-ann"))
	quick := c.Stored(t, c.Win(t, shop.Items[0].ClaimURL, "quick-bob"))
	p := openConsole(t, c)
	p.goTo("#/orders?activity=" + shop.ID)
	p.holdReply("slow-ann")
	for _, shopper := range []string{"slow-ann", "quick-bob"} {
		p.fill("q", shopper)
		p.click("button", "Search")
	}
	row := `[data-row="` + quick.ID.String() + `"]:only-child`
	p.see(row, "quick-bob")
	p.releaseReply()
	p.see(row, "quick-bob")
}

func TestARefundNamesAllThatWasPaid(t *testing.T) {
	c := harness.Shared(t)
	order := c.Stored(t, c.Win(t, c.Open(t, harness.Activity(t, harness.Item("rug", 1000, 1))).Items[0].ClaimURL, "ann"))
	shipped := harness.Payment(order)
	shipped.Amount, shipped.ExtraAmount = 1500, 500
	c.Pay(t, shipped)
	c.Pay(t, harness.Payment(order))
	p := openConsole(t, c)
	p.goTo("#/orders?q=" + order.ID.String())
	assert.Contains(t, p.see("td", "+ CN¥5.00 shipping and tax"), "CN¥10.00 to pay back")
	p.click("td button", "Refund")
	p.see("dialog", "CN¥15.00, ordered by ann")
}
