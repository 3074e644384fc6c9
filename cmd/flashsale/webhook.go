package main

import (
	"context"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/terminal"
	"flashsale/internal/tools/client"
)

type webhookCommand struct {
	clientFlags
	Delivered *int64 `xor:"move" env:"-" placeholder:"ID" help:"Go on after this event: to skip the events up to it, or to send the later ones again."`
	SkipAll   bool   `xor:"move" env:"-" help:"Skip every event so far."`
}

func (c *webhookCommand) Run(ctx context.Context) error {
	return report(&c.clientFlags, describeWebhook, func(admin *client.Client) (sale.Webhook, error) {
		if c.Delivered != nil {
			return admin.MoveWebhook(ctx, *c.Delivered)
		}
		position, err := admin.Webhook(ctx)
		if err != nil || !c.SkipAll {
			return position, err
		}
		return admin.MoveWebhook(ctx, position.Latest)
	})
}

func describeWebhook(w sale.Webhook) string {
	var facts terminal.Table
	if !w.Configured {
		facts.Row("Webhook", "off: order-service has no --webhook-url")
	}
	facts.Row("Delivered through", formatCount(w.Delivered))
	facts.Row("Latest event", formatCount(w.Latest))
	facts.Row("Behind", formatCount(w.Behind))
	if w.WaitingSince != nil {
		facts.Row("Waiting since", formatTime(*w.WaitingSince))
	}
	if w.Error != nil {
		facts.Row("Last error", *w.Error)
	}
	return facts.String()
}
