package ledger

import (
	"context"
	"database/sql"
	"math"

	"flashsale/internal/core/sale"
)

// afterAllEvents is the place in the feed at which titles are today's.
const afterAllEvents = math.MaxInt64

// annotate gives orders today's titles, and their refunds due.
func (l *Ledger) annotate(ctx context.Context, orders []sale.Order) error {
	items, ids := make([]ItemKey, len(orders)), make([]sale.OrderID, len(orders))
	byID := make(map[sale.OrderID]*sale.Order, len(orders))
	for n := range orders {
		o := &orders[n]
		items[n], ids[n], byID[o.ID] = itemOf(o), o.ID, o
	}
	history, err := readTitles(ctx, l.db, items)
	if err != nil {
		return err
	}
	for n := range orders {
		orders[n].Annotations = history.at(items[n], afterAllEvents)
	}
	return eachRowOf(ctx, l.db, ids, func(rows *sql.Rows) error {
		var id sale.OrderID
		var amount int64
		var currency string
		if err := rows.Scan((*int64)(&id), &currency, &amount); err != nil {
			return err
		}
		if o := byID[id]; o.RefundDue == 0 && amount > 0 {
			o.RefundDue, o.RefundDueCurrency = amount, currency
		}
		return nil
	}, `SELECT due.order_id, currency, SUM(amount)
		FROM refunds_due due STRAIGHT_JOIN payments ON payments.payment_id = due.payment_id
		WHERE due.order_id IN %s AND settled_at IS NULL GROUP BY due.order_id, currency ORDER BY MIN(received_at)`)
}

// AddExtraAmounts gives paid orders what their payments had on top.
func (l *Ledger) AddExtraAmounts(ctx context.Context, orders []sale.Order) error {
	var ids []string
	for _, order := range orders {
		if order.PaymentID != nil {
			ids = append(ids, *order.PaymentID)
		}
	}
	payments, err := paymentsByID(ctx, l.db, ids)
	for n, order := range orders {
		if order.PaymentID != nil {
			orders[n].ExtraAmount = payments[*order.PaymentID].ExtraAmount
		}
	}
	return failedTo("read orders' payments", err)
}

func itemOf(o *sale.Order) ItemKey { return ItemKey{o.ActivityID, o.ItemID} }

// annotateEvents gives each event's order the titles of its time.
func (l *Ledger) annotateEvents(ctx context.Context, events []sale.Event) error {
	var items []ItemKey
	for _, event := range events {
		if event.Order != nil {
			items = append(items, itemOf(event.Order))
		}
	}
	history, err := readTitles(ctx, l.db, items)
	for _, event := range events {
		if event.Order != nil {
			event.Order.Annotations = history.at(itemOf(event.Order), event.ID)
		}
	}
	return err
}

// Titles returns today's titles of an item and its activity.
func (l *Ledger) Titles(ctx context.Context, item ItemKey) (sale.Annotations, error) {
	return l.titleReads.Do(ctx, "", item)
}

func (l *Ledger) titlesByItem(ctx context.Context, items []ItemKey) (map[ItemKey]sale.Annotations, error) {
	history, err := readTitles(ctx, l.db, items)
	byItem := map[ItemKey]sale.Annotations{}
	for _, item := range items {
		byItem[item] = history.at(item, afterAllEvents)
	}
	return byItem, err
}
