package ledger

import (
	"context"
	"database/sql"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"flashsale/internal/core/sale"
)

const idBytes = 8

// eventRun is a row of the feed. A win costs it eight bytes, not a row: the
// order's own row and Order.AsOf give the rest back.
type eventRun struct {
	kind     sale.EventType
	orderIDs []byte
	whole    []byte
}

func (r eventRun) count() int64 { return int64(max(len(r.orderIDs)/idBytes, 1)) }

func (p *posting) orderEvent(status sale.Status, order *sale.Order) {
	if p.rehearses(order.ActivityID) {
		return
	}
	last := len(p.events) - 1
	if last < 0 || p.events[last].status() != status || p.events[last].whole != nil || p.events[last].count() == maxRows {
		p.events = append(p.events, eventRun{kind: sale.OrderEvent(status)})
		last++
	}
	p.events[last].orderIDs = binary.BigEndian.AppendUint64(p.events[last].orderIDs, uint64(order.ID))
}

// status is the one that the run's orders entered.
func (r eventRun) status() sale.Status {
	return sale.Status(strings.TrimPrefix(string(r.kind), "order."))
}

// storedEvent is an event that the order's row could not give back.
type storedEvent struct {
	sale.Event
	// CouponNumber stands for Event.Coupon, all of which the order says.
	CouponNumber *int `json:"coupon_number,omitempty"`
}

func readWhole(whole []byte) (sale.Event, error) {
	var stored storedEvent
	err := json.Unmarshal(whole, &stored)
	if err == nil && stored.CouponNumber != nil {
		stored.Coupon = new(stored.Order.Coupon(*stored.CouponNumber))
	}
	return stored.Event, err
}

func (p *posting) wholeEvent(event sale.Event) error { return p.storeEvent(storedEvent{Event: event}) }

func (p *posting) storeEvent(event storedEvent) error {
	if p.rehearses(event.ActivityID) || event.Order != nil && p.rehearses(event.Order.ActivityID) {
		return nil
	}
	whole, err := json.Marshal(event)
	p.events = append(p.events, eventRun{kind: event.Type, whole: whole})
	return err
}

// writeEvents numbers the events from a counter whose lock lasts until the
// commit. Events therefore become visible in order, and a reader misses none.
func (p *posting) writeEvents(ctx context.Context) error {
	var count int64
	for _, run := range p.events {
		count += run.count()
	}
	if count == 0 {
		return nil
	}
	result, err := p.tx.ExecContext(ctx, "UPDATE positions SET event_id = LAST_INSERT_ID(event_id + ?) WHERE name = 'head'", count)
	if err != nil {
		return err
	}
	id, err := result.LastInsertId()
	if err != nil {
		return err
	}
	id -= count
	rows := bulk{head: "INSERT INTO events (last_id, type, at, order_ids, whole)"}
	for _, run := range p.events {
		id += run.count()
		rows.row().number(id).str(string(run.kind)).time(&p.now).bytes(run.orderIDs).bytes(run.whole)
	}
	return rows.exec(ctx, p.tx)
}

func head(ctx context.Context, q querier) (id int64, err error) {
	err = q.QueryRowContext(ctx, "SELECT event_id FROM positions WHERE name = 'head'").Scan(&id)
	return id, err
}

// Events returns the events after an id, in order.
func (l *Ledger) Events(ctx context.Context, after int64, limit int) ([]sale.Event, error) {
	events, through := []sale.Event{}, after+int64(limit)
	var orderIDs []sale.OrderID
	err := eachRow(ctx, l.db, func(rows *sql.Rows) (err error) {
		var run eventRun
		var last sale.Event
		if err := rows.Scan(&last.ID, &run.kind, &last.At, &run.orderIDs, &run.whole); err != nil {
			return err
		}
		first := last.ID - run.count() + 1
		for id := max(first, after+1); id <= min(last.ID, through); id++ {
			event := sale.Event{Type: run.kind}
			if run.whole == nil {
				orderID := sale.OrderID(binary.BigEndian.Uint64(run.orderIDs[(id-first)*idBytes:]))
				event.Order, orderIDs = &sale.Order{ID: orderID, Status: run.status()}, append(orderIDs, orderID)
			} else if event, err = readWhole(run.whole); err != nil {
				return err
			}
			if event.ID, event.At = id, last.At; run.whole != nil {
				event.FillVersion1()
			}
			events = append(events, event)
		}
		return nil
	}, "SELECT last_id, type, at, order_ids, whole FROM events WHERE last_id > ? AND last_id < ? ORDER BY last_id LIMIT ?",
		after, through+maxRows, limit)
	if err == nil && len(orderIDs) > 0 {
		err = l.fillOrders(ctx, events, orderIDs)
	}
	if err == nil {
		err = l.annotateEvents(ctx, events)
	}
	if err != nil {
		return nil, fmt.Errorf("read events: %w", err)
	}
	return events, nil
}

// EventsBefore returns the events before an id, or with 0 the latest, newest first.
func (l *Ledger) EventsBefore(ctx context.Context, before int64, limit int) ([]sale.Event, error) {
	last, err := head(ctx, l.db)
	if err != nil {
		return nil, fmt.Errorf("read events: %w", err)
	}
	if before > 0 {
		last = min(last, before-1)
	}
	count := min(last, int64(limit))
	events, err := l.Events(ctx, last-count, int(count))
	slices.Reverse(events)
	return events, err
}

// fillOrders completes the orders of which the events have only id and status.
func (l *Ledger) fillOrders(ctx context.Context, events []sale.Event, ids []sale.OrderID) error {
	orders, err := readOrders(ctx, l.db, ids)
	byID := keyed(orders, func(o *sale.Order) sale.OrderID { return o.ID })
	for _, event := range events {
		if event.Order != nil && event.Order.ActivityID == "" {
			if order, ok := byID[event.Order.ID]; ok {
				*event.Order = order.AsOf(event.Order.Status)
			}
		}
	}
	return err
}
