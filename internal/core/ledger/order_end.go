package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"flashsale/internal/core/sale"
)

// ending is how live orders end.
type ending struct {
	status  sale.Status
	by      sale.Closer
	restock bool
}

// end ends live orders, frees their shoppers and records their returns.
func (p *posting) end(ctx context.Context, how ending, orders ...*sale.Order) error {
	ids := make([]sale.OrderID, len(orders))
	for n, order := range orders {
		s, err := p.stock(ctx, order.ActivityID, order.ItemID)
		if err != nil {
			return err
		}
		returned := sale.Return{OrderID: order.ID, ItemID: order.ItemID, ShopperID: order.ShopperID}
		if how.restock {
			returned.Units = order.Quantity
		}
		if order.Status == sale.StatusUnpaid {
			s.Held -= returned.Units
		} else {
			s.Sold -= returned.Units
		}
		b := p.books[order.ActivityID]
		b.returns = append(b.returns, returned)
		order.Status, order.Live, order.ClosedAt, order.ClosedBy, order.Restocked = how.status, false, &p.now, &how.by, how.restock
		ids[n] = order.ID
		p.orderEvent(how.status, order.ID)
	}
	_, err := p.tx.ExecContext(ctx, "UPDATE orders SET status = ?, slot = NULL, room = NULL, closed_at = ?, closed_by = ?, restocked = ? WHERE id IN "+
		numberList(ids), how.status, p.now, how.by, how.restock)
	if err != nil {
		return err
	}
	return p.dropHolds(ctx, ids...)
}

func (p *posting) dropHolds(ctx context.Context, ids ...sale.OrderID) error {
	_, err := p.tx.ExecContext(ctx, "DELETE FROM holds WHERE order_id IN "+numberList(ids))
	return err
}

// endUnpaid ends those of the orders that are still unpaid.
func (p *posting) endUnpaid(ctx context.Context, how ending, ids []sale.OrderID) error {
	orders, err := readOrders(ctx, p.tx, ids)
	if err != nil {
		return err
	}
	var unpaid []*sale.Order
	for n := range orders {
		if orders[n].Status == sale.StatusUnpaid {
			unpaid = append(unpaid, &orders[n])
		}
	}
	if err := p.end(ctx, how, unpaid...); err != nil || len(unpaid) == len(ids) {
		return err
	}
	return p.dropHolds(ctx, ids...) // A hold with no unpaid order must not come up again.
}

var overbooked = ending{sale.StatusCancelled, sale.ClosedByOverbook, true}

// cancelOverbooked cancels an item's holds once all of it is sold.
func (p *posting) cancelOverbooked(ctx context.Context, b *book, itemID string) error {
	if s := b.items[itemID]; s.Held == 0 || s.Sold < s.stock {
		return nil
	}
	ids, err := collect(ctx, p.tx, scanValue[sale.OrderID], "SELECT order_id FROM holds WHERE activity_id = ? AND item_id = ?", b.id, itemID)
	if err != nil {
		return err
	}
	for chunk := range slices.Chunk(ids, maxRows) {
		if err := p.endUnpaid(ctx, overbooked, chunk); err != nil {
			return err
		}
	}
	return nil
}

// Cancel ends an unpaid order. Cancelling it again changes nothing.
func (l *Ledger) Cancel(ctx context.Context, order sale.Order, by sale.Closer) (sale.Order, error) {
	return l.postOnOrder(ctx, order, func(p *posting, order *sale.Order) error {
		switch order.Status {
		case sale.StatusUnpaid:
			return p.end(ctx, ending{sale.StatusCancelled, by, true}, order)
		case sale.StatusCancelled:
			return nil
		default:
			return sale.Errorf(sale.CodeConflict, "the order is %s; only an unpaid one can be cancelled", order.Status)
		}
	})
}

// Refund ends a confirmed order. Without restock its units stay sold.
func (l *Ledger) Refund(ctx context.Context, order sale.Order, restock bool) (sale.Order, error) {
	return l.postOnOrder(ctx, order, func(p *posting, order *sale.Order) error {
		switch {
		case order.Status == sale.StatusRefunded && order.Restocked == restock:
			return nil
		case order.Status == sale.StatusRefunded:
			return sale.Errorf(sale.CodeConflict, "the order was already refunded with restock %t", order.Restocked)
		case order.Status != sale.StatusConfirmed:
			return sale.Errorf(sale.CodeConflict, "the order is %s; only a confirmed one can be refunded", order.Status)
		case restock && order.RedeemedAt != nil:
			return sale.Errorf(sale.CodeAlreadyRedeemed, `the coupon is spent, so the refund needs {"restock": false}`)
		default:
			return p.end(ctx, ending{sale.StatusRefunded, sale.ClosedByAdmin, restock}, order)
		}
	})
}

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
	if err == nil && len(ids) > 0 {
		err = l.post(ctx, activityIDs, func(p *posting) error {
			return p.endUnpaid(ctx, ending{sale.StatusExpired, sale.ClosedByExpiry, true}, ids)
		})
	}
	if err != nil {
		return false, fmt.Errorf("expire orders: %w", err)
	}
	return len(ids) == maxRows, nil
}
