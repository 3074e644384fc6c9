package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/draw"
	"flashsale/internal/core/draw/beacon/beacontest"
	"flashsale/internal/core/sale"
)

func TestADrawFromTheFormToItsResult(t *testing.T) {
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Item("sneakers", 12900, 2))
	definition.Title, definition.StartsAt = "Sneaker drop", time.Now().Add(30*time.Minute).Truncate(time.Second)
	id := c.Put(t, definition).ID
	admin := openEditor(t, c, id)
	admin.click("summary", "Draw and waiting list")
	admin.fill("draw.opens_at", "2020-01-01T10:00", "waitlist", "true", "offer_seconds", "600")
	admin.inspect("en", "console-edit-draw")
	admin.save()
	saved := c.Activity(t, id).Definition()
	assert.True(t, saved.Waitlist)
	assert.EqualValues(t, 600, saved.OfferSeconds)
	c.AwaitNodes(t, id, func(a sale.ShopActivity) bool { return a.Items[0].EntryURL != "" })
	c.Enter(t, id, "sneakers", "rival", 1)

	p := visitSale(t, c, c.URL, id)
	p.see(".draw-note", "the same chance, however early or fast")
	p.see(".item", "1 entered · 2 to win")
	p.inspectInBothLanguages("shop-entering", ".draw-note")
	p.tapRepeatedly(".claim", "Enter the draw", 2)
	p.see("dialog", "You’re in!")
	entryID := p.see("[data-entry] dd", "")
	p.click("button", "Withdraw")
	p.click("[type=submit]", "Withdraw")
	p.see("dialog", "You withdrew this entry.")
	p.closeDialog()
	p.click(".claim", "Enter the draw")
	p.see(`[data-entry="`+entryID+`"]`, "In the draw")
	p.inspect("en", "shop-entered")

	c.StartDraw(t, id)
	p.see("dialog", "Pay CN¥129.00")
	p.closeDialog()
	p.click("a", "Check this draw")
	assert.Contains(t, p.see(".draw .card", "Every sum agrees"), "Entries: 2. Won so far: 2.")
	assert.Regexp(t, "Your entry "+entryID+" was drawn as number [12] of 2", p.see(".own-entry", ""))
	p.see(`[data-sum="sameSecret"][data-agrees="true"]`, "")
	p.see(`[data-sum="listed"][data-agrees="true"]`, "")
	p.see(".draw li", "This draw uses no public random number")

	c.Enter(t, id, "sneakers", "latecomer", 1)
	admin.goTo("#/entries/" + id)
	assert.Contains(t, admin.see(".draw", "Seed"), p.see(".record dd", ""), "the same commitment")
	admin.see(`[data-row="`+entryID+`"]:has(a)`, shopperPrefix)
	for column, count := range map[string]string{"Entries": "3", "Units wanted": "3", "Won": "2", "Waiting": "1"} {
		admin.see(`.lines [data-title="`+column+`"]`, count)
	}
	admin.inspectInBothLanguages("console-entries", ".record")
}

func TestCheckingADrawCatchesAChangedList(t *testing.T) {
	c := harness.Shared(t)
	beacon := beacontest.Start()
	t.Cleanup(beacon.Close)
	c.Replace(t, sale.RoleCouponSync, "--beacon-url", beacon.URL)
	id := c.Open(t, harness.Draw(t, harness.Item("sneakers", 12900, 2))).ID
	path := "/api/v1/draws/" + id
	for _, rival := range []string{"first", "second"} {
		c.Enter(t, id, "sneakers", rival, 1)
	}
	baseURL, forgeOnce := forgingProxy(t, c)
	p := visitSale(t, c, baseURL, id)
	p.click(".claim", "Enter the draw")
	p.see("dialog", "You’re in!")
	p.click("a", "Check this draw")
	p.see("h2", "The draw is still to come")

	harness.Await(t, c, path, "", func(r draw.Record) bool { return r.Beacon.Info != nil })
	beacon.Away.Store(true) // So the page has all the time that it needs to see the sealed list.
	c.StartDraw(t, id)
	sealed := harness.Await(t, c, path, "", func(r draw.Record) bool { return r.State == draw.Sealed })
	p.reload() // It did not expect the start so soon.
	p.showSale(id)
	p.see(".banner", "Drawing")
	p.see(".item", "Drawing now")
	p.inspect("en", "shop-drawing")
	admin := openConsole(t, c)
	admin.click("nav a", "Sales")
	admin.see(`[data-sale="`+id+`"] h2 + .badge`, "Drawing")
	p.click("a", "Check this draw")
	p.see("h2", "The list of entries is sealed")
	p.inspectInBothLanguages("shop-draw-sealed", ".record")
	forgeOnce(path+"/entries", ",1\n", ",2\n")
	beacon.Away.Store(false)
	p.see("h2", "This draw does not add up")
	p.see(`[data-sum="sameList"][data-agrees="false"]`, "Not so")
	p.inspect("en", "shop-draw-fails")

	forgeOnce(path+"/results", ",won,", ",waiting,") // As a line can look while it is being served.
	p.reload()
	p.see("h2", "Every sum agrees")
	p.see(`[data-sum="sameList"][data-agrees="true"]`, "")
	p.see(`[data-sum="randomness"][data-agrees="true"]`, "")
	p.see(".command", "--expect "+sealed.EntriesSHA256)
	p.inspectInBothLanguages("shop-draw-agrees", ".sums")

	// Each thing that a shop could change afterwards fails its own sum.
	failed := inModule[[][]string](p, "shop/draw-sums.js", call(`(async (path) => {
		const read = async (suffix) => (await fetch(path + suffix)).text();
		const real = {record: JSON.parse(await read("")), list: await read("/entries"), results: await read("/results")};
		const seen = {list: {hash: real.record.entries_sha256, round: real.record.beacon.round}};
		return Promise.all([
			[{}, seen],
			[{record: {...real.record, secret: "0".repeat(64)}}, {}],
			[{list: real.list.replace(/1\n$/, "2\n")}, seen],
			[{results: real.results.split("\n").reverse().join("\n")}, {}],
			[{results: real.results.replace("won", "waiting")}, {}],
			[{results: real.results.replace("won", "unheard_of")}, {}],
		].map(async ([change, memory]) => {
			const {sums} = await m.repeatSums({...real, ...change}, {memory, expected: [], ownIds: []}, () => {});
			return sums.filter(([, agrees]) => !agrees).map(([sum]) => sum);
		}));
	})`, path))
	assert.Equal(t, [][]string{{}, {"secret", "seed"}, {"list", "sameList", "seed"}, {"order", "served"}, {"served"}, {"served"}}, failed)
}

// forgingProxy returns the URL of a proxy, and a way to change a text in its next answer for a path.
func forgingProxy(t *testing.T, c *harness.Cluster) (baseURL string, forgeOnce func(path, text, forgery string)) {
	t.Helper()
	target, err := url.Parse(c.URL)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	var forged sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, found := forged.LoadAndDelete(r.URL.Path); found {
			_, _ = fmt.Fprint(w, body)
		} else {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, func(path, text, forgery string) {
		body := string(c.Get(t, path).Require(t, http.StatusOK).Body)
		require.Contains(t, body, text)
		forged.Store(path, strings.Replace(body, text, forgery, 1))
	}
}

func TestAWaitingListShowsThePlaceAndThenTheOrder(t *testing.T) {
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Item("sneakers", 12900, 1))
	definition.Waitlist = true
	held := c.Stored(t, c.Win(t, c.Open(t, definition).Items[0].ClaimURL, "first"))
	shop := c.AwaitNodes(t, definition.ID, func(a sale.ShopActivity) bool { return a.Items[0].EntryURL != "" })
	ahead := c.Enter(t, shop.ID, "sneakers", "second", 1)

	p := visitSale(t, c, c.URL, shop.ID)
	p.click(".claim", "Join the waiting list")
	p.see("dialog", "Number 2 in line")
	p.closeDialog()
	c.Withdraw(t, shop.ID, "second", ahead).Require(t, http.StatusOK)
	p.see(".item", "Number 1 in line")
	definition.Waitlist = false // Those who wait keep their place.
	c.Put(t, definition)
	c.AwaitNodes(t, shop.ID, func(a sale.ShopActivity) bool { return a.Items[0].EntryURL == "" })
	p.inspectInBothLanguages("shop-in-line", ".mine")
	c.As(t, "first", http.MethodPost, "/api/v1/orders/"+held.ID.String()+"/cancel", nil).Require(t, http.StatusOK)
	p.see(".news", "You won sneakers!")
	p.click(".mine", "View my order")
	p.see("dialog", "Pay CN¥129.00")
}
