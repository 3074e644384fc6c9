package ledger

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
)

// erasure is the transaction that replaces a shopper's id.
type erasure struct {
	*traces
	tx        *sql.Tx
	pseudonym string
	sale.Erasure
}

// Erase replaces a shopper's id with a random one everywhere but in a block, and
// deletes their account, all or nothing. It locks only archived activities, so it holds up no sale.
func (l *Ledger) Erase(ctx context.Context, shopperID string) (_ sale.Erasure, err error) {
	defer func() { err = failedTo("erase a shopper", err) }()
	found := &traces{shopperID: shopperID}
	if err := found.findOrdersAndEntries(ctx, l.db); err != nil {
		return sale.Erasure{}, err
	}
	if err := requireArchived(ctx, l.db, found.activityIDs...); err != nil {
		return sale.Erasure{}, err
	}
	if err := found.findTheRest(ctx, l.db); err != nil {
		return sale.Erasure{}, err
	}
	var e erasure
	err = l.post(ctx, found.activityIDs, func(p *posting) error {
		e = erasure{traces: found, tx: p.tx, pseudonym: "erased-" + strings.ToLower(rand.Text())}
		for _, step := range []func(context.Context) error{e.inDeadLetters, e.inEvents, e.inReasons, e.refuseLateOrders, e.inRows} {
			if err := step(ctx); err != nil {
				return err
			}
		}
		if e.Erasure != (sale.Erasure{}) {
			p.log.add(staff.ActorOf(ctx), staff.Line{Action: staff.EraseShopper, Target: e.pseudonym})
		}
		return p.tx.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM blocks WHERE shopper_id = ?)", shopperID).Scan(&e.Blocked)
	})
	return e.Erasure, err
}

// requireArchived needs no lock, since an archived activity stays so.
func requireArchived(ctx context.Context, q querier, activityIDs ...string) error {
	running, err := collect(ctx, q, scanValue[string], "SELECT id FROM activities WHERE archived_at IS NULL AND id IN "+stringList(activityIDs)+" LIMIT 1")
	if err == nil && len(running) > 0 {
		return sale.StillTakesPart(running[0])
	}
	return err
}

// refuseLateOrders is for a shopper who has won during the search. That order would keep the id while its events lost it,
// so this must follow inEvents.
func (e *erasure) refuseLateOrders(ctx context.Context) error {
	ordered, err := e.activitiesWithOrders(ctx, e.tx)
	if err != nil {
		return err
	}
	for _, activityID := range ordered {
		if !slices.Contains(e.activityIDs, activityID) {
			return sale.StillTakesPart(activityID)
		}
	}
	return nil
}

// change runs a statement, and adds the rows that it changed to count.
func (e *erasure) change(ctx context.Context, count *int64, statement string, args ...any) error {
	result, err := e.tx.ExecContext(ctx, statement, args...)
	if err != nil || count == nil {
		return err
	}
	changed, err := result.RowsAffected()
	*count += changed
	return err
}

func (e *erasure) inRows(ctx context.Context) error {
	err := e.change(ctx, &e.Orders, "UPDATE orders SET shopper_id = ? WHERE shopper_id = ? AND activity_id IN "+stringList(e.activityIDs), e.pseudonym, e.shopperID)
	if err != nil {
		return err
	}
	for activityID, ids := range e.entryIDs {
		err := e.change(ctx, &e.Entries, "UPDATE entries SET shopper_id = ? WHERE activity_id = ? AND shopper_id = ? AND id IN "+numberList(ids),
			e.pseudonym, activityID, e.shopperID)
		if err != nil {
			return err
		}
	}
	// A username names its shopper as well as the id does, so nothing of an account can stay.
	if err := e.change(ctx, &e.Accounts, "DELETE FROM accounts WHERE username IN "+stringList(e.usernames)); err != nil {
		return err
	}
	return e.change(ctx, &e.LogLines, "UPDATE staff_log SET target = ? WHERE "+aboutShopper, e.pseudonym, e.shopperID)
}

const aboutShopper = "target = ? AND action IN ('" + string(staff.BlockShopper) + "', '" + string(staff.UnblockShopper) + "')"

// inEvents first searches the events since the search. Under the locks, no more can name the shopper.
func (e *erasure) inEvents(ctx context.Context) error {
	if err := e.findEvents(ctx, e.tx); err != nil {
		return err
	}
	for _, id := range e.eventIDs {
		var whole []byte
		if err := e.tx.QueryRowContext(ctx, "SELECT whole FROM events WHERE last_id = ?", id).Scan(&whole); err != nil {
			return err
		}
		event, err := readWhole(whole)
		if err != nil {
			return err
		}
		// Replacing bytes keeps all else as it was, also in an event of an older format.
		whole = bytes.ReplaceAll(whole, member("shopper_id", e.shopperID), member("shopper_id", e.pseudonym))
		if event.Order != nil && event.Order.RefundReason != nil {
			reason, reword := *event.Order.RefundReason, e.rewordOthers
			if event.Order.ShopperID == e.shopperID {
				reword = e.rewordOwn
			}
			whole = bytes.ReplaceAll(whole, member("refund_reason", reason), member("refund_reason", reword(reason)))
		}
		if err := e.change(ctx, nil, "UPDATE events SET whole = ? WHERE last_id = ?", whole, id); err != nil {
			return err
		}
	}
	return nil
}

func (e *erasure) inDeadLetters(ctx context.Context) error {
	for _, id := range e.letterIDs {
		var body, cause string
		err := e.tx.QueryRowContext(ctx, "SELECT body, error FROM failed_messages WHERE id = ? FOR UPDATE", id).Scan(&body, &cause)
		if errors.Is(err, sql.ErrNoRows) {
			continue
		} else if err != nil {
			return err
		}
		m, err := message.Decode(body)
		if err != nil {
			return sale.Errorf(sale.CodeConflict, "dead letter %d cannot be read, and seems to name the shopper; discard it first", id)
		}
		replaced := m.ReplaceShopper(body, e.shopperID, e.pseudonym)
		if replaced == body {
			continue
		}
		if err := requireArchived(ctx, e.tx, m.ActivityID); err != nil {
			return err
		}
		err = e.change(ctx, &e.DeadLetters, "UPDATE failed_messages SET body = ?, error = ? WHERE id = ?", []byte(replaced), e.reword(cause, maxParkedText), id)
		if err != nil {
			return err
		}
	}
	return e.change(ctx, nil, "UPDATE parked_claims SET shopper_id = ? WHERE shopper_id = ? AND message_id IN "+numberList(e.letterIDs), e.pseudonym, e.shopperID)
}
