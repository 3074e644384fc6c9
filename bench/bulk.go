package main

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"flashsale/bench/report"
	"flashsale/internal/core/gate"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/load"
)

const (
	expiringOrders = 100_000
	// bystanderRate is the claims a second that go on during a rebuild or a voiding.
	bystanderRate = 200
)

type lineCounter int

func (c *lineCounter) Write(p []byte) (int, error) {
	*c += lineCounter(bytes.Count(p, []byte("\n")))
	return len(p), nil
}

func (s *suite) export(ctx context.Context, d drop) error {
	before, err := s.residentMiB(sale.RoleOrderService)
	if err != nil {
		return err
	}
	var lines lineCounter
	started := time.Now()
	peak, err := s.peakMiB(ctx, sale.RoleOrderService, func() error {
		_, err := s.admin.ExportOrders(ctx, d.activityID, "csv", &lines)
		return err
	})
	if err != nil {
		return err
	}
	if int(lines) != d.coupons+1 {
		return fmt.Errorf("the export of %d orders has %d lines", d.coupons, lines)
	}
	s.add(report.ExportTime, time.Since(started).Seconds())
	s.add(report.ExportGrowth, max(peak-before, 0))
	s.add(report.ExportPeak, peak)
	return nil
}

// rebuild times the drop's gate from the request until it is open at a new
// epoch, while shoppers claim an item of another activity.
func (s *suite) rebuild(ctx context.Context, d drop) error {
	other, err := s.openHotItem(ctx)
	if err != nil {
		return err
	}
	old := s.gates.Inspect(ctx, d.activityID)[0]
	if old.Err != nil {
		return old.Err
	}
	took, bystanders, err := s.timeAmidClaims(ctx, other, func() error {
		if _, err := s.admin.Rebuild(ctx, d.activityID); err != nil {
			return err
		}
		return s.awaitGate(ctx, d.activityID, "the gate to reopen", func(now gate.Status) bool {
			return now.Epoch > old.Epoch && now.Holders == int64(d.coupons)
		})
	})
	if err != nil {
		return err
	}
	if err := s.checkDrop(ctx, d); err != nil {
		return err
	}
	s.add(report.RebuildTime, took.Seconds())
	s.add(report.RebuildStall, milliseconds(bystanders.Percentile(100)))
	return nil
}

// expiry times unpaid orders from falling due until every node offers all
// their units. A deadline counts from when its order is stored, which spreads
// them over seconds, so one statement moves them all to the same moment.
func (s *suite) expiry(ctx context.Context) error {
	count := s.scaled(expiringOrders)
	activityID, _, err := s.unpaidOrders(ctx, load.NewItem(hotItem, itemPrice, count))
	if err != nil {
		return err
	}
	const fallDue = `UPDATE holds JOIN orders ON orders.id = holds.order_id
		SET holds.expires_at = UTC_TIMESTAMP(3), orders.pay_by = UTC_TIMESTAMP(3) WHERE holds.activity_id = ?`
	if _, err := s.db.ExecContext(ctx, fallDue, activityID); err != nil {
		return fmt.Errorf("move the deadlines: %w", err)
	}
	due := time.Now()
	for _, node := range s.nodes {
		err := load.Await(ctx, "the units to return", func() error {
			activity, err := node.Activity(activityID)
			if err != nil {
				return err
			}
			if item := activity.Items[0]; item.Remaining != int64(count) || item.State != sale.StateOpen {
				return fmt.Errorf("%d of %d are back, and the item is %s", item.Remaining, count, item.State)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	took := time.Since(due)
	if err := s.checkOrders(ctx, activityID, sale.StatusExpired, count); err != nil {
		return err
	}
	s.add(report.ExpiryTime, took.Seconds())
	return nil
}
