package ledger

import (
	"context"
	"database/sql"
	"errors"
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
	// viewer is the connection of the view.
	viewer *sql.Conn
}

// BeginEpoch raises the epochs of those activities that are still at the given
// ones, and decides their pending edits. Their gates must be closed, and every
// win from before must have reached the ledger.
func (l *Ledger) BeginEpoch(ctx context.Context, current map[string]int64) (*Epoch, error) {
	ids := slices.Sorted(maps.Keys(current))
	writer, viewer, err := l.twoConnections(ctx)
	if err != nil {
		return nil, fmt.Errorf("begin an epoch: %w", err)
	}
	defer func() { _ = bounded(writer.Close) }() // It only goes back to the pool.
	epoch := &Epoch{viewer: viewer}
	err = transactOn(ctx, writer, func(tx *sql.Tx) error {
		epoch.endView()
		*epoch = Epoch{viewer: viewer}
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
		if epoch.view, err = snapshotOn(ctx, viewer); err != nil {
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

// twoConnections lets one caller at a time wait for a second connection, and
// before it has locked anything. Otherwise callers that each hold one could use
// up the pool, and wait for each other.
func (l *Ledger) twoConnections(ctx context.Context) (first, second *sql.Conn, err error) {
	select {
	case l.pairing <- struct{}{}:
		defer func() { <-l.pairing }()
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	if first, err = l.db.Conn(ctx); err != nil {
		return nil, nil, err
	}
	if second, err = l.db.Conn(ctx); err != nil {
		return nil, nil, errors.Join(err, first.Close())
	}
	return first, second, nil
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
	// A draw that the edit adds may be where the entries came from.
	if err := sale.CheckDraw(a.Spec, next, tallies); err != nil && a.Spec.Draw != nil {
		return asRefusal(err), nil
	}
	if err := sale.CheckOrders(next, tallies); err != nil {
		return asRefusal(err), nil
	}
	// Entries do not say which terms they were made under. Those are taken to be
	// the old ones, unless the edit adds the line or the draw.
	if !sale.HasOrders(tallies) {
		if !a.Spec.KeepsLine() || a.Spec.Draw == nil && next.Draw != nil {
			return nil, nil
		}
		return asRefusal(sale.CheckEdit(a.Spec, next, tallies)), nil
	}
	// The remaining rules forbid a change after the first order. Orders do not say
	// which pool they came from, so a move is refused unless they need it.
	if movesItems(a.Spec, next) && sale.CheckOrders(a.Spec, tallies) == nil {
		return asRefusal(sale.FixedByOrders("an item's pool")), nil
	}
	if sale.CodeOf(sale.CheckEdit(a.Spec, next, tallies)) != sale.CodeConflict {
		return nil, nil
	}
	if refusal, err := codesObjection(ctx, q, a, tallies); refusal != nil || err != nil {
		return refusal, err
	}
	var limited []string
	for _, item := range next.Items {
		if item.MaxPerShopper > 0 {
			limited = append(limited, item.ID)
		}
	}
	var broken bool
	err := q.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM orders WHERE activity_id = ? AND (currency <> ? OR (slot = '') <> ?
		OR (activity_allowance IS NULL) <> ? OR (item_allowance IS NOT NULL) <> ((item_id IN `+stringList(limited)+`) IS TRUE)))`,
		a.ID, next.Currency, next.LimitScope == sale.ScopeActivity, next.MaxPerShopper == 0).Scan(&broken)
	if err != nil || !broken {
		return nil, err
	}
	return asRefusal(sale.CheckEdit(a.Spec, next, tallies)), nil
}

// codesObjection refuses a change in an item's use of own codes, unless its orders were won under it.
func codesObjection(ctx context.Context, q querier, a *Activity, tallies map[string]sale.Tally) (*sale.Error, error) {
	for _, item := range a.Pending.Items {
		per := item.Coupon.OwnCodesPer()
		if old, kept := a.Spec.Item(item.ID); !kept || old.Coupon.OwnCodesPer() == per || tallies[item.ID].Orders == 0 {
			continue
		}
		orders, err := queryOrders(ctx, q, "WHERE activity_id = ? AND item_id = ? LIMIT 1", a.ID, item.ID)
		if err != nil || len(orders) == 0 || orders[0].CouponTerms.OwnCodesPer() != per {
			return asRefusal(sale.CodesFixed(item.ID)), err
		}
	}
	return nil, nil
}

func asRefusal(err error) *sale.Error {
	refusal, _ := errors.AsType[*sale.Error](err)
	return refusal
}

func movesItems(current, next *sale.Spec) bool {
	return slices.ContainsFunc(current.Items, func(old sale.Item) bool {
		item, kept := next.Item(old.ID)
		return kept && item.Pool != old.Pool
	})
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
	e.endView()
	_ = bounded(e.viewer.Close) // It only goes back to the pool.
}

func (e *Epoch) endView() {
	if e.view != nil {
		_ = bounded(e.view.Rollback) // It wrote nothing.
	}
}
