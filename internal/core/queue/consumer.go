package queue

import (
	"context"
	"fmt"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"golang.org/x/sync/errgroup"

	"flashsale/internal/loop"
)

const (
	// consumerHeartbeat makes the broker replace a frozen active consumer within three of these.
	consumerHeartbeat = 2 * time.Second
	// prefetch is small, as a queue whose backlog is all prefetched looks empty to the relays.
	prefetch = 64
	// deadPrefetch is 1 so that dead letters, which may have killed consumers, come alone.
	deadPrefetch  = 1
	maxBatchBytes = 256 << 10
)

// Consumer reads the order queue and its dead-letter queue. Of all consumers,
// the broker serves one at a time.
type Consumer struct {
	link *link
}

// NewConsumer returns a consumer that reads once it runs.
func NewConsumer(config Config) (*Consumer, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	return &Consumer{link: newLink(config, "consumer", consumerHeartbeat)}, nil
}

// Connected reports whether a broker answers. The consumer may still be on standby.
func (c *Consumer) Connected() bool { return c.link.connected.Load() }

// Run passes what has arrived to handle, in order and one batch at a time, until
// ctx ends. A batch is acknowledged when handle returns nil. After an error it
// goes back to the broker, which counts that against the delivery limit: so wait
// out an outage inside handle. Handle's context ends when the connection does,
// since the batch is then somebody else's.
func (c *Consumer) Run(ctx context.Context, handle func(context.Context, []Delivery) error) {
	c.link.keep(ctx, func(ctx context.Context, conn *connection) error {
		deadChannel, err := conn.Channel()
		if err != nil {
			return fmt.Errorf("open a channel: %w", err)
		}
		orders, dead := make(chan *amqp.Delivery, prefetch), make(chan *amqp.Delivery, deadPrefetch)
		group, ctx := errgroup.WithContext(ctx)
		group.Go(func() error { return subscribe(ctx, conn.channel, OrderQueue, orders) })
		group.Go(func() error { return subscribe(ctx, deadChannel, DeadLetterQueue, dead) })
		group.Go(func() error {
			for ctx.Err() == nil {
				var err error
				select {
				case <-ctx.Done():
				case first := <-orders:
					err = handleBatch(ctx, first, orders, false, handle)
				case first := <-dead:
					err = handleBatch(ctx, first, dead, true, handle)
				}
				if err != nil {
					return err
				}
			}
			return ctx.Err()
		})
		return group.Wait()
	})
}

// subscribe moves deliveries into a buffer as large as the prefetch. The
// library's own channel hands over one at a time, and hides how many have arrived.
func subscribe(ctx context.Context, channel *amqp.Channel, queue string, arrived chan<- *amqp.Delivery) error {
	if err := channel.Qos(cap(arrived), 0, false); err != nil {
		return fmt.Errorf("set the prefetch: %w", err)
	}
	deliveries, err := channel.Consume(queue, "", false, false, false, false, nil)
	if err != nil {
		return fmt.Errorf("consume %s: %w", queue, err)
	}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case delivery, open := <-deliveries:
			if !open {
				return fmt.Errorf("the broker ended the subscription to %s", queue)
			}
			select {
			case arrived <- &delivery:
			case <-ctx.Done():
			}
		}
	}
}

func handleBatch(ctx context.Context, first *amqp.Delivery, arrived <-chan *amqp.Delivery, dead bool, handle func(context.Context, []Delivery) error) error {
	var batch []Delivery
	var bundles, size, claims int
	last := first
	for {
		count, _ := last.Headers[claimsHeader].(int64)
		batch, bundles, size, claims = unbundle(batch, last, dead), bundles+1, size+len(last.Body), claims+int(count)
		if size >= maxBatchBytes || len(arrived) == 0 {
			break
		}
		last = <-arrived
	}
	if err := handle(ctx, batch); err != nil {
		return fmt.Errorf("handle %d messages: %w", len(batch), err)
	}
	if err := last.Ack(true); err != nil {
		return fmt.Errorf("acknowledge: %w", err)
	}
	if behind := size >= maxBatchBytes/2 || bundles >= prefetch/2; behind {
		return nil
	}
	return loop.Sleep(ctx, restFor(claims))
}
