// Package drawer seals each draw at its start, waits for the beacon's round, draws it and hands the order to its gate.
//
// It keeps nothing: each step starts from the ledger's record, and the ledger takes
// it once. So a crash loses only time, and two drawers at once do no harm.
package drawer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"flashsale/internal/core/draw"
	"flashsale/internal/core/draw/beacon"
	"flashsale/internal/core/ledger"
	"flashsale/internal/loop"
)

const (
	lookInterval  = 250 * time.Millisecond
	retryInterval = 500 * time.Millisecond
	stepTimeout   = 10 * time.Minute
	// maxDraws are under way at once. They mostly wait, and maxWorking of them hold a list in memory.
	maxDraws   = 256
	maxWorking = 2
	// beaconGrace is the time that a round takes to reach a relay. It is no delay.
	beaconGrace = 2 * time.Second
)

// Drawer takes the draws that are due through their steps.
type Drawer struct {
	Ledger *ledger.Ledger
	// Beacon is nil with no --beacon-url.
	Beacon *beacon.Relay
	// Collect returns nil once the activity takes no more entries for its draw, and the ledger has them all.
	Collect func(context.Context, *ledger.Activity) error
	// Place returns nil once the activity's gate has the drawn order.
	Place func(context.Context, *ledger.Activity) error
	// Leading says whether this process should do the work.
	Leading func() bool
	Log     *slog.Logger

	underWay sync.Map
	working  *semaphore.Weighted
}

// Run works until ctx ends.
func (d *Drawer) Run(ctx context.Context) {
	d.working = semaphore.NewWeighted(maxWorking)
	var running sync.WaitGroup
	defer running.Wait()
	if d.Beacon != nil {
		running.Go(func() {
			_ = loop.Loop{Name: "learn the beacon's chain", Log: d.Log, Every: time.Second, Timeout: time.Minute}.Until(ctx, d.learnChain)
		})
	}
	loop.Loop{Name: "look for draws that are due", Log: d.Log, Every: lookInterval, Timeout: 5 * time.Second}.Run(ctx, func(round context.Context) error {
		if !d.Leading() {
			return nil
		}
		due, err := d.Ledger.DueDraws(round, maxDraws)
		for _, next := range due {
			if _, busy := d.underWay.LoadOrStore(next.ActivityID, true); !busy {
				running.Go(func() { d.persist(ctx, next) })
			}
		}
		return err
	})
}

// persist takes a draw's next step, however many tries that needs.
func (d *Drawer) persist(ctx context.Context, due ledger.DueDraw) {
	defer d.underWay.Delete(due.ActivityID)
	retry := loop.Loop{Name: "draw", Log: d.Log.With("activity", due.ActivityID), Every: retryInterval, Timeout: stepTimeout}
	_ = retry.Until(ctx, func(ctx context.Context) error {
		if !d.Leading() {
			return nil
		}
		return d.step(ctx, due)
	})
}

func (d *Drawer) step(ctx context.Context, due ledger.DueDraw) error {
	record, err := d.Ledger.TakeUpDraw(ctx, due)
	switch {
	case record == nil:
		return err
	case record.State == draw.Entering:
		return d.seal(ctx, record)
	case record.State == draw.Sealed:
		return d.complete(ctx, record)
	default:
		return d.place(ctx, record)
	}
}

func (d *Drawer) place(ctx context.Context, record *ledger.Draw) error {
	return d.work(ctx, "put a draw's entries in line", record, func() error {
		if a := record.Activity; !a.Gone() {
			if err := d.Place(ctx, a); err != nil {
				return err
			}
		}
		return d.Ledger.FinishDraw(ctx, record)
	})
}

func (d *Drawer) seal(ctx context.Context, record *ledger.Draw) error {
	a := record.Activity
	if time.Now().Before(a.Spec.StartsAt) { // It was put off a moment ago.
		return nil
	}
	// An activity is archived only with nothing in flight.
	if !a.Sealed && a.ArchivedAt == nil {
		if err := d.Collect(ctx, a); err != nil {
			return fmt.Errorf("collect the entries: %w", err)
		}
	}
	return d.work(ctx, "sealed a draw", record, func() error { return d.Ledger.SealDraw(ctx, record) })
}

func (d *Drawer) complete(ctx context.Context, record *ledger.Draw) (err error) {
	var signature, randomness string
	switch used := record.Beacon; {
	case used == nil:
	case d.Beacon == nil:
		return d.delay(ctx, record, errors.New("the draw is committed to a beacon, and coupon-sync has no --beacon-url"))
	case used.Info == nil:
		chain, err := d.Beacon.Chain(ctx)
		if err == nil && used.Chain != "" && used.Chain != chain.Hash {
			err = errOtherChain
		}
		if err != nil {
			return d.delay(ctx, record, err)
		}
		return d.Ledger.LearnChain(ctx, chain)
	case time.Now().Before(used.DueAt):
		return nil
	default:
		if signature, randomness, err = d.Beacon.Round(ctx, *used.Info, used.Round); err != nil {
			if hash, _ := d.Beacon.Known(); hash != "" && hash != used.Chain {
				err = errOtherChain
			}
			return d.delay(ctx, record, err)
		}
	}
	return d.work(ctx, "completed a draw", record, func() error { return d.Ledger.CompleteDraw(ctx, record, signature, randomness) })
}

var errOtherChain = errors.New("the draw is committed to another chain than that of --beacon-url")

func (d *Drawer) work(ctx context.Context, done string, record *ledger.Draw, work func() error) error {
	if err := d.working.Acquire(ctx, 1); err != nil {
		return err
	}
	defer d.working.Release(1)
	began := time.Now()
	err := work()
	if err == nil {
		d.Log.Info(done, "activity", record.ActivityID, "took", time.Since(began).String())
	}
	return err
}

// delay puts the beacon's failure in the public record, and returns it. There is no way round
// the beacon: an operator who could draw without it could choose between two results.
func (d *Drawer) delay(ctx context.Context, record *ledger.Draw, failure error) error {
	if late := time.Since(record.Beacon.DueAt); late < beaconGrace {
		return loop.Sleep(ctx, retryInterval)
	}
	public := failure.Error()
	if _, unreachable := errors.AsType[beacon.Unreachable](failure); unreachable {
		public = beacon.NoAnswer
	}
	if public == record.Delay {
		return failure
	}
	return errors.Join(failure, d.Ledger.DelayDraw(ctx, record, public))
}

func (d *Drawer) learnChain(ctx context.Context) error {
	chain, err := d.Beacon.Chain(ctx)
	if err != nil {
		return err
	}
	return d.Ledger.LearnChain(ctx, chain)
}
