package ledger

import (
	"context"
	"database/sql"
	"fmt"

	"flashsale/internal/core/sale"
)

const selectPayments = "SELECT payment_id, order_id, activity_id, amount, currency, outcome, reason, received_at, settled_at FROM payments WHERE "

func (l *Ledger) queryPayments(ctx context.Context, rest string, args ...any) ([]sale.Payment, error) {
	payments, err := collect(ctx, l.db, func(rows *sql.Rows) (p sale.Payment, err error) {
		err = rows.Scan(&p.PaymentID, &p.OrderID, &p.ActivityID, &p.Amount, &p.Currency, &p.Outcome, &p.Reason, &p.ReceivedAt, &p.SettledAt)
		return p, err
	}, selectPayments+rest, args...)
	if err != nil {
		return nil, fmt.Errorf("read payments: %w", err)
	}
	return payments, nil
}

// Payment returns the successful payment with that id.
func (l *Ledger) Payment(ctx context.Context, paymentID string) (payment sale.Payment, found bool, err error) {
	payments, err := l.queryPayments(ctx, "payment_id = ?", paymentID)
	if len(payments) == 0 {
		return payment, false, err
	}
	return payments[0], true, nil
}

// PaymentFilter selects payments. A zero field filters nothing.
type PaymentFilter struct {
	ActivityID string
	Outcome    sale.Outcome
	Settled    *bool
}

// Payments returns a page of payments, by ascending id.
func (l *Ledger) Payments(ctx context.Context, filter PaymentFilter, after string, limit int) ([]sale.Payment, error) {
	var where conditions
	where.add("payment_id > ?", after)
	where.equal("activity_id", filter.ActivityID)
	where.equal("outcome", string(filter.Outcome))
	if filter.Settled != nil {
		where.add("(settled_at IS NOT NULL) = ?", *filter.Settled)
	}
	return l.queryPayments(ctx, where.String()+" ORDER BY payment_id LIMIT ?", append(where.args, limit)...)
}

// SettleRefund records that a refund due was paid back. Repeating it changes nothing.
func (l *Ledger) SettleRefund(ctx context.Context, paymentID string) (sale.Payment, error) {
	_, err := l.db.ExecContext(ctx, "UPDATE payments SET settled_at = ? WHERE payment_id = ? AND outcome = ? AND settled_at IS NULL",
		now(), paymentID, sale.OutcomeRefundDue)
	if err != nil {
		return sale.Payment{}, fmt.Errorf("settle refund: %w", err)
	}
	payment, _, err := l.Payment(ctx, paymentID)
	if err == nil && payment.Outcome != sale.OutcomeRefundDue {
		err = sale.Errorf(sale.CodeNotFound, "no refund is due for that payment")
	}
	return payment, err
}

// RecordPayment decides a successful notice: it confirms the order or becomes a
// refund due. Order is nil if the notice names no order. Of two notices with
// one payment id, the second gets the first one's answer.
func (l *Ledger) RecordPayment(ctx context.Context, notice sale.Notice, order *sale.Order) (sale.Payment, error) {
	var payment sale.Payment
	record := func(p *posting, order *sale.Order) (err error) {
		payment, err = p.recordPayment(ctx, notice, order)
		return err
	}
	var err error
	if order == nil {
		err = l.post(ctx, nil, func(p *posting) error { return record(p, nil) })
	} else {
		_, err = l.postOnOrder(ctx, *order, record)
	}
	if isServerError(err, errDuplicateKey) {
		if first, found, _ := l.Payment(ctx, notice.PaymentID); found {
			first.Replayed = true
			return first, nil
		}
	}
	return payment, err
}

func (p *posting) recordPayment(ctx context.Context, notice sale.Notice, order *sale.Order) (payment sale.Payment, err error) {
	payment = notice.Payment(sale.OutcomeConfirmed, p.now)
	if payment.Reason, err = p.refundReason(ctx, notice, order); err != nil {
		return payment, err
	}
	if payment.Reason != "" {
		payment.Outcome = sale.OutcomeRefundDue
	}
	if order != nil {
		payment.ActivityID = order.ActivityID
	}
	_, err = p.tx.ExecContext(ctx,
		"INSERT INTO payments (payment_id, order_id, activity_id, amount, currency, outcome, reason, received_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		payment.PaymentID, payment.OrderID, payment.ActivityID, payment.Amount, payment.Currency, payment.Outcome, payment.Reason, p.now)
	if err != nil {
		return payment, err
	}
	if payment.Outcome == sale.OutcomeConfirmed {
		return payment, p.confirm(ctx, order, payment.PaymentID)
	}
	if payment.Reason == sale.ReasonOverbooked && order.Live {
		if err := p.end(ctx, overbooked, order); err != nil {
			return payment, err
		}
	}
	return payment, p.wholeEvent(sale.Event{Type: sale.EventRefundDue, Order: order, Payment: &payment})
}

// refundReason returns "" for a notice that confirms its order.
func (p *posting) refundReason(ctx context.Context, notice sale.Notice, order *sale.Order) (sale.Reason, error) {
	switch {
	case order == nil:
		return sale.ReasonUnknownOrder, nil
	case order.Status == sale.StatusConfirmed:
		return sale.ReasonAlreadyPaid, nil
	case order.ClosedBy != nil && *order.ClosedBy == sale.ClosedByOverbook:
		return sale.ReasonOverbooked, nil
	case order.Status != sale.StatusUnpaid:
		return sale.ReasonLate, nil
	case notice.Amount != order.Amount || notice.Currency != order.Currency:
		return sale.ReasonAmountMismatch, nil
	}
	s, err := p.stock(ctx, order.ActivityID, order.ItemID)
	switch {
	case err != nil:
		return "", err
	case s.Sold+order.Quantity > s.stock:
		return sale.ReasonOverbooked, nil
	case s.Sold+order.Quantity > s.firmStock:
		return "", sale.Errorf(sale.CodeUnavailable, "an edit of the stock that decides this payment is under way; send it again")
	default:
		return "", nil
	}
}

func (p *posting) confirm(ctx context.Context, order *sale.Order, paymentID string) error {
	s, err := p.stock(ctx, order.ActivityID, order.ItemID)
	if err != nil {
		return err
	}
	s.Held -= order.Quantity
	s.Sold += order.Quantity
	var code *string
	if order.CouponValue != nil {
		code = new(sale.NewCouponCode())
		if _, err := p.tx.ExecContext(ctx, "INSERT INTO coupons (code, order_id) VALUES (?, ?)", code, int64(order.ID)); err != nil {
			return err
		}
	}
	if _, err := p.tx.ExecContext(ctx, "UPDATE orders SET status = ?, payment_id = ?, confirmed_at = ?, coupon_code = ?, room = NULL WHERE id = ?",
		sale.StatusConfirmed, paymentID, p.now, code, int64(order.ID)); err != nil {
		return err
	}
	p.orderEvent(sale.StatusConfirmed, order.ID)
	return p.dropHolds(ctx, order.ID)
}
