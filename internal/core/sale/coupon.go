package sale

import (
	"crypto/rand"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

const (
	crockford        = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	couponCodeLength = 16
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

// Coupon is a confirmed order's coupon, as a checkout sees it.
type Coupon struct {
	Code       string       `json:"code"`
	OrderID    OrderID      `json:"order_id"`
	ShopperID  string       `json:"shopper_id"`
	Value      int64        `json:"value"`
	Currency   string       `json:"currency"`
	ExpiresAt  *time.Time   `json:"expires_at"`
	Status     CouponStatus `json:"status"`
	Reference  *string      `json:"reference"`
	RedeemedAt *time.Time   `json:"redeemed_at"`
}

// CouponOf describes the coupon of an order that has one.
func CouponOf(order Order, now time.Time) Coupon {
	status := CouponActive
	switch {
	case order.RedeemedAt != nil:
		status = CouponRedeemed
	case order.Status != StatusConfirmed:
		status = CouponVoid
	case order.CouponExpiresAt != nil && !now.Before(*order.CouponExpiresAt):
		status = CouponExpired
	}
	return Coupon{
		Code: *order.CouponCode, OrderID: order.ID, ShopperID: order.ShopperID,
		Value: *order.CouponValue, Currency: order.Currency, ExpiresAt: order.CouponExpiresAt,
		Status: status, Reference: order.CouponReference, RedeemedAt: order.RedeemedAt,
	}
}

// NewCouponCode returns 79 random bits in Crockford base 32. The first symbol is
// from G to Z, so no spreadsheet takes the code for a number.
func NewCouponCode() string {
	var code [couponCodeLength]byte
	_, _ = rand.Read(code[:]) // crypto/rand does not fail.
	code[0] |= 16
	for i, b := range code {
		code[i] = crockford[b%32]
	}
	return string(code[:])
}

// NormalizeCouponCode undoes what typing and pasting do to a code. Case, width and
// look-alike letters do not count, nor does anything but Latin letters and digits:
// spaces, dashes, quotes, a chat's markup or invisible characters.
func NormalizeCouponCode(typed string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == 'O':
			return '0'
		case r == 'I' || r == 'L':
			return '1'
		case 'A' <= r && r <= 'Z' || '0' <= r && r <= '9':
			return r
		default:
			return -1
		}
	}, strings.ToUpper(norm.NFKC.String(typed)))
}
