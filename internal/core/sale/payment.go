package sale

import (
	"fmt"
	"time"
)

// PaymentSucceeded is the one notice status that carries money.
const PaymentSucceeded = "succeeded"

// Notice is the shop's word about a payment. OrderID is text because money can
// arrive for an id that is no order's.
type Notice struct {
	OrderID   string `json:"order_id"`
	PaymentID string `json:"payment_id"`
	Status    string `json:"status"`
	Amount    int64  `json:"amount"`
	// ExtraAmount is the part of Amount that is not for the order, such as shipping and tax.
	ExtraAmount int64  `json:"extra_amount,omitempty"`
	Currency    string `json:"currency"`
}

// Outcome is what became of a notice.
type Outcome string

// The outcomes.
const (
	OutcomeConfirmed Outcome = "confirmed"
	OutcomeIgnored   Outcome = "ignored"
	OutcomeRefundDue Outcome = "refund_due"
)

// Reason says why a payment is due back.
type Reason string

// The reasons.
const (
	ReasonLate           Reason = "late"
	ReasonOverbooked     Reason = "overbooked"
	ReasonAlreadyPaid    Reason = "already_paid"
	ReasonAmountMismatch Reason = "amount_mismatch"
	ReasonUnknownOrder   Reason = "unknown_order"
)

// Payment is a notice with its outcome. Only successful ones are stored.
type Payment struct {
	PaymentID   string     `json:"payment_id"`
	OrderID     string     `json:"order_id"`
	ActivityID  string     `json:"activity_id,omitempty"`
	Amount      int64      `json:"amount"`
	ExtraAmount int64      `json:"extra_amount"`
	Currency    string     `json:"currency"`
	Outcome     Outcome    `json:"outcome"`
	Reason      Reason     `json:"reason,omitempty"`
	ReceivedAt  time.Time  `json:"received_at"`
	SettledAt   *time.Time `json:"settled_at"`
	// ShopperID and Rehearsal are those of the order, if there is one. Only lists have them.
	ShopperID string `json:"shopper_id,omitempty"`
	Rehearsal bool   `json:"rehearsal,omitempty"`
	// Replayed is set on the answer to a repeated notice or settlement.
	Replayed bool `json:"replayed,omitempty"`
	// AlreadyDone is set on the answer to a repeated settlement.
	AlreadyDone *AlreadyDone `json:"already_done,omitempty"`
}

// Payment returns the notice with an outcome.
func (n Notice) Payment(outcome Outcome, at time.Time) Payment {
	return Payment{
		PaymentID: n.PaymentID, OrderID: n.OrderID, Amount: n.Amount, ExtraAmount: n.ExtraAmount, Currency: n.Currency,
		Outcome: outcome, ReceivedAt: at,
	}
}

// Replay answers a notice that has this payment's id. One for the same order gets
// the first answer again. One for another order is refused, as no money is
// recorded for it and its sender must not think so.
func (p Payment) Replay(notice Notice) (Payment, error) {
	if notice.OrderID != p.OrderID {
		return Payment{}, &Error{Code: CodeConflict, OrderID: p.OrderID, Detail: fmt.Sprintf(
			"this payment_id was already reported for order_id %s; each order, and each correction, needs a payment_id of its own", p.OrderID)}
	}
	p.Replayed, p.SettledAt = true, nil
	return p, nil
}
