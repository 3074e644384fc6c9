package ledger

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"flashsale/internal/core/sale"
)

// maxRows bounds the orders that one statement, event row or gate change covers.
// It is below the 1,000 values at which MariaDB turns a list into a join.
const maxRows = 900

// posting is one transaction on orders. It gathers their changes and what follows
// from them (counts, changes for the gate, events), and writes each once, at the end.
type posting struct {
	tx     *sql.Tx
	now    time.Time
	books  map[string]*book
	events []eventRun
	// payments are the stored ones that it has read, and its own, by id.
	payments map[string]sale.Payment
	updates
	couponRows
	sums orderSums
	// log has lines only for changes by staff.
	log logRows
}

// book is a locked activity within a posting.
type book struct {
	id        string
	epoch     int64
	archived  bool
	sealed    bool
	rehearsal bool
	// couponSeries is that of the coupons which are issued now.
	couponSeries int64
	shelf
	returns     []sale.Return
	wantRebuild bool
}

// post runs work with the activities locked, and commits it with its consequences.
func (l *Ledger) post(ctx context.Context, activityIDs []string, work func(*posting) error) error {
	if err := l.awaitLocks(ctx, activityIDs); err != nil {
		return err
	}
	return l.postAfter(ctx, func(p *posting) error { return p.lock(ctx, activityIDs) }, work)
}

// postAfter is post for a caller that has its own way to lock.
func (l *Ledger) postAfter(ctx context.Context, lock, work func(*posting) error) error {
	var changedGate bool
	err := l.transact(ctx, func(tx *sql.Tx) error {
		p := &posting{tx: tx, books: map[string]*book{}, updates: newUpdates(), couponRows: newCouponRows(), sums: orderSums{}, log: newLogRows()}
		if err := lock(p); err != nil {
			return err
		}
		p.now = now()
		if err := work(p); err != nil {
			return err
		}
		if err := p.writeUpdates(ctx, tx); err != nil {
			return err
		}
		if err := p.writeCoupons(ctx, tx); err != nil {
			return err
		}
		if err := p.sums.write(ctx, tx); err != nil {
			return err
		}
		if err := p.log.exec(ctx, tx); err != nil {
			return err
		}
		for _, b := range p.books {
			changed, err := p.closeBook(ctx, b)
			if err != nil {
				return err
			}
			changedGate = changedGate || changed
		}
		return p.writeEvents(ctx)
	})
	if err == nil && changedGate {
		l.changed.Send()
	}
	return err
}

// awaitLocks waits, holding no lock, for those of several activities that are
// locked. A posting that waited for one while it held the others would let one
// stuck sale hold up the payments of the rest.
func (l *Ledger) awaitLocks(ctx context.Context, activityIDs []string) error {
	if len(activityIDs) < 2 {
		return nil
	}
	free, err := collect(ctx, l.db, scanValue[string], "SELECT id FROM activities WHERE id IN "+stringList(activityIDs)+" ORDER BY id FOR UPDATE SKIP LOCKED")
	for _, id := range activityIDs {
		if _, isFree := slices.BinarySearch(free, id); !isFree && err == nil {
			_, err = l.db.ExecContext(ctx, "SELECT id FROM activities WHERE id = ? FOR UPDATE", id)
		}
	}
	return err
}

const bookColumns = "a.id, a.epoch, a.archived_at IS NOT NULL, a.sealed, a.rehearsal, a.coupon_series"

func (b *book) fields() []any {
	return []any{&b.id, &b.epoch, &b.archived, &b.sealed, &b.rehearsal, &b.couponSeries}
}

func (p *posting) lock(ctx context.Context, activityIDs []string) error {
	if len(activityIDs) == 0 {
		return nil
	}
	return eachRow(ctx, p.tx, func(rows *sql.Rows) error {
		b := &book{}
		err := rows.Scan(b.fields()...)
		p.books[b.id] = b
		return err
	}, "SELECT "+bookColumns+" FROM activities a WHERE id IN "+stringList(activityIDs)+" ORDER BY id FOR UPDATE")
}

// lockWithItem locks an activity and reads one of its items in the same query, which spares a
// lone payment a round trip. An item that shares a bound is left for stock to read with the others.
func (p *posting) lockWithItem(ctx context.Context, item ItemKey) error {
	if item.ActivityID == "" {
		return nil
	}
	err := eachRow(ctx, p.tx, func(rows *sql.Rows) error {
		b := &book{}
		_, err := b.scan(rows, b.fields()...)
		p.books[b.id] = b
		return err
	}, "SELECT "+shelfColumns+", "+bookColumns+` FROM activities a STRAIGHT_JOIN items i ON i.activity_id = a.id
		WHERE a.id = ? AND i.id = ? AND i.shared_bounds = '' FOR UPDATE`, item.ActivityID, item.ItemID)
	if err == nil && len(p.books) == 0 {
		return p.lock(ctx, []string{item.ActivityID})
	}
	return err
}

// closeBook writes the book's counts, and what its gate must hear.
func (p *posting) closeBook(ctx context.Context, b *book) (changedGate bool, err error) {
	soldChanged, err := p.writeCounts(ctx, b)
	if err != nil {
		return false, err
	}
	if b.archived {
		return false, nil
	}
	if b.wantRebuild {
		if _, err := p.tx.ExecContext(ctx, "UPDATE activities SET rebuild_wanted = TRUE, unsettled = TRUE WHERE id = ?", b.id); err != nil {
			return false, err
		}
	}
	return len(soldChanged)+len(b.returns) > 0, recordGateChange(ctx, p.tx, b.id, soldChanged, b.returns)
}
