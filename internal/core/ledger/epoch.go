package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"

	"flashsale/internal/core/sale"
)

// Epoch is the ledger at the moment when some activities' epochs were raised.
// The caller must close it.
type Epoch struct {
	Activities []*Activity
	// Tallies count parked claims as held.
	Tallies Tallies
	parked  map[string][]sale.LiveClaim
	view    *sql.Tx
}

// BeginEpoch raises the epochs of those activities that are still at the given
// ones, and decides their pending edits. Their gates must be closed, and every
// win from before must have reached the ledger.
func (l *Ledger) BeginEpoch(ctx context.Context, current map[string]int64) (*Epoch, error) {
	ids := slices.Sorted(maps.Keys(current))
	epoch := &Epoch{}
	err := l.transact(ctx, func(tx *sql.Tx) error {
		epoch.Close()
		*epoch = Epoch{}
		locked, err := lockActivities(ctx, tx, ids)
		if err != nil {
			return err
		}
		if epoch.Tallies, epoch.parked, err = readTaken(ctx, tx, ids); err != nil {
			return err
		}
		objections := map[string]*sale.Error{}
		for id, a := range locked {
			if objections[id], err = objection(ctx, tx, a, epoch.Tallies[id]); err != nil {
				return err
			}
		}
		// Holders are read later from this view, so that a million of them do
		// not keep the locks from the orders that wait for them.
		if epoch.view, err = l.snapshot(ctx); err != nil {
			return err
		}
		return changeLocked(ctx, tx, ids, locked, func(id string, a *Activity) *Activity {
			if a == nil || a.Epoch != current[id] || a.Gone() {
				return nil
			}
			a.beginEpoch(objections[id])
			epoch.Activities = append(epoch.Activities, a)
			return a
		})
	})
	if err != nil {
		epoch.Close()
		return nil, fmt.Errorf("begin an epoch: %w", err)
	}
	return epoch, nil
}

func (a *Activity) beginEpoch(objection *sale.Error) {
	if objection != nil {
		a.Refuse(*objection)
	} else if a.Pending != nil {
		a.Accept()
	}
	// By the clock, epochs rise also across a restored backup and a reused id.
	a.Epoch = max(a.Epoch+1, now().UnixMilli())
	a.RebuildWanted, a.Unsynced = false, true
}

// readTaken reads the counts with the parked claims added, and those claims.
func readTaken(ctx context.Context, q querier, ids []string) (Tallies, map[string][]sale.LiveClaim, error) {
	tallies, err := readTallies(ctx, q, "activity_id IN "+stringList(ids))
	if err != nil {
		return nil, nil, err
	}
	parked, err := readParkedClaims(ctx, q, ids)
	for id, holders := range parked {
		for _, holder := range holders {
			if tally, ok := tallies[id][holder.ItemID]; ok {
				tally.Held += holder.Quantity
				tally.Orders++
				tallies[id][holder.ItemID] = tally
			}
		}
	}
	return tallies, parked, err
}

// objection says why a pending edit cannot stand beside the orders. The lost
// gate may have been selling under it already, so it is kept if it can be.
func objection(ctx context.Context, q querier, a *Activity, tallies map[string]sale.Tally) (*sale.Error, error) {
	next := a.Pending
	if next == nil {
		return nil, nil
	}
	for id, tally := range tallies {
		item, kept := next.Item(id)
		if tally.Orders > 0 && (!kept || next.Deleted) {
			return &sale.Error{Code: sale.CodeConflict, Detail: fmt.Sprintf("item %s has orders", id)}, nil
		}
		if kept && (tally.Sold > item.Stock || tally.Taken() > item.Stock+item.Overbook) {
			detail := fmt.Sprintf("item %s: %d units are already held or sold", id, tally.Taken())
			return &sale.Error{Code: sale.CodeStockBelowTaken, Detail: detail}, nil
		}
	}
	if next.Currency == a.Spec.Currency && next.LimitScope == a.Spec.LimitScope {
		return nil, nil
	}
	var broken bool
	err := q.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM orders WHERE activity_id = ? AND (currency <> ? OR (slot = '') <> ?))",
		a.ID, next.Currency, next.LimitScope == sale.ScopeActivity).Scan(&broken)
	if err != nil || !broken {
		return nil, err
	}
	return &sale.Error{Code: sale.CodeConflict, Detail: "currency and limit_scope cannot change once the activity has orders"}, nil
}

// Holders passes an activity's live claims to visit, up to size at a time.
func (e *Epoch) Holders(ctx context.Context, activityID string, size int, visit func([]sale.LiveClaim) error) error {
	// Parked claims go first: in a shared slot, the stored order must win.
	for chunk := range slices.Chunk(e.parked[activityID], size) {
		if err := visit(chunk); err != nil {
			return err
		}
	}
	return eachHolder(ctx, e.view, activityID, e.Tallies[activityID], size, visit)
}

// Close ends the view of the ledger.
func (e *Epoch) Close() {
	if e.view != nil {
		_ = bounded(e.view.Rollback) // It wrote nothing.
	}
}

func eachHolder(ctx context.Context, q querier, activityID string, tallies map[string]sale.Tally, size int, visit func([]sale.LiveClaim) error) error {
	if !slices.ContainsFunc(slices.Collect(maps.Values(tallies)), func(t sale.Tally) bool { return t.Orders > 0 }) {
		return nil
	}
	chunk := make([]sale.LiveClaim, 0, size)
	err := eachRow(ctx, q, func(rows *sql.Rows) (err error) {
		var h sale.LiveClaim
		if err := rows.Scan((*int64)(&h.OrderID), &h.ItemID, &h.ShopperID, &h.Quantity); err != nil {
			return err
		}
		if chunk = append(chunk, h); len(chunk) == size {
			err, chunk = visit(chunk), chunk[:0]
		}
		return err
	}, "SELECT id, item_id, shopper_id, quantity FROM orders WHERE activity_id = ? AND slot IS NOT NULL", activityID)
	if err != nil || len(chunk) == 0 {
		return err
	}
	return visit(chunk)
}
