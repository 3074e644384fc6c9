package ledger

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"

	"fmt"
	"time"

	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

const (
	// maxFailedBody is several times the largest message that a gate writes.
	maxFailedBody = 2 << 20
	maxFailedText = 2 << 10
)

var errNoDeadLetter = sale.Errorf(sale.CodeNotFound, "no such dead letter")

// Failed is a message that could not be stored.
type Failed struct {
	ID       int64
	Body     string
	Cause    string
	Attempts int
	FailedAt time.Time
	// RetryAt is nil for a dead letter.
	RetryAt *time.Time
}

// Park keeps a failed message, so that it can leave the queue and the
// correlation table. Its wins count as held from then on. A second copy of a
// parked message changes nothing.
func (l *Ledger) Park(ctx context.Context, failed Failed) error {
	m, _ := message.Decode(failed.Body) // One that cannot be read has no wins to hold.
	digest := sha256.Sum256([]byte(failed.Body))
	err := l.post(ctx, []string{m.ActivityID}, func(p *posting) error {
		result, err := p.tx.ExecContext(ctx, "INSERT INTO failed_messages (digest, body, error, attempts, failed_at, retry_at) VALUES (?, ?, ?, ?, ?, ?)",
			digest[:], cut(failed.Body, maxFailedBody), cut(failed.Cause, maxFailedText), failed.Attempts, p.now, failed.RetryAt)
		b := p.books[m.ActivityID]
		if err != nil || b == nil {
			return err
		}
		id, err := result.LastInsertId()
		if err != nil {
			return err
		}
		b.wantRebuild = m.Epoch != b.epoch
		claims := bulk{head: "INSERT INTO parked_claims (order_id, message_id, activity_id, item_id, shopper_id, quantity)",
			tail: "ON DUPLICATE KEY UPDATE order_id = order_id"}
		for _, win := range m.Wins {
			claims.row().number(int64(win.OrderID)).number(id).str(m.ActivityID).str(win.ItemID).str(win.ShopperID).number(win.Quantity)
		}
		return claims.exec(ctx, p.tx)
	})
	if err != nil && !isServerError(err, errDuplicateKey) {
		return fmt.Errorf("keep a failed message: %w", err)
	}
	return nil
}

func cut(text string, limit int) []byte { return append([]byte{}, text[:min(len(text), limit)]...) }

// unstored selects the parked claims that have not become orders since.
const unstored = "FROM parked_claims p WHERE NOT EXISTS (SELECT 1 FROM orders WHERE id = p.order_id)"

func readParked(ctx context.Context, q querier, activityIDs []string) (map[string][]sale.Holder, error) {
	parked := map[string][]sale.Holder{}
	err := eachRow(ctx, q, func(rows *sql.Rows) error {
		var activityID string
		var h sale.Holder
		err := rows.Scan(&activityID, &h.OrderID, &h.ItemID, &h.ShopperID, &h.Quantity)
		parked[activityID] = append(parked[activityID], h)
		return err
	}, "SELECT activity_id, order_id, item_id, shopper_id, quantity "+unstored+" AND activity_id IN "+stringList(activityIDs))
	return parked, err
}

// ParkedOrder returns a queued order from a failed message, or ErrNoOrder.
func (l *Ledger) ParkedOrder(ctx context.Context, id sale.OrderID) (sale.Order, error) {
	failed, err := l.queryFailed(ctx, "id = (SELECT message_id FROM parked_claims WHERE order_id = ?)", int64(id))
	if err != nil {
		return sale.Order{}, err
	}
	for _, f := range failed {
		m, _ := message.Decode(f.Body)
		if order, found := m.Find(id); found {
			return order, nil
		}
	}
	return sale.Order{}, ErrNoOrder
}

func (l *Ledger) queryFailed(ctx context.Context, rest string, args ...any) ([]Failed, error) {
	failed, err := collect(ctx, l.db, func(rows *sql.Rows) (f Failed, err error) {
		err = rows.Scan(&f.ID, &f.Body, &f.Cause, &f.Attempts, &f.FailedAt, &f.RetryAt)
		return f, err
	}, "SELECT id, body, error, attempts, failed_at, retry_at FROM failed_messages WHERE "+rest, args...)
	if err != nil {
		return nil, fmt.Errorf("read failed messages: %w", err)
	}
	return failed, nil
}

// DueRetries returns failed messages whose next try is due.
func (l *Ledger) DueRetries(ctx context.Context, limit int) ([]Failed, error) {
	return l.queryFailed(ctx, "retry_at <= ? ORDER BY retry_at LIMIT ?", now(), limit)
}

// DeadLetters returns a page of the messages that are no longer tried.
func (l *Ledger) DeadLetters(ctx context.Context, after int64, limit int) ([]Failed, error) {
	return l.queryFailed(ctx, "retry_at IS NULL AND id > ? ORDER BY id LIMIT ?", after, limit)
}

// FailedAgain records a try. Of two services that made the same try, one counts.
func (l *Ledger) FailedAgain(ctx context.Context, f Failed) error {
	_, err := l.db.ExecContext(ctx, "UPDATE failed_messages SET error = ?, attempts = ?, failed_at = ?, retry_at = ? WHERE id = ? AND attempts = ?",
		cut(f.Cause, maxFailedText), f.Attempts, now(), f.RetryAt, f.ID, f.Attempts-1)
	return err
}

// Replay gives a failed message all its tries again, and returns it as it was.
func (l *Ledger) Replay(ctx context.Context, id int64) (Failed, error) {
	failed, err := l.failed(ctx, id)
	if err == nil {
		_, err = l.db.ExecContext(ctx, "UPDATE failed_messages SET attempts = 0, retry_at = ? WHERE id = ?", now(), id)
	}
	return failed, err
}

// Discard removes a dead letter that holds no shopper's win.
func (l *Ledger) Discard(ctx context.Context, id int64) (Failed, error) {
	failed, err := l.failed(ctx, id)
	if err != nil {
		return failed, err
	}
	var wins int
	if err := l.db.QueryRowContext(ctx, "SELECT COUNT(*) "+unstored+" AND message_id = ?", id).Scan(&wins); err != nil {
		return failed, err
	}
	if wins > 0 {
		return failed, sale.Errorf(sale.CodeConflict, "the message holds %d wins that are not stored; mend the cause and replay it", wins)
	}
	return failed, l.Unpark(ctx, id)
}

func (l *Ledger) failed(ctx context.Context, id int64) (Failed, error) {
	failed, err := l.queryFailed(ctx, "id = ?", id)
	if len(failed) == 0 {
		return Failed{}, cmp.Or(err, errNoDeadLetter)
	}
	return failed[0], nil
}

// Unpark forgets a failed message whose wins are stored.
func (l *Ledger) Unpark(ctx context.Context, id int64) error {
	return l.transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, "DELETE FROM parked_claims WHERE message_id = ?", id); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, "DELETE FROM failed_messages WHERE id = ?", id)
		return err
	})
}
