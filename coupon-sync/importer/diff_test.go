package importer_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
)

func TestDiff(t *testing.T) {
	current, next := winterDrop(t), winterDrop(t)
	assert.Equal(t, sale.ActionCreate, sale.Diff(nil, next).Action)
	assert.Equal(t, sale.Change{ID: "winter-drop", Action: sale.ActionUnchanged, Fields: []sale.FieldChange{}}, sale.Diff(&current, next))

	next.Description, next.EndsAt = "Warm", next.EndsAt.Add(time.Hour)
	coupon, shoe := next.Items[0], next.Items[1]
	coupon.Coupon, shoe.Stock = nil, 90
	next.Items = []sale.Item{shoe, coupon, {ID: "hat", Title: "Hat", MaxQuantity: 1}}
	got, err := json.Marshal(sale.Diff(&current, next))
	require.NoError(t, err)
	assert.JSONEq(t, `{"id": "winter-drop", "action": "update", "fields": [
		{"field": "description", "from": null, "to": "Warm"},
		{"field": "ends_at", "from": "2027-01-15T03:00:00Z", "to": "2027-01-15T04:00:00Z"},
		{"field": "items[shoe-42].stock", "from": 80, "to": 90},
		{"field": "items[c10].coupon.expires_at", "from": "2027-02-28T15:59:00Z", "to": null},
		{"field": "items[c10].coupon.value", "from": 1000, "to": null},
		{"field": "items[hat]", "from": null, "to": {"id": "hat", "title": "Hat", "price": 0, "stock": 0, "max_quantity": 1, "overbook": 0}},
		{"field": "items[007]", "from": {"id": "007", "title": "羊毛大衣", "price": 129950, "stock": 1200, "max_quantity": 1, "overbook": 0}, "to": null},
		{"field": "items", "from": ["c10", "shoe-42"], "to": ["shoe-42", "c10"]}]}`, string(got))
}
