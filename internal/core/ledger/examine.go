package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"flashsale/internal/core/sale"
)

// Examination is one consistent view of some activities, for the audit. The
// caller must close it.
type Examination struct {
	Activities []*Activity
	// Tallies are the items' counters, and Sums the same counted from the orders.
	Tallies Tallies
	Sums    map[ItemKey]OrderSums
	// Unapplied counts gate changes and the overbooked holds that are yet to be
	// cancelled, and Parked the wins in parked messages, of which Dead are no
	// longer tried. All are by activity.
	Unapplied, Parked, Dead map[string]int64
	// StrayPayments neither confirmed their order nor are due back.
	StrayPayments []sale.Payment
	// Overdrawn are the shoppers who have more than their allowance.
	Overdrawn []Overdraft
	view      *sql.Tx
}

// ItemKey names an item of an activity.
type ItemKey struct {
	ActivityID, ItemID string
}

// Overdraft is a shopper's live units of an item, or with no item of the activity,
// and the largest allowance that any of their orders was won under.
type Overdraft struct {
	ItemKey
	ShopperID        string
	Units, Allowance int64
}

// OrderSums counts an item's orders.
type OrderSums struct {
	Held, Sold, Orders, Live, Rejected int64
	// Unpaid orders must equal their Deadlines, and Paid ones their Payments.
	Unpaid, Deadlines, Paid, Payments int64
	// ItemSlots and ActivitySlots count the live orders that the unique key
	// guards under each limit scope, and Slots all that it guards.
	ItemSlots, ActivitySlots, Slots int64
	// Coded counts the orders that have a coupon code, and CodedUnits their units.
	Coded, CodedUnits int64
}

// Tally returns the sums as the item's row should have them.
func (s OrderSums) Tally() sale.Tally {
	return sale.Tally{Held: s.Held, Sold: s.Sold, Orders: s.Orders}
}

// Examine reads what the audit needs.
func (l *Ledger) Examine(ctx context.Context, activityIDs []string) (*Examination, error) {
	view, err := l.snapshot(ctx)
	if err != nil {
		return nil, fmt.Errorf("examine the ledger: %w", err)
	}
	e := &Examination{view: view, Sums: map[ItemKey]OrderSums{}}
	if err := e.read(ctx, activityIDs); err != nil {
		e.Close()
		return nil, fmt.Errorf("examine the ledger: %w", err)
	}
	return e, nil
}

const paymentConfirmedOrder = `o.id = CAST(p.order_id AS SIGNED) AND o.payment_id = p.payment_id AND o.amount = p.amount - p.extra_amount
	AND o.currency = p.currency AND o.status IN ('confirmed', 'refunded')`

func (e *Examination) read(ctx context.Context, activityIDs []string) error {
	found, err := queryActivities(ctx, e.view, "id IN "+stringList(activityIDs)+" ORDER BY id")
	if err != nil {
		return err
	}
	for _, a := range found {
		if a.Spec.Discarded() { // Its orders are on their way out.
			activityIDs = slices.DeleteFunc(slices.Clone(activityIDs), func(id string) bool { return id == a.ID })
		} else {
			e.Activities = append(e.Activities, a)
		}
	}
	ids := stringList(activityIDs)
	if e.Tallies, err = readTallies(ctx, e.view, "activity_id IN "+ids); err != nil {
		return err
	}
	if err := e.readSums(ctx, ids); err != nil {
		return err
	}
	if err := e.readOverdrafts(ctx); err != nil {
		return err
	}
	for counts, from := range map[*map[string]int64]string{
		&e.Unapplied: "FROM gate_changes WHERE TRUE",
		&e.Parked:    unstored,
		&e.Dead:      unstored + " AND message_id IN (SELECT id FROM failed_messages WHERE retry_at IS NULL)",
	} {
		if *counts, err = e.countByActivity(ctx, from+" AND activity_id IN "+ids); err != nil {
			return err
		}
	}
	if err := e.countUnpayable(ctx, ids); err != nil {
		return err
	}
	e.StrayPayments, err = collect(ctx, e.view, func(rows *sql.Rows) (p sale.Payment, err error) {
		err = rows.Scan(&p.PaymentID, &p.OrderID, &p.ActivityID)
		return p, err
	}, `SELECT payment_id, order_id, activity_id FROM payments p WHERE activity_id IN `+ids+` AND outcome <> 'refund_due'
		AND NOT EXISTS (SELECT 1 FROM orders o WHERE `+paymentConfirmedOrder+`) LIMIT 100`)
	return err
}

func (e *Examination) readSums(ctx context.Context, ids string) error {
	const live = "status IN ('unpaid', 'confirmed')"
	return eachRow(ctx, e.view, func(rows *sql.Rows) error {
		var key ItemKey
		var s OrderSums
		err := rows.Scan(&key.ActivityID, &key.ItemID, &s.Held, &s.Sold, &s.Orders, &s.Live, &s.Rejected,
			&s.Unpaid, &s.Deadlines, &s.Paid, &s.Payments, &s.ItemSlots, &s.ActivitySlots, &s.Slots, &s.Coded, &s.CodedUnits)
		e.Sums[key] = s
		return err
	}, `SELECT activity_id, item_id,
		SUM(IF(status = 'unpaid', quantity, 0)),
		SUM(IF(status = 'confirmed' OR (status = 'refunded' AND NOT restocked), quantity, 0)),
		COUNT(*), SUM(`+live+`), SUM(status = 'rejected'), SUM(status = 'unpaid'),
		SUM(IF(status = 'unpaid', EXISTS (SELECT 1 FROM holds WHERE order_id = o.id), 0)),
		SUM(amount > 0 AND status IN ('confirmed', 'refunded')),
		SUM(IF(payment_id IS NULL, 0, EXISTS (SELECT 1 FROM payments p WHERE p.outcome = 'confirmed' AND `+paymentConfirmedOrder+`))),
		SUM(`+live+` AND SUBSTRING_INDEX(slot, '/', 1) <=> item_id), SUM(`+live+` AND slot <=> ''), COUNT(slot),
		COUNT(coupon_code), SUM(IF(coupon_code IS NULL, 0, quantity))
		FROM orders o WHERE activity_id IN `+ids+` GROUP BY activity_id, item_id`)
}

func (e *Examination) readOverdrafts(ctx context.Context) error {
	var ids []string
	for _, a := range e.Activities {
		if a.Spec.HasAllowance() || a.Pending != nil && a.Pending.HasAllowance() {
			ids = append(ids, a.ID)
		}
	}
	for column, item := range map[string]string{"activity_allowance": "''", "item_allowance": "item_id"} {
		found, err := collect(ctx, e.view, func(rows *sql.Rows) (o Overdraft, err error) {
			err = rows.Scan(&o.ActivityID, &o.ItemID, &o.ShopperID, &o.Units, &o.Allowance)
			return o, err
		}, `SELECT activity_id, `+item+` AS item, shopper_id, SUM(quantity) AS units, MAX(`+column+`) AS allowance
			FROM orders WHERE activity_id IN `+stringList(ids)+` AND status IN ('unpaid', 'confirmed')
			GROUP BY activity_id, item, shopper_id HAVING units > allowance LIMIT 100`)
		if err != nil {
			return err
		}
		e.Overdrawn = append(e.Overdrawn, found...)
	}
	return nil
}

func (e *Examination) countByActivity(ctx context.Context, from string) (map[string]int64, error) {
	counts := map[string]int64{}
	err := eachRow(ctx, e.view, func(rows *sql.Rows) error {
		var id string
		var count int64
		err := rows.Scan(&id, &count)
		counts[id] = count
		return err
	}, "SELECT activity_id, COUNT(*) "+from+" GROUP BY activity_id")
	return counts, err
}

// Holders passes an activity's live orders to visit, up to size at a time.
func (e *Examination) Holders(ctx context.Context, activityID string, size int, visit func([]sale.LiveClaim) error) error {
	return eachHolder(ctx, e.view, activityID, e.Tallies[activityID], size, visit)
}

// Close ends the view.
func (e *Examination) Close() { _ = bounded(e.view.Rollback) }
