package ledger

import (
	"bytes"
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
		coupon_terms, coupon_series, activity_allowance, item_allowance, sku)`
	// shortestRun is the number of like orders from which they get a statement of their own.
	shortestRun = 24
	longestRun  = 4096
)

// room fills the column of that name.
var room = bytes.Repeat([]byte{'.'}, 64)

// newOrders gathers the rows of one transaction's new orders.
//
// Parsing is a third of what the server spends on a row, and the orders of a rush
// differ in five columns at most. So a run of like orders is written by one SELECT
// that names the shared values once and reads the others from a JSON array.
type newOrders struct {
	now     time.Time
	runs    map[likeness]*run
	inOrder []*run
	holds   bulk
	// terms are the last that were spelled, as the orders of a message share theirs.
	terms storedTerms
}

// likeness is all that decides the values which a run shares.
type likeness struct {
	activityID, itemID, slot, currency, sku string
	status                                  sale.Status
	quantity, amount                        int64
	coupon                                  couponLikeness
	payWithin                               time.Duration
	allowance                               sale.Allowance
	// keyed orders have a slot that ends with their own key.
	keyed bool
	// granted orders have an entry each, and so are never written as a run.
	granted bool
	// Odd shopper ids and codes would need escaping in SQL or JSON, and travel in hexadecimal.
	oddShopper, oddCode bool
}

// couponLikeness is zero for an order that gets no coupon.
type couponLikeness struct {
	exists        bool
	value, series int64
	expiresAt     time.Time
	// spelledTerms is empty for plain ones.
	spelledTerms string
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
		holds: bulk{head: "INSERT INTO holds (order_id, activity_id, item_id, expires_at)"},
	}
}

func (n *newOrders) add(m *message.Message, win *message.Win, order *sale.Order, codes []string) {
	like := likeness{
		activityID: order.ActivityID, itemID: order.ItemID, slot: m.LimitScope.Slot(order.ItemID), currency: order.Currency,
		status: order.Status, quantity: order.Quantity, amount: order.Amount, payWithin: m.PayWithin,
		allowance: win.Allowance, sku: win.SKU, keyed: win.Key != "", granted: win.EntryID != 0, coupon: n.couponOf(order),
		oddShopper: isOdd(order.ShopperID),
	}
	own := ownValues{id: order.ID, shopperID: order.ShopperID, claimedAt: order.ClaimedAt, key: win.Key, entryID: win.EntryID}
	if order.Status == sale.StatusUnpaid {
		n.holds.row().number(int64(order.ID)).str(order.ActivityID).str(order.ItemID).time(new(n.now.Add(m.PayWithin + m.Grace)))
	}
	if len(codes) > 0 {
		own.couponCode, like.oddCode = codes[0], isOdd(codes[0])
	}
	r := n.runs[like]
	if r == nil || len(r.orders) == longestRun {
		r = &run{likeness: like}
		n.runs[like], n.inOrder = r, append(n.inOrder, r)
	}
	r.orders = append(r.orders, own)
}

func isOdd(text string) bool { return !isPlain(text) || strings.Contains(text, `"`) }

func appendText(rows []byte, text string, odd bool) []byte {
	if odd {
		return hex.AppendEncode(rows, []byte(text))
	}
	return append(rows, text...)
}

func (n *newOrders) couponOf(order *sale.Order) couponLikeness {
	terms := order.CouponTerms
	if terms == nil {
		return couponLikeness{}
	}
	like := couponLikeness{exists: true, value: terms.Value, series: order.CouponSeries, spelledTerms: n.terms.spell(terms)}
	if terms.ExpiresAt != nil {
		like.expiresAt = *terms.ExpiresAt
	}
	return like
}

func (c *couponLikeness) spell(row *bulk) {
	switch {
	case !c.exists:
		row.null().null()
	case c.expiresAt.IsZero():
		row.number(c.value).null()
	default:
		row.number(c.value).time(&c.expiresAt)
	}
	row.nonempty(c.spelledTerms).nonzero(c.series)
}

func (l *likeness) hasCouponCode() bool { return l.coupon.exists && l.status == sale.StatusConfirmed }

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
			row.nonempty(own.couponCode).spelled(r.spellSlot(own.key)).nonzero(int64(own.entryID)).spelled(shared)
		}
	}
	return execAll(ctx, q, &orders, &n.holds)
}

// sharedValues spells the columns from activity_id on.
func (l *likeness) sharedValues(now time.Time) string {
	row := new(bulk).str(l.activityID).str(l.itemID).number(l.quantity).number(l.amount).str(l.currency).str(string(l.status))
	var payBy, confirmedAt, closedAt *time.Time
	var closedBy, filler []byte
	switch l.status {
	case sale.StatusUnpaid:
		payBy, filler = new(now.Add(l.payWithin)), room
	case sale.StatusConfirmed:
		confirmedAt = &now
	default:
		closedAt, closedBy = &now, []byte(sale.ClosedByLedger)
	}
	row.time(payBy).time(confirmedAt).time(closedAt).bytes(closedBy).bytes(filler)
	l.coupon.spell(row)
	row.nonzero(l.allowance.Activity).nonzero(l.allowance.Item).nonempty(l.sku)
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
		rows = appendText(rows, own.shopperID, r.oddShopper)
		if own.couponCode != "" || r.keyed {
			rows = appendText(append(rows, `","`...), own.couponCode, r.oddCode)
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
	if r.oddCode {
		code = "UNHEX(code)"
	}
	if r.keyed && r.status.Live() {
		slot, moreColumns = "CONCAT("+slot+", '/', UNHEX(claim_key))", moreColumns+", claim_key "+text+" PATH '$[4]'"
	}
	// Saying that the rows are ASCII spares the server a tenth of its work on them.
	return fmt.Sprintf(`%s SELECT id, %s, TIMESTAMP '%s' + INTERVAL later MICROSECOND, %s, %s, NULL, %s
		FROM JSON_TABLE(_ascii'[%s]', '$[*]' COLUMNS (id BIGINT PATH '$[0]', later BIGINT PATH '$[1]', shopper %s PATH '$[2]'%s)) AS own`,
		insertOrders, shopper, first.UTC().Format(timeLayout), code, slot, shared, rows[1:], text, moreColumns)
}
