package orderservice

import (
	"context"
	"errors"
	"time"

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
	more      loop.Signal
	pushed    int64
	held      bool
	leasedAt  time.Time
	backoff   time.Duration
	notBefore time.Time
}

func (p *pusher) run(ctx context.Context) {
	p.more = loop.NewSignal()
	loop.Loop{Name: "push events", Log: p.Log, Every: 200 * time.Millisecond, Wake: p.more, Timeout: time.Minute}.Run(ctx, p.round)
}

func (p *pusher) round(ctx context.Context) error {
	if time.Since(p.leasedAt) > renewLeaseAt {
		// The name outlives a restart, so a restarted service goes on at once.
		pushed, held, err := p.Ledger.LeaseWebhook(ctx, p.Member.Name, webhookLease)
		if err != nil {
			return err
		}
		p.pushed, p.held, p.leasedAt = max(p.pushed, pushed), held, time.Now()
	}
	if !p.held || time.Now().Before(p.notBefore) {
		return nil
	}
	before := p.pushed
	err := p.push(ctx)
	if p.pushed == before {
		return err
	}
	p.more.Send()
	saving, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	return errors.Join(err, p.Ledger.AdvanceWebhook(saving, p.pushed))
}

func (p *pusher) push(ctx context.Context) error {
	events, err := p.Ledger.Events(ctx, p.pushed, eventsPerPush)
	for _, event := range events {
		if err := p.Webhook.Send(ctx, event); err != nil {
			p.metrics.webhookFailed.Inc()
			p.backoff = min(max(2*p.backoff, firstBackoff), longestBackoff)
			p.notBefore = time.Now().Add(p.backoff)
			p.Log.Warn("the webhook did not take an event", "event", event.ID, "retry_in", p.backoff.String(), "error", err)
			return nil
		}
		p.metrics.webhookOK.Inc()
		if p.pushed, p.backoff = event.ID, 0; time.Since(p.leasedAt) > renewLeaseAt {
			break
		}
	}
	return err
}
