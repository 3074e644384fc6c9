package browser

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func TestADrawFromTheFormToItsCheck(t *testing.T) {
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Item("sneakers", 12900, 2))
	definition.Title, definition.StartsAt = "Sneaker drop", time.Now().Add(30*time.Minute).Truncate(time.Second)
	id := c.Put(t, definition).ID
	admin := openEditor(t, c, id)
	admin.click("summary", "Draw and waiting list")
	admin.fill("draw.opens_at", "2020-01-01T10:00", "offer_seconds", "600")
	admin.save()
	definition = c.Activity(t, id).Definition()
	assert.EqualValues(t, 600, definition.OfferSeconds)
	letGo := putOff(t, c, definition)
	shop := c.AwaitNodes(t, id, func(a sale.ShopActivity) bool { return a.Items[0].EntryURL != "" })
	c.Claim(t, shop.Items[0].EntryURL, "rival").Require(t, http.StatusAccepted)

	p := visitSale(t, c, c.URL, id)
	p.see(".draw-note", "the same chance, however early or fast")
	p.see(".item", "1 entered for 2")
	p.inspect("en", "shop-entering")
	p.tapRepeatedly(".claim", "Enter the draw", 2)
	p.see("dialog", "You’re in!")
	entryID := p.see("[data-entry] dd", "")
	p.click("button", "Withdraw")
	p.click("[type=submit]", "Withdraw")
	p.see("dialog", "You withdrew this entry.")
	p.closeDialog()
	p.claim("sneakers")
	p.see(`[data-entry="`+entryID+`"]`, "In the draw")
	p.inspect("en", "shop-entered")

	letGo()
	p.see("dialog", "Pay CN¥129.00")
	p.closeDialog()
	p.click("a", "Check this draw")
	assert.Contains(t, p.see(".draw .card", "Every sum agrees"), "Entries: 2. Won so far: 2.")
	assert.Regexp(t, "Your entry "+entryID+" was drawn as number [12] of 2", p.see(".own-entry", ""))
	p.see(`[data-sum="sameSecret"][data-agrees="true"]`, "")
	p.see(`[data-sum="listed"][data-agrees="true"]`, "")
	p.inspect("en", "shop-check-draw")

	// Each thing that a shop could change afterwards fails its own sum.
	failed := inModule[[][]string](p, "shop/draw-sums.js", call(`(async (path) => {
		const read = async (suffix) => (await fetch(path + suffix)).text();
		const real = {record: JSON.parse(await read("")), list: await read("/entries"), results: await read("/results")};
		const seen = {list: {hash: real.record.entries_sha256}};
		return Promise.all([
			[{}, seen],
			[{record: {...real.record, secret: "0".repeat(64)}}, {}],
			[{list: real.list.replace(/1\n$/, "2\n")}, seen],
			[{results: real.results.split("\n").reverse().join("\n")}, {}],
			[{results: real.results.replace("won", "waiting")}, {}],
		].map(async ([change, memory]) => {
			const {sums} = await m.repeatSums({...real, ...change}, {memory, expected: [], ownIds: []}, () => {});
			return sums.filter(([, agrees]) => !agrees).map(([sum]) => sum);
		}));
	})`, "/api/v1/draws/"+id))
	assert.Equal(t, [][]string{{}, {"secret", "seed"}, {"list", "sameList", "seed"}, {"order"}, {"served"}}, failed)

	admin.goTo("#/entries/" + id)
	admin.see(".draw", "Drawn")
	assert.Contains(t, admin.see(".draw", "Seed"), p.see(".record dd", ""), "the same commitment")
	admin.see(`[data-row="`+entryID+`"]:has(a)`, shopperPrefix)
	admin.see(`.lines [data-title="Won"]`, "2")
	admin.inspect("en", "console-entries")
}

// putOff keeps a sale's start a little ahead until it is let go. Once a draw has an entry, its start can only move later.
func putOff(t *testing.T, c *harness.Cluster, definition sale.Definition) (letGo func()) {
	t.Helper()
	const lead = 10 * time.Second
	definition.StartsAt = time.Now().Add(lead)
	c.Put(t, definition)
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		for range time.Tick(time.Second) {
			if ctx.Err() != nil {
				return
			}
			definition.StartsAt = time.Now().Add(lead)
			// If these keep failing, the draw comes early, and the test sees that.
			_, _ = c.Try(ctx, harness.Request{Method: http.MethodPut, Path: "/admin/v1/activities/" + definition.ID, Token: c.AdminToken, Body: definition})
		}
	}()
	return stop
}

func TestAWaitingListShowsThePlaceAndThenTheOrder(t *testing.T) {
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Item("sneakers", 12900, 1))
	definition.Waitlist = true
	held := c.Stored(t, c.Win(t, c.Open(t, definition).Items[0].ClaimURL, "first"))
	shop := c.AwaitNodes(t, definition.ID, func(a sale.ShopActivity) bool { return a.Items[0].EntryURL != "" })
	ahead := harness.Decode[sale.Entry](t, c.Claim(t, shop.Items[0].EntryURL, "second"))

	p := visitSale(t, c, c.URL, shop.ID)
	p.click(".claim", "Join the waiting list")
	p.see("dialog", "Number 2 in line")
	p.closeDialog()
	c.As(t, "second", http.MethodPost, "/api/v1/activities/"+shop.ID+"/entries/"+ahead.ID.String()+"/withdraw", nil).Require(t, http.StatusOK)
	p.see(".item", "Number 1 in line")
	p.inspect("en", "shop-in-line")
	c.As(t, "first", http.MethodPost, "/api/v1/orders/"+held.ID.String()+"/cancel", nil).Require(t, http.StatusOK)
	p.see(".news", "You won sneakers!")
	p.click(".mine", "View my order")
	p.see("dialog", "Pay CN¥129.00")
}
