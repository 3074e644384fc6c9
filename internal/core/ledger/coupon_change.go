package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
)

// ChangeCoupons gives the unspent coupons that an item has issued so far a later
// expiry, or with none voids them, and returns how many that changed.
//
// It locks the activity only to write one row, which is all or nothing however
// many coupons there are. They are counted afterwards, while the sale goes on.
func (l *Ledger) ChangeCoupons(ctx context.Context, item ItemKey, expiresAt *time.Time) (changed int64, err error) {
	event := sale.Event{Type: sale.EventCouponsVoided, ActivityID: item.ActivityID, ItemID: item.ItemID, ExpiresAt: expiresAt}
	line := itemLine(staff.VoidCoupons, item)
	if expiresAt != nil {
		event.Type, line = sale.EventCouponsExtended, itemLine(staff.ExtendCoupons, item, sale.Set("expires_at", expiresAt))
	}
	var series int64
	err = l.post(ctx, []string{item.ActivityID}, func(p *posting) error {
		if _, err := p.namedStock(ctx, item); err != nil {
			return err
		}
		series = p.books[item.ActivityID].couponSeries
		change := bulk{head: "INSERT INTO coupon_changes (activity_id, item_id, series, at, expires_at)"}
		if err := change.row().str(item.ActivityID).str(item.ItemID).number(series).time(&p.now).time(expiresAt).exec(ctx, p.tx); err != nil {
			return err
		}
		if _, err := p.tx.ExecContext(ctx, "UPDATE activities SET coupon_series = coupon_series + 1 WHERE id = ?", item.ActivityID); err != nil {
			return err
		}
		p.log.add(staff.ActorOf(ctx), line)
		return p.wholeEvent(event)
	})
	if err != nil {
		return 0, fmt.Errorf("change coupons: %w", err)
	}
	return l.countChanged(ctx, item, series)
}

func (l *Ledger) countChanged(ctx context.Context, item ItemKey, series int64) (changed int64, err error) {
	const pageSize = 5000
	// Orders that come later have a later series, so a sale that sells on cannot keep this going.
	for after := sale.OrderID(0); ; {
		orders, err := queryOrders(ctx, l.db, `FORCE INDEX (by_activity) WHERE activity_id = ? AND id > ? AND item_id = ?
			AND coupon_code IS NOT NULL AND COALESCE(coupon_series, 0) <= ? ORDER BY id LIMIT ?`,
			item.ActivityID, int64(after), item.ItemID, series, pageSize)
		if err != nil {
			return 0, fmt.Errorf("count the coupons that have changed: %w", err)
		}
		for _, order := range orders {
			changed, after = changed+order.CountChanged(series), order.ID
		}
		if len(orders) < pageSize {
			return changed, nil
		}
	}
}

// readCouponChanges returns each item's changes, oldest first.
func readCouponChanges(ctx context.Context, q querier, activityIDs []string) (map[ItemKey][]sale.CouponChange, error) {
	changes := map[ItemKey][]sale.CouponChange{}
	err := eachRow(ctx, q, func(rows *sql.Rows) error {
		var item ItemKey
		var c sale.CouponChange
		err := rows.Scan(&item.ActivityID, &item.ItemID, &c.Series, &c.At, &c.ExpiresAt)
		changes[item] = append(changes[item], c)
		return err
	}, "SELECT activity_id, item_id, series, at, expires_at FROM coupon_changes WHERE activity_id IN "+stringList(activityIDs)+" ORDER BY activity_id, series")
	return changes, err
}
