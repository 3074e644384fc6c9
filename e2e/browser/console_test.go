package browser

import (
	"context"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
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

func TestImportLiveChartAndPause(t *testing.T) {
	c, id := harness.Shared(t), harness.NewID(t)
	p := newTab(t, deskWidth)
	p.expectStatus(http.StatusUnauthorized)
	p.expectStatus(http.StatusBadRequest)
	p.open(c.URL + "/console/")
	p.fill("token", "not the token")
	p.click("[type=submit]", "Sign in")
	p.see(".notice", "did not accept this token")
	p.fill("token", c.AdminToken)
	p.click("[type=submit]", "Sign in")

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
	p.see(".controls .badge", "On sale")

	p.click("nav a", "Import")
	p.upload(sheet(id, "coupon_value", "12.50"))
	assert.Regexp(t, `CN¥10.00\s+CN¥12.50`, p.see("tr", "coupon.value"))
}

func TestCreateEditEndAndDeleteASale(t *testing.T) {
	c, id := harness.Shared(t), harness.NewID(t)
	p := newTab(t, deskWidth)
	command(p, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "America/New_York"})
	p.open(c.URL + "/console/#token=" + url.QueryEscape(c.AdminToken))
	p.click("nav a", "Sales")
	p.click("a", "New sale")
	taken := c.Put(t, harness.Activity(t, harness.Coupon("c", 1)))
	p.fill("id", taken.ID, "title", "Dinar day", "currency", "IQD", "starts_at", "2097-03-10T02:30", "ends_at", "2097-07-01T12:00",
		"items[0].id", "rug", "items[0].price", "1.0051", "items[0].stock", "7")
	for _, mend := range [][]string{{"starts_at", "2097-03-10T03:30"}, {"items[0].price", "1.005"}, {"id", id}} {
		p.click("button", "Save sale")
		p.see(`[name="`+mend[0]+`"][aria-invalid=true]:focus`, "")
		p.fill(mend...)
	}
	p.click("button", "Save sale")
	card := `[data-sale="` + id + `"] `
	p.see(card, "1.005")
	created := c.Activity(t, id)
	assert.EqualValues(t, 1005, created.Items[0].Price)
	assert.Equal(t, time.Date(2097, 3, 10, 7, 30, 0, 0, time.UTC), created.StartsAt)
	assert.Equal(t, taken.Title, c.Activity(t, taken.ID).Title)

	p.click(card+"a", "Edit")
	p.fill("items[0].stock", "9")
	theirs := created.Definition()
	theirs.Description, theirs.StartsAt = "A colleague's edit", theirs.StartsAt.Add(1500*time.Millisecond)
	c.Put(t, theirs)
	p.expectStatus(http.StatusPreconditionFailed)
	p.click("button", "Save sale")
	p.see(".toast", "Someone else has edited this sale.")
	p.reload()
	p.fill("items[0].stock", "9")
	p.click("button", "Save sale")
	p.see(".toast", "Saved")
	theirs.Items[0].Stock = 9
	assert.Equal(t, theirs, c.Activity(t, id).Definition(), "all else stays as it was")

	p.click(card+"td button", "Pause")
	p.see(card+"td .badge", "Paused")
	p.click(card+"button", "End sale")
	p.click("[type=submit]", "End sale")
	p.see(card+".badge", "Ended")
	p.click(card+"button", "Delete")
	p.click("[type=submit]", "Delete")
	p.see(".toast", "Deleted")
	c.Admin(t, http.MethodGet, "/admin/v1/activities/"+id, nil).Require(t, http.StatusNotFound)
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
	p.click("nav a", "Orders")
	p.fill("activity", shop.ID, "text", "a&b=c")
	p.click("button", "Search")
	p.click(`[data-row="`+paid.ID.String()+`"]:only-child button`, "Refund")
	p.click("[name=restock]", "")
	p.click("[type=submit]", "Refund")
	assert.False(t, c.AwaitStatus(t, paid.ID, sale.StatusRefunded).Restocked)
	p.fill("text", unpaid.ID.String(), "by", "id")
	p.click(`[data-row="`+unpaid.ID.String()+`"]:only-child button`, "Cancel order")
	p.click("[type=submit]", "Cancel order")
	p.see("td", "Cancelled")

	downloads := t.TempDir()
	command(p, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: "allow", DownloadPath: downloads, BrowserContextID: chromedp.FromContext(p.ctx).BrowserContextID,
	})
	p.click("button", "CSV")
	var exported []byte
	harness.WaitFor(t, "the download", func(context.Context) (err error) {
		exported, err = os.ReadFile(filepath.Join(downloads, "orders-"+shop.ID+".csv"))
		return err
	})
	assert.Equal(t, 3, strings.Count(string(exported), "\n"))
	assert.Contains(t, string(exported), paid.ID.String())

	p.click("nav a", "Refunds due")
	row := `[data-row="` + twice.PaymentID + `"] `
	p.see(row, "Paid twice")
	p.click(row+"button", "Mark as settled")
	p.click("[type=submit]", "Mark as settled")
	p.see(".toast", "The refund is settled.")
	p.click("button", "Show settled")
	p.see(row+":not(:has(button))", "CN¥499.00")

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
	p.see(".toast", "The sale was rebuilt.")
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
	p.click("nav a", "Dead letters")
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
	c.Down(t, "order-service", syscall.SIGTERM)
	p.see(".notice.error", "Not answering: order-service")
}
