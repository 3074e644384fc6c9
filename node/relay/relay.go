// Package relay resends the messages of the outboxes that never reached
// the ledger, whichever node wrote them: those of a node that died before it
// published, and those that the broker lost after confirming them.
package relay

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/queue"
	"flashsale/internal/loop"
)

const (
	// overdueAfter is far longer than a message takes to be stored.
	overdueAfter    = 3 * time.Second
	messagesPerTake = 200
)

// Relay is one node's share of the resending.
type Relay struct {
	Gates     *gate.Gates
	Publisher *queue.Publisher
	// Now is Redis's clock.
	Now func() time.Time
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
	busy, err := r.Gates.Busy(ctx)
	if err != nil {
		return err
	}
	due := r.Now().Add(-overdueAfter)
	overdue := r.Gates.WithOverdue(ctx, busy, due)
	if len(overdue) == 0 {
		return nil
	}
	cutoff, err := r.lostBefore(ctx, due)
	if err != nil {
		return err
	}
	for _, id := range overdue {
		err = errors.Join(err, r.resend(ctx, id, cutoff))
	}
	return err
}

// lostBefore returns the time before which a message must have been sent to
// count as lost. In a queue that is merely backed up, an overdue message is still
// waiting its turn, unless later ones have been stored.
func (r Relay) lostBefore(ctx context.Context, overdue time.Time) (time.Time, error) {
	waiting, err := r.Publisher.Ready(ctx)
	if err != nil || waiting == 0 {
		return overdue, err
	}
	consumed, err := r.Gates.ConsumedThrough(ctx)
	if overtaken := consumed.Add(-overdueAfter); overtaken.Before(overdue) {
		return overtaken, err
	}
	return overdue, err
}

func (r Relay) resend(ctx context.Context, activityID string, cutoff time.Time) error {
	for r.Publisher.Unconfirmed() < r.MaxUnconfirmed {
		outbox, err := r.Gates.TakeOverdue(ctx, activityID, cutoff, messagesPerTake)
		for _, outgoing := range outbox {
			r.Publisher.Publish(outgoing.Message())
		}
		r.Resent(len(outbox))
		if len(outbox) < messagesPerTake {
			return err
		}
	}
	return nil
}
