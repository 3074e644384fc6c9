package sale

import "time"

// EventType names what happened.
type EventType string

// The event types besides those of OrderEvent.
const (
	EventRefundDue       EventType = "payment.refund_due"
	EventCouponRedeemed  EventType = "coupon.redeemed"
	EventCouponReleased  EventType = "coupon.released"
	EventCouponsVoided   EventType = "coupons.voided"
	EventCouponsExtended EventType = "coupons.extended"
	EventDrawCompleted   EventType = "draw.completed"
)

// OrderEvent is the type of the event for an order entering a status.
func OrderEvent(status Status) EventType { return EventType("order." + status) }

// Event is one entry of the feed. Ids count up from 1 with no gaps.
type Event struct {
	ID   int64     `json:"id,string"`
	Type EventType `json:"type"`
	At   time.Time `json:"at"`
	// Order is as it was at the event, and null for a payment to an unknown order.
	Order   *Order   `json:"order"`
	Payment *Payment `json:"payment,omitempty"`
	Coupon  *Coupon  `json:"coupon,omitempty"`
	// ActivityID and ItemID are set in an event that is about no one order.
	ActivityID string `json:"activity_id,omitempty"`
	ItemID     string `json:"item_id,omitempty"`
	// ExpiresAt is what coupons were extended to.
	ExpiresAt *time.Time `json:"expires_at,omitempty"`
}

// FillVersion1 adds what an event lacks if version 1 of the schema stored it whole.
func (e *Event) FillVersion1() {
	o := e.Order
	if o == nil || o.Coupons != nil {
		return
	}
	code := o.CouponCode
	if o.SetCouponTerms(nil); o.CouponValue != nil {
		o.SetCouponTerms(&CouponTerms{Value: *o.CouponValue, ExpiresAt: o.CouponExpiresAt})
	}
	if code == nil {
		return
	}
	redemption := Redemption{RedeemedAt: o.RedeemedAt}
	if e.Coupon != nil && e.Coupon.Reference != nil {
		redemption.Reference, redemption.Discount = e.Coupon.Reference, o.CouponValue
	}
	o.AddCoupons(*code)
	if o.SetRedemption(0, redemption, e.At); e.Coupon != nil {
		*e.Coupon = o.Coupon(0)
	}
}

// Webhook is where the pushing of events stands in the feed.
type Webhook struct {
	// Configured says that order-service has a --webhook-url.
	Configured bool `json:"configured"`
	// Delivered is the last event that was taken or skipped, and Latest the feed's last.
	Delivered int64 `json:"delivered,string"`
	Latest    int64 `json:"latest,string"`
	Behind    int64 `json:"behind"`
	// WaitingSince is the time of the oldest event that is not delivered, and
	// Error says why its last try failed. Either may be null.
	WaitingSince *time.Time `json:"waiting_since"`
	Error        *string    `json:"error"`
	// Moves counts how often an admin has set Delivered.
	Moves int64 `json:"-"`
}
