// Package relay resends the entries of the correlation tables that never reached
// the ledger, whichever node wrote them: those of a node that died before it
// published, and those that the broker lost after confirming them.
package relay

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"flashsale/internal/gate"
	"flashsale/internal/loop"
	"flashsale/internal/queue"
)

const (
	// overdueAfter is far longer than a message takes to be stored.
	overdueAfter   = 3 * time.Second
	entriesPerTake = 200
	gatesPerLook   = 200
)

// Relay is one node's share of the resending.
type Relay struct {
	Store     *gate.Store
	Publisher *queue.Publisher
	// MaxUnconfirmed bounds the wins that the publisher keeps in memory.
	MaxUnconfirmed int
	// Resent hears how many messages were resent.
	Resent func(messages int)
	Log    *slog.Logger
}

// Run resends until ctx ends.
func (r Relay) Run(ctx context.Context) {
	loop.Loop{Name: "relay", Log: r.Log, Every: 500 * time.Millisecond, Timeout: 3 * time.Second}.Run(ctx, r.round)
}

func (r Relay) round(ctx context.Context) error {
	if !r.Publisher.Connected() {
		return nil
	}
	busy, err := r.Store.Busy(ctx)
	if err != nil {
		return err
	}
	var cutoff time.Time
	for ids := range slices.Chunk(busy, gatesPerLook) {
		for n, status := range r.Store.Inspect(ctx, ids...) {
			overdue := time.UnixMilli(status.NowMS).Add(-overdueAfter)
			if status.OldestID == "" || time.UnixMilli(status.OldestSentMS).After(overdue) {
				continue
			}
			if cutoff.IsZero() {
				if cutoff, err = r.lostBefore(ctx, overdue); err != nil {
					return err
				}
			}
			if err := r.resend(ctx, ids[n], cutoff); err != nil {
				return err
			}
		}
	}
	return nil
}

// lostBefore returns the time before which an entry must have been sent to
// count as lost. In a queue that is merely backed up, an overdue entry is still
// waiting its turn, unless later ones have been stored.
func (r Relay) lostBefore(ctx context.Context, overdue time.Time) (time.Time, error) {
	waiting, err := r.Publisher.Ready(ctx)
	if err != nil || waiting == 0 {
		return overdue, err
	}
	consumed, err := r.Store.ConsumedThrough(ctx)
	if overtaken := consumed.Add(-overdueAfter); overtaken.Before(overdue) {
		return overtaken, err
	}
	return overdue, err
}

func (r Relay) resend(ctx context.Context, activityID string, cutoff time.Time) error {
	for r.Publisher.Unconfirmed() < r.MaxUnconfirmed {
		entries, err := r.Store.TakeOverdue(ctx, activityID, cutoff, entriesPerTake)
		for _, entry := range entries {
			r.Publisher.Publish(entry.Message())
		}
		r.Resent(len(entries))
		if len(entries) < entriesPerTake {
			return err
		}
	}
	return nil
}
