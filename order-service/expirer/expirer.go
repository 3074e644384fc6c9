// Package expirer ends the unpaid orders that can no longer be paid: those whose
// time is over, and overbooked ones that want more units than are unsold.
package expirer

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"flashsale/internal/core/ledger"
	"flashsale/internal/loop"
)

const (
	interval     = 200 * time.Millisecond
	roundTimeout = 10 * time.Second
)

// Expirer may run in several processes at once, and beside payments: the ledger
// looks at each order again under its activity's lock.
type Expirer struct {
	Ledger *ledger.Ledger
	Log    *slog.Logger

	// largest spares an overbooked item a read of all its holds in every round.
	largest map[ledger.ItemKey]largestHold
}

// largestHold is an upper bound for as long as the item has no more orders.
type largestHold struct{ units, orders int64 }

// Run works until ctx ends.
func (e *Expirer) Run(ctx context.Context) {
	loop.All(ctx, e.job("expire orders", e.Ledger.ExpireDue), e.job("cancel overbooked orders", e.cancelUnpayable))
}

// job ends one batch in a round, so that requests get the activity's lock in between.
func (e *Expirer) job(name string, endBatch func(context.Context) (more bool, err error)) loop.Job {
	again := loop.NewSignal()
	return loop.Loop{Name: name, Log: e.Log, Every: interval, Wake: again, Timeout: roundTimeout}.Job(func(ctx context.Context) error {
		more, err := endBatch(ctx)
		if more {
			again.Send()
		}
		return err
	})
}

func (e *Expirer) cancelUnpayable(ctx context.Context) (more bool, err error) {
	items, err := e.Ledger.OverbookedItems(ctx)
	if err != nil {
		return false, err
	}
	known := e.largest
	e.largest = map[ledger.ItemKey]largestHold{}
	var failures []error
	for _, item := range items {
		largest := known[item.ItemKey]
		if largest.orders != item.Orders {
			largest.orders = item.Orders
			if largest.units, err = e.Ledger.LargestHold(ctx, item.ItemKey); err != nil {
				return more, err
			}
		}
		if largest.units > item.Unsold {
			left, err := e.Ledger.CancelUnpayable(ctx, item)
			if failures = append(failures, err); !left {
				continue // The largest hold is now another, and is read anew.
			}
			more = true
		}
		e.largest[item.ItemKey] = largest
	}
	return more, errors.Join(failures...)
}
