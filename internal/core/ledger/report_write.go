package ledger

import (
	"context"
	"time"

	"flashsale/internal/core/sale"
)

// orderSums are what a posting adds to the table of that name, from which reports are read.
type orderSums map[sumKey]*orderSum

type sumKey struct {
	ItemKey
	status sale.Status
	// second is 0 for an item's sums. A point of the timeline has no item.
	second int64
}

type orderSum struct{ orders, units, amount, coupons int64 }

func (s orderSums) of(key sumKey) *orderSum {
	sum := s[key]
	if sum == nil {
		sum = &orderSum{}
		s[key] = sum
	}
	return sum
}

// countNew counts an order that is being stored.
func (p *posting) countNew(order *sale.Order) {
	p.addToTimeline(order, sale.StatusQueued, order.ClaimedAt)
	p.countAs(order, order.Status, 1)
}

// countMove counts an order that is about to take another status.
func (p *posting) countMove(order *sale.Order, to sale.Status) {
	p.countAs(order, order.Status, -1)
	p.countAs(order, to, 1)
}

func (p *posting) countAs(order *sale.Order, status sale.Status, sign int64) {
	sum := p.sums.of(sumKey{ItemKey: itemOf(order), status: status})
	sum.orders += sign
	sum.units += sign * order.Quantity
	sum.amount += sign * order.Amount
	sum.coupons += sign * order.CouponTerms.Count(order.Quantity)
	if status == sale.StatusConfirmed && sign > 0 {
		p.addToTimeline(order, status, p.now)
	}
}

func (p *posting) addToTimeline(order *sale.Order, status sale.Status, at time.Time) {
	p.sums.of(sumKey{ItemKey{ActivityID: order.ActivityID}, status, at.Unix()}).orders++
}

func (s orderSums) write(ctx context.Context, q querier) error {
	rows := bulk{head: "INSERT INTO order_sums (activity_id, at, item_id, status, orders, units, amount, coupons)",
		tail: `ON DUPLICATE KEY UPDATE orders = orders + VALUES(orders), units = units + VALUES(units),
			amount = amount + VALUES(amount), coupons = coupons + VALUES(coupons)`}
	for key, sum := range s {
		rows.row().str(key.ActivityID).number(key.second).str(key.ItemID).str(string(key.status)).
			number(sum.orders).number(sum.units).number(sum.amount).number(sum.coupons)
	}
	return rows.exec(ctx, q)
}
