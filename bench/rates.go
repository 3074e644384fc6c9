package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"flashsale/bench/report"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/load"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/servers"
)

const (
	hotItem = "hot"
	// storeGrace is how long after a run's end a win may be stored and still count.
	storeGrace = time.Second
	warmUp     = time.Second
)

// rates are the measures that compare runs of load with each other.
type rates struct {
	*suite
	wrk *wrk
	// members sends the tokens of shoppers in an audience.
	members *wrk
	// soldOut is an item with nothing left. The ceiling and the baseline get
	// its claim URL too, so that all requests are alike.
	soldOut load.Target
	// The base URLs of what the product is compared with.
	ceilingURL, ceilingNginxURL, baselineURL string
}

// lap is one kind of run within a round. It returns its rate.
type lap struct {
	id  report.ID
	run func(context.Context, time.Duration) (float64, error)
}

func (s *suite) measureRates(ctx context.Context) {
	r := &rates{suite: s}
	ready := s.try(ctx, "setup", r.setUp)
	if r.wrk != nil {
		defer r.wrk.close()
	}
	if r.members != nil {
		defer r.members.close()
	}
	if !ready {
		return
	}
	r.runRounds(ctx)
	s.measure(ctx, "latency", r.latency)
	s.measure(ctx, "answers", r.answers)
	s.measure(ctx, "marks", s.markSpread)
	s.measure(ctx, "orders", r.orders)
	s.measure(ctx, "codes", r.ownCodes)
	s.measure(ctx, "entries", r.entries)
	s.measure(ctx, "import", s.importItems)
	s.measure(ctx, "listed", r.listed)
}

func (r *rates) setUp(ctx context.Context) (err error) {
	if r.wrk, err = newWrk(r.scratch, r.Threads, r.runTime(), r.sign); err != nil {
		return err
	}
	if err := r.wrk.renew(); err != nil {
		return err
	}
	if r.wants("rules") {
		if r.members, err = newWrk(r.scratch, r.Threads, r.runTime(), r.signMember); err != nil {
			return err
		}
	}
	if r.soldOut, _, err = r.sellOut(ctx); err != nil {
		return err
	}
	if r.ceilingURL, r.ceilingNginxURL, err = r.startCeiling(ctx); err != nil {
		return err
	}
	if r.wants("sql", "latency") {
		r.try(ctx, "sql", r.tuneBaseline)
	}
	return nil
}

// laps lists the runs of a round, each beside the one that it is divided by.
func (r *rates) laps() (laps []lap) {
	include := func(wanted bool, id report.ID, run func(context.Context, time.Duration) (float64, error)) {
		if wanted {
			laps = append(laps, lap{id, run})
		}
	}
	include(r.wants("sold-out"), report.SoldOut, r.soldOutAnswers)
	include(r.wants("wins", "sold-out"), report.Ceiling, r.ceiling(r.ceilingURL))
	include(r.wants("wins", "rules", "sql", "latency"), report.Wins, r.wins(r.nodeURL(), report.StraightCPU))
	include(r.wants("rules"), report.WinsRuled, r.winsOf(r.members, r.openRuledItem, r.nodeURL(), nil))
	include(r.baselineURL != "", report.Baseline, r.baseline)
	include(r.wants("nginx"), report.CeilingNginx, r.ceiling(r.ceilingNginxURL))
	include(r.wants("nginx"), report.WinsNginx, r.wins(r.info.URL, report.NginxCPU))
	return laps
}

// runRounds interleaves the runs, and takes each ratio within a round, so that
// a machine whose speed drifts moves both of its sides.
func (r *rates) runRounds(ctx context.Context) {
	laps := r.laps()
	if len(laps) == 0 {
		return
	}
	r.note("warming up")
	r.unrecorded(func() { r.round(ctx, laps, warmUp) })
	for n := range r.Rounds {
		got := r.round(ctx, laps, r.runTime())
		slices.Reverse(laps) // A run pays for what the one before left to flush, so the sides take turns.
		var summary strings.Builder
		for _, lap := range laps {
			fmt.Fprintf(&summary, "  %s %.0f/s", lap.id, got[lap.id])
		}
		r.note("round %d:%s", n+1, summary.String())
		for ratio, sides := range map[report.ID][2]report.ID{
			report.WinsRatio:      {report.Wins, report.Ceiling},
			report.WinsNginxRatio: {report.WinsNginx, report.CeilingNginx},
			report.RuledRatio:     {report.WinsRuled, report.Wins},
			report.SoldOutRatio:   {report.SoldOut, report.Ceiling},
			report.BaselineRatio:  {report.Wins, report.Baseline},
		} {
			if rate, ok := got[sides[0]]; ok && got[sides[1]] > 0 {
				r.add(ratio, rate/got[sides[1]])
			}
		}
	}
	r.flush()
	for _, lap := range laps {
		if r.Profiles != "" && (lap.id == report.Wins || lap.id == report.WinsNginx) {
			r.unrecorded(func() { r.try(ctx, "profile", func(ctx context.Context) error { return r.profile(ctx, lap.id) }) })
		}
	}
}

func (r *rates) round(ctx context.Context, laps []lap, duration time.Duration) map[report.ID]float64 {
	got := map[report.ID]float64{}
	for _, lap := range laps {
		r.try(ctx, string(lap.id), func(ctx context.Context) error {
			rate, err := lap.run(ctx, duration)
			if err == nil {
				got[lap.id] = rate
				r.add(lap.id, rate)
			}
			return err
		})
	}
	return got
}

// unrecorded drops the samples that work adds.
func (s *suite) unrecorded(work func()) {
	kept := s.results
	s.results = report.Results{}
	work()
	s.results = kept
}

func (r *rates) ceiling(url string) func(context.Context, time.Duration) (float64, error) {
	return func(ctx context.Context, duration time.Duration) (float64, error) {
		b, _, err := r.wrk.run(ctx, url+r.soldOut.ClaimURL, duration)
		if err == nil && b.refusals > 0 {
			err = fmt.Errorf("%d of %d requests were refused", b.refusals, b.answers)
		}
		return b.perSecond(b.answers), err
	}
}

func (c *cluster) openHotItem(ctx context.Context) (load.Target, error) {
	targets, err := c.openSale(ctx, load.NewItem(hotItem, 0, sale.MaxStock))
	if err != nil {
		return load.Target{}, err
	}
	return targets[0], nil
}

// wins races for a new item, and counts the wins that were both announced and
// stored in time. cpu, if not nil, names the figures for each role's cost.
func (r *rates) wins(url string, cpu func(role string) report.ID) func(context.Context, time.Duration) (float64, error) {
	return r.winsOf(r.wrk, r.openHotItem, url, cpu)
}

// winsOf is wins for other shoppers, or another kind of item.
func (r *rates) winsOf(crowd *wrk, open func(context.Context) (load.Target, error), url string,
	cpu func(role string) report.ID) func(context.Context, time.Duration) (float64, error) {
	return func(ctx context.Context, duration time.Duration) (float64, error) {
		target, err := open(ctx)
		if err = errors.Join(err, crowd.renew()); err != nil {
			return 0, err
		}
		before, err := r.cpuSeconds()
		if err != nil {
			return 0, err
		}
		b, err := crowd.spend(ctx, url+target.ClaimURL, duration)
		if err != nil {
			return 0, err
		}
		deadline := b.ended.Add(storeGrace)
		load.WaitUntil(ctx, deadline.Add(-20*time.Millisecond))
		after, err := r.cpuSeconds()
		if err != nil {
			return 0, err
		}
		inTime, err := r.countOrders(ctx, target.ActivityID, sale.StatusConfirmed)
		if err != nil {
			return 0, err
		}
		if err := r.checkKept(ctx, target.ActivityID, b.accepted()); err != nil {
			return 0, err
		}
		if b.refusals > 0 || inTime < b.accepted() {
			r.note("of %d claims, %d were refused and %d stored late", b.answers, b.refusals, max(b.accepted()-inTime, 0))
		}
		if cpu != nil && inTime > 0 {
			after["wrk"] = b.cpu.Seconds()
			for role, seconds := range after {
				r.add(cpu(role), (seconds-before[role])*1e6/float64(inTime))
			}
		}
		return b.perSecond(min(inTime, b.accepted())), nil
	}
}

// profile has a run of its own, as profiling slows the services down.
func (r *rates) profile(ctx context.Context, id report.ID) error {
	url := map[report.ID]string{report.Wins: r.nodeURL(), report.WinsNginx: r.info.URL}[id]
	target, err := r.openHotItem(ctx)
	if err = errors.Join(err, r.wrk.renew()); err != nil {
		return err
	}
	var group errgroup.Group
	for _, role := range []string{sale.RoleNode, sale.RoleOrderService} {
		path := filepath.Join(r.Profiles, fmt.Sprintf("%s-%s.pprof", id, role))
		r.note("profiling into %s", path)
		group.Go(func() error { return r.saveProfile(ctx, role, r.runTime(), path) })
	}
	b, err := r.wrk.spend(ctx, url+target.ClaimURL, r.runTime())
	if err := errors.Join(err, group.Wait()); err != nil {
		return err
	}
	return r.checkKept(ctx, target.ActivityID, b.accepted())
}

// soldOutAnswers also counts the commands that Redis ran meanwhile, less those
// that the cluster's timers cause in the same time at rest.
func (r *rates) soldOutAnswers(ctx context.Context, duration time.Duration) (float64, error) {
	if err := r.wrk.renew(); err != nil {
		return 0, err
	}
	atRest, err := r.redisCommandRate(ctx, func() error {
		load.WaitUntil(ctx, time.Now().Add(time.Second))
		return ctx.Err()
	})
	if err != nil {
		return 0, err
	}
	var b burst
	loaded, err := r.redisCommandRate(ctx, func() (err error) {
		b, err = r.wrk.spend(ctx, r.nodeURL()+r.soldOut.ClaimURL, duration)
		return err
	})
	if err != nil {
		return 0, err
	}
	// wrk sees statuses only, so one more claim shows what the refusals said.
	if outcome, _ := r.nodes[0].Claim(ctx, r.soldOut, r.newToken()); b.accepted() > 0 || outcome != load.Outcome(sale.CodeSoldOut) {
		return 0, fmt.Errorf("a sold-out item gave %d wins, and then %q", b.accepted(), outcome)
	}
	rate := b.perSecond(b.answers)
	r.add(report.SoldOutRedis, max(loaded-atRest, 0)/rate*1000)
	return rate, nil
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

// tuneBaseline keeps the size of connection pool that the baseline does best with.
func (r *rates) tuneBaseline(ctx context.Context) error {
	r.onClose(func() { _, _ = r.db.ExecContext(context.WithoutCancel(ctx), dropBaselineTables) })
	for _, statement := range baselineSchema {
		if _, err := r.db.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("make the baseline's tables: %w", err)
		}
	}
	bestRate, bestSize := 0.0, 0
	for _, size := range []int{4, 16, 64} {
		stop, err := r.startBaseline(ctx, size)
		if err != nil {
			return err
		}
		rate, err := r.baseline(ctx, warmUp)
		stop()
		if r.baselineURL = ""; err != nil {
			return err
		}
		if rate > bestRate {
			bestRate, bestSize = rate, size
		}
	}
	r.add(report.BaselinePool, float64(bestSize))
	_, err := r.startBaseline(ctx, bestSize)
	return err
}

func (r *rates) startBaseline(ctx context.Context, poolSize int) (stop func(), err error) {
	addr := servers.Addr(stack.FreePort())
	env := []string{"BENCH_MYSQL_URL=" + r.processes(stack.MySQL)[0].URL, "BENCH_JWT_SECRET=" + r.info.JWTSecret}
	if stop, err = r.startSelf(ctx, addr, env, "baseline", addr, strconv.Itoa(poolSize)); err == nil {
		r.baselineURL = "http://" + addr
	}
	return stop, err
}

// baseline needs no grace, as its answer follows its commit.
func (r *rates) baseline(ctx context.Context, duration time.Duration) (float64, error) {
	if err := r.wrk.renew(); err != nil {
		return 0, err
	}
	b, err := r.wrk.spend(ctx, r.baselineURL+r.soldOut.ClaimURL, duration)
	if err == nil && b.refusals > 0 {
		err = fmt.Errorf("the baseline refused %d of %d claims", b.refusals, b.answers)
	}
	if err != nil {
		return 0, err
	}
	// The claims that wrk left behind must not run into the next lap.
	rate := b.perSecond(b.accepted())
	load.WaitUntil(ctx, b.ended.Add(time.Duration(connections/rate*float64(time.Second))))
	return rate, nil
}
