// Package loop runs background work that must outlast the outages of its servers.
package loop

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// Signal wakes a loop early. Signals that arrive while it works count as one.
type Signal chan struct{}

// NewSignal returns a signal that nobody has sent.
func NewSignal() Signal { return make(Signal, 1) }

// Send never blocks.
func (s Signal) Send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Loop is a job that is done again and again.
type Loop struct {
	// Name says what the job does, in the log.
	Name string
	Log  *slog.Logger
	// Every is the longest pause between two rounds, which Wake can cut short.
	Every time.Duration
	Wake  <-chan struct{}
	// Timeout bounds one round.
	Timeout time.Duration
}

// repeatWarningAfter keeps an outage from flooding the log.
const repeatWarningAfter = 30 * time.Second

// Run does a round at once, and more until ctx ends.
func (l Loop) Run(ctx context.Context, round func(context.Context) error) {
	var warnedAt time.Time
	for {
		roundCtx, cancel := context.WithTimeout(ctx, l.Timeout)
		err := round(roundCtx)
		cancel()
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && time.Since(warnedAt) > repeatWarningAfter:
			l.Log.Warn("a background job failed and will try again", "job", l.Name, "error", err)
			warnedAt = time.Now()
		case err == nil && !warnedAt.IsZero():
			l.Log.Info("a background job works again", "job", l.Name)
			warnedAt = time.Time{}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(l.Every):
		case <-l.Wake:
		}
	}
}

// Until repeats the job until a round succeeds, or returns the error of ctx.
func (l Loop) Until(ctx context.Context, round func(context.Context) error) error {
	looping, stop := context.WithCancel(ctx)
	defer stop()
	succeeded := false
	l.Run(looping, func(ctx context.Context) error {
		err := round(ctx)
		if succeeded = err == nil; succeeded {
			stop()
		}
		return err
	})
	if succeeded {
		return nil
	}
	return ctx.Err()
}

// Sleep waits for d, or returns the error of ctx.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// Job is background work that returns when its context ends.
type Job func(context.Context)

// Job binds a round to the loop.
func (l Loop) Job(round func(context.Context) error) Job {
	return func(ctx context.Context) { l.Run(ctx, round) }
}

// All runs jobs side by side, and returns when all have.
func All(ctx context.Context, jobs ...Job) {
	var running sync.WaitGroup
	for _, job := range jobs {
		running.Go(func() { job(ctx) })
	}
	running.Wait()
}
