package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"flashsale/bench/report"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/load"
)

const (
	drawEntries = 100_000
	// drawNotice is how far a draw's start is kept ahead while its entries are made.
	drawNotice = 4 * time.Second
)

// filledDraw is a draw that has all its entries, and is about to start.
type filledDraw struct {
	sale.Definition
	shoppers load.Shoppers
}

func entryPath(activityID string) string {
	return activityPath(activityID) + "/items/" + hotItem + "/entries"
}

// openDraw returns a draw that the nodes take entries for.
func (c *cluster) openDraw(ctx context.Context, winners int, notice time.Duration) (sale.Definition, error) {
	definition := load.NewSale(load.NewItem(hotItem, itemPrice, winners))
	definition.Draw, definition.StartsAt = &sale.Draw{OpensAt: definition.StartsAt}, time.Now().Add(notice)
	if _, err := c.admin.PutActivity(ctx, definition); err != nil {
		return definition, fmt.Errorf("create a draw: %w", err)
	}
	return definition, load.Await(ctx, "the draw to open", func() error {
		_, err := c.nodes[0].Activity(definition.ID)
		return err
	})
}

// fillDraw puts the start off until all have entered, since it can only move later.
func (s *suite) fillDraw(ctx context.Context, entries int) (d filledDraw, err error) {
	d.shoppers = load.NewShoppers(entries, s.sign)
	runtime.GC()
	if d.Definition, err = s.openDraw(ctx, max(entries/100, 1), drawNotice); err != nil {
		return d, err
	}
	note("making %d entries", entries)
	entering, entered := context.WithCancel(ctx)
	var postponer errgroup.Group
	postponer.Go(func() (err error) {
		for going := true; going && err == nil; {
			going = load.WaitUntil(entering, time.Now().Add(drawNotice/8))
			d.StartsAt = time.Now().Add(drawNotice)
			_, err = s.admin.PutActivity(ctx, d.Definition)
		}
		return err
	})
	path := entryPath(d.ID)
	run := load.Run(ctx, load.Plan{Count: entries, Workers: connections}, func(_ context.Context, n int) load.Outcome {
		if reply, err := s.nodes[0].Do(load.Request{Method: http.MethodPost, Path: path, Token: d.shoppers.Token(n)}); err != nil || reply.Status != http.StatusAccepted {
			return load.Unknown
		}
		return load.Won
	})
	err = s.awaitStored(ctx, d.ID)
	if entered(); run.Outcomes[load.Won] != entries {
		err = fmt.Errorf("%d entries ended as %v", entries, run.Outcomes)
	}
	return d, errors.Join(err, postponer.Wait())
}

// awaitWinners returns once the whole stock is in stored orders.
func (c *cluster) awaitWinners(ctx context.Context, d filledDraw) error {
	return load.Await(ctx, "the winners' orders", func() error {
		status := c.gates.InspectItems(ctx, d.ID)[0]
		if status.Err == nil && (status.Items[hotItem].Wins < int64(d.Items[0].Stock) || status.Backlog > 0) {
			return fmt.Errorf("the gate has %+v", status.Report)
		}
		return status.Err
	})
}

// draws times a draw and one of ten times its size.
func (s *suite) draws(ctx context.Context) error {
	var took [2]time.Duration
	for n, entries := range []int{s.scaled(drawEntries), 10 * s.scaled(drawEntries)} {
		before, err := s.redisFigure(ctx, "Memory", "used_memory")
		if err != nil {
			return err
		}
		d, err := s.fillDraw(ctx, entries)
		if err != nil {
			return err
		}
		growth, err := s.largestGrowthMiB(ctx, func() error { return s.awaitWinners(ctx, d) })
		took[n] = time.Since(d.StartsAt)
		after, memoryErr := s.redisFigure(ctx, "Memory", "used_memory")
		if err := errors.Join(err, memoryErr, s.checkOrders(ctx, d.ID, sale.StatusUnpaid, int(d.Items[0].Stock))); err != nil {
			return err
		}
		if n == 1 {
			s.add(report.DrawGrowth, growth)
			s.add(report.EntryBytes, (after-before)/float64(entries))
		}
	}
	s.add(report.SmallDrawTime, took[0].Seconds())
	s.add(report.DrawTime, took[1].Seconds())
	s.add(report.DrawTimeRatio, took[1].Seconds()/took[0].Seconds())
	return nil
}

// largestGrowthMiB returns the most that any service grew while work ran.
func (c *cluster) largestGrowthMiB(ctx context.Context, work func() error) (largest float64, err error) {
	for _, role := range []string{sale.RoleNode, sale.RoleCouponSync, sale.RoleOrderService} {
		inner := work
		work = func() error {
			before, err := c.residentMiB(role)
			peak, workErr := c.peakMiB(ctx, role, inner)
			largest = max(largest, peak-before)
			return errors.Join(err, workErr)
		}
	}
	err = work()
	return largest, err
}

// entries measures entering, and reading the result, each beside the ceiling.
func (r *rates) entries(ctx context.Context) error {
	for range r.Rounds {
		entering, err := r.enteringRate(ctx)
		if err != nil {
			return err
		}
		ceiling, err := r.ceiling(r.ceilingURL)(ctx, r.runTime())
		if err != nil {
			return err
		}
		reading, err := r.resultReadingRate(ctx)
		if err != nil {
			return err
		}
		r.add(report.Entries, entering)
		r.add(report.EntriesRatio, entering/ceiling)
		r.add(report.EntryReads, reading)
		r.add(report.EntryReadsRatio, reading/ceiling)
	}
	return nil
}

func (r *rates) enteringRate(ctx context.Context) (float64, error) {
	definition, err := r.openDraw(ctx, 1, time.Hour)
	if err = errors.Join(err, r.wrk.renew()); err != nil {
		return 0, err
	}
	b, err := r.wrk.spend(ctx, posting, r.nodeURL()+entryPath(definition.ID), r.runTime())
	if err != nil {
		return 0, err
	}
	load.WaitUntil(ctx, b.ended.Add(storeGrace))
	var inTime int
	if err := r.db.QueryRowContext(ctx, "SELECT COUNT(*) FROM entries WHERE activity_id = ?", definition.ID).Scan(&inTime); err != nil {
		return 0, err
	}
	return b.perSecond(min(inTime, b.accepted())), r.checkKept(ctx, definition.ID, 0)
}

func (r *rates) resultReadingRate(ctx context.Context) (float64, error) {
	entries := r.scaled(drawEntries)
	d, err := r.fillDraw(ctx, entries)
	if err != nil {
		return 0, err
	}
	reads := make([]load.Request, max(2*entries, 4*connections))
	for n := range reads {
		reads[n] = load.Request{Method: http.MethodGet, Path: "/api/v1/activities/" + d.ID + "/entries", Token: d.shoppers.Token(n % entries)}
	}
	err = load.Await(ctx, "the draw", func() error {
		return r.db.QueryRowContext(ctx, "SELECT id FROM activities WHERE id = ? AND seed <> ''", d.ID).Scan(new(string))
	})
	if err != nil {
		return 0, err
	}
	b, err := r.wrk.sendOnce(ctx, r.nodeURL(), reads, r.runTime())
	if err == nil && b.refusals > 0 {
		err = fmt.Errorf("%d of %d reads were refused", b.refusals, b.answers)
	}
	return b.perSecond(b.answers), errors.Join(err, r.awaitWinners(ctx, d))
}
