package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"flashsale/internal/core/sale"
)

const (
	couponValue        = "coupon_value"
	couponPercent      = "coupon_percent"
	couponFreeShipping = "coupon_free_shipping"
	couponMaxValue     = "coupon_max_value"
	couponMinSpend     = "coupon_min_spend"
	couponExpiresAt    = "coupon_expires_at"
)

// kindColumns give an item a coupon. The other couponColumns only add to one.
var kindColumns = []string{couponValue, couponPercent, couponFreeShipping}

var couponColumns = []column[sale.Item]{
	couponColumn(columnSpec{name: couponValue, kind: moneyKind},
		func(t *sale.CouponTerms, v value) error { return v.optionalAmount(&t.Value) }),
	couponColumn(columnSpec{name: couponPercent, kind: countKind, lenient: true},
		func(t *sale.CouponTerms, v value) error { return v.count(&t.Percent, 0) }),
	couponColumn(columnSpec{name: couponFreeShipping, lenient: true},
		func(t *sale.CouponTerms, v value) error { return v.ticked(&t.FreeShipping) }),
	couponColumn(columnSpec{name: couponMaxValue, kind: moneyKind, lenient: true, needs: couponPercent},
		func(t *sale.CouponTerms, v value) error { return v.optionalAmount(&t.MaxValue) }),
	couponColumn(columnSpec{name: couponMinSpend, kind: moneyKind, lenient: true},
		func(t *sale.CouponTerms, v value) error { return v.optionalAmount(&t.MinSpend) }),
	couponColumn(columnSpec{name: "coupon_valid_for_seconds", kind: countKind, lenient: true},
		func(t *sale.CouponTerms, v value) error { return v.count(&t.ValidForSeconds, 0) }),
	couponColumn(columnSpec{name: couponExpiresAt, alias: "expires_at", kind: timeKind, needs: couponValue},
		func(t *sale.CouponTerms, v value) error { return v.optionalTime(&t.ExpiresAt, v.end) }),
	couponColumn(columnSpec{name: "coupon_per", lenient: true},
		func(t *sale.CouponTerms, v value) error { return either(v, &t.Per, sale.PerOrder, sale.PerUnit) }),
	couponColumn(columnSpec{name: "coupon_codes", lenient: true},
		func(t *sale.CouponTerms, v value) error { return either(v, &t.Codes, sale.CodesMinted, sale.CodesOwn) }),
}

// couponColumn fills a copy of the item's terms, which settleCoupon then keeps or drops.
func couponColumn(spec columnSpec, set func(*sale.CouponTerms, value) error) column[sale.Item] {
	spec.field = strings.Replace(spec.name, "_", ".", 1)
	return column[sale.Item]{spec, func(item *sale.Item, v value) error {
		item.Coupon = new(*cmp.Or(item.Coupon, &sale.CouponTerms{}))
		return set(item.Coupon, v)
	}}
}

func (v value) optionalAmount(into *int64) error {
	if *into = 0; v.empty() {
		return nil
	}
	return v.amount(into)
}

// either reads one of two words, and leaves the usual one out.
func either[T ~string](v value, into *T, usual, other T) error {
	if err := keyword(v, into, usual); err != nil {
		return err
	}
	switch *into {
	case usual:
		*into = ""
	case other:
	default:
		return fmt.Errorf("must be %s or %s", usual, other)
	}
	return nil
}

// settleCoupon makes one coupon, or none, of an item's stored terms and its row's cells.
func (m *merger) settleCoupon(item *sale.Item, r row) {
	if item.Coupon == nil {
		return
	}
	t := new(*item.Coupon)
	item.Coupon = t
	dropOtherKinds(t, r)
	exists := t.Value != 0 || t.Percent != 0 || t.FreeShipping
	// A coupon that is lost has a warning of its own.
	m.cleared = slices.DeleteFunc(m.cleared, func(place string) bool {
		return slices.ContainsFunc(couponColumns, func(c column[sale.Item]) bool {
			return (!exists || slices.Contains(kindColumns, c.name)) && r.has(c.name) && place == r.place(c.name)
		})
	})
	if exists {
		return
	}
	item.Coupon = nil
	const cause = "of a coupon, but the item has no " + couponValue + ", " + couponPercent + " or " + couponFreeShipping
	if v := r.value(couponExpiresAt); !v.empty() {
		m.refuse(v, errors.New("is the expiry "+cause))
	} else if *t != (sale.CouponTerms{Per: t.Per}) && !slices.ContainsFunc(m.storedItems(), func(i sale.Item) bool { return i.ID == item.ID && i.Coupon != nil }) {
		m.found.warn(sale.Warnf(sale.WarnIgnoredField, "%s has terms %s", r.placeOfRow(r.Number), cause))
	}
}

func (m *merger) storedItems() []sale.Item { return cmp.Or(m.current, &sale.Definition{}).Items }

// dropOtherKinds lets a row change a coupon's kind without a column for the stored one.
func dropOtherKinds(t *sale.CouponTerms, r row) {
	givesKind := r.has(couponValue) && t.Value != 0 || r.has(couponPercent) && t.Percent != 0 || r.has(couponFreeShipping) && t.FreeShipping
	if !givesKind {
		return
	}
	if !r.has(couponValue) {
		t.Value = 0
	}
	if !r.has(couponPercent) {
		t.Percent = 0
	}
	if !r.has(couponMaxValue) && t.Percent == 0 {
		t.MaxValue = 0
	}
	t.FreeShipping = t.FreeShipping && r.has(couponFreeShipping)
}

// keepsCouponAmount reports whether stored terms have an amount that the file does not give anew.
func keepsCouponAmount(t *sale.CouponTerms, given func(column string) bool) bool {
	return t != nil && (t.Value != 0 && !given(couponValue) || t.MaxValue != 0 && !given(couponMaxValue) || t.MinSpend != 0 && !given(couponMinSpend))
}
