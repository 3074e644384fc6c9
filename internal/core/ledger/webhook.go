package ledger

import (
	"context"
	"fmt"
	"time"
)

// LeaseWebhook makes owner the one who pushes events, if nobody else is, and
// returns the id of the last event that was pushed.
func (l *Ledger) LeaseWebhook(ctx context.Context, owner string, lease time.Duration) (pushed int64, held bool, err error) {
	result, err := l.db.ExecContext(ctx, `UPDATE positions SET owner = ?, leased_until = UTC_TIMESTAMP(3) + INTERVAL ? MICROSECOND
		WHERE name = 'webhook' AND (owner IS NULL OR owner = ? OR leased_until < UTC_TIMESTAMP(3))`, owner, lease.Microseconds(), owner)
	if affected(result, err) {
		held = true
		err = l.db.QueryRowContext(ctx, "SELECT event_id FROM positions WHERE name = 'webhook'").Scan(&pushed)
	}
	if err != nil {
		return 0, false, fmt.Errorf("lease the webhook: %w", err)
	}
	return pushed, held, nil
}

// AdvanceWebhook records that the events through an id were pushed.
func (l *Ledger) AdvanceWebhook(ctx context.Context, pushed int64) error {
	if _, err := l.db.ExecContext(ctx, "UPDATE positions SET event_id = GREATEST(event_id, ?) WHERE name = 'webhook'", pushed); err != nil {
		return fmt.Errorf("record the webhook's position: %w", err)
	}
	return nil
}
