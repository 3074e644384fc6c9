package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"flashsale/internal/core/sale"
)

// ExpireDue expires a batch of orders whose time to pay is over, and reports
// whether more may be due.
func (l *Ledger) ExpireDue(ctx context.Context) (more bool, err error) {
	var ids []sale.OrderID
	var activityIDs []string
	err = eachRow(ctx, l.db, func(rows *sql.Rows) error {
		var id sale.OrderID
		var activityID string
		err := rows.Scan(&id, &activityID)
		if ids = append(ids, id); !slices.Contains(activityIDs, activityID) {
			activityIDs = append(activityIDs, activityID)
		}
		return err
	}, "SELECT order_id, activity_id FROM holds FORCE INDEX (by_expiry) WHERE expires_at <= ? ORDER BY expires_at LIMIT ?", now(), maxRows)
	if err == nil {
		err = l.withUnpaid(ctx, activityIDs, ids, func(p *posting, order *sale.Order) error { return p.end(ctx, expired, order) })
	}
	if err != nil {
		return false, fmt.Errorf("expire orders: %w", err)
	}
	return len(ids) == maxRows, nil
}

// withUnpaid visits, in one posting, those of the orders that are still unpaid
// under their activities' locks.
func (l *Ledger) withUnpaid(ctx context.Context, activityIDs []string, ids []sale.OrderID, visit func(*posting, *sale.Order) error) error {
	if len(ids) == 0 {
		return nil
	}
	return l.post(ctx, activityIDs, func(p *posting) error {
		orders, err := readOrders(ctx, p.tx, ids)
		if err != nil {
			return err
		}
		unpaid := make(map[sale.OrderID]bool, len(orders))
		for n := range orders {
			if order := &orders[n]; order.Status == sale.StatusUnpaid {
				unpaid[order.ID] = true
				if err := visit(p, order); err != nil {
					return err
				}
			}
		}
		for _, id := range ids {
			if !unpaid[id] { // A hold with no unpaid order must not come up again.
				p.endedHolds = append(p.endedHolds, id)
			}
		}
		return nil
	})
}

// OverbookedItem has more units held than can be paid for.
type OverbookedItem struct {
	ItemKey
	// Unsold is the largest hold that a payment could still confirm.
	Unsold int64
	// Orders rises with every new hold.
	Orders int64
}

// OverbookedItems lists the items that are overbooked now.
func (l *Ledger) OverbookedItems(ctx context.Context) ([]OverbookedItem, error) {
	return overbookedItems(ctx, l.db, "TRUE")
}

func overbookedItems(ctx context.Context, q querier, where string) ([]OverbookedItem, error) {
	items, err := collect(ctx, q, func(rows *sql.Rows) (item OverbookedItem, err error) {
		err = rows.Scan(&item.ActivityID, &item.ItemID, &item.Unsold, &item.Orders)
		return item, err
	}, "SELECT activity_id, id, stock - sold, orders FROM items WHERE held > 0 AND held + sold > stock AND "+where)
	return items, failedTo("read overbooked items", err)
}

const fromItemHolds = " FROM holds h STRAIGHT_JOIN orders o ON o.id = h.order_id WHERE h.activity_id = ? AND h.item_id = ?"

// LargestHold returns the most units in one unpaid order of the item. It reads every hold.
func (l *Ledger) LargestHold(ctx context.Context, item ItemKey) (units int64, err error) {
	err = l.db.QueryRowContext(ctx, "SELECT COALESCE(MAX(quantity), 0)"+fromItemHolds, item.ActivityID, item.ItemID).Scan(&units)
	return units, failedTo("read the largest hold", err)
}

// unpayableHolds returns a batch of the item's holds that want more than is unsold.
func unpayableHolds(ctx context.Context, q querier, item OverbookedItem) ([]sale.OrderID, error) {
	return collect(ctx, q, scanValue[sale.OrderID], "SELECT order_id"+fromItemHolds+" AND quantity > ? LIMIT ?",
		item.ActivityID, item.ItemID, item.Unsold, maxRows)
}

// CancelUnpayable cancels a batch of the item's holds that no payment could
// confirm, and reports whether there may be more.
func (l *Ledger) CancelUnpayable(ctx context.Context, item OverbookedItem) (more bool, err error) {
	ids, err := unpayableHolds(ctx, l.db, item)
	if err == nil {
		err = l.withUnpaid(ctx, []string{item.ActivityID}, ids, func(p *posting, order *sale.Order) error {
			// A refund or a restock may have made room since the item was read.
			s, err := p.stock(ctx, order.ActivityID, order.ItemID)
			if err != nil || order.Quantity <= s.Unsold() {
				return err
			}
			return p.end(ctx, overbooked, order)
		})
	}
	if err != nil {
		return false, fmt.Errorf("cancel overbooked orders: %w", err)
	}
	return len(ids) == maxRows, nil
}

// countUnpayable keeps an activity from looking at rest before the expirer has come to it.
func (e *Examination) countUnpayable(ctx context.Context, activityIDs string) error {
	items, err := overbookedItems(ctx, e.view, "activity_id IN "+activityIDs)
	if err != nil {
		return err
	}
	for _, item := range items {
		ids, err := unpayableHolds(ctx, e.view, item)
		if err != nil {
			return err
		}
		e.Unapplied[item.ActivityID] += int64(len(ids))
	}
	return nil
}
