package importer_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"flashsale/coupon-sync/importer"
	"flashsale/internal/core/sale"
)

const concertSheet = header + `,SKU,Pool,Pool stock,Max per shopper,Audience,Releases,activity_max_per_shopper,activity_audience,early_access_starts_at,early_access_audience
` + activity + `adult,,60,,HALL/A.1,hall,"1,000",,,,4,/realm/roles=buyer,2027-01-15 09:30,"tier = gold, silver (Members)"
,,,,,student,,30,300,,hall,,2,student=true
,,,,,poster,,0,900,'007,,,0,,"2027-01-15 10:40=200;
15.01.2027 10:20 = 300"
Total,,,,,,,,1200,3,,,102`

func concert(t *testing.T) sale.Definition {
	t.Helper()
	d, err := sale.ParseDefinition("a", []byte(`{"title": "Sale", "starts_at": "2027-01-15T02:00:00Z", "ends_at": "2027-01-15T03:00:00Z", "currency": "CNY",
		"pools": [{"id": "hall", "stock": 1000}], "max_per_shopper": 4, "audience": {"claim": "/realm/roles", "any_of": ["buyer"]},
		"early_access": {"starts_at": "2027-01-15T01:30:00Z", "audience": {"claim": "tier", "any_of": ["gold", "silver"], "label": "Members"}},
		"items": [{"id": "adult", "sku": "HALL/A.1", "pool": "hall", "price": 6000},
			{"id": "student", "pool": "hall", "stock": 300, "price": 3000, "max_per_shopper": 2, "audience": {"claim": "student", "any_of": ["true"]}},
			{"id": "poster", "sku": "007", "stock": 900, "price": 0, "releases": [{"at": "2027-01-15T02:20:00Z", "units": 300}, {"at": "2027-01-15T02:40:00Z", "units": 200}]}]}`))
	require.NoError(t, err)
	return d
}

func TestEveryRuleFitsACell(t *testing.T) {
	current := concert(t)
	assert.Equal(t, current, importOne(t, concertSheet, nil))
	requireWarnings(t, concertSheet, &current)

	for file, change := range map[string]func(*sale.Definition){
		"item_id,pool_stock\na,student,1200":                  func(d *sale.Definition) { d.Pools[0].Stock = 1200 },
		"item_id,stock\na,student,":                           func(d *sale.Definition) { d.Items[1].Stock = sale.NoOwnStock },
		"item_id,early_access_audience\na,,tier=gold|silver":  func(*sale.Definition) {},
		"item_id,early_access_starts_at\na,,":                 func(d *sale.Definition) { d.EarlyAccess = nil },
		"item_id,early_access_starts_at\na,,2027-01-15 09:31": func(d *sale.Definition) { d.EarlyAccess.StartsAt = d.EarlyAccess.StartsAt.Add(time.Minute) },
		"item_id,releases,audience\na,poster,,":               func(d *sale.Definition) { d.Items[2].Releases = nil },
		"item_id,price,pool\na,child,1,hall": func(d *sale.Definition) {
			d.Items = append(d.Items, sale.Item{ID: "child", Title: "child", Price: 100, Pool: "hall", Stock: sale.NoOwnStock, MaxQuantity: 1})
		},
	} {
		want := concert(t)
		change(&want)
		assert.Equal(t, want, importOne(t, "activity_id,"+file, &current), file)
	}
	assert.Equal(t, concert(t), current)

	line := importOne(t, header+",waitlist,offer_seconds,draw_opens_at\n"+activity+"x,,1,1,Yes,300 s,2027-01-14", nil)
	assert.Equal(t, []any{true, int64(300), time.Date(2027, 1, 13, 16, 0, 0, 0, time.UTC)}, []any{line.Waitlist, line.OfferSeconds, line.Draw.OpensAt.UTC()})
}

func TestAShopsOwnColumnsLikeThoseOfRulesChangeNothing(t *testing.T) {
	const cells = activity + "x,,1,1,activity,"
	want := importOne(t, header+",limit_scope\n"+strings.TrimSuffix(cells, ","), nil)
	for _, c := range []struct{ heading, cell, warning string }{
		{"Item SKU", "A1", "call it sku"},
		{"sku", "4.00638E+12", "has rounded"},
		{"Pool", "Spring sale", "must be 1 to 64"},
		{"Pool", "outdoor", "needs both pool and pool_stock"},
		{"pool stok", "5", "call it pool_stock"},
		{"max_per_shopper", "500", "must be from 1 to 100"},
		{"max_per_shopper", "2", "allows a shopper one order"},
		{"Audience", "Women", "such as tier=gold"},
		{"Releases", "2027-01-15 10:30", "times with their units"},
		{"releases", "soon=5", `the time "soon"`},
		{"early_access_starts_at", "2027-01-15 09:00", "needs both"},
		{"Wait list", "maybe", "true or false"},
	} {
		file := header + ",limit_scope," + c.heading + "\n" + cells + c.cell
		requireWarnings(t, file, nil, c.warning+".*ignored_column")
		assert.Equal(t, want, importOne(t, file, nil), c.heading)
	}
	assert.EqualValues(t, 1200, importOne(t, header+",offer_seconds\n"+activity+`x,,1.50,"1,200","0,5"`, nil).Items[0].Stock)
}

func TestRefusalsOfRulesNameTheirCell(t *testing.T) {
	current := concert(t)
	for file, message := range map[string]string{
		"item_id,pool_stock\na,adult,5\na,student,6":          `row 3, column pool_stock (C): "6" differs from "5" in row 2, which is of the same pool`,
		"item_id,pool_stock\na,poster,5":                      `"5" is the stock of a pool, but the item has no pool`,
		"item_id,pool\na,adult,hal":                           `column pool (C): "hal" is a new pool, so one of its rows needs a pool_stock`,
		"item_id,pool\na,adult,":                              `row 2, column stock: is required`,
		"item_id,stock\na,poster,":                            `row 2, column stock (C): must not be empty`,
		"item_id,releases\na,poster,2027-01-16 10:00=5":       `column releases (C): "2027-01-16 10:00=5" must be from the start`,
		"item_id,early_access_starts_at\na,,2027-01-15 10:00": `column early_access_starts_at (C): "2027-01-15 10:00" must be before starts_at`,
		"sku,stock\na,7,1":                                    `column sku (B): "7" is unknown: there is no such item in activity a; did you mean 007?`,
		"sku,stock\na,007,900\na,007,901":                     `row 3, column sku (B): "007" is already in row 2`,
		"sku,stock\na,,1":                                     `row 2, column sku (B): must not be empty`,
		"sku,stock\na,4.00638E+12,1":                          `is a number that a spreadsheet has rounded`,
		"item_id,sku,stock\na,,007,900\na,poster,007,900":     `row 2, column sku (C): "007" is item poster, which is already in row 3`,
	} {
		_, err := importAll([]byte("activity_id,"+file), &current)
		assert.ErrorContains(t, err, message)
	}
	current.Items[1].SKU = "007"
	_, err := importAll([]byte("activity_id,sku,stock\na,007,900"), &current)
	require.ErrorContains(t, err, "is the sku of several items, student, poster")

	sheet, err := importer.Read([]byte("activity_id,item_id,pool,pool_stock\na,poster\na,adult,hall\na,student,hall,1"), zone, "")
	require.NoError(t, err)
	assert.Equal(t, "row 3", sheet.Place("a", sale.FixedByOrders("the pool of item adult")))
	assert.Equal(t, "row 4", sheet.Place("a", sale.BelowTaken("pool hall", 2)))
}

func TestItemsAreFoundBySKU(t *testing.T) {
	const rows = "activity_id,SKU,price,stock\na,007,0,950\n,student,30,5\n,A/1,1,1\n,A+1,1,1\n,adult,1,1\n,跑鞋,1,1\n,tea-200.1,1,1\n,Total,,960"
	current := concert(t)
	got := importOne(t, rows, &current)
	ids := map[string]string{}
	for _, item := range got.Items {
		ids[item.SKU] = item.ID
	}
	require.Len(t, ids, 8)
	for sku, id := range map[string]string{"HALL/A.1": "adult", "007": "poster", "student": "student", "tea-200.1": `tea-200\.1`,
		"A/1": "A-1-[0-9a-f]{8}", "A+1": "A-1-[0-9a-f]{8}", "adult": "adult-[0-9a-f]{8}", "跑鞋": "[0-9a-f]{8}"} {
		assert.Regexp(t, "^"+id+"$", ids[sku])
	}
	assert.EqualValues(t, 950, got.Items[2].Stock)
	assert.Equal(t, "A/1", got.Items[3].Title)
	assert.Equal(t, got, importOne(t, rows, &got))
	assert.Equal(t, ids["A+1"], importOne(t, "activity_id,sku,price,stock\na,A+1,1,1", &current).Items[3].ID)
	requireWarnings(t, "activity_id,sku,price,stock\na,7,1,1", &current, `"7" is a new item, which goes on sale beside "007".*similar_item_id`)

	current.Items[0].SKU = "Caf\u00e9"
	assert.Len(t, importOne(t, "activity_id,activity_title,sku,price,stock\na,Cafe\u0301,Cafe\u0301,1,1\na,Caf\u00e9,007,0,900", &current).Items, 3)

	withSheet := func(first string, headings ...string) string {
		return workbook(t, first, func(book *excelize.File) error {
			_, err := book.NewSheet("Other")
			return errors.Join(err, book.SetSheetRow("Other", "A1", &headings))
		})
	}
	requireWarnings(t, withSheet("activity_id,sku,stock\na,007,950", "sku", "stock"), &current)
	requireWarnings(t, withSheet("activity_id,item_id\na,adult", "activity_id", "sku"), &current, `"Other" is ignored: it has no column item_id`)
}

func TestARuleThatNarrowsARunningSaleIsWarnedOf(t *testing.T) {
	current := concert(t)
	current.EarlyAccess.StartsAt, current.StartsAt = time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	current.EndsAt, current.Items[2].Releases = time.Now().Add(3*time.Hour), nil
	later := time.Now().Add(2 * time.Hour).Format(time.RFC3339)
	for file, warning := range map[string]string{
		"audience\na,adult,tier=gold":          "item adult, by its audience",
		"activity_audience\na,,tier=gold":      "the whole activity, by its audience",
		"releases\na,poster," + later + "=900": "item poster, by its releases",
		"pool_stock\na,adult,0":                "item adult, by its pool",
		"early_access_starts_at\na,," + time.Now().Add(time.Minute*30).Format(time.RFC3339): "by its early access",
	} {
		requireWarnings(t, "activity_id,item_id,"+file, &current, warning+".*taken_off_sale")
	}
	requireWarnings(t, "activity_id,item_id,audience,stock,releases\na,student,student=true|yes,400,"+later+"=100", &current)
}
