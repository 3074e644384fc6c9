package sale

import (
	"slices"
	"strconv"
	"time"
)

// OrderID is a snowflake id. It exceeds 2^53, so it is a string in JSON and Lua.
type OrderID int64

// ParseOrderID reads an id in the one spelling that String gives it.
func ParseOrderID(text string) (OrderID, bool) {
	n, err := strconv.ParseInt(text, 10, 64)
	return OrderID(n), err == nil && text[0] >= '1' && text[0] <= '9'
}

func (id OrderID) String() string { return strconv.FormatInt(int64(id), 10) }

// MarshalText makes the id a JSON string.
func (id OrderID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (id *OrderID) UnmarshalText(text []byte) error {
	parsed, ok := ParseOrderID(string(text))
	if !ok {
		return Invalid("order_id", "is not an order id")
	}
	*id = parsed
	return nil
}

// Status is where an order stands.
type Status string

// The statuses. A queued order is won but not stored yet.
const (
	StatusQueued    Status = "queued"
	StatusUnpaid    Status = "unpaid"
	StatusConfirmed Status = "confirmed"
	StatusCancelled Status = "cancelled"
	StatusExpired   Status = "expired"
	StatusRefunded  Status = "refunded"
	StatusRejected  Status = "rejected"
)

// ParseStatus reads a status as a shop spells it. It may not be a known one.
func ParseStatus(text string) Status {
	if text == "canceled" {
		return StatusCancelled
	}
	return Status(text)
}

// Live reports whether an order in this status keeps its shopper from claiming again.
func (s Status) Live() bool {
	return s == StatusQueued || s == StatusUnpaid || s == StatusConfirmed
}

// Known reports whether s is one of the statuses.
func (s Status) Known() bool {
	return s.Live() || s == StatusCancelled || s == StatusExpired || s == StatusRefunded || s == StatusRejected
}

// Closer says who or what ended an order.
type Closer string

// The closers.
const (
	ClosedByShopper  Closer = "shopper"
	ClosedByAdmin    Closer = "admin"
	ClosedByExpiry   Closer = "expiry"
	ClosedByOverbook Closer = "overbook"
	ClosedByLedger   Closer = "ledger"
)

// Order is a won claim. Fields that do not apply yet are null in JSON.
type Order struct {
	ID              OrderID      `json:"id"`
	ActivityID      string       `json:"activity_id"`
	ItemID          string       `json:"item_id"`
	SKU             *string      `json:"sku"`
	ShopperID       string       `json:"shopper_id"`
	Quantity        int64        `json:"quantity"`
	Amount          int64        `json:"amount"`
	Currency        string       `json:"currency"`
	Status          Status       `json:"status"`
	Live            bool         `json:"live"`
	ClaimedAt       time.Time    `json:"claimed_at"`
	PayBy           *time.Time   `json:"pay_by"`
	PaymentID       *string      `json:"payment_id"`
	ConfirmedAt     *time.Time   `json:"confirmed_at"`
	ClosedAt        *time.Time   `json:"closed_at"`
	ClosedBy        *Closer      `json:"closed_by"`
	Restocked       bool         `json:"restocked"`
	RefundReason    *string      `json:"refund_reason,omitempty"`
	CouponCode      *string      `json:"coupon_code"`
	CouponValue     *int64       `json:"coupon_value"`
	CouponExpiresAt *time.Time   `json:"coupon_expires_at"`
	RedeemedAt      *time.Time   `json:"redeemed_at"`
	EntryID         *EntryID     `json:"entry_id"`
	CouponTerms     *CouponTerms `json:"coupon_terms"`
	// Coupons is empty until the order is confirmed. CouponCode and CouponExpiresAt are then the first's.
	Coupons []OrderCoupon `json:"coupons"`
	// CouponSeries places the confirmation among the item's changes, and CouponChanges are those since.
	CouponSeries  int64          `json:"-"`
	CouponChanges []CouponChange `json:"-"`
	// RedeemedAtWhenEnded is RedeemedAt at the refund, which a later release leaves as it is.
	RedeemedAtWhenEnded *time.Time `json:"-"`
	Annotations
}

// Annotations are what a reader is told of an order that its own row does not say.
type Annotations struct {
	// The titles are today's, and in an event those of its time.
	ActivityTitle string `json:"activity_title"`
	ItemTitle     string `json:"item_title"`
	Rehearsal     bool   `json:"rehearsal,omitempty"`
	// RefundDue adds up the payments for the order that are yet to be paid back,
	// in the currency of the oldest. Events leave it out.
	RefundDue         int64  `json:"refund_due,omitempty"`
	RefundDueCurrency string `json:"refund_due_currency,omitempty"`
	// ExtraAmount is what its payment had on top, for shipping and tax. Only the staff's list gives it.
	ExtraAmount int64 `json:"extra_amount,omitempty"`
}

// ForShopper returns the order without what staff have noted.
func (o Order) ForShopper() Order {
	o.RefundReason = nil
	return o
}

// WithoutCodes returns the order with all that it says of its coupons but their codes.
func (o Order) WithoutCodes() Order {
	o.CouponCode, o.Coupons = nil, slices.Clone(o.Coupons)
	for n := range o.Coupons {
		coupon := &o.Coupons[n]
		if o.RefundReason != nil { // It may still quote a code that is too short to be a Quote.
			o.RefundReason = new(ReplaceWord(*o.RefundReason, coupon.Code, HiddenCode))
		}
		if reference := coupon.Redemption.Reference; reference != nil {
			coupon.Redemption.Reference = new(ReplaceWord(*reference, coupon.Code, HiddenCode))
		}
		coupon.Code = ""
	}
	return o
}

// AlreadyDone says who did what is asked for again, so that two people do not both pay a shopper back.
type AlreadyDone struct {
	// By is a name as in the log, or a Closer other than admin.
	By string    `json:"by"`
	At time.Time `json:"at"`
}

// Refund is a request to end a confirmed order.
type Refund struct {
	// Restock puts the units back on sale.
	Restock bool   `json:"restock"`
	Reason  string `json:"reason"`
}

// Check refuses a reason that is too long.
func (r Refund) Check() error { return checkText("reason", r.Reason, maxReasonRunes) }

// AsOf returns the order as it was on entering a status that it has been in.
// Events are rebuilt by it and must never change, so it has to undo every later
// change of a field.
func (o Order) AsOf(status Status) Order {
	o.RedeemedAt = o.RedeemedAtWhenEnded
	if status.Live() {
		o.Status, o.Live, o.RefundReason = status, true, nil
		o.ClosedAt, o.ClosedBy, o.Restocked, o.RedeemedAt, o.RedeemedAtWhenEnded = nil, nil, false, nil, nil
	}
	if status == StatusUnpaid {
		o.PaymentID, o.ConfirmedAt = nil, nil
	}
	o.rewindCoupons()
	return o
}

// LiveClaim is a live order, as the gate knows it.
type LiveClaim struct {
	ShopperID string  `json:"-"`
	ItemID    string  `json:"item_id"`
	OrderID   OrderID `json:"order_id"`
	Quantity  int64   `json:"quantity"`
	// Key is the claim's idempotency key, where an allowance applies.
	Key string `json:"-"`
}

// Return frees the holder of an ended order and puts Units back on sale.
type Return struct {
	OrderID   OrderID `json:"order_id"`
	ItemID    string  `json:"item_id"`
	ShopperID string  `json:"shopper_id"`
	Units     int64   `json:"units"`
}
