package consumer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/queue"
	"flashsale/internal/loop"
)

const (
	storeTimeout = 10 * time.Second
	writeTimeout = 2 * time.Second
	outagePause  = 200 * time.Millisecond
)

var errCannotWrite = errors.New("cannot write to MySQL")

// consume stays subscribed for as long as this process can write. The broker
// serves one consumer at a time, so one that is cut off from the database must
// leave for a standby to take over.
func (c *Consumer) consume(ctx context.Context) {
	rejoin := loop.Loop{Name: "write to MySQL, to take the queue again", Log: c.Log, Every: outagePause, Timeout: writeTimeout}
	for {
		subscribed, leave := context.WithCancel(ctx)
		c.Queue.Run(subscribed, func(ctx context.Context, deliveries []queue.Delivery) error {
			err := c.handle(ctx, deliveries)
			if errors.Is(err, errCannotWrite) {
				c.Log.Warn("leaving the queue to another order-service", "error", err)
				leave()
			}
			return err
		})
		leave()
		if ctx.Err() != nil || rejoin.Until(ctx, c.Ledger.TryWrite) != nil {
			return
		}
	}
}

// waitOutOutage repeats work for as long as the database is away, which is no
// fault of the message and spends none of its retries. It gives up only if not
// even a small write succeeds. A locked row or a full table would stop a standby
// too, and each handover counts against the broker's delivery limit.
func (c *Consumer) waitOutOutage(ctx context.Context, work func(context.Context) error) (result error) {
	began := time.Now()
	err := loop.Loop{Name: "store orders", Log: c.Log, Every: outagePause, Timeout: storeTimeout}.Until(ctx, func(attempt context.Context) error {
		if result = work(attempt); !ledger.IsOutage(result) {
			return nil
		}
		if time.Since(began) >= c.GiveUpAfter && !c.canWrite(ctx) {
			result = fmt.Errorf("%w: %w", errCannotWrite, result)
			return nil
		}
		return result
	})
	if err != nil {
		return err
	}
	return result
}

func (c *Consumer) canWrite(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return c.Ledger.TryWrite(ctx) == nil
}
