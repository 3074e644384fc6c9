package browser

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/queue"
	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
)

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
	number, _, _ := strings.Cut(p.see("td p.hint", "#"), " ")
	p.click("td button", "Replay")
	p.see(".toast", "Message "+number+" will be tried again.")
	harness.Await(t, c, "/admin/v1/dead-letters", c.AdminToken, func(page sale.Page[sale.DeadLetter]) bool { return len(page.Data) > 0 })
	p.click("td button", "Discard")
	assert.Contains(t, p.see("dialog", "it may hold wins"), "Discard message "+number+"?")
	p.click("[type=submit]", "Discard anyway")
	p.see(".toast", "Message "+number+" was discarded.")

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
