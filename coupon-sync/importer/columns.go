package importer

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"flashsale/internal/core/sale"
)

// The columns that other code refers to.
const (
	activityID = "activity_id"
	itemID     = "item_id"
	currency   = "currency"
	timezone   = "timezone"
	price      = "price"
	stock      = "stock"
)

// kind groups the columns from which a table's way of writing values is learnt.
type kind uint8

const (
	textKind kind = iota
	countKind
	moneyKind
	timeKind
)

// columnSpec is what a column is, apart from how it is read.
type columnSpec struct {
	name string
	// alias is the field's name in JSON, if a heading may also have that. A row
	// is an item, so a bare description or image is the item's.
	alias string
	// field is the path under which sale reports the value as invalid, if that is not name.
	field    string
	kind     kind
	required bool
	// needs is a column without whose value this one cannot be judged.
	needs string
	// lenient is for every column added after the first release, as shops' sheets may
	// have their own by that name. If a cell cannot be read, or the heading only
	// resembles the name, the column is ignored with a warning.
	lenient bool
}

// column fills one field of a T. An empty cell gives the field's default, as
// leaving the field out of a PUT does.
type column[T any] struct {
	columnSpec
	set func(*T, value) error
}

var defaultHeader, defaultItem = sale.DefaultHeader(), sale.DefaultItem()

var activityColumns = append([]column[sale.Header]{
	{columnSpec{name: "activity_title", field: "title", required: true},
		func(h *sale.Header, v value) error { return v.label(&h.Title) }},
	{columnSpec{name: "activity_description", field: "description"},
		func(h *sale.Header, v value) error { return v.label(&h.Description) }},
	{columnSpec{name: "activity_image_url", field: "image_url"},
		func(h *sale.Header, v value) error { return v.label(&h.ImageURL) }},
	{columnSpec{name: timezone, lenient: true},
		func(_ *sale.Header, v value) error { return v.checkZone() }},
	{columnSpec{name: "starts_at", kind: timeKind, required: true},
		func(h *sale.Header, v value) error { return v.start(&h.StartsAt) }},
	{columnSpec{name: "ends_at", kind: timeKind, required: true},
		func(h *sale.Header, v value) error { return v.end(&h.EndsAt) }},
	{columnSpec{name: "visible_from", kind: timeKind},
		func(h *sale.Header, v value) error { return v.optionalTime(&h.VisibleFrom, v.start) }},
	{columnSpec{name: currency, required: true}, setCurrency},
	{columnSpec{name: "pay_within_seconds", kind: countKind},
		func(h *sale.Header, v value) error {
			return v.count(&h.PayWithinSeconds, defaultHeader.PayWithinSeconds)
		}},
	{columnSpec{name: "grace_seconds", kind: countKind},
		func(h *sale.Header, v value) error { return v.count(&h.GraceSeconds, 0) }},
	{columnSpec{name: "limit_scope"},
		func(h *sale.Header, v value) error { return keyword(v, &h.LimitScope, defaultHeader.LimitScope) }},
	{columnSpec{name: "challenge"},
		func(h *sale.Header, v value) error { return keyword(v, &h.Challenge, defaultHeader.Challenge) }},
	{columnSpec{name: "activity_enabled", field: "enabled", lenient: true},
		func(h *sale.Header, v value) error { return v.enabled(&h.Enabled) }},
}, activityRuleColumns...)

var itemColumns = slices.Concat(itemRuleColumns, []column[sale.Item]{
	{columnSpec{name: "item_title", field: "title"}, setItemTitle},
	{columnSpec{name: "item_description", alias: "description", field: "description"},
		func(i *sale.Item, v value) error { return v.label(&i.Description) }},
	{columnSpec{name: "item_image_url", alias: "image_url", field: "image_url"},
		func(i *sale.Item, v value) error { return v.label(&i.ImageURL) }},
	{columnSpec{name: price, kind: moneyKind, required: true},
		func(i *sale.Item, v value) error { return v.amount(&i.Price) }},
	{columnSpec{name: stock, kind: countKind}, setStock},
	{columnSpec{name: "max_quantity", kind: countKind},
		func(i *sale.Item, v value) error { return v.count(&i.MaxQuantity, defaultItem.MaxQuantity) }},
	{columnSpec{name: "overbook", kind: countKind, needs: price},
		func(i *sale.Item, v value) error { return v.count(&i.Overbook, 0) }},
	{columnSpec{name: "item_enabled", alias: "enabled", field: "enabled", lenient: true},
		func(i *sale.Item, v value) error { return v.enabled(&i.Enabled) }},
}, couponColumns)

func setCurrency(header *sale.Header, v value) error {
	code, err := v.cell.Code()
	header.Currency = strings.ToUpper(code)
	return err
}

func setItemTitle(item *sale.Item, v value) error {
	err := v.label(&item.Title)
	if v.itemName().name == sku {
		item.Title = cmp.Or(item.Title, item.SKU)
	}
	item.Title = cmp.Or(item.Title, item.ID)
	return err
}

var errUnitsToAdd = errors.New("looks like units to add, but stock is the total; write the new total")

func setStock(item *sale.Item, v value) error {
	switch {
	case v.empty() && item.Pool != "":
		item.Stock = sale.NoOwnStock
		return nil
	case v.empty() && !v.value(pool).empty():
		return errors.New("may be empty only in a pool, and a new pool needs a column " + poolStock)
	case v.empty():
		return errEmpty
	case v.cell.Merged && item.Pool != "":
		return errors.New("is merged with the cell above; the stock that items share goes in the column " + poolStock)
	case v.cell.Merged:
		return errors.New("is merged with the cell above, but every item has a stock of its own")
	case strings.HasPrefix(strings.TrimPrefix(v.cell.Text, "'"), "+"):
		return errUnitsToAdd
	default:
		return v.count((*int64)(&item.Stock), 0)
	}
}
