package sale

import (
	"slices"
	"time"
)

// CouponStatus says whether a coupon can be spent.
type CouponStatus string

// The coupon statuses.
const (
	CouponActive   CouponStatus = "active"
	CouponRedeemed CouponStatus = "redeemed"
	CouponExpired  CouponStatus = "expired"
	CouponVoid     CouponStatus = "void"
)

// OrderCoupon is a coupon as its order lists it.
type OrderCoupon struct {
	Code      string       `json:"code"`
	Status    CouponStatus `json:"status"`
	ExpiresAt *time.Time   `json:"expires_at"`
	// Redemption is zero unless the coupon is spent.
	Redemption Redemption `json:"redemption,omitzero"`
}

// Redemption is the spending of a coupon.
type Redemption struct {
	// Reference is the shop's own order.
	Reference  *string    `json:"reference"`
	RedeemedAt *time.Time `json:"redeemed_at"`
	OrderTotal *int64     `json:"order_total"`
	Discount   *int64     `json:"discount"`
}

// Coupon is a coupon as a checkout sees it.
type Coupon struct {
	Code       string  `json:"code"`
	OrderID    OrderID `json:"order_id"`
	ActivityID string  `json:"activity_id"`
	ItemID     string  `json:"item_id"`
	ShopperID  string  `json:"shopper_id"`
	// Number is the coupon's place among its order's, from 0.
	Number       int          `json:"-"`
	Kind         CouponKind   `json:"kind"`
	Value        int64        `json:"value"`
	Percent      int64        `json:"percent"`
	MaxValue     int64        `json:"max_value"`
	FreeShipping bool         `json:"free_shipping"`
	MinSpend     int64        `json:"min_spend"`
	Currency     string       `json:"currency"`
	ExpiresAt    *time.Time   `json:"expires_at"`
	Status       CouponStatus `json:"status"`
	Rehearsal    bool         `json:"rehearsal,omitempty"`
	Redemption
}

// Coupon describes one of the order's coupons.
func (o *Order) Coupon(number int) Coupon {
	c, t := o.Coupons[number], o.CouponTerms
	return Coupon{
		Code: c.Code, OrderID: o.ID, ActivityID: o.ActivityID, ItemID: o.ItemID, ShopperID: o.ShopperID, Number: number,
		Kind: t.Kind(), Value: t.Value, Percent: t.Percent, MaxValue: t.MaxValue, FreeShipping: t.FreeShipping, MinSpend: t.MinSpend,
		Currency: o.Currency, ExpiresAt: c.ExpiresAt, Status: c.Status, Rehearsal: o.Rehearsal, Redemption: c.Redemption,
	}
}

// CouponNumber returns the place of a code among the order's coupons, or -1.
func (o *Order) CouponNumber(code string) int {
	return slices.IndexFunc(o.Coupons, func(c OrderCoupon) bool { return c.Code == code })
}

// SetCouponTerms makes the order one that was won on those terms, and has no
// coupon yet. They are nil if it will get none.
func (o *Order) SetCouponTerms(terms *CouponTerms) {
	o.CouponTerms, o.Coupons, o.CouponCode = terms, []OrderCoupon{}, nil
	if terms != nil {
		o.CouponValue, o.CouponExpiresAt = &terms.Value, terms.ExpiresAt
	}
}

// AddCoupons gives a confirmed order its codes. JudgeCoupons must follow.
func (o *Order) AddCoupons(codes ...string) {
	for _, code := range codes {
		o.Coupons = append(o.Coupons, OrderCoupon{Code: code})
	}
}

// JudgeCoupons works out each coupon's expiry and status, and the order's fields
// that sum them up. Copies of the order keep their coupons as they were.
func (o *Order) JudgeCoupons(now time.Time) {
	if len(o.Coupons) == 0 {
		return
	}
	o.Coupons, o.RedeemedAt = slices.Clone(o.Coupons), nil
	for n := range o.Coupons {
		c := &o.Coupons[n]
		spent := c.Redemption.RedeemedAt
		expiresAt, voided := o.afterChanges(spent)
		c.ExpiresAt = expiresAt
		switch {
		case spent != nil:
			c.Status = CouponRedeemed
		case voided || o.Status != StatusConfirmed:
			c.Status = CouponVoid
		case c.ExpiresAt != nil && !now.Before(*c.ExpiresAt):
			c.Status = CouponExpired
		default:
			c.Status = CouponActive
		}
		if spent != nil && (o.RedeemedAt == nil || spent.Before(*o.RedeemedAt)) {
			o.RedeemedAt = spent
		}
	}
	o.CouponCode, o.CouponExpiresAt = new(o.Coupons[0].Code), o.Coupons[0].ExpiresAt
}

// SetRedemption spends one of the order's coupons, or with a zero redemption releases it.
func (o *Order) SetRedemption(number int, redemption Redemption, now time.Time) {
	o.Coupons = slices.Clone(o.Coupons)
	o.Coupons[number].Redemption = redemption
	o.JudgeCoupons(now)
}

// rewindCoupons makes the coupons as they were issued. An order that has ended
// is rebuilt so only from version 1 of the schema, where it has one coupon.
func (o *Order) rewindCoupons() {
	issued := o.Coupons
	o.SetCouponTerms(o.CouponTerms)
	o.CouponChanges = nil
	if o.ConfirmedAt == nil || len(issued) == 0 {
		return
	}
	for _, c := range issued {
		o.Coupons = append(o.Coupons, OrderCoupon{Code: c.Code, Redemption: Redemption{RedeemedAt: o.RedeemedAt}})
	}
	o.JudgeCoupons(*o.ConfirmedAt)
}
