package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"

	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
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
		payments[n].ShopperID, payments[n].Rehearsal = orders[id].ShopperID, orders[id].Rehearsal
	}
	return payments, err
}

// SettleRefund records that a refund due was paid back. Of all who ask, one gets
// a payment that is not marked as replayed.
func (l *Ledger) SettleRefund(ctx context.Context, paymentID string) (payment sale.Payment, err error) {
	err = l.transact(ctx, func(tx *sql.Tx) error {
		due, err := queryPayments(ctx, tx, "payment_id = ? FOR UPDATE", paymentID)
		if err != nil || len(due) == 0 || due[0].Outcome != sale.OutcomeRefundDue {
			return cmp.Or(err, sale.Errorf(sale.CodeNotFound, "no refund is due for that payment"))
		}
		if payment = due[0]; payment.SettledAt != nil {
			payment.Replayed = true
			return nil
		}
		payment.SettledAt = new(now())
		if _, err := tx.ExecContext(ctx, "UPDATE payments SET settled_at = ? WHERE payment_id = ?", payment.SettledAt, paymentID); err != nil {
			return err
		}
		return writeLine(ctx, tx, staff.Line{
			Action: staff.SettlePayment, Target: paymentID, ActivityID: payment.ActivityID, Changes: changes{sale.Set("settled_at", payment.SettledAt)},
		})
	})
	if err == nil && payment.Replayed {
		payment.AlreadyDone, err = l.alreadyDone(ctx, staff.SettlePayment, paymentID, *payment.SettledAt)
	}
	return payment, failedTo("settle a refund", err)
}
