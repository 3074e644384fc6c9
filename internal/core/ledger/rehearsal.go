package ledger

import (
	"context"
	"database/sql"
	"slices"

	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

var errRehearsalCoupon = sale.Errorf(sale.CodeCouponVoid, "the coupon is from a rehearsal, and cannot be spent")

func (p *posting) rehearses(activityID string) bool {
	b := p.books[activityID]
	return b != nil && b.rehearsal
}

// discardRehearsal deletes a batch of a locked rehearsal's orders or entries. Once
// there are none, it deletes what else they left, and reports that there is no more.
func discardRehearsal(ctx context.Context, tx *sql.Tx, deleted *Activity) (more bool, err error) {
	id := deleted.ID
	orders, err := queryOrders(ctx, tx, "FORCE INDEX (by_activity) WHERE activity_id = ? LIMIT ?", id, maxRows)
	if err != nil {
		return false, err
	} else if len(orders) > 0 {
		return true, deleteOrders(ctx, tx, orders)
	}
	if result, err := tx.ExecContext(ctx, "DELETE FROM entries WHERE activity_id = ? LIMIT ?", id, maxRows); err != nil || affected(result, err) {
		return true, err
	}
	// Money that is still due back stays on the list, whatever it was paid for.
	if _, err := tx.ExecContext(ctx, "UPDATE payments SET activity_id = '' WHERE activity_id = ? AND outcome = ? AND settled_at IS NULL",
		id, sale.OutcomeRefundDue); err != nil {
		return false, err
	}
	if err := deleteFrom(ctx, tx, []string{"failed_messages"}, "id IN (SELECT message_id FROM parked_claims WHERE activity_id = ?)", id); err != nil {
		return false, err
	}
	if err := deleteFrom(ctx, tx, []string{"payments", "parked_claims", "gate_changes", "entry_counts", "order_sums"}, "activity_id = ?", id); err != nil {
		return false, err
	}
	_, err = tx.ExecContext(ctx, "REPLACE INTO discarded_rehearsals (activity_id, epoch) VALUES (?, ?)", id, deleted.Epoch)
	return false, err
}

func deleteOrders(ctx context.Context, q querier, orders []sale.Order) error {
	var ids []sale.OrderID
	var codes, paymentIDs []string
	for _, order := range orders {
		ids = append(ids, order.ID)
		for _, coupon := range order.Coupons {
			codes = append(codes, coupon.Code)
		}
		if order.PaymentID != nil {
			paymentIDs = append(paymentIDs, *order.PaymentID)
		}
	}
	for chunk := range slices.Chunk(codes, maxRows) {
		if err := deleteFrom(ctx, q, []string{"coupons"}, "code IN "+stringList(chunk)); err != nil {
			return err
		}
	}
	if err := deleteFrom(ctx, q, []string{"payments"}, "payment_id IN "+stringList(paymentIDs)); err != nil {
		return err
	}
	if err := deleteFrom(ctx, q, []string{"holds", "further_codes", "refunds_due", "acknowledged_rejections"}, "order_id IN "+numberList(ids)); err != nil {
		return err
	}
	return deleteFrom(ctx, q, []string{"orders"}, "id IN "+numberList(ids))
}

// withoutDiscarded empties the messages of deleted rehearsals. Only one that is
// not of its activity's present epoch can be such, so a rush costs no query.
func (p *posting) withoutDiscarded(ctx context.Context, messages []message.Message) ([]message.Message, error) {
	var suspects []string
	for _, m := range messages {
		if b := p.books[m.ActivityID]; b == nil || b.epoch != m.Epoch {
			suspects = append(suspects, m.ActivityID)
		}
	}
	if len(suspects) == 0 {
		return messages, nil
	}
	kept := slices.Clone(messages)
	slices.Sort(suspects)
	return kept, eachRow(ctx, p.tx, func(rows *sql.Rows) error {
		var id string
		var lastEpoch int64
		err := rows.Scan(&id, &lastEpoch)
		for n, m := range kept {
			if m.ActivityID == id && m.Epoch <= lastEpoch {
				kept[n].Wins, kept[n].Entries = nil, nil
			}
		}
		return err
	}, "SELECT activity_id, epoch FROM discarded_rehearsals WHERE activity_id IN "+stringList(slices.Compact(suspects)))
}
