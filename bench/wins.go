package main

import (
	"context"
	"errors"
	"time"

	"flashsale/internal/core/sale"
	"flashsale/internal/tools/load"
)

const (
	hotItem = "hot"
	// storeGrace is how long after a run's end a win may be stored and still count.
	storeGrace = time.Second
)

func (c *cluster) openHotItem(ctx context.Context) (load.Target, error) {
	targets, err := c.openSale(ctx, load.NewItem(hotItem, 0, sale.MaxStock))
	if err != nil {
		return load.Target{}, err
	}
	return targets[0], nil
}

// storedWins has new shoppers race for the item that open returns.
func (c *cluster) storedWins(ctx context.Context, crowd *wrk, open func(context.Context) (load.Target, error), url string,
	duration time.Duration) (rate float64, cpu map[string]float64, err error) {
	target, err := open(ctx)
	if err = errors.Join(err, crowd.renew()); err != nil {
		return 0, nil, err
	}
	return c.countWins(ctx, target, duration, func() (burst, error) { return crowd.spend(ctx, posting, url+target.ClaimURL, duration) })
}

// countWins returns the rate of the wins that were both announced and stored in
// time, and each role's microseconds for one.
func (c *cluster) countWins(ctx context.Context, target load.Target, duration time.Duration, race func() (burst, error)) (float64, map[string]float64, error) {
	var b burst
	used, err := c.meter(ctx, duration, func() (_ time.Duration, err error) {
		if b, err = race(); err == nil {
			load.WaitUntil(ctx, b.ended.Add(storeGrace-20*time.Millisecond))
		}
		return b.cpu, err
	})
	if err != nil {
		return 0, nil, err
	}
	inTime, err := c.countOrders(ctx, target.ActivityID, sale.StatusConfirmed)
	if err != nil {
		return 0, nil, err
	}
	if b.refusals > 0 || inTime < b.accepted() {
		note("of %d claims, %d were refused and %d stored late", b.answers, b.refusals, max(b.accepted()-inTime, 0))
	}
	if min(inTime, b.accepted()) == 0 {
		return 0, nil, errors.New("no win was stored in time")
	}
	return b.perSecond(min(inTime, b.accepted())), used.per(inTime), c.checkKept(ctx, target.ActivityID, b.accepted())
}
