package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/simplifiedchinese"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/formats/table"
	"flashsale/internal/httpapi"
)

const (
	importHeader = "activity_id,activity_title,starts_at,ends_at,currency,item_id,item_title,price,stock\n"
	inShanghai   = "timezone=Asia/Shanghai"
)

func importFile(t testing.TB, c *harness.Cluster, query, file string) *harness.Reply {
	t.Helper()
	return c.Admin(t, http.MethodPost, "/admin/v1/activities/import?"+query, file)
}

func imported(t testing.TB, c *harness.Cluster, query, file string) sale.ImportResult {
	t.Helper()
	return harness.Decode[sale.ImportResult](t, importFile(t, c, query, file))
}

// openRow is a row for an activity that is open.
func openRow(activityID, itemCells string) string {
	return activityID + ",Sale,2020-01-15 10:00,2099-01-15 11:00,CNY," + itemCells + "\n"
}

func TestImportedSamplesAreTheSameActivityInEveryEncoding(t *testing.T) {
	t.Parallel()
	c, id := harness.Shared(t), harness.NewID(t)
	sample := func(extension string) string {
		file, err := os.ReadFile("../examples/activities/winter-drop." + extension)
		require.NoError(t, err)
		return string(file)
	}
	want, err := sale.ParseDefinition("", []byte(sample("json")))
	require.NoError(t, err)
	want.ID = id
	csv := strings.ReplaceAll(sample("csv"), "winter-drop", id)
	gb18030, err := simplifiedchinese.GB18030.NewEncoder().String(csv)
	require.NoError(t, err)
	book, err := excelize.OpenReader(strings.NewReader(sample("xlsx")))
	require.NoError(t, err)
	require.NoError(t, book.SetSheetCol("Items", "A2", &[]string{id, id, id}))
	xlsx, err := book.WriteToBuffer()
	require.NoError(t, err)

	for _, file := range []string{"\ufeff" + csv, gb18030, xlsx.String()} {
		result := imported(t, c, inShanghai+"&dry_run=true", file)
		require.Len(t, result.Data, 1)
		assert.Equal(t, want, result.Data[0].Definition())
	}
	imported(t, c, inShanghai, gb18030)
	assert.Equal(t, want, c.Activity(t, id).Definition())
}

func TestImportReadsBothDecimalMarks(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	semicolons := strings.ReplaceAll(importHeader+openRow(harness.NewID(t), "x,X,2?4,1"), ",", ";")
	for _, file := range []string{strings.Replace(semicolons, "?", ",", 1), importHeader + openRow(harness.NewID(t), "x,X,2.40,1")} {
		id := imported(t, c, inShanghai, file).Data[0].ID
		assert.EqualValues(t, 240, c.Activity(t, id).Items[0].Price)
	}
}

func TestImportRefusesDoubtfulTimesAndChangesNothing(t *testing.T) {
	t.Parallel()
	c, good, bad := harness.Shared(t), harness.NewID(t), harness.NewID(t)
	withWindow := func(window string) string {
		return importHeader + openRow(good, "x,X,1,1") + bad + ",Sale," + window + ",EUR,x,X,1,1"
	}
	const inBerlin = "timezone=Europe/Berlin"
	for _, refusal := range []struct{ query, window, detail string }{
		{inBerlin, "2037-03-01 10:00,2037-03-02", "row 3, column ends_at.*add the time"},
		{inBerlin, "2037-03-29 02:30,2037-03-30 10:00", "row 3, column starts_at.*clocks go forward"},
		{inBerlin, "01/02/2037 10:00,2037-03-30 10:00", "row 3, column starts_at.*ambiguous"},
		{"", "2037-03-01 10:00,2037-03-02 10:00", "row 2, column starts_at.*timezone"},
		{"timezone=Berlin", "2037-03-01 10:00,2037-03-02 10:00", "timezone"},
		{inBerlin + "&dry_run=perhaps", "2037-03-01 10:00,2037-03-02 10:00", "dry_run"},
	} {
		problem := importFile(t, c, refusal.query, withWindow(refusal.window)).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid)
		assert.Regexp(t, refusal.detail, problem.Detail)
		c.Admin(t, http.MethodGet, activityPath(good), nil).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
	}
	imported(t, c, inBerlin, withWindow("2037-03-29 02:30+01:00,2037-03-30 10:00"))
	assert.Equal(t, time.Date(2037, 3, 29, 1, 30, 0, 0, time.UTC), c.Activity(t, bad).StartsAt)
}

func TestImportChangesOnlyTheItemThatItNames(t *testing.T) {
	t.Parallel()
	c, id := harness.Shared(t), harness.NewID(t)
	created := imported(t, c, inShanghai, importHeader+openRow(id, "17,S,1,5")+openRow(id, "0017,M,2,6")+openRow(id, "17-L,L,3,7"))
	assert.Equal(t, sale.ActionCreate, created.Changes[0].Action)
	shop := c.AwaitNodes(t, id, func(listed sale.ShopActivity) bool { return len(listed.Items) == 3 })
	storedWin(t, c, shop.Items[0], "alice")
	before := created.Data[0].Definition()
	before.Description, before.Items[0].MaxQuantity = "Set by PUT", 2
	c.Put(t, before)
	control(t, c, id, "pause")

	file := importHeader + openRow(id, "17,S,1,50")
	dry := imported(t, c, inShanghai+"&dry_run", file)
	assert.True(t, dry.DryRun)
	assert.Equal(t, []sale.Change{{ID: id, Action: sale.ActionUpdate, Fields: []sale.FieldChange{
		{Field: "items[17].stock", From: []byte("5"), To: []byte("50")},
	}}}, dry.Changes)
	assert.Equal(t, before, c.Activity(t, id).Definition())

	applied := imported(t, c, inShanghai, file)
	assert.Equal(t, dry.Changes, applied.Changes)
	assert.Equal(t, withStock(before, 50), c.Activity(t, id).Definition())
	assert.Equal(t, sale.StatePaused, applied.Data[0].State)
	requireUnits(t, c, id, sale.Counts{Available: 49, Held: 1})
	assert.Equal(t, sale.ActionUnchanged, imported(t, c, inShanghai, file).Changes[0].Action)
}

func TestAnImportThatConflictsNamesTheRowAndAppliesNothing(t *testing.T) {
	t.Parallel()
	c, fresh := harness.Shared(t), harness.NewID(t)
	selling := harness.Activity(t, harness.Coupon("b", 5), harness.Coupon("c", 5))
	c.Win(t, c.Open(t, selling).Items[1].ClaimURL, "alice")

	file := importHeader + openRow(fresh, "x,X,1,1") + openRow(selling.ID, "b,B,0,0") + openRow(selling.ID, "c,C,0,0")
	for _, query := range []string{"&dry_run=true", ""} {
		detail := importFile(t, c, inShanghai+query, file).RequireProblem(t, http.StatusConflict, sale.CodeStockBelowTaken).Detail
		assert.Contains(t, detail, "row 4, activity "+selling.ID)
		detail = importFile(t, c, inShanghai+query, "activity_id,item_id,limit_scope\n"+selling.ID+",b,\n,c,activity").RequireProblem(t, http.StatusConflict, sale.CodeConflict).Detail
		assert.Contains(t, detail, "row 3, activity "+selling.ID+": limit_scope")
	}
	c.Admin(t, http.MethodGet, activityPath(fresh), nil).Require(t, http.StatusNotFound)
	assert.Equal(t, selling, c.Activity(t, selling.ID).Definition())
}

func TestAnImportCanDependOnItsDryRun(t *testing.T) {
	t.Parallel()
	c, id := harness.Shared(t), harness.NewID(t)
	file := importHeader + openRow(id, "x,X,1,1")
	preview := func() string {
		return importFile(t, c, inShanghai+"&dry_run=true", file).Require(t, http.StatusOK).Header.Get("ETag")
	}
	apply := func(tag string) *harness.Reply {
		return adminIf(t, c, http.MethodPost, "/admin/v1/activities/import?"+inShanghai, file, "If-Match", tag)
	}
	beforeCreation := preview()
	created := harness.Decode[sale.ImportResult](t, apply(beforeCreation)).Data[0].Definition()
	beforeEdit := preview()
	c.Put(t, withStock(created, 9))
	for _, stale := range []string{beforeCreation, beforeEdit} {
		apply(stale).RequireProblem(t, http.StatusPreconditionFailed, sale.CodePreconditionFailed)
	}
	assert.EqualValues(t, 9, c.Activity(t, id).Items[0].Stock)
	apply("W/"+preview()).Require(t, http.StatusOK)
	assert.EqualValues(t, 1, c.Activity(t, id).Items[0].Stock)
}

func TestAnImportListsItsBadCells(t *testing.T) {
	t.Parallel()
	c, id := harness.Shared(t), harness.NewID(t)
	file := importHeader + openRow(id, "x,X,free,1") + openRow(id, "y,Y,1,-1")
	problem := importFile(t, c, inShanghai, file).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid)
	require.Len(t, problem.Errors, 2)
	assert.Equal(t, sale.BadCell{Row: 3, Column: "stock", Detail: `row 3, column stock (I): "-1" must be from 0 to 100000000`}, problem.Errors[1])
	applied := c.CLI(t, "activity", "apply", fileToApply(t, "bad.csv", file), "--timezone", "UTC")
	assert.Equal(t, 2, applied.ExitCode)
	assert.Regexp(t, `^row 2, column price.*\nrow 3, column stock.*\nflashsale: error: .*\n$`, applied.Stderr)
}

func TestAnItemWithAPointInItsIDSellsOut(t *testing.T) {
	t.Parallel()
	c, id := harness.Shared(t), harness.NewID(t)
	imported(t, c, inShanghai, importHeader+openRow(id, "TEA200.1,Tea,4,1")+openRow(id, "logo.png,Logo,4,1"))
	for n, item := range c.AwaitNodes(t, id, func(sale.ShopActivity) bool { return true }).Items {
		order := c.Stored(t, c.Win(t, item.ClaimURL, "alice"))
		assert.Equal(t, item.ID, order.ItemID)
		c.Pay(t, harness.Payment(order))
		c.AwaitNodes(t, id, func(listed sale.ShopActivity) bool { return listed.Items[n].State == sale.StateSoldOut })
		c.Claim(t, item.ClaimURL, "bob").RequireProblem(t, http.StatusConflict, sale.CodeSoldOut)
	}
	paused := harness.Decode[sale.AdminActivity](t, c.Admin(t, http.MethodPost, activityPath(id)+"/pause?item=TEA200.1", nil))
	assert.True(t, paused.Items[0].Paused)
	c.RequireCleanAudit(t, id)
}

func TestImportsTakeLargeFilesUpToTheLimits(t *testing.T) {
	t.Parallel()
	c, id := harness.Shared(t), harness.NewID(t)
	var file strings.Builder
	file.WriteString(strings.TrimSpace(importHeader) + ",remark\n")
	for n := range sale.MaxItems {
		file.WriteString(openRow(id, fmt.Sprintf("%d,X,1,1,%s", n, strings.Repeat("r", 2000))))
	}
	require.Greater(t, file.Len(), httpapi.AdminBodyLimit)
	assert.Len(t, imported(t, c, inShanghai+"&dry_run=true", file.String()).Data[0].Items, sale.MaxItems)

	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", Method: zip.Deflate, UncompressedSize64: table.MaxUnpackedBytes + 1})
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	for _, body := range []string{bomb.String(), importHeader + strings.Repeat("\n", httpapi.ImportBodyLimit)} {
		importFile(t, c, inShanghai, body).RequireProblem(t, http.StatusRequestEntityTooLarge, sale.CodeTooLarge)
	}
}
