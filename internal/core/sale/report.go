package sale

import "time"

// Report is what an activity has sold and given away. Money is in minor units.
type Report struct {
	ActivityID string       `json:"activity_id"`
	Title      string       `json:"title"`
	Rehearsal  bool         `json:"rehearsal,omitempty"`
	Currency   string       `json:"currency"`
	Items      []ItemReport `json:"items"`
	Total      Figures      `json:"total"`
	Timeline   Timeline     `json:"timeline"`
}

// ItemReport is one item's part of a report.
type ItemReport struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Figures
}

// StoredStatuses are those that the ledger's orders can have.
var StoredStatuses = []Status{StatusUnpaid, StatusConfirmed, StatusCancelled, StatusExpired, StatusRefunded, StatusRejected}

// Figures add up some orders.
type Figures struct {
	Orders map[Status]int64 `json:"orders"`
	Sums
}

// Sums are what orders add to a report. A refunded order is neither sold nor
// revenue, but its coupons were issued, and those that are spent stay so.
type Sums struct {
	UnitsSold          int64 `json:"units_sold"`
	Revenue            int64 `json:"revenue"`
	RefundedAmount     int64 `json:"refunded_amount"`
	CouponsIssued      int64 `json:"coupons_issued"`
	CouponsRedeemed    int64 `json:"coupons_redeemed"`
	DiscountGiven      int64 `json:"discount_given"`
	RedeemedOrderTotal int64 `json:"redeemed_order_total"`
}

// NewFigures returns those of no orders.
func NewFigures() Figures {
	f := Figures{Orders: map[Status]int64{}}
	for _, status := range StoredStatuses {
		f.Orders[status] = 0
	}
	return f
}

// Add adds more to the sums.
func (s *Sums) Add(more Sums) {
	s.UnitsSold += more.UnitsSold
	s.Revenue += more.Revenue
	s.RefundedAmount += more.RefundedAmount
	s.CouponsIssued += more.CouponsIssued
	s.CouponsRedeemed += more.CouponsRedeemed
	s.DiscountGiven += more.DiscountGiven
	s.RedeemedOrderTotal += more.RedeemedOrderTotal
}

// SumsOf returns what orders of one status add, apart from redemptions, given
// their units, their amount and the coupons that they get once confirmed.
func SumsOf(status Status, units, amount, coupons int64) Sums {
	switch status {
	case StatusConfirmed:
		return Sums{UnitsSold: units, Revenue: amount, CouponsIssued: coupons}
	case StatusRefunded:
		return Sums{RefundedAmount: amount, CouponsIssued: coupons}
	default:
		return Sums{}
	}
}

// Sums returns what the order adds to its report.
func (o *Order) Sums() Sums {
	sums := SumsOf(o.Status, o.Quantity, o.Amount, int64(len(o.Coupons)))
	for _, coupon := range o.Coupons {
		if spent := coupon.Redemption; spent.Discount != nil {
			sums.Add(Sums{CouponsRedeemed: 1, DiscountGiven: *spent.Discount})
			if spent.OrderTotal != nil {
				sums.RedeemedOrderTotal += *spent.OrderTotal
			}
		}
	}
	return sums
}

// Timeline counts orders in even steps, from the first claim to the last claim or sale.
type Timeline struct {
	StepSeconds int64           `json:"step_seconds"`
	Points      []TimelinePoint `json:"points"`
}

// TimelinePoint counts the claims that won, and the orders that were confirmed, in the step that starts at At.
type TimelinePoint struct {
	At     time.Time `json:"at"`
	Claims int64     `json:"claims"`
	Sales  int64     `json:"sales"`
}

// TimelineStep returns a round number of seconds that cuts a span into at most 120 steps.
func TimelineStep(spanSeconds int64) int64 {
	const mostSteps, minute, hour, day = 120, 60, 60 * 60, 24 * 60 * 60
	for _, step := range []int64{1, 5, 15, minute, 5 * minute, 15 * minute, hour, 3 * hour, 6 * hour} {
		if spanSeconds < step*mostSteps {
			return step
		}
	}
	return (spanSeconds/(day*mostSteps) + 1) * day
}
