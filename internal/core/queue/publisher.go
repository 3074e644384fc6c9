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
	// awayAfter is how long a confirm may take before the broker counts as away.
	awayAfter = 2 * time.Second
	// gatherTime bounds how long a message that an answer waits for is held back.
	gatherTime = 10 * time.Millisecond
)

// Publisher sends messages in order, mandatory and persistent, and keeps each
// until the broker has confirmed it.
type Publisher struct {
	link, inspector *link
	questions       chan chan<- queueLength
	wake, hurry     loop.Signal
	stallTimeout    time.Duration

	mu   sync.Mutex
	kept []Message // oldest first
	sent int       // how many of kept went out on the current connection
	// bundles has the size of each bundle that those went in.
	bundles []int
	ids     map[string]chan struct{} // the confirmed channel of each kept message
	claims  int
}

// NewPublisher returns a publisher that sends once it runs.
func NewPublisher(config Config) (*Publisher, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	return &Publisher{
		link: newLink(config, "publisher", publisherHeartbeat), inspector: newLink(config, "inspector", publisherHeartbeat),
		questions: make(chan chan<- queueLength),
		wake:      loop.NewSignal(), hurry: loop.NewSignal(), stallTimeout: stallTimeout, ids: map[string]chan struct{}{},
	}, nil
}

// Run sends until ctx ends. To lose nothing, Flush before ending it.
func (p *Publisher) Run(ctx context.Context) {
	var inspecting sync.WaitGroup
	defer inspecting.Wait()
	inspecting.Go(func() { p.inspector.keep(ctx, p.inspect) })
	p.link.keep(ctx, p.publish)
}

// Connected reports whether a broker answers.
func (p *Publisher) Connected() bool { return p.link.connected.Load() }

// Away reports whether the broker cannot be reached, or is far behind with its
// confirms. Until the first dial has failed, it is not.
func (p *Publisher) Away() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.link.failed.Load() || len(p.kept) > 0 && time.Since(p.kept[0].publishedAt) > awayAfter
}

// Publish returns a channel that the broker's confirm closes. It never blocks,
// so callers must bound memory. A message whose correlation id is still kept is
// not sent twice. The body must not change afterwards.
func (p *Publisher) Publish(message Message) (confirmed <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if earlier := p.ids[message.CorrelationID]; earlier != nil && message.CorrelationID != "" {
		return earlier
	}
	// Not the time of sending: after an outage, that would make the relays take the whole backlog for overtaken.
	message.publishedAt, message.confirmed = time.Now(), make(chan struct{})
	p.ids[message.CorrelationID] = message.confirmed
	p.kept = append(p.kept, message)
	p.claims += message.Claims
	p.wake.Send()
	return message.confirmed
}

// Hurry says that an answer waits for a confirm.
func (p *Publisher) Hurry() { p.hurry.Send() }

// Unconfirmed returns the sum of Claims over the messages kept.
func (p *Publisher) Unconfirmed() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.claims
}

// Flush waits until all that was published before the call is confirmed.
func (p *Publisher) Flush(ctx context.Context) error {
	p.mu.Lock()
	if len(p.kept) == 0 {
		p.mu.Unlock()
		return nil
	}
	last := p.kept[len(p.kept)-1].confirmed
	p.mu.Unlock()
	select {
	case <-last:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("wait for RabbitMQ to confirm: %w", ctx.Err())
	}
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
		if err := channel.PublishWithContext(ctx, Exchange, RoutingKey, true, false, next.publishing(next[0].publishedAt)); err != nil {
			return fmt.Errorf("publish: %w", err)
		}
		if !more {
			p.rest(ctx, next)
		}
	}
}

// rest lets the next bundle grow. Once an answer waits, that lasts only until
// this one is confirmed, or for gatherTime at most: the broker would make the
// next wait for the same write to its disk anyway.
func (p *Publisher) rest(ctx context.Context, sent bundle) {
	began := time.Now()
	select {
	case <-ctx.Done():
	case <-time.After(restFor(sent.claims())):
	case <-p.hurry:
		select {
		case <-sent[0].confirmed:
		case <-time.After(gatherTime - time.Since(began)):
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
		close(message.confirmed)
	}
	p.claims -= oldest.claims()
	clear(oldest)
	p.kept, p.bundles = p.kept[len(oldest):], p.bundles[1:]
	p.sent -= len(oldest)
	if p.sent < len(p.kept) {
		p.wake.Send()
	}
}
