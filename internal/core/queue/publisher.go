package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"golang.org/x/sync/errgroup"

	"flashsale/internal/loop"
)

const (
	// publisherHeartbeat gives up on a silent broker after 15 s. Giving up means
	// resending, so a broker that is only slow is waited for.
	publisherHeartbeat = 10 * time.Second
	// window bounds the bundles sent and not yet confirmed.
	window = 256
	// stallTimeout gives up on a broker that still answers heartbeats, has raised
	// no alarm and yet confirms nothing, after once to twice this long.
	stallTimeout = 20 * time.Second
)

// Publisher sends messages in order, mandatory and persistent, and keeps each
// until the broker has confirmed it.
type Publisher struct {
	link         *link
	inspector    *inspector
	wake         loop.Signal
	stallTimeout time.Duration

	mu   sync.Mutex
	kept []Message // oldest first
	sent int       // how many of kept went out on the current connection
	// bundles has the size of each bundle that those went in.
	bundles []int
	ids     map[string]bool
	claims  int
	// confirmed counts the messages that have left kept; progress is closed when it rises.
	confirmed int
	progress  chan struct{}
}

// NewPublisher returns a publisher that sends once it runs.
func NewPublisher(config Config) (*Publisher, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	return &Publisher{
		link: newLink(config, "publisher", publisherHeartbeat), inspector: newInspector(config),
		wake: loop.NewSignal(), stallTimeout: stallTimeout, ids: map[string]bool{},
	}, nil
}

// Run sends until ctx ends. To lose nothing, Flush before ending it.
func (p *Publisher) Run(ctx context.Context) {
	var inspecting sync.WaitGroup
	defer inspecting.Wait()
	inspecting.Go(func() { p.inspector.run(ctx) })
	p.link.keep(ctx, p.publish)
}

// Connected reports whether a broker answers.
func (p *Publisher) Connected() bool { return p.link.connected.Load() }

// Publish never blocks, so callers must bound memory by Unconfirmed. It ignores
// a message whose correlation id is still kept. The body must not change afterwards.
func (p *Publisher) Publish(message Message) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if message.CorrelationID != "" && p.ids[message.CorrelationID] {
		return
	}
	// Not the time of sending: after an outage, that would make the relays take the whole backlog for overtaken.
	message.publishedAt = time.Now()
	p.ids[message.CorrelationID] = true
	p.kept = append(p.kept, message)
	p.claims += message.Claims
	p.wake.Send()
}

// Unconfirmed returns the sum of Claims over the messages kept.
func (p *Publisher) Unconfirmed() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.claims
}

// Flush waits until all that was published before the call is confirmed.
func (p *Publisher) Flush(ctx context.Context) error {
	p.mu.Lock()
	for goal := p.confirmed + len(p.kept); p.confirmed < goal; p.mu.Lock() {
		if p.progress == nil {
			p.progress = make(chan struct{})
		}
		progress := p.progress
		p.mu.Unlock()
		select {
		case <-progress:
		case <-ctx.Done():
			return fmt.Errorf("wait for RabbitMQ to confirm: %w", ctx.Err())
		}
	}
	p.mu.Unlock()
	return nil
}

// Ready returns how many messages wait in the queue, not counting those that a
// consumer has and has not acknowledged. It needs Run.
func (p *Publisher) Ready(ctx context.Context) (int, error) {
	if !p.Connected() {
		return 0, ErrDisconnected
	}
	return p.inspector.ready(ctx)
}

// publish gives up the connection at the first nack or return. The next one
// declares the topology again and resends all that is kept, in order.
func (p *Publisher) publish(ctx context.Context, conn *connection) error {
	// The library drops what does not fit these buffers; the window keeps them from filling.
	returns := conn.channel.NotifyReturn(make(chan amqp.Return, window))
	confirms := conn.channel.NotifyPublish(make(chan amqp.Confirmation, window))
	alarms := conn.NotifyBlocked(make(chan amqp.Blocking, 16))
	if err := conn.channel.Confirm(false); err != nil {
		return fmt.Errorf("ask for confirms: %w", err)
	}
	p.mu.Lock()
	p.sent, p.bundles = 0, nil
	p.mu.Unlock()

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return p.send(ctx, conn.channel) })
	group.Go(func() error {
		defer func() { _ = conn.socket.SetWriteDeadline(time.Now().Add(closeTimeout)) }() // Frees a stuck sender.
		return p.takeConfirms(ctx, confirms, returns, alarms)
	})
	return group.Wait()
}

// send stalls in a write while a resource alarm lasts, and goes on afterwards.
func (p *Publisher) send(ctx context.Context, channel *amqp.Channel) error {
	for {
		next, more := p.nextToSend()
		if next == nil {
			select {
			case <-p.wake:
				continue
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		if err := channel.PublishWithContext(ctx, Exchange, RoutingKey, true, false, next.publishing()); err != nil {
			return fmt.Errorf("publish: %w", err)
		}
		if !more {
			_ = restAfter(ctx, next.claims()) // The next round notices the end of ctx.
		}
	}
}

// nextToSend returns nil if there is nothing to send, or no room in the window.
func (p *Publisher) nextToSend() (next bundle, more bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sent == len(p.kept) || len(p.bundles) == window {
		return nil, false
	}
	next = slices.Clone(firstBundle(p.kept[p.sent:]))
	p.sent, p.bundles = p.sent+len(next), append(p.bundles, len(next))
	return next, p.sent < len(p.kept)
}

// takeConfirms relies on the library passing confirms on in the order of publishing.
func (p *Publisher) takeConfirms(ctx context.Context, confirms <-chan amqp.Confirmation, returns <-chan amqp.Return, alarms <-chan amqp.Blocking) error {
	stallChecks := time.NewTicker(p.stallTimeout)
	defer stallChecks.Stop()
	for overdue, blocked := false, false; ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-stallChecks.C:
			if overdue {
				return errors.New("the broker has stopped confirming")
			}
			overdue = !blocked && p.awaitsConfirm()
		case alarm, open := <-alarms:
			overdue, blocked = false, alarm.Active
			switch {
			case !open:
				return amqp.ErrClosed
			case alarm.Active:
				p.link.log.Warn("RabbitMQ has stopped taking messages", "alarm", alarm.Reason)
			default:
				p.link.log.Info("RabbitMQ takes messages again")
			}
		case confirm, open := <-confirms:
			switch {
			case !open:
				return amqp.ErrClosed
			case len(returns) > 0: // An unroutable message is returned first, and then acknowledged.
				return errors.New("the broker returned a message that it could not route")
			case !confirm.Ack:
				return errors.New("the broker refused a message")
			}
			overdue = false
			p.forgetOldest()
		}
	}
}

func (p *Publisher) awaitsConfirm() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.sent > 0
}

func (p *Publisher) forgetOldest() {
	p.mu.Lock()
	defer p.mu.Unlock()
	oldest := bundle(p.kept[:p.bundles[0]])
	for _, message := range oldest {
		delete(p.ids, message.CorrelationID)
	}
	p.claims -= oldest.claims()
	clear(oldest)
	p.kept, p.bundles = p.kept[len(oldest):], p.bundles[1:]
	p.sent -= len(oldest)
	p.confirmed += len(oldest)
	if p.progress != nil {
		close(p.progress)
		p.progress = nil
	}
	if p.sent < len(p.kept) {
		p.wake.Send()
	}
}
