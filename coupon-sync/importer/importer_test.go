package importer_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/simplifiedchinese"

	"flashsale/coupon-sync/importer"
	"flashsale/internal/core/sale"
	"flashsale/internal/formats/table"
)

const (
	zone     = "Asia/Shanghai"
	header   = "activity_id,activity_title,starts_at,ends_at,currency,item_id,item_title,price,stock"
	activity = "a,Sale,2027-01-15 10:00,2027-01-15 11:00,CNY,"
)

func sample(t testing.TB, extension string) []byte {
	t.Helper()
	file, err := os.ReadFile("../../examples/activities/winter-drop." + extension)
	require.NoError(t, err)
	return file
}

func winterDrop(t *testing.T) sale.Definition {
	t.Helper()
	definition, err := sale.ParseDefinition("", sample(t, "json"))
	require.NoError(t, err)
	return definition
}

// importAll merges every activity of the file onto current.
func importAll(file []byte, current *sale.Definition) ([]sale.Definition, error) {
	sheet, err := importer.Read(file, zone, "")
	if err != nil {
		return nil, err
	}
	all, _, err := sheet.MergeAll(func(string) *sale.Definition { return current })
	return all, err
}

func importOne(t *testing.T, file string, current *sale.Definition) sale.Definition {
	t.Helper()
	all, err := importAll([]byte(file), current)
	require.NoError(t, err)
	require.Len(t, all, 1)
	return all[0]
}

func TestEveryFormOfTheSampleIsTheSameActivity(t *testing.T) {
	clean := string(sample(t, "csv"))
	gb18030, err := simplifiedchinese.GB18030.NewEncoder().String(clean)
	require.NoError(t, err)
	for name, file := range map[string]string{
		"CSV":     clean,
		"XLSX":    string(sample(t, "xlsx")),
		"BOM":     "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"GB18030": gb18030,
		"by hand": `Winter plan;;;

Activity ID;Activity title*;Starts at;ENDS-AT;Currency;payWithinSeconds;Item Id;Item title;Price (CNY);Stock (required);Max. quantity;Coupon value;Coupon expires at;Owner
winter-drop;Winter drop;15.01.2027 10:00;15.01.2027 11:00;cny;600;c10;10元优惠券;0;50.000;;10;28.02.2027 23:59;marketing
;;;;;;shoe-42;Runner, size 42;¥499;80;2;0
;;;;;;;;;;;;;ask for more
;;2027-01-15T02:00:00Z;;;;'007;羊毛大衣;1.299,5;1.200
Total;;;;;;;;;51.280
`,
		"activity on a row of its own": `item_id,item_title,price,stock,max_quantity,coupon_value,coupon_expires_at,activity_id,activity_title,starts_at,ends_at,currency,pay_within_seconds
,,,,,,,winter-drop,Winter drop,1/15/27 10:00 AM,1/15/27 11:00 AM,CNY,600
c10,10元优惠券,0,"50,000",1,10,2/28/27 11:59 PM
shoe-42,"Runner, size 42",499,80.0,2
007,羊毛大衣,"1,299.50",1200
Total,,,51280
`,
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, winterDrop(t), importOne(t, file, nil)) })
	}
}

func TestEveryOptionalColumn(t *testing.T) {
	got := importOne(t, header+",activity_description,activity_image_url,visible_from,grace_seconds,limit_scope,challenge,description,item_image_url,overbook\n"+
		activity+"x,,5,1,All,https://shop.example/a.png,2027-01-14,30,Activity,CAPTCHA,One,https://shop.example/x.png,3", nil)
	want, err := sale.ParseDefinition("a", []byte(`{"title": "Sale", "description": "All", "image_url": "https://shop.example/a.png",
		"starts_at": "2027-01-15T02:00:00Z", "ends_at": "2027-01-15T03:00:00Z", "visible_from": "2027-01-13T16:00:00Z",
		"currency": "CNY", "grace_seconds": 30, "limit_scope": "activity", "challenge": "captcha",
		"items": [{"id": "x", "description": "One", "image_url": "https://shop.example/x.png", "price": 500, "stock": 1, "overbook": 3}]}`))
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestAmountsFollowTheCurrency(t *testing.T) {
	for cells, want := range map[string]int64{
		"EUR,x,,2.40": 240, `EUR,x,,"2,4"`: 240, "USD,x,,$0.29": 29, "USD,x,,1.15 usd": 115, "JPY,x,,200": 200,
		`JPY,x,,"¥1,500"`: 1500, "KWD,x,,1.500": 1500, "CNY,x,,10元": 1000, "PTS,x,,0": 0,
		"ISK,x,,2.000 kr.": 2000, "KES,x,,Ksh 5": 500,
	} {
		got := importOne(t, header+"\na,Sale,2027-01-15 10:00,2027-01-15 11:00,"+cells+",1", nil)
		assert.Equal(t, want, got.Items[0].Price, cells)
	}
}

func TestWhatTheFileLacksIsKept(t *testing.T) {
	current, want := winterDrop(t), winterDrop(t)
	want.Items[2].Stock = 5
	want.Items[0].Stock, want.Items[0].Coupon.Value = 6, 2000
	got := importOne(t, "activity_id,item_id,stock,coupon_value\nwinter-drop,007,5,\nwinter-drop,c10,6,20", &current)
	assert.Equal(t, want, got)
	assert.Equal(t, winterDrop(t), current)

	added := importOne(t, "activity_id,item_id,price,stock\nwinter-drop,7,1,1", &current)
	assert.Equal(t, append(winterDrop(t).Items, sale.Item{ID: "7", Title: "7", Price: 100, Stock: 1, MaxQuantity: 1}), added.Items)
}

func TestAnEmptyCellGivesTheDefault(t *testing.T) {
	current, want := winterDrop(t), winterDrop(t)
	want.PayWithinSeconds, want.Items[0].Coupon, want.Items[1].MaxQuantity = 900, nil, 1
	file := "activity_id,item_id,pay_within_seconds,max_quantity,coupon_value\nwinter-drop,c10,,,\nwinter-drop,shoe-42,,,"
	assert.Equal(t, want, importOne(t, file, &current))
}

func TestOnlyAFileWithEveryItemOrdersThem(t *testing.T) {
	current := winterDrop(t)
	got := importOne(t, "activity_id,item_id\nwinter-drop,007\n,c10\n,shoe-42", &current)
	assert.Equal(t, []sale.Item{current.Items[2], current.Items[0], current.Items[1]}, got.Items)
	assert.Equal(t, current, importOne(t, "activity_id,item_id\nwinter-drop,007\n,c10", &current))
}

func TestRefusalsNameRowColumnAndCause(t *testing.T) {
	const first = header + "\n" + activity + "x,,1,1\n"
	other := func(cells string) string { return first + "b," + cells + ",y,,1,1" }
	for file, message := range map[string]string{
		first + activity + "y,,2.405,1":   `row 3, column price (H): "2.405" is ambiguous`,
		first + activity + "y,,0.001,1":   `row 3, column price (H): "0.001" has more than the 2 decimal places of CNY; if a formula gives it, put that in ROUND(…, 2)`,
		first + activity + "y,,-1,1":      `row 3, column price (H): "-1" must not be negative`,
		first + activity + "y,,$5,1":      `row 3, column price (H): "$5" is not an amount in CNY`,
		first + activity + "y,,,1":        `row 3, column price (H): must not be empty`,
		first + activity + "y,,1,1.5":     `row 3, column stock (I): "1.5" must be a whole number`,
		first + activity + "y,,1,5k":      `row 3, column stock (I): "5k" must be a whole number`,
		first + activity + "y,,1,-1":      `row 3, column stock (I): "-1" must be from 0 to 100000000`,
		first + activity + "y,#REF!,1,1":  `row 3, column item_title (G): "#REF!" is the error of a formula`,
		first + activity + "x,,1,1":       `row 3, column item_id (F): "x" is already in row 2`,
		first + activity + ",,1,1":        `row 3, column item_id (F): must not be empty`,
		first + activity + "1.2E+18,,1,1": `row 3, column item_id (F): "1.2E+18" must be 1 to 64`,
		first + "a,Other,,,,y,,1,1":       `row 3, column activity_title (B): "Other" differs from "Sale" in row 2`,
		header + "\n" + activity:          `row 2, column item_id (F): must not be empty`,
		header + "\n,,,,,x,,1,1":          `row 2, column activity_id (A): must not be empty`,

		other("B,2027-01-15 10:00,2027-01-16,CNY"):       `row 3, column ends_at (D): "2027-01-16" is a date with no time`,
		other("B,2027-01-15 10:00,2027-01-15 09:00,CNY"): `row 3, column ends_at (D): "2027-01-15 09:00" must be after starts_at`,
		other("B,2027-01-15 10:00,2027-01-15 11:00,¥"):   `row 3, column currency (E): "¥" must be a three-letter`,
		other("B,2027-01-15 10:00,2027-01-15 11:00,YEN"): `row 3, column price (H): "1" is in YEN, which is no ISO 4217 currency`,

		header + ",overbook\n" + activity + "x,,0,1,2":                         `row 2, column overbook (J): "2" must be 0 at price 0`,
		header + ",challenge\n" + activity + "x,,0,1,yes":                      `row 2, column challenge (J): "yes" must be "none" or "captcha"`,
		header + ",coupon_expires_at\n" + activity + "x,,0,1,2027-02-01 10:00": `row 2, column coupon_expires_at (J): "2027-02-01 10:00" is the expiry of a coupon`,
		header + ",Coupon value (USD)\n" + activity + "x,,0,1,5":               `row 2, column coupon_value (J): "5" is in USD by its heading`,
		header + ",Coupon value €\n" + activity + "x,,0,1,5":                   `"5" is in € by its heading`,
		header + ",max_quantitiy\n":                                            `row 1, column max_quantitiy (J): is not a known column; call it max_quantity`,
		header + ",Coupon value (cents)\n":                                     `row 1, column Coupon value (cents) (J): is not a known column`,
		header + ",Coupon\n":                                                   `row 1, column Coupon (J): is not a known column; call it coupon_value`,
		header + ",expires_at\n" + activity + "x,,0,1,2027-02-01 10:00":        `"2027-02-01 10:00" is the expiry of a coupon`,
		header + ",Price\n":                                                    `row 1, column Price (J): repeats column price (H)`,
		"activity_id,item_id,stokc\n":                                          `row 1, column stokc (C): is not a known column; call it stock`,
		"activity_id,ean,stock\n":                                              `row 1, column item_id: the header has no such column`,
		"activity_id,item_id,stock\na,x,1":                                     `row 2, column activity_id (A): "a" is unknown: there is no such activity, and a new one needs the column activity_title`,
		header:                                                                 `has no rows`,
		"":                                                                     `must be a CSV or XLSX file`,
		"<html>Sign in</html>":                                                 `must be a CSV or XLSX file`,
	} {
		_, err := importAll([]byte(file), nil)
		assert.ErrorContains(t, err, message)
		assert.Equal(t, sale.CodeInvalid, sale.CodeOf(err))
	}
}

func TestRefusalsThatDependOnTheStoredActivity(t *testing.T) {
	current := winterDrop(t)
	for file, message := range map[string]string{
		"activity_id,item_id,stock\nwinter-drop,new,5":                      `row 2, column item_id (B): "new" is unknown: there is no such item in activity winter-drop`,
		"activity_id,item_id,stock\nwinter-drop,shoe-24,5":                  "there is no such item in activity winter-drop; did you mean shoe-42?",
		"activity_id,item_id,stock\nwinter-drop,7,5":                        "did you mean 007?",
		"activity_id,item_id,stock\nwinter-drop,007,+5":                     `"+5" looks like units to add`,
		"activity_id,item_id,currency,price\nwinter-drop,007,JPY,500":       `row 2, column currency (C): "JPY" has other decimal places than CNY`,
		"activity_id,item_id,starts_at\nwinter-drop,007,2027-01-16 10:00\n": "row 2, column ends_at: must be after starts_at",
	} {
		_, err := importAll([]byte(file), &current)
		assert.ErrorContains(t, err, message)
	}
}

func TestTimezone(t *testing.T) {
	for _, name := range []string{"Local", "Beijing", "+08:00"} {
		_, err := importer.Read(sample(t, "csv"), name, "")
		assert.ErrorContains(t, err, "timezone: ")
	}
	sheet, err := importer.Read(sample(t, "csv"), "", "")
	require.NoError(t, err)
	_, err = sheet.Merge("winter-drop", nil)
	assert.ErrorContains(t, err, `row 2, column starts_at (C): "2027-01-15 10:00" has no offset, and no timezone is given`)
}

func TestSeveralSheets(t *testing.T) {
	book := excelize.NewFile()
	fill := func(sheet string, lines ...string) []byte {
		_, err := book.NewSheet(sheet)
		require.NoError(t, err)
		for n, line := range lines {
			require.NoError(t, book.SetSheetRow(sheet, fmt.Sprint("A", n+1), new(strings.Split(line, ","))))
		}
		file, err := book.WriteToBuffer()
		require.NoError(t, err)
		return file.Bytes()
	}
	fill("Summary", "activity_id,stock", "a,2")
	fill("Shoes", header, activity+"x,,1,1")
	file := fill("Coats", "activity_id,item_id,price,stock", "a,y,2,1", "a,z,2,1")
	assert.Len(t, importOne(t, string(file), nil).Items, 3)

	require.NoError(t, book.MergeCell("Coats", "D2", "D3"))
	_, err := importAll(fill("Coats"), nil)
	require.ErrorContains(t, err, `sheet "Coats", row 3, column stock (D): "1" is merged`)

	_, err = importAll(fill("Copy", header, activity+"x,,1,1"), nil)
	refusal, ok := errors.AsType[*sale.InputError](err)
	require.True(t, ok, err)
	require.Len(t, refusal.Cells, 2)
	assert.Contains(t, refusal.Cells[1].Detail, `sheet "Copy", row 2, column item_id (F): "x" is already in sheet "Shoes", row 2`)
}

func manyRows(activities, items int) []byte {
	file := []byte(header + "\n")
	for a := range activities {
		start := time.Date(2027, 1, 15, 0, a, 0, 0, time.UTC)
		for i := range items {
			file = fmt.Appendf(file, "a%d,Sale,%s,2028-01-01 10:00,CNY,i%d,跑鞋 %[3]d,%[3]d.50,80\n", a, start.Format(time.DateTime), i)
		}
	}
	return file
}

func TestLimits(t *testing.T) {
	_, err := importAll(manyRows(1, sale.MaxItems+1), nil)
	require.ErrorContains(t, err, `row 1002, column item_id (F): "i1000" is one more than the 1000 items`)

	_, err = importAll([]byte(header+strings.Repeat("\na", table.MaxRows)), nil)
	assert.Equal(t, sale.CodeTooLarge, sale.CodeOf(err))
}

func BenchmarkTenThousandRows(b *testing.B) {
	for _, activities := range []int{10, 10_000} {
		csv := manyRows(activities, 10_000/activities)
		book := excelize.NewFile()
		for n, line := range strings.Split(string(csv), "\n") {
			require.NoError(b, book.SetSheetRow("Sheet1", fmt.Sprint("A", n+1), new(strings.Split(line, ","))))
		}
		xlsx, err := book.WriteToBuffer()
		require.NoError(b, err)
		for format, file := range map[string][]byte{"csv": csv, "xlsx": xlsx.Bytes()} {
			b.Run(fmt.Sprintf("%s/activities=%d", format, activities), func(b *testing.B) {
				for b.Loop() {
					_, err := importAll(file, nil)
					require.NoError(b, err)
				}
			})
		}
	}
}

func FuzzImport(f *testing.F) {
	f.Add(sample(f, "csv"))
	f.Add(sample(f, "xlsx"))
	f.Add([]byte("sep=;\nTitle\n" + strings.ReplaceAll(header, ",", ";") + "\na;Caf\xe9;15.01.2027;1/15/27 2 pm;EUR;'007;\"a\"\"b\";1.234,5 \x80;1 000\n;;;;;8;;0;1\nTotal"))
	f.Fuzz(func(t *testing.T, file []byte) {
		all, err := importAll(file, nil)
		if err != nil {
			require.Contains(t, []sale.Code{sale.CodeInvalid, sale.CodeTooLarge}, sale.CodeOf(err))
			return
		}
		sheet, err := importer.Read(file, zone, "")
		require.NoError(t, err)
		for _, first := range all {
			again, mergeErr := sheet.Merge(first.ID, &first)
			_, validErr := first.Normalize()
			require.NoError(t, cmp.Or(mergeErr, validErr))
			require.Equal(t, sale.ActionUnchanged, sale.Diff(&first, again).Action)
		}
	})
}
