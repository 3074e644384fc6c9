package ledger

import (
	"context"

	"flashsale/internal/core/sale"
)

// RecordPayment stores a successful notice, which confirms its order or becomes
// a refund due. The order is as BareOrder returned it, or zero if the notice names none. A payment that is
// stored already is answered by Payment.Replay.
func (l *Ledger) RecordPayment(ctx context.Context, notice sale.Notice, order sale.Order) (sale.Payment, error) {
	return amend(ctx, l, order, notice.PaymentID, func(ctx context.Context, p *posting, order *sale.Order) (sale.Payment, error) {
		if first, seen := p.payments[notice.PaymentID]; seen {
			return first.Replay(notice)
		}
		return p.recordPayment(ctx, notice, order)
	})
}

func (p *posting) recordPayment(ctx context.Context, notice sale.Notice, order *sale.Order) (payment sale.Payment, err error) {
	payment = notice.Payment(sale.OutcomeConfirmed, p.now)
	if payment.Outcome, payment.Reason, err = p.decideOutcome(ctx, notice, order); err != nil {
		return payment, err
	}
	if order != nil {
		payment.ActivityID = order.ActivityID
	}
	p.payments[payment.PaymentID] = payment
	p.newPayments.row().str(payment.PaymentID).str(payment.OrderID).str(payment.ActivityID).number(payment.Amount).number(payment.ExtraAmount).
		str(payment.Currency).str(string(payment.Outcome)).str(string(payment.Reason)).time(&p.now)
	if payment.Outcome == sale.OutcomeConfirmed {
		return payment, p.confirm(ctx, order, payment.PaymentID)
	}
	if order != nil {
		p.refundsDue.row().number(int64(order.ID)).str(payment.PaymentID)
	}
	if payment.Reason == sale.ReasonOverbooked && order.Live { // The expirer has not come to it yet.
		if err := p.end(ctx, overbooked, order); err != nil {
			return payment, err
		}
	}
	return payment, p.wholeEvent(sale.Event{Type: sale.EventRefundDue, Order: order, Payment: &payment})
}

// decideOutcome says whether a notice confirms its order, or why the money is due back.
func (p *posting) decideOutcome(ctx context.Context, notice sale.Notice, order *sale.Order) (sale.Outcome, sale.Reason, error) {
	switch {
	case order == nil:
		return sale.OutcomeRefundDue, sale.ReasonUnknownOrder, nil
	case order.Status == sale.StatusConfirmed:
		return sale.OutcomeRefundDue, sale.ReasonAlreadyPaid, nil
	case order.ClosedBy != nil && *order.ClosedBy == sale.ClosedByOverbook:
		return sale.OutcomeRefundDue, sale.ReasonOverbooked, nil
	case order.Status != sale.StatusUnpaid:
		return sale.OutcomeRefundDue, sale.ReasonLate, nil
	case notice.Amount-notice.ExtraAmount != order.Amount || notice.Currency != order.Currency:
		return sale.OutcomeRefundDue, sale.ReasonAmountMismatch, nil
	}
	s, err := p.stock(ctx, order.ActivityID, order.ItemID)
	switch {
	case err != nil:
		return "", "", err
	case order.Quantity > s.Unsold():
		return sale.OutcomeRefundDue, sale.ReasonOverbooked, nil
	case order.Quantity > s.FirmUnsold():
		return "", "", sale.Errorf(sale.CodeUnavailable, "an edit of the stock that decides this payment is under way; send it again")
	default:
		return sale.OutcomeConfirmed, "", nil
	}
}

func (p *posting) confirm(ctx context.Context, order *sale.Order, paymentID string) error {
	s, err := p.stock(ctx, order.ActivityID, order.ItemID)
	if err != nil {
		return err
	}
	s.Held -= order.Quantity
	s.Sold += order.Quantity
	p.countMove(order, sale.StatusConfirmed)
	order.Status, order.PaymentID, order.ConfirmedAt = sale.StatusConfirmed, &paymentID, &p.now
	s.Codes.Reserved -= order.CouponTerms.OwnCodesFor(order.Quantity)
	codes, err := p.issue(ctx, order)
	if err != nil {
		return err
	}
	order.AddCoupons(codes...)
	order.JudgeCoupons(p.now)
	p.endedHolds = append(p.endedHolds, order.ID)
	p.save(order)
	p.orderEvent(sale.StatusConfirmed, order)
	return nil
}
