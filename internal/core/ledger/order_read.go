package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"flashsale/internal/core/sale"
)

// ErrNoOrder says that the ledger has no such order. It may still be queued.
var ErrNoOrder = sale.Errorf(sale.CodeNotFound, "no such order")

const selectOrders = `SELECT id, activity_id, item_id, shopper_id, quantity, amount, currency, status, claimed_at, pay_by,
	payment_id, confirmed_at, closed_at, closed_by, restocked, coupon_code, coupon_value, coupon_expires_at, redeemed_at
	FROM orders `

func scanOrder(rows *sql.Rows) (o sale.Order, err error) {
	err = rows.Scan((*int64)(&o.ID), &o.ActivityID, &o.ItemID, &o.ShopperID, &o.Quantity, &o.Amount, &o.Currency,
		(*string)(&o.Status), &o.ClaimedAt, &o.PayBy, &o.PaymentID, &o.ConfirmedAt, &o.ClosedAt, &o.ClosedBy,
		&o.Restocked, &o.CouponCode, &o.CouponValue, &o.CouponExpiresAt, &o.RedeemedAt)
	o.Live = o.Status.Live()
	return o, err
}

func readOrders(ctx context.Context, q querier, ids []sale.OrderID) ([]sale.Order, error) {
	return collect(ctx, q, scanOrder, selectOrders+"WHERE id IN "+numberList(ids)+" ORDER BY id")
}

func readOrder(ctx context.Context, q querier, id sale.OrderID) (sale.Order, error) {
	orders, err := readOrders(ctx, q, []sale.OrderID{id})
	if err != nil {
		return sale.Order{}, fmt.Errorf("read order: %w", err)
	}
	if len(orders) == 0 {
		return sale.Order{}, ErrNoOrder
	}
	return orders[0], nil
}

// Order returns a stored order, or ErrNoOrder.
func (l *Ledger) Order(ctx context.Context, id sale.OrderID) (sale.Order, error) {
	return readOrder(ctx, l.db, id)
}

// OrderFilter selects orders. An empty field filters nothing.
type OrderFilter struct {
	ActivityID string
	ShopperID  string
	Status     sale.Status
	PaymentID  string
}

// Orders returns a page of stored orders, by ascending id.
func (l *Ledger) Orders(ctx context.Context, filter OrderFilter, after sale.OrderID, limit int) ([]sale.Order, error) {
	var where conditions
	where.add("id > ?", int64(after))
	where.equal("activity_id", filter.ActivityID)
	where.equal("shopper_id", filter.ShopperID)
	where.equal("status", string(filter.Status))
	where.equal("payment_id", filter.PaymentID)

	// Left alone, the optimizers walk the primary key to spare themselves a sort.
	index := "PRIMARY"
	switch {
	case filter.PaymentID != "":
		where.add("id = (SELECT CAST(order_id AS SIGNED) FROM payments WHERE payment_id = ? AND outcome = 'confirmed')", filter.PaymentID)
	case filter.ShopperID != "":
		index = "one_live_order"
	case filter.Status == sale.StatusUnpaid:
		where.add("id IN (SELECT order_id FROM holds WHERE order_id > ?)", int64(after))
	case filter.ActivityID != "":
		index = "by_activity"
	}
	orders, err := collect(ctx, l.db, scanOrder,
		selectOrders+"FORCE INDEX ("+index+") WHERE "+where.String()+" ORDER BY id LIMIT ?", append(where.args, limit)...)
	if err != nil {
		return nil, fmt.Errorf("list orders: %w", err)
	}
	return orders, nil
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

func (c *conditions) String() string { return strings.Join(c.parts, " AND ") }
