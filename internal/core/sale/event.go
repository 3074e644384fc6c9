package sale

import "time"

// EventType names what happened.
type EventType string

// The event types besides those of OrderEvent.
const (
	EventRefundDue      EventType = "payment.refund_due"
	EventCouponRedeemed EventType = "coupon.redeemed"
	EventCouponReleased EventType = "coupon.released"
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
}
