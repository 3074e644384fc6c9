package ledger

import (
	"context"
	"database/sql"

	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
)

// Acknowledge records that staff have seen to a rejected order. The order stays as it is.
func (l *Ledger) Acknowledge(ctx context.Context, id sale.OrderID) (sale.Acknowledgement, error) {
	done := sale.Acknowledgement{OrderID: id, At: now()}
	order, err := l.Order(ctx, id)
	if err != nil {
		return done, err
	}
	if order.Status != sale.StatusRejected {
		return done, sale.Errorf(sale.CodeConflict, "the order is %s, and only a rejected one can be acknowledged", order.Status)
	}
	err = l.transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, "INSERT INTO acknowledged_rejections (order_id, acknowledged_at) VALUES (?, ?)", int64(id), done.At); err != nil {
			return err
		}
		return writeLine(ctx, tx, orderLine(staff.AcknowledgeOrder, &order, sale.Set("acknowledged_at", done.At)))
	})
	if done.Replayed = isServerError(err, errDuplicateKey); done.Replayed {
		err = l.db.QueryRowContext(ctx, "SELECT acknowledged_at FROM acknowledged_rejections WHERE order_id = ?", int64(id)).Scan(&done.At)
	}
	return done, failedTo("acknowledge a rejected order", err)
}

// Unacknowledged returns the first of an item's rejected orders that nobody has seen to.
func (e *Examination) Unacknowledged(ctx context.Context, item ItemKey, limit int) ([]sale.OrderID, error) {
	return collect(ctx, e.view, scanValue[sale.OrderID], `SELECT id FROM orders o WHERE activity_id = ? AND item_id = ? AND status = 'rejected'
		AND NOT EXISTS (SELECT 1 FROM acknowledged_rejections WHERE order_id = o.id) ORDER BY id LIMIT ?`, item.ActivityID, item.ItemID, limit)
}
