// Package load is a lean HTTP load generator. It shares a machine with what it
// measures, so it spends as little as it can on each request.
package load

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"flashsale/internal/loop"
)

// Plan bounds and paces a run.
type Plan struct {
	// Count is the most steps to take.
	Count int
	// Workers is how many steps may be under way at once.
	Workers int
	// Limit, if set, is the time after which no step starts. Steps under way
	// are finished, so that their outcomes are known.
	Limit time.Duration
	// Rate, if set, starts that many steps a second. Otherwise each worker
	// starts a step as soon as its last one ends.
	Rate float64
}

// Step does the n-th piece of work, counting from 0.
type Step func(ctx context.Context, n int) Outcome

// Report is what a run saw.
type Report struct {
	Started  time.Time
	Ended    time.Time
	Outcomes map[Outcome]int
	// LastWin is when the last step with the outcome Won ended.
	LastWin time.Time

	latencies []time.Duration // Ascending.
}

// Steps is how many steps were taken.
func (r Report) Steps() int { return len(r.latencies) }

// Percentile returns the latency that p percent of the steps stayed within.
func (r Report) Percentile(p float64) time.Duration {
	if len(r.latencies) == 0 {
		return 0
	}
	rank := int(math.Ceil(p * float64(len(r.latencies)) / 100))
	return r.latencies[min(max(rank, 1), len(r.latencies))-1]
}

// WinsPerSecond is the rate of wins up to the last one.
func (r Report) WinsPerSecond() float64 {
	if r.Outcomes[Won] == 0 {
		return 0
	}
	return float64(r.Outcomes[Won]) / r.LastWin.Sub(r.Started).Seconds()
}

// Run takes the plan's steps, or fewer if ctx ends first.
//
// At a fixed rate, latency counts from when a step was due and not from when a
// worker was free for it. Otherwise a stalled server would slow the generator
// down and so hide its own stall.
func Run(ctx context.Context, plan Plan, step Step) Report {
	total := Report{Started: time.Now(), Outcomes: map[Outcome]int{}}
	parts := make([]Report, max(min(plan.Workers, plan.Count), 1))
	var next atomic.Int64
	var workers sync.WaitGroup
	for i := range parts {
		workers.Go(func() { parts[i] = plan.work(ctx, total.Started, &next, step) })
	}
	workers.Wait()
	total.Ended = time.Now()

	for _, part := range parts {
		for outcome, count := range part.Outcomes {
			total.Outcomes[outcome] += count
		}
		if part.LastWin.After(total.LastWin) {
			total.LastWin = part.LastWin
		}
		total.latencies = append(total.latencies, part.latencies...)
	}
	slices.Sort(total.latencies)
	return total
}

func (p Plan) work(ctx context.Context, started time.Time, next *atomic.Int64, step Step) Report {
	part := Report{Outcomes: map[Outcome]int{}}
	for ctx.Err() == nil {
		n := int(next.Add(1) - 1)
		due := time.Now()
		if p.Limit > 0 && due.Sub(started) >= p.Limit {
			break
		}
		if p.Rate > 0 {
			due = started.Add(time.Duration(float64(n) / p.Rate * float64(time.Second)))
		}
		if n >= p.Count || p.Limit > 0 && due.Sub(started) >= p.Limit || !WaitUntil(ctx, due) {
			break
		}
		outcome := step(ctx, n)
		now := time.Now()
		part.Outcomes[outcome]++
		part.latencies = append(part.latencies, now.Sub(due))
		if outcome == Won {
			part.LastWin = now
		}
	}
	return part
}

// WaitUntil reports whether the moment came before ctx ended.
func WaitUntil(ctx context.Context, moment time.Time) bool {
	wait := time.Until(moment)
	if wait <= 0 {
		return ctx.Err() == nil
	}
	return loop.Sleep(ctx, wait) == nil
}
