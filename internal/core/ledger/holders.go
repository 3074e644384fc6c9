package ledger

import (
	"context"
	"database/sql"
	"slices"

	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

// holders are the live orders of some shoppers.
type holders map[holderKey][]liveOrder

type holderKey struct {
	activityID, shopperID string
}

type liveOrder struct {
	sale.LiveClaim
	slot      string
	allowance sale.Allowance
}

// slotOf names the place of a win, of which the unique key gives a shopper one.
func slotOf(m *message.Message, win *message.Win) string {
	return sale.JoinKey(m.LimitScope.Slot(win.ItemID), win.Key)
}

func (h holders) read(ctx context.Context, tx *sql.Tx, activityID string, shoppers []string) error {
	slices.Sort(shoppers)
	for chunk := range slices.Chunk(slices.Compact(shoppers), maxRows) {
		err := eachRow(ctx, tx, func(rows *sql.Rows) error {
			var o liveOrder
			err := rows.Scan(&o.ShopperID, &o.slot, &o.ItemID, &o.Quantity, &o.allowance.Activity, &o.allowance.Item)
			key := holderKey{activityID, o.ShopperID}
			h[key] = append(h[key], o)
			return err
		}, `SELECT shopper_id, slot, item_id, quantity, COALESCE(activity_allowance, 0), COALESCE(item_allowance, 0)
			FROM orders FORCE INDEX (one_live_order) WHERE activity_id = ? AND slot IS NOT NULL AND shopper_id IN `+stringList(chunk), activityID)
		if err != nil {
			return err
		}
	}
	return nil
}

// admit adds a win to its shopper's live orders, if their limits allow it.
//
// Wins reach the ledger in any order, and an allowance may be edited between
// them. The gate checked all of these orders together when it granted the last
// of them, so they must fit the largest allowance that any of them carries.
func (h holders) admit(m *message.Message, win *message.Win) bool {
	key, slot, widest := holderKey{m.ActivityID, win.ShopperID}, slotOf(m, win), win.Allowance
	var orders []sale.LiveClaim
	for _, o := range h[key] {
		if o.slot == slot {
			return false
		}
		orders, widest.Activity = append(orders, o.LiveClaim), max(widest.Activity, o.allowance.Activity)
		if o.ItemID == win.ItemID {
			widest.Item = max(widest.Item, o.allowance.Item)
		}
	}
	if win.Quantity > widest.Remaining(orders, win.ItemID) {
		return false
	}
	h[key] = append(h[key], liveOrder{win.LiveClaim, slot, win.Allowance})
	return true
}

// eachHolder passes an activity's live orders to visit, up to size at a time.
func eachHolder(ctx context.Context, q querier, activityID string, tallies map[string]sale.Tally, size int, visit func([]sale.LiveClaim) error) error {
	if !sale.HasOrders(tallies) {
		return nil
	}
	return inChunks(ctx, q, size, func(rows *sql.Rows) (h sale.LiveClaim, err error) {
		var slot string
		err = rows.Scan((*int64)(&h.OrderID), &h.ItemID, &h.ShopperID, &h.Quantity, &slot)
		_, h.Key = sale.CutKey(slot)
		return h, err
	}, visit, "SELECT id, item_id, shopper_id, quantity, slot FROM orders WHERE activity_id = ? AND slot IS NOT NULL", activityID)
}
