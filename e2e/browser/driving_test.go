package browser

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func TestTheConsoleShowsAPolledSalesTroublesAndDemandAndDuplicatesIt(t *testing.T) {
	c := harness.Shared(t)
	definition := showcase(t)
	definition.Challenge = sale.ChallengeNone
	definition.Items[1].Stock = 3
	var entries atomic.Value
	list := func(extra string) {
		encoded, _ := json.Marshal(definition)
		entries.Store("{" + extra + string(encoded[1:]))
	}
	list("")
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"data": [%s]}`, entries.Load())
	}))
	t.Cleanup(upstream.Close)
	c.Replace(t, sale.RoleCouponSync, "--upstream-url", upstream.URL, "--upstream-interval", "100ms", "--upstream-missing", "disable")
	shop := c.AwaitNodes(t, definition.ID, func(a sale.ShopActivity) bool { return a.State == sale.StateOpen })
	for n := range 8 {
		c.Claim(t, shop.Items[1].ClaimURL, fmt.Sprint("shopper-", n))
	}
	c.Win(t, shop.Items[0].ClaimURL, "ann")
	c.Claim(t, shop.Items[0].ClaimURL, "ann")
	definition.Items = definition.Items[1:]
	list(`"titel": "typo",`)

	p := openConsole(t, c)
	p.see(`option[value="`+shop.ID+`"], select`, shop.Title)
	p.fill("watched", shop.ID)
	p.see(".notice.error", "titel")
	assert.Regexp(t, `Won 3\s+Sold out 5`, p.see(`.demand [data-row="c10"]`, "Sold out 5"))
	p.see(".demand", "Claims: 10")
	p.inspect("en", "console-live-upstream")
	evaluate[bool](p, `!findShown(".demand", "").scrollIntoView()`)
	p.inspect("en", "console-demand")

	card := `[data-sale="` + shop.ID + `"]`
	list("")
	p.click("nav a", "Sales")
	p.see(card+" .notice.warning", "headphones")
	p.see(card+` [data-row="headphones"]`, "Disabled")
	entries.Store("")
	p.see(card+" .notice.warning", "until it is listed again")
	p.inspect("en", "console-sales-upstream")
	p.click("nav a", "Cluster")
	p.see(".notice.warning", shop.ID)

	p.click("nav a", "Sales")
	p.click(card+" button", "Duplicate")
	copyID := harness.NewID(t)
	p.fill("id", copyID, "starts_at", "2097-07-01T12:00")
	p.inspect("en", "console-duplicate")
	p.click("dialog [type=submit]", "Duplicate")
	p.click(`[data-sale="`+copyID+`"] a`, "Edit")
	twin := c.Activity(t, copyID)
	assert.Equal(t, time.Date(2097, 7, 1, 12, 0, 0, 0, time.Local).UTC(), twin.StartsAt)
	assert.True(t, twin.Disabled())

	p.see("h1", "Edit sale")
	p.see(`[name="enabled"]`, "")
	p.fill("enabled", "true")
	p.inspect("en", "console-enabled")
	p.click("button", "Save sale")
	p.see(`[data-sale="`+copyID+`"] [data-row="headphones"]`, "Disabled")
	twin = c.Activity(t, copyID)
	assert.Equal(t, sale.Stops{Items: []string{"headphones"}}, twin.Definition().Stops())
}

func TestTheWebhookIsMovedOnCluster(t *testing.T) {
	c := harness.Shared(t)
	c.Stored(t, c.Win(t, c.Open(t, harness.Activity(t, harness.Coupon("c", 1))).Items[0].ClaimURL, "ann"))
	p := openConsole(t, c)
	p.click("nav a", "Cluster")
	p.see(".webhook", "will be sent")
	evaluate[bool](p, `!findShown(".webhook", "").scrollIntoView()`)
	p.inspect("en", "console-webhook")
	p.click(".webhook button", "Move")
	p.fill("delivered", "1")
	p.inspect("en", "console-move-webhook")
	p.click("dialog [type=submit]", "Move")
	p.see(".webhook", "through event 1 of")
}
