package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"flashsale/internal/core/draw"
	"flashsale/internal/core/sale"
)

// Entries passes an activity's entries to visit, up to size at a time, with the highest
// serial so far. One whose win is parked has won, as its units count as held.
func (e *Epoch) Entries(ctx context.Context, activityID string, size int, visit func(entries []sale.AdminEntry, serial int64) error) error {
	parked := map[sale.EntryID]sale.OrderID{}
	err := eachRow(ctx, e.view, func(rows *sql.Rows) error {
		var entry, order int64
		err := rows.Scan(&entry, &order)
		parked[sale.EntryID(entry)] = sale.OrderID(order)
		return err
	}, "SELECT entry_id, order_id "+unstored+" AND entry_id <> 0 AND activity_id = ?", activityID)
	if err != nil {
		return err
	}
	var highest int64
	return inChunks(ctx, e.view, size, func(rows *sql.Rows) (entry sale.AdminEntry, err error) {
		var serial int64
		err = rows.Scan(append(entryFields(&entry), &serial)...)
		if order, won := parked[entry.ID]; won {
			entry.Status, entry.Reason, entry.OrderID = sale.EntryWon, nil, &order
		}
		highest = max(highest, serial)
		return entry, err
	}, func(entries []sale.AdminEntry) error { return visit(entries, highest) },
		"SELECT "+entryColumns+", serial FROM entries WHERE activity_id = ?", activityID)
}

// Line passes the waiting entries that have an order to visit, from the last in line to the first.
func (e *Epoch) Line(ctx context.Context, a *Activity, size int, visit func([]sale.Waiter) error) error {
	err := inChunks(ctx, e.view, size, scanWaiter, visit, selectWaiters+"NOT in_draw ORDER BY place DESC, id DESC", a.ID)
	if err != nil || a.Seed == "" {
		return err
	}
	return eachDrawn(ctx, e.view, a, size, visit)
}

// DrawnLine is Epoch.Line for the entries of a draw that is drawn.
func (l *Ledger) DrawnLine(ctx context.Context, a *Activity, size int, visit func([]sale.Waiter) error) error {
	return eachDrawn(ctx, l.db, a, size, visit)
}

const selectWaiters = "SELECT id, shopper_id FROM entries WHERE activity_id = ? AND status = 'waiting' AND "

func scanWaiter(rows *sql.Rows) (w sale.Waiter, err error) {
	err = rows.Scan((*int64)(&w.ID), &w.ShopperID)
	return w, err
}

func eachDrawn(ctx context.Context, q querier, a *Activity, size int, visit func([]sale.Waiter) error) error {
	var ids []sale.EntryID
	var shoppers []packedTexts
	err := inChunks(ctx, q, size, scanWaiter, func(waiters []sale.Waiter) error {
		for _, w := range waiters {
			ids = append(ids, w.ID)
		}
		shoppers = append(shoppers, packShoppers(waiters))
		return nil
	}, selectWaiters+"in_draw", a.ID)
	if err != nil {
		return fmt.Errorf("read a draw's entries: %w", err)
	}
	order := draw.Order(a.Seed, ids)
	slices.Reverse(order)
	waiters := make([]sale.Waiter, 0, size)
	for chunk := range slices.Chunk(order, size) {
		waiters = waiters[:0]
		for _, n := range chunk {
			waiters = append(waiters, sale.Waiter{ID: ids[n], ShopperID: shoppers[int(n)/size].at(int(n) % size)})
		}
		if err := visit(waiters); err != nil {
			return err
		}
	}
	return nil
}

// packedTexts holds many short texts in half the memory that a string each would take.
type packedTexts struct {
	joined string
	starts []int32
}

func packShoppers(waiters []sale.Waiter) packedTexts {
	texts, starts := make([]string, len(waiters)), make([]int32, len(waiters)+1)
	for n, w := range waiters {
		texts[n], starts[n+1] = w.ShopperID, starts[n]+int32(len(w.ShopperID))
	}
	return packedTexts{strings.Join(texts, ""), starts}
}

func (p packedTexts) at(n int) string { return p.joined[p.starts[n]:p.starts[n+1]] }
