package ledger

import (
	"context"

	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
)

// ending is how a live order ends.
type ending struct {
	status  sale.Status
	by      sale.Closer
	restock bool
}

var (
	expired    = ending{sale.StatusExpired, sale.ClosedByExpiry, true}
	overbooked = ending{sale.StatusCancelled, sale.ClosedByOverbook, true}
)

// end ends a live order, frees its shopper and records its return.
func (p *posting) end(ctx context.Context, how ending, order *sale.Order) error {
	s, err := p.stock(ctx, order.ActivityID, order.ItemID)
	if err != nil {
		return err
	}
	returned := sale.Return{OrderID: order.ID, ItemID: order.ItemID, ShopperID: order.ShopperID}
	if how.restock {
		returned.Units = order.Quantity
	}
	if order.Status == sale.StatusUnpaid {
		s.Held -= returned.Units
		s.Codes.Reserved -= order.CouponTerms.OwnCodesFor(order.Quantity)
		p.endedHolds = append(p.endedHolds, order.ID)
	} else {
		s.Sold -= returned.Units
	}
	b := p.books[order.ActivityID]
	b.returns = append(b.returns, returned)
	p.countMove(order, how.status)
	order.Status, order.Live, order.ClosedAt, order.ClosedBy = how.status, false, &p.now, &how.by
	order.Restocked, order.RedeemedAtWhenEnded = how.restock, order.RedeemedAt
	p.save(order)
	if len(order.Coupons) == 0 {
		p.orderEvent(how.status, order)
		return nil
	}
	// No row remembers which of its coupons were spent or extended by now.
	order.JudgeCoupons(p.now)
	return p.wholeEvent(sale.Event{Type: sale.OrderEvent(how.status), Order: order})
}

// Amended is an order after a request to change it.
type Amended struct {
	sale.Order
	// Replayed says that it had been done already, so the request changed nothing.
	Replayed bool `json:"replayed,omitempty"`
	// AlreadyDone tells staff who did it then.
	AlreadyDone *sale.AlreadyDone `json:"already_done,omitempty"`
}

// Cancel ends an unpaid order.
func (l *Ledger) Cancel(ctx context.Context, order sale.Order, by sale.Closer) (Amended, error) {
	actor := staff.ActorOf(ctx)
	return l.endOrder(ctx, order, staff.CancelOrder, func(ctx context.Context, p *posting, order *sale.Order) (Amended, error) {
		switch order.Status {
		case sale.StatusUnpaid:
			p.log.add(actor, orderLine(staff.CancelOrder, order, sale.Changed("status", order.Status, sale.StatusCancelled)))
			err := p.end(ctx, ending{sale.StatusCancelled, by, true}, order)
			return Amended{Order: *order}, err
		case sale.StatusCancelled:
			return Amended{Order: *order, Replayed: true}, nil
		default:
			return Amended{}, sale.Errorf(sale.CodeConflict, "the order is %s; only an unpaid one can be cancelled", order.Status)
		}
	})
}

// Refund ends a confirmed order. Without restock its units stay sold.
func (l *Ledger) Refund(ctx context.Context, order sale.Order, refund sale.Refund) (Amended, error) {
	reason, err := l.keptReason(ctx, refund.Reason)
	if err != nil {
		return Amended{}, err
	}
	actor := staff.ActorOf(ctx)
	return l.endOrder(ctx, order, staff.RefundOrder, func(ctx context.Context, p *posting, order *sale.Order) (Amended, error) {
		switch {
		case order.Status == sale.StatusRefunded && order.Restocked == refund.Restock:
			return Amended{Order: *order, Replayed: true}, nil
		case order.Status == sale.StatusRefunded:
			return Amended{}, sale.Errorf(sale.CodeConflict, "the order was already refunded with restock %t", order.Restocked)
		case order.Status != sale.StatusConfirmed:
			return Amended{}, sale.Errorf(sale.CodeConflict, "the order is %s; only a confirmed one can be refunded", order.Status)
		case refund.Restock && order.RedeemedAt != nil:
			return Amended{}, sale.Errorf(sale.CodeAlreadyRedeemed, `a coupon of the order is spent, so the refund needs {"restock": false}`)
		default:
			order.RefundReason = reason
			line := orderLine(staff.RefundOrder, order, sale.Changed("status", order.Status, sale.StatusRefunded), sale.Set("restocked", refund.Restock))
			line.Reason = order.WithoutCodes().RefundReason
			p.log.add(actor, line)
			err := p.end(ctx, ending{sale.StatusRefunded, sale.ClosedByAdmin, refund.Restock}, order)
			return Amended{Order: *order}, err
		}
	})
}

// endOrder is amend, and tells staff who came first if the order had ended that way already.
func (l *Ledger) endOrder(ctx context.Context, order sale.Order, action staff.Action,
	decide func(context.Context, *posting, *sale.Order) (Amended, error),
) (Amended, error) {
	ended, err := amend(ctx, l, order, "", decide)
	switch {
	case !ended.Replayed || staff.ActorOf(ctx).Name == "":
	case *ended.ClosedBy == sale.ClosedByAdmin:
		ended.AlreadyDone, err = l.alreadyDone(ctx, action, ended.ID.String(), *ended.ClosedAt)
	default:
		ended.AlreadyDone = &sale.AlreadyDone{By: string(*ended.ClosedBy), At: *ended.ClosedAt}
	}
	return ended, err
}
