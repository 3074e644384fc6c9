package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"flashsale/bench/report"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/load"
)

const issuedCoupons = 100_000

// ownCodes compares the wins of a coupon with the shop's own codes and with minted ones, which take turns to go first.
func (r *rates) ownCodes(ctx context.Context) error {
	minted := r.winsOf(r.wrk, r.openCoupon, r.nodeURL())
	warm, err := minted(ctx, warmUp)
	if err != nil {
		return err
	}
	const spare = 3
	count := min(spare*int(warm)*r.Seconds, sale.MaxUnusedCodes)
	for n := range r.Rounds {
		// The upload comes before both runs, so that the database's work after it slows them alike.
		stocked, err := r.openWithOwnCodes(ctx, count)
		if err != nil {
			return err
		}
		own := r.winsOf(r.wrk, func(context.Context) (load.Target, error) { return stocked, nil }, r.nodeURL())
		laps := []lap{{report.MintedWins, minted}, {report.OwnCodeWins, own}}
		if got := r.round(ctx, inTurn(laps, n), r.runTime()); len(got) == len(laps) {
			r.add(report.OwnCodeRatio, got[report.OwnCodeWins]/got[report.MintedWins])
		}
	}
	return nil
}

func (c *cluster) openCoupon(ctx context.Context) (load.Target, error) {
	targets, err := c.openSale(ctx, couponItem(10, sale.MaxStock))
	if err != nil {
		return load.Target{}, err
	}
	return targets[0], nil
}

func (s *suite) openWithOwnCodes(ctx context.Context, count int) (none load.Target, _ error) {
	item, codes := couponItem(10, sale.MaxStock), make([]string, count)
	item.Coupon.Codes = sale.CodesOwn
	for n := range codes {
		codes[n] = rand.Text()[:16]
	}
	definition := load.NewSale(item)
	if _, err := s.admin.PutActivity(ctx, definition); err != nil {
		return none, err
	}
	started := time.Now()
	if _, err := s.admin.UploadCodes(ctx, definition.ID, item.ID, codes, func(int) {}); err != nil {
		return none, err
	}
	s.add(report.UploadRate, float64(count)/time.Since(started).Seconds())
	targets, err := s.awaitOpen(ctx, definition.ID)
	if err != nil {
		return none, err
	}
	return targets[0], nil
}

// issueCoupons has that many won and stored, of a new item that has more.
func (c *cluster) issueCoupons(ctx context.Context, count int) (load.Target, error) {
	target, err := c.openCoupon(ctx)
	if err != nil {
		return target, err
	}
	if _, err := c.winAll(ctx, c.nodes[0], target, load.Plan{Count: count, Workers: connections}, nil); err != nil {
		return target, err
	}
	return target, c.awaitStored(ctx, target.ActivityID)
}

// void times the voiding of an item's coupons, while shoppers go on winning it.
func (s *suite) void(ctx context.Context) error {
	count := s.scaled(issuedCoupons)
	target, err := s.issueCoupons(ctx, count)
	if err != nil {
		return err
	}
	var voided sale.ChangedCoupons
	took, claims, err := s.timeAmidClaims(ctx, target, func() (err error) {
		voided, err = s.admin.VoidCoupons(ctx, target.ActivityID, target.ItemID)
		return err
	})
	if err != nil {
		return err
	}
	if changed := int(voided.Changed); changed < count || changed > count+claims.Steps() {
		return fmt.Errorf("of %d coupons, %d were voided", count, changed)
	}
	s.add(report.VoidTime, took.Seconds())
	s.add(report.VoidStall, milliseconds(claims.Percentile(100)))
	return s.checkKept(ctx, target.ActivityID, count+claims.Steps())
}

// timeAmidClaims times work while the target gets claims at bystanderRate, which must all win.
func (c *cluster) timeAmidClaims(ctx context.Context, target load.Target, work func() error) (took time.Duration, _ load.Report, _ error) {
	working, done := context.WithCancel(ctx)
	defer done()
	var group errgroup.Group
	group.Go(func() error {
		defer done()
		started := time.Now()
		err := work()
		took = time.Since(started)
		return err
	})
	plan := load.Plan{Count: bystanderRate * int(stepLimit.Seconds()), Workers: connections, Rate: bystanderRate}
	claims := load.Run(working, plan, func(context.Context, int) load.Outcome {
		outcome, _ := c.nodes[0].Claim(ctx, target, c.newToken())
		return outcome
	})
	err := group.Wait()
	if err == nil && (claims.Steps() == 0 || claims.Outcomes[load.Won] != claims.Steps()) {
		err = fmt.Errorf("the claims meanwhile ended as %v", claims.Outcomes)
	}
	return took, claims, err
}
