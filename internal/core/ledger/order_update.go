package ledger

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"flashsale/internal/core/sale"
)

// updates are the rows that a posting writes for its changes to stored orders.
type updates struct {
	changed     map[sale.OrderID]*sale.Order
	endedHolds  []sale.OrderID
	newPayments bulk
	refundsDue  bulk
}

func newUpdates() updates {
	return updates{
		changed:     map[sale.OrderID]*sale.Order{},
		newPayments: bulk{head: "INSERT INTO payments (payment_id, order_id, activity_id, amount, extra_amount, currency, outcome, reason, received_at)"},
		refundsDue:  bulk{head: "INSERT INTO refunds_due (order_id, payment_id)"},
	}
}

// save has the order's row written as the order is when the posting ends.
func (u *updates) save(order *sale.Order) { u.changed[order.ID] = order }

func (u *updates) writeUpdates(ctx context.Context, q querier) error {
	if err := execAll(ctx, q, &u.newPayments, &u.refundsDue); err != nil {
		return err
	}
	if len(u.changed) > 0 {
		if _, err := q.ExecContext(ctx, updateOrders(u.changed)); err != nil {
			return err
		}
	}
	_, err := u.endHolds(ctx, q)
	return err
}

// endHolds deletes the holds that have ended so far, and counts those that were there.
func (u *updates) endHolds(ctx context.Context, q querier) (int64, error) {
	if len(u.endedHolds) == 0 {
		return 0, nil
	}
	result, err := q.ExecContext(ctx, "DELETE FROM holds WHERE order_id IN "+numberList(u.endedHolds))
	if u.endedHolds = nil; err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// changingColumns are all that can change in an order's row.
var changingColumns = []struct {
	name  string
	spell func(*bulk, *sale.Order) *bulk
}{
	{"status", func(b *bulk, o *sale.Order) *bulk { return b.str(string(o.Status)) }},
	{"payment_id", func(b *bulk, o *sale.Order) *bulk { return b.optional(o.PaymentID) }},
	{"confirmed_at", func(b *bulk, o *sale.Order) *bulk { return b.time(o.ConfirmedAt) }},
	{"closed_at", func(b *bulk, o *sale.Order) *bulk { return b.time(o.ClosedAt) }},
	{"closed_by", func(b *bulk, o *sale.Order) *bulk { return b.optional((*string)(o.ClosedBy)) }},
	{"restocked", func(b *bulk, o *sale.Order) *bulk { return b.boolean(o.Restocked) }},
	{"refund_reason", func(b *bulk, o *sale.Order) *bulk { return b.optional(o.RefundReason) }},
	{"coupon_code", func(b *bulk, o *sale.Order) *bulk { return b.optional(o.CouponCode) }},
	{"coupon_series", func(b *bulk, o *sale.Order) *bulk { return b.nonzero(o.CouponSeries) }},
	{"redeemed_at", func(b *bulk, o *sale.Order) *bulk { return b.time(o.RedeemedAtWhenEnded) }},
	{"slot", func(b *bulk, o *sale.Order) *bulk {
		if o.Live {
			return b.spelled("slot")
		}
		return b.null()
	}},
}

// updateOrders spells one UPDATE for all the orders. A column gets the first
// order's value, with a CASE for those orders that differ from it.
func updateOrders(orders map[sale.OrderID]*sale.Order) string {
	ids := slices.Sorted(maps.Keys(orders))
	text := []byte("UPDATE orders SET room = NULL")
	var cell bulk
	for _, column := range changingColumns {
		valueOf := func(id sale.OrderID) []byte {
			cell.text = cell.text[:0]
			column.spell(&cell, orders[id])
			return cell.text[:len(cell.text)-1] // Without its comma.
		}
		usual := string(valueOf(ids[0]))
		var cases []byte
		for _, id := range ids[1:] {
			if value := valueOf(id); string(value) != usual {
				cases = strconv.AppendInt(append(cases, " WHEN "...), int64(id), 10)
				cases = append(append(cases, " THEN "...), value...)
			}
		}
		if len(cases) > 0 {
			usual = "CASE id" + string(cases) + " ELSE " + usual + " END"
		}
		text = append(text, ", "+column.name+" = "+usual...)
	}
	return string(text) + " WHERE id IN " + numberList(ids)
}
