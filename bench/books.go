package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"flashsale/bench/report"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/client"
)

const searchedOrders = 20

// books times the drop's report, and searches for random orders of it.
func (s *suite) books(ctx context.Context, d drop) error {
	started := time.Now()
	figures, err := s.admin.Report(ctx, d.activityID)
	if err != nil {
		return err
	} else if total := figures.Total; int(total.CouponsIssued) != d.coupons || int(total.Orders[sale.StatusConfirmed]) != d.coupons {
		return fmt.Errorf("the report of %d coupons says %+v", d.coupons, total)
	}
	s.add(report.ReportTime, time.Since(started).Seconds())

	var slowest time.Duration
	for searched := 0; searched < searchedOrders; {
		id := d.orders[rand.IntN(len(d.orders))]
		if id == 0 {
			continue
		}
		order, took, err := s.search(ctx, "#"+id.String(), id)
		if err != nil {
			return err
		}
		searched, slowest = searched+1, max(slowest, took)
		for _, text := range []string{order.ShopperID, *order.CouponCode} {
			if _, took, err = s.search(ctx, text, id); err != nil {
				return err
			}
			slowest = max(slowest, took)
		}
	}
	s.add(report.SearchTime, milliseconds(slowest))
	return nil
}

func (c *cluster) search(ctx context.Context, text string, want sale.OrderID) (sale.Order, time.Duration, error) {
	started := time.Now()
	found, err := c.admin.Orders(ctx, client.OrderFilter{Search: text})
	if err != nil {
		return sale.Order{}, 0, err
	} else if len(found) != 1 || found[0].ID != want {
		return sale.Order{}, 0, fmt.Errorf("a search for %q should find order %s, and found %+v", text, want, found)
	}
	return found[0], time.Since(started), nil
}
