package main

import (
	"context"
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
	markTrials   = 20
	lonePayments = 200
)

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// latencyTrials follow the rates, which find the peak that they need.
func (c *comparison) latencyTrials() (trials []trial) {
	// Both builds get the same load: a part of the base's peak, or of the checkout's if it runs alone.
	peak := c.results[c.builds[len(c.builds)-1].figure(report.Wins)].Median()
	if c.wants("latency") && peak > 0 {
		trials = append(trials, winLatency(peak/10, report.TenthP50, report.TenthP99, c.runTime()),
			winLatency(peak/2, report.HalfP50, report.HalfP99, c.runTime()))
	}
	if c.wants("payment") {
		trials = append(trials, trial{id: report.LonePayment, run: lonePayment})
	}
	return trials
}

func winLatency(rate float64, p50, p99 report.ID, duration time.Duration) trial {
	return trial{id: p50, duration: duration, run: func(ctx context.Context, b *build, duration time.Duration) (sample, error) {
		target, err := b.openHotItem(ctx)
		if err != nil {
			return sample{}, err
		}
		run, err := b.atFixedRate(ctx, b.nodes[0], target, rate, duration)
		if err != nil {
			return sample{}, err
		}
		values := map[report.ID]float64{p50: milliseconds(run.Percentile(50)), p99: milliseconds(run.Percentile(99))}
		return sample{values: values}, b.checkKept(ctx, target.ActivityID, run.Steps())
	}}
}

// lonePayment pays for orders one after another, straight at order-service.
func lonePayment(ctx context.Context, b *build, _ time.Duration) (sample, error) {
	activityID, orders, err := b.unpaidOrders(ctx, load.NewItem(hotItem, itemPrice, lonePayments))
	if err != nil {
		return sample{}, err
	}
	service, err := load.NewClient(b.orderServiceURL(), 1)
	if err != nil {
		return sample{}, err
	}
	defer service.Close()
	var notices []load.Request
	for _, order := range orders {
		notices = append(notices, b.paymentNotice(order))
	}
	median, err := medianLatency(ctx, service, 1, notices, `"outcome":"confirmed"`)
	if err != nil {
		return sample{}, err
	}
	return sample{values: map[report.ID]float64{report.LonePayment: median}}, b.checkKept(ctx, activityID, len(orders))
}

func (c *cluster) atFixedRate(ctx context.Context, server *load.Client, target load.Target, rate float64, duration time.Duration) (load.Report, error) {
	return c.winAll(ctx, server, target, load.Plan{Count: max(int(rate*duration.Seconds()), 1), Workers: connections, Rate: rate}, nil)
}

// winAll has new shoppers claim an item that has enough for all of them. It
// puts the orders' ids in orders, unless that is nil.
func (c *cluster) winAll(ctx context.Context, server *load.Client, target load.Target, plan load.Plan, orders []sale.OrderID) (load.Report, error) {
	return winEach(ctx, server, target, load.NewShoppers(plan.Count, c.sign), plan, orders)
}

// winEach is winAll for given shoppers.
func winEach(ctx context.Context, server *load.Client, target load.Target, shoppers load.Shoppers, plan load.Plan, orders []sale.OrderID) (load.Report, error) {
	runtime.GC()
	run := load.Run(ctx, plan, func(ctx context.Context, n int) load.Outcome {
		outcome, id := server.Claim(ctx, target, shoppers.Token(n))
		if orders != nil {
			orders[n] = id
		}
		return outcome
	})
	if run.Outcomes[load.Won] != plan.Count {
		return run, fmt.Errorf("%d claims should have won, and ended as %v", plan.Count, run.Outcomes)
	}
	return run, nil
}

func (s *suite) markSpread(ctx context.Context) error {
	for range min(markTrials, 4*s.Rounds) {
		_, spread, err := s.sellOut(ctx)
		if err != nil {
			return err
		}
		s.add(report.MarkSpread, milliseconds(spread))
	}
	return nil
}

// sellOut wins the only unit of a new item on one node. It returns the time
// from sending that claim until every node refuses from its own memory.
//
// The probes bear no token. A node that still takes the item to be open answers
// 401 and asks Redis nothing, so probing does not carry the news.
func (c *cluster) sellOut(ctx context.Context) (load.Target, time.Duration, error) {
	targets, err := c.openSale(ctx, load.NewItem(hotItem, 0, 1))
	if err != nil {
		return load.Target{}, 0, err
	}
	target, shopper := targets[0], c.newToken()
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()

	sent := time.Now()
	if outcome, _ := c.nodes[0].Claim(ctx, target, shopper); outcome != load.Won {
		return target, 0, fmt.Errorf("the claim of the only unit ended as %q", outcome)
	}
	var probes errgroup.Group
	for _, node := range c.nodes {
		probes.Go(func() error {
			for {
				reply, err := node.Do(load.Request{Method: http.MethodPost, Path: target.ClaimURL})
				if err != nil || reply.Code() == sale.CodeSoldOut {
					return err
				}
				if !load.WaitUntil(ctx, time.Now().Add(time.Millisecond)) {
					return fmt.Errorf("a node never learnt of the sell-out, and answers %q", reply.Code())
				}
			}
		})
	}
	err = probes.Wait()
	return target, time.Since(sent), err
}
