package queue

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"flashsale/internal/loop"
)

const (
	// probeKey is bound to no queue, so the broker confirms a probe and drops it.
	probeKey     = "probe"
	probeEvery   = time.Second
	probeTimeout = 5 * time.Second
)

// Prober finds out whether the broker takes messages. It publishes all the
// time, since a broker tells only publishers of a resource alarm.
type Prober struct {
	link  *link
	alarm atomic.Pointer[error]
}

// NewProber returns a prober that publishes once it runs.
func NewProber(config Config) (*Prober, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	return &Prober{link: newLink(config, "prober", publisherHeartbeat)}, nil
}

// Run probes until ctx ends.
func (p *Prober) Run(ctx context.Context) { p.link.keep(ctx, p.publish) }

// Trouble returns why the broker takes no messages, if it does not.
func (p *Prober) Trouble(context.Context) error {
	if alarm := p.alarm.Load(); alarm != nil {
		return *alarm
	}
	return p.link.trouble()
}

// Trouble returns why the broker does not take this publisher's messages. That
// includes a queue that refuses them, which a Prober cannot see.
func (p *Publisher) Trouble(context.Context) error { return p.link.trouble() }

func (p *Prober) publish(ctx context.Context, conn *connection) error {
	defer p.alarm.Store(nil)
	confirms := conn.channel.NotifyPublish(make(chan amqp.Confirmation, 1))
	alarms := conn.NotifyBlocked(make(chan amqp.Blocking, 16))
	if err := conn.channel.Confirm(false); err != nil {
		return fmt.Errorf("ask for confirms: %w", err)
	}
	for {
		if err := conn.channel.PublishWithContext(ctx, Exchange, probeKey, false, false, amqp.Publishing{Body: []byte(probeKey)}); err != nil {
			return fmt.Errorf("publish: %w", err)
		}
		if err := p.awaitConfirm(ctx, confirms, alarms); err != nil {
			return err
		}
		if err := loop.Sleep(ctx, probeEvery); err != nil {
			return err
		}
	}
}

// awaitConfirm waits for as long as an alarm lasts, and otherwise for probeTimeout.
func (p *Prober) awaitConfirm(ctx context.Context, confirms <-chan amqp.Confirmation, alarms <-chan amqp.Blocking) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-confirms: // If the channel has closed instead, ctx ends with the reason.
			return nil
		case alarm, open := <-alarms:
			switch {
			case !open:
				alarms = nil
			case alarm.Active:
				p.alarm.Store(new(errors.New("resource alarm: " + alarm.Reason)))
			default:
				p.alarm.Store(nil)
			}
		case <-time.After(probeTimeout):
			if p.alarm.Load() == nil {
				return fmt.Errorf("wait for a confirm: %w", context.DeadlineExceeded)
			}
		}
	}
}
