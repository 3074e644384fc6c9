package chaos

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"flashsale/internal/core/sale"
)

// ledger is one activity's rows. The product's counters are left unread: units
// are summed from the orders themselves.
type ledger struct {
	orders   map[sale.OrderID]order
	payments map[string]sale.Outcome
}

type order struct {
	id            sale.OrderID
	shopper, item string
	quantity      int64
	status        sale.Status
	paymentID     sql.NullString
	code          sql.NullString
	claimedAt     time.Time
	closedAt      sql.NullTime
}

// readLedger finds payments by the prefix of their ids, so that it also sees
// those that the product could not tie to an order.
func readLedger(ctx context.Context, db *sql.DB, activityID string) (ledger, error) {
	stored := ledger{orders: map[sale.OrderID]order{}, payments: map[string]sale.Outcome{}}
	orders := eachRow(ctx, db, func(rows *sql.Rows) error {
		var o order
		err := rows.Scan(&o.id, &o.shopper, &o.item, &o.quantity, &o.status, &o.paymentID, &o.code, &o.claimedAt, &o.closedAt)
		stored.orders[o.id] = o
		return err
	}, `SELECT id, shopper_id, item_id, quantity, status, payment_id, coupon_code, claimed_at, closed_at FROM orders WHERE activity_id = ?`, activityID)
	payments := eachRow(ctx, db, func(rows *sql.Rows) error {
		var id string
		var outcome sale.Outcome
		err := rows.Scan(&id, &outcome)
		stored.payments[id] = outcome
		return err
	}, `SELECT payment_id, outcome FROM payments WHERE payment_id LIKE ?`, activityID+"/%")
	return stored, errors.Join(orders, payments)
}

func eachRow(ctx context.Context, db *sql.DB, scan func(*sql.Rows) error, query, argument string) error {
	rows, err := db.QueryContext(ctx, query, argument)
	if err != nil {
		return fmt.Errorf("read the ledger: %w", err)
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return fmt.Errorf("read the ledger: %w", err)
		}
	}
	return rows.Err()
}

// units sums an item's orders of one status.
func (l ledger) units(itemID string, status sale.Status) (sum int64) {
	for _, o := range l.orders {
		if o.item == itemID && o.status == status {
			sum += o.quantity
		}
	}
	return sum
}

// taken is how many units of the item are held or sold.
func (l ledger) taken(itemID string) int64 {
	return l.units(itemID, sale.StatusConfirmed) + l.units(itemID, sale.StatusUnpaid)
}

// leftIn is how many units of the pool no order holds.
func (l ledger) leftIn(pool sale.Pool, items []sale.Item) int64 {
	left := pool.Stock
	for _, item := range items {
		if item.Pool == pool.ID {
			left -= l.taken(item.ID)
		}
	}
	return left
}

// unsold is how many units of the item should be on sale now.
func (l ledger) unsold(terms sale.Definition, item sale.Item) int64 {
	left := released(item, time.Now()) - l.taken(item.ID)
	if item.ID == coded {
		left = min(left, ownCodes-l.taken(item.ID))
	}
	for _, pool := range terms.Pools {
		if pool.ID == item.Pool {
			left = min(left, l.leftIn(pool, terms.Items))
		}
	}
	return left
}
