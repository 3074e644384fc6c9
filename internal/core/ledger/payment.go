package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"flashsale/internal/core/sale"
)

// ErrNoPayment says that no successful payment has that id.
var ErrNoPayment = sale.Errorf(sale.CodeNotFound, "no such payment")

const selectPayments = "SELECT payment_id, order_id, activity_id, amount, extra_amount, currency, outcome, reason, received_at, settled_at FROM payments WHERE "

func queryPayments(ctx context.Context, q querier, rest string, args ...any) ([]sale.Payment, error) {
	payments, err := collect(ctx, q, func(rows *sql.Rows) (p sale.Payment, err error) {
		err = rows.Scan(&p.PaymentID, &p.OrderID, &p.ActivityID, &p.Amount, &p.ExtraAmount, &p.Currency, &p.Outcome, &p.Reason, &p.ReceivedAt, &p.SettledAt)
		return p, err
	}, selectPayments+rest, args...)
	if err != nil {
		return nil, fmt.Errorf("read payments: %w", err)
	}
	return payments, nil
}

func paymentsByID(ctx context.Context, q querier, ids []string) (map[string]sale.Payment, error) {
	if len(ids) == 0 {
		return map[string]sale.Payment{}, nil
	}
	payments, err := queryPayments(ctx, q, "payment_id IN "+stringList(ids))
	return keyed(payments, func(p *sale.Payment) string { return p.PaymentID }), err
}

// Payment returns the successful payment with that id, or ErrNoPayment.
func (l *Ledger) Payment(ctx context.Context, paymentID string) (sale.Payment, error) {
	return l.paymentReads.Do(ctx, "", paymentID)
}

// PaymentFilter selects payments. A zero field filters nothing.
type PaymentFilter struct {
	ActivityID string
	Outcome    sale.Outcome
	Settled    *bool
	Descending bool
}

// Payments returns a page of payments, by id.
func (l *Ledger) Payments(ctx context.Context, filter PaymentFilter, after string, limit int) ([]sale.Payment, error) {
	var where conditions
	ordering := page(&where, "payment_id", after, filter.Descending)
	where.equal("activity_id", filter.ActivityID)
	where.equal("outcome", string(filter.Outcome))
	if filter.Settled != nil {
		where.add("(settled_at IS NOT NULL) = ?", *filter.Settled)
	}
	payments, err := queryPayments(ctx, l.db, where.String()+ordering, append(where.args, limit)...)
	if err != nil || len(payments) == 0 {
		return payments, err
	}
	ids := make([]sale.OrderID, len(payments))
	for n, payment := range payments {
		if payment.ActivityID != "" { // Otherwise it named no order.
			ids[n], _ = sale.ParseOrderID(payment.OrderID)
		}
	}
	orders, err := l.ordersByID(ctx, ids)
	for n, id := range ids {
		payments[n].ShopperID = orders[id].ShopperID
	}
	return payments, err
}

// SettleRefund records that a refund due was paid back. Of all who ask, one gets
// a payment that is not marked as replayed.
func (l *Ledger) SettleRefund(ctx context.Context, paymentID string) (sale.Payment, error) {
	result, err := l.db.ExecContext(ctx, "UPDATE payments SET settled_at = ? WHERE payment_id = ? AND outcome = ? AND settled_at IS NULL",
		now(), paymentID, sale.OutcomeRefundDue)
	if err != nil {
		return sale.Payment{}, fmt.Errorf("settle refund: %w", err)
	}
	payment, err := l.Payment(ctx, paymentID)
	if errors.Is(err, ErrNoPayment) || err == nil && payment.SettledAt == nil {
		return sale.Payment{}, sale.Errorf(sale.CodeNotFound, "no refund is due for that payment")
	}
	payment.Replayed = !affected(result, nil)
	return payment, err
}
