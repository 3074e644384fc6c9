package sale_test

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
)

const document = `{"title": "Winter", "starts_at": "2027-01-10T10:00:00+08:00", "ends_at": "2027-01-10T11:00:00+08:00",
	"currency": "cny", "items": [{"id": "c10", "price": 0, "stock": 5, "coupon": {"value": 1000}}]}`

func TestParseDefinitionFillsDefaults(t *testing.T) {
	d, err := sale.ParseDefinition("winter", []byte(document))
	require.NoError(t, err)
	require.Equal(t, sale.Definition{
		ID: "winter",
		Header: sale.Header{
			Title: "Winter", StartsAt: time.Date(2027, 1, 10, 2, 0, 0, 0, time.UTC), EndsAt: time.Date(2027, 1, 10, 3, 0, 0, 0, time.UTC),
			Currency: "CNY", PayWithinSeconds: 900, LimitScope: sale.ScopeItem, Challenge: sale.ChallengeNone,
		},
		Items: []sale.Item{{ID: "c10", Title: "c10", Stock: 5, MaxQuantity: 1, Coupon: &sale.CouponTerms{Value: 1000}}},
	}, d)
}

func TestWhatAnAdminReadsCanBeSentBack(t *testing.T) {
	d, err := sale.ParseDefinition("winter", []byte(document))
	require.NoError(t, err)
	read, err := json.Marshal(sale.AdminActivity{
		ID: d.ID, Header: d.Header, Items: []sale.AdminItem{{Item: d.Items[0]}}, EndedAt: &d.EndsAt, ArchivedAt: &d.EndsAt,
	})
	require.NoError(t, err)
	again, err := sale.ParseDefinition("winter", read)
	require.NoError(t, err)
	require.Equal(t, d.ETag(), again.ETag())
}

func TestParseDefinitionNamesTheField(t *testing.T) {
	for _, c := range []struct{ old, replacement, field string }{
		{`"title"`, `"titel"`, "titel"},
		{`10:00:00+08:00`, `10:00:00`, "starts_at"},
		{`T11:`, `T10:`, "ends_at"},
		{`"stock": 5`, `"stock": 5.5`, "items[0].stock"},
		{`"stock": 5`, `"stock": 100000001`, "items[0].stock"},
		{`"stock": 5`, `"stock": 5, "overbook": 1`, "items[0].overbook"},
		{`"price": 0, `, ``, "items[0].price"},
		{`"value": 1000`, `"value": 1000, "worth": 1`, "items[0].coupon.worth"},
		{`"title"`, `"image_url": "javascript:alert(1)", "title"`, "image_url"},
		{`"title"`, `"id": "other", "title"`, "id"},
		{`}]}`, `}]`, "body"},
	} {
		_, err := sale.ParseDefinition("winter", []byte(strings.Replace(document, c.old, c.replacement, 1)))
		var invalid *sale.FieldError
		require.ErrorAs(t, err, &invalid, c.replacement)
		require.Equal(t, c.field, invalid.Field)
	}
}

func TestWindowIncludesItsStartAndNotItsEnd(t *testing.T) {
	d, err := sale.ParseDefinition("winter", []byte(document))
	require.NoError(t, err)
	spec := sale.Spec{Definition: d}
	require.Equal(t, sale.StateUpcoming, spec.Phase(d.StartsAt.Add(-1)))
	require.Equal(t, sale.StateOpen, spec.Phase(d.StartsAt))
	require.Equal(t, sale.StateOpen, spec.Phase(d.EndsAt.Add(-1)))
	require.Equal(t, sale.StateEnded, spec.Phase(d.EndsAt))
}

func TestCouponCodes(t *testing.T) {
	seen := map[string]bool{}
	for range 2000 {
		code := sale.NewCouponCode()
		require.Regexp(t, `^[G-Z][0-9A-HJKMNP-TV-Z]{15}$`, code)
		require.Equal(t, code, sale.NormalizeCouponCode(code))
		require.False(t, seen[code])
		seen[code] = true
		_, err := strconv.ParseFloat(code, 64)
		require.Error(t, err)
	}
	for _, typed := range []string{
		" go-il 1–ab\n", "ＧＯ－ＩＬ\u3000１ａｂ", "G0ー111ーAB", "\u200bG01\u00ad11AB\ufeff", "\u202aG0111AB\u202c", "G0111\u00a0AB",
		"`G0111AB`", "**G0111AB**", "_G0111AB_", "“G0111AB”.", "优惠码：【G0111AB】。", "🎉 G0111AB\ufe0f", "𝐆𝟎𝟏𝟏𝟏𝐀𝐁",
	} {
		require.Equal(t, "G0111AB", sale.NormalizeCouponCode(typed), typed)
	}
}

func TestOrderIDsHaveOneSpelling(t *testing.T) {
	for _, text := range []string{"", "0", "007", "+7", "-7", "7 ", "1e3", "9223372036854775808"} {
		_, ok := sale.ParseOrderID(text)
		require.False(t, ok, text)
	}
	id, ok := sale.ParseOrderID("9223372036854775807")
	require.True(t, ok)
	encoded, err := json.Marshal(id)
	require.NoError(t, err)
	require.JSONEq(t, `"9223372036854775807"`, string(encoded))
}

func parseWith(old, replacement string) (sale.Definition, error) {
	return sale.ParseDefinition("winter", []byte(strings.Replace(document, old, replacement, 1)))
}

func TestSpellingsThatLeaveNoDoubtAreRead(t *testing.T) {
	want, err := parseWith("", "")
	require.NoError(t, err)
	for old, spellings := range map[string][]string{
		`T10:00:00+08:00`: {` 10:00:00+08:00`, `T10:00:00+0800`, ` 10:00:00.000 +0800`, ` 10:00:00+08`, `T10:00+08:00`, ` 02:00:00 UTC`, `t02:00:00z`, `T10:00:00\u002B08:00`},
		`"stock": 5`:      {`"stock": 5.0`, `"stock": 0.5e1`, `"stock": 5, "stock": 5`},
		`"price": 0`:      {`"price": 0.00`},
		`{`:               {"\ufeff{", `{"warnings": [{"code": "already_over"}], `},
	} {
		for _, spelling := range spellings {
			got, err := parseWith(old, spelling)
			require.NoError(t, err, spelling)
			require.Equal(t, want, got, spelling)
		}
	}
}

func TestParseDefinitionSaysHowToMend(t *testing.T) {
	for _, c := range []struct{ old, replacement, message string }{
		{`"price": 0`, `"price": 499.00`, "money is in minor units, with no decimal mark, so write 499.00 CNY as 49900"},
		{`"price": 0`, `"price": "19.9"`, "write 19.9 CNY as 1990"},
		{`"price": 0`, `"price": "19,90"`, "money is in minor units"},
		{`"value": 1000`, `"value": 10.0`, "coupon.value: must be a whole number: money is in minor units"},
		{`"stock": 5`, `"stock": "5"`, "with no quotes"},
		{`"stock": 5`, `"stock": 1e99999`, "must be a whole number"},
		{`"stock": 5`, `"stock": 5, "stock": 50`, "items[0].stock: is given twice"},
		{`"title"`, `"titel"`, "titel: is not a known field; did you mean title?"},
		{`"ends_at"`, `"endsAt"`, "did you mean ends_at?"},
		{`"stock": 5`, "\"stock\":\u00a05", "not JSON: invalid character U+00A0 (a no-break space)"},
		{`"title"`, `“title”`, "line 1: not JSON: invalid character U+201C '“'"},
	} {
		_, err := parseWith(c.old, c.replacement)
		require.ErrorContains(t, err, c.message)
	}
}

func TestAnItemsIDMayHoldAPointButNotFirst(t *testing.T) {
	for id, valid := range map[string]bool{"TEA200.1": true, "a.": true, ".a": false, "..": false, "a/b": false, strings.Repeat("a.", 33): false} {
		require.Equal(t, valid, sale.CheckItemID("id", id) == nil, id)
	}
	require.Error(t, sale.CheckID("id", "a.b"))
}

func TestOnlyReadOnlyFieldsThatAskForSomethingAreWarnedOf(t *testing.T) {
	running := &sale.Spec{Definition: sale.Definition{Header: sale.Header{EndsAt: time.Now().Add(time.Hour)}}}
	ended := &sale.Spec{Controls: sale.Controls{EndedAt: new(time.Now())}}
	for _, sent := range []string{`{"ended_at": "2027-01-01T00:00:00Z"}`, `{"state": "ended"}`} {
		require.Len(t, sale.IgnoredFields([]byte(sent), running), 1, sent)
		require.Empty(t, sale.IgnoredFields([]byte(sent), ended), sent)
	}
	require.Empty(t, sale.IgnoredFields([]byte(`{"state": "upcoming", "revision": 3}`), running))

	paused := *running
	paused.Controls = sale.Controls{Paused: true, PausedItems: []string{"a"}}
	for _, sent := range []string{`{"paused": true}`, `{"state": "paused"}`, `{"items": [{"id": "a", "paused": true}]}`} {
		for _, current := range []*sale.Spec{running, nil} {
			warnings := sale.IgnoredFields([]byte(sent), current)
			require.Len(t, warnings, 1, sent)
			require.Contains(t, warnings[0].Detail, "enabled")
		}
		require.Empty(t, sale.IgnoredFields([]byte(sent), &paused), sent)
	}
	require.Len(t, sale.IgnoredFields([]byte(`{"paused": false}`), &paused), 1)
	require.Empty(t, sale.IgnoredFields([]byte(`{"state": "paused", "enabled": false}`), nil))
}
