package consumer

import (
	"context"
	"time"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/message"
)

const retriesPerRound = 20

func (c *Consumer) park(ctx context.Context, body string, cause error) error {
	failed := c.failedOnceMore(ledger.Failed{Body: body}, cause)
	return c.waitOutOutage(ctx, func(ctx context.Context) error { return c.Ledger.Park(ctx, failed) })
}

// failedOnceMore counts a try, and schedules the next or declares the message dead.
func (c *Consumer) failedOnceMore(failed ledger.Failed, cause error) ledger.Failed {
	failed.Attempts++
	failed.Cause, failed.RetryAt = cause.Error(), nil
	if failed.Attempts > len(c.RetryDelays) {
		c.Log.Error("a message is now a dead letter; see `flashsale dead-letters`", "id", failed.ID, "attempts", failed.Attempts, "error", cause)
		return failed
	}
	delay := c.RetryDelays[failed.Attempts-1]
	failed.RetryAt = new(time.Now().Add(delay))
	c.Log.Warn("a message could not be stored, and will be tried again", "in", delay.String(), "error", cause)
	return failed
}

func (c *Consumer) retryDue(ctx context.Context) error {
	due, err := c.Ledger.DueRetries(ctx, retriesPerRound)
	if err != nil {
		return err
	}
	for _, failed := range due {
		if err := c.retry(ctx, failed); err != nil {
			return err
		}
	}
	return nil
}

func (c *Consumer) retry(ctx context.Context, failed ledger.Failed) error {
	m, cause := message.Decode(failed.Body)
	if cause == nil {
		stored, err := c.store(ctx, []message.Message{m})
		if ledger.IsOutage(err) {
			return err
		}
		if cause = err; err == nil {
			cause = stored.Conflicts[0]
		}
	}
	if cause == nil {
		return c.Ledger.Unpark(ctx, failed.ID)
	}
	return c.Ledger.FailedAgain(ctx, c.failedOnceMore(failed, cause))
}
