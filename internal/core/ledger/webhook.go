package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"time"

	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
)

// LeaseWebhook makes owner the one who pushes events, if nobody else is.
func (l *Ledger) LeaseWebhook(ctx context.Context, owner string, lease time.Duration) (held bool, err error) {
	result, err := l.db.ExecContext(ctx, `UPDATE positions SET owner = ?, leased_until = UTC_TIMESTAMP(3) + INTERVAL ? MICROSECOND
		WHERE name = 'webhook' AND (owner IS NULL OR owner = ? OR leased_until < UTC_TIMESTAMP(3))`, owner, lease.Microseconds(), owner)
	return affected(result, err), failedTo("lease the webhook", err)
}

// Webhook returns where the webhook stands in the feed.
func (l *Ledger) Webhook(ctx context.Context) (w sale.Webhook, err error) {
	err = l.db.QueryRowContext(ctx, `SELECT w.event_id, w.moves, w.error, head.event_id,
		(SELECT at FROM events WHERE last_id > w.event_id ORDER BY last_id LIMIT 1)
		FROM positions w, positions head WHERE w.name = 'webhook' AND head.name = 'head'`).
		Scan(&w.Delivered, &w.Moves, &w.Error, &w.Latest, &w.WaitingSince)
	if err != nil {
		return w, fmt.Errorf("read the webhook's position: %w", err)
	}
	w.Behind = max(w.Latest-w.Delivered, 0)
	return w, nil
}

// AdvanceWebhook records how far the events were delivered, and any error with
// the next one. It does nothing if an admin has moved the webhook since w was read.
func (l *Ledger) AdvanceWebhook(ctx context.Context, w sale.Webhook) error {
	_, err := l.db.ExecContext(ctx, "UPDATE positions SET event_id = GREATEST(event_id, ?), error = ? WHERE name = 'webhook' AND moves = ?",
		w.Delivered, w.Error, w.Moves)
	return failedTo("record the webhook's position", err)
}

// MoveWebhook makes the event after delivered the next one to be pushed.
func (l *Ledger) MoveWebhook(ctx context.Context, delivered int64) error {
	return failedTo("move the webhook", l.transact(ctx, func(tx *sql.Tx) error {
		latest, err := head(ctx, tx)
		if err != nil || delivered < 0 || delivered > latest {
			return cmp.Or(err, sale.Invalid("delivered", "must be from 0 to %d, the id of the latest event", latest))
		}
		var before int64
		if err := tx.QueryRowContext(ctx, "SELECT event_id FROM positions WHERE name = 'webhook' FOR UPDATE").Scan(&before); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, "UPDATE positions SET event_id = ?, error = NULL, moves = moves + 1 WHERE name = 'webhook'", delivered)
		if err != nil || before == delivered {
			return err
		}
		moved := sale.Changed("delivered", strconv.FormatInt(before, 10), strconv.FormatInt(delivered, 10))
		return writeLine(ctx, tx, staff.Line{Action: staff.MoveWebhook, Target: "webhook", Changes: changes{moved}})
	}))
}
