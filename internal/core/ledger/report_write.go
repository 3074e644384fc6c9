package ledger

import (
	"context"
	"time"

	"flashsale/internal/core/sale"
)

// reportRows are what a posting adds to the sums that reports are read from.
type reportRows struct {
	sums     map[sumKey]orderSum
	timeline map[timelineKey]sale.TimelinePoint
}

type sumKey struct {
	ItemKey
	status sale.Status
}

type orderSum struct{ orders, units, amount, coupons int64 }

type timelineKey struct {
	activityID string
	second     int64
}

func newReportRows() reportRows {
	return reportRows{sums: map[sumKey]orderSum{}, timeline: map[timelineKey]sale.TimelinePoint{}}
}

// countNew counts an order that is being stored.
func (p *posting) countNew(order *sale.Order) {
	p.addToTimeline(order.ActivityID, order.ClaimedAt, 1, 0)
	p.countAs(order, order.Status, 1)
}

// countMove counts an order that is about to take another status.
func (p *posting) countMove(order *sale.Order, to sale.Status) {
	p.countAs(order, order.Status, -1)
	p.countAs(order, to, 1)
}

func (p *posting) countAs(order *sale.Order, status sale.Status, sign int64) {
	key := sumKey{itemOf(order), status}
	sum := p.sums[key]
	p.sums[key] = orderSum{
		orders: sum.orders + sign, units: sum.units + sign*order.Quantity, amount: sum.amount + sign*order.Amount,
		coupons: sum.coupons + sign*order.CouponTerms.Count(order.Quantity),
	}
	if status == sale.StatusConfirmed && sign > 0 {
		p.addToTimeline(order.ActivityID, p.now, 0, 1)
	}
}

func (r *reportRows) addToTimeline(activityID string, at time.Time, claims, sales int64) {
	key := timelineKey{activityID, at.Unix()}
	point := r.timeline[key]
	r.timeline[key] = sale.TimelinePoint{Claims: point.Claims + claims, Sales: point.Sales + sales}
}

func (r *reportRows) writeReport(ctx context.Context, q querier) error {
	sums := bulk{head: "INSERT INTO order_sums (activity_id, item_id, status, orders, units, amount, coupons)",
		tail: `ON DUPLICATE KEY UPDATE orders = orders + VALUES(orders), units = units + VALUES(units),
			amount = amount + VALUES(amount), coupons = coupons + VALUES(coupons)`}
	for key, sum := range r.sums {
		sums.row().str(key.ActivityID).str(key.ItemID).str(string(key.status)).number(sum.orders).number(sum.units).number(sum.amount).number(sum.coupons)
	}
	timeline := bulk{head: "INSERT INTO timeline (activity_id, at, claims, sales)",
		tail: "ON DUPLICATE KEY UPDATE claims = claims + VALUES(claims), sales = sales + VALUES(sales)"}
	for key, point := range r.timeline {
		timeline.row().str(key.activityID).number(key.second).number(point.Claims).number(point.Sales)
	}
	return execAll(ctx, q, &sums, &timeline)
}
