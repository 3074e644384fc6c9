package sale

import (
	"cmp"
	"slices"
	"time"
)

// CouponChange voids or extends the coupons that an item has issued so far. It is
// one record however many they are, and counts whenever one of them is read.
type CouponChange struct {
	// Series is the one that the change closed: it is for orders confirmed in that or an earlier one.
	Series int64
	At     time.Time
	// ExpiresAt is nil for a change that voids.
	ExpiresAt *time.Time
}

// ChangedCoupons says how many coupons were voided or extended.
type ChangedCoupons struct {
	Changed int64 `json:"changed"`
}

// ParseExtension reads the new expiry of an extension from a JSON value.
func ParseExtension(value []byte, now time.Time) (time.Time, error) {
	if len(value) == 0 {
		return now, Invalid("expires_at", "is required")
	}
	expiry, err := ReadTime(value)
	if err != nil {
		return expiry, Invalid("expires_at", "%v", err)
	}
	expiry = expiry.UTC().Truncate(time.Millisecond)
	return expiry, cmp.Or(checkTime("expires_at", &expiry), require("expires_at", expiry.After(now), "must be in the future"))
}

// afterChanges returns the expiry of a coupon of the order, and whether it was
// voided. One that is spent keeps the expiry that it had then. If it is released,
// the changes catch up with it.
func (o *Order) afterChanges(spent *time.Time) (expiry *time.Time, voided bool) {
	expiry = o.CouponTerms.expiry(*o.ConfirmedAt)
	until := cmp.Or(spent, o.ClosedAt)
	for _, change := range o.CouponChanges {
		switch {
		case until != nil && until.Before(change.At):
		case change.ExpiresAt == nil:
			return expiry, true
		case expiry != nil && expiry.Before(*change.ExpiresAt):
			expiry = change.ExpiresAt
		}
	}
	return expiry, false
}

// CountChanged counts the order's coupons that the change of that series made a difference to.
func (o Order) CountChanged(series int64) (changed int64) {
	at := slices.IndexFunc(o.CouponChanges, func(change CouponChange) bool { return change.Series == series })
	if at < 0 {
		return 0
	}
	before, after := o, o
	before.CouponChanges, after.CouponChanges = o.CouponChanges[:at], o.CouponChanges[:at+1]
	for _, c := range o.Coupons {
		oldExpiry, wasVoid := before.afterChanges(c.Redemption.RedeemedAt)
		newExpiry, isVoid := after.afterChanges(c.Redemption.RedeemedAt)
		if isVoid && !wasVoid && c.Status != CouponRedeemed || oldExpiry != nil && newExpiry.After(*oldExpiry) {
			changed++
		}
	}
	return changed
}
