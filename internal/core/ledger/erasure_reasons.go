package ledger

import (
	"context"
	"database/sql"
	"strings"

	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
)

const (
	// maxReasonBytes is the width of orders.refund_reason and blocks.reason.
	maxReasonBytes = 1200

	refundLine  = "l.action = '" + string(staff.RefundOrder) + "'"
	rewordOrder = "UPDATE orders SET refund_reason = ? WHERE id = ?"
	rewordLine  = "UPDATE staff_log SET reason = ? WHERE id = ?"
)

// reword replaces the id where staff or a server have quoted it.
func (e *erasure) reword(text string, limit int) string {
	return strings.ToValidUTF8(string(cut(sale.ReplaceWord(text, e.shopperID, e.pseudonym), limit)), "")
}

// rewordOwn is for a reason about the shopper. Only there is their username, which may be any word, taken to mean them.
func (e *erasure) rewordOwn(reason string) string {
	reason = e.reword(reason, maxReasonBytes)
	for _, username := range e.usernames {
		parts := strings.Split(reason, e.pseudonym)
		for n, part := range parts {
			parts[n] = sale.ReplaceWord(part, username, e.pseudonym)
		}
		reason = strings.Join(parts, e.pseudonym)
	}
	return e.reword(reason, maxReasonBytes)
}

// rewordOthers is for a reason about someone else.
func (e *erasure) rewordOthers(reason string) string {
	if !e.soughtInAllReasons() {
		return reason
	}
	return e.reword(reason, maxReasonBytes)
}

// inReasons rewords what staff gave with refunds and blocks.
func (e *erasure) inReasons(ctx context.Context) error {
	for _, own := range []reasonPlace[int64]{
		{"SELECT id, refund_reason FROM orders WHERE refund_reason IS NOT NULL AND shopper_id = ?", rewordOrder},
		{"SELECT id, reason FROM staff_log WHERE reason IS NOT NULL AND " + aboutShopper, rewordLine},
		{"SELECT l.id, l.reason FROM orders o JOIN staff_log l ON l.target = CAST(o.id AS BINARY) AND " + refundLine +
			" WHERE l.reason IS NOT NULL AND o.shopper_id = ?", rewordLine},
	} {
		if err := own.rewrite(ctx, e.tx, e.rewordOwn, e.shopperID); err != nil {
			return err
		}
	}
	if !e.soughtInAllReasons() {
		return nil
	}
	// The log is far shorter than the orders, so it leads to them before it is reworded itself.
	for _, others := range []reasonPlace[int64]{
		{"SELECT o.id, o.refund_reason FROM staff_log l STRAIGHT_JOIN orders o ON o.id = CAST(l.target AS SIGNED) WHERE " + refundLine +
			" AND INSTR(l.reason, ?) AND o.refund_reason IS NOT NULL", rewordOrder},
		{"SELECT id, reason FROM staff_log WHERE INSTR(reason, ?)", rewordLine},
	} {
		if err := others.rewrite(ctx, e.tx, e.rewordOthers, []byte(e.shopperID)); err != nil {
			return err
		}
	}
	blocks := reasonPlace[string]{"SELECT shopper_id, reason FROM blocks WHERE INSTR(reason, ?) AND shopper_id <> ?", "UPDATE blocks SET reason = ? WHERE shopper_id = ?"}
	return blocks.rewrite(ctx, e.tx, e.rewordOthers, []byte(e.shopperID), e.shopperID)
}

// reasonPlace has a query for rows' keys and reasons, and the statement that sets one.
type reasonPlace[Key any] struct{ query, update string }

func (p reasonPlace[Key]) rewrite(ctx context.Context, tx *sql.Tx, reword func(string) string, args ...any) error {
	type row struct {
		key    Key
		reason string
	}
	found, err := collect(ctx, tx, func(rows *sql.Rows) (r row, err error) {
		err = rows.Scan(&r.key, &r.reason)
		return r, err
	}, p.query, args...)
	for _, r := range found {
		if reworded := reword(r.reason); err == nil && reworded != r.reason {
			_, err = tx.ExecContext(ctx, p.update, reworded, r.key)
		}
	}
	return err
}
