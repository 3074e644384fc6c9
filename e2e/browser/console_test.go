package browser

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/queue"
	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
)

func openConsole(t *testing.T, c *harness.Cluster) *tab {
	t.Helper()
	p := newTab(t, deskWidth)
	p.open(c.URL + "/console/#token=" + url.QueryEscape(c.AdminToken))
	p.see("h1", "Live")
	return p
}

// sheet returns a CSV file of one open sale, with one more column.
func sheet(saleID, column, value string) string {
	window := time.Now().Add(-time.Minute).Format(time.RFC3339) + "," + time.Now().Add(time.Hour).Format(time.RFC3339)
	return "activity_id,activity_title,starts_at,ends_at,currency,item_id,item_title,price,stock," + column + "\n" +
		saleID + ",年货节 Spring fair," + window + ",CNY,c10,满 100 减 10,0,150," + value + "\n"
}

func (p *tab) upload(content string) {
	p.t.Helper()
	path := filepath.Join(p.t.TempDir(), "sales.csv")
	require.NoError(p.t, os.WriteFile(path, []byte(content), 0o600))
	run(p, chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), []string{path}))
}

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

func TestImportLiveChartAndPause(t *testing.T) {
	c, id := harness.Shared(t), harness.NewID(t)
	p := newTab(t, deskWidth)
	p.expectStatus(http.StatusUnauthorized)
	p.expectStatus(http.StatusBadRequest)
	p.open(c.URL + "/console/")
	p.signInWith("not the token")
	p.see(".notice", "did not accept this token")
	p.signInWith(c.AdminToken)

	p.click("nav a", "Import")
	p.upload(sheet(id, "coupon_value", "ten"))
	p.see(".notice.error", "coupon_value")
	p.upload(sheet(id, "coupon_value", "10.00"))
	p.see(`[data-change="`+id+`"]`, "CN¥10.00")
	c.Admin(t, http.MethodGet, "/admin/v1/activities/"+id, nil).Require(t, http.StatusNotFound)
	p.click("button", "Apply the import")
	p.see(`[data-sale="`+id+`"]`, "年货节 Spring fair")
	shop := c.AwaitNodes(t, id, func(a sale.ShopActivity) bool { return a.State == sale.StateOpen })

	p.click("nav a", "Live")
	p.fill("watched", id, "shoppers", "300")
	p.see(".key", "Available 150")
	p.click("button", "Send a simulated crowd")
	await[string](p, `findShown(".legend", "Won").innerText.match(/Won\s+[1-9]/)[0]`)
	await[string](p, `findShown(".legend", "Median").innerText.match(/Median\s+\d/)[0]`)
	await[bool](p, `(() => {
		const canvas = findShown(".chart canvas", "");
		const upperHalf = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height / 2).data;
		if (!upperHalf.some((red, n) => n % 4 === 0 && red === 0x1a && upperHalf[n + 1] === 0x8a)) throw new Error("no line of wins");
		return true;
	})()`)
	p.see(".key", "Sold 150")
	p.checkAccessibility()
	assert.Contains(t, c.Orders(t, id)[0].ShopperID, "simulated:")

	p.click(".controls button", "Pause")
	p.see(".controls .badge", "Paused")
	c.AwaitNodes(t, id, func(a sale.ShopActivity) bool { return a.State == sale.StatePaused })
	c.Claim(t, shop.Items[0].ClaimURL, "ann").RequireProblem(t, http.StatusConflict, sale.CodePaused)
	p.click(".controls button", "Resume")
	p.see(".controls .badge", "Sold out")

	p.reload()
	assert.Equal(t, id, await[string](p, `findShown("[name=watched]", "").value`))
}

func TestAnEditBetweenAnImportsPreviewAndItsApplyingIsSeen(t *testing.T) {
	c, id := harness.Shared(t), harness.NewID(t)
	definition := harness.Activity(t, harness.Item("c10", 1999, 150))
	definition.ID, definition.Currency = id, "USD"
	c.Put(t, definition)
	p := openConsole(t, c)
	p.expectStatus(http.StatusPreconditionFailed)
	p.click("nav a", "Import")
	p.upload(sheet(id, "max_quantity", "2"))
	assert.Regexp(t, `\$19.99\s+CN¥0.00`, p.see("tr", "Item c10 · Price"), "each amount is in its own currency")

	definition.Items[0].Stock = 777
	c.Put(t, definition)
	p.click("button", "Apply the import")
	p.see(".toast", "Nothing was imported")
	assert.Regexp(t, `777\s+150`, p.see("tr", "Item c10 · Stock"))
	assert.EqualValues(t, 777, c.Activity(t, id).Items[0].Stock)
	p.click("button", "Apply the import")
	p.see(".toast", "Imported 1 sale.")
	assert.EqualValues(t, 150, c.Activity(t, id).Items[0].Stock)
}

func TestAnImportThatOnlyReordersSaysSoInWords(t *testing.T) {
	c := harness.Shared(t)
	id := c.Put(t, harness.Activity(t, harness.Item("rug", 100, 5), harness.Item("mat", 100, 5))).ID
	p := openConsole(t, c)
	p.goTo("#/import")
	p.upload("activity_id,item_id,item_title,price,stock\n" + id + ",mat,mat,1,5\n" + id + ",rug,rug,1,5\n")
	assert.NotContains(t, p.see(`[data-change="`+id+`"]`, "In a new order"), "rug")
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

func TestBlockingAndUnblocking(t *testing.T) {
	c, bot := harness.Shared(t), harness.NewID(t)
	p := openConsole(t, c)
	p.click("nav a", "Blocks")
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

// publishDeadLetter queues a message that no order service can read.
func publishDeadLetter(t *testing.T, c *harness.Cluster) {
	t.Helper()
	message := amqp.Publishing{CorrelationId: harness.NewID(t), Body: []byte("not a batch of claims")}
	require.NoError(t, c.AMQP(t).PublishWithContext(t.Context(), queue.Exchange, queue.RoutingKey, false, false, message))
}

func TestDeadLettersAndClusterHealth(t *testing.T) {
	c := harness.Shared(t)
	publishDeadLetter(t, c)
	p := openConsole(t, c)
	p.click("nav a:has(.count)", "Dead letters")
	p.click("summary", "Orders and content")
	p.see("details", "not a batch of claims")
	p.click("td button", "Replay")
	p.see(".toast", "The message will be tried again.")
	harness.Await(t, c, "/admin/v1/dead-letters", c.AdminToken, func(page sale.Page[sale.DeadLetter]) bool { return len(page.Data) > 0 })
	p.click("td button", "Discard")
	p.see("dialog", "it may hold wins")
	p.click("[type=submit]", "Discard anyway")
	p.see(".toast", "The message was discarded.")

	p.click("nav a", "Cluster")
	p.see("tr", "node-3")
	p.see(".notice", "every service is running")
	mend := c.MakeSQLReadOnly(t)
	p.see(".notice.error", "read-only")
	p.click("nav a", "Audit")
	p.click("[type=submit]", "Run the audit")
	p.see(".notice.error", "MySQL (order-service): ")
	mend()
	p.click("nav a", "Cluster")
	p.expectStatus(http.StatusServiceUnavailable)
	c.Down(t, "node-3", syscall.SIGTERM)
	p.see(".notice.error", "Not answering: node-3")
	p.see(".health", "node-3")
}

func TestALetterThatIsReplayedInVainStaysListedAsRetrying(t *testing.T) {
	c, shopper := harness.Shared(t), harness.NewID(t)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c", 1)))
	mend := c.RefuseOrdersOf(t, shopper)
	id := c.Win(t, shop.Items[0].ClaimURL, shopper)
	p, row := openConsole(t, c), `tr:has([href$="`+id.String()+`"]) `
	p.expectStatus(http.StatusServiceUnavailable)
	p.goTo("#/dead-letters")
	p.see(row+"button", "Replay")
	c.Replace(t, sale.RoleOrderService, "--retry-delays", strings.Repeat("200ms,", 500)+"1s")
	p.click(row+"button", "Replay")
	p.see(row+".badge", "Retrying")
	p.goTo("#/audit?activity=" + shop.ID)
	p.click("button", "Run the audit")
	p.see(".promise", "Not checked")
	mend()
	c.Stored(t, id)
}

func TestSigningInDuringAnOutage(t *testing.T) {
	c := harness.Shared(t)
	c.Put(t, harness.Activity(t, harness.Coupon("c", 1)))
	watcher := openConsole(t, c)
	watcher.expectStatus(http.StatusServiceUnavailable)
	watcher.see(".figure", "Available")
	editor := c.NewKey(t, staff.Editor)

	c.Freeze(t, "mysql")
	watcher.see(".stale:has(.figure)", "Out of date")
	watcher.inspect("en", "console-live-stale")
	p := newTab(t, deskWidth)
	p.expectStatus(http.StatusServiceUnavailable)
	p.open(c.URL + "/console/#token=" + url.QueryEscape(c.AdminToken))
	p.see(".health", "MySQL")
	watcher.goTo("#token=" + editor.Token)
	watcher.see(".who", "Role not known yet")
	watcher.see(".health", "MySQL")
	c.Thaw(t, "mysql")
	watcher.see(".who", editor.Name)

	c.Down(t, "coupon-sync", syscall.SIGTERM)
	p.click("button", "Sign out")
	p.signInWith(c.AdminToken)
	p.see(".health", "coupon-sync")
	p.click("nav a", "Sales")
	p.see(".empty", "This could not be loaded")
	p.inspect("en", "console-sales-down")
}

func TestNoPageTakesAnOutageForAnEmptyList(t *testing.T) {
	c := harness.Shared(t)
	id := c.Put(t, harness.Activity(t, harness.Coupon("c", 1))).ID
	p := openConsole(t, c)
	p.expectStatus(http.StatusServiceUnavailable)
	services := []string{sale.RoleCouponSync, sale.RoleOrderService}
	for _, name := range services {
		c.Down(t, name, syscall.SIGTERM)
	}
	p.reload()
	p.see(".health", "coupon-sync, order-service")
	for _, route := range []string{"sales", "", "orders", "refunds", "blocks", "dead-letters", "cluster", "log", "staff", "report/" + id, "edit/" + id} {
		p.goTo("#/" + route)
		p.see("main:not(:has(.spinner)) .empty", "A service is not answering: try again in a moment")
		assert.Equal(t, []string{"This could not be loaded"}, slices.Compact(p.textsOf(".empty h2")), route)
	}
	for _, name := range services {
		c.Resume(t, name)
	}
	p.see(".health", "All is well")
	p.click("button", "Try again")
	assert.Equal(t, id, p.valueOf("id"))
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

func TestAWinInADeadLetterIsFoundAndNotTakenForStored(t *testing.T) {
	c, shopper := harness.Shared(t), harness.NewID(t)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c", 1)))
	mend := c.RefuseOrdersOf(t, shopper)
	id := c.Win(t, shop.Items[0].ClaimURL, shopper)
	p := openConsole(t, c)
	p.goTo("#/dead-letters")
	p.see("tr:has(button)", shop.Title)
	p.click("nav a", "Live")
	p.see(".notice", "Their wins are not stored")
	p.goTo("#/orders?q=" + shopper)
	p.see(`[data-row="`+id.String()+`"]:not(:has(button)) .badge.calm`, "")
	p.goTo("#/audit?activity=" + shop.ID)
	p.click("button", "Run the audit")
	p.see("td", "not orders yet: 1")

	mend()
	p.click("nav a", "Dead letters")
	p.tapRepeatedly(`tr:has([href$="`+id.String()+`"]) button`, "Replay", 2)
	c.Stored(t, id)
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

// holdReply keeps from the page the reply to its next request whose method and URL hold the text.
func (p *tab) holdReply(text string) {
	p.t.Helper()
	evaluate[bool](p, call(`((text) => {
		const send = fetch;
		globalThis.fetch = async (url, options) => {
			if (!(options.method + url).includes(text)) return send(url, options);
			globalThis.fetch = send;
			const reply = await send(url, options);
			const body = reply.status === 204 ? null : await reply.json();
			await new Promise((release, lose) => (globalThis.held = { release, lose }));
			return Object.assign(reply, { json: async () => body });
		};
		globalThis.held = undefined;
		return true;
	})`, text))
}

func (p *tab) releaseReply() { p.t.Helper(); await[bool](p, "!held.release()") }
func (p *tab) loseReply()    { p.t.Helper(); await[bool](p, "!held.lose()") }
