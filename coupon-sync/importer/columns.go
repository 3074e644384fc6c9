package importer

import (
	"cmp"
	"strings"
	"time"

	"flashsale/internal/core/sale"
)

// The columns that other code refers to.
const (
	activityID      = "activity_id"
	itemID          = "item_id"
	currency        = "currency"
	price           = "price"
	stock           = "stock"
	couponValue     = "coupon_value"
	couponExpiresAt = "coupon_expires_at"
)

// column fills one field of a T. An empty cell gives the field's default, as
// leaving the field out of a PUT does.
type column[T any] struct {
	name string
	// field is the path under which sale reports the value as invalid.
	field    string
	required bool
	set      func(*T, value) error
}

var (
	defaultHeader, defaultItem = sale.DefaultHeader(), sale.DefaultItem()

	timeColumns   = []string{"starts_at", "ends_at", "visible_from", couponExpiresAt}
	numberColumns = []string{price, stock, couponValue, "max_quantity", "overbook", "pay_within_seconds", "grace_seconds"}

	// aliases are the names of fields in JSON whose columns are called otherwise.
	// A row is an item, so a bare description or image is the item's.
	aliases = map[string]string{
		"description": "item_description", "image_url": "item_image_url", "expires_at": couponExpiresAt,
	}
)

var activityColumns = []column[sale.Header]{
	{"activity_title", "title", true, func(h *sale.Header, v value) error { return v.label(&h.Title) }},
	{"activity_description", "description", false, func(h *sale.Header, v value) error { return v.label(&h.Description) }},
	{"activity_image_url", "image_url", false, func(h *sale.Header, v value) error { return v.label(&h.ImageURL) }},
	{"starts_at", "starts_at", true, func(h *sale.Header, v value) (err error) {
		h.StartsAt, err = v.times.Start(v.cell)
		return err
	}},
	{"ends_at", "ends_at", true, func(h *sale.Header, v value) (err error) {
		h.EndsAt, err = v.times.End(v.cell)
		return err
	}},
	{"visible_from", "visible_from", false, func(h *sale.Header, v value) error { return v.optionalTime(&h.VisibleFrom, v.times.Start) }},
	{currency, "currency", true, func(h *sale.Header, v value) error {
		code, err := v.cell.Code()
		h.Currency = strings.ToUpper(code)
		return err
	}},
	{"pay_within_seconds", "pay_within_seconds", false, func(h *sale.Header, v value) error {
		return v.count(&h.PayWithinSeconds, defaultHeader.PayWithinSeconds)
	}},
	{"grace_seconds", "grace_seconds", false, func(h *sale.Header, v value) error { return v.count(&h.GraceSeconds, 0) }},
	{"limit_scope", "limit_scope", false, func(h *sale.Header, v value) error { return keyword(v, &h.LimitScope, defaultHeader.LimitScope) }},
	{"challenge", "challenge", false, func(h *sale.Header, v value) error { return keyword(v, &h.Challenge, defaultHeader.Challenge) }},
}

var itemColumns = []column[sale.Item]{
	{"item_title", "title", false, func(i *sale.Item, v value) error { return v.label(&i.Title) }},
	{"item_description", "description", false, func(i *sale.Item, v value) error { return v.label(&i.Description) }},
	{"item_image_url", "image_url", false, func(i *sale.Item, v value) error { return v.label(&i.ImageURL) }},
	{price, "price", true, func(i *sale.Item, v value) error { return v.amount(&i.Price) }},
	{stock, "stock", true, func(i *sale.Item, v value) error {
		if v.cell.Merged {
			return errMergedStock
		}
		return v.count(&i.Stock, 0)
	}},
	{"max_quantity", "max_quantity", false, func(i *sale.Item, v value) error { return v.count(&i.MaxQuantity, defaultItem.MaxQuantity) }},
	{"overbook", "overbook", false, func(i *sale.Item, v value) error { return v.count(&i.Overbook, 0) }},
	{couponValue, "coupon.value", false, setCouponValue},
	{couponExpiresAt, "coupon.expires_at", false, setCouponExpiry},
}

// setCouponValue takes an empty cell, or 0, for no coupon.
func setCouponValue(item *sale.Item, v value) error {
	var amount int64
	if !v.empty() {
		if err := v.amount(&amount); err != nil {
			return err
		}
	}
	before := cmp.Or(item.Coupon, &sale.CouponTerms{})
	item.Coupon = nil
	if amount != 0 {
		item.Coupon = &sale.CouponTerms{Value: amount, ExpiresAt: before.ExpiresAt}
	}
	return nil
}

func setCouponExpiry(item *sale.Item, v value) error {
	var expiry *time.Time
	if err := v.optionalTime(&expiry, v.times.End); err != nil {
		return err
	}
	switch {
	case item.Coupon != nil:
		item.Coupon = &sale.CouponTerms{Value: item.Coupon.Value, ExpiresAt: expiry}
	case expiry != nil:
		return errExpiryWithoutCoupon
	}
	return nil
}
