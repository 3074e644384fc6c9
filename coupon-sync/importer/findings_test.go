package importer_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"flashsale/coupon-sync/importer"
	"flashsale/internal/core/sale"
)

func warningsOf(t *testing.T, file string, current *sale.Definition) (texts []string) {
	t.Helper()
	sheet, err := importer.Read([]byte(file), zone, "")
	require.NoError(t, err)
	_, warnings, err := sheet.MergeAll(func(string) *sale.Definition { return current })
	require.NoError(t, err)
	for _, warning := range warnings {
		texts = append(texts, warning.String())
	}
	return texts
}

func requireWarnings(t *testing.T, file string, current *sale.Definition, patterns ...string) {
	t.Helper()
	texts := warningsOf(t, file, current)
	require.Len(t, texts, len(patterns), "%q", texts)
	for n, pattern := range patterns {
		assert.Regexp(t, pattern, texts[n])
	}
}

// workbook has the lines in its first sheet, after edit has changed it.
func workbook(t *testing.T, lines string, edit func(*excelize.File) error) string {
	t.Helper()
	book := excelize.NewFile()
	for n, line := range strings.Split(lines, "\n") {
		require.NoError(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", n+1), new(strings.Split(line, ","))))
	}
	require.NoError(t, edit(book))
	file, err := book.WriteToBuffer()
	require.NoError(t, err)
	return file.String()
}

func TestWhatIsNotReadIsNamed(t *testing.T) {
	const item = activity + "x,,1,1"
	for _, extension := range []string{"csv", "xlsx"} {
		requireWarnings(t, string(sample(t, extension)), nil)
	}
	requireWarnings(t, "Plan 2027,,,,,Items\n"+header+",\n"+item+",\n# a remark\nTotal,,,,,,,,1", nil)
	requireWarnings(t, header+",name,special_price,Price (old),\n"+item+",Mat,9,20,3", nil,
		`column name \(J\) is ignored.*ignored_column`, `column special_price \(K\)`, `Price \(old\) \(L\) is ignored: the values of price \(H\) count`, `column M is ignored: it has no heading`)
	requireWarnings(t, activity+"w,,1,1\n"+header+"\n"+item, nil, `row 1 is ignored: it is above the header \(ignored_row`)
	requireWarnings(t, header+"\n"+activity+"x,Caf\xe9,1,1", nil, `read as windows-1252.*guessed_encoding`)
	requireWarnings(t, workbook(t, header+"\n"+item, func(book *excelize.File) error {
		_, hiddenErr := book.NewSheet("Old")
		_, stockErr := book.NewSheet("Stock")
		return errors.Join(hiddenErr, stockErr, book.SetSheetRow("Old", "A1", &[]string{"activity_id", "item_id"}), book.SetSheetVisible("Old", false),
			book.SetSheetRow("Stock", "A1", &[]string{"item_id", "stock"}), book.SetRowVisible("Sheet1", 2, false))
	}), nil, `"Old" is ignored: it is hidden`, `"Stock" is ignored: it has no column activity_id`, `count too: 2 \(hidden_rows`)
}

func TestEmptyCellsThatUndoAValueAreNamed(t *testing.T) {
	current := winterDrop(t)
	requireWarnings(t, "activity_id,item_id,overbook,visible_from\nwinter-drop,c10,,", &current)
	requireWarnings(t, "activity_id,item_id,max_quantity,coupon_expires_at\nwinter-drop,c10,,\n,shoe-42,,", &current,
		`row 2, column coupon_expires_at \(D\), row 3, column max_quantity \(C\) \(value_cleared`)
}

func TestATimezoneColumnWinsOverTheParameter(t *testing.T) {
	file := header + ",Time zone\n" + activity + "x,,1,1,\n,,,,,y,,1,1,Australia/Sydney\nb,Sale,2027-01-15 10:00,2027-01-15 11:00,CNY,x,,1,1,"
	all, err := importAll([]byte(file), nil)
	require.NoError(t, err)
	assert.Equal(t, time.Date(2027, 1, 14, 23, 0, 0, 0, time.UTC), all[0].StartsAt)
	assert.Equal(t, time.Date(2027, 1, 15, 2, 0, 0, 0, time.UTC), all[1].StartsAt)

	_, err = importAll([]byte(header+",timezone\n"+activity+"x,,1,1,UTC\n"+activity+"y,,1,1,Asia/Tokyo"), nil)
	assert.ErrorContains(t, err, `row 3, column starts_at (C): "2027-01-15 10:00" differs`)
}

func TestAShopsOwnColumnWithANewColumnsNameIsIgnored(t *testing.T) {
	want := importOne(t, header+"\n"+activity+"x,,1,1", nil)
	for heading, c := range map[string]struct{ cell, warning string }{
		"timezone":  {"AEDT", `in row 2, "AEDT" is not an IANA name`},
		"timezones": {"UTC", "call it timezone"},
		"enabled":   {"web only", "must be true or false"},
	} {
		file := header + "," + heading + "\n" + activity + "x,,1,1," + c.cell
		requireWarnings(t, file, nil, c.warning+".*ignored_column")
		assert.Equal(t, want, importOne(t, file, nil))
	}
}

func TestTakingARunningItemOffSaleIsWarnedOf(t *testing.T) {
	const file = "activity_id,item_id,Enabled\nwinter-drop,c10,No\n,007,TRUE"
	current := winterDrop(t)
	current.StartsAt, current.EndsAt = time.Now().Add(time.Hour), time.Now().Add(2*time.Hour)
	requireWarnings(t, file, &current)
	current.StartsAt = time.Now().Add(-time.Hour)
	requireWarnings(t, file, &current, `: item c10 \(taken_off_sale`)
	assert.Equal(t, sale.Stops{Items: []string{"c10"}}, importOne(t, file, &current).Stops())
}

func TestTextsAsShopSystemsExportThem(t *testing.T) {
	item := importOne(t, header+"\n"+activity+"TEA200.1,'-50% Coat,1,5 pcs", nil).Items[0]
	assert.Equal(t, sale.Item{ID: "TEA200.1", Title: "-50% Coat", Price: 100, Stock: 5, MaxQuantity: 1}, item)
}

func TestACellsFormatCountsOrIsRefused(t *testing.T) {
	for _, c := range []struct {
		cell            string
		value           float64
		format, refusal string
	}{
		{"H2", 5, `[$¥-804]#,##0.00`, ""},
		{"I2", 5, `0" pcs"`, ""},
		{"H2", 5, `"$"#,##0.00`, `is not an amount in CNY: its text or its format says "$"`},
		{"I2", 5, `0"万"`, `without the unit "万"`},
		{"H2", 5000, `#,##0,`, "is shown as another number"},
		{"H2", 19.99 * 0.85, `0.00`, "ROUND(…, 2)"},
		{"F2", 200.10, `0.00`, "drops final zeros"},
	} {
		_, err := importAll([]byte(workbook(t, header+"\n"+activity+"x,,1,1", func(book *excelize.File) error {
			style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &c.format})
			return errors.Join(err, book.SetCellValue("Sheet1", c.cell, c.value), book.SetCellStyle("Sheet1", c.cell, c.cell, style))
		})), nil)
		if c.refusal == "" {
			assert.NoError(t, err, c.format)
		} else {
			assert.ErrorContains(t, err, c.refusal)
		}
	}
}

func badCells(t *testing.T, file string) (places []string) {
	t.Helper()
	_, err := importAll([]byte(file), nil)
	refusal, ok := errors.AsType[*sale.InputError](err)
	require.True(t, ok, err)
	for _, cell := range refusal.Cells {
		places = append(places, fmt.Sprint(cell.Row, " ", cell.Column))
	}
	return places
}

func TestEveryBadCellIsListedOnce(t *testing.T) {
	assert.Equal(t, []string{"2 ends_at", "2 price", "2 stock", "3 item_id", "4 coupon_value", "5 activity_id", "7 stock", "7 currency"},
		badCells(t, header+`,overbook,coupon_value,coupon_expires_at
a,Sale,2027-01-15 10:00,soon,CNY,x,,free,-1,2
,,,,,y z,,1,1
,,,,,z,,1,1,,ten,2027-02-01 10:00
b c,Sale,2027-01-15 10:00,2027-01-15 11:00,CNY,x,,1,1
,,,,,y,,1,1
d,Sale,2027-01-15 10:00,2027-01-15 11:00,¥,x,,1,many,,10,2027-02-01 10:00`))

	places := badCells(t, strings.ReplaceAll(string(manyRows(3, 900)), ",80\n", ",lots\n"))
	require.Len(t, places, 100)
	assert.Equal(t, "101 stock", places[99])
}
