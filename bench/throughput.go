package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"flashsale/bench/report"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/load"
)

const (
	storefront = "https://shop.example.com"
	holders    = 50_000
)

// throughputTrials prepares both builds for the rates that were asked for.
func (c *comparison) throughputTrials(ctx context.Context) (trials []trial, err error) {
	if c.crowd, err = c.newCrowd(c.sign); err != nil {
		return nil, err
	}
	straightURL, nginxURL, err := c.startCeiling(ctx)
	if err != nil {
		return nil, err
	}
	for _, b := range c.builds {
		if err := c.prepare(ctx, b); err != nil {
			return nil, fmt.Errorf("%s: %w", b.binary, err)
		}
	}
	// An answer that writes nothing settles at its rate sooner.
	long, short := c.runTime(), max(c.runTime()*2/3, time.Second).Truncate(time.Second)
	path := c.builds[0].soldOut.ClaimURL
	include := func(wanted bool, t trial) {
		if wanted {
			trials = append(trials, t)
		}
	}
	include(c.wants("wins", "latency"), trial{report.Wins, long, c.winsStraight, straightURL + path})
	include(c.wants("nginx"), trial{report.WinsNginx, long, c.winsThroughNginx, nginxURL + path})
	include(c.wants("sold-out"), trial{report.SoldOut, short, c.soldOut, straightURL + path})
	include(c.wants("cors"), trial{report.SoldOutCORS, short, c.soldOutWithCORS, straightURL + path})
	include(c.wants("activity"), trial{report.ActivityReads, short, c.activityReads, straightURL + path})
	include(c.wants("live-claims"), trial{report.LiveClaims, short, c.liveClaims, straightURL + path})
	include(c.wants("captchas"), trial{report.Captchas, short, c.captchas, straightURL + path})
	return trials, nil
}

func (c *comparison) prepare(ctx context.Context, b *build) (err error) {
	if b.soldOut, _, err = b.sellOut(ctx); err != nil {
		return err
	}
	if c.wants("cors") {
		node, _, err := b.startNode(ctx, "node-cors", "--cors-origins", storefront)
		if err != nil {
			return err
		}
		b.corsURL = "http://" + node.Addr
	}
	if c.wants("live-claims") {
		return c.prepareHolders(ctx, b)
	}
	return nil
}

func (c *comparison) winsStraight(ctx context.Context, b *build, duration time.Duration) (sample, error) {
	rate, cpu, err := b.storedWins(ctx, c.crowd, b.openHotItem, b.nodeURL(), duration)
	return sample{map[report.ID]float64{report.Wins: rate}, cpu}, err
}

func (c *comparison) winsThroughNginx(ctx context.Context, b *build, duration time.Duration) (sample, error) {
	rate, cpu, err := b.storedWins(ctx, c.crowd, b.openHotItem, b.info.URL, duration)
	return sample{map[report.ID]float64{report.WinsNginx: rate}, cpu}, err
}

// soldOut also counts the commands that Redis ran meanwhile, less those that
// the cluster's timers cause in the same time at rest.
func (c *comparison) soldOut(ctx context.Context, b *build, duration time.Duration) (s sample, err error) {
	atRest, err := b.redisCommandRate(ctx, func() error {
		load.WaitUntil(ctx, time.Now().Add(time.Second))
		return ctx.Err()
	})
	if err = errors.Join(err, c.crowd.renew()); err != nil {
		return s, err
	}
	loaded, err := b.redisCommandRate(ctx, func() (err error) {
		s, err = c.refusals(ctx, b, report.SoldOut, posting, b.nodeURL(), duration)
		return err
	})
	if err != nil {
		return s, err
	}
	s.values[report.SoldOutRedis] = max(loaded-atRest, 0) / s.values[report.SoldOut] * 1000
	return s, nil
}

func (c *comparison) soldOutWithCORS(ctx context.Context, b *build, duration time.Duration) (sample, error) {
	if err := c.crowd.renew(); err != nil {
		return sample{}, err
	}
	fromStorefront := form{http.MethodPost, "Origin: " + storefront + "\r\n" + bearer}
	return c.refusals(ctx, b, report.SoldOutCORS, fromStorefront, b.corsURL, duration)
}

// refusals claims the sold-out item at a node.
func (c *comparison) refusals(ctx context.Context, b *build, id report.ID, f form, nodeURL string, duration time.Duration) (sample, error) {
	node, err := load.NewClient(nodeURL, 1)
	if err != nil {
		return sample{}, err
	}
	defer node.Close()
	s, run, err := b.answerRate(ctx, id, duration, func() (burst, error) { return c.crowd.spend(ctx, f, nodeURL+b.soldOut.ClaimURL, duration) })
	if err != nil {
		return s, err
	}
	// wrk sees statuses only, so one more claim shows what the refusals said.
	if outcome, _ := node.Claim(ctx, b.soldOut, b.newToken()); run.accepted() > 0 || outcome != load.Outcome(sale.CodeSoldOut) {
		return s, fmt.Errorf("a sold-out item gave %d wins, and then %q", run.accepted(), outcome)
	}
	return s, nil
}

func (c *comparison) activityReads(ctx context.Context, b *build, duration time.Duration) (sample, error) {
	target, err := b.openHotItem(ctx)
	if err != nil {
		return sample{}, err
	}
	// The read needs no token. A cookie as long makes it cost wrk what the ceiling's request does.
	visiting := form{http.MethodGet, "Cookie: visit="}
	return b.successRate(ctx, report.ActivityReads, duration, func() (burst, error) {
		return c.crowd.repeat(ctx, visiting, b.nodeURL()+activityPath(target.ActivityID), duration)
	})
}

// prepareHolders has the holders win an item.
func (c *comparison) prepareHolders(ctx context.Context, b *build) (err error) {
	if c.holders == nil {
		if c.holders, err = c.newCrowdOf(c.scaled(holders), c.sign); err != nil {
			return err
		}
	}
	if b.held, err = b.openHotItem(ctx); err != nil {
		return err
	}
	if _, err := winEach(ctx, b.nodes[0], b.held, c.holders.shoppers, load.Plan{Count: c.holders.count, Workers: connections}, nil); err != nil {
		return err
	}
	return b.checkKept(ctx, b.held.ActivityID, c.holders.count)
}

func (c *comparison) liveClaims(ctx context.Context, b *build, duration time.Duration) (sample, error) {
	path := activityPath(b.held.ActivityID) + "/claims"
	read := load.Request{Method: http.MethodGet, Path: path, Token: c.holders.shoppers.Token(0)}
	if _, err := medianLatency(ctx, b.nodes[0], 1, []load.Request{read}, `"order_id"`); err != nil {
		return sample{}, fmt.Errorf("a holder's list should have a claim: %w", err)
	}
	return b.successRate(ctx, report.LiveClaims, duration, func() (burst, error) {
		return c.holders.repeat(ctx, form{http.MethodGet, bearer}, b.nodeURL()+path, duration)
	})
}

func (c *comparison) captchas(ctx context.Context, b *build, duration time.Duration) (sample, error) {
	definition := load.NewSale(load.NewItem(hotItem, 0, sale.MaxStock))
	definition.Challenge = sale.ChallengeCaptcha
	_, err := b.open(ctx, definition)
	if err = errors.Join(err, c.crowd.renew()); err != nil {
		return sample{}, err
	}
	return b.successRate(ctx, report.Captchas, duration, func() (burst, error) {
		return c.crowd.spend(ctx, posting, b.nodeURL()+activityPath(definition.ID)+"/captchas", duration)
	})
}

// answerRate measures a run's answers a second, and what each cost.
func (c *cluster) answerRate(ctx context.Context, id report.ID, duration time.Duration, send func() (burst, error)) (sample, burst, error) {
	var run burst
	used, err := c.meter(ctx, duration, func() (_ time.Duration, err error) {
		run, err = send()
		return run.cpu, err
	})
	if err != nil {
		return sample{}, run, err
	}
	return sample{map[report.ID]float64{id: run.perSecond(run.answers)}, used.per(run.answers)}, run, nil
}

// successRate is answerRate for requests that must all succeed.
func (c *cluster) successRate(ctx context.Context, id report.ID, duration time.Duration, send func() (burst, error)) (sample, error) {
	s, run, err := c.answerRate(ctx, id, duration, send)
	if err == nil && run.refusals > 0 {
		err = fmt.Errorf("%d of %d requests were refused", run.refusals, run.answers)
	}
	return s, err
}

func (c *cluster) redisCommandRate(ctx context.Context, work func() error) (float64, error) {
	before, err := c.redisFigure(ctx, "Stats", "total_commands_processed")
	if err != nil {
		return 0, err
	}
	started := time.Now()
	if err := work(); err != nil {
		return 0, err
	}
	after, err := c.redisFigure(ctx, "Stats", "total_commands_processed")
	return (after - before) / time.Since(started).Seconds(), err
}
