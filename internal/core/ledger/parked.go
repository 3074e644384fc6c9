package ledger

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
)

const (
	// maxParkedBody is several times the largest message that a gate writes.
	maxParkedBody = 2 << 20
	maxParkedText = 2 << 10
)

var errNoDeadLetter = sale.Errorf(sale.CodeNotFound, "no such dead letter")

// quotedDuplicate is where the server's error may quote a coupon code.
var quotedDuplicate = regexp.MustCompile(`(?s)Duplicate entry '.*' for key`)

// Parked is a message that could not be stored.
type Parked struct {
	ID       int64
	Body     string
	Cause    string
	Attempts int
	FailedAt time.Time
	// RetryAt is nil for a dead letter.
	RetryAt *time.Time
}

// Park keeps a message that cannot be stored, so that it can leave the queue and the
// outbox. Its wins count as held from then on. A second copy of a
// parked message changes nothing.
func (l *Ledger) Park(ctx context.Context, parked Parked) error {
	m, _ := message.Decode(parked.Body) // One that cannot be read has no wins to hold.
	digest := sha256.Sum256([]byte(parked.Body))
	err := l.post(ctx, []string{m.ActivityID}, func(p *posting) error {
		result, err := p.tx.ExecContext(ctx, "INSERT INTO failed_messages (digest, body, error, attempts, failed_at, retry_at) VALUES (?, ?, ?, ?, ?, ?)",
			digest[:], cut(parked.Body, maxParkedBody), cut(parked.Cause, maxParkedText), parked.Attempts, p.now, parked.RetryAt)
		b := p.books[m.ActivityID]
		if err != nil || b == nil {
			return err
		}
		id, err := result.LastInsertId()
		if err != nil {
			return err
		}
		b.wantRebuild = m.Epoch != b.epoch
		claims := bulk{head: "INSERT INTO parked_claims (order_id, message_id, activity_id, item_id, shopper_id, quantity, claim_key, entry_id)",
			tail: "ON DUPLICATE KEY UPDATE order_id = order_id"}
		for _, win := range m.Wins {
			claims.row().number(int64(win.OrderID)).number(id).str(m.ActivityID).str(win.ItemID).str(win.ShopperID).number(win.Quantity).str(win.Key).
				number(int64(win.EntryID))
		}
		return claims.exec(ctx, p.tx)
	})
	if err != nil && !isServerError(err, errDuplicateKey) {
		return fmt.Errorf("park a message: %w", err)
	}
	return nil
}

func cut(text string, limit int) []byte { return append([]byte{}, text[:min(len(text), limit)]...) }

// unstored selects the parked claims that have not become orders since. An order
// that only shares the id is another win.
const unstored = `FROM parked_claims p WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.id = p.order_id
	AND o.activity_id = p.activity_id AND o.item_id = p.item_id AND o.shopper_id = p.shopper_id AND o.quantity = p.quantity)`

func readParkedClaims(ctx context.Context, q querier, activityIDs []string) (map[string][]sale.LiveClaim, error) {
	parked := map[string][]sale.LiveClaim{}
	err := eachRow(ctx, q, func(rows *sql.Rows) error {
		var activityID string
		var h sale.LiveClaim
		err := rows.Scan(&activityID, &h.OrderID, &h.ItemID, &h.ShopperID, &h.Quantity, &h.Key)
		parked[activityID] = append(parked[activityID], h)
		return err
	}, "SELECT activity_id, order_id, item_id, shopper_id, quantity, claim_key "+unstored+" AND activity_id IN "+stringList(activityIDs))
	return parked, err
}

// ParkedOrder returns a queued order from a parked message, or ErrNoOrder.
func (l *Ledger) ParkedOrder(ctx context.Context, id sale.OrderID) (sale.Order, error) {
	parked, err := l.queryParked(ctx, "id = (SELECT message_id FROM parked_claims WHERE order_id = ?)", int64(id))
	if err != nil {
		return sale.Order{}, err
	}
	for _, one := range parked {
		m, _ := message.Decode(one.Body)
		if order, found := m.Find(id); found {
			return order, nil
		}
	}
	return sale.Order{}, ErrNoOrder
}

func (l *Ledger) queryParked(ctx context.Context, rest string, args ...any) ([]Parked, error) {
	parked, err := collect(ctx, l.db, func(rows *sql.Rows) (one Parked, err error) {
		err = rows.Scan(&one.ID, &one.Body, &one.Cause, &one.Attempts, &one.FailedAt, &one.RetryAt)
		one.Cause = quotedDuplicate.ReplaceAllLiteralString(one.Cause, "Duplicate entry for key")
		return one, err
	}, "SELECT id, body, error, attempts, failed_at, retry_at FROM failed_messages WHERE "+rest, args...)
	return parked, failedTo("read parked messages", err)
}

// DueRetries returns parked messages whose next try is due.
func (l *Ledger) DueRetries(ctx context.Context, limit int) ([]Parked, error) {
	return l.queryParked(ctx, "retry_at <= ? ORDER BY retry_at LIMIT ?", now(), limit)
}

// ParkedFilter selects parked messages.
type ParkedFilter struct {
	// Dead leaves out those that are still tried.
	Dead       bool
	Descending bool
}

// ParkedMessages returns a page of the parked messages, by id.
func (l *Ledger) ParkedMessages(ctx context.Context, filter ParkedFilter, after int64, limit int) ([]Parked, error) {
	var where conditions
	ordering := page(&where, "id", after, filter.Descending)
	if filter.Dead {
		where.add("retry_at IS NULL")
	}
	return l.queryParked(ctx, where.String()+ordering, append(where.args, limit)...)
}

// FailedAgain records a try. Of two services that made the same try, one counts.
func (l *Ledger) FailedAgain(ctx context.Context, one Parked) error {
	_, err := l.db.ExecContext(ctx, "UPDATE failed_messages SET error = ?, attempts = ?, failed_at = ?, retry_at = ? WHERE id = ? AND attempts = ?",
		cut(one.Cause, maxParkedText), one.Attempts, now(), one.RetryAt, one.ID, one.Attempts-1)
	return err
}

// Replay gives a parked message all its tries again, and returns it as it was.
func (l *Ledger) Replay(ctx context.Context, id int64) (Parked, error) {
	parked, err := l.parked(ctx, id)
	if err != nil {
		return parked, err
	}
	m, _ := message.Decode(parked.Body) // One that cannot be read names no activity.
	return parked, l.transact(ctx, func(tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, "UPDATE failed_messages SET attempts = 0, retry_at = ? WHERE id = ?", now(), id)
		if !affected(result, err) {
			return err
		}
		return writeLine(ctx, tx, letterLine(staff.ReplayDeadLetter, id, &m, sale.Changed("attempts", parked.Attempts, 0)))
	})
}

func letterLine(action staff.Action, id int64, m *message.Message, change sale.FieldChange) staff.Line {
	return staff.Line{Action: action, Target: strconv.FormatInt(id, 10), ActivityID: m.ActivityID, Changes: changes{change}}
}

// Discard removes a dead letter. Without force, it refuses one that holds a
// shopper's win, or that cannot be read and so may hold one.
func (l *Ledger) Discard(ctx context.Context, id int64, force bool) (Parked, error) {
	parked, err := l.parked(ctx, id)
	if err != nil {
		return parked, err
	}
	m, unreadable := message.Decode(parked.Body)
	wins, err := l.Unstored(ctx, m)
	switch {
	case err != nil:
		return parked, err
	case unreadable != nil && !force:
		return parked, sale.Errorf(sale.CodeConflict, "the message may hold wins, and can only be discarded by force: %v", unreadable)
	case wins > 0 && !force:
		return parked, sale.Errorf(sale.CodeConflict, "the message holds wins or entries that are not stored (%d); mend the cause and replay it", wins)
	}
	return parked, l.post(ctx, []string{m.ActivityID}, func(p *posting) error {
		if b := p.books[m.ActivityID]; b != nil {
			b.wantRebuild = wins > 0 // The gate still counts them as held.
		}
		removed, err := unpark(ctx, p.tx, id)
		if removed {
			p.log.add(staff.ActorOf(ctx), letterLine(staff.DiscardDeadLetter, id, &m, sale.Changed("unstored", wins, 0)))
		}
		return err
	})
}

// Unstored counts the wins of a message that are not orders, by id and content, and its changes of entries that are not made.
func (l *Ledger) Unstored(ctx context.Context, m message.Message) (int, error) {
	changes, err := l.storedChanges(ctx, &m)
	if err != nil {
		return 0, err
	}
	count := m.Len() - changes
	for wins := range slices.Chunk(m.Wins, maxRows) {
		ids := make([]sale.OrderID, len(wins))
		for n, win := range wins {
			ids[n] = win.OrderID
		}
		orders, err := readOrders(ctx, l.db, ids)
		if err != nil {
			return 0, fmt.Errorf("seek the orders of a message: %w", err)
		}
		for _, order := range orders {
			if won, _ := m.Find(order.ID); sameWin(order, won) {
				count--
			}
		}
	}
	return count, nil
}

func (l *Ledger) parked(ctx context.Context, id int64) (Parked, error) {
	parked, err := l.queryParked(ctx, "id = ?", id)
	if len(parked) == 0 {
		return Parked{}, cmp.Or(err, errNoDeadLetter)
	}
	return parked[0], nil
}

// Unpark forgets a parked message whose wins are stored.
func (l *Ledger) Unpark(ctx context.Context, id int64) error {
	return l.transact(ctx, func(tx *sql.Tx) error {
		_, err := unpark(ctx, tx, id)
		return err
	})
}

func unpark(ctx context.Context, tx *sql.Tx, id int64) (removed bool, err error) {
	if _, err := tx.ExecContext(ctx, "DELETE FROM parked_claims WHERE message_id = ?", id); err != nil {
		return false, err
	}
	result, err := tx.ExecContext(ctx, "DELETE FROM failed_messages WHERE id = ?", id)
	return affected(result, err), err
}
