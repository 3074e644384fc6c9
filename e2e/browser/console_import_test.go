package browser

import (
	"net/http"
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

func TestASlowOrLostAnswerToAnImportMisleadsNobody(t *testing.T) {
	c, id := harness.Shared(t), harness.NewID(t)
	p := openConsole(t, c)
	p.expectStatus(http.StatusPreconditionFailed)
	p.goTo("#/import")
	p.upload(sheet(id, "max_quantity", "2"))
	p.holdReply("dry_run=false")
	p.click("button", "Apply the import")
	p.loseReply()
	p.see(".toast", "The server did not answer")
	p.click("button", "Apply the import")
	p.see(".toast .success", "Imported 1 sale.")

	p.click("nav a", "Import")
	p.see("h1", "Import")
	p.upload(sheet(id, "max_quantity", "3"))
	p.holdReply("dry_run=false")
	p.click("button", "Apply the import")
	p.click("nav a", "Orders")
	p.releaseReply()
	p.see(".toast .success", "Imported 1 sale.")
	assert.Equal(t, "#/orders", evaluate[string](p, "location.hash"))
}
