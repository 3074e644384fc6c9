package orderservice

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"flashsale/internal/core/sale"
	"flashsale/internal/loop"
)

const (
	// webhookLease outlasts one try, and is renewed well before the next could outlast it.
	webhookLease   = 15 * time.Second
	renewLeaseAt   = 2 * time.Second
	firstBackoff   = 250 * time.Millisecond
	longestBackoff = time.Minute
	eventsPerPush  = 100
)

// pusher sends the feed to the webhook, in order and at least once. It only
// reads the feed, so a dead receiver slows nothing else. A lease in SQL keeps
// other order-services from pushing at the same time.
type pusher struct {
	*Service
	more loop.Signal
	// position runs ahead of the ledger's while a batch is sent, or cannot be recorded.
	position  sale.Webhook
	held      bool
	leasedAt  time.Time
	backoff   time.Duration
	notBefore time.Time
	// begun is set once the log has been told where the pushing starts.
	begun bool
}

func (p *pusher) run(ctx context.Context) {
	p.more = loop.NewSignal()
	loop.Loop{Name: "push events", Log: p.Log, Every: 200 * time.Millisecond, Wake: p.more, Timeout: time.Minute}.Run(ctx, p.round)
}

func (p *pusher) round(ctx context.Context) (err error) {
	if time.Since(p.leasedAt) > renewLeaseAt {
		// The name outlives a restart, so a restarted service goes on at once.
		if p.held, err = p.Ledger.LeaseWebhook(ctx, p.Member.Name, webhookLease); err != nil {
			return err
		}
		p.leasedAt = time.Now()
	}
	if !p.held {
		return nil
	}
	stored, err := p.Ledger.Webhook(ctx)
	if err != nil {
		return err
	}
	p.follow(stored)
	if stored.Behind == 0 || time.Now().Before(p.notBefore) {
		return nil
	}
	before := p.position.Delivered
	if err = p.push(ctx); p.position.Delivered > before {
		p.more.Send()
	}
	saving, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	return errors.Join(err, p.Ledger.AdvanceWebhook(saving, p.position))
}

// follow takes the stored position if an admin has moved it, or another pusher has got further.
func (p *pusher) follow(stored sale.Webhook) {
	if !p.begun || stored.Moves != p.position.Moves || stored.Delivered > p.position.Delivered {
		p.position, p.backoff, p.notBefore = stored, 0, time.Time{}
	}
	if !p.begun && stored.Behind > 0 {
		p.Log.Warn("the webhook will be sent events from before this start, however old; `flashsale webhook --skip-all` skips them",
			"events", stored.Behind, "since", stored.WaitingSince)
	}
	p.begun = true
}

func (p *pusher) push(ctx context.Context) error {
	size := max(p.WebhookBatch, 1)
	events, err := p.Ledger.Events(ctx, p.position.Delivered, max(eventsPerPush/size, 1)*size)
	for batch := range slices.Chunk(events, size) {
		if err := p.send(ctx, batch); err != nil {
			p.failed(ctx, batch[0], err)
			return nil
		}
		p.metrics.webhookOK.Inc()
		p.position.Delivered, p.position.Error, p.backoff = batch[len(batch)-1].ID, nil, 0
		if time.Since(p.leasedAt) > renewLeaseAt {
			break
		}
	}
	return err
}

func (p *pusher) send(ctx context.Context, batch []sale.Event) error {
	if p.WebhookBatch == 0 {
		return p.Webhook.Send(ctx, batch[0])
	}
	return p.Webhook.SendBatch(ctx, batch)
}

func (p *pusher) failed(ctx context.Context, event sale.Event, err error) {
	if errors.Is(ctx.Err(), context.Canceled) { // The service is stopping, which is no fault of the receiver's.
		return
	}
	p.metrics.webhookFailed.Inc()
	p.backoff = min(max(2*p.backoff, firstBackoff), longestBackoff)
	p.position.Error, p.notBefore = new(fmt.Sprintf("%.500s", err)), time.Now().Add(p.backoff)
	p.Log.Warn("the webhook did not take an event", "event", event.ID, "retry_in", p.backoff.String(), "error", err)
}

// measureWebhook runs beside the pusher, which a receiver can hold up.
func (s *Service) measureWebhook(ctx context.Context) error {
	position, err := s.Ledger.Webhook(ctx)
	if err != nil {
		return err
	}
	var lag time.Duration
	if position.WaitingSince != nil {
		lag = max(time.Since(*position.WaitingSince), 0)
	}
	s.metrics.webhookLag.Set(lag.Seconds())
	return nil
}
