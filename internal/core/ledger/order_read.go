package ledger

import (
	"context"
	"database/sql"
	"math"
	"strings"
	"time"

	"flashsale/internal/core/sale"
)

// ErrNoOrder says that the ledger has no such order. It may still be queued.
var ErrNoOrder = sale.Errorf(sale.CodeNotFound, "no such order")

const orderColumns = `id, activity_id, item_id, shopper_id, quantity, amount, currency, status, claimed_at, pay_by,
	payment_id, confirmed_at, closed_at, closed_by, restocked, coupon_code, coupon_value, coupon_expires_at, redeemed_at,
	entry_id, sku, coupon_terms, COALESCE(coupon_series, 0), refund_reason`

// annotationColumns are today's titles of the activity and the item, whether it is a rehearsal, whether a payment
// was ever due back, and whether a coupon may have been spent or changed. Few orders need a further query.
const annotationColumns = `,
	(SELECT title FROM titles t WHERE t.activity_id = orders.activity_id AND t.item_id = '' ORDER BY after_event DESC LIMIT 1),
	(SELECT title FROM titles t WHERE t.activity_id = orders.activity_id AND t.item_id = orders.item_id ORDER BY after_event DESC LIMIT 1),
	EXISTS (SELECT 1 FROM titles t WHERE t.activity_id = orders.activity_id AND t.item_id = '' AND rehearsal),
	EXISTS (SELECT 1 FROM refunds_due d WHERE d.order_id = orders.id),
	coupon_code IS NOT NULL AND (EXISTS (SELECT 1 FROM redemptions r WHERE r.order_id = orders.id)
		OR EXISTS (SELECT 1 FROM coupon_changes c WHERE c.activity_id = orders.activity_id))`

// scanOrder reads orderColumns, and any further ones into more.
func scanOrder(rows *sql.Rows, stored *storedTerms, more ...any) (o sale.Order, err error) {
	var code *string
	var spelledTerms sql.RawBytes
	err = rows.Scan(append([]any{
		(*int64)(&o.ID), &o.ActivityID, &o.ItemID, &o.ShopperID, &o.Quantity, &o.Amount, &o.Currency,
		(*string)(&o.Status), &o.ClaimedAt, &o.PayBy, &o.PaymentID, &o.ConfirmedAt, &o.ClosedAt, &o.ClosedBy,
		&o.Restocked, &code, &o.CouponValue, &o.CouponExpiresAt, &o.RedeemedAtWhenEnded,
		&o.EntryID, &o.SKU, &spelledTerms, &o.CouponSeries, &o.RefundReason,
	}, more...)...)
	if err != nil {
		return o, err
	}
	// Version 1 of the schema set redeemed_at on live orders too.
	if o.Live = o.Status.Live(); o.Live {
		o.RedeemedAtWhenEnded = nil
	}
	terms, err := stored.of(&o, spelledTerms)
	if o.SetCouponTerms(terms); code != nil && terms != nil && o.ConfirmedAt != nil {
		o.AddCoupons(*code)
	}
	return o, err
}

// queryOrders reads orders with their coupons. rest is what follows FROM orders.
func queryOrders(ctx context.Context, q querier, rest string, args ...any) ([]sale.Order, error) {
	var terms storedTerms
	orders, err := collect(ctx, q, func(rows *sql.Rows) (sale.Order, error) { return scanOrder(rows, &terms) },
		"SELECT "+orderColumns+" FROM orders "+rest, args...)
	if err != nil {
		return nil, err
	}
	return orders, readCoupons(ctx, q, orders, true)
}

// queryAnnotated is queryOrders with annotations. It mostly takes one query, as every winner polls it.
func (l *Ledger) queryAnnotated(ctx context.Context, rest string, args ...any) ([]sale.Order, error) {
	var terms storedTerms
	var anyDue, anyHistory bool
	orders, err := collect(ctx, l.db, func(rows *sql.Rows) (sale.Order, error) {
		var activityTitle, itemTitle sql.NullString
		var rehearsal, due, history bool
		o, err := scanOrder(rows, &terms, &activityTitle, &itemTitle, &rehearsal, &due, &history)
		o.Annotations = sale.Annotations{ActivityTitle: activityTitle.String, ItemTitle: itemTitle.String, Rehearsal: rehearsal}
		anyDue, anyHistory = anyDue || due, anyHistory || history
		return o, err
	}, "SELECT "+orderColumns+annotationColumns+" FROM orders "+rest, args...)
	if err == nil && anyDue {
		err = l.annotate(ctx, orders)
	}
	if err != nil {
		return nil, err
	}
	return orders, readCoupons(ctx, l.db, orders, anyHistory)
}

func readOrders(ctx context.Context, q querier, ids []sale.OrderID) ([]sale.Order, error) {
	return queryOrders(ctx, q, "WHERE id IN "+numberList(ids)+" ORDER BY id")
}

func (l *Ledger) ordersByID(ctx context.Context, ids []sale.OrderID) (map[sale.OrderID]sale.Order, error) {
	orders, err := l.queryAnnotated(ctx, "WHERE id IN "+numberList(ids))
	return keyed(orders, func(o *sale.Order) sale.OrderID { return o.ID }), failedTo("read orders", err)
}

func keyed[K comparable, V any](rows []V, key func(*V) K) map[K]V {
	byKey := make(map[K]V, len(rows))
	for n := range rows {
		byKey[key(&rows[n])] = rows[n]
	}
	return byKey
}

// Order returns a stored order, or ErrNoOrder.
func (l *Ledger) Order(ctx context.Context, id sale.OrderID) (sale.Order, error) {
	return l.orderReads.Do(ctx, "", id)
}

// BareOrder is Order without the annotations, which RecordPayment does not need.
func (l *Ledger) BareOrder(ctx context.Context, id sale.OrderID) (sale.Order, error) {
	return l.bareReads.Do(ctx, "", id)
}

func (l *Ledger) bareOrdersByID(ctx context.Context, ids []sale.OrderID) (map[sale.OrderID]sale.Order, error) {
	orders, err := readOrders(ctx, l.db, ids)
	return keyed(orders, func(o *sale.Order) sale.OrderID { return o.ID }), failedTo("read orders", err)
}

// OrderFilter selects orders. An empty field filters nothing.
type OrderFilter struct {
	ActivityID string
	ShopperID  string
	Status     sale.Status
	PaymentID  string
	// ClaimedFrom is the first moment that counts, and ClaimedBefore the first that does not.
	ClaimedFrom, ClaimedBefore time.Time
	Descending                 bool
	withCoupon                 bool
	// ids, unless nil, are the only orders to look at.
	ids []sale.OrderID
}

// Orders returns a page of stored orders, by id.
func (l *Ledger) Orders(ctx context.Context, filter OrderFilter, after sale.OrderID, limit int) ([]sale.Order, error) {
	var where conditions
	ordering := page(&where, "id", int64(after), filter.Descending)
	where.equal("activity_id", filter.ActivityID)
	where.equal("shopper_id", filter.ShopperID)
	where.equal("status", string(filter.Status))
	where.equal("payment_id", filter.PaymentID)
	where.during("claimed_at", filter.ClaimedFrom, filter.ClaimedBefore)
	if filter.withCoupon {
		where.add("coupon_code IS NOT NULL")
	}

	// Left alone, the optimizers walk the primary key to spare themselves a sort.
	index := "PRIMARY"
	switch {
	case filter.ids != nil:
		where.add("id IN " + numberList(filter.ids))
	case filter.PaymentID != "":
		where.add("id = (SELECT CAST(order_id AS SIGNED) FROM payments WHERE payment_id = ? AND outcome = 'confirmed')", filter.PaymentID)
	case filter.ShopperID != "":
		index = "one_live_order"
	case filter.Status == sale.StatusUnpaid:
		var held conditions
		page(&held, "order_id", int64(after), filter.Descending)
		where.add("id IN (SELECT order_id FROM holds WHERE "+held.String()+")", held.args...)
	case filter.ActivityID != "":
		index = "by_activity"
	case !filter.ClaimedFrom.IsZero() || !filter.ClaimedBefore.IsZero():
		first, last, err := l.idsDuring(ctx, filter.ClaimedFrom, filter.ClaimedBefore)
		if err != nil {
			return nil, err
		}
		where.add("id BETWEEN ? AND ?", first, last)
	}
	orders, err := l.queryAnnotated(ctx, "FORCE INDEX ("+index+") WHERE "+where.String()+ordering, append(where.args, limit)...)
	return orders, failedTo("list orders", err)
}

// idsDuring returns the span of the orders of all activities that had claims in a period, or around it.
// It takes a few look-ups for each activity, where an index by time would slow every win.
func (l *Ledger) idsDuring(ctx context.Context, from, before time.Time) (first, last int64, err error) {
	lastSecond := before.Unix()
	if before.IsZero() {
		lastSecond = math.MaxInt64
	}
	err = l.db.QueryRowContext(ctx, `SELECT COALESCE(MIN(first_id), 0), COALESCE(MAX(last_id), 0)
		FROM (SELECT activity_id, MIN(id) AS first_id, MAX(id) AS last_id FROM orders GROUP BY activity_id) ids
		JOIN (SELECT activity_id, MIN(at) AS first_at, MAX(at) AS last_at FROM order_sums WHERE at > 0 GROUP BY activity_id) times USING (activity_id)
		WHERE last_at >= ? AND first_at <= ?`, from.Unix(), lastSecond).Scan(&first, &last)
	return first, last, failedTo("list orders", err)
}

// conditions is a WHERE clause with its arguments.
type conditions struct {
	parts []string
	args  []any
}

func (c *conditions) add(part string, args ...any) {
	c.parts, c.args = append(c.parts, part), append(c.args, args...)
}

// equal adds a comparison, unless the value is empty.
func (c *conditions) equal(column, value string) {
	if value != "" {
		c.add(column+" = ?", value)
	}
}

// during keeps the times from the first to before the second. A zero one is no bound.
func (c *conditions) during(column string, from, before time.Time) {
	if !from.IsZero() {
		c.add(column+" >= ?", from)
	}
	if !before.IsZero() {
		c.add(column+" < ?", before)
	}
}

// page keeps the rows that follow after, which is zero for the first page. It
// returns the end of the query, whose one argument is the page's size.
func page[ID int64 | string](c *conditions, column string, after ID, descending bool) (ordering string) {
	var none ID
	if descending && after != none {
		c.add(column+" < ?", after)
	} else {
		c.add(column+" > ?", after)
	}
	if descending {
		column += " DESC"
	}
	return " ORDER BY " + column + " LIMIT ?"
}

func (c *conditions) String() string { return strings.Join(c.parts, " AND ") }
