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

func TestAnImportThatConflictsNamesWhatItApplied(t *testing.T) {
	t.Parallel()
	c, fresh := harness.Shared(t), harness.NewID(t)
	selling := harness.Activity(t, harness.Coupon("c", 5))
	c.Win(t, c.Open(t, selling).Items[0].ClaimURL, "alice")

	reply := importFile(t, c, inShanghai, importHeader+openRow(fresh, "x,X,1,1")+openRow(selling.ID, "c,C,0,0"))
	detail := reply.Require(t, http.StatusConflict).Problem().Detail
	assert.Contains(t, detail, selling.ID)
	assert.Contains(t, detail, fresh)
	assert.Equal(t, "Sale", c.Activity(t, fresh).Title)
	assert.Equal(t, selling, c.Activity(t, selling.ID).Definition())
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
