package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"flashsale/bench/report"
	"flashsale/internal/tools/load"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/servers"
)

const warmUp = time.Second

// rates are the measures that compare runs of load on the checkout with each other.
type rates struct {
	*suite
	wrk *wrk
	// members sends the tokens of shoppers in an audience.
	members *wrk
	// soldOut is an item with nothing left. The ceiling and the baseline get
	// its claim URL too, so that all requests are alike.
	soldOut load.Target
	// The base URLs of what the product is compared with.
	ceilingURL, baselineURL string
}

// lap is one kind of run within a round. It returns its rate.
type lap struct {
	id  report.ID
	run func(context.Context, time.Duration) (float64, error)
}

func (s *suite) measureRates(ctx context.Context) {
	r := &rates{suite: s}
	if !s.try(ctx, "setup", r.setUp) {
		return
	}
	r.runRounds(ctx)
	s.measure(ctx, "tokens", r.tokens)
	s.measure(ctx, "answers", r.answers)
	s.measure(ctx, "marks", s.markSpread)
	s.measure(ctx, "orders", r.orders)
	s.measure(ctx, "codes", r.ownCodes)
	s.measure(ctx, "entries", r.entries)
	s.measure(ctx, "import", s.importItems)
	s.measure(ctx, "listed", r.listed)
}

func (r *rates) setUp(ctx context.Context) (err error) {
	if r.wrk, err = r.newCrowd(r.sign); err != nil {
		return err
	}
	if r.wants("rules") {
		if r.members, err = r.newCrowd(r.signMember); err != nil {
			return err
		}
	}
	if r.soldOut, _, err = r.sellOut(ctx); err != nil {
		return err
	}
	if r.ceilingURL, _, err = r.startCeiling(ctx); err != nil {
		return err
	}
	if r.wants("sql") {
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
	include(r.wants("rules"), report.WinsRuled, r.winsOf(r.members, r.openRuledItem, r.nodeURL()))
	include(r.wants("rules", "sql"), report.WinsPlain, r.wins(r.nodeURL()))
	include(r.baselineURL != "", report.Baseline, r.baseline)
	return laps
}

// runRounds interleaves the runs, and takes each ratio within a round, so that
// a machine whose speed drifts moves both of its sides.
func (r *rates) runRounds(ctx context.Context) {
	laps := r.laps()
	if len(laps) == 0 {
		return
	}
	note("warming up")
	r.unrecorded(func() { r.round(ctx, laps, warmUp) })
	for n := range r.Rounds {
		got := r.round(ctx, inTurn(laps, n), r.runTime())
		noteFigures(got)
		for ratio, sides := range map[report.ID][2]report.ID{
			report.RuledRatio:    {report.WinsRuled, report.WinsPlain},
			report.BaselineRatio: {report.WinsPlain, report.Baseline},
		} {
			if rate, ok := got[sides[0]]; ok && got[sides[1]] > 0 {
				r.add(ratio, rate/got[sides[1]])
			}
		}
	}
	r.flush()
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
		return r.wrk.ceiling(ctx, url+r.soldOut.ClaimURL, duration)
	}
}

// wins races for a new item.
func (r *rates) wins(url string) func(context.Context, time.Duration) (float64, error) {
	return r.winsOf(r.wrk, r.openHotItem, url)
}

// winsOf is wins for other shoppers, or another kind of item.
func (r *rates) winsOf(crowd *wrk, open func(context.Context) (load.Target, error), url string) func(context.Context, time.Duration) (float64, error) {
	return func(ctx context.Context, duration time.Duration) (float64, error) {
		rate, _, err := r.storedWins(ctx, crowd, open, url, duration)
		return rate, err
	}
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
	b, err := r.wrk.spend(ctx, posting, r.baselineURL+r.soldOut.ClaimURL, duration)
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
