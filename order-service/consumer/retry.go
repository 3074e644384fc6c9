package consumer

import (
	"cmp"
	"context"
	"time"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/message"
)

const retriesPerRound = 20

func (c *Consumer) park(ctx context.Context, body string, cause error) error {
	parked := c.failedOnceMore(ledger.Parked{Body: body}, cause)
	return c.waitOutOutage(ctx, func(ctx context.Context) error { return c.Ledger.Park(ctx, parked) })
}

// failedOnceMore counts a try, and schedules the next or declares the message dead.
func (c *Consumer) failedOnceMore(parked ledger.Parked, cause error) ledger.Parked {
	parked.Attempts++
	parked.Cause, parked.RetryAt = cause.Error(), nil
	if parked.Attempts > len(c.RetryDelays) {
		c.Log.Error("a message is now a dead letter; see `flashsale dead-letters`", "id", parked.ID, "attempts", parked.Attempts, "error", cause)
		return parked
	}
	delay := c.RetryDelays[parked.Attempts-1]
	parked.RetryAt = new(time.Now().Add(delay))
	c.Log.Warn("a message could not be stored, and will be tried again", "in", delay.String(), "error", cause)
	return parked
}

func (c *Consumer) retryDue(ctx context.Context) error {
	due, err := c.Ledger.DueRetries(ctx, retriesPerRound)
	if err != nil {
		return err
	}
	for _, parked := range due {
		if err := c.retry(ctx, parked); err != nil {
			return err
		}
	}
	return nil
}

func (c *Consumer) retry(ctx context.Context, parked ledger.Parked) error {
	m, cause := message.Decode(parked.Body)
	if cause == nil {
		m.Waits = false // Every rebuild has kept the units of a parked win, so it is never too late.
		var err error
		if cause, err = c.storeAgain(ctx, letter{parked.Body, m}); err != nil {
			return err
		}
	}
	if cause == nil {
		return c.Ledger.Unpark(ctx, parked.ID)
	}
	return c.Ledger.FailedAgain(ctx, c.failedOnceMore(parked, cause))
}

// storeAgain returns why some of the wins are still refused, or else an outage.
func (c *Consumer) storeAgain(ctx context.Context, l letter) (refusal, outage error) {
	store := func(m message.Message) (ledger.Stored, error) { return c.store(ctx, []message.Message{m}) }
	stored, err := store(l.message)
	if ledger.IsOutage(err) {
		return nil, err
	}
	if refusal = cmp.Or(err, stored.Conflicts[0]); refusal == nil {
		return nil, nil
	}
	left, err := sift(l, refusal, store)
	return left.cause, err
}
