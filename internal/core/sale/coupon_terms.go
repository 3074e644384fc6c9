package sale

import (
	"cmp"
	"errors"
	"time"
)

// MaxCouponsPerOrder keeps an order, and so its events, small.
const MaxCouponsPerOrder = 100

// CouponKind says how a coupon's discount is worked out.
type CouponKind string

// The kinds.
const (
	KindAmount       CouponKind = "amount"
	KindPercent      CouponKind = "percent"
	KindFreeShipping CouponKind = "free_shipping"
)

// CouponsPer says what gets a code.
type CouponsPer string

// A normalized definition leaves PerOrder out.
const (
	PerOrder CouponsPer = "order"
	PerUnit  CouponsPer = "unit"
)

// CouponTerms are what the coupons of a confirmed order are worth, and when they
// can be spent. Exactly one of Value, Percent and FreeShipping is set.
type CouponTerms struct {
	Value        int64 `json:"value,omitempty"`
	Percent      int64 `json:"percent,omitempty"`
	MaxValue     int64 `json:"max_value,omitempty"`
	FreeShipping bool  `json:"free_shipping,omitempty"`
	MinSpend     int64 `json:"min_spend,omitempty"`
	// ValidForSeconds count from the order's confirmation.
	ValidForSeconds int64      `json:"valid_for_seconds,omitempty"`
	ExpiresAt       *time.Time `json:"expires_at,omitempty"`
	Per             CouponsPer `json:"per,omitempty"`
	Codes           CodeSource `json:"codes,omitempty"`
}

// Kind names the one of the three that is set.
func (t *CouponTerms) Kind() CouponKind {
	switch {
	case t.Percent > 0:
		return KindPercent
	case t.FreeShipping:
		return KindFreeShipping
	default:
		return KindAmount
	}
}

// Plain reports whether a value and an expiry say it all, as they do in version 1 of the stored formats.
func (t *CouponTerms) Plain() bool { return *t == CouponTerms{Value: t.Value, ExpiresAt: t.ExpiresAt} }

// Count returns how many coupons an order of that many units gets. The terms may be nil.
func (t *CouponTerms) Count(quantity int64) int64 {
	switch {
	case t == nil:
		return 0
	case t.Per == PerUnit:
		return quantity
	default:
		return 1
	}
}

// expiry is that of a coupon as it is issued, or nil for never.
func (t *CouponTerms) expiry(confirmedAt time.Time) *time.Time {
	end := confirmedAt.Add(time.Duration(t.ValidForSeconds) * time.Second)
	if t.ValidForSeconds == 0 || t.ExpiresAt != nil && t.ExpiresAt.Before(end) {
		return t.ExpiresAt
	}
	return &end
}

// Discount is what a coupon takes off a checkout's total, which only a plain value
// can do without. Free shipping takes nothing off: the checkout waives its charge.
func (t *CouponTerms) Discount(total *int64) (int64, error) {
	switch {
	case total == nil && (t.Kind() != KindAmount || t.MinSpend > 0):
		return 0, Invalid("order_total", "is required, as this coupon is not a plain value")
	case total == nil:
		return t.Value, nil
	case *total < t.MinSpend:
		return 0, Errorf(CodeBelowMinSpend, "the coupon needs an order_total of at least %d, and this is %d", t.MinSpend, *total)
	case t.Percent > 0:
		return min(*total*t.Percent/100, cmp.Or(t.MaxValue, MaxMoney)), nil // MaxMoney leaves room for the product.
	default:
		return min(t.Value, *total), nil
	}
}

// CheckOrderTotal refuses what cannot be a checkout's total. It may be nil.
func CheckOrderTotal(total *int64) error {
	if total == nil {
		return nil
	}
	return checkRange("order_total", *total, 0, MaxMoney)
}

func parseCoupon(path string, document []byte, currency string) (*CouponTerms, error) {
	t, o := &CouponTerms{}, openObject(path, document)
	optional(o, "value", &amount{&t.Value, currency})
	optional(o, "free_shipping", &t.FreeShipping)
	optional(o, "min_spend", &amount{&t.MinSpend, currency})
	optional(o, "expires_at", &t.ExpiresAt)
	optional(o, "per", &t.Per)
	optional(o, "codes", &t.Codes)
	// A 0 would read as left out, which is the opposite of what it says.
	refuseZero := func(name string, given bool, value int64) {
		if given && value == 0 {
			o.fail(name, "must not be 0; leave it out")
		}
	}
	hasPercent := optional(o, "percent", &t.Percent)
	hasMaximum := optional(o, "max_value", &amount{&t.MaxValue, currency})
	hasValidity := optional(o, "valid_for_seconds", &t.ValidForSeconds)
	refuseZero("percent", hasPercent, t.Percent)
	refuseZero("max_value", hasMaximum, t.MaxValue)
	refuseZero("valid_for_seconds", hasValidity, t.ValidForSeconds)
	return t, o.close(nil)
}

// normalizeCoupon gives the item terms of its own.
func (i *Item) normalizeCoupon(path string) error {
	if i.Coupon == nil {
		return nil
	}
	t := new(*i.Coupon)
	i.Coupon, t.ExpiresAt = t, inUTC(t.ExpiresAt)
	if t.Per == PerOrder {
		t.Per = ""
	}
	if t.Codes == CodesMinted {
		t.Codes = ""
	}
	return errors.Join(t.Check(path+"coupon."),
		require(path+"overbook", i.Overbook == 0 || t.Codes != CodesOwn, "must be 0 for a coupon with the shop's own codes"),
		require(path+"max_quantity", t.Count(i.MaxQuantity) <= MaxCouponsPerOrder, "must be at most 100 where each unit gets a coupon"))
}

// Check refuses terms that are not valid and normalized.
func (t *CouponTerms) Check(path string) error {
	const maxValidity = 10 * maxSeconds
	return errors.Join(
		t.checkKind(path),
		require(path+"max_value", t.MaxValue == 0 || t.Percent != 0, "is only for a coupon with a percent"),
		checkRange(path+"max_value", t.MaxValue, 0, MaxMoney),
		checkRange(path+"min_spend", t.MinSpend, 0, MaxMoney),
		checkRange(path+"valid_for_seconds", cmp.Or(t.ValidForSeconds, 1), 1, maxValidity),
		checkTime(path+"expires_at", t.ExpiresAt),
		require(path+"per", t.Per == "" || t.Per == PerUnit, `must be "order" or "unit"`),
		require(path+"codes", t.Codes == "" || t.Codes == CodesOwn, `must be "minted" or "own"`),
	)
}

func (t *CouponTerms) checkKind(path string) error {
	switch {
	case t.FreeShipping:
		return require(path+"free_shipping", t.Value == 0 && t.Percent == 0, "cannot go with a value or a percent: a coupon is of one kind")
	case t.Percent != 0 && t.Value != 0:
		return Invalid(path+"percent", "cannot go with a value: a coupon is of one kind; max_value limits the discount")
	case t.Percent != 0:
		return checkRange(path+"percent", t.Percent, 1, 100)
	case t.Value == 0:
		return Invalid(path+"value", "must be at least 1, unless the coupon has a percent or free_shipping")
	default:
		return checkRange(path+"value", t.Value, 1, MaxMoney)
	}
}
