package browser

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func openEditor(t *testing.T, c *harness.Cluster, saleID string) *tab {
	t.Helper()
	p := openConsole(t, c)
	p.expectStatus(http.StatusPreconditionFailed)
	p.goTo("#/edit/" + saleID)
	p.see("[name=title]", "")
	return p
}

func (p *tab) valueOf(name string) string {
	p.t.Helper()
	return await[string](p, call("findShown", `[name="`+name+`"]`, "")+".value")
}

func (p *tab) save() {
	p.t.Helper()
	p.click("button", "Save sale")
	p.see(".toast", "Saved")
}

func itemGroup(number int) string { return fmt.Sprintf(`[aria-label="Item %d"] `, number) }

func TestASimpleSaleNeedsFewFieldsAndItsFaultsArePointedAt(t *testing.T) {
	c, id := harness.Shared(t), harness.NewID(t)
	taken := c.Put(t, showcase(t)) // Its form has open sections, which the next one must not inherit.
	p := newTab(t, deskWidth)
	p.expectStatus(http.StatusPreconditionFailed)
	p.expectStatus(http.StatusBadRequest)
	command(p, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "America/New_York"})
	p.open(c.URL + "/console/#token=" + url.QueryEscape(c.AdminToken))
	p.see("h1", "Live")
	p.goTo("#/edit/" + taken.ID)
	p.see("[name=description]", "")
	p.goTo("#/new")
	p.see("h1", "New sale")
	p.fill("id", taken.ID, "title", "Rug day", "currency", "USD", "starts_at", "2097-03-10T02:30", "ends_at", "2096-07-01T12:00",
		"items[0].id", "rug", "items[0].price", "1.000", "items[0].stock", "7")
	assert.Equal(t, 9, evaluate[int](p, `[...document.querySelectorAll(".editor .field")].filter((field) => field.checkVisibility()).length`))
	for _, fault := range []struct{ field, said, mended string }{
		{"starts_at", "Starts: needs a date and a time of day that exist", "2097-03-10T03:30"},
		{"items[0].price", "Item 1 · Price: must be written like 1250.00", "12,50"},
		{"items[0].price", "with no comma", "12.50"},
		{"ends_at", "Ends: must be after “Starts”", "2097-07-01T12:00"},
		{"id", "another sale has this id", id},
	} {
		p.click("button", "Save sale")
		p.see(".toast", fault.said)
		p.see(`[name="`+fault.field+`"][aria-invalid=true]:focus`, "")
		p.fill(fault.field, fault.mended)
	}
	p.save()
	created := c.Activity(t, id)
	assert.EqualValues(t, 1250, created.Items[0].Price)
	assert.Equal(t, time.Date(2097, 3, 10, 7, 30, 0, 0, time.UTC), created.StartsAt)
	assert.Equal(t, taken.Title, c.Activity(t, taken.ID).Title)
}

func TestARehearsalIsMarkedCopiedForRealAndDeletedWithItsOrders(t *testing.T) {
	c, id := harness.Shared(t), harness.NewID(t)
	p := openConsole(t, c)
	p.expectStatus(http.StatusConflict)
	p.goTo("#/new")
	p.click("summary", "Rehearsal")
	p.fill("id", id, "title", "Dry run", "currency", "USD", "starts_at", "2020-01-01T10:00", "rehearsal", "true",
		"items[0].id", "rug", "items[0].price", "1", "items[0].stock", "7")
	p.save()
	shop := harness.Await(t, c, "/api/v1/activities/"+id, "", func(a sale.ShopActivity) bool { return a.State == sale.StateOpen })
	c.Stored(t, c.Win(t, shop.Items[0].ClaimURL, "ann"))
	p.goTo("#/orders?activity=" + id)
	p.see("td .badge", "Rehearsal")
	assert.Equal(t, []string{"[Rehearsal] Dry run (" + id + ")"}, p.textsOf("[name=activity] :checked"))
	p.goTo("#/edit/" + id)
	p.see(".heading .badge", "Rehearsal")
	p.fill("title", "Second try")
	p.save()

	card := `[data-sale="` + id + `"] `
	p.see(card+".badge", "Rehearsal")
	p.click(card+"button", "Duplicate")
	p.click("[name=rehearsal]", "")
	p.fill("id", id)
	p.click("[type=submit]", "Duplicate")
	p.see("dialog .notice", "exists already")
	realID := harness.NewID(t)
	p.fill("id", realID)
	p.click("[type=submit]", "Duplicate")
	p.click(card+"button", "Delete")
	assert.False(t, c.Activity(t, realID).Rehearsal, "the refusal kept what was chosen")
	p.see("dialog", "deleted with it")
	p.click("[type=submit]", "Delete")
	p.see(".toast", "Deleted")
	assert.Empty(t, c.Orders(t, id))
}

func TestALongFormIsSearchedScrolledWithTheWheelAndSavedFromAnywhere(t *testing.T) {
	c := harness.Shared(t)
	definition := harness.Activity(t)
	for n := range 200 {
		definition.Items = append(definition.Items, harness.Item(fmt.Sprint("rug-", n), 100, 7))
	}
	definition.VisibleFrom = new(definition.EndsAt.Add(-time.Second)) // Keeps it off other tests' front pages.
	p := openEditor(t, c, c.Put(t, definition).ID)
	assert.LessOrEqual(t, evaluate[float64](p, `findShown("button", "Save sale").getBoundingClientRect().bottom`), float64(screenHeight))
	p.fill("search", "RUG-150")
	p.click(itemGroup(151)+"button", "Edit")
	assert.Len(t, p.textsOf(".item-head"), 1)

	const stock = `[name="items[150].stock"]`
	p.fill("items[150].stock", "50")
	p.click(stock, "")
	point, top := await[[]float64](p, call("pointOf", stock, "")), evaluate[float64](p, "scrollY")
	command(p, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: "mouseWheel", X: point[0], Y: point[1], DeltaX: 1, DeltaY: -120})
	await[bool](p, fmt.Sprintf(`scrollY < %v || notScrolledYet`, top))
	p.click("button", "Save sale")
	p.see(".toast", "Saved")
	assert.EqualValues(t, 50, c.Activity(t, definition.ID).Items[150].Stock)
}

func TestAHalfTypedTimeIsRefusedEvenWhenFoldedAway(t *testing.T) {
	c := harness.Shared(t)
	p := openEditor(t, c, c.Put(t, harness.Activity(t, harness.Coupon("c", 1))).ID)
	evaluate[bool](p, `!findShown('[name="items[0].coupon.expires_at"]', "").focus()`)
	run(p, chromedp.KeyEvent("0701"))
	p.click("button", "Collapse")
	p.click("button", "Save sale")
	p.see(".toast", "Item 1 · Coupon expires: needs a date and a time")
}

func TestTheFormSetsWhoMayClaimHowMuchAndWhen(t *testing.T) {
	c := harness.Shared(t)
	want := harness.Activity(t, harness.Item("adult", 6000, 1), harness.Item("poster", 0, 900))
	at := func(hour int) time.Time { return time.Date(2097, 7, 1, hour, 0, 0, 0, time.Local).UTC() }
	want.StartsAt, want.EndsAt = at(10), at(22)
	p := openEditor(t, c, c.Put(t, want).ID)

	p.click("summary", "Limits, payment")
	p.click("summary", "Who may claim")
	p.click("summary", "Early access")
	p.click("summary", "Pools")
	p.click("button", "Add a pool")
	p.fill("max_per_shopper", "4", "pools[0].id", "hall", "pools[0].stock", "1000", "audience.claim", "country", "audience.any_of", "cn\n sg, my \n",
		"early_access.starts_at", "2097-07-01T09:00", "early_access.audience.claim", "tier", "early_access.audience.any_of", "gold",
		"early_access.audience.label", "Gold members")
	p.inspect("en", "console-edit-rules")
	p.click(itemGroup(1)+"button", "Edit")
	p.click(itemGroup(1)+"summary", "SKU")
	p.click(itemGroup(1)+"summary", "Who may claim")
	p.fill("items[0].pool", "hall", "items[0].stock", "", "items[0].sku", "HALL/A.1",
		"items[0].audience.claim", "adult", "items[0].audience.any_of", "true")
	p.click(itemGroup(2)+"button", "Edit")
	p.click(itemGroup(2)+"summary", "Limits")
	p.click(itemGroup(2)+"summary", "Releases")
	p.click(itemGroup(2)+"button", "Add a release")
	p.fill("items[1].max_per_shopper", "1", "items[1].releases[0].at", "2097-07-01T14:00", "items[1].releases[0].units", "300")
	p.inspect("en", "console-edit-releases")
	p.save()

	want.MaxPerShopper, want.Pools = 4, []sale.Pool{{ID: "hall", Stock: 1000}}
	want.Audience = &sale.Audience{Claim: "country", AnyOf: []string{"cn", "sg, my"}}
	want.EarlyAccess = &sale.EarlyAccess{StartsAt: at(9), Audience: &sale.Audience{Claim: "tier", AnyOf: []string{"gold"}, Label: "Gold members"}}
	adult, poster := &want.Items[0], &want.Items[1]
	adult.Pool, adult.Stock, adult.SKU = "hall", sale.NoOwnStock, "HALL/A.1"
	adult.Audience = &sale.Audience{Claim: "adult", AnyOf: []string{"true"}}
	poster.MaxPerShopper, poster.Releases = 1, []sale.Release{{At: at(14), Units: 300}}
	assert.Equal(t, want, c.Activity(t, want.ID).Definition())

	card := `[data-sale="` + want.ID + `"] `
	assert.Regexp(t, `1,000\s+1,000\s+0\s+0`, p.see(card+`[data-row="pool:hall"]`, "hall"))
	evaluate[bool](p, "!"+call("findShown", card, "")+".scrollIntoView()")
	p.inspect("en", "console-sales-pools")
	p.click(card+"a", "Edit")
	p.fill("title", "Renamed")
	p.save()
	want.Title = "Renamed"
	assert.Equal(t, want, c.Activity(t, want.ID).Definition(), "all else stays as it was")
}

func TestRecoveryFromAnEditConflict(t *testing.T) {
	c := harness.Shared(t)
	theirs := harness.Activity(t, harness.Item("rug", 100, 7), harness.Item("lamp", 100, 7), harness.Item("vase", 100, 7))
	p := openEditor(t, c, c.Put(t, theirs).ID)
	p.click(itemGroup(1)+"button", "Edit")
	p.fill("items[0].stock", "9", "title", "Mine")
	p.tapRepeatedly(itemGroup(2)+"button", "Remove", 2)
	p.see(".removed", "lamp")

	// The typing outlasts another page, a reload and another language.
	p.click("nav a", "Orders")
	p.goTo("#/edit/" + theirs.ID)
	p.click("header button", "中文")
	p.click("header button", "English")
	p.see("h1", "Edit sale")
	assert.Equal(t, "9", p.valueOf("items[0].stock"))

	theirs.Title, theirs.StartsAt = "Theirs", theirs.StartsAt.Add(1500*time.Millisecond)
	theirs.Items[0].Price = 250
	theirs.Items = append([]sale.Item{harness.Item("mat", 100, 1)}, theirs.Items...)
	c.Put(t, theirs)
	p.click("button", "Save sale")
	assert.Regexp(t, `CN¥1.00\s+CN¥2.50`, p.see(".conflict tr", "Item rug · Price"))
	assert.Contains(t, p.see(".conflict tr", "Theirs"), "Saving keeps yours")
	p.inspect("en", "console-edit-conflict")
	assert.Equal(t, theirs, c.Activity(t, theirs.ID).Definition())
	p.save()
	both := theirs
	both.Title, both.Items = "Mine", []sale.Item{theirs.Items[0], theirs.Items[1], theirs.Items[3]}
	both.Items[1].Stock = 9
	assert.Equal(t, both, c.Activity(t, theirs.ID).Definition())
	p.see(`[data-sale="`+theirs.ID+`"] [data-row="mat"] + [data-row="rug"] + [data-row="vase"]`, "")
}

func TestASlowOrLostAnswerToASaveLosesNothing(t *testing.T) {
	c := harness.Shared(t)
	id := c.Put(t, harness.Activity(t, harness.Item("rug", 100, 7))).ID
	p := openEditor(t, c, id)
	p.holdReply("PUT")
	p.fill("items[0].stock", "8")
	p.click("button", "Save sale")
	p.fill("items[0].price", "3")
	p.releaseReply()
	p.see(".toast", "without what you typed meanwhile")
	assert.Equal(t, "3", p.valueOf("items[0].price"))

	p.holdReply("PUT")
	p.click("button", "Save sale")
	p.loseReply()
	p.see(".toast", "The server did not answer")
	p.save()
	p.see("h1", "Sales")
	assert.Equal(t, harness.Item("rug", 300, 8), c.Activity(t, id).Definition().Items[0])
}

func TestASaleThatIsDeletedWhileItIsEditedCanBeSavedAnew(t *testing.T) {
	c := harness.Shared(t)
	id := c.Put(t, harness.Activity(t, harness.Item("rug", 100, 7))).ID
	p := openEditor(t, c, id)
	p.expectStatus(http.StatusNotFound)
	p.fill("title", "Mine")
	c.Admin(t, http.MethodDelete, "/admin/v1/activities/"+id, nil).Require(t, http.StatusOK)
	p.click("button", "Save sale")
	p.see(".toast", "someone has deleted this sale")
	p.save()
	assert.Equal(t, "Mine", c.Activity(t, id).Title)
}
