package ledger

import (
	"context"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

const (
	insertOrders = `INSERT INTO orders (id, shopper_id, claimed_at, coupon_code, slot, entry_id, activity_id, item_id, quantity, amount,
		currency, status, pay_by, confirmed_at, closed_at, closed_by, room, coupon_value, coupon_expires_at,
		activity_allowance, item_allowance, sku)`
	// shortestRun is the number of like orders from which they get a statement of their own.
	shortestRun = 24
	longestRun  = 4096
	// room fills the column of that name.
	room = "................"
)

// newOrders gathers the rows of one transaction's new orders.
//
// Parsing is a third of what the server spends on a row, and the orders of a rush
// differ in five columns at most. So a run of like orders is written by one SELECT
// that names the shared values once and reads the others from a JSON array.
type newOrders struct {
	now            time.Time
	runs           map[likeness]*run
	inOrder        []*run
	holds, coupons bulk
}

// likeness is all that decides the values which a run shares.
type likeness struct {
	activityID, itemID, slot, currency, sku string
	status                                  sale.Status
	quantity, amount, couponValue           int64
	couponExpiresAt                         time.Time
	payWithin                               time.Duration
	allowance                               sale.Allowance
	// keyed orders have a slot that ends with their own key.
	keyed bool
	// granted orders have an entry each, and so are never written as a run.
	granted bool
	// oddShopper ids would need escaping in SQL or JSON, and travel in hexadecimal.
	oddShopper bool
}

type run struct {
	likeness
	orders []ownValues
}

type ownValues struct {
	id         sale.OrderID
	shopperID  string
	claimedAt  time.Time
	couponCode string
	key        string
	entryID    sale.EntryID
}

func startOrders(now time.Time) *newOrders {
	return &newOrders{
		now: now, runs: map[likeness]*run{},
		holds:   bulk{head: "INSERT INTO holds (order_id, activity_id, item_id, expires_at)"},
		coupons: bulk{head: "INSERT INTO coupons (code, order_id)"},
	}
}

func (n *newOrders) add(m *message.Message, win *message.Win, order *sale.Order) {
	like := likeness{
		activityID: order.ActivityID, itemID: order.ItemID, slot: m.LimitScope.Slot(order.ItemID), currency: order.Currency,
		status: order.Status, quantity: order.Quantity, amount: order.Amount, payWithin: m.PayWithin,
		allowance: win.Allowance, sku: win.SKU, keyed: win.Key != "", granted: win.EntryID != 0,
		oddShopper: !isPlain(order.ShopperID) || strings.Contains(order.ShopperID, `"`),
	}
	own := ownValues{id: order.ID, shopperID: order.ShopperID, claimedAt: order.ClaimedAt, key: win.Key, entryID: win.EntryID}
	if order.CouponValue != nil {
		like.couponValue = *order.CouponValue
	}
	if order.CouponExpiresAt != nil {
		like.couponExpiresAt = *order.CouponExpiresAt
	}
	if order.Status == sale.StatusUnpaid {
		n.holds.row().number(int64(order.ID)).str(order.ActivityID).str(order.ItemID).time(new(n.now.Add(m.PayWithin + m.Grace)))
	}
	if like.hasCouponCode() {
		own.couponCode = sale.NewCouponCode()
		n.coupons.row().str(own.couponCode).number(int64(order.ID))
	}
	r := n.runs[like]
	if r == nil || len(r.orders) == longestRun {
		r = &run{likeness: like}
		n.runs[like], n.inOrder = r, append(n.inOrder, r)
	}
	r.orders = append(r.orders, own)
}

func (l *likeness) hasCouponCode() bool { return l.couponValue > 0 && l.status == sale.StatusConfirmed }

func (n *newOrders) write(ctx context.Context, q querier) error {
	orders := bulk{head: insertOrders}
	for _, r := range n.inOrder {
		shared := r.sharedValues(n.now)
		if len(r.orders) >= shortestRun && !r.granted {
			orders.statements = append(orders.statements, r.insertSelect(shared))
			continue
		}
		for _, own := range r.orders {
			row := orders.row().number(int64(own.id)).str(own.shopperID).time(&own.claimedAt)
			if own.couponCode == "" {
				row.null()
			} else {
				row.str(own.couponCode)
			}
			if row.spelled(r.spellSlot(own.key)); r.granted {
				row.number(int64(own.entryID))
			} else {
				row.null()
			}
			row.spelled(shared)
		}
	}
	return execAll(ctx, q, &orders, &n.holds, &n.coupons)
}

// sharedValues spells the columns from activity_id on.
func (l *likeness) sharedValues(now time.Time) string {
	row := new(bulk).str(l.activityID).str(l.itemID).number(l.quantity).number(l.amount).str(l.currency).str(string(l.status))
	var payBy, confirmedAt, closedAt *time.Time
	var closedBy, filler []byte
	switch l.status {
	case sale.StatusUnpaid:
		payBy, filler = new(now.Add(l.payWithin)), []byte(room)
	case sale.StatusConfirmed:
		confirmedAt = &now
	default:
		closedAt, closedBy = &now, []byte(sale.ClosedByLedger)
	}
	row.time(payBy).time(confirmedAt).time(closedAt).bytes(closedBy).bytes(filler)
	switch {
	case l.couponValue == 0:
		row.null().null()
	case l.couponExpiresAt.IsZero():
		row.number(l.couponValue).null()
	default:
		row.number(l.couponValue).time(&l.couponExpiresAt)
	}
	for _, units := range []int64{l.allowance.Activity, l.allowance.Item} {
		if units == 0 {
			row.null()
		} else {
			row.number(units)
		}
	}
	if l.sku == "" {
		row.null()
	} else {
		row.str(l.sku)
	}
	return string(row.text[:len(row.text)-1])
}

func (l *likeness) spellSlot(key string) string {
	if !l.status.Live() {
		return "NULL"
	}
	return string(appendString(nil, sale.JoinKey(l.slot, key)))
}

func (r *run) insertSelect(shared string) string {
	first := r.orders[0].claimedAt
	rows := make([]byte, 0, 64*len(r.orders))
	for _, own := range r.orders {
		rows = append(strconv.AppendInt(append(rows, ",["...), int64(own.id), 10), ',')
		rows = append(strconv.AppendInt(rows, 1000*(own.claimedAt.UnixMilli()-first.UnixMilli()), 10), `,"`...)
		if r.oddShopper {
			rows = hex.AppendEncode(rows, []byte(own.shopperID))
		} else {
			rows = append(rows, own.shopperID...)
		}
		if own.couponCode != "" || r.keyed {
			rows = append(append(rows, `","`...), own.couponCode...)
		}
		if r.keyed {
			rows = hex.AppendEncode(append(rows, `","`...), []byte(own.key))
		}
		rows = append(rows, `"]`...)
	}
	const text = "VARCHAR(256) CHARACTER SET ascii"
	shopper, code, slot, moreColumns := "shopper", "NULL", r.spellSlot(""), ""
	if r.oddShopper {
		shopper = "UNHEX(shopper)"
	}
	if r.hasCouponCode() {
		code, moreColumns = "code", ", code "+text+" PATH '$[3]'"
	}
	if r.keyed && r.status.Live() {
		slot, moreColumns = "CONCAT("+slot+", '/', UNHEX(claim_key))", moreColumns+", claim_key "+text+" PATH '$[4]'"
	}
	return fmt.Sprintf(`%s SELECT id, %s, TIMESTAMP '%s' + INTERVAL later MICROSECOND, %s, %s, NULL, %s
		FROM JSON_TABLE('[%s]', '$[*]' COLUMNS (id BIGINT PATH '$[0]', later BIGINT PATH '$[1]', shopper %s PATH '$[2]'%s)) AS own`,
		insertOrders, shopper, first.UTC().Format(timeLayout), code, slot, shared, rows[1:], text, moreColumns)
}
