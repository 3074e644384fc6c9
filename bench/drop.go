package main

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"flashsale/bench/report"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/load"
)

const dropCoupons = 100_000

// drop is a coupon drop that has been raced for, stored and audited.
type drop struct {
	activityID string
	coupons    int
	shoppers   load.Shoppers
	// orders[n] is the n-th shopper's order, or 0.
	orders []sale.OrderID
	// took runs from the first claim, and lag from the last win, until all is stored.
	took, lag time.Duration
	nodeMiB   float64
}

// measureLedger runs the measures that need many orders. Its cluster is new,
// so the ledger and the nodes' memory hold the drops and little else.
func (s *suite) measureLedger(ctx context.Context) {
	var small, large drop
	var before lookups
	needsLarge := s.wants("tenfold", "reads", "export", "books", "rebuild")
	hasSmall := s.wants("drop", "tenfold", "reads") && s.try(ctx, "drop", func(ctx context.Context) (err error) {
		if _, err = s.runDrop(ctx, s.scaled(dropCoupons/25)); err != nil {
			return fmt.Errorf("warm up: %w", err)
		}
		if small, err = s.runDrop(ctx, s.scaled(dropCoupons)); err == nil {
			s.add(report.DropTime, small.took.Seconds())
			s.add(report.DropLag, small.lag.Seconds())
			s.add(report.DropMemory, small.nodeMiB)
		}
		return err
	})
	s.flush()
	hasBefore := hasSmall && s.wants("reads") && s.try(ctx, "reads", func(ctx context.Context) (err error) {
		before, err = s.timeLookups(ctx, small)
		return err
	})
	hasLarge := needsLarge && s.try(ctx, "tenfold", func(ctx context.Context) (err error) {
		if large, err = s.tenfoldDrop(ctx); err == nil && hasSmall {
			s.add(report.TenfoldTimeRatio, large.took.Seconds()/small.took.Seconds())
			s.add(report.TenfoldMemoryRatio, large.nodeMiB/small.nodeMiB)
		}
		return err
	})
	s.flush()
	if hasLarge && hasBefore {
		s.measure(ctx, "reads", func(ctx context.Context) error { return s.compareLookups(ctx, before, large) })
	}
	if hasLarge {
		s.measure(ctx, "export", func(ctx context.Context) error { return s.export(ctx, large) })
		s.measure(ctx, "books", func(ctx context.Context) error { return s.books(ctx, large) })
		s.measure(ctx, "rebuild", func(ctx context.Context) error { return s.rebuild(ctx, large) })
	}
	s.measure(ctx, "void", s.void)
	s.measure(ctx, "webhook", s.webhook)
	s.measure(ctx, "expiry", s.expiry)
	s.measure(ctx, "upgrade", s.upgrade)
}

func (s *suite) tenfoldDrop(ctx context.Context) (drop, error) {
	before, err := s.redisFigure(ctx, "Memory", "used_memory")
	if err != nil {
		return drop{}, err
	}
	large, err := s.runDrop(ctx, 10*s.scaled(dropCoupons))
	if err != nil {
		return large, err
	}
	after, err := s.redisFigure(ctx, "Memory", "used_memory")
	if err == nil {
		s.add(report.TenfoldTime, large.took.Seconds())
		s.add(report.TenfoldMemory, large.nodeMiB)
		s.add(report.HolderBytes, (after-before)/float64(large.coupons))
	}
	return large, err
}

func couponItem(value int64, stock int) sale.Item {
	item := load.NewItem(fmt.Sprintf("c%d", value), 0, stock)
	item.Coupon = &sale.CouponTerms{Value: value * 100}
	return item
}

// runDrop gives coupons away through nginx, half of them worth 10 and a quarter
// each worth 5 and 15, to slightly more shoppers than there are coupons.
func (s *suite) runDrop(ctx context.Context, coupons int) (drop, error) {
	quarter := coupons / 4
	items := []sale.Item{couponItem(10, 2*quarter), couponItem(5, quarter), couponItem(15, quarter)}
	targets, err := s.openSale(ctx, items...)
	if err != nil {
		return drop{}, err
	}
	byID := map[string]load.Target{}
	for _, target := range targets {
		byID[target.ItemID] = target
	}
	turns := []load.Target{byID["c10"], byID["c5"], byID["c10"], byID["c15"]}
	shoppers := 4 * (quarter + quarter/100 + 1)
	d := drop{activityID: targets[0].ActivityID, coupons: 4 * quarter, shoppers: load.NewShoppers(shoppers, s.sign), orders: make([]sale.OrderID, shoppers)}
	runtime.GC()

	note("dropping %d coupons", d.coupons)
	d.nodeMiB, err = s.peakMiB(ctx, sale.RoleNode, func() error {
		run := load.Run(ctx, load.Plan{Count: shoppers, Workers: connections}, func(ctx context.Context, n int) (outcome load.Outcome) {
			outcome, d.orders[n] = s.shop.Claim(ctx, turns[n%len(turns)], d.shoppers.Token(n))
			return outcome
		})
		if run.Outcomes[load.Won] != d.coupons || run.Outcomes[load.Outcome(sale.CodeSoldOut)] != shoppers-d.coupons {
			return fmt.Errorf("%d shoppers raced for %d coupons, and ended as %v", shoppers, d.coupons, run.Outcomes)
		}
		err := s.awaitStored(ctx, d.activityID)
		d.took, d.lag = time.Since(run.Started), time.Since(run.LastWin)
		return err
	})
	if err != nil {
		return d, err
	}
	return d, s.checkDrop(ctx, d)
}

// checkDrop makes sure of none over and none under.
func (c *cluster) checkDrop(ctx context.Context, d drop) error {
	if err := c.checkKept(ctx, d.activityID, d.coupons); err != nil {
		return err
	}
	activity, err := c.admin.Activity(ctx, d.activityID)
	if err != nil {
		return err
	}
	for _, item := range activity.Items {
		if item.Counts != (sale.Counts{Sold: int64(item.Stock)}) {
			return fmt.Errorf("%s had a stock of %d and ended with %+v", item.ID, item.Stock, item.Counts)
		}
	}
	return nil
}
