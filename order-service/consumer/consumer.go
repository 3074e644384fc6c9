// Package consumer turns the queue's messages into orders. A message that
// cannot be stored moves to SQL, where it is retried with growing delays and
// then kept as a dead letter, so it never blocks the queue.
package consumer

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/message"
	"flashsale/internal/core/queue"
	"flashsale/internal/loop"
)

const (
	storeTimeout = 10 * time.Second
	clearTimeout = time.Second
	outagePause  = 200 * time.Millisecond
)

var errRedelivered = errors.New("the broker gave up after delivering it too often")

// Consumer stores what its Queue delivers.
type Consumer struct {
	Queue  *queue.Consumer
	Ledger *ledger.Ledger
	Gates  *gate.Gates
	// RetryDelays are the waits before each new try of a parked message.
	RetryDelays []time.Duration
	// Stored hears the result of every transaction.
	Stored func(ledger.Stored)
	Log    *slog.Logger

	consumedNotedAt time.Time
}

// letter is a message that could be read.
type letter struct {
	body    string
	message message.Message
}

// Run consumes and retries until ctx ends.
func (c *Consumer) Run(ctx context.Context) {
	loop.All(ctx,
		func(ctx context.Context) { c.Queue.Run(ctx, c.handle) },
		loop.Loop{Name: "retry parked messages", Log: c.Log, Every: 250 * time.Millisecond, Timeout: time.Minute}.Job(c.retryDue),
	)
}

// handle returns nil once the ledger has every delivery, as orders or parked.
func (c *Consumer) handle(ctx context.Context, deliveries []queue.Delivery) error {
	var fresh []letter
	var kept []message.Message
	for _, delivery := range deliveries {
		if delivery.Marker != "" {
			continue
		}
		body := string(delivery.Body)
		m, err := message.Decode(body)
		if err == nil {
			kept = append(kept, m)
		}
		if err == nil && delivery.Dead {
			err = errRedelivered
		}
		if err == nil {
			fresh = append(fresh, letter{body, m})
		} else if err := c.park(ctx, body, err); err != nil {
			return err
		}
	}
	if err := c.storeOrPark(ctx, fresh); err != nil {
		return err
	}
	c.tellRedis(ctx, kept, deliveries)
	return nil
}

// storeOrPark stores letters together. If that fails, it halves them until it
// has found the ones at fault.
func (c *Consumer) storeOrPark(ctx context.Context, letters []letter) error {
	if len(letters) == 0 {
		return nil
	}
	messages := make([]message.Message, len(letters))
	for n, l := range letters {
		messages[n] = l.message
	}
	var stored ledger.Stored
	err := c.waitOutOutage(ctx, func(ctx context.Context) (err error) {
		stored, err = c.store(ctx, messages)
		return err
	})
	switch half := len(letters) / 2; {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil && half == 0:
		return c.park(ctx, letters[0].body, err)
	case err != nil:
		return errors.Join(c.storeOrPark(ctx, letters[:half]), c.storeOrPark(ctx, letters[half:]))
	}
	for n, conflict := range stored.Conflicts {
		if err := c.park(ctx, letters[n].body, conflict); err != nil {
			return err
		}
	}
	return nil
}

func (c *Consumer) store(ctx context.Context, messages []message.Message) (ledger.Stored, error) {
	stored, err := c.Ledger.Store(ctx, messages)
	if err == nil {
		c.Stored(stored)
	}
	return stored, err
}

// waitOutOutage repeats work for as long as the database is away, which is no
// fault of the message and spends none of its retries.
func (c *Consumer) waitOutOutage(ctx context.Context, work func(context.Context) error) (result error) {
	err := loop.Loop{Name: "store orders", Log: c.Log, Every: outagePause, Timeout: storeTimeout}.Until(ctx, func(ctx context.Context) error {
		if result = work(ctx); ledger.IsOutage(result) {
			return result
		}
		return nil
	})
	if err != nil {
		return err
	}
	return result
}

// tellRedis clears the outboxes, also for duplicates. If it fails, a
// relay resends the entries and a rebuild resends its marker.
func (c *Consumer) tellRedis(ctx context.Context, kept []message.Message, deliveries []queue.Delivery) {
	ctx, cancel := context.WithTimeout(ctx, clearTimeout)
	defer cancel()
	err := c.Gates.Clear(ctx, kept)
	for _, delivery := range deliveries {
		if delivery.Marker != "" && !delivery.Dead {
			err = errors.Join(err, c.Gates.NoteMarker(ctx, delivery.Marker))
		}
	}
	if last := deliveries[len(deliveries)-1]; !last.Dead && !last.PublishedAt.IsZero() && time.Since(c.consumedNotedAt) > time.Second {
		c.consumedNotedAt = time.Now()
		err = errors.Join(err, c.Gates.NoteConsumed(ctx, last.PublishedAt))
	}
	if err != nil {
		c.Log.Warn("stored messages stay in the outbox for now", "error", err)
	}
}
