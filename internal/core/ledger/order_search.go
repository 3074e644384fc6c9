package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"flashsale/internal/core/sale"
)

// Search finds orders by whatever a shopper can quote.
type Search struct {
	// Text is an order's id, a shopper's, a coupon code or any payment's id, as it was pasted.
	Text string
	// ShopperIDs are further shoppers that the text names, as a username does.
	ShopperIDs []string
	// WithParked also finds the queued orders in parked messages.
	WithParked bool
	// WithoutCodes finds nothing by a coupon code, for one who must not learn that it is one.
	WithoutCodes bool
}

// SearchOrders is Orders for those that the search finds too.
func (l *Ledger) SearchOrders(ctx context.Context, search Search, filter OrderFilter, after sale.OrderID, limit int) ([]sale.Order, error) {
	readings := sale.Readings(search.Text)
	ids, err := l.quotedOrders(ctx, readings, search.WithoutCodes)
	if err != nil {
		return nil, fmt.Errorf("search orders: %w", err)
	}
	// Each of these takes an index of its own, which one query with OR would not.
	var filters []OrderFilter
	if byID := filter; len(ids) > 0 {
		byID.ids = ids
		filters = append(filters, byID)
	}
	shopperIDs := slices.Concat(readings, search.ShopperIDs)
	for _, shopperID := range shopperIDs {
		if byShopper := filter; filter.ShopperID == "" || filter.ShopperID == shopperID {
			byShopper.ShopperID = shopperID
			filters = append(filters, byShopper)
		}
	}
	var found []sale.Order
	for _, filter := range filters {
		orders, err := l.Orders(ctx, filter, after, limit)
		if err != nil {
			return nil, err
		}
		found = append(found, orders...)
	}
	if search.WithParked {
		parked, err := l.parkedOrders(ctx, ids, shopperIDs)
		if err != nil {
			return nil, fmt.Errorf("search parked orders: %w", err)
		}
		found = append(found, slices.DeleteFunc(parked, func(o sale.Order) bool { return !filter.AdmitsQueued(o, after) })...)
	}
	slices.SortStableFunc(found, func(a, b sale.Order) int { return cmp.Compare(a.ID, b.ID) })
	if found = slices.CompactFunc(found, func(a, b sale.Order) bool { return a.ID == b.ID }); filter.Descending {
		slices.Reverse(found)
	}
	return found[:min(len(found), limit)], nil
}

// AdmitsQueued reports whether an order that is not stored yet belongs on a page of the filter.
func (f OrderFilter) AdmitsQueued(o sale.Order, after sale.OrderID) bool {
	return (after == 0 || o.ID != after && o.ID < after == f.Descending) && f.PaymentID == "" && cmp.Or(f.Status, o.Status) == o.Status &&
		cmp.Or(f.ActivityID, o.ActivityID) == o.ActivityID && cmp.Or(f.ShopperID, o.ShopperID) == o.ShopperID &&
		!o.ClaimedAt.Before(f.ClaimedFrom) && (f.ClaimedBefore.IsZero() || o.ClaimedAt.Before(f.ClaimedBefore))
}

// quotedOrders returns the ids of the orders that the texts name, by themselves,
// by a payment or by a coupon.
func (l *Ledger) quotedOrders(ctx context.Context, readings []string, withoutCodes bool) (ids []sale.OrderID, err error) {
	payments, err := paymentsByID(ctx, l.db, readings)
	if err != nil {
		return nil, err
	}
	for _, text := range readings {
		for _, spelled := range []string{text, payments[text].OrderID} {
			if id, valid := sale.ParseOrderID(spelled); valid {
				ids = append(ids, id)
			}
		}
		if withoutCodes {
			continue
		}
		if coupon, err := l.findCoupon(ctx, text); err == nil {
			ids = append(ids, coupon.orderID)
		} else if !errors.Is(err, errNoCoupon) {
			return nil, err
		}
	}
	return ids, nil
}

func (l *Ledger) parkedOrders(ctx context.Context, ids []sale.OrderID, shopperIDs []string) (orders []sale.Order, err error) {
	const most = 100
	ids, err = collect(ctx, l.db, scanValue[sale.OrderID], "SELECT order_id "+unstored+
		" AND (order_id IN "+numberList(ids)+" OR shopper_id IN "+stringList(shopperIDs)+") ORDER BY order_id LIMIT ?", most)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		if order, err := l.ParkedOrder(ctx, id); err == nil {
			orders = append(orders, order)
		} else if !errors.Is(err, ErrNoOrder) {
			return nil, err
		}
	}
	return orders, l.annotate(ctx, orders)
}
