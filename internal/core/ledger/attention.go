package ledger

import "context"

// Attention counts what waits for an operator.
type Attention struct {
	DeadLetters int64
	RefundsDue  int64
}

// Attention reads the counts.
func (l *Ledger) Attention(ctx context.Context) (a Attention, err error) {
	err = l.db.QueryRowContext(ctx, `SELECT (SELECT COUNT(*) FROM failed_messages WHERE retry_at IS NULL),
		(SELECT COUNT(*) FROM payments WHERE outcome = 'refund_due' AND settled_at IS NULL)`).Scan(&a.DeadLetters, &a.RefundsDue)
	return a, err
}
