// Package consumer turns the queue's messages into orders. A message that
// cannot be stored moves to SQL, where it is retried with growing delays and
// then kept as a dead letter, so it never blocks the queue. Only the wins at
// fault move: the others of their message are stored.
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

const clearTimeout = time.Second

var errRedelivered = errors.New("the broker gave up after delivering it too often")

// Consumer stores what its Queue delivers.
type Consumer struct {
	Queue  *queue.Consumer
	Ledger *ledger.Ledger
	Gates  *gate.Gates
	// RetryDelays are the waits before each new try of a parked message.
	RetryDelays []time.Duration
	// GiveUpAfter is how long the queue is kept while nothing can be written.
	GiveUpAfter time.Duration
	// Stored hears the result of every transaction.
	Stored func(ledger.Stored)
	Log    *slog.Logger

	consumedNotedAt time.Time
}

// Run consumes and retries until ctx ends.
func (c *Consumer) Run(ctx context.Context) {
	loop.All(ctx,
		c.consume,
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
	stored, err := c.storePatiently(ctx, messages)
	switch half := len(letters) / 2; {
	case ledger.IsOutage(err):
		return err
	case err != nil && half == 0:
		return c.salvage(ctx, letters[0], err)
	case err != nil:
		if err := c.storeOrPark(ctx, letters[:half]); err != nil {
			return err
		}
		return c.storeOrPark(ctx, letters[half:])
	}
	for n, conflict := range stored.Conflicts {
		if err := c.salvage(ctx, letters[n], conflict); err != nil {
			return err
		}
	}
	return nil
}

// salvage stores what it can of a letter that failed, and parks the rest.
func (c *Consumer) salvage(ctx context.Context, l letter, cause error) error {
	refused, err := sift(l, cause, func(part message.Message) (ledger.Stored, error) {
		return c.storePatiently(ctx, []message.Message{part})
	})
	if err != nil || refused.cause == nil {
		return err
	}
	return c.park(ctx, refused.body, refused.cause)
}

func (c *Consumer) storePatiently(ctx context.Context, messages []message.Message) (stored ledger.Stored, err error) {
	err = c.waitOutOutage(ctx, func(ctx context.Context) (err error) {
		stored, err = c.store(ctx, messages)
		return err
	})
	return stored, err
}

func (c *Consumer) store(ctx context.Context, messages []message.Message) (ledger.Stored, error) {
	stored, err := c.Ledger.Store(ctx, messages)
	if err == nil {
		c.Stored(stored)
	}
	return stored, err
}

// tellRedis clears the outboxes, also for duplicates. If it fails, a
// relay resends the messages and a rebuild resends its marker.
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
