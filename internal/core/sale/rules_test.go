package sale_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
)

const ruledDocument = `{"title": "Concert", "starts_at": "2027-01-10T10:00:00Z", "ends_at": "2027-01-11T10:00:00Z", "currency": "CNY",
	"pools": [{"id": "hall", "stock": 1000}], "max_per_shopper": 4,
	"early_access": {"starts_at": "2027-01-10T09:30:00Z", "audience": {"claim": "tier", "any_of": ["gold"]}},
	"items": [{"id": "adult", "pool": "hall", "price": 6000, "sku": "HALL/A.1"},
		{"id": "student", "pool": "hall", "stock": 300, "price": 3000, "audience": {"claim": "student", "any_of": [true, 1]}},
		{"id": "poster", "stock": 900, "price": 0,
			"releases": [{"at": "2027-01-10T20:00:00Z", "units": 300}, {"at": "2027-01-10T22:00:00+08:00", "units": 200}]}]}`

func ruled(t *testing.T) sale.Definition {
	d, err := sale.ParseDefinition("concert", []byte(ruledDocument))
	require.NoError(t, err)
	return d
}

func onTheDay(hour, minute int) time.Time {
	return time.Date(2027, 1, 10, hour, minute, 0, 0, time.UTC)
}

func TestEveryRuleCanBeReadAndSentBack(t *testing.T) {
	spec := sale.Spec{Definition: ruled(t)}
	assert.Equal(t, []string{"true", "1"}, spec.Items[1].Audience.AnyOf)
	view := sale.AdminActivity{ID: spec.ID, Header: spec.Header}
	view.Items, view.Pools = spec.AdminStock(nil, onTheDay(11, 0))
	read, err := json.Marshal(view)
	require.NoError(t, err)
	again, err := sale.ParseDefinition("concert", read)
	require.NoError(t, err)
	assert.Equal(t, spec.Definition, again)
}

func TestABadRuleNamesItsField(t *testing.T) {
	for _, c := range []struct{ old, replacement, field string }{
		{`"pool": "hall"`, `"pool": "hal"`, "items[0].pool"},
		{`"price": 6000`, `"price": 6000, "overbook": 1`, "items[0].overbook"},
		{`"max_per_shopper": 4`, `"max_per_shopper": 0`, "max_per_shopper"},
		{`"max_per_shopper": 4`, `"max_per_shopper": 101`, "max_per_shopper"},
		{`"max_per_shopper": 4`, `"max_per_shopper": 4, "limit_scope": "activity"`, "max_per_shopper"},
		{`HALL/A.1`, strings.Repeat("票", 43), "items[0].sku"},
		{`T09:30`, `T10:00`, "early_access.starts_at"},
		{`, "audience": {"claim": "tier", "any_of": ["gold"]}`, ``, "early_access.audience"},
		{`["gold"]`, `[]`, "early_access.audience.any_of"},
		{`["gold"]`, `"gold"`, "early_access.audience.any_of"},
		{`[true, 1]`, `[true, null]`, "items[1].audience.any_of[1]"},
		{`[true, 1]`, `[""]`, "items[1].audience.any_of[0]"},
		{`"claim": "student"`, `"claim": "/a~b"`, "items[1].audience.claim"},
		{`"stock": 900`, `"stock": 499`, "items[2].releases"},
		{`"stock": 900`, `"pool": "hall"`, "items[2].releases"},
		{`"units": 300`, `"units": 0`, "items[2].releases[0].units"},
		{`"units": 300`, `"unit": 300`, "items[2].releases[0].unit"},
		{`T20:00`, `T09:00`, "items[2].releases[0].at"},
		{`10T20:00`, `11T10:00`, "items[2].releases[0].at"},
		{`T20:00`, `T14:00`, "items[2].releases[1].at"},
	} {
		_, err := sale.ParseDefinition("concert", []byte(strings.Replace(ruledDocument, c.old, c.replacement, 1)))
		var invalid *sale.FieldError
		require.ErrorAs(t, err, &invalid, c.replacement)
		assert.Equal(t, c.field, invalid.Field)
	}
}

func TestUnitsComeOnSaleAtTheirTimeAndRollOver(t *testing.T) {
	spec := sale.Spec{Definition: ruled(t)}
	for _, c := range []struct {
		now             time.Time
		sold, available int64
		state           sale.State
		next            *time.Time
	}{
		{onTheDay(9, 29), 0, 400, sale.StateUpcoming, new(onTheDay(14, 0))},
		{onTheDay(9, 30), 1, 399, sale.StateEarlyAccess, new(onTheDay(14, 0))},
		{onTheDay(9, 31), 400, 0, sale.StateBetweenReleases, new(onTheDay(14, 0))},
		{onTheDay(14, 0).Add(-1), 400, 0, sale.StateBetweenReleases, new(onTheDay(14, 0))},
		{onTheDay(14, 0), 350, 250, sale.StateOpen, new(onTheDay(20, 0))},
		{onTheDay(15, 0), 700, 0, sale.StateBetweenReleases, new(onTheDay(20, 0))}, // A release was put off.
		{onTheDay(20, 0), 700, 200, sale.StateOpen, nil},
		{onTheDay(20, 0), 900, 0, sale.StateSoldOut, nil},
	} {
		items, _ := spec.AdminStock(map[string]sale.Tally{"poster": {Sold: c.sold}}, c.now)
		assert.Equal(t, []any{c.available, c.state, c.next}, []any{items[2].Available, items[2].State, items[2].NextReleaseAt}, c.now)
	}
}

func TestACopyMovesEarlyAccessAndReleases(t *testing.T) {
	d := ruled(t)
	twin, err := d.Copy("again", onTheDay(11, 0))
	require.NoError(t, err)
	assert.Equal(t, onTheDay(10, 30), twin.EarlyAccess.StartsAt)
	assert.Equal(t, []sale.Release{{At: onTheDay(15, 0), Units: 200}, {At: onTheDay(21, 0), Units: 300}}, twin.Items[2].Releases)
	assert.Equal(t, ruled(t), d)
}
