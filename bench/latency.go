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

const markTrials = 20

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// latency compares the product and the baseline, each at half of its own peak.
func (r *rates) latency(ctx context.Context) error {
	ourPeak, theirPeak := r.results[report.Wins].Median(), r.results[report.Baseline].Median()
	if ourPeak == 0 || theirPeak == 0 {
		return errors.New("the peaks could not be measured")
	}
	baseline, err := load.NewClient(r.baselineURL, connections)
	if err != nil {
		return err
	}
	defer baseline.Close()

	for range r.Rounds {
		target, err := r.openHotItem(ctx)
		if err != nil {
			return err
		}
		ours, err := r.atFixedRate(ctx, r.nodes[0], target, ourPeak/2)
		if err != nil {
			return err
		}
		if err := r.checkKept(ctx, target.ActivityID, ours.Steps()); err != nil {
			return err
		}
		theirs, err := r.atFixedRate(ctx, baseline, target, theirPeak/2)
		if err != nil {
			return fmt.Errorf("baseline: %w", err)
		}
		r.add(report.P50, milliseconds(ours.Percentile(50)))
		r.add(report.P99, milliseconds(ours.Percentile(99)))
		r.add(report.BaselineP50, milliseconds(theirs.Percentile(50)))
		r.add(report.BaselineP99, milliseconds(theirs.Percentile(99)))
		r.add(report.P99Ratio, ours.Percentile(99).Seconds()/theirs.Percentile(99).Seconds())
	}
	return nil
}

func (r *rates) atFixedRate(ctx context.Context, server *load.Client, target load.Target, rate float64) (load.Report, error) {
	return r.winAll(ctx, server, target, load.Plan{Count: int(rate * float64(r.Seconds)), Workers: connections, Rate: rate}, nil)
}

// winAll has new shoppers claim an item that has enough for all of them. It
// puts the orders' ids in orders, unless that is nil.
func (c *cluster) winAll(ctx context.Context, server *load.Client, target load.Target, plan load.Plan, orders []sale.OrderID) (load.Report, error) {
	shoppers := load.NewShoppers(plan.Count, c.sign)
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
	target, bearer := targets[0], c.newToken()
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()

	sent := time.Now()
	if outcome, _ := c.nodes[0].Claim(ctx, target, bearer); outcome != load.Won {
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
